"""The Q head of any Keras model: checking that it is linear, and making it dueling."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import keras
from keras import KerasTensor, layers, ops

from arcade_envs.errors import UsageError
from sc2agent.models.encoding import join
from sc2agent.models.network import input_structure

DUELING_TYPES = ("avg", "max", "naive")
_BOUNDED = {
    "softmax", "log_softmax", "logsoftmax", "sigmoid", "hard_sigmoid", "hardsigmoid", "tanh",
    "softsign", "softplus", "relu", "relu6", "exponential", "elu", "selu", "gelu", "silu", "swish",
}  # fmt: skip
_REARRANGING = (
    layers.Activation, layers.Concatenate, layers.Cropping2D, layers.Dropout, layers.Flatten,
    layers.Identity, layers.Permute, layers.Reshape,
)  # fmt: skip


class _Call(NamedTuple):
    operation: Any
    inputs: list[KerasTensor]


class _Graph:
    """A model called afresh with its own layers, remembering what produced each tensor."""

    def __init__(self, model: keras.Model) -> None:
        self._producers: dict[int, _Call] = {}
        self.model = keras.models.clone_model(
            keras.Model(input_structure(model), model.outputs),
            clone_function=lambda layer: layer,
            call_function=self._call,
        )

    def _call(self, operation: Any, *arguments: Any, **options: Any) -> Any:
        result = operation(*arguments, **options)
        inputs = [each for each in keras.tree.flatten(arguments) if isinstance(each, KerasTensor)]
        for tensor in keras.tree.flatten(result):
            self._producers[id(tensor)] = _Call(operation, inputs)
        return result

    def last_calls(self, tensor: KerasTensor, through: Any) -> Iterator[_Call]:
        """The calls that lead to a tensor, back to the first that `through` does not pass."""
        if call := self._producers.get(id(tensor)):
            yield call
            if through(call.operation):
                for earlier in call.inputs:
                    yield from self.last_calls(earlier, through)


def _has_graph(model: Any) -> bool:
    return isinstance(model, keras.Model) and bool(getattr(model, "outputs", None))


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
    graph = _Graph(model)
    calls = graph.last_calls(graph.model.outputs[0], lambda step: isinstance(step, _REARRANGING))
    for operation, _ in calls:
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
    graph = _Graph(model)
    advantages, *next_state = graph.model.outputs
    calls = graph.last_calls(advantages, lambda step: not getattr(step, "weights", None))
    heads = [call for call in calls if getattr(call.operation, "weights", None)]
    sources = {id(tensor): tensor for call in heads for tensor in call.inputs}
    if any(isinstance(call.operation, keras.Model) for call in heads):
        # A whole model hides its features, so the value needs a hidden layer of its own.
        hidden = layers.Dense(64, "relu", kernel_initializer=keras.initializers.HeUniform(0))
        features = hidden(join([layers.Flatten()(tensor) for tensor in sources.values()]))
    else:
        features = join([_as_vector(tensor) for tensor in sources.values()])
    value = layers.Dense(1, kernel_initializer="zeros", name="state_value")(features)
    if dueling_type != "naive":
        reduce = ops.mean if dueling_type == "avg" else ops.max
        value = value - reduce(advantages, axis=1, keepdims=True)
    q_values = value + advantages
    outputs = [q_values, *next_state] if next_state else q_values
    return keras.Model(graph.model.input, outputs, name=model.name)


def _as_vector(features: KerasTensor) -> KerasTensor:
    if len(features.shape) == 2:
        return features
    return ops.mean(features, axis=tuple(range(1, len(features.shape) - 1)))
