import numpy as np
import pytest
from numba import njit

from sc2agent.starcraft.sim import state
from sc2agent.starcraft.sim.kinds import MARINE, SCV, SENTRY
from sc2agent.starcraft.sim.simulator import Simulator


@njit
def _spawn(games, kind, owner, x, y):
    return state.spawn(games[0], kind, owner, x, y)


class Stage(Simulator):
    """A game that a test can rearrange. Units are live records."""

    @property
    def game(self):
        return self.world.games[0]

    def clear(self):
        self.game["units"] = np.zeros((), state.UNIT)
        self.game["count"] = self.game["supply_used"] = 0
        return self

    def add(self, kind, x, y, owner=None, **fields):
        owner = owner or (state.PLAYER if kind in (MARINE, SCV, SENTRY) else state.ENEMY)
        unit = self.game["units"][_spawn(self.world.games, kind, owner, float(x), float(y))]
        for name, value in fields.items():
            unit[name] = value
        return unit

    def all_of(self, kind):
        return [unit for unit in self.game["units"] if unit["kind"] == kind]

    def tag(self, unit):
        return (1 << 32) + int(unit["tag"])

    def order(self, ability, *units, at=None, queued=False):
        """`at` is a point or a unit."""
        point = at if isinstance(at, tuple) else None
        target = None if at is None or point else self.tag(at)
        return self.command_units(ability, map(self.tag, units), queued, point, target)

    def loops_until(self, condition, limit=3000):
        for loops in range(limit):
            if condition():
                return loops
            self.advance(1)
        raise AssertionError(f"Nothing happened in {limit} loops.")

    def pixel(self, unit):
        """Where the unit is on the 96 px screen."""
        x, y = self.camera
        return int((unit["x"] - x + 12) * 4), int((y + 12 - unit["y"]) * 4)


@pytest.fixture
def stage():
    return lambda name, seed=0: Stage(name, seed, screen=(96, 96))
