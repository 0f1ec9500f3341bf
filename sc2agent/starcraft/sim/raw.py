"""The simulator's raw interface for a batch: reporting its units, and commanding them by tag."""

import numpy as np

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft import layers
from sc2agent.starcraft.functions import ABILITIES
from sc2agent.starcraft.sim.abilities import TRAIN_MARINE, TRAIN_SCV
from sc2agent.starcraft.sim.commands import issue, product_of
from sc2agent.starcraft.sim.jit import code, kernel, rule
from sc2agent.starcraft.sim.kinds import COMMAND_CENTER, TRAITS
from sc2agent.starcraft.sim.spells import is_shielded
from sc2agent.starcraft.sim.state import (
    CHOSEN,
    ENEMY,
    MAX_UNITS,
    NOBODY,
    PLAYER,
    Game,
    Games,
    Unit,
    is_visible,
)
from sc2agent.starcraft.units.record import NO_ABILITY, NO_TAG, RawUnit, Scenes, UnitCommands

_TAKES_POINT = np.array([ability.screen is not None for ability in ABILITIES])
_NOW = code(0)


@rule
def _describe_orders(game: Game, unit: Unit, raw: RawUnit) -> None:
    """The game reports them, and the weapon's cooldown, only for the player's own units."""
    raw.num_orders, raw.order, raw.order_target = 0, NO_ABILITY, NO_TAG
    raw.order_has_point, raw.order_x, raw.order_y, raw.order_progress = False, 0.0, 0.0, 0.0
    raw.cooldown = 0.0
    if unit.owner != PLAYER:
        return
    raw.cooldown = unit.cooldown if unit.cooldown > 0 else 0.0
    raw.num_orders = unit.num_orders + unit.queued
    if unit.num_orders:
        order = unit.orders[0]
        raw.order = order.ability
        if order.target != NOBODY:
            raw.order_target = game.units[order.target].tag
        elif _TAKES_POINT[order.ability]:
            raw.order_has_point, raw.order_x, raw.order_y = True, order.x, order.y
    elif unit.queued:
        raw.order = TRAIN_SCV if unit.kind == COMMAND_CENTER else TRAIN_MARINE
        if unit.training_left:
            raw.order_progress = 1 - unit.training_left / TRAITS[product_of(unit)].build_loops


@kernel
def read_units(games: Games, which: Flags, scenes: Scenes) -> None:
    slots = np.empty(MAX_UNITS, np.int64)
    for index in range(len(games)):
        if not which[index]:
            continue
        game, scene, count, has_shields = games[index], scenes[index], 0, False
        for slot in range(game.count):
            unit = game.units[slot]
            has_shields |= unit.guarded_until > game.loop
            if is_visible(unit):
                place = count
                while place and game.units[slots[place - 1]].tag > unit.tag:
                    slots[place] = slots[place - 1]
                    place -= 1
                slots[place] = slot
                count += 1
        scene.count = count
        for place in range(count):
            unit, raw = game.units[slots[place]], scene.units[place]
            traits = game.traits[unit.kind]
            raw.tag, raw.kind, raw.x, raw.y = unit.tag, unit.kind, unit.x, unit.y
            raw.alliance = layers.HOSTILE if unit.owner == ENEMY else layers.NEUTRAL
            if unit.owner == PLAYER:
                raw.alliance = layers.SELF
            raw.health, raw.health_max = unit.health, traits.health
            raw.shield, raw.shield_max = unit.shield, traits.shield
            raw.energy, raw.contents = unit.energy, unit.contents
            raw.build_progress = 1 - unit.work_left / traits.build_loops if unit.work_left else 1.0
            raw.hallucination = traits.hallucination
            raw.carrying = unit.cargo_minerals + unit.cargo_gas > 0
            raw.guarded = has_shields and is_shielded(game, unit)
            _describe_orders(game, unit, raw)


@rule
def _slot_of(game: Game, tag: int) -> int:
    for slot in range(game.count if tag != NO_TAG else 0):
        if game.units[slot].tag == tag:
            return slot
    return NOBODY


@kernel
def command_units(games: Games, commands: UnitCommands, active: Flags) -> None:
    """Carries out each game's commands in turn, so the first to ask gets the minerals."""
    for index in range(len(games)):
        game = games[index]
        for row in range(commands.shape[1] if active[index] else 0):
            command = commands[index, row]
            slot = NOBODY if command.ability == NO_ABILITY else _slot_of(game, command.unit)
            if slot == NOBODY:
                continue
            x, y = np.float64(command.x), np.float64(command.y)
            target = _slot_of(game, command.target)
            if target != NOBODY:
                x, y = game.units[target].x, game.units[target].y
            elif not _TAKES_POINT[command.ability]:
                x, y = np.float64(0), np.float64(0)
            game.units[slot].groups |= CHOSEN
            issue(game, CHOSEN, command.ability, _NOW, x, y, target)
            game.units[slot].groups &= ~CHOSEN
