"""A game as one NumPy record, and the rules that add, remove and instruct its units."""

import math
from typing import Any

import numpy as np

from sc2agent.core.rng import uniform
from sc2agent.starcraft.minigames import LOOPS_PER_SECOND, MAP_SIZE
from sc2agent.starcraft.scenario import MOST_RINGS
from sc2agent.starcraft.sim.abilities import STOP
from sc2agent.starcraft.sim.jit import code, rule
from sc2agent.starcraft.sim.kinds import FIELD_OF_FORCE, NOTHING, TRAITS

type Game = Any
type Games = Any
type Unit = Any
type Order = Any

MAX_UNITS = 320  # more than the minerals on any map can pay for
MAX_ARMY = 200  # where waves add units without end, the player's are held to this
MAX_ORDERS = 32
FEW_MISSILES, MAX_MISSILES = 8, 128  # in flight at once, on the built-in maps and on any
NOBODY = code(-1)

PLAYER, ENEMY, NEUTRAL = code(1), code(2), code(16)

# Bits of a unit's `groups`, above the ten control groups.
SELECTED = code(1 << 10)
CHOSEN = code(1 << 11)
"""Scratch: the units that the call in hand is about."""

OPEN, UNBUILDABLE, BLOCKED = code(0), code(1), code(2)


def _record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """Each field is some names, then a type, then perhaps a shape."""
    return np.dtype(
        [(name, *layout) for names, *layout in fields for name in names.split()], align=True
    )


ORDER = _record(
    ("ability target", np.int16),
    ("deposit", np.int32),  # minerals that come back if the order is dropped
    ("x y", float),
)

MISSILE = _record(("kind shooter shooter_tag target target_tag lands_at", int))

UNIT = _record(
    ("kind owner", int),  # a slot whose kind is NOTHING is free
    ("x y radius", float),
    ("solid", bool),  # collides with other solid units
    ("restless", bool),  # moved since its collisions were last resolved
    ("anchored", bool),  # stands its ground when friends push
    ("was_anchored", bool),  # in the loop before, which every unit's turn can rely on
    ("inside", bool),  # in a Refinery
    ("engaged", bool),  # left its post to fight
    ("leashed", bool),  # chased too far, and ignores enemies on its way back
    ("fogged", bool),  # out of the player's sight
    ("num_orders groups tag", int),
    ("pace goal_x goal_y reach", float),  # this loop's stride, towards within `reach` of a goal
    ("side", int),  # 1 or -1 while it walks round others to the left or right
    ("post_x post_y", float),  # where its last order ended
    ("facing_x facing_y", float),  # a vector of length 1
    ("health shield energy cooldown", float),
    (
        "target next_scan fires_at recovers_at reacts_at hurt_at next_call",
        int,
    ),  # times are game loops
    ("guarded_until expires_at", int),
    ("speed way_x way_y planned_x planned_y", float),  # a path's next corner, and its goal
    ("work_left", int),  # loops of construction
    ("queued training_left", int),  # units in production; 0 loops left means not begun
    ("contents miner", int),  # of a resource; a builder is also a site's `miner`
    ("cargo_minerals cargo_gas busy_until job base", int),  # of a worker
    ("rally", ORDER),
    ("orders", ORDER, (MAX_ORDERS,)),
)

_ROLLS, _MOST_TYPES = 7, 32
ROLL = _record(("size", int), ("kinds fewest most", int, (_MOST_TYPES,)))
PLACING = _record(
    ("formation nb_rings", int),
    ("left bottom right top margin apart from_middle from_player", float),
    ("rings", float, (MOST_RINGS, 2)),
)
# A `Scenario`, and what follows from it. `plans.py` writes it, and no rule changes it.
PLAN = _record(
    ("camera_moves swap_sides regroup charges pickups_return", bool),
    ("has_enemies has_pickups has_sentries can_feud can_win", bool),
    ("pickup_reward wave_reward win_reward", int),
    ("last_wave most_enemies nb_missiles", int),
    ("fastest_approach", float),  # of any two units, in a loop
    ("rolls", ROLL, (5,)),
    ("placings", PLACING, (4,)),
)

_SETTINGS = (
    ("stream", np.uint64, (1,)),
    ("mortal", bool),
    ("episode timer last_tag", int),
    ("left bottom right top", float),  # the playable area
    ("screen_width screen_height minimap_width minimap_height view_width", float),
)
# Checkpoints hold a game's bytes up to its last missile, so no field before that may move.
GAME = _record(
    *_SETTINGS,
    ("loop score count launches", int),  # units live in the first `count` slots
    ("camera_x camera_y", float),
    ("foggy", bool),
    ("feuding", bool),  # a unit has been told to attack another
    ("over", bool),  # by a rule of the map's own
    ("kill_reward loss_penalty resource_reward marine_reward waves_cleared", int),
    ("minerals vespene collected_minerals collected_vespene spent_minerals", int),
    ("supply_used supply_provided depots", int),
    ("drawn", np.uint8, (_ROLLS, _MOST_TYPES)),  # this episode's counts, where a roll has a range
    ("missiles", MISSILE, (FEW_MISSILES,)),
    ("units", UNIT, (MAX_UNITS,)),
    ("ground vision", np.uint8, (MAP_SIZE, MAP_SIZE)),  # indexed [y, x]
    ("more_missiles", MISSILE, (MAX_MISSILES - FEW_MISSILES,)),
    ("plan", PLAN),
    ("traits", TRAITS.dtype, TRAITS.shape),
)
_OFFSETS: Any = GAME.fields
EPISODE_BYTES = slice(_record(*_SETTINGS).itemsize, _OFFSETS["plan"][1])
"""The part of a game that a restart wipes."""


def saved_bytes(nb_missiles: int) -> slice:
    """The part of a game that can change."""
    return slice(_OFFSETS["more_missiles"][1] + (nb_missiles - FEW_MISSILES) * MISSILE.itemsize)


_BLANK = np.zeros(1, UNIT)
for _reference in ("target", "miner", "job", "base"):
    _BLANK[_reference] = NOBODY
_BLANK["facing_y"] = -1.0
_BLANK["rally"]["ability"] = STOP
_BLANK["rally"]["target"] = NOBODY


@rule
def between(game: Game, low: float, high: float) -> float:
    """A random number from the game's own stream."""
    return low + (high - low) * uniform(game.stream, 0)


@rule
def random_point(game: Game, margin: float) -> tuple[float, float]:
    """A point of the playable area, at least `margin` from its edges."""
    x = between(game, game.left + margin, game.right - margin)
    return x, between(game, game.bottom + margin, game.top - margin)


@rule
def loops_to_run(game: Game, active: bool, loops: int) -> int:
    """How many of the loops asked for fit before the map's timer."""
    left = game.timer - game.loop
    return (loops if loops < left else left) if active else 0


@rule
def distance(unit: Unit, x: float, y: float) -> float:
    return math.sqrt((unit.x - x) ** 2 + (unit.y - y) ** 2)


@rule
def gap(unit: Unit, other: Unit) -> float:
    """The distance between two units' edges."""
    return distance(unit, other.x, other.y) - unit.radius - other.radius


@rule
def clamp(game: Game, x: float, y: float) -> tuple[float, float]:
    """The nearest point of the playable area."""
    x = game.left if x < game.left else game.right if x > game.right else x
    y = game.bottom if y < game.bottom else game.top if y > game.top else y
    return x, y


@rule
def is_visible(unit: Unit) -> bool:
    return not (unit.kind == NOTHING or unit.inside or unit.fogged)


@rule
def spawn(game: Game, kind: int, owner: int, x: float, y: float) -> int:
    """Makes a unit in the first free slot, and returns the slot."""
    slot = 0
    while game.units[slot].kind != NOTHING:
        slot += 1
    if slot == game.count:
        game.count += 1
    game.last_tag += 1
    game.units[slot] = _BLANK[0]
    unit, traits = game.units[slot], game.traits[kind]
    unit.kind, unit.owner, unit.tag = kind, owner, game.last_tag
    unit.x, unit.y = clamp(game, x, y)
    unit.post_x, unit.post_y = unit.x, unit.y
    unit.radius, unit.health, unit.shield = traits.radius, traits.health, traits.shield
    unit.restless, unit.fogged = TRAITS[kind].speed > 0, game.foggy and owner != PLAYER
    unit.solid = (unit.restless and not traits.flying) or kind == FIELD_OF_FORCE
    if owner == PLAYER:
        game.supply_used += traits.supply
    return slot


@rule
def aim_at(unit: Unit, target: int) -> None:
    """Changes a unit's target. A shot that was being prepared is dropped, and costs nothing."""
    if unit.fires_at:
        unit.cooldown = 0.0
    unit.target, unit.fires_at = target, 0


@rule
def remove(game: Game, slot: int) -> None:
    """Frees a slot. Orders that targeted its unit come to an end."""
    gone = game.units[slot]
    if gone.owner == PLAYER:
        game.supply_used -= TRAITS[gone.kind].supply
    for place in range(gone.num_orders):
        spend(game, -gone.orders[place].deposit)
    game.units[slot] = _BLANK[0]
    for index in range(game.count):
        unit = game.units[index]
        if unit.target == slot:
            aim_at(unit, NOBODY)
        if unit.job == slot:
            unit.job, unit.inside, unit.busy_until = NOBODY, False, 0
        if unit.miner == slot:
            unit.miner = NOBODY
        if unit.base == slot:
            unit.base = NOBODY
        if unit.rally.target == slot:
            unit.rally.ability, unit.rally.target = STOP, NOBODY
        for place in range(unit.num_orders):
            order = unit.orders[place]
            if order.target == slot:
                order.ability, order.target = STOP, NOBODY
    while game.count and game.units[game.count - 1].kind == NOTHING:
        game.count -= 1


@rule
def spend(game: Game, minerals: int) -> None:
    game.minerals -= minerals
    game.spent_minerals += minerals


@rule
def add_order(unit: Unit, ability: int, x: float, y: float, target: int) -> Order:
    """Appends to a unit's orders, which must have room."""
    order = unit.orders[unit.num_orders]
    order.ability, order.x, order.y, order.target, order.deposit = ability, x, y, target, 0
    unit.num_orders += 1
    return order


@rule
def finish_order(game: Game, unit: Unit) -> None:
    """Drops the current order, done or not."""
    spend(game, -unit.orders[0].deposit)
    unit.num_orders -= 1
    for place in range(unit.num_orders):
        unit.orders[place] = unit.orders[place + 1]
    unit.post_x, unit.post_y = unit.x, unit.y
    unit.engaged = False


@rule
def head_for(game: Game, unit: Unit, x: float, y: float, reach: float) -> None:
    """Makes the unit walk, in this loop, to get within `reach` of a point."""
    unit.goal_x, unit.goal_y, unit.reach = x, y, reach
    unit.pace = game.traits[unit.kind].speed / LOOPS_PER_SECOND


@rule
def count_kind(game: Game, kind: int) -> int:
    count = 0
    for slot in range(game.count):
        count += game.units[slot].kind == kind
    return count


@rule
def count_owned(game: Game, owner: int) -> int:
    count = 0
    for slot in range(game.count):
        count += game.units[slot].owner == owner
    return count


@rule
def nearest_distance(game: Game, owner: int, x: float, y: float) -> float:
    """From a point to the centre of the owner's nearest unit."""
    nearest = math.inf
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.owner == owner and distance(unit, x, y) < nearest:
            nearest = distance(unit, x, y)
    return nearest
