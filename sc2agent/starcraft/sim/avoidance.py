"""How a unit that closes on its target steers round those who will not give way."""

import numpy as np

from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.state import Game, Unit, distance, gap

_LOOKAHEAD = 1.0
_CLEARANCE = 0.02  # a graze this deep is left to the collisions
_ANGLES = np.radians(np.arange(0, 136, 15))
_COSINES, _SINES = np.cos(_ANGLES), np.sin(_ANGLES)


@rule
def _is_open(game: Game, unit: Unit, along_x: float, along_y: float, length: float) -> bool:
    """Whether a straight walk meets no enemy, and no friend who stands its ground."""
    for slot in range(game.count):
        other = game.units[slot]
        stands = other.was_anchored or other.owner != unit.owner
        if stands and other.solid and slot != unit.target:
            dx, dy = other.x - unit.x, other.y - unit.y
            ahead = dx * along_x + dy * along_y
            if ahead > 0:
                ahead = min(ahead, length)
                touching = unit.radius + other.radius - _CLEARANCE
                if (dx - ahead * along_x) ** 2 + (dy - ahead * along_y) ** 2 < touching**2:
                    return False
    return True


@rule
def find_way_round(game: Game, unit: Unit, target: Unit, weapon_range: float) -> None:
    """Bends this loop's stride as little as it can. It keeps to the side that it first chose."""
    apart = distance(unit, target.x, target.y)
    to_x, to_y = (target.x - unit.x) / apart, (target.y - unit.y) / apart
    length = min(gap(unit, target) - weapon_range, _LOOKAHEAD)
    if _is_open(game, unit, to_x, to_y, length):
        unit.side = 0
        return
    for turn in range(1, len(_ANGLES)):
        cosine = _COSINES[turn]
        slanted = length / cosine if length < cosine * _LOOKAHEAD else _LOOKAHEAD
        for side in (1, -1):
            sine = side * _SINES[turn]
            x, y = to_x * cosine - to_y * sine, to_x * sine + to_y * cosine
            if side != -unit.side and _is_open(game, unit, x, y, slanted):
                unit.goal_x, unit.goal_y, unit.reach, unit.side = unit.x + x, unit.y + y, 0.0, side
                return
    unit.side = -unit.side
