"""The Q head of any Keras model: checking that it is linear; dueling and distributional heads."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError
from sc2agent.models.graph import Graph

DUELING_TYPES = ("avg", "max", "naive")
_BOUNDED = {
    "softmax", "log_softmax", "logsoftmax", "sigmoid", "hard_sigmoid", "hardsigmoid", "tanh",
    "softsign", "softplus", "relu", "relu6", "exponential", "elu", "selu", "gelu", "silu", "swish",
}  # fmt: skip
_REARRANGING = (
    layers.Activation, layers.Concatenate, layers.Cropping2D, layers.Dropout, layers.Flatten,
    layers.Identity, layers.Permute, layers.Reshape,
)  # fmt: skip
_LOGITS, _SCALE = "return_logits", "return_scale"
STATE_VALUE = "state_value"
_MOST_SHAPED_ACTIONS = 64


def _has_graph(model: Any) -> bool:
    return isinstance(model, keras.Model) and bool(getattr(model, "outputs", None))


def checked(model: Any, nb_actions: int, nb_units: int = 0) -> keras.Model:
    """A user's model as a functional one, if it ends in a free number for each action.

    With an order for each of `nb_units`, the result has a row of outputs for each.
    """
    model = with_graph(model)
    shape, by_unit = tuple(model.outputs[0].shape[1:]), (nb_units, nb_actions // (nb_units or 1))
    if shape not in ((nb_actions,), by_unit):
        raise UsageError(
            f"The model's output has shape {shape}, and must be ({nb_actions},): one "
            f"Q-value per action. Flatten the window, and end in Dense({nb_actions})."
        )
    check_linear_head(model)
    if nb_units and shape != by_unit:
        graph = Graph(model)
        return graph.ending_in(layers.Reshape(by_unit)(graph.output))
    return model


def with_prior(model: keras.Model, chances: NDArray[Any]) -> keras.Model:
    """Adds the logarithms of chances, so that an untrained policy draws actions by them."""
    graph = Graph(model)
    return graph.ending_in(graph.output + np.log(chances).astype(np.float32))


def with_graph(model: Any) -> keras.Model:
    """The model itself or, for a subclassed one, a functional model around it."""
    if _has_graph(model):
        return model
    if not isinstance(model, keras.Model):
        raise UsageError(
            f"The model must be a Keras 3 model, not {type(model).__name__}. "
            "Build it with `import keras`, and have a builder function return it."
        )
    shape = (model.get_build_config() or {}).get("input_shape")
    if not shape:
        raise UsageError(
            "The model does not know its input shape. Begin it with "
            "keras.Input((window_length, *observation_shape)), or call it once on a batch."
        )
    window = keras.Input(shape[1:])
    return keras.Model(window, model(window), name=model.name)


def check_linear_head(model: keras.Model) -> None:
    for operation, _ in Graph(model).last_calls(lambda step: isinstance(step, _REARRANGING)):
        if _has_graph(operation):
            check_linear_head(operation)
        activation = getattr(operation, "activation", type(operation))
        name = getattr(activation, "__name__", "").lower()
        if name in _BOUNDED:
            raise UsageError(
                f"The layer {operation.name!r} puts a {name} on the Q-values, which bounds them, "
                "and returns are not bounded. End the model in a linear layer, with no activation."
            )


def dueling(model: keras.Model, dueling_type: str) -> keras.Model:
    """Treats the model's outputs as advantages, and adds a value stream beside its last layer.

    Nothing is cut off, so the given model is trained whole and still picks the best action.
    """
    graph = Graph(model)
    value = layers.Dense(1, kernel_initializer="zeros", name=STATE_VALUE)(graph.features())
    if len(graph.output.shape) > 2:  # Each unit has advantages, and all share the value.
        value = ops.expand_dims(value, 1)
    if dueling_type != "naive":
        reduce = ops.mean if dueling_type == "avg" else ops.max
        value = value - reduce(graph.output, axis=-1, keepdims=True)
    return graph.ending_in(value + graph.output)


def distributional(model: keras.Model, atoms: NDArray[np.float32]) -> keras.Model:
    """Gives each action a distribution over the atoms. The result's outputs are their means.

    A new layer shapes one distribution for the state, and the model's outputs tilt it towards
    high or low returns. A few actions get shapes of their own too; a map of pixels has too many.
    """
    graph = Graph(model)
    features, nb_actions = graph.features(), graph.output.shape[1]
    tilts = np.linspace(-1, 1, len(atoms), dtype=np.float32) * np.float32(len(atoms) / 10)
    logits = ops.expand_dims(graph.output, -1) * tilts
    for count in (1, nb_actions) if nb_actions <= _MOST_SHAPED_ACTIONS else (1,):
        shapes = layers.Dense(count * len(atoms), kernel_initializer="zeros")(features)
        logits += layers.Reshape((count, len(atoms)))(shapes)
    chances = ops.softmax(layers.Identity(name=_LOGITS)(logits))
    return graph.ending_in(layers.Rescaling(1.0, name=_SCALE)(ops.sum(chances * atoms, axis=-1)))


def return_scale(model: keras.Model) -> layers.Rescaling | None:
    """The last layer of a distributional model. Training changes it to widen the atoms' range."""
    return next((layer for layer in model.layers if layer.name == _SCALE), None)


def logits_of(model: keras.Model) -> keras.Model:
    """A distributional model as it is trained: the same weights, with logits for Q-values."""
    graph = Graph(model)
    calls = graph.last_calls(lambda step: step.name != _LOGITS)
    return graph.ending_in(next(call.inputs[0] for call in calls if call.operation.name == _LOGITS))
