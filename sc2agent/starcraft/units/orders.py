"""Which orders the game allows each unit, and the raw commands that orders become.

An order is allowed if the unit has the ability; the minerals, energy, supply and place in the queue
are there; the site is free; and the target will do. A structure's site is the nearest one on the
grid to the order's point. A masked order is never sent. Masks judge each order alone, so when two
need the same minerals, the earlier row gets them. An order at a block of ground goes to its middle.
"""

from typing import Any

import numpy as np

from sc2agent.core.game_batch import Actions, Flags
from sc2agent.starcraft.minigames import MAP_SIZE
from sc2agent.starcraft.sim import abilities as can
from sc2agent.starcraft.sim.jit import kernel, rule
from sc2agent.starcraft.sim.kinds import GEYSER, MINERAL_FIELD, NOTHING, PRODUCT, REFINERY, TRAITS
from sc2agent.starcraft.sim.placement import can_place, snap
from sc2agent.starcraft.sim.state import BLOCKED, OPEN, clamp
from sc2agent.starcraft.units.menu import NO_ROW, Menu
from sc2agent.starcraft.units.record import (
    NO_ABILITY,
    NO_TAG,
    RawUnit,
    Scene,
    Scenes,
    UnitCommands,
    record,
)
from sc2agent.starcraft.units.turns import EMPTY, Numbers

MARK = record(("tag kind", np.int64), ("x y", float))
"""What an order needs to know of a row."""

_AT_GROUND = can.card("Patrol", "Effect_ForceField")


@rule
def _mark_footprints(scene: Scene) -> None:
    for y in range(MAP_SIZE):
        for x in range(MAP_SIZE):
            scene.ground[y, x] = OPEN
    for index in range(scene.count):
        unit = scene.units[index]
        width, height = TRAITS[unit.kind].footprint, TRAITS[unit.kind].footprint_height
        left, bottom = int(unit.x - width / 2 + 0.5), int(unit.y - height / 2 + 0.5)
        for y in range(bottom, bottom + height):
            for x in range(left, left + width):
                if 0 <= x < MAP_SIZE and 0 <= y < MAP_SIZE:
                    scene.ground[y, x] = BLOCKED


@rule
def _takes_target(ability: int, target: RawUnit) -> bool:
    if ability == can.BUILD_REFINERY:
        return target.kind == GEYSER
    if ability == can.GATHER:
        is_refinery = target.kind == REFINERY and target.build_progress == 1
        return is_refinery or target.kind == MINERAL_FIELD
    return True


@kernel
def fill_masks(
    scenes: Scenes,
    which: Flags,
    seats: Numbers,
    menu: Menu,
    marks: Any,
    masks: Flags,
) -> None:
    """An order is legal if the unit can use its ability, and its site or target will do."""
    first_block = seats.shape[1]
    for game in range(len(scenes)):
        if not which[game]:
            continue
        scene, has_ground = scenes[game], False
        for row in range(first_block):
            mark = marks[game, row]
            mark.tag, mark.kind, mark.x, mark.y = NO_TAG, NOTHING, 0.0, 0.0
            if seats[game, row] != EMPTY:
                unit = scene.units[seats[game, row]]
                mark.tag, mark.kind, mark.x, mark.y = unit.tag, unit.kind, unit.x, unit.y

        for row in range(masks.shape[1]):
            unit = scene.units[seats[game, row]]
            usable = 0 if seats[game, row] == EMPTY else unit.usable
            masks[game, row, 0] = True
            for order in range(1, len(menu)):
                item = menu[order]
                ability = item.ability
                legal = usable >> ability & 1 > 0
                if not legal:
                    pass
                elif item.row >= first_block:
                    legal = ability != can.BUILD_REFINERY and ability != can.GATHER
                elif item.row != NO_ROW:
                    target = seats[game, item.row]
                    legal = target != EMPTY and item.row != row
                    legal = legal and _takes_target(ability, scene.units[target])
                elif can.BUILDS >> ability & 1:
                    if not has_ground:
                        _mark_footprints(scene)
                        has_ground = True
                    x, y = snap(PRODUCT[ability], unit.x + item.east, unit.y + item.north)
                    legal = can_place(scene, PRODUCT[ability], x, y)
                masks[game, row, order] = legal


@kernel
def write_commands(
    scenes: Scenes, actions: Actions, masks: Flags, menu: Menu, marks: Any, commands: UnitCommands
) -> None:
    """A masked order becomes no command. Of `scenes`, only the playable area is read."""
    for game in range(len(commands)):
        for row in range(commands.shape[1]):
            command, order, unit = commands[game, row], actions[game, row], marks[game, row]
            command.ability = NO_ABILITY
            if not (0 < order < len(menu) and masks[game, row, order]):
                continue
            item = menu[order]
            command.ability, command.unit, command.target = item.ability, unit.tag, NO_TAG
            x, y = unit.x + item.east, unit.y + item.north
            if item.row != NO_ROW:
                target = marks[game, item.row]
                x, y = target.x, target.y
                # A click on a shard or a beacon lands on the ground under it.
                is_solid = target.kind == NOTHING or TRAITS[target.kind].targetable
                if is_solid and not _AT_GROUND >> item.ability & 1:
                    command.target = target.tag
            elif can.BUILDS >> item.ability & 1:
                x, y = snap(PRODUCT[item.ability], x, y)
            command.x, command.y = clamp(scenes[game], x, y)
