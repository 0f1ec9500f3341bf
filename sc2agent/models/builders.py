"""The builders with a dense Q head: `dense`, `cnn` and `cnn_lstm`."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import KerasTensor, layers

from sc2agent.core.errors import UsageError
from sc2agent.models.encoding import STATE_INPUTS, Encoded, encode, join
from sc2agent.models.outputs import smooth_maps, with_plain_actions
from sc2agent.models.task import Task

type Convolution = tuple[int, int, int]
"""Filters, kernel side and stride."""
RELU = {"activation": "relu", "kernel_initializer": "he_uniform"}
"""He scaling keeps the signal of a few lit pixels from fading on its way up."""


def dense(
    task: Task,
    hidden_units: Sequence[int] = (128, 128),
    dropout: float = 0.0,
    input_l1: float = 0.0,
) -> keras.Model:
    """Fully connected layers over the flattened observation.

    `input_l1` starts the first layer's weights small and penalizes them, which helps where each
    useful unit needs only a few of many inputs.
    """
    encoded = encode(task)
    sparse = {
        "kernel_initializer": keras.initializers.VarianceScaling(0.05),
        "kernel_regularizer": keras.regularizers.L1(input_l1),
    }
    features = _hidden_layers(encoded.flat(), hidden_units[:1], dropout, sparse if input_l1 else {})
    features = _hidden_layers(features, hidden_units[1:], dropout)
    return encoded.model(_head(task, encoded, features), name="dense")


def cnn(
    task: Task,
    conv_layers: Sequence[Convolution] | None = None,
    hidden_units: Sequence[int] | None = None,
    pooling: bool = False,
    dropout: float = 0.0,
) -> keras.Model:
    """The Nature DQN network on images of 64 pixels or more, and a smaller one below that.

    With no image it convolves any tables. With neither, only its dense layers are left.
    """
    encoded = encode(task)
    if not encoded.images:
        encoded = encoded._replace(images=encoded.tables, tables={})
    features = _convolve(encoded, conv_layers, pooling, dropout)
    large = any(min(image.shape[1:3]) >= 64 for image in encoded.images.values())
    features = _hidden_layers(features, hidden_units or (512 if large else 128,))
    return encoded.model(_head(task, encoded, features), name="cnn")


def cnn_lstm(
    task: Task,
    conv_layers: Sequence[Convolution] | None = None,
    hidden_units: Sequence[int] = (128,),
    lstm_units: int = 64,
    pooling: bool = False,
    dropout: float = 0.0,
) -> keras.Model:
    """Convolutions on any images, dense layers, then an LSTM whose state the agent carries."""
    encoded = encode(task)
    features = _hidden_layers(_convolve(encoded, conv_layers, pooling, dropout), hidden_units)
    state = [keras.Input((lstm_units,), name=name) for name in STATE_INPUTS]
    features, next_state = layers.LSTMCell(lstm_units)(features, state)
    outputs = [_head(task, encoded, features), *next_state]
    return keras.Model(encoded.inputs + state, outputs, name="cnn_lstm")


def _head(task: Task, encoded: Encoded, features: KerasTensor) -> KerasTensor:
    """A value for each action. Those of a command that aims at a pixel form a smooth map."""
    maps = [
        layers.Flatten()(smooth_maps(features, count, encoded.images[surface]))
        for surface, count in task.commands_on(encoded.images).items()
    ]
    return with_plain_actions(task, features, maps)


def _default_convolutions(side: int) -> Sequence[Convolution]:
    if side >= 64:
        return (32, 8, 4), (64, 4, 2), (64, 3, 1)
    if side >= 24:
        return (16, 4, 2), (32, 4, 2), (32, 3, 2)
    if side >= 16:
        return (16, 4, 2), (32, 3, 2)
    return (16, 3, 1), (32, 3, 2)


def _convolve(
    encoded: Encoded, conv_layers: Sequence[Convolution] | None, pooling: bool, dropout: float
) -> KerasTensor:
    """Each image through a tower of its own, flattened and joined to the vectors."""
    towers = []
    for image in encoded.images.values():
        side = min(image.shape[1:3])
        # Small images cannot spare their borders.
        padding = "valid" if side >= 64 else "same"
        for filters, kernel, stride in conv_layers or _default_convolutions(side):
            left = min(image.shape[1:3]) - (kernel - 1 if padding == "valid" else 0)
            if left <= (stride if pooling else 0):
                raise UsageError(
                    f"The convolutions shrink a {side}-pixel image to nothing. "
                    "Use fewer --conv_layers, smaller strides, or --nopooling."
                )
            image = layers.Conv2D(filters, kernel, stride, padding, **RELU)(image)
            if pooling:
                image = layers.MaxPooling2D(2)(image)
            if dropout:
                image = layers.Dropout(dropout)(image)
        towers.append(layers.Flatten()(image))
    return join(towers + encoded.numbers())


def _hidden_layers(
    features: KerasTensor,
    sizes: Sequence[int],
    dropout: float = 0,
    options: dict[str, Any] | None = None,
) -> KerasTensor:
    for units in sizes:
        features = layers.Dense(units, **RELU | (options or {}))(features)
        if dropout:
            features = layers.Dropout(dropout)(features)
    return features
