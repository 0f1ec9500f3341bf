"""DefeatRoaches and DefeatZerglingsAndBanelings: a line of Marines against waves of Zerg."""

import numpy as np

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.sim.combat import fight
from sc2agent.starcraft.sim.jit import code, kernel, rule
from sc2agent.starcraft.sim.kinds import BANELING, MARINE, ROACH, ZERGLING
from sc2agent.starcraft.sim.movement import follow_orders, move_units
from sc2agent.starcraft.sim.placement import draw_anchors, spawn_near
from sc2agent.starcraft.sim.selection import preselect
from sc2agent.starcraft.sim.state import (
    ENEMY,
    MAX_ARMY,
    PLAYER,
    SELECTED,
    Game,
    Games,
    count_owned,
    loops_to_run,
    remove,
)

_WEST = (23.97, 25.06, 27.98, 31.05)
_EAST = (38.02, 25.04, 42.04, 31.08)
_FIRST_MARINES = code(9)
_ROACH_REWARD, _SWARM_REWARD = 10, 5
_MARINES_AFTER_ROACHES, _MARINES_AFTER_SWARM = 5, 4


@rule
def _next_wave(game: Game, recruits: int) -> None:
    """Lines up the survivors, as new units with their old wounds, and the recruits."""
    survivors = count_owned(game, PLAYER)
    healths = np.zeros(min(survivors + recruits, MAX_ARMY))
    for slot in range(game.count):
        if game.units[slot].owner == PLAYER:
            survivors -= 1
            healths[survivors] = game.units[slot].health
            remove(game, slot)

    (x, y), (enemy_x, enemy_y) = draw_anchors(game, _WEST, _EAST)
    for place in range(len(healths)):
        offset = (place + 1) // 2 * (1 if place % 2 else -1)
        marine = game.units[spawn_near(game, MARINE, PLAYER, x, y + offset)]
        marine.health = healths[place] or marine.health
        marine.groups = SELECTED if game.loop else 0
    if game.kill_reward == _ROACH_REWARD:
        for place in range(4):
            spawn_near(game, ROACH, ENEMY, enemy_x, enemy_y + place - 1.5)
    else:
        for place in range(10):
            spawn_near(game, ZERGLING if place < 6 else BANELING, ENEMY, enemy_x, enemy_y)


@kernel
def start_roaches(games: Games, index: int) -> None:
    game = games[index]
    game.kill_reward, game.loss_penalty, game.recruits = _ROACH_REWARD, 1, _MARINES_AFTER_ROACHES
    _next_wave(game, _FIRST_MARINES)


@kernel
def start_swarm(games: Games, index: int) -> None:
    game = games[index]
    game.kill_reward, game.loss_penalty, game.recruits = _SWARM_REWARD, 1, _MARINES_AFTER_SWARM
    _next_wave(game, _FIRST_MARINES)


@kernel
def advance(games: Games, active: Flags, loops: int) -> None:
    for index in range(len(games)):
        game = games[index]
        for _ in range(loops_to_run(game, active[index], loops)):
            preselect(game)
            follow_orders(game)
            fight(game)
            move_units(game)
            if count_owned(game, ENEMY) == 0:
                _next_wave(game, game.recruits)
