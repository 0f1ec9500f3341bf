"""Blocks of ground as rows of the table, which say what the minimap shows of the fog."""

import numpy as np
from numpy.typing import NDArray

from sc2agent.starcraft.engine import Engine
from sc2agent.starcraft.layers import HIDDEN, VISIBLE
from sc2agent.starcraft.minigames import MAP_SIZE, Area
from sc2agent.starcraft.units.table import CELLS, COLUMNS, IN_SIGHT, UNEXPLORED


def _cut(low: float, high: float, count: int, pixels: NDArray[np.float64]) -> NDArray[np.float32]:
    """For each of `count` equal strips, the weights that average the pixels in it."""
    inside = np.floor((pixels - low) / (high - low) * count) == np.arange(count)[:, None]
    return (inside / inside.sum(1, keepdims=True).clip(1)).astype(np.float32)


class Blocks:
    """A grid over the playable area, by rows from the southwest."""

    def __init__(self, area: Area, side: int, minimap: int) -> None:
        left, bottom, right, top = area
        shares = (np.arange(side) + 0.5) / side
        x, y = np.meshgrid(left + shares * (right - left), bottom + shares * (top - bottom))
        self.centres = np.column_stack([x.ravel(), y.ravel()])
        self._offsets = (self.centres - ((left + right) / 2, (bottom + top) / 2)) / CELLS
        pixels = (np.arange(minimap) + 0.5) * MAP_SIZE / minimap
        self._across = _cut(left, right, side, pixels).T
        self._up = _cut(bottom, top, side, MAP_SIZE - pixels)

    def rows(self, engine: Engine) -> NDArray[np.float32]:
        vision = engine.layers("minimap", ("visibility_map",))[:, 0]
        rows = np.zeros((len(vision), len(self.centres), len(COLUMNS)), np.float32)
        rows[..., :2] = self._offsets
        for column, value in ((UNEXPLORED, HIDDEN), (IN_SIGHT, VISIBLE)):
            shares = self._up @ (vision == value).astype(np.float32) @ self._across
            rows[..., column] = shares.reshape(len(vision), -1)
        return rows
