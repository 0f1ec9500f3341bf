"""Feature layers packed into bytes for a network, with categories kept apart from magnitudes."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from sc2agent.core.spaces import LARGEST_LAYER_VALUE, Counts, FeatureLayer, FeatureLayers
from sc2agent.core.trees import Tree

_COUNT_SCALE = np.float32(1 / np.log(1000))


class Packing:
    """Splits each stack of layers into a byte plane per layer, such as "screen_unit_type".

    Category codes are renumbered from 1 and declared as MultiDiscrete, so the model builders
    one-hot encode them. Counts go on a logarithmic scale. Any other part stays as it is.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        self._is_bare = isinstance(space, FeatureLayers)
        self._makers: dict[str, tuple[str, Callable[[Any], Any] | None]] = {}
        packed: dict[str, spaces.Space[Any]] = {}
        named = space.spaces if isinstance(space, spaces.Dict) else {"screen": space}
        for key, part in named.items():
            if isinstance(part, FeatureLayers):
                for index, layer in enumerate(part.layers):
                    name = f"{key}_{layer.name}"
                    self._makers[name] = key, partial(_plane, _byte_table(layer), index)
                    packed[name] = _plane_space(layer, part.shape)
            elif isinstance(part, Counts):
                self._makers[key] = key, _on_log_scale
                packed[key] = spaces.Box(0, np.inf, part.shape, np.float32)
            else:
                self._makers[key], packed[key] = (key, None), part
        self.is_needed = (self._is_bare or isinstance(space, spaces.Dict)) and any(
            map(itemgetter(1), self._makers.values())
        )
        self.space = spaces.Dict(packed) if self.is_needed else space

    def __call__(self, observations: Tree) -> Tree:
        """Those that are packed already stay as they are."""
        if not self.is_needed or self._is_packed(observations):
            return observations
        parts = {"screen": observations} if self._is_bare else observations
        return {
            name: make(parts[key]) if make else parts[key]
            for name, (key, make) in self._makers.items()
        }

    def _is_packed(self, parts: Tree) -> bool:
        """Packing renames layers, and turns counts into floats."""
        if not isinstance(parts, dict) or parts.keys() != self._makers.keys():
            return False
        counts = (key for key, make in self._makers.values() if make is _on_log_scale)
        return all(np.asarray(parts[key]).dtype == np.float32 for key in counts)


def _byte_table(layer: FeatureLayer) -> NDArray[np.uint8]:
    """The byte that stands for each value of a layer."""
    if not layer.categories:
        shares = np.minimum(np.arange(LARGEST_LAYER_VALUE + 1) / layer.scale, 1)
        return np.ceil(shares * 255).astype(np.uint8)
    table = np.zeros(LARGEST_LAYER_VALUE + 1, np.uint8)
    if layer.other:
        table[1:] = layer.categories.index(layer.other) + 1
    table[list(layer.categories)] = np.arange(1, len(layer.categories) + 1)
    return table


def _plane(table: NDArray[np.uint8], index: int, layers: NDArray[Any]) -> NDArray[np.uint8]:
    return table.take(layers[..., index, :, :], mode="clip")


def _plane_space(layer: FeatureLayer, stack_shape: tuple[int, ...]) -> spaces.Space[Any]:
    shape = (*stack_shape[:-3], *stack_shape[-2:])
    if layer.categories:
        return spaces.MultiDiscrete(np.full(shape, len(layer.categories) + 1), np.uint8)
    return spaces.Box(0, 255, shape, np.uint8)


def _on_log_scale(counts: NDArray[Any]) -> NDArray[np.float32]:
    return np.log1p(counts, dtype=np.float32) * _COUNT_SCALE
