"""The Sentry's spells: Force Field, Guardian Shield and Hallucination."""

from sc2agent.starcraft.minigames import LOOPS_PER_SECOND
from sc2agent.starcraft.sim.abilities import FORCE_FIELD, GUARDIAN_SHIELD, SPELLS
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import (
    ENERGY_COST,
    FIELD_OF_FORCE,
    KINDS,
    PRODUCT,
    TRAITS,
)
from sc2agent.starcraft.sim.placement import spawn_near
from sc2agent.starcraft.sim.state import (
    MAX_ARMY,
    NEUTRAL,
    PLAYER,
    Game,
    Unit,
    count_owned,
    distance,
    finish_order,
    head_for,
    spawn,
)
from sc2agent.starcraft.unit_types import UnitType

SHIELD_RADIUS = 4.5
SHIELD_LOOPS = 15 * LOOPS_PER_SECOND
_FIELD_RANGE = 9.0
_FIELD_LOOPS = 15 * LOOPS_PER_SECOND
_HALLUCINATION_LOOPS = 60 * LOOPS_PER_SECOND
_ENERGY_PER_LOOP = 0.5625 / LOOPS_PER_SECOND

_PAIRS = (UnitType.Adept, UnitType.HighTemplar, UnitType.Stalker, UnitType.Zealot)
_COPIES = tuple(1 + (kind.type in _PAIRS) for kind in KINDS)


@rule
def is_shielded(game: Game, unit: Unit) -> bool:
    """Whether the unit stands under a friend's Guardian Shield."""
    for slot in range(game.count):
        sentry = game.units[slot]
        guarding = sentry.guarded_until > game.loop and sentry.owner == unit.owner
        if guarding and distance(sentry, unit.x, unit.y) <= SHIELD_RADIUS + unit.radius:
            return True
    return False


@rule
def _cast(game: Game, sentry: Unit, spell: int, x: float, y: float) -> None:
    sentry.energy -= ENERGY_COST[spell]
    if spell == GUARDIAN_SHIELD:
        sentry.guarded_until = game.loop + SHIELD_LOOPS
    elif spell == FORCE_FIELD:
        field = spawn(game, FIELD_OF_FORCE, NEUTRAL, x, y)
        game.units[field].expires_at = game.loop + _FIELD_LOOPS
        for slot in range(game.count):
            game.units[slot].restless = TRAITS[game.units[slot].kind].speed > 0
    else:
        for _ in range(_COPIES[PRODUCT[spell]]):
            copy = spawn_near(game, PRODUCT[spell], sentry.owner, sentry.x, sentry.y)
            game.units[copy].expires_at = game.loop + _HALLUCINATION_LOOPS


@rule
def cast_spells(game: Game) -> None:
    """Restores energy, ends what has expired, and carries out the orders that are spells."""
    for slot in range(game.count):
        unit = game.units[slot]
        unit.energy = min(unit.energy + _ENERGY_PER_LOOP, TRAITS[unit.kind].energy)
        if 0 < unit.expires_at <= game.loop:
            unit.health = 0.0
        order = unit.orders[0]
        if not unit.num_orders or not SPELLS >> order.ability & 1:
            continue
        if order.ability == FORCE_FIELD and distance(unit, order.x, order.y) > _FIELD_RANGE:
            head_for(game, unit, order.x, order.y, 0.0)
            continue
        has_room = count_owned(game, PLAYER) + count_owned(game, NEUTRAL) < MAX_ARMY
        if has_room and unit.energy >= ENERGY_COST[order.ability]:
            _cast(game, unit, order.ability, order.x, order.y)
        finish_order(game, unit)
