"""Weapons, damage, regeneration and death."""

import math
from typing import Any

from sc2agent.starcraft.minigames import LOOPS_PER_SECOND
from sc2agent.starcraft.sim.avoidance import find_way_round
from sc2agent.starcraft.sim.jit import inlined, rule
from sc2agent.starcraft.sim.kinds import NOTHING
from sc2agent.starcraft.sim.spells import is_shielded
from sc2agent.starcraft.sim.state import (
    ENEMY,
    FEW_MISSILES,
    NEUTRAL,
    NOBODY,
    PLAYER,
    Game,
    Unit,
    aim_at,
    between,
    distance,
    gap,
    head_for,
    remove,
)
from sc2agent.starcraft.sim.targeting import MELEE_RANGE, call_for_help, choose_target

_LEAST_DAMAGE = 0.5
_GUARDIAN_ARMOR = 2.0
_FLAME_RADIUS = 0.15
_SHIELD_PER_LOOP = 2 / LOOPS_PER_SECOND
_SHIELD_DELAY = 10 * LOOPS_PER_SECOND
_RANGE_SLOP = 1.0
"""How far a target may leave the weapon's range while a shot is being prepared."""
_RANDOM_DELAY = (-1.0, 2.0)  # loops, added to each cooldown
_TURN_PER_LOOP = math.radians(1000 / LOOPS_PER_SECOND)
_TURN_COS, _TURN_SIN = math.cos(_TURN_PER_LOOP), math.sin(_TURN_PER_LOOP)
_AT_POST = 0.5


@rule
def _hurt(game: Game, kind: int, victim: Unit) -> None:
    """Deals the damage of one attack by a unit of this kind."""
    weapon, body = game.traits[kind], game.traits[victim.kind]
    if weapon.damage == 0:
        return
    damage = weapon.damage + weapon.light_bonus * body.light + weapon.armored_bonus * body.armored
    if body.shield and weapon.range > MELEE_RANGE and is_shielded(game, victim):
        damage -= _GUARDIAN_ARMOR
    damage *= 1 + body.hallucination
    for _ in range(weapon.hits):
        absorbed = min(victim.shield, damage)
        victim.shield -= absorbed
        if damage > absorbed:
            victim.health -= max(damage - absorbed - body.armor, _LEAST_DAMAGE)
    victim.hurt_at = game.loop


@rule
def _burn(game: Game, hellion: Unit, target: Unit) -> None:
    """Hurts the other enemies on the flame's line."""
    apart = distance(hellion, target.x, target.y)
    along_x, along_y = (target.x - hellion.x) / apart, (target.y - hellion.y) / apart
    for slot in range(game.count):
        other = game.units[slot]
        if other.owner == target.owner and other.solid and other.tag != target.tag:
            along = (other.x - hellion.x) * along_x + (other.y - hellion.y) * along_y
            along = min(max(along, 0.0), game.traits[hellion.kind].flame_length)
            off_line = distance(other, hellion.x + along * along_x, hellion.y + along * along_y)
            if off_line <= other.radius + _FLAME_RADIUS:
                _hurt(game, hellion.kind, other)


@rule
def _missile(game: Game, index: int) -> Any:
    if index < FEW_MISSILES:
        return game.missiles[index]
    return game.more_missiles[index - FEW_MISSILES]


@rule
def _land(game: Game, missile: Any) -> None:
    """A missile outlives its shooter, and is wasted if its target dies first."""
    if game.units[missile.target].tag == missile.target_tag:
        _hurt(game, missile.kind, game.units[missile.target])
        if game.units[missile.shooter].tag == missile.shooter_tag:
            call_for_help(game, game.units[missile.target], missile.shooter)


@rule
def _fire(game: Game, slot: int) -> None:
    unit = game.units[slot]
    weapon, target = game.traits[unit.kind], game.units[unit.target]
    if weapon.blast_radius:
        unit.health = 0.0
    elif weapon.missile_speed:
        flight = distance(unit, target.x, target.y) / weapon.missile_speed * LOOPS_PER_SECOND
        missile = _missile(game, game.launches % game.plan.nb_missiles)
        if missile.lands_at > game.loop:  # With the air full, the oldest lands early.
            _land(game, missile)
        missile.kind, missile.shooter, missile.shooter_tag = unit.kind, slot, unit.tag
        missile.target, missile.target_tag = unit.target, target.tag
        missile.lands_at = game.loop + 1 + int(flight)
        game.launches += 1
    else:
        _hurt(game, unit.kind, target)
        call_for_help(game, target, slot)
        if weapon.flame_length:
            _burn(game, unit, target)


@rule
def _face(unit: Unit, target: Unit) -> bool:
    """Turns the unit for one loop, and returns whether it now faces the target."""
    apart = distance(unit, target.x, target.y)
    if apart == 0:
        return True
    to_x, to_y = (target.x - unit.x) / apart, (target.y - unit.y) / apart
    x, y = unit.facing_x, unit.facing_y
    if x * to_x + y * to_y >= _TURN_COS:
        unit.facing_x, unit.facing_y = to_x, to_y
        return True
    sine = _TURN_SIN if x * to_y > y * to_x else -_TURN_SIN
    unit.facing_x, unit.facing_y = x * _TURN_COS - y * sine, x * sine + y * _TURN_COS
    return False


@rule
def _attack(game: Game, slot: int) -> None:
    unit = game.units[slot]
    weapon = game.traits[unit.kind]
    unit.cooldown = max(unit.cooldown, 0.0) - 1
    chosen = unit.target if game.loop < unit.reacts_at else choose_target(game, unit)
    if chosen != unit.target:
        aim_at(unit, chosen)
    if game.loop < unit.reacts_at:
        return

    if unit.target != NOBODY:
        target = game.units[unit.target]
        # The target will take its step before the blow, and a claw could never catch up.
        slop = _RANGE_SLOP if unit.fires_at else target.pace * (weapon.range < MELEE_RANGE)
        if gap(unit, target) <= weapon.range + slop:
            unit.pace, unit.anchored = 0.0, True
            if _face(unit, target) and not unit.fires_at and unit.cooldown <= 0:
                unit.cooldown += weapon.cooldown * LOOPS_PER_SECOND + between(game, *_RANDOM_DELAY)
                unit.fires_at = 1 + game.loop + int(weapon.damage_point * LOOPS_PER_SECOND)
            if unit.fires_at == 1 + game.loop:
                unit.fires_at = 0
                unit.recovers_at = game.loop + int(weapon.backswing * LOOPS_PER_SECOND)
                _fire(game, slot)
            return
        aim_at(unit, unit.target)

    if game.loop < unit.recovers_at:
        unit.pace = 0.0
    elif unit.target != NOBODY and not unit.anchored:
        target = game.units[unit.target]
        unit.engaged = True
        head_for(game, unit, target.x, target.y, unit.radius + target.radius)
        if unit.solid:
            find_way_round(game, unit, target, weapon.range)
    elif unit.engaged and unit.num_orders == 0:
        unit.engaged = distance(unit, unit.post_x, unit.post_y) > _AT_POST
        head_for(game, unit, unit.post_x, unit.post_y, 0.0)


@rule
def _regenerate(game: Game, unit: Unit) -> None:
    traits, unhurt_for = game.traits[unit.kind], game.loop - unit.hurt_at
    if unhurt_for >= traits.regeneration_delay * LOOPS_PER_SECOND:
        unit.health = min(unit.health + traits.regeneration / LOOPS_PER_SECOND, traits.health)
    if unhurt_for >= _SHIELD_DELAY:
        unit.shield = min(unit.shield + _SHIELD_PER_LOOP, traits.shield)


@rule
def bury(game: Game) -> None:
    """Sets off the blasts of the dead, then scores and removes them."""
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.kind != NOTHING and unit.health <= 0:
            blast = game.traits[unit.kind].blast_radius
            for index in range(game.count if blast else 0):
                other = game.units[index]
                hostile = other.owner == PLAYER + ENEMY - unit.owner
                if hostile and gap(unit, other) + unit.radius <= blast:
                    _hurt(game, unit.kind, other)
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.kind != NOTHING and unit.health <= 0:
            if unit.owner != NEUTRAL:
                game.score += game.kill_reward if unit.owner == ENEMY else -game.loss_penalty
            remove(game, slot)


@rule
def exchange_blows(game: Game) -> None:
    """Gives every unit its turn, from a random first one."""
    for index in range(game.plan.nb_missiles if game.launches else 0):
        if _missile(game, index).lands_at == game.loop:
            _land(game, _missile(game, index))
    slot = int(between(game, 0.0, float(game.count)))
    for _ in range(game.count):
        slot = slot + 1 if slot + 1 < game.count else 0
        unit = game.units[slot]
        if unit.health > 0:
            _regenerate(game, unit)
            if game.traits[unit.kind].range:
                _attack(game, slot)


@inlined
def fight(game: Game) -> None:
    exchange_blows(game)
    bury(game)
