"""Unit data of game version 4.10. Times are in Normal seconds, of 16 game loops each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sc2agent.starcraft.functions import ABILITIES
from sc2agent.starcraft.sim.abilities import card
from sc2agent.starcraft.sim.jit import code
from sc2agent.starcraft.unit_types import UnitType as Type

_MOBILE = card("Smart", "Move", "Patrol", "Attack", "Stop", "HoldPosition")


class Kind(NamedTuple):
    """What all units of a type share. Ranges run from edge to edge."""

    type: int
    radius: float
    health: float = 0.0
    speed: float = 0.0
    sight: float = 9.0
    armor: float = 0.0
    shield: float = 0.0
    energy: float = 0.0
    light: bool = False
    armored: bool = False
    flying: bool = False
    hallucination: bool = False
    targetable: bool = True
    invulnerable: bool = False
    acceleration: float = 1000.0
    regeneration: float = 0.0
    regeneration_delay: float = 0.0

    damage: float = 0.0
    light_bonus: float = 0.0
    armored_bonus: float = 0.0
    hits: int = 1
    range: float = 0.0
    scan_range: float = 5.0
    cooldown: float = 1.0
    damage_point: float = 0.167
    """The time from the start of an attack to its shot."""
    backswing: float = 0.5
    """The time after a shot in which the unit moves only if it is told to."""
    hits_air: bool = False
    missile_speed: float = 0.0
    blast_radius: float = 0.0
    """The unit attacks by exploding, and also explodes when killed."""
    flame_length: float = 0.0

    cost: int = 0
    build_loops: int = 0
    supply: int = 0
    supply_provided: int = 0
    footprint: int = 0
    """The width in cells of a structure or resource, and also its height unless that is given."""
    footprint_height: int = 0
    card: int = _MOBILE


def _hallucinated(unit: Type, radius: float, health: float, shield: float, speed: float) -> Kind:
    armored = unit in (Type.Colossus, Type.Disruptor, Type.Immortal, Type.Stalker, Type.VoidRay)
    return Kind(unit, radius, health, speed, shield=shield, armored=armored, hallucination=True)


def _structure(unit: Type, radius: float, health: float, side: int, cost: int, loops: int) -> Kind:
    return Kind(unit, radius, health, armor=1, footprint=side, cost=cost, build_loops=loops, card=0)


_ZERG_REGENERATION = 0.2734
_MISSILE_SPEED = 18.75

# fmt: off
KINDS = (
    Kind(0, 0, card=0, targetable=False),
    Kind(Type.Marine, 0.375, 45, 2.25, light=True, damage=6, range=5, scan_range=5.5,
         cooldown=0.8608, damage_point=0.05, backswing=0.75, hits_air=True,
         cost=50, build_loops=400, supply=1),
    Kind(Type.SCV, 0.375, 45, 2.8125, sight=8, light=True, acceleration=2.5,
         damage=5, range=0.1, cooldown=1.5,
         cost=50, build_loops=272, supply=1, card=_MOBILE | card("Harvest", "Build")),
    Kind(Type.Hellion, 0.625, 90, 4.25, sight=10, light=True, damage=8, light_bonus=6, range=5,
         scan_range=5.5, cooldown=2.5, damage_point=0.25, backswing=0.75, flame_length=6.5,
         supply=2),
    Kind(Type.Reaper, 0.375, 60, 3.75, light=True, regeneration=2, regeneration_delay=10,
         damage=4, hits=2, range=5, scan_range=5.5, cooldown=1.1, damage_point=0, backswing=0.75,
         supply=1),
    Kind(Type.Zergling, 0.375, 35, 2.9531, sight=8, light=True, regeneration=_ZERG_REGENERATION,
         damage=5, range=0.1, cooldown=0.696),
    Kind(Type.Baneling, 0.375, 30, 2.5, sight=8, regeneration=_ZERG_REGENERATION,
         damage=20, light_bonus=15, range=0.25, damage_point=0, blast_radius=2.2),
    Kind(Type.Roach, 0.5, 145, 2.25, armor=1, armored=True, regeneration=_ZERG_REGENERATION,
         damage=16, range=4, cooldown=2, missile_speed=_MISSILE_SPEED, supply=2),
    Kind(Type.Sentry, 0.5, 40, 2.25, sight=10, armor=1, shield=40, energy=200, light=True,
         damage=6, range=5, scan_range=5.5, cooldown=1, hits_air=True, supply=2,
         card=_MOBILE | card("Effect", "Hallucination")),
    _hallucinated(Type.Adept, 0.5, 70, 70, 2.5)._replace(light=True, armor=1, range=4),
    _hallucinated(Type.Archon, 1.0, 10, 350, 2.8125)._replace(range=3),
    _hallucinated(Type.Colossus, 1.0, 200, 150, 2.25)._replace(armor=1, range=7),
    _hallucinated(Type.Disruptor, 0.5, 100, 100, 2.25)._replace(armor=1),
    _hallucinated(Type.HighTemplar, 0.375, 40, 40, 1.875)._replace(light=True, range=6),
    _hallucinated(Type.Immortal, 0.75, 200, 100, 2.25)._replace(armor=1, range=6),
    _hallucinated(Type.Phoenix, 0.75, 120, 60, 4.25)._replace(light=True, flying=True),
    _hallucinated(Type.Stalker, 0.625, 80, 80, 2.9531)._replace(armor=1, range=6),
    _hallucinated(Type.VoidRay, 1.0, 150, 100, 2.5)._replace(flying=True, range=6),
    _hallucinated(Type.Zealot, 0.5, 100, 50, 2.25)._replace(light=True, armor=1, range=0.1),
    Kind(Type.ForceField, 1.5, 200, card=0, targetable=False),
    _structure(Type.CommandCenter, 2.75, 1500, 5, cost=400, loops=1600)._replace(
        sight=11, supply_provided=15, card=card("Smart", "Rally_Workers", "Train_SCV", "Cancel")),
    _structure(Type.SupplyDepot, 1.25, 400, 2, cost=100, loops=480)._replace(supply_provided=8),
    _structure(Type.Refinery, 1.6875, 500, 3, cost=75, loops=480),
    _structure(Type.Barracks, 1.8125, 1000, 3, cost=150, loops=1040)._replace(
        card=card("Smart", "Rally_Units", "Train_Marine", "Cancel")),
    Kind(Type.MineralField, 1.125, 10000, footprint=2, footprint_height=1, invulnerable=True,
         card=0),
    Kind(Type.VespeneGeyser, 1.5, 10000, footprint=3, invulnerable=True, card=0),
    Kind(Type.Beacon, 1.875, 25, card=0, targetable=False),
    Kind(Type.MineralShard, 0.5, 10, card=0, targetable=False),

    # Only maps' files use these. Saved games name a kind by its place, so new ones go last.
    Kind(Type.Marauder, 0.5625, 125, 2.25, sight=10, armor=1, armored=True,
         damage=10, armored_bonus=10, range=6, scan_range=6.5, cooldown=1.5, damage_point=0,
         backswing=0, missile_speed=20, supply=2),
    Kind(Type.Ghost, 0.375, 100, 2.8125, sight=11, damage=10, light_bonus=10, range=6,
         scan_range=6.5, cooldown=1.5, damage_point=0.083, backswing=1.167, hits_air=True,
         supply=2),
    Kind(Type.Hydralisk, 0.625, 90, 2.25, light=True, regeneration=_ZERG_REGENERATION,
         damage=12, range=5, scan_range=5.5, cooldown=0.825, damage_point=0.208, hits_air=True,
         missile_speed=40, supply=2),
    Kind(Type.Ravager, 0.75, 120, 2.75, armor=1, regeneration=_ZERG_REGENERATION,
         damage=16, range=6, scan_range=6.5, cooldown=1.6, damage_point=0.2,
         missile_speed=_MISSILE_SPEED, supply=3),
    Kind(Type.Zealot, 0.5, 100, 2.25, armor=1, shield=50, light=True,
         damage=8, hits=2, range=0.1, cooldown=1.2, damage_point=0, supply=2),
    Kind(Type.Stalker, 0.625, 80, 2.9531, sight=10, armor=1, shield=80, armored=True,
         damage=13, armored_bonus=5, range=6, scan_range=6.5, cooldown=1.87, hits_air=True,
         missile_speed=_MISSILE_SPEED, supply=2),
    Kind(Type.Adept, 0.5, 70, 2.5, armor=1, shield=70, light=True,
         damage=10, light_bonus=12, range=4, cooldown=2.25, missile_speed=_MISSILE_SPEED, supply=2),
    Kind(Type.Immortal, 0.75, 200, 2.25, armor=1, shield=100, armored=True,
         damage=20, armored_bonus=30, range=6, scan_range=6.5, cooldown=1.45, supply=4),
)
# fmt: on


def traits_of(kinds: Sequence[Kind]) -> NDArray[Any]:
    rows = [
        each._replace(footprint_height=each.footprint_height or each.footprint) for each in kinds
    ]
    # Begun as zeros, so that the gaps between fields are equal in games that are equal.
    traits = np.zeros(len(rows), np.dtype(list(Kind.__annotations__.items()), align=True))
    for name, column in zip(Kind._fields, zip(*rows, strict=True), strict=True):
        traits[name] = column
    return traits


TRAITS = traits_of(KINDS)
"""`KINDS` for kernels. A unit's `kind` indexes both.

A map can change how big, quick and strong a kind is, so rules read those from `game.traits`.
"""

_CODES = {
    "Hallucination_" * kind.hallucination + Type(kind.type).name: code(index)
    for index, kind in enumerate(KINDS)
    if index
}


def kind_of(unit: Type) -> int:
    """Of the real unit, and not its hallucination."""
    return _CODES[unit.name]


NOTHING = code(0)
MARINE = _CODES["Marine"]
SCV = _CODES["SCV"]
HELLION = _CODES["Hellion"]
REAPER = _CODES["Reaper"]
ZERGLING = _CODES["Zergling"]
BANELING = _CODES["Baneling"]
ROACH = _CODES["Roach"]
SENTRY = _CODES["Sentry"]
FIELD_OF_FORCE = _CODES["ForceField"]
COMMAND_CENTER = _CODES["CommandCenter"]
SUPPLY_DEPOT = _CODES["SupplyDepot"]
REFINERY = _CODES["Refinery"]
BARRACKS = _CODES["Barracks"]
MINERAL_FIELD = _CODES["MineralField"]
GEYSER = _CODES["VespeneGeyser"]
BEACON = _CODES["Beacon"]
SHARD = _CODES["MineralShard"]

PRODUCT = np.array(
    [_CODES.get(a.name, _CODES.get(a.name.split("_")[-1], NOTHING)) for a in ABILITIES]
)
"""The kind of unit that each ability makes."""

_ENERGY = {"Effect_ForceField": 50, "Effect_GuardianShield": 75}
ENERGY_COST = np.array(
    [75 if a.name.startswith("Hallucination") else _ENERGY.get(a.name, 0) for a in ABILITIES]
)
