"""What a map's file says, as records. Distances are in world units, with y pointing north."""

from collections.abc import Mapping
from typing import NamedTuple

from sc2agent.starcraft.unit_types import UnitType

LOOPS_PER_SECOND = 16
"""At Normal speed, which is how map scripts and unit data count time."""

MOST_UNITS = 100
"""That the player may start with; and of enemies and pickups together, at any time."""
MOST_RINGS = 8
FORMATIONS = ("line", "block", "ring", "scattered")

type Roll = Mapping[UnitType, tuple[int, int]]
"""The fewest and the most units of each type, in the order in which they are placed."""


def most(roll: Roll) -> int:
    return sum(high for _, high in roll.values())


class Area(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Placing(NamedTuple):
    """Where a group appears. The fields after `formation` are least distances, for "scattered"."""

    start: Area
    formation: str
    margin: float = 0.0
    apart: float = 0.0
    from_middle: float = 0.0
    from_player: float = 0.0
    rings: tuple[tuple[float, float], ...] = ()
    """The first few units stand instead between these distances from the area's middle."""


class Group(NamedTuple):
    units: Roll
    placing: Placing


class Waves(NamedTuple):
    total: int
    """With the first; 0 for no end."""
    recruits: Roll
    more: Roll
    """The enemies that each wave has beyond the one before."""
    regroup: bool
    placing: Placing


class Rewards(NamedTuple):
    kill: int
    loss: int
    pickup: int
    wave: int
    win: int


class Scenario(NamedTuple):
    base: str
    """The built-in minigame that it descends from, if any."""
    triggers: str
    """The built-in minigame whose own code sets up and runs the game, if any."""
    loops: int
    area: Area
    fog: bool
    swap_sides: bool
    player: Group
    enemy: Group
    enemy_charges: bool
    pickups: Group
    pickups_return: bool
    waves: Waves
    rewards: Rewards
    figures: Mapping[UnitType, Mapping[str, float]]

    @property
    def player_types(self) -> set[UnitType]:
        return {*self.player.units, *self.waves.recruits}

    @property
    def enemy_types(self) -> set[UnitType]:
        return {*self.enemy.units, *self.waves.more}
