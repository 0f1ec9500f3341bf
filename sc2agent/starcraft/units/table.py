"""The table's columns, and the kernel that fills them.

Lengths are in units of 8 cells, y points north, and an empty row is all zeros.
- x, y: from the middle of the playable area.
- own, enemy: both are 0 for a neutral unit.
- health, shield, energy: the first two as shares of their maximum; energy over 100.
- cooldown: the seconds until an own unit's weapon is ready.
- unbuilt: the share of a structure that is still to be built.
- hallucination, guarded: 1 for a hallucination; 1 under a Guardian Shield.
- resources, carrying: what a field or geyser has left, over 2,000; 1 for a worker with a load.
- idle, moving, attacking, harvesting, building: an own unit's current order.
- orders, progress: its orders or queued units, over 4; how far the first unit in training has come.
- target_x, target_y: from the unit to its order's point or target.
- targeted: how many own units have this one as their order's target, over 4.
- unexplored, in_sight: for a block of ground, the shares of it that the minimap shows so.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.layers import HOSTILE, SELF
from sc2agent.starcraft.sim.abilities import ATTACK, BUILDS, card
from sc2agent.starcraft.sim.jit import kernel, rule
from sc2agent.starcraft.units.record import NO_ABILITY, NO_TAG, Scene, Scenes
from sc2agent.starcraft.units.turns import EMPTY, Numbers

COLUMNS = (
    "x", "y", "own", "enemy", "health", "shield", "energy", "cooldown", "unbuilt", "hallucination",
    "guarded", "resources", "carrying", "idle", "moving", "attacking", "harvesting", "building",
    "orders", "progress", "target_x", "target_y", "targeted", "unexplored", "in_sight",
)  # fmt: skip
(
    _X, _Y, _OWN, _ENEMY, _HEALTH, _SHIELD, _ENERGY, _COOLDOWN, _UNBUILT, _HALLUCINATION,
    _GUARDED, _RESOURCES, _CARRYING, _IDLE, _MOVING, _ATTACKING, _HARVESTING, _BUILDING,
    _ORDERS, _PROGRESS, _TARGET_X, _TARGET_Y, _TARGETED, UNEXPLORED, IN_SIGHT,
) = range(len(COLUMNS))  # fmt: skip

CELLS = 8.0
"""The table's unit of length."""
BOUND = 10.0
_ENERGY_SCALE, _COOLDOWN_SCALE, _RESOURCE_SCALE, _COUNT_SCALE = 100.0, 16.0, 2000.0, 4.0
_MOVES, _HARVESTS = card("Move", "Patrol"), card("Harvest")


@rule
def _find(scene: Scene, tag: int) -> int:
    """The index of a visible unit, or EMPTY."""
    low, high = 0, scene.count if tag != NO_TAG else 0
    while low < high:
        middle = (low + high) // 2
        if scene.units[middle].tag == tag:
            return middle
        if scene.units[middle].tag < tag:
            low = middle + 1
        else:
            high = middle
    return EMPTY


@rule
def _bounded(value: Any) -> float:
    return BOUND if value > BOUND else -BOUND if value < -BOUND else value


@kernel
def fill_table(
    scenes: Scenes,
    which: Flags,
    seats: Numbers,
    type_codes: NDArray[np.uint8],
    table: NDArray[np.float32],
    types: NDArray[np.uint8],
) -> None:
    targeted = np.empty(len(scenes[0].units), np.int64)
    for game in range(len(scenes)):
        if not which[game]:
            continue
        scene = scenes[game]
        for index in range(scene.count):
            targeted[index] = 0
        for index in range(scene.count):
            target = _find(scene, scene.units[index].order_target)
            if target != EMPTY:
                targeted[target] += 1

        for row in range(seats.shape[1]):
            cells, index = table[game, row], seats[game, row]
            for column in range(len(cells)):
                cells[column] = 0
            types[game, row] = 0
            if index == EMPTY:
                continue
            unit = scene.units[index]
            types[game, row] = type_codes[unit.kind]
            cells[_X] = _bounded((unit.x - (scene.left + scene.right) / 2) / CELLS)
            cells[_Y] = _bounded((unit.y - (scene.bottom + scene.top) / 2) / CELLS)
            cells[_OWN], cells[_ENEMY] = unit.alliance == SELF, unit.alliance == HOSTILE
            cells[_HEALTH] = unit.health / unit.health_max if unit.health_max else 0
            cells[_SHIELD] = unit.shield / unit.shield_max if unit.shield_max else 0
            cells[_ENERGY] = _bounded(unit.energy / _ENERGY_SCALE)
            cells[_UNBUILT] = 1 - unit.build_progress
            cells[_HALLUCINATION], cells[_GUARDED] = unit.hallucination, unit.guarded
            cells[_RESOURCES] = _bounded(unit.contents / _RESOURCE_SCALE)
            cells[_TARGETED] = _bounded(targeted[index] / _COUNT_SCALE)
            if unit.alliance != SELF:
                continue
            cells[_COOLDOWN] = _bounded(unit.cooldown / _COOLDOWN_SCALE)
            cells[_CARRYING] = unit.carrying
            cells[_IDLE] = unit.num_orders == 0
            cells[_ORDERS] = _bounded(unit.num_orders / _COUNT_SCALE)
            cells[_PROGRESS] = unit.order_progress
            if unit.order != NO_ABILITY:
                cells[_MOVING], cells[_ATTACKING] = _MOVES >> unit.order & 1, unit.order == ATTACK
                cells[_HARVESTING] = _HARVESTS >> unit.order & 1
                cells[_BUILDING] = BUILDS >> unit.order & 1
            x, y, target = unit.order_x, unit.order_y, _find(scene, unit.order_target)
            if target != EMPTY:
                x, y = scene.units[target].x, scene.units[target].y
            if target != EMPTY or unit.order_has_point:
                cells[_TARGET_X] = _bounded((x - unit.x) / CELLS)
                cells[_TARGET_Y] = _bounded((y - unit.y) / CELLS)
