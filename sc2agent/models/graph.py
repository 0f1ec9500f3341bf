"""Looking into any Keras model, to find its last layers or to call its layers another way."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import keras
from keras import KerasTensor, layers, ops

from sc2agent.models.encoding import join
from sc2agent.models.network import input_structure

STATE_FEATURES = "state_features"
"""A model may give this name to the layer that sums up the state. A value head then reads that,
through a hidden layer of its own, so that fitting values does not disturb the choice of actions."""


class Call(NamedTuple):
    operation: Any
    inputs: list[KerasTensor]


def recall(model: keras.Model, call: Callable[..., Any]) -> keras.Model:
    """A model with the same layers, each applied as `call(layer, *arguments, **options)`."""
    return keras.models.clone_model(
        keras.Model(input_structure(model), model.outputs, name=model.name),
        clone_function=lambda layer: layer,
        call_function=call,
    )


class Graph:
    """A model called afresh with its own layers, remembering what produced each tensor."""

    def __init__(self, model: keras.Model) -> None:
        self._producers: dict[int, Call] = {}
        self._model = recall(model, self._call)
        self.output, *self._next_state = self._model.outputs

    def _call(self, operation: Any, *arguments: Any, **options: Any) -> Any:
        result = operation(*arguments, **options)
        inputs = [each for each in keras.tree.flatten(arguments) if isinstance(each, KerasTensor)]
        for tensor in keras.tree.flatten(result):
            self._producers[id(tensor)] = Call(operation, inputs)
        return result

    def last_calls(self, through: Any, tensor: KerasTensor | None = None) -> Iterator[Call]:
        """The calls that lead to the output, back to the first that `through` does not pass."""
        if call := self._producers.get(id(self.output if tensor is None else tensor)):
            yield call
            if through(call.operation):
                for earlier in call.inputs:
                    yield from self.last_calls(through, earlier)

    def features(self) -> KerasTensor:
        """What the last layers with weights see, as one vector."""
        for call in self._producers.values():
            if call.operation.name == STATE_FEATURES:
                return _hidden_layer(call.inputs[0])
        calls = self.last_calls(lambda step: not getattr(step, "weights", None))
        heads = [call for call in calls if getattr(call.operation, "weights", None)]
        sources = {id(tensor): tensor for call in heads for tensor in call.inputs}.values()
        if not any(isinstance(call.operation, keras.Model) for call in heads):
            return join([_as_vector(tensor) for tensor in sources])
        # A whole model hides its features, so a new head needs a hidden layer of its own.
        return _hidden_layer(join([layers.Flatten()(tensor) for tensor in sources]))

    def ending_in(self, output: KerasTensor) -> keras.Model:
        outputs = [output, *self._next_state] if self._next_state else output
        return keras.Model(self._model.input, outputs, name=self._model.name)


def _hidden_layer(features: KerasTensor) -> KerasTensor:
    return layers.Dense(64, "relu", kernel_initializer=keras.initializers.HeUniform(0))(features)


def _as_vector(features: KerasTensor) -> KerasTensor:
    if len(features.shape) == 2:
        return features
    return ops.mean(features, axis=tuple(range(1, len(features.shape) - 1)))
