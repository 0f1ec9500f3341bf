"""Each map's rules: a kernel that sets a game up, and one that runs the phases the map needs."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.minigames import Area, Minigame
from sc2agent.starcraft.sim.maps import bases, hallucinice, planned
from sc2agent.starcraft.sim.state import Games


class Rules(NamedTuple):
    start: Callable[[Games, int], None]
    advance: Callable[[Games, Flags, int], None]
    cards: Mapping[int, int] = MappingProxyType({})
    """The command cards that the map cuts down, by kind."""
    lit: Area | None = None
    """With no fog, what the real game lights, where that is less than the playable area."""


_LIT_BASE = Area(22, 20, 44, 36)

_BY_TRIGGERS = {
    "": Rules(planned.start, planned.advance),
    "CollectMineralsAndGas": Rules(bases.start_minerals_and_gas, bases.advance, lit=_LIT_BASE),
    "BuildMarines": Rules(bases.start_marines, bases.advance, bases.BUILD_MARINES_CARDS, _LIT_BASE),
    "HallucinIce": Rules(hallucinice.start, hallucinice.advance),
}


def rules_of(minigame: Minigame) -> Rules:
    assert minigame.scenario
    return _BY_TRIGGERS[minigame.scenario.triggers]
