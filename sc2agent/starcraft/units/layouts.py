"""Each map's default table and orders. Orders are written as the `orders` option is.

The defaults leave out abilities that do nearly the same as one that is there. Smart, the right
click, attacks an enemy, mines a field, returns a load, resumes a building, sets a structure's rally
point, or else moves.
"""

from typing import NamedTuple

from sc2agent.starcraft.unit_types import HALLUCINATIONS


class Layout(NamedTuple):
    nb_units: int
    nb_rows: int
    orders: tuple[str, ...]
    blocks: int = 0
    """Under fog, the last rows are a grid of this many blocks of ground each way."""


_WALK = ("Stop", "Move:direction", "Smart:unit")
_FIGHT = (*_WALK, "Attack:direction")
SPELL_ORDERS = (
    *(f"Hallucination_{unit.name}" for unit in HALLUCINATIONS),
    "Effect_GuardianShield",
    "Effect_ForceField:direction",
)
_WORK = (
    "Stop",
    "Train_SCV",
    "Train_Marine",
    "Smart:direction",  # It moves a unit, and sets a structure's rally point.
    "Build_SupplyDepot:direction",
    "Build_Barracks:direction",
    "Smart:unit",
)
_EXPAND = ("Cancel_Last", "Build_CommandCenter:direction", "Build_Refinery:unit")

LAYOUTS = {
    "MoveToBeacon": Layout(1, 2, _WALK),
    "CollectMineralShards": Layout(2, 22, _WALK),
    "DefeatRoaches": Layout(16, 24, _FIGHT),
    "DefeatZerglingsAndBanelings": Layout(16, 26, _FIGHT),
    "FindAndDefeatZerglings": Layout(3, 28, (*_FIGHT, "Attack:unit"), blocks=4),
    "CollectMineralsAndGas": Layout(32, 56, (*_WORK, *_EXPAND)),
    "BuildMarines": Layout(32, 56, _WORK),
    "HallucinIce": Layout(16, 24, (*_FIGHT, *SPELL_ORDERS)),
}
