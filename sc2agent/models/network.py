"""A Keras model as the agent calls it: windows and recurrent state in, Q-values and state out."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import ops

from sc2agent.core.errors import UsageError
from sc2agent.core.trees import Tree, named_leaves


def input_structure(model: keras.Model) -> Any:
    """A model's inputs as it wants them passed: one tensor, or a list or dict of them."""
    return model.inputs[0] if isinstance(model, keras.Sequential) else model.input


class Network:
    """A model is recurrent if it has outputs after the Q-values.

    Those are its next state, and as many of its last inputs are its present state. The agent
    holds them side by side in one array.
    """

    def __init__(self, model: keras.Model) -> None:
        self.model = model
        nb_states = len(model.outputs) - 1
        self.windows = model.inputs[: len(model.inputs) - nb_states]
        state_shapes = [tuple(tensor.shape[1:]) for tensor in model.inputs[len(self.windows) :]]
        next_shapes = [tuple(tensor.shape[1:]) for tensor in model.outputs[1:]]
        if not self.windows or state_shapes != next_shapes or any(len(s) != 1 for s in next_shapes):
            raise UsageError(
                f"The model has {len(model.outputs)} outputs. Give it one, the Q-values; or, for "
                "recurrence, end its inputs and its outputs with the same state vectors."
            )
        self._state_ends = np.cumsum([0] + [shape[0] for shape in state_shapes]).tolist()
        self.state_size: int = self._state_ends[-1]
        self.output_shape: tuple[int, ...] = tuple(model.outputs[0].shape[1:])
        """The actions or, with an order for each unit, the units by the actions."""
        self.nb_actions = self.output_shape[-1]
        self._input_structure = input_structure(model)

    def __call__(self, windows: list[Any], state: Any, training: bool = False) -> tuple[Any, Any]:
        """Takes tensors in the order that `arrange` gives."""
        inputs = [
            ops.cast(ops.reshape(window, (-1, *_known_shape(spec, window))), spec.dtype)
            for window, spec in zip(windows, self.windows, strict=True)
        ]
        ends = self._state_ends
        inputs += [state[:, ends[index] : end] for index, end in enumerate(ends[1:])]
        inputs = keras.tree.pack_sequence_as(self._input_structure, inputs)
        q_values, *next_state = keras.tree.flatten(self.model(inputs, training=training))
        q_values = ops.cast(q_values, "float32")
        return q_values, ops.concatenate(next_state, axis=1) if next_state else None

    def arrange(self, states: Tree) -> list[Any]:
        """A batch's arrays in the order of the model's inputs: by name, or else by position."""
        if isinstance(states, np.ndarray):
            return [states]
        parts = named_leaves(tuple(states) if isinstance(states, list) else states)
        if not isinstance(states, Mapping) or len(parts) == 1:
            return list(parts.values())
        names = [tensor.name for tensor in self.windows]
        if isinstance(self._input_structure, Mapping):
            names = list(named_leaves(self._input_structure))
        if missing := [name for name in names if name not in parts]:
            raise UsageError(
                f"The model has an input named {missing[0]!r}, and the observation has the parts "
                f"{', '.join(parts)}. Name each keras.Input after the part that it takes."
            )
        return [parts[name] for name in names]

    def check_fit(self, windows: list[Any], window_length: int) -> None:
        """Refuses windows that the model cannot take. Axes of length 1 may be there or not."""
        if len(windows) != len(self.windows):
            raise UsageError(
                f"The observation has {len(windows)} parts and the model has {len(self.windows)} "
                "inputs. Give the model one keras.Input per part."
            )
        for window, spec in zip(windows, self.windows, strict=True):
            if window.dtype.kind not in "biuf":
                raise UsageError(
                    f"The observation holds values such as {window.flat[0]!r}, and the model needs "
                    "numbers. Convert them in the game, or in a Processor's process_observation."
                )
            given, wanted = window.shape[1:], _known_shape(spec, window)
            if _squeeze(given) != _squeeze(wanted):
                raise UsageError(
                    f"The model's input {spec.name!r} has shape {tuple(spec.shape[1:])}, but "
                    f"observations of shape {given[1:]} with window_length={window_length} arrive "
                    f"as {given}. Use keras.Input(shape={given}), or change window_length."
                )


def copy_model(model: keras.Model, custom_objects: Mapping[str, Any]) -> keras.Model:
    """The same model with weights of its own."""

    def clone(operation: Any) -> Any:
        # Sharing layers without weights spares Lambda layers from being serialized.
        has_weights = isinstance(operation, keras.Layer) and operation.weights
        return type(operation).from_config(operation.get_config()) if has_weights else operation

    with keras.saving.custom_object_scope(dict(custom_objects)):
        copy = keras.models.clone_model(model, clone_function=clone, recursive=True)
    copy.set_weights(model.get_weights())
    return copy


def _known_shape(spec: keras.KerasTensor, window: Any) -> tuple[int, ...]:
    """An input's shape, with its open axes taken from the window."""
    wanted, given = tuple(spec.shape[1:]), tuple(window.shape[1:])
    if len(wanted) != len(given):
        return wanted
    return tuple(size or actual for size, actual in zip(wanted, given, strict=True))


def _squeeze(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)
