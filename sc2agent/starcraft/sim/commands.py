"""What units can be told to do, and turning a command into their orders."""

from sc2agent.starcraft.sim import abilities as can
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import (
    BARRACKS,
    COMMAND_CENTER,
    ENERGY_COST,
    GEYSER,
    MINERAL_FIELD,
    PRODUCT,
    REFINERY,
    SCV,
    TRAITS,
)
from sc2agent.starcraft.sim.placement import can_place, snap
from sc2agent.starcraft.sim.state import (
    ENEMY,
    MAX_ORDERS,
    NOBODY,
    PLAYER,
    Game,
    Unit,
    add_order,
    clamp,
    distance,
    finish_order,
    spend,
)

MAX_QUEUE = 5
MAX_SUPPLY = 200
_FAR = 1000.0
_FORMATION_DIAMETER = 6.0
_MARCHES = can.card("Smart", "Move", "Patrol", "Attack")


@rule
def usable(game: Game, unit: Unit) -> int:
    """The abilities on the unit's command card that it could use now, a bit for each."""
    if unit.owner != PLAYER or unit.work_left:
        return 0
    card = game.traits[unit.kind].card
    ability = can.RETURN
    while card >> ability:
        product = PRODUCT[ability]
        if (
            game.minerals < TRAITS[product].cost
            or unit.energy < ENERGY_COST[ability]
            or (ability == can.RETURN and unit.cargo_minerals + unit.cargo_gas == 0)
            or (ability == can.CANCEL_LAST and unit.queued == 0)
            or (product == BARRACKS and game.depots == 0)
            or (TRAITS[product].supply and unit.queued == MAX_QUEUE)
        ):
            card &= ~(1 << ability)
        ability += 1
    return card


@rule
def has_supply_for(game: Game, kind: int) -> bool:
    needed = game.supply_used + TRAITS[kind].supply
    return needed <= game.supply_provided and needed <= MAX_SUPPLY


@rule
def product_of(structure: Unit) -> int:
    return PRODUCT[can.TRAIN_SCV if structure.kind == COMMAND_CENTER else can.TRAIN_MARINE]


@rule
def cancel_training(game: Game, structure: Unit, place: int) -> None:
    if place < structure.queued:
        product = TRAITS[product_of(structure)]
        structure.queued -= 1
        spend(game, -product.cost)
        if place == 0 and structure.training_left:
            structure.training_left = 0
            game.supply_used -= product.supply


@rule
def is_minable(unit: Unit) -> bool:
    return unit.kind == MINERAL_FIELD or (unit.kind == REFINERY and unit.work_left == 0)


@rule
def smart_ability(game: Game, unit: Unit, target: int) -> int:
    """What a right click means."""
    if TRAITS[unit.kind].footprint:
        return can.RALLY_UNITS
    if target == NOBODY:
        return can.MOVE
    other = game.units[target]
    if unit.kind == SCV:
        if is_minable(other):
            return can.GATHER
        if other.work_left:
            ability = can.BUILD_COMMAND_CENTER
            while PRODUCT[ability] != other.kind:
                ability += 1
            return ability
        if other.kind == COMMAND_CENTER and unit.cargo_minerals + unit.cargo_gas:
            return can.RETURN
    return can.ATTACK if other.owner == ENEMY else can.MOVE


@rule
def _volunteer(game: Game, group: int, ability: int, x: float, y: float) -> int:
    """The one unit that takes a job: the least busy, and of those the nearest or most rested."""
    best, least = NOBODY, 100 * _FAR
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.groups & group and usable(game, unit) >> ability & 1:
            if ability == can.CANCEL_LAST:
                burden = -_FAR * unit.queued
            elif can.TRAINS >> ability & 1:
                burden = _FAR * unit.queued + unit.training_left
            elif can.INSTANT_SPELLS >> ability & 1:
                shielding = ability == can.GUARDIAN_SHIELD and unit.guarded_until > game.loop
                burden = _FAR * shielding - unit.energy
            else:
                busy = unit.num_orders > 0 and can.FOR_ONE_UNIT >> unit.orders[0].ability & 1 > 0
                burden = _FAR * busy + distance(unit, x, y)
            if burden < least:
                best, least = slot, burden
    return best


@rule
def _give(game: Game, slot: int, ability: int, queued: int, x: float, y: float, at: int) -> bool:
    unit = game.units[slot]
    price = TRAITS[PRODUCT[ability]].cost
    if ability == can.SMART:
        ability = smart_ability(game, unit, at)
    if ability == can.RALLY_WORKERS or ability == can.RALLY_UNITS:
        unit.rally.ability, unit.rally.x, unit.rally.y, unit.rally.target = can.SMART, x, y, at
    elif ability == can.CANCEL_LAST:
        cancel_training(game, unit, unit.queued - 1)
    elif can.TRAINS >> ability & 1:
        if unit.queued == 0 and not has_supply_for(game, PRODUCT[ability]):
            return False
        unit.queued += 1
        spend(game, price)
    else:
        interjected = not queued and can.INSTANT_SPELLS >> ability & 1 > 0
        if at == slot or (unit.num_orders == MAX_ORDERS and (queued or interjected)):
            return False
        if ability == can.RETURN:  # its target is the resource to go back to
            mining = unit.num_orders > 0 and unit.orders[0].ability == can.GATHER
            at = unit.orders[0].target if mining else NOBODY
        if not queued and not interjected:
            while unit.num_orders:
                finish_order(game, unit)
        if unit.num_orders == 0:
            unit.post_x, unit.post_y = unit.x, unit.y
            unit.engaged = unit.leashed = False
            unit.recovers_at = unit.reacts_at = 0
        order = add_order(unit, ability, x, y, at)
        order.deposit = price
        spend(game, price)
        if interjected:
            for place in range(unit.num_orders - 1, 0, -1):
                unit.orders[place] = unit.orders[place - 1]
            unit.orders[0].ability, unit.orders[0].target = ability, NOBODY
    return True


@rule
def _formation(game: Game, group: int, x: float, y: float) -> tuple[bool, float, float]:
    """Whether a group keeps its shape on its way to a point, and the group's centre.

    It does if it stands close together and the point lies outside the box around it.
    """
    left, bottom, right, top = _FAR, _FAR, 0.0, 0.0
    count, sum_x, sum_y = 0, 0.0, 0.0
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.groups & group and TRAITS[unit.kind].speed:
            left, right = min(left, unit.x - unit.radius), max(right, unit.x + unit.radius)
            bottom, top = min(bottom, unit.y - unit.radius), max(top, unit.y + unit.radius)
            count, sum_x, sum_y = count + 1, sum_x + unit.x, sum_y + unit.y
    close = count > 1 and max(right - left, top - bottom) <= _FORMATION_DIAMETER
    inside = left <= x <= right and bottom <= y <= top
    return close and not inside, sum_x / max(count, 1), sum_y / max(count, 1)


@rule
def issue(
    game: Game, group: int, ability: int, queued: int, x: float, y: float, target: int
) -> bool:
    """Commands a group of units, at a point or at a target. Returns whether any obeyed."""
    if not can.BUILDS >> ability & 1:
        x, y = clamp(game, x, y)
    if ability == can.GATHER:
        if target == NOBODY or not is_minable(game.units[target]):
            return False
    elif ability == can.BUILD_REFINERY:
        if target == NOBODY or game.units[target].kind != GEYSER:
            return False
        x, y = game.units[target].x, game.units[target].y
    elif can.BUILDS >> ability & 1:
        x, y = snap(PRODUCT[ability], x, y)
        target = NOBODY
        if not can_place(game, PRODUCT[ability], x, y):
            return False
    elif ability == can.FORCE_FIELD or ability == can.PATROL:
        target = NOBODY
    elif ability == can.ATTACK and target != NOBODY:
        if TRAITS[game.units[target].kind].invulnerable:
            target = NOBODY
        game.feuding |= target != NOBODY

    in_formation, centre_x, centre_y = False, 0.0, 0.0
    if target == NOBODY and _MARCHES >> ability & 1:
        in_formation, centre_x, centre_y = _formation(game, group, x, y)
    for_one = can.FOR_ONE_UNIT >> ability & 1
    volunteer = _volunteer(game, group, ability, x, y) if for_one else NOBODY
    obeyed = False
    for slot in range(game.count):
        unit = game.units[slot]
        called = slot == volunteer if for_one else unit.groups & group != 0
        if called and usable(game, unit) >> ability & 1:
            goal_x, goal_y = x, y
            if in_formation and TRAITS[unit.kind].speed:
                goal_x, goal_y = clamp(game, x + unit.x - centre_x, y + unit.y - centre_y)
            obeyed |= _give(game, slot, ability, queued, goal_x, goal_y, target)
    return obeyed
