"""Weapons, target acquisition, damage, regeneration and death."""

from sc2agent.starcraft.minigames import LOOPS_PER_SECOND
from sc2agent.starcraft.sim.abilities import ATTACK, card
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import NOTHING, TRAITS
from sc2agent.starcraft.sim.spells import is_shielded
from sc2agent.starcraft.sim.state import (
    ENEMY,
    NEUTRAL,
    NOBODY,
    PLAYER,
    Game,
    Unit,
    between,
    distance,
    gap,
    head_for,
    is_visible,
    remove,
)

_FIGHTING_ORDERS = card("Attack", "Patrol", "HoldPosition")
_LEAST_DAMAGE = 0.5
_GUARDIAN_ARMOR = 2.0
_MELEE_RANGE = 1.0
_FLAME_RADIUS = 0.15
_SHIELD_PER_LOOP = 2 / LOOPS_PER_SECOND
_SHIELD_DELAY = 10 * LOOPS_PER_SECOND

# No source gives these.
_HELP_RADIUS = 2.5
"""Friends this near a unit under attack go for its attacker. Fitted to real random play."""
_LEASH = 21.5
"""How far from its post an idle unit will chase."""
_RANGE_SLOP = 1.0
"""How far a target may leave the weapon's range while a shot is being prepared."""
_AT_POST = 0.5

_FASTEST_APPROACH = 2 * TRAITS["speed"].max() / LOOPS_PER_SECOND
_LONGEST_SCAN_PAUSE = 8


@rule
def _can_hit(game: Game, unit: Unit, other: Unit) -> bool:
    reachable = TRAITS[unit.kind].hits_air or not TRAITS[other.kind].flying
    return reachable and other.health > 0 and is_visible(game, other)


@rule
def _will_fight(unit: Unit) -> bool:
    ability = unit.orders[0].ability
    return unit.num_orders == 0 or _FIGHTING_ORDERS >> ability & 1 > 0


@rule
def _hurt(game: Game, attacker: Unit, victim: Unit) -> None:
    weapon, body = TRAITS[attacker.kind], TRAITS[victim.kind]
    if weapon.damage == 0:
        return
    damage = weapon.damage + weapon.light_bonus * body.light
    if body.shield and weapon.range > _MELEE_RANGE and is_shielded(game, victim):
        damage -= _GUARDIAN_ARMOR
    damage *= 1 + body.hallucination
    for _ in range(weapon.hits):
        absorbed = min(victim.shield, damage)
        victim.shield -= absorbed
        if damage > absorbed:
            victim.health -= max(damage - absorbed - body.armor, _LEAST_DAMAGE)
    victim.hurt_at = game.loop


@rule
def _call_for_help(game: Game, victim: Unit, attacker_slot: int) -> None:
    attacker = game.units[attacker_slot]
    if attacker.owner == victim.owner:
        return
    for slot in range(game.count):
        friend = game.units[slot]
        is_free = friend.owner == victim.owner and friend.target == NOBODY
        if is_free and TRAITS[friend.kind].range and gap(friend, victim) <= _HELP_RADIUS:
            friend.target = attacker_slot


@rule
def _burn(game: Game, hellion: Unit, target: Unit) -> None:
    """Hurts the other enemies on the flame's line."""
    apart = distance(hellion, target.x, target.y)
    along_x, along_y = (target.x - hellion.x) / apart, (target.y - hellion.y) / apart
    for slot in range(game.count):
        other = game.units[slot]
        if other.owner == target.owner and other.solid and other.tag != target.tag:
            along = (other.x - hellion.x) * along_x + (other.y - hellion.y) * along_y
            along = min(max(along, 0.0), TRAITS[hellion.kind].flame_length)
            off_line = distance(other, hellion.x + along * along_x, hellion.y + along * along_y)
            if off_line <= other.radius + _FLAME_RADIUS:
                _hurt(game, hellion, other)


@rule
def _fire(game: Game, slot: int) -> None:
    unit = game.units[slot]
    weapon, target = TRAITS[unit.kind], game.units[unit.target]
    if weapon.blast_radius:
        unit.health = 0.0
    elif weapon.missile_speed:
        flight = gap(unit, target) / weapon.missile_speed * LOOPS_PER_SECOND
        unit.missile_target, unit.missile_lands_at = unit.target, game.loop + 1 + int(flight)
    else:
        _hurt(game, unit, target)
        if weapon.flame_length:
            _burn(game, unit, target)
    _call_for_help(game, target, slot)


@rule
def _scan(game: Game, unit: Unit) -> int:
    """The nearest enemy in scan range. With none near, it does not look again for a while."""
    if game.loop < unit.next_scan:
        return NOBODY
    hostile = PLAYER + ENEMY - unit.owner
    found, nearest = NOBODY, 100.0
    for slot in range(game.count):
        other = game.units[slot]
        if other.owner == hostile and gap(unit, other) < nearest and _can_hit(game, unit, other):
            found, nearest = slot, gap(unit, other)
    beyond = nearest - max(TRAITS[unit.kind].scan_range, TRAITS[unit.kind].range)
    if beyond <= 0:
        return found
    unit.next_scan = game.loop + min(int(beyond / _FASTEST_APPROACH), _LONGEST_SCAN_PAUSE)
    return NOBODY


@rule
def _choose_target(game: Game, unit: Unit) -> int:
    """The ordered target; else the current one while in range; else the nearest, or a chase."""
    order, weapon = unit.orders[0], TRAITS[unit.kind]
    if unit.num_orders and order.ability == ATTACK and order.target != NOBODY:
        quarry = game.units[order.target]
        if _can_hit(game, unit, quarry):
            order.x, order.y = quarry.x, quarry.y
            return order.target
        order.target = NOBODY  # attacks towards where it was last seen

    chased = NOBODY
    if unit.target != NOBODY:
        current = game.units[unit.target]
        if current.owner != unit.owner and _can_hit(game, unit, current):
            if gap(unit, current) <= weapon.range + _RANGE_SLOP * (unit.fires_at > 0):
                return unit.target
            leashed = unit.num_orders == 0 and distance(unit, unit.post_x, unit.post_y) > _LEASH
            if gap(unit, current) <= weapon.sight and not leashed:
                chased = unit.target
    nearest = _scan(game, unit)
    return chased if nearest == NOBODY else nearest


@rule
def _attack(game: Game, slot: int) -> None:
    unit = game.units[slot]
    weapon = TRAITS[unit.kind]
    unit.cooldown = max(unit.cooldown, 0.0) - 1
    chosen = _choose_target(game, unit) if _will_fight(unit) else NOBODY
    if chosen != unit.target:
        if unit.fires_at:
            unit.cooldown = 0.0  # a shot that was never fired costs nothing
        unit.target, unit.fires_at = chosen, 0
    if chosen == NOBODY:
        if unit.engaged and unit.num_orders == 0:
            unit.engaged = distance(unit, unit.post_x, unit.post_y) > _AT_POST
            head_for(unit, unit.post_x, unit.post_y, 0.0)
        return

    target = game.units[chosen]
    if not unit.fires_at and gap(unit, target) > weapon.range + target.pace:
        if not unit.anchored:
            head_for(unit, target.x, target.y, unit.radius + target.radius)
            unit.engaged = True
        return
    unit.goal_x, unit.goal_y, unit.pace, unit.anchored = target.x, target.y, 0.0, True
    if not unit.fires_at and unit.cooldown <= 0:
        unit.cooldown += weapon.cooldown * LOOPS_PER_SECOND + between(game, -1.0, 2.0)
        unit.fires_at = 1 + game.loop + round(weapon.damage_point * LOOPS_PER_SECOND)
    if unit.fires_at == 1 + game.loop:
        unit.fires_at = 0
        _fire(game, slot)


@rule
def _regenerate(game: Game, unit: Unit) -> None:
    traits, unhurt_for = TRAITS[unit.kind], game.loop - unit.hurt_at
    if unhurt_for >= traits.regeneration_delay * LOOPS_PER_SECOND:
        unit.health = min(unit.health + traits.regeneration / LOOPS_PER_SECOND, traits.health)
    if unhurt_for >= _SHIELD_DELAY:
        unit.shield = min(unit.shield + _SHIELD_PER_LOOP, traits.shield)


@rule
def _land_missile(game: Game, unit: Unit) -> None:
    if unit.missile_target != NOBODY:
        _hurt(game, unit, game.units[unit.missile_target])
        unit.missile_target = NOBODY


@rule
def _bury(game: Game) -> None:
    """Sets off the last blows of the dead, then scores and removes them."""
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.kind != NOTHING and unit.health <= 0:
            _land_missile(game, unit)
            blast = TRAITS[unit.kind].blast_radius
            for index in range(game.count if blast else 0):
                other = game.units[index]
                if other.owner == PLAYER and gap(unit, other) + unit.radius <= blast:
                    _hurt(game, unit, other)
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.kind != NOTHING and unit.health <= 0:
            if unit.owner != NEUTRAL:
                game.score += game.kill_reward if unit.owner == ENEMY else -game.loss_penalty
            remove(game, slot)


@rule
def fight(game: Game) -> None:
    """Gives every unit its turn, from a random first one, and then removes the dead."""
    slot = int(between(game, 0.0, float(game.count)))
    for _ in range(game.count):
        slot = slot + 1 if slot + 1 < game.count else 0
        unit = game.units[slot]
        if 0 < unit.expires_at <= game.loop:
            unit.health = 0.0
        if unit.health > 0:
            _regenerate(game, unit)
            if unit.missile_lands_at == game.loop:
                _land_missile(game, unit)
            if TRAITS[unit.kind].range:
                _attack(game, slot)
    _bury(game)
