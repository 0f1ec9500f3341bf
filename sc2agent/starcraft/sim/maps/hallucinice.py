"""HallucinIce."""

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.sim.combat import fight
from sc2agent.starcraft.sim.jit import code, kernel, rule
from sc2agent.starcraft.sim.kinds import HELLION, REAPER, SENTRY, TRAITS, ZERGLING
from sc2agent.starcraft.sim.movement import follow_orders, move_units
from sc2agent.starcraft.sim.placement import draw_anchors, point_in, spawn_near
from sc2agent.starcraft.sim.selection import select_army
from sc2agent.starcraft.sim.spells import cast_spells
from sc2agent.starcraft.sim.state import (
    ENEMY,
    MAX_ARMY,
    PLAYER,
    Game,
    Games,
    count_owned,
    loops_to_run,
)

_EAST = (32.06, 24.17, 38.06, 30.15)
_WEST = (24.77, 24.09, 30.78, 30.12)
_FULL_ENERGY, _NEW_ENERGY = TRAITS[SENTRY]["energy"], 50.0
_HELLIONS, _RECRUITS = 4, 4
_REPLACE_SELECTION = code(0)


@rule
def _add_sentry(game: Game, anchor: tuple[float, float], energy: float) -> None:
    game.units[spawn_near(game, SENTRY, PLAYER, *anchor)].energy = energy


@rule
def _begin_wave(game: Game, enemy_anchor: tuple[float, float]) -> None:
    for _ in range(_HELLIONS):
        spawn_near(game, HELLION, ENEMY, *enemy_anchor)
    select_army(game, _REPLACE_SELECTION)


@kernel
def start(games: Games, index: int) -> None:
    game = games[index]
    game.kill_reward, game.loss_penalty = 10, 5
    first = game.episode == 1
    if first:
        anchor, enemy_anchor = point_in(game, _EAST), point_in(game, _WEST)
    else:
        anchor, enemy_anchor = draw_anchors(game, _WEST, _EAST)
    for number in range(4 if first else 2):
        _add_sentry(game, anchor, _FULL_ENERGY if number < 2 else _NEW_ENERGY)
    _begin_wave(game, enemy_anchor)
    for _ in range(2 if first else 1):
        spawn_near(game, REAPER if first else ZERGLING, ENEMY, *enemy_anchor)


@kernel
def advance(games: Games, active: Flags, loops: int) -> None:
    for index in range(len(games)):
        game = games[index]
        for _ in range(loops_to_run(game, active[index], loops)):
            follow_orders(game)
            cast_spells(game)
            fight(game)
            move_units(game)
            if count_owned(game, ENEMY) == 0:
                anchor, enemy_anchor = draw_anchors(game, _WEST, _EAST)
                for _ in range(min(_RECRUITS, MAX_ARMY - count_owned(game, PLAYER))):
                    _add_sentry(game, anchor, _NEW_ENERGY)
                _begin_wave(game, enemy_anchor)
