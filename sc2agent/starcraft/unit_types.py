"""The game's ids for the types of unit on the minigame maps."""

from enum import IntEnum


class UnitType(IntEnum):
    """Named as in the game's data."""

    Marine = 48
    SCV = 45
    Hellion = 53
    Reaper = 49
    Zergling = 105
    Baneling = 9
    Roach = 110
    Sentry = 77
    Adept = 311
    Archon = 141
    Colossus = 4
    Disruptor = 694
    HighTemplar = 75
    Immortal = 83
    Phoenix = 78
    Stalker = 74
    VoidRay = 80
    Zealot = 73
    ForceField = 135
    CommandCenter = 18
    SupplyDepot = 19
    Refinery = 20
    Barracks = 21
    MineralField = 341
    VespeneGeyser = 342
    Beacon = 317
    MineralShard = 1680
    Marauder = 51
    Ghost = 50
    Hydralisk = 107
    Ravager = 688


HALLUCINATIONS = (
    UnitType.Adept,
    UnitType.Archon,
    UnitType.Colossus,
    UnitType.Disruptor,
    UnitType.HighTemplar,
    UnitType.Immortal,
    UnitType.Phoenix,
    UnitType.Stalker,
    UnitType.VoidRay,
    UnitType.Zealot,
)


FIGHTERS = (
    UnitType.Marine, UnitType.Marauder, UnitType.Reaper, UnitType.Ghost, UnitType.Hellion,
    UnitType.Zergling, UnitType.Baneling, UnitType.Roach, UnitType.Ravager, UnitType.Hydralisk,
    UnitType.Zealot, UnitType.Stalker, UnitType.Adept, UnitType.Sentry, UnitType.Immortal,
)  # fmt: skip
"""What a map's file can put in an army."""
PICKUPS = (UnitType.MineralShard, UnitType.Beacon)

# Stored models have an input for each item of these two lists, so neither can change.
ON_MINIGAMES = tuple(UnitType)[: list(UnitType).index(UnitType.MineralShard) + 1]
IN_MAP_FILES = tuple(dict.fromkeys([*FIGHTERS, *PICKUPS, UnitType.ForceField, *HALLUCINATIONS]))
