"""Layer normalization for any model, which steadies learning from bootstrapped targets."""

from typing import Any

import keras
from keras import layers

from sc2agent.models.graph import recall


def with_layer_norm(model: keras.Model) -> keras.Model:
    """Normalizes each Dense or Conv2D layer that has an activation, just before it."""

    def call(layer: Any, *arguments: Any, **options: Any) -> Any:
        is_hidden = type(layer) in (layers.Dense, layers.Conv2D)
        if not is_hidden or layer.activation is keras.activations.linear:
            return layer(*arguments, **options)
        linear = type(layer).from_config(layer.get_config() | {"activation": None})
        outputs = linear(*arguments)
        linear.set_weights(layer.get_weights())
        return layers.Activation(layer.activation)(layers.LayerNormalization()(outputs))

    return recall(model, call)
