"""Noisy networks (Fortunato et al. 2018), from stock layers, so that Keras alone opens them.

Each row of a batch, and so each game, draws noise of its own. It is off unless training.
"""

from typing import Any

import keras
from keras import KerasTensor, layers, ops

from sc2agent.core.errors import UsageError
from sc2agent.models.graph import recall

_PREFIX = "weight_noise"
_INITIAL_SCALE = 0.5


def noisy(model: keras.Model) -> keras.Model:
    """Gives the weights of each Dense layer factorized noise, whose scale is learned."""
    noises: list[layers.GaussianNoise] = []

    def factor(like: KerasTensor) -> KerasTensor:
        noises.append(layers.GaussianNoise(1.0, name=f"{_PREFIX}_{len(noises)}"))
        normal = noises[-1](ops.zeros_like(like))
        return ops.sign(normal) * ops.sqrt(ops.abs(normal))

    def call(layer: Any, *arguments: Any, **options: Any) -> Any:
        if type(layer) is not layers.Dense:
            return layer(*arguments, **options)
        (inputs,) = arguments
        mean = layers.Dense.from_config(layer.get_config() | {"activation": None})
        outputs = mean(inputs)
        mean.set_weights(layer.get_weights())
        start = keras.initializers.Constant(_INITIAL_SCALE / inputs.shape[-1] ** 0.5)
        scale = layers.Dense(layer.units, kernel_initializer=start, bias_initializer=start)
        outputs += scale(inputs * factor(inputs)) * factor(outputs)
        return layers.Activation(layer.activation)(outputs)

    result = recall(model, call)
    if not noises:
        raise UsageError("A noisy network needs Dense layers, outside any nested model. Add one.")
    return result


class _AlwaysOn(layers.Wrapper):
    """It is never saved, so it need not be a stock layer."""

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape

    def call(self, inputs: Any) -> Any:
        # Calling the layer itself would pass `training` on to the dropout after it.
        return self.layer.call(inputs, training=True)


def with_noise_on(model: keras.Model) -> keras.Model:
    """A model as it explores: the same weights, with any noise on, and still with no dropout."""
    if not any(layer.name.startswith(_PREFIX) for layer in model.layers):
        return model

    def call(layer: Any, *arguments: Any, **options: Any) -> Any:
        is_ours = layer.name.startswith(_PREFIX)
        return _AlwaysOn(layer)(*arguments) if is_ours else layer(*arguments, **options)

    return recall(model, call)
