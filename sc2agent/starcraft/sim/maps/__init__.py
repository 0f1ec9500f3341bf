"""Each map's rules: a kernel that sets a game up, and one that runs the phases the map needs."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.minigames import Area
from sc2agent.starcraft.sim.maps import bases, beacon, duels, hallucinice, hunt, shards
from sc2agent.starcraft.sim.state import Games


class Rules(NamedTuple):
    start: Callable[[Games, int], None]
    advance: Callable[[Games, Flags, int], None]
    cards: Mapping[int, int] = MappingProxyType({})
    """The command cards that the map cuts down, by kind."""
    foggy: bool = False
    """Other maps lock the camera, and are lit all over."""
    lit: Area | None = None
    """What "all over" comes to in the real game, where that is less than the playable area."""


_LIT_BASE = Area(22, 20, 44, 36)

RULES = {
    "MoveToBeacon": Rules(beacon.start, beacon.advance),
    "CollectMineralShards": Rules(shards.start, shards.advance),
    "DefeatRoaches": Rules(duels.start_roaches, duels.advance),
    "DefeatZerglingsAndBanelings": Rules(duels.start_swarm, duels.advance),
    "FindAndDefeatZerglings": Rules(hunt.start, hunt.advance, foggy=True),
    "CollectMineralsAndGas": Rules(bases.start_minerals_and_gas, bases.advance, lit=_LIT_BASE),
    "BuildMarines": Rules(
        bases.start_marines, bases.advance, bases.BUILD_MARINES_CARDS, lit=_LIT_BASE
    ),
    "HallucinIce": Rules(hallucinice.start, hallucinice.advance),
}
