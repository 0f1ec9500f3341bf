"""FindAndDefeatZerglings."""

import math

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.sim.combat import fight
from sc2agent.starcraft.sim.jit import kernel, rule
from sc2agent.starcraft.sim.kinds import MARINE, ZERGLING
from sc2agent.starcraft.sim.movement import follow_orders, move_units
from sc2agent.starcraft.sim.selection import preselect
from sc2agent.starcraft.sim.state import (
    ENEMY,
    PLAYER,
    Game,
    Games,
    between,
    count_owned,
    loops_to_run,
    nearest_distance,
    random_point,
    spawn,
)
from sc2agent.starcraft.sim.vision import update_vision

_CENTRE_X, _CENTRE_Y = 32.0, 28.0
_ZERGLINGS = 25
_NEAR_RINGS = ((8.0, 9.0), (7.5, 9.5))
"""The distances from the centre of the two Zerglings that start in sight."""
_FAR_RADIUS = 10.5
_SPACING = 5.0
_RESPAWN_DISTANCE = 9.0
_TRIES = 1000


@rule
def _from_centre(radius: float, angle: float) -> tuple[float, float]:
    return _CENTRE_X + radius * math.cos(angle), _CENTRE_Y + radius * math.sin(angle)


@rule
def _first_lair(game: Game, number: int) -> tuple[float, float]:
    if number < len(_NEAR_RINGS):
        return _from_centre(between(game, *_NEAR_RINGS[number]), between(game, 0.0, 2 * math.pi))
    while True:
        x, y = random_point(game, 1.0)
        if math.hypot(x - _CENTRE_X, y - _CENTRE_Y) > _FAR_RADIUS:
            return x, y


@kernel
def start(games: Games, index: int) -> None:
    game = games[index]
    game.kill_reward, game.loss_penalty = 1, 1
    for degrees in (90, 210, 330):
        spawn(game, MARINE, PLAYER, *_from_centre(1.0, math.radians(degrees)))
    for number in range(_ZERGLINGS):
        for _ in range(_TRIES):
            x, y = _first_lair(game, number)
            if nearest_distance(game, ENEMY, x, y) >= _SPACING:
                break
        spawn(game, ZERGLING, ENEMY, x, y)
    update_vision(game)


@rule
def _respawn(game: Game) -> None:
    while count_owned(game, ENEMY) < _ZERGLINGS:
        x, y = random_point(game, 0.0)
        if nearest_distance(game, PLAYER, x, y) >= _RESPAWN_DISTANCE:
            spawn(game, ZERGLING, ENEMY, x, y)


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
                _respawn(game)
            update_vision(game)
