"""Walking among structures: paths over the cells, the workers' acceleration, and walls."""

import math

import numpy as np

from sc2agent.starcraft.minigames import LOOPS_PER_SECOND, MAP_SIZE
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import TRAITS
from sc2agent.starcraft.sim.movement import ARRIVED
from sc2agent.starcraft.sim.state import BLOCKED, Game, Unit, distance, finish_order

_PROBE_SPACING = 0.2
_CROWDED_CORNER = 1.0
_EVICTION_CELLS = 6
_NEIGHBOURS = (1, -1, MAP_SIZE, -MAP_SIZE)


@rule
def _centre(cell: int) -> tuple[float, float]:
    return cell % MAP_SIZE + 0.5, cell // MAP_SIZE + 0.5


@rule
def _is_walkable(game: Game, x: float, y: float) -> bool:
    inside = game.left <= x <= game.right and game.bottom <= y <= game.top
    return inside and game.ground[int(y), int(x)] != BLOCKED


@rule
def _is_clear(game: Game, unit: Unit, x: float, y: float, reach: float) -> bool:
    """Whether the unit can walk straight to within `reach` of a point."""
    length = distance(unit, x, y)
    walked = length - reach
    while walked > 0:
        share = walked / length
        cell = int(unit.y + (y - unit.y) * share), int(unit.x + (x - unit.x) * share)
        if game.ground[cell] == BLOCKED:
            return False
        walked -= _PROBE_SPACING
    return True


@rule
def _plan(game: Game, unit: Unit) -> bool:
    """Sets the next corner on the way to the goal. Returns False if no way leads any nearer."""
    unit.way_x, unit.way_y = unit.planned_x, unit.planned_y = unit.goal_x, unit.goal_y
    if _is_clear(game, unit, unit.goal_x, unit.goal_y, unit.reach):
        return True

    # Search breadth first, for a cell within reach or else the one that comes nearest.
    start = int(unit.y) * MAP_SIZE + int(unit.x)
    came_from = np.zeros(MAP_SIZE * MAP_SIZE, np.int64)
    frontier = np.empty_like(came_from)
    came_from[start] = frontier[0] = best = start
    head, tail, least = 0, 1, math.inf
    while head < tail and least > 0:
        cell = frontier[head]
        head += 1
        x, y = _centre(cell)
        short_by = math.hypot(x - unit.goal_x, y - unit.goal_y) - unit.reach
        if short_by < least:
            best, least = cell, short_by
        for offset in _NEIGHBOURS:
            if not came_from[cell + offset] and _is_walkable(game, *_centre(cell + offset)):
                came_from[cell + offset], frontier[tail] = cell, cell + offset
                tail += 1

    while best != start and not _is_clear(game, unit, *_centre(best), 0.0):
        best = came_from[best]
    unit.way_x, unit.way_y = _centre(best)
    return distance(unit, unit.way_x, unit.way_y) > ARRIVED


@rule
def steer(game: Game) -> None:
    """Turns walkers towards their next corner, and makes workers speed up and brake."""
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.pace > 0:
            braking_distance = max(distance(unit, unit.goal_x, unit.goal_y) - unit.reach, 0.0)
            acceleration = TRAITS[unit.kind].acceleration / LOOPS_PER_SECOND**2
            top_speed = math.sqrt(2 * acceleration * braking_distance)
            unit.pace = min(unit.pace, unit.speed + acceleration, top_speed)

            stale = (unit.planned_x, unit.planned_y) != (unit.goal_x, unit.goal_y)
            # A crowd would jam if each of its units had to stand on the corner.
            near_enough = _CROWDED_CORNER if unit.restless else ARRIVED
            at_corner = distance(unit, unit.way_x, unit.way_y) <= near_enough
            if (stale or at_corner) and not _plan(game, unit):
                if unit.num_orders:
                    finish_order(game, unit)
                unit.pace = 0.0
            elif (unit.way_x, unit.way_y) != (unit.goal_x, unit.goal_y):
                unit.goal_x, unit.goal_y, unit.reach = unit.way_x, unit.way_y, 0.0
        elif unit.speed > 0:
            unit.planned_x = 0.0
        unit.speed = unit.pace


@rule
def keep_off_structures(game: Game) -> None:
    """Moves whoever has been pushed into a structure, or built over, to the nearest open spot."""
    for slot in range(game.count):
        unit = game.units[slot]
        if game.ground[int(unit.y), int(unit.x)] != BLOCKED or TRAITS[unit.kind].speed == 0:
            continue
        best_x, best_y, least = unit.x, unit.y, math.inf
        for cells in range(1, _EVICTION_CELLS + 1):
            for row in range(int(unit.y) - cells, int(unit.y) + cells + 1):
                for column in range(int(unit.x) - cells, int(unit.x) + cells + 1):
                    x = min(max(unit.x, column + 0.01), column + 0.99)
                    y = min(max(unit.y, row + 0.01), row + 0.99)
                    if distance(unit, x, y) < least and _is_walkable(game, x, y):
                        best_x, best_y, least = x, y, distance(unit, x, y)
            if least < cells:
                break
        unit.x, unit.y, unit.planned_x = best_x, best_y, 0.0
