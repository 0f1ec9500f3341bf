"""Walking and collisions.

In each loop `follow_orders` sets where units are heading, the map's other phases may overrule
it, and `move_units` takes the step.
"""

import math

from sc2agent.starcraft.sim.abilities import ATTACK, HOLD, MOVE, PATROL, STOP
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.state import (
    NOBODY,
    Game,
    Unit,
    between,
    clamp,
    distance,
    finish_order,
    gap,
    head_for,
)

ARRIVED = 1e-6
_FOLLOW_GAP = 0.25
_TOLERATED_OVERLAP = 0.01
_CROWD_DENSITY = 0.5  # the share of the ground that a settled crowd covers


@rule
def follow_orders(game: Game) -> None:
    """Carries out Move, Patrol, Stop, Hold Position and the walking in Attack."""
    for slot in range(game.count):
        unit = game.units[slot]
        unit.pace, unit.anchored, unit.was_anchored = 0.0, False, unit.anchored
        while unit.num_orders:
            order = unit.orders[0]
            is_last = unit.num_orders == 1
            if order.ability == HOLD and is_last:
                unit.anchored = True
                break
            if order.ability == MOVE or order.ability == PATROL or order.ability == ATTACK:
                if order.target != NOBODY:
                    leader = game.units[order.target]
                    if gap(unit, leader) > _FOLLOW_GAP:
                        head_for(game, unit, leader.x, leader.y, unit.radius + leader.radius)
                        break
                    if is_last or order.ability == ATTACK:
                        break
                elif distance(unit, order.x, order.y) > ARRIVED:
                    head_for(game, unit, order.x, order.y, 0.0)
                    break
                elif order.ability == PATROL and is_last:
                    order.x, unit.post_x = unit.post_x, order.x
                    order.y, unit.post_y = unit.post_y, order.y
                    break
            elif order.ability != STOP and order.ability != HOLD:
                break
            finish_order(game, unit)


@rule
def _has_arrived(game: Game, unit: Unit) -> bool:
    """Only one of a crowd can stand on its goal. The rest stop when they jostle near enough."""
    order = unit.orders[0]
    walking = unit.num_orders > 0 and (order.ability == MOVE or order.ability == ATTACK)
    if not walking or unit.goal_x != order.x or unit.goal_y != order.y or unit.reach > 0:
        return False
    crowd = 1
    for slot in range(game.count):
        other = game.units[slot]
        crowd += other.num_orders == 0 and other.goal_x == order.x and other.goal_y == order.y
    return distance(unit, order.x, order.y) < unit.radius * math.sqrt(crowd / _CROWD_DENSITY)


@rule
def _bump(game: Game, unit: Unit, other: Unit) -> None:
    """Parts two overlapping units. Friends give way; a walker edges round whoever is ahead."""
    if unit.x == other.x and unit.y == other.y:
        unit.x += between(game, -0.01, 0.01)
        unit.y += between(game, -0.01, 0.01)
    apart = distance(unit, other.x, other.y)
    away_x, away_y = (unit.x - other.x) / apart, (unit.y - other.y) / apart
    overlap = unit.radius + other.radius - apart
    friendly = other.owner == unit.owner
    if friendly and not other.anchored:
        overlap /= 2
        other.x, other.y = clamp(game, other.x - away_x * overlap, other.y - away_y * overlap)
        other.restless = True
    unit.x += away_x * overlap
    unit.y += away_y * overlap
    unit.restless = True

    ahead_x, ahead_y = unit.goal_x - unit.x, unit.goal_y - unit.y
    if unit.pace == 0 or ahead_x * away_x + ahead_y * away_y >= 0:
        return
    if friendly and _has_arrived(game, unit):
        finish_order(game, unit)
        unit.pace = 0.0
        return
    sidestep = overlap if overlap < unit.pace else unit.pace
    if ahead_y * away_x < ahead_x * away_y:
        sidestep = -sidestep
    unit.x -= away_y * sidestep
    unit.y += away_x * sidestep


@rule
def move_units(game: Game) -> None:
    """Takes each unit's step, resolves its collisions, and ends the loop."""
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.pace > 0:
            dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
            length = math.sqrt(dx * dx + dy * dy)
            left = length - unit.reach
            if left > 0:
                share = (left if left < unit.pace else unit.pace) / length
                unit.x += dx * share
                unit.y += dy * share
                unit.facing_x, unit.facing_y = dx / length, dy / length
        elif not unit.restless:
            continue
        unit.restless = False
        if unit.solid:
            for index in range(game.count):
                other = game.units[index]
                touching = unit.radius + other.radius - _TOLERATED_OVERLAP
                overlaps = (unit.x - other.x) ** 2 + (unit.y - other.y) ** 2 < touching**2
                if overlaps and other.solid and index != slot:
                    _bump(game, unit, other)
        unit.x, unit.y = clamp(game, unit.x, unit.y)
    game.loop += 1
