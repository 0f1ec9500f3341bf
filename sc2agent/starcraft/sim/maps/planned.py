"""Every map that its file describes in full, built in or the user's."""

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.sim.combat import fight
from sc2agent.starcraft.sim.formations import draw_counts
from sc2agent.starcraft.sim.jit import kernel, rule
from sc2agent.starcraft.sim.kinds import BEACON, SHARD
from sc2agent.starcraft.sim.movement import follow_orders, move_units
from sc2agent.starcraft.sim.pickups import collect, lay_out
from sc2agent.starcraft.sim.selection import preselect
from sc2agent.starcraft.sim.spells import cast_spells
from sc2agent.starcraft.sim.state import (
    ENEMY,
    PLAYER,
    Game,
    Games,
    count_kind,
    count_owned,
    loops_to_run,
)
from sc2agent.starcraft.sim.vision import update_vision
from sc2agent.starcraft.sim.waves import charge, next_wave


@kernel
def start(games: Games, index: int) -> None:
    game = games[index]
    draw_counts(game)
    next_wave(game)
    lay_out(game, BEACON)
    lay_out(game, SHARD)
    if game.foggy:
        update_vision(game)


@rule
def _is_won(game: Game) -> bool:
    if game.waves_cleared < game.plan.last_wave or count_owned(game, PLAYER) == 0:
        return False
    return count_kind(game, BEACON) + count_kind(game, SHARD) == 0


@kernel
def advance(games: Games, active: Flags, loops: int) -> None:
    for index in range(len(games)):
        game = games[index]
        plan = game.plan
        for _ in range(loops_to_run(game, active[index], loops)):
            if plan.has_enemies or plan.camera_moves:
                preselect(game)
            if plan.charges:
                charge(game)
            follow_orders(game)
            if plan.has_sentries:
                cast_spells(game)
            if plan.has_enemies or plan.has_sentries or (plan.can_feud and game.feuding):
                fight(game)
            move_units(game)
            if plan.has_pickups:
                collect(game)
            if game.waves_cleared < plan.last_wave and count_owned(game, ENEMY) == 0:
                game.waves_cleared += 1
                game.score += plan.wave_reward
                if game.waves_cleared < plan.last_wave:
                    next_wave(game)
            if plan.can_win and not game.over and _is_won(game):
                game.over = True
                game.score += plan.win_reward
            if game.foggy:
                update_vision(game)
