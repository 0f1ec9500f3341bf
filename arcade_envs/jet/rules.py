"""The rules of Jet. Positions are the left and top edges of rectangles, in pixels.

The jet begins in the top left corner. Each step first refills the sky with missiles, which appear
beyond the right edge at any height and fly left. Any overlap with the jet ends the game. The last
step counts in the score, and is paid.
"""

import numpy as np
from numpy.typing import NDArray

from arcade_envs.arcade import Records, Result
from sc2agent.core.game_batch import Actions, Flags
from sc2agent.core.jit import compiled
from sc2agent.core.rng import Streams, below

STAY, UP, DOWN, FORWARD, BACK = range(5)
WIDTH, HEIGHT = 800, 600
JET_WIDTH, JET_HEIGHT, JET_SPEED = 62, 25, 7
MAX_X, MAX_Y = WIDTH - JET_WIDTH, HEIGHT - JET_HEIGHT
MISSILES, MISSILE_WIDTH, MISSILE_HEIGHT = 20, 20, 10
# Inclusive ranges for a new missile. Its centre lies in 820..1200 by 0..600.
LAUNCH_X, LAUNCH_Y, LAUNCH_SPEED = (810, 1190), (-5, 595), (5, 25)

# The first `flying` missiles are in the air, oldest first.
JET = np.dtype(
    [(name, np.int32) for name in ("x", "y", "flying")]
    + [(name, np.int32, MISSILES) for name in ("missile_x", "missile_y", "missile_speed")]
    + [("score", np.int64)],
    align=True,
)


@compiled
def _between(streams: Streams, game: int, ends: tuple[int, int]) -> int:
    return ends[0] + below(streams, game, ends[1] - ends[0] + 1)


@compiled
def restart_games(jets: Records, streams: Streams, settings: Records, which: Flags) -> None:
    for game in range(len(jets)):
        if which[game]:
            jet = jets[game]
            jet.x = jet.y = jet.flying = jet.score = 0


@compiled(forceinline=True)
def step_game(jets: Records, streams: Streams, settings: Records, game: int, action: int) -> Result:
    jet = jets[game]
    for missile in range(jet.flying, MISSILES):
        jet.missile_x[missile] = _between(streams, game, LAUNCH_X)
        jet.missile_y[missile] = _between(streams, game, LAUNCH_Y)
        jet.missile_speed[missile] = _between(streams, game, LAUNCH_SPEED)
    jet.x = min(max(jet.x + JET_SPEED * ((action == FORWARD) - (action == BACK)), 0), MAX_X)
    jet.y = min(max(jet.y + JET_SPEED * ((action == DOWN) - (action == UP)), 0), MAX_Y)

    flying, hit = 0, False
    for missile in range(MISSILES):
        y, speed = jet.missile_y[missile], jet.missile_speed[missile]
        x = jet.missile_x[missile] - speed
        jet.missile_x[flying], jet.missile_y[flying], jet.missile_speed[flying] = x, y, speed
        flying += x + MISSILE_WIDTH >= 0
        level = (y < jet.y + JET_HEIGHT) & (y + MISSILE_HEIGHT > jet.y)
        hit |= level & (x < jet.x + JET_WIDTH) & (x + MISSILE_WIDTH > jet.x)
    jet.flying = flying
    jet.score += 1
    return settings[0].step_reward + hit * settings[0].death_reward, hit, False


@compiled
def step_games(
    jets: Records,
    streams: Streams,
    settings: Records,
    actions: Actions,
    active: Flags,
    reward: NDArray[np.float64],
    terminated: Flags,
    truncated: Flags,
) -> None:
    for game in range(len(jets)):
        if active[game]:
            result = step_game(jets, streams, settings, game, actions[game])
            reward[game], terminated[game], truncated[game] = result
