import numpy as np
import pytest

from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.units.table import COLUMNS

ONE = np.ones(1, bool)


class Table(Minigames):
    """One game that a test can read by name and rearrange."""

    def __init__(self, name, **options):
        super().__init__(name, 1, **{"interface": "units"} | options)
        self.reset(ONE, [0])

    @property
    def game(self):
        return self.engine.world.games[0]

    def refresh(self):
        self.engine.world.report(self.engine.status)
        self.units.look(ONE)

    def rows(self, type_name):
        types = self.observe()["unit_type"][0]
        return np.flatnonzero(types == self.units.type_names.index(type_name)).tolist()

    def cells(self, row):
        """Those that are not zero."""
        values = self.observe()["units"][0, row].tolist()
        return {name: value for name, value in zip(COLUMNS, values, strict=True) if value}

    def record(self, row):
        (slot,) = np.flatnonzero(self.game["units"]["tag"] == self.units.marks["tag"][0, row])
        return self.game["units"][slot]

    def order(self, name, offset=0):
        return self.action_space.starts[self.action_names.index(name)] + offset

    def legal(self, row, name):
        """The directions or rows at which a unit may use an ability."""
        masks = np.split(self.action_masks()[0, row], self.action_space.starts[1:])
        return np.flatnonzero(masks[self.action_names.index(name)]).tolist()

    def play(self, orders=None, steps=1):
        """Gives orders by row, and then carries on. Returns the reward."""
        actions, reward = np.zeros((1, self.action_space.nb_units), np.int64), 0
        for row, order in (orders or {}).items():
            actions[0, row] = order
        for _ in range(steps):
            reward += self.step(actions, ONE).reward[0]
            actions[:] = 0
        return reward


@pytest.fixture
def table():
    return Table
