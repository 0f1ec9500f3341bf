"""PySC2 feature layers, packed into bytes with categories kept apart from magnitudes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from processors.core import BatchProcessor

_LARGEST_VALUE = np.iinfo(np.int16).max
_PLAYER_SCALE = np.float32(1 / np.log(1000))


class FeatureLayer(NamedTuple):
    """A layer of the listed non-zero category codes or, with none, of magnitudes up to `scale`."""

    name: str
    categories: tuple[int, ...] = ()
    scale: int = 255


def _byte_table(layer: FeatureLayer) -> NDArray[np.uint8]:
    """The byte that stands for each value of a layer. Unlisted categories count as empty."""
    if not layer.categories:
        shares = np.minimum(np.arange(_LARGEST_VALUE + 1) / layer.scale, 1)
        return np.ceil(shares * 255).astype(np.uint8)
    table = np.zeros(_LARGEST_VALUE + 1, np.uint8)
    table[list(layer.categories)] = np.arange(1, len(layer.categories) + 1)
    return table


class FeatureLayerProcessor(BatchProcessor):
    """Splits "screen" and "minimap" into one byte plane per layer, such as "screen_unit_type".

    Category codes are renumbered from 1 and declared as MultiDiscrete, so the model builders
    one-hot encode them. The counts in "player" go on a logarithmic scale.
    """

    def __init__(self, feature_layers: Mapping[str, Sequence[FeatureLayer]]) -> None:
        self._planes = {
            f"{surface}_{layer.name}": (surface, index, layer, _byte_table(layer))
            for surface, layers in feature_layers.items()
            for index, layer in enumerate(layers)
        }

    def process_observations(self, observations: Any) -> dict[str, NDArray[Any]]:
        packed: dict[str, NDArray[Any]] = {
            name: table.take(observations[surface][:, index], mode="clip")
            for name, (surface, index, _, table) in self._planes.items()
        }
        packed["player"] = np.log1p(observations["player"], dtype=np.float32) * _PLAYER_SCALE
        return packed

    def process_space(self, space: Any) -> spaces.Dict:
        packed: dict[str, spaces.Space[Any]] = {
            "player": spaces.Box(0, np.inf, space["player"].shape, np.float32)
        }
        for name, (surface, _, layer, _) in self._planes.items():
            shape = space[surface].shape[1:]
            if layer.categories:
                counts = np.full(shape, len(layer.categories) + 1)
                packed[name] = spaces.MultiDiscrete(counts, np.uint8)
            else:
                packed[name] = spaces.Box(0, 255, shape, np.uint8)
        return spaces.Dict(packed)
