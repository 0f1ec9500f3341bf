"""Whom a unit attacks: its orders, its own scanning, and its friends' calls for help."""

import math

from sc2agent.starcraft.minigames import LOOPS_PER_SECOND
from sc2agent.starcraft.sim.abilities import ATTACK, card
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import TRAITS
from sc2agent.starcraft.sim.state import (
    ENEMY,
    NOBODY,
    PLAYER,
    Game,
    Unit,
    distance,
    gap,
    is_visible,
)

MELEE_RANGE = 1.0
"""Weapons of less range than this are claws and the like."""
_FIGHTING_ORDERS = card("Attack", "Patrol", "HoldPosition")
_HELP_RADIUS, _HELP_PERIOD = 4.0, 2 * LOOPS_PER_SECOND
_LEASH, _LEASH_RESET = 21.0, 5.0
"""How far from its post an idle unit will chase, and how near it must return to look again."""

_REACTION_LOOPS = 5
"""How long an idle unit takes to act on an enemy. Fitted: see docs/simulator.md.

With no delay, PySC2's DefeatRoaches script scores about 75 here, against about 100 in the game."""

_LONGEST_SCAN_PAUSE = 8


@rule
def _can_hit(unit: Unit, other: Unit) -> bool:
    reachable = TRAITS[unit.kind].hits_air or not TRAITS[other.kind].flying
    return reachable and other.health > 0 and is_visible(other)


@rule
def _is_watched(game: Game, unit: Unit) -> bool:
    """Whether any of its enemies has the unit in sight."""
    for slot in range(game.count):
        other = game.units[slot]
        hostile = other.owner == PLAYER + ENEMY - unit.owner
        sight = game.traits[other.kind].sight
        if hostile and distance(unit, other.x, other.y) <= sight + unit.radius:
            return True
    return False


@rule
def _take_notice(game: Game, unit: Unit) -> None:
    if unit.num_orders == 0 and unit.target == NOBODY:
        unit.reacts_at = game.loop + _REACTION_LOOPS


@rule
def call_for_help(game: Game, victim: Unit, attacker_slot: int) -> None:
    """The victim turns on its attacker. Now and then it also rouses its neighbours."""
    if game.units[attacker_slot].owner == victim.owner:
        return
    radius = 0.0
    if game.loop >= victim.next_call:
        radius, victim.next_call = _HELP_RADIUS, game.loop + _HELP_PERIOD
    for slot in range(game.count):
        friend = game.units[slot]
        is_free = friend.owner == victim.owner and friend.target == NOBODY
        roused = is_free and distance(friend, victim.x, victim.y) <= radius + friend.radius
        if roused and game.traits[friend.kind].range:
            _take_notice(game, friend)
            friend.target = attacker_slot


@rule
def _scan(game: Game, unit: Unit) -> int:
    """The nearest enemy in scan range. With none near, it does not look again for a while."""
    if game.loop < unit.next_scan:
        return NOBODY
    hostile = PLAYER + ENEMY - unit.owner
    found, nearest = NOBODY, 100.0
    for slot in range(game.count):
        other = game.units[slot]
        if other.owner == hostile and gap(unit, other) < nearest and _can_hit(unit, other):
            found, nearest = slot, gap(unit, other)
    beyond = nearest - max(game.traits[unit.kind].scan_range, game.traits[unit.kind].range)
    if beyond <= 0:
        return found
    unit.next_scan = game.loop + min(int(beyond / game.plan.fastest_approach), _LONGEST_SCAN_PAUSE)
    return NOBODY


@rule
def choose_target(game: Game, unit: Unit) -> int:
    """The ordered target; else the current one in scan range; else the nearest, or a chase."""
    order, weapon = unit.orders[0], game.traits[unit.kind]
    if unit.num_orders and not _FIGHTING_ORDERS >> order.ability & 1:
        return NOBODY
    if unit.num_orders and order.ability == ATTACK and order.target != NOBODY:
        quarry = game.units[order.target]
        if _can_hit(unit, quarry):
            order.x, order.y = quarry.x, quarry.y
            return order.target
        order.target = NOBODY  # attacks towards where it was last seen

    if unit.engaged and unit.num_orders == 0:
        leash = _LEASH_RESET if unit.leashed else _LEASH
        unit.leashed = distance(unit, unit.post_x, unit.post_y) > leash
        if unit.leashed:
            return NOBODY

    kept, apart = NOBODY, math.inf
    if unit.target != NOBODY:
        current = game.units[unit.target]
        if current.owner != unit.owner and _can_hit(unit, current):
            kept, apart = unit.target, gap(unit, current)
    if kept != NOBODY and (unit.fires_at or apart <= weapon.range):
        return kept
    closing = apart <= weapon.scan_range and not unit.anchored
    if closing and weapon.range >= MELEE_RANGE:
        return kept

    nearest = _scan(game, unit)
    if nearest == NOBODY:
        return kept if kept != NOBODY and _is_watched(game, game.units[kept]) else NOBODY
    if closing and gap(unit, game.units[nearest]) > weapon.range + game.units[nearest].pace:
        return kept  # a melee unit turns only on one who stands in its way
    _take_notice(game, unit)
    return nearest
