"""The `fully_conv` builder: a Q-value for every pixel of each spatial command.

On a CPU, TensorFlow's dilated convolutions cost over twice as much as plain ones, so it has none.
Its map is widened by interpolation, because a separate output for each sub-pixel learns a chequered
map, and clicks beside its target.
"""

from collections.abc import Sequence

import keras
from keras import KerasTensor, layers

from sc2agent.models.builders import RELU
from sc2agent.models.encoding import encode, join
from sc2agent.models.outputs import q_layer, with_plain_actions
from sc2agent.models.task import Task


def fully_conv(task: Task, filters: int = 8, hidden_units: Sequence[int] = (64,)) -> keras.Model:
    """A small U-Net per surface, joined at the bottom by a summary of the whole observation.

    The work happens at a half and a quarter of the resolution, which on a CPU is several times
    cheaper than dilated convolutions and sees further. Plain commands, and any that aim at a
    surface which is not observed, get their values from the summary.
    """
    encoded = encode(task)
    halves = {name: _halve(image, filters) for name, image in encoded.images.items()}
    quarters = {name: _halve(half, 2 * filters) for name, half in halves.items()}
    quarters = {name: _convolve(quarter, 2 * filters) for name, quarter in quarters.items()}
    summary = join(
        [layers.GlobalMaxPooling2D()(quarter) for quarter in quarters.values()] + encoded.numbers()
    )
    for units in hidden_units:
        summary = layers.Dense(units, **RELU)(summary)

    maps = []
    for surface, commands in task.commands_on(encoded.images).items():
        context = layers.Reshape((1, 1, 2 * filters))(layers.Dense(2 * filters)(summary))
        quarter = layers.ReLU()(quarters[surface] + context)
        widened = _double(layers.Dense(filters)(quarter), like=halves[surface])
        half = _convolve(layers.ReLU()(halves[surface] + widened), filters)
        # A smooth map says roughly where to aim, and the pixels themselves say exactly where.
        image = encoded.images[surface]
        q_map = _double(q_layer(commands)(half), like=image) + q_layer(commands)(image)
        maps.append(layers.Flatten()(layers.Permute((3, 1, 2))(q_map)))
    return encoded.model(with_plain_actions(task, summary, maps), name="fully_conv")


def _convolve(image: KerasTensor, filters: int) -> KerasTensor:
    return layers.Conv2D(filters, 3, padding="same", **RELU)(image)


def _halve(image: KerasTensor, filters: int) -> KerasTensor:
    return layers.Conv2D(filters, 4, strides=2, padding="same", **RELU)(image)


def _double(image: KerasTensor, like: KerasTensor) -> KerasTensor:
    """Twice the size, cropped to that of `like`. Interpolating avoids chequered Q-values."""
    height, width = image.shape[1:3]
    image = layers.UpSampling2D(interpolation="bilinear")(image)
    excess = ((0, 2 * height - like.shape[1]), (0, 2 * width - like.shape[2]))
    return layers.Cropping2D(excess)(image) if excess != ((0, 0), (0, 0)) else image
