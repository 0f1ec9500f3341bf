"""HallucinIce.

It ends with the last Sentry, and also if a hallucination dies while only one Sentry is left. Each
wave clears away the hallucinations, and remakes the surviving Sentries with 50 energy.
"""

import numpy as np

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.sim.combat import fight
from sc2agent.starcraft.sim.jit import code, kernel, rule
from sc2agent.starcraft.sim.kinds import HELLION, NOTHING, REAPER, SENTRY, TRAITS, ZERGLING
from sc2agent.starcraft.sim.movement import follow_orders, move_units
from sc2agent.starcraft.sim.placement import Point, draw_anchors, point_in, spawn_near
from sc2agent.starcraft.sim.selection import preselect, select_army
from sc2agent.starcraft.sim.spells import cast_spells
from sc2agent.starcraft.sim.state import (
    ENEMY,
    MAX_ARMY,
    PLAYER,
    Game,
    Games,
    Unit,
    count_kind,
    count_owned,
    loops_to_run,
    remove,
)

_EAST = (32.06, 24.17, 38.06, 30.15)
_WEST = (24.77, 24.09, 30.78, 30.12)
_FULL_ENERGY, _NEW_ENERGY = TRAITS[SENTRY]["energy"], 50.0
_RECRUITS = 4
_REPLACE_SELECTION = code(0)

# Each enemy's kind, and how far north of the anchor it starts.
_FIRST_ENEMIES = (
    (HELLION, 0.5), (HELLION, 0.5), (HELLION, 1.5), (REAPER, -0.5), (REAPER, -1.5), (HELLION, 0.5),
)  # fmt: skip
_LATER_ENEMIES = ((HELLION, 0.5), (HELLION, 1.5), (HELLION, -0.5), (HELLION, -1.5), (ZERGLING, 0.5))
_WAVE = ((HELLION, 0.5),) * 4


@rule
def _add_sentry(game: Game, x: float, y: float, energy: float) -> Unit:
    sentry = game.units[spawn_near(game, SENTRY, PLAYER, x, y)]
    sentry.energy = energy
    return sentry


@rule
def _add_recruits(game: Game, anchor: Point) -> None:
    for number in range(min(_RECRUITS, MAX_ARMY - count_owned(game, PLAYER))):
        energy = _FULL_ENERGY if number % 2 else _NEW_ENERGY
        _add_sentry(game, anchor[0], anchor[1] + number // 2, energy)


@rule
def _next_wave(game: Game) -> None:
    """Clears the field, and remakes the Sentries in its centre with only their wounds kept."""
    healths, survivors = np.empty(game.count), 0
    for slot in range(game.count):
        if game.units[slot].kind == SENTRY:
            healths[survivors] = game.units[slot].health
            survivors += 1
        if game.units[slot].kind != NOTHING:
            remove(game, slot)
    x, y = (game.left + game.right) / 2, (game.bottom + game.top) / 2
    for number in range(survivors):
        _add_sentry(game, x, y, _NEW_ENERGY).health = healths[number]
    anchor, (x, y) = draw_anchors(game, _WEST, _EAST)
    _add_recruits(game, anchor)
    for kind, north in _WAVE:
        spawn_near(game, kind, ENEMY, x, y + north)
    select_army(game, _REPLACE_SELECTION)


@kernel
def start(games: Games, index: int) -> None:
    game = games[index]
    if game.episode == 1:
        _add_recruits(game, point_in(game, _EAST))
        x, y = point_in(game, _WEST)
        for kind, north in _FIRST_ENEMIES:
            spawn_near(game, kind, ENEMY, x, y + north)
    else:
        anchor, (x, y) = draw_anchors(game, _WEST, _EAST)
        for north in range(2):
            _add_sentry(game, anchor[0], anchor[1] + north, _FULL_ENERGY)
        for kind, north in _LATER_ENEMIES:
            spawn_near(game, kind, ENEMY, x, y + north)


@kernel
def advance(games: Games, active: Flags, loops: int) -> None:
    for index in range(len(games)):
        game = games[index]
        for _ in range(loops_to_run(game, active[index], loops)):
            preselect(game)
            follow_orders(game)
            cast_spells(game)
            sentries, army = count_kind(game, SENTRY), count_owned(game, PLAYER)
            fight(game)
            move_units(game)
            # With one Sentry left, the map takes even a hallucination's death for that Sentry's.
            bereaved = count_owned(game, PLAYER) < army
            if bereaved and (sentries == 1 or count_kind(game, SENTRY) == 0):
                game.over, game.kill_reward, game.loss_penalty = True, 0, 0
            if count_owned(game, ENEMY) == 0 and not game.over:
                _next_wave(game)
