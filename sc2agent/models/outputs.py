"""The last layers of the builders: a value for each plain action, and maps for the pixels."""

import keras
import numpy as np
from keras import KerasTensor, layers, ops
from numpy.typing import NDArray

from sc2agent.models.encoding import join
from sc2agent.models.task import Task

_WAVES = 8  # along each side


def q_layer(units: int) -> layers.Dense:
    """A linear layer whose values start near zero.

    Where rewards are rare, the quickest way to unlearn large starting values is to silence the
    ReLUs below, after which nothing more is learned.
    """
    return layers.Dense(units, kernel_initializer=keras.initializers.VarianceScaling(1e-4))


def with_plain_actions(task: Task, features: KerasTensor, maps: list[KerasTensor]) -> KerasTensor:
    """The flattened maps, after a value for each action that they do not cover."""
    nb_plain = task.nb_actions - sum(each.shape[1] for each in maps)
    return join([q_layer(nb_plain)(features), *maps] if nb_plain else maps)


def smooth_maps(features: KerasTensor, count: int, image: KerasTensor) -> KerasTensor:
    """`count` maps the size of the image, as sums of cosines: [batch, map, row, column].

    One click then teaches the network about the pixels around it too.
    """
    down, across = (_waves(side) for side in image.shape[1:3])
    heights = ops.reshape(q_layer(count * _WAVES**2)(features), (-1, count, _WAVES, _WAVES))
    return ops.einsum("bcij,jw->bciw", ops.einsum("bcij,ih->bchj", heights, down), across)


def _waves(side: int) -> NDArray[np.float32]:
    """Short waves are faint, so they are learned last."""
    turns = np.arange(_WAVES)[:, None]
    waves = np.cos(np.pi * turns * (np.arange(side) + 0.5) / side) / (1 + turns / 2)
    return waves.astype(np.float32)
