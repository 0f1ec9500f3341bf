"""TensorFlow graphs capture the variables that they use, so they need no list of them.

XLA is used where it wins. On a CPU it halves the cost of a small dense update, which is mostly
overhead. It doubles that of convolutions where TensorFlow has oneDNN, as with AVX-512, and
elsewhere saves about a quarter, except in `fully_conv`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from tensorflow.python.eager import context, executor
from tensorflow.python.framework.ops import EagerTensor
from tensorflow.python.util._pywrap_util_port import IsMklEnabled

OutOfMemory = tf.errors.ResourceExhaustedError
_HOST = "/job:localhost/replica:0/task:0/device:CPU:0"

_FASTER_UNDER_XLA: tuple[type, ...] = (
    keras.layers.Activation, keras.layers.Concatenate, keras.layers.Dense, keras.layers.Dropout,
    keras.layers.Flatten, keras.layers.InputLayer, keras.layers.LayerNormalization,
    keras.layers.LSTMCell, keras.layers.Permute, keras.layers.ReLU, keras.layers.Rescaling,
    keras.layers.Reshape, keras.layers.GaussianNoise, keras.layers.Identity,
)  # fmt: skip
if not IsMklEnabled():  # TensorFlow uses oneDNN, which beats XLA, only on some CPUs.
    _FASTER_UNDER_XLA += (keras.layers.Conv2D,)


def _suits_xla(model: keras.Model) -> bool:
    return all(
        _suits_xla(layer)
        if isinstance(layer, keras.Model)
        else isinstance(getattr(layer, "layer", layer), _FASTER_UNDER_XLA)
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
        self._background: Any = None

    @property
    def nb_traces(self) -> int:
        return len(self._graphs)

    def __call__(self, *arrays: Any) -> Any:
        return self._bind(arrays)()[0].numpy()

    def start(self, *arrays: Any) -> Any:
        call, eager = self._bind(arrays), context.context()
        # A Python thread would wait for the GIL. The executor's own thread needs none.
        self._background = self._background or executor.new_executor(enable_async=True)
        usual, eager.executor = eager.executor, self._background
        try:
            return call()[0]
        finally:
            eager.executor = usual

    def result(self, started: Any) -> Any:
        return started.numpy()

    def _bind(self, arrays: Sequence[Any]) -> Callable[[], Any]:
        signature = tuple([(array.shape, array.dtype) for array in arrays])
        if signature not in self._graphs:
            specs = [tf.TensorSpec(shape, dtype) for shape, dtype in signature]
            graph = self._function.get_concrete_function(*specs)
            # The signature already matches, and binding arguments again costs as much as a
            # small network does.
            self._graphs[signature] = graph.inference_fn.call_flat, graph.captured_inputs
        call, variables = self._graphs[signature]
        # tf.constant would take ten times as long, most of it to choose a device.
        return partial(call, *[EagerTensor(array, _HOST) for array in arrays], *variables)


def gradients(function: Callable[[], tuple[Any, Any]], model: keras.Model) -> tuple[Any, list[Any]]:
    with tf.GradientTape() as tape:
        loss, extra = function()
    zero = tf.UnconnectedGradients.ZERO
    return extra, tape.gradient(loss, model.trainable_variables, unconnected_gradients=zero)


def apply_gradients(optimizer: Any, slopes: list[Any], variables: list[keras.Variable]) -> None:
    optimizer.apply(slopes, variables)
