"""MoveToBeacon."""

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.sim.jit import kernel, rule
from sc2agent.starcraft.sim.kinds import BEACON, MARINE
from sc2agent.starcraft.sim.movement import follow_orders, move_units
from sc2agent.starcraft.sim.state import (
    NEUTRAL,
    PLAYER,
    Game,
    Games,
    distance,
    loops_to_run,
    random_point,
    spawn,
)

_TRIGGER_RADIUS = 1.25
_MARGIN = 1.5
_CENTRE_X, _CENTRE_Y, _CENTRE_RADIUS = 33.0, 28.0, 4.0
_LEAST_JUMP = 5.0


@rule
def _jump(game: Game) -> None:
    """Puts the beacon away from the edges, the centre and the Marine."""
    marine, beacon = game.units[0], game.units[1]
    while True:
        beacon.x, beacon.y = random_point(game, _MARGIN)
        off_centre = distance(beacon, _CENTRE_X, _CENTRE_Y) >= _CENTRE_RADIUS
        if off_centre and distance(beacon, marine.x, marine.y) >= _LEAST_JUMP:
            return


@kernel
def start(games: Games, index: int) -> None:
    game = games[index]
    spawn(game, MARINE, PLAYER, *random_point(game, 0.0))
    spawn(game, BEACON, NEUTRAL, 0.0, 0.0)
    _jump(game)


@kernel
def advance(games: Games, active: Flags, loops: int) -> None:
    for index in range(len(games)):
        game = games[index]
        marine, beacon = game.units[0], game.units[1]
        for _ in range(loops_to_run(game, active[index], loops)):
            follow_orders(game)
            move_units(game)
            if distance(marine, beacon.x, beacon.y) <= _TRIGGER_RADIUS:
                game.score += 1
                _jump(game)
