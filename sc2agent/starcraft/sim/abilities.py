"""Abilities by their place in `ABILITIES`, which is how orders and command cards name them."""

from sc2agent.starcraft.functions import ABILITIES
from sc2agent.starcraft.sim.jit import code

_CODES = {ability.name: code(index) for index, ability in enumerate(ABILITIES)}

SMART = _CODES["Smart"]
MOVE = _CODES["Move"]
PATROL = _CODES["Patrol"]
ATTACK = _CODES["Attack"]
STOP = _CODES["Stop"]
HOLD = _CODES["HoldPosition"]
GATHER = _CODES["Harvest_Gather"]
RETURN = _CODES["Harvest_Return"]
RALLY_WORKERS = _CODES["Rally_Workers"]
RALLY_UNITS = _CODES["Rally_Units"]
CANCEL_LAST = _CODES["Cancel_Last"]
BUILD_COMMAND_CENTER = _CODES["Build_CommandCenter"]
BUILD_REFINERY = _CODES["Build_Refinery"]
BUILD_BARRACKS = _CODES["Build_Barracks"]
TRAIN_SCV = _CODES["Train_SCV"]
TRAIN_MARINE = _CODES["Train_Marine"]
FORCE_FIELD = _CODES["Effect_ForceField"]
GUARDIAN_SHIELD = _CODES["Effect_GuardianShield"]
NUM_ABILITIES = len(ABILITIES)


def card(*prefixes: str) -> int:
    """A command card: a bit for each ability whose name starts with one of the prefixes."""
    return sum(1 << int(index) for name, index in _CODES.items() if name.startswith(prefixes))


BUILDS = card("Build")
TRAINS = card("Train")
SPELLS = card("Effect", "Hallucination")
INSTANT_SPELLS = SPELLS & ~card("Effect_ForceField")
FOR_ONE_UNIT = BUILDS | TRAINS | SPELLS | card("Cancel")
"""However many units are selected, only one carries these out."""
