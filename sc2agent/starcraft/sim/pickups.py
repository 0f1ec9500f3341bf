"""Things to collect. A beacon jumps when it is reached; shards come back once all are gone."""

from sc2agent.starcraft.sim.formations import anchor, count_of, deploy, scatter
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import BEACON, SHARD
from sc2agent.starcraft.sim.plans import PICKUPS
from sc2agent.starcraft.sim.state import (
    NEUTRAL,
    PLAYER,
    Game,
    Unit,
    clamp,
    count_kind,
    distance,
    remove,
)

_BEACON_REACH, _SHARD_REACH = 1.25, 1.375
_MINERALS_PER_SHARD = 100
_FADE_LOOPS = 2


@rule
def lay_out(game: Game, kind: int) -> None:
    roll, placing = game.plan.rolls[PICKUPS], game.plan.placings[PICKUPS]
    for place in range(roll.size):
        size = count_of(game, PICKUPS, place) * (roll.kinds[place] == kind)
        for number in range(size):
            deploy(game, placing, anchor(game, placing), kind, NEUTRAL, number, size)


@rule
def _is_reached(game: Game, pickup: Unit, reach: float, end: int) -> bool:
    for slot in range(end):
        unit = game.units[slot]
        if unit.owner == PLAYER and distance(unit, pickup.x, pickup.y) <= reach:
            return True
    return False


@rule
def collect(game: Game) -> None:
    plan, end = game.plan, game.count
    while end and game.units[end - 1].owner != PLAYER:  # The player has the first few slots.
        end -= 1
    for slot in range(game.count):
        pickup = game.units[slot]
        if pickup.kind == SHARD and pickup.expires_at == game.loop:
            remove(game, slot)
            if plan.pickups_return and count_kind(game, SHARD) == 0:
                lay_out(game, SHARD)
        elif pickup.kind == SHARD:
            if not pickup.expires_at and _is_reached(game, pickup, _SHARD_REACH, end):
                pickup.expires_at = game.loop + _FADE_LOOPS
                game.score += plan.pickup_reward
                game.minerals += _MINERALS_PER_SHARD
        elif pickup.kind == BEACON and _is_reached(game, pickup, _BEACON_REACH, end):
            game.score += plan.pickup_reward
            if plan.pickups_return:
                placing = plan.placings[PICKUPS]
                x, y = scatter(game, placing, anchor(game, placing), NEUTRAL, placing.nb_rings)
                pickup.x, pickup.y = clamp(game, x, y)
            else:
                remove(game, slot)
