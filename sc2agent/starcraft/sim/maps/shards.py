"""CollectMineralShards."""

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.sim.combat import fight
from sc2agent.starcraft.sim.jit import kernel, rule
from sc2agent.starcraft.sim.kinds import MARINE, SHARD
from sc2agent.starcraft.sim.movement import follow_orders, move_units
from sc2agent.starcraft.sim.state import (
    NEUTRAL,
    PLAYER,
    Game,
    Games,
    count_owned,
    distance,
    loops_to_run,
    nearest_distance,
    random_point,
    remove,
    spawn,
)

_MARINES, _SHARDS = 2, 20
_MARGIN = 1.0
_LEAST_DISTANCE = 2.0
_PICKUP_RADIUS = 1.375
_MINERALS_PER_SHARD = 100
_FADE_LOOPS = 2


@rule
def _scatter(game: Game) -> None:
    while count_owned(game, NEUTRAL) < _SHARDS:
        x, y = random_point(game, _MARGIN)
        if nearest_distance(game, PLAYER, x, y) >= _LEAST_DISTANCE:
            spawn(game, SHARD, NEUTRAL, x, y)


@rule
def _collect(game: Game) -> None:
    """The Marines hold the first slots, until a shard takes that of a dead one."""
    for slot in range(game.count):
        shard = game.units[slot]
        if shard.expires_at == game.loop:
            remove(game, slot)
            if count_owned(game, NEUTRAL) == 0:
                _scatter(game)
        elif shard.kind == SHARD and not shard.expires_at:
            for place in range(_MARINES):
                marine = game.units[place]
                if marine.kind == MARINE and distance(marine, shard.x, shard.y) <= _PICKUP_RADIUS:
                    shard.expires_at = game.loop + _FADE_LOOPS
                    game.score += 1
                    game.minerals += _MINERALS_PER_SHARD
                    break


@kernel
def start(games: Games, index: int) -> None:
    game = games[index]
    for _ in range(_MARINES):
        spawn(game, MARINE, PLAYER, *random_point(game, 0.0))
    _scatter(game)


@kernel
def advance(games: Games, active: Flags, loops: int) -> None:
    for index in range(len(games)):
        game = games[index]
        for _ in range(loops_to_run(game, active[index], loops)):
            follow_orders(game)
            if game.feuding:
                fight(game)
            move_units(game)
            _collect(game)
