"""TensorFlow graphs capture the variables that they use, so they need no list of them."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

OutOfMemory = tf.errors.ResourceExhaustedError

_FASTER_UNDER_XLA = (
    keras.layers.Activation, keras.layers.Concatenate, keras.layers.Dense, keras.layers.Dropout,
    keras.layers.Flatten, keras.layers.InputLayer, keras.layers.LayerNormalization,
    keras.layers.LSTMCell, keras.layers.Permute, keras.layers.ReLU, keras.layers.Rescaling,
    keras.layers.Reshape,
)  # fmt: skip


def _suits_xla(model: keras.Model) -> bool:
    """On a CPU, XLA halves the cost of small dense networks and doubles that of convolutions."""
    return all(
        _suits_xla(layer)
        if isinstance(layer, keras.Model)
        else isinstance(layer, _FASTER_UNDER_XLA)
        for layer in model.layers
    )


class Compiled:
    def __init__(
        self,
        function: Callable[..., Any],
        model: keras.Model,
        variables: Sequence[keras.Variable] = (),
    ) -> None:
        self._function = tf.function(function, jit_compile=_suits_xla(model), autograph=False)
        self._graphs: dict[Any, Any] = {}

    @property
    def nb_traces(self) -> int:
        return len(self._graphs)

    def __call__(self, *arrays: Any) -> Any:
        signature = tuple([(array.shape, array.dtype) for array in arrays])
        if signature not in self._graphs:
            specs = [tf.TensorSpec(shape, dtype) for shape, dtype in signature]
            graph = self._function.get_concrete_function(*specs)
            # The signature already matches, and binding arguments again costs as much as a
            # small network does.
            self._graphs[signature] = graph.inference_fn.call_flat, graph.captured_inputs
        call, variables = self._graphs[signature]
        return call(*map(tf.constant, arrays), *variables)[0].numpy()


def value_and_gradients(
    function: Callable[[], tuple[Any, Any]], model: keras.Model
) -> tuple[Any, Any, list[Any]]:
    with tf.GradientTape() as tape:
        loss, extra = function()
    zero = tf.UnconnectedGradients.ZERO
    return loss, extra, tape.gradient(loss, model.trainable_variables, unconnected_gradients=zero)
