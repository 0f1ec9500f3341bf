"""The rules of Flappy Bird: the physics of flappy-bird-gymnasium 0.4.0, in whole pixels.

It is that game without lidar, and a test compares the two frame by frame. A frame pays the first
that applies of the rewards for death, for being above the screen, for a pipe and for being alive.
"""

import numpy as np
from numpy.typing import NDArray

from arcade_envs.arcade import Record, Records, Result
from sc2agent.core.game_batch import Actions, Flags
from sc2agent.core.jit import compiled
from sc2agent.core.rng import Streams, below

GLIDE, FLAP = range(2)
GAPS = {"easy": 160, "medium": 130, "hard": 100}
WIDTH, HEIGHT, GROUND = 288, 512, 404
BIRD_X, BIRD_WIDTH, BIRD_HEIGHT = 57, 34, 24
START_Y, GROUNDED_Y = 244, GROUND - BIRD_HEIGHT
FLAP_VELOCITY, TOP_VELOCITY, FLAP_CEILING = -9, 10, -2 * BIRD_HEIGHT
PIPES, PIPE_WIDTH, PIPE_SPEED, PIPE_SPACING, PIPE_RETURN_X = 3, 52, 4, 144, 397

# `y` is the bird's top edge, and grows downwards. `pipe_x` is a pipe's left edge.
BIRD = np.dtype(
    [(name, np.int32) for name in ("y", "velocity", "score", "frame")]
    + [(name, np.int32, PIPES) for name in ("pipe_x", "gap_top")]
)


@compiled
def fly(y: int, velocity: int, flaps: bool) -> tuple[int, int]:
    velocity = FLAP_VELOCITY if flaps and y > FLAP_CEILING else min(velocity + 1, TOP_VELOCITY)
    return min(y + velocity, GROUNDED_Y), velocity


@compiled
def hits_pipe(y: int, pipe_x: int, gap_top: int, gap: int) -> bool:
    beside = (pipe_x < BIRD_X + BIRD_WIDTH) & (pipe_x + PIPE_WIDTH > BIRD_X)
    return beside & ((y < gap_top) | (y + BIRD_HEIGHT > gap_top + gap))


@compiled
def next_pipe(bird: Record, scrolled: int) -> int:
    """The nearest pipe that the bird has yet to clear, once the pipes are `scrolled` further."""
    nearest, nearest_x = 0, 1 << 30
    for pipe in range(PIPES):
        x = bird.pipe_x[pipe] - scrolled
        if BIRD_X - PIPE_WIDTH < x < nearest_x:
            nearest, nearest_x = pipe, x
    return nearest


@compiled
def _draw_gap_top(streams: Streams, game: int) -> int:
    return 100 + 10 * below(streams, game, 8)


@compiled
def restart_games(birds: Records, streams: Streams, settings: Records, which: Flags) -> None:
    for game in range(len(birds)):
        if which[game]:
            bird = birds[game]
            bird.y, bird.velocity, bird.score, bird.frame = START_Y, FLAP_VELOCITY, 0, 0
            for pipe in range(PIPES):
                bird.pipe_x[pipe] = WIDTH + pipe * PIPE_SPACING
                bird.gap_top[pipe] = _draw_gap_top(streams, game)


@compiled(forceinline=True)
def step_game(
    birds: Records, streams: Streams, settings: Records, game: int, action: int
) -> Result:
    bird, rules = birds[game], settings[0]
    bird.frame += 1
    bird.y, bird.velocity = fly(bird.y, bird.velocity, action == FLAP)
    reward, crashed = rules.alive_reward, bird.y >= GROUNDED_Y
    for pipe in range(PIPES):
        past_centre = BIRD_X + BIRD_WIDTH // 2 - (bird.pipe_x[pipe] + PIPE_WIDTH // 2)
        if 0 <= past_centre < PIPE_SPEED:
            bird.score += 1
            reward = rules.pipe_reward
        bird.pipe_x[pipe] -= PIPE_SPEED
        if bird.pipe_x[pipe] < -PIPE_WIDTH:
            bird.pipe_x[pipe] = PIPE_RETURN_X
            bird.gap_top[pipe] = _draw_gap_top(streams, game)
        crashed |= hits_pipe(bird.y, bird.pipe_x[pipe], bird.gap_top[pipe], rules.gap)
    if crashed:
        return rules.death_reward, True, False
    return rules.ceiling_reward if bird.y < 0 else reward, False, bird.score >= rules.max_pipes


@compiled
def step_games(
    birds: Records,
    streams: Streams,
    settings: Records,
    actions: Actions,
    active: Flags,
    reward: NDArray[np.float64],
    terminated: Flags,
    truncated: Flags,
) -> None:
    for game in range(len(birds)):
        if active[game]:
            result = step_game(birds, streams, settings, game, actions[game])
            reward[game], terminated[game], truncated[game] = result
