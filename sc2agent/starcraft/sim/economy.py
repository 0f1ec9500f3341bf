"""Mining, building, training and supply."""

import math

from sc2agent.starcraft.sim.abilities import BUILDS, GATHER, RETURN, SMART
from sc2agent.starcraft.sim.commands import (
    cancel_training,
    has_supply_for,
    product_of,
    smart_ability,
)
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import (
    COMMAND_CENTER,
    GEYSER,
    MARINE,
    MINERAL_FIELD,
    PRODUCT,
    REFINERY,
    SCV,
    SUPPLY_DEPOT,
    TRAITS,
)
from sc2agent.starcraft.sim.movement import ARRIVED
from sc2agent.starcraft.sim.placement import can_place, mark_footprint, spawn_near
from sc2agent.starcraft.sim.state import (
    BLOCKED,
    NEUTRAL,
    NOBODY,
    OPEN,
    PLAYER,
    Game,
    Unit,
    add_order,
    distance,
    finish_order,
    head_for,
    remove,
    spawn,
)

_MINERALS_PER_TRIP, _MINING_LOOPS, _PAUSE_LOOPS = 5, 45, 8
_GAS_PER_TRIP, _PUMPING_LOOPS = 4, 32
_FOUNDATION_HEALTH = 0.1
_ROUNDING = 1e-9  # so that an unharmed site ends at full health
_FIELD_SEARCH_RADIUS = 10.0

# No source gives these.
_PATIENCE_LOOPS = 24
"""A worker who would wait longer than this for a field looks for another."""
_LOOKING_LOOPS = 8


@rule
def _approach(game: Game, worker: Unit, x: float, y: float, radius: float) -> bool:
    """Walks up to a disc, and returns whether the worker is there."""
    reach = radius + worker.radius
    if distance(worker, x, y) <= reach + ARRIVED:
        return True
    head_for(game, worker, x, y, reach)
    return False


@rule
def _nearest_base(game: Game, worker: Unit) -> int:
    found, least = NOBODY, math.inf
    for slot in range(game.count):
        base = game.units[slot]
        is_open = base.kind == COMMAND_CENTER and base.work_left == 0
        if is_open and distance(base, worker.x, worker.y) < least:
            found, least = slot, distance(base, worker.x, worker.y)
    return found


@rule
def _rivals(game: Game, worker: Unit, field: int) -> int:
    """How many other workers are mining a field, waiting at it or walking to it."""
    count = 0
    for slot in range(game.count):
        other = game.units[slot]
        bound = other.num_orders > 0 and other.orders[0].target == field
        count += bound and other.cargo_minerals == 0 and other.tag != worker.tag
    return count


@rule
def _seek_quieter_field(game: Game, worker: Unit) -> None:
    """Unless its turn comes soon, a worker leaves for the nearest of the least wanted fields."""
    order = worker.orders[0]
    fewest, least = _rivals(game, worker, order.target), 0.0
    wait = game.units[game.units[order.target].miner].busy_until - game.loop
    if fewest == 1 and wait <= _PATIENCE_LOOPS:
        return
    for slot in range(game.count):
        field = game.units[slot]
        away = distance(field, worker.x, worker.y)
        if field.kind == MINERAL_FIELD and away < _FIELD_SEARCH_RADIUS:
            rivals = _rivals(game, worker, slot)
            if rivals < fewest or (rivals == fewest and away < least):
                order.target, fewest, least = slot, rivals, away


@rule
def _release(game: Game, worker: Unit) -> None:
    game.units[worker.job].miner = NOBODY
    worker.job, worker.inside, worker.busy_until = NOBODY, False, 0


@rule
def _exhaust(game: Game, slot: int) -> None:
    """Removes an empty field, and sends its miners and rally points to the nearest other."""
    field = game.units[slot]
    heir, least = NOBODY, _FIELD_SEARCH_RADIUS
    for index in range(game.count):
        other = game.units[index]
        if other.kind == MINERAL_FIELD and 0 < distance(other, field.x, field.y) < least:
            heir, least = index, distance(other, field.x, field.y)
    for index in range(game.count if heir != NOBODY else 0):
        unit = game.units[index]
        if unit.rally.target == slot:
            unit.rally.target = heir
        for place in range(unit.num_orders):
            if unit.orders[place].target == slot:
                unit.orders[place].target = heir
    mark_footprint(game, slot, OPEN)
    remove(game, slot)


@rule
def _load(game: Game, worker: Unit) -> None:
    slot = worker.job
    source = game.units[slot]
    _release(game, worker)
    if source.kind == REFINERY:
        worker.cargo_gas = min(source.contents, _GAS_PER_TRIP)
        source.contents -= worker.cargo_gas
        return
    worker.cargo_minerals = min(source.contents, _MINERALS_PER_TRIP)
    worker.busy_until = game.loop + _PAUSE_LOOPS
    source.contents -= worker.cargo_minerals
    if source.contents == 0:
        _exhaust(game, slot)


@rule
def _deliver(game: Game, worker: Unit) -> None:
    if worker.base == NOBODY:
        worker.base = _nearest_base(game, worker)
        if worker.base == NOBODY:
            finish_order(game, worker)
            return
    base = game.units[worker.base]
    if not _approach(game, worker, base.x, base.y, base.radius):
        return
    game.minerals += worker.cargo_minerals
    game.collected_minerals += worker.cargo_minerals
    game.vespene += worker.cargo_gas
    game.collected_vespene += worker.cargo_gas
    game.score += game.resource_reward * (worker.cargo_minerals + worker.cargo_gas)
    worker.cargo_minerals, worker.cargo_gas, worker.base = 0, 0, NOBODY
    if worker.num_orders > 1:
        finish_order(game, worker)


@rule
def _harvest(game: Game, slot: int) -> None:
    worker = game.units[slot]
    order = worker.orders[0]
    if game.loop < worker.busy_until:
        return
    if worker.job != NOBODY:
        _load(game, worker)
        return
    if worker.cargo_minerals + worker.cargo_gas:
        _deliver(game, worker)
        return
    order.ability = GATHER
    if order.target == NOBODY or game.units[order.target].contents == 0:
        finish_order(game, worker)
        return

    source = game.units[order.target]
    if not _approach(game, worker, source.x, source.y, source.radius):
        return
    if source.miner == NOBODY:
        source.miner, worker.job = slot, order.target
        worker.inside = source.kind == REFINERY
        worker.busy_until = game.loop + (_PUMPING_LOOPS if worker.inside else _MINING_LOOPS)
    elif source.kind == MINERAL_FIELD and game.loop >= worker.next_scan:
        worker.next_scan = game.loop + _LOOKING_LOOPS
        _seek_quieter_field(game, worker)


@rule
def erect(game: Game, kind: int, owner: int, x: float, y: float) -> int:
    slot = spawn(game, kind, owner, x, y)
    mark_footprint(game, slot, BLOCKED)
    return slot


@rule
def _lay_foundation(game: Game, worker: Unit) -> None:
    order = worker.orders[0]
    kind, gas = PRODUCT[order.ability], 0
    if kind == REFINERY:
        geyser, order.target = order.target, NOBODY
        gas = game.units[geyser].contents
        remove(game, geyser)
    elif not can_place(game, kind, order.x, order.y):
        finish_order(game, worker)
        return
    order.target, order.deposit = erect(game, kind, PLAYER, order.x, order.y), 0
    site = game.units[order.target]
    site.contents, site.work_left = gas, TRAITS[kind].build_loops
    site.health *= _FOUNDATION_HEALTH


@rule
def _build(game: Game, slot: int) -> None:
    worker = game.units[slot]
    order = worker.orders[0]
    traits = TRAITS[PRODUCT[order.ability]]
    if order.deposit:
        if _approach(game, worker, order.x, order.y, traits.radius):
            _lay_foundation(game, worker)
        return
    site = game.units[order.target]
    if site.work_left == 0 or (site.miner != NOBODY and site.miner != slot):
        finish_order(game, worker)
    elif site.miner == slot or _approach(game, worker, site.x, site.y, site.radius):
        site.miner, worker.job, worker.solid = slot, order.target, False
        site.work_left -= 1
        growth = (1 - _FOUNDATION_HEALTH) * traits.health / traits.build_loops
        site.health = min(site.health + growth + _ROUNDING, traits.health)
        if site.work_left == 0:
            game.supply_provided += traits.supply_provided
            game.depots += site.kind == SUPPLY_DEPOT
            _release(game, worker)
            if site.kind == REFINERY and worker.num_orders == 1:
                order.ability = GATHER


@rule
def _graduate(game: Game, structure: Unit, kind: int) -> None:
    structure.queued -= 1
    game.supply_used -= TRAITS[kind].supply  # the unit itself now takes it up
    game.score += game.marine_reward * (kind == MARINE)
    rally = structure.rally
    rallied = rally.ability == SMART
    angle = math.atan2(rally.y - structure.y, rally.x - structure.x) if rallied else -math.pi / 2
    door_x = structure.x + structure.radius * math.cos(angle)
    door_y = structure.y + structure.radius * math.sin(angle)
    unit = game.units[spawn_near(game, kind, PLAYER, door_x, door_y)]
    if rallied:
        add_order(unit, smart_ability(game, unit, rally.target), rally.x, rally.y, rally.target)


@rule
def _train(game: Game, structure: Unit) -> None:
    """The loop that finishes one unit is also the first of the next in the queue."""
    kind = product_of(structure)
    while structure.queued and (structure.training_left or has_supply_for(game, kind)):
        if structure.training_left == 0:
            structure.training_left = TRAITS[kind].build_loops
            game.supply_used += TRAITS[kind].supply
        structure.training_left -= 1
        if structure.training_left:
            return
        _graduate(game, structure, kind)


@rule
def raze(game: Game) -> None:
    """Takes back what destroyed structures gave and held, before they are buried."""
    for slot in range(game.count):
        ruin = game.units[slot]
        if ruin.health > 0 or not TRAITS[ruin.kind].footprint:
            continue
        while ruin.queued:
            cancel_training(game, ruin, ruin.queued - 1)
        if ruin.work_left == 0:
            game.supply_provided -= TRAITS[ruin.kind].supply_provided
            game.depots -= ruin.kind == SUPPLY_DEPOT
        mark_footprint(game, slot, OPEN)
        if ruin.kind == REFINERY:
            game.units[erect(game, GEYSER, NEUTRAL, ruin.x, ruin.y)].contents = ruin.contents


@rule
def work(game: Game) -> None:
    """Runs the workers and the production queues. Miners pass through other units."""
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.kind == SCV:
            order = unit.orders[0]
            harvesting = unit.num_orders and (order.ability == GATHER or order.ability == RETURN)
            building = unit.num_orders and BUILDS >> order.ability & 1
            at_work = (harvesting or building) and order.target == unit.job
            if unit.job != NOBODY and not at_work:
                _release(game, unit)
            unit.restless |= not unit.solid and not harvesting
            unit.solid = not harvesting
            if harvesting:
                _harvest(game, slot)
            elif building:
                _build(game, slot)
        elif unit.queued:
            _train(game, unit)
