"""The only backend-specific code: compiling a function, and taking gradients."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from arcade_envs.errors import UsageError

if keras.backend.backend() != "tensorflow":
    raise UsageError(
        f"Keras is set to the {keras.backend.backend()} backend, and sc2agent runs on TensorFlow. "
        "Set KERAS_BACKEND=tensorflow."
    )

OutOfMemory = tf.errors.ResourceExhaustedError

_FASTER_UNDER_XLA = (
    keras.layers.Activation, keras.layers.Concatenate, keras.layers.Dense, keras.layers.Dropout,
    keras.layers.Flatten, keras.layers.InputLayer, keras.layers.LayerNormalization,
    keras.layers.LSTMCell, keras.layers.Permute, keras.layers.ReLU, keras.layers.Rescaling,
    keras.layers.Reshape,
)  # fmt: skip


def start() -> None:
    """Finds the devices now, which TensorFlow otherwise does, and logs, on first use."""
    tf.constant(0.0).numpy()


def suits_xla(model: keras.Model) -> bool:
    """On a CPU, XLA halves the cost of small dense networks and doubles that of convolutions."""
    return all(
        suits_xla(layer) if isinstance(layer, keras.Model) else isinstance(layer, _FASTER_UNDER_XLA)
        for layer in model.layers
    )


class Compiled:
    """A function of NumPy arrays that runs as one graph, traced once per set of shapes.

    It returns one array, and may read and assign Keras variables.
    """

    def __init__(self, function: Callable[..., Any], xla: bool) -> None:
        self._function = tf.function(function, jit_compile=xla, autograph=False)
        self.graphs: dict[Any, Any] = {}

    def __call__(self, *arrays: Any) -> Any:
        signature = tuple([(array.shape, array.dtype) for array in arrays])
        if signature not in self.graphs:
            specs = [tf.TensorSpec(shape, dtype) for shape, dtype in signature]
            graph = self._function.get_concrete_function(*specs)
            # The signature already matches, and binding arguments again costs as much as a
            # small network does.
            self.graphs[signature] = graph.inference_fn.call_flat, graph.captured_inputs
        call, variables = self.graphs[signature]
        return call(*map(tf.constant, arrays), *variables)[0].numpy()


def value_and_gradients(
    function: Callable[[], tuple[Any, Any]], variables: Sequence[keras.Variable]
) -> tuple[Any, Any, list[Any]]:
    """A function's loss and its other result, and the loss's gradient for each variable."""
    with tf.GradientTape() as tape:
        loss, extra = function()
    zero = tf.UnconnectedGradients.ZERO
    return loss, extra, tape.gradient(loss, variables, unconnected_gradients=zero)
