"""The hit points that visible enemies lose in a step, from what the game reports.

Shields count too. An enemy that dies loses all that it had, whatever killed it. One that heals or
goes into the fog loses nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.engine import Engine
from sc2agent.starcraft.layers import HOSTILE
from sc2agent.starcraft.minigames import Minigame
from sc2agent.starcraft.units.record import new_scenes

_TAG_BITS = 40  # The game's tags take 33.


class Enemies(NamedTuple):
    """Those of all games, in order of game and then of tag."""

    games: NDArray[np.intp]
    tags: NDArray[np.int64]
    hit_points: NDArray[np.float64]

    @property
    def keys(self) -> NDArray[Any]:
        return (self.games << _TAG_BITS) + self.tags


class DamageMeter:
    def __init__(self, engine: Engine, minigame: Minigame) -> None:
        self._engine = engine
        self._scenes = new_scenes(minigame, engine.num_games)

    def enemies(self, which: Flags) -> Enemies:
        self._engine.read_units(self._scenes, which)
        counts = self._scenes["count"] * which
        units = self._scenes["units"][:, : counts.max()]
        found = (units["alliance"] == HOSTILE) & (np.arange(units.shape[1]) < counts[:, None])
        hit_points = units["health"][found].astype(np.float64) + units["shield"][found]
        return Enemies(found.nonzero()[0], units["tag"][found], hit_points)

    def lost_since(self, before: Enemies, which: Flags) -> NDArray[np.float64]:
        """One that died lost all that it had. One that healed or left the light lost nothing."""
        now = self.enemies(which)
        _, old, new = np.intersect1d(before.keys, now.keys, True, True)
        left, gone = before.hit_points.copy(), np.ones(len(before.tags), bool)
        left[old], gone[old] = now.hit_points[new], False
        if gone.any():
            left[gone] *= ~self._engine.have_died(before.games[gone], before.tags[gone])
        losses = np.maximum(before.hit_points - left, 0)
        return np.bincount(before.games, losses, len(which)).astype(np.float64)
