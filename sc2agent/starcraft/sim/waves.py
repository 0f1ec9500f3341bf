"""The armies of a map's plan: the first wave, the later ones, and enemies that charge."""

import math
from typing import Any

import numpy as np

from sc2agent.starcraft.sim.abilities import ATTACK
from sc2agent.starcraft.sim.formations import anchor, count_of, deploy
from sc2agent.starcraft.sim.jit import code, rule
from sc2agent.starcraft.sim.kinds import TRAITS
from sc2agent.starcraft.sim.plans import ARMY, ENEMIES, LATER_ENEMIES, RECRUITS
from sc2agent.starcraft.sim.state import (
    ENEMY,
    MAX_ARMY,
    NEUTRAL,
    NOBODY,
    PLAYER,
    SELECTED,
    Game,
    add_order,
    between,
    count_owned,
    distance,
    remove,
)

type Muster = Any
"""A row for each unit to be made: its kind, then a survivor's health, shield and energy."""

_KIND, _HEALTH, _SHIELD, _ENERGY = range(4)
_NONE, _ONCE = code(0), code(1)
_CHARGE_LOOPS = 8


@rule
def _enlist(game: Game, which: int, times: int, muster: Muster, size: int, limit: int) -> int:
    """Adds a roll to the first `size` rows, and returns the new size."""
    roll = game.plan.rolls[which]
    for place in range(roll.size):
        for _ in range(min(count_of(game, which, place) * times, limit - size)):
            muster[size, _KIND], muster[size, _HEALTH] = roll.kinds[place], 0.0
            size += 1
    return size


@rule
def _withdraw(game: Game, muster: Muster) -> int:
    """Takes the player's units off the field, and returns how many of them were real."""
    size = 0
    for slot in range(game.count - 1, -1, -1):
        unit = game.units[slot]
        if unit.owner == PLAYER:
            if not TRAITS[unit.kind].hallucination:
                row = muster[size]
                row[_KIND], row[_HEALTH] = unit.kind, unit.health
                row[_SHIELD], row[_ENERGY] = unit.shield, unit.energy
                size += 1
            remove(game, slot)
    return size


@rule
def next_wave(game: Game) -> None:
    """Places the player's new units, and then the enemy. To regroup, survivors are made anew."""
    plan, is_first, muster = game.plan, game.loop == 0, np.empty((MAX_ARMY + 1, 4))
    own, other = plan.placings[ARMY], plan.placings[ENEMIES if is_first else LATER_ENEMIES]
    own_box = anchor(game, own)
    other_box = anchor(game, other) if plan.has_enemies else own_box
    if plan.swap_sides and between(game, -1.0, 1.0) <= 0:
        own_box, other_box = other_box, own_box

    size = _withdraw(game, muster) if plan.regroup else _NONE
    fields = count_owned(game, NEUTRAL) * plan.has_sentries  # Force Fields take slots too.
    room = MAX_ARMY - count_owned(game, PLAYER) - fields
    size = _enlist(game, ARMY if is_first else RECRUITS, _ONCE, muster, size, room)
    for number in range(size):
        row = muster[number]
        unit = game.units[deploy(game, own, own_box, int(row[_KIND]), PLAYER, number, size)]
        if row[_HEALTH]:
            unit.health, unit.shield, unit.energy = row[_HEALTH], row[_SHIELD], row[_ENERGY]
        unit.groups = 0 if is_first else SELECTED

    size = _enlist(game, ENEMIES, _ONCE, muster, _NONE, plan.most_enemies)
    size = _enlist(game, LATER_ENEMIES, game.waves_cleared, muster, size, plan.most_enemies)
    for number in range(size):
        deploy(game, other, other_box, int(muster[number, _KIND]), ENEMY, number, size)


@rule
def charge(game: Game) -> None:
    """Now and then, has each enemy attack towards the player's nearest unit, even in fog."""
    for slot in range(0 if game.loop % _CHARGE_LOOPS else game.count):
        enemy, nearest = game.units[slot], math.inf
        for index in range(game.count if enemy.owner == ENEMY else 0):
            unit = game.units[index]
            if unit.owner == PLAYER and distance(enemy, unit.x, unit.y) < nearest:
                enemy.num_orders, nearest = 0, distance(enemy, unit.x, unit.y)
                add_order(enemy, ATTACK, unit.x, unit.y, NOBODY)
