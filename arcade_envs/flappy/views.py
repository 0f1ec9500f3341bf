"""Flappy Bird's observations.

The features are clipped to [-1, 1]. The second gap may be just off the screen.
- 0, 1: velocity and height.
- 2-4: the distance to the next pipe's mouth, on two scales; the distance to its far end.
- 5-7: the offset from that gap's centre; the room under its roof; the room over its floor.
- 8-10: the offset from the second gap's centre; the step between the gaps; the pipes' spacing.
- 11, 12: the room over the floor after one more frame of gliding; under the roof on a flap's arc.
- 13-15: the depth below the coming gap's roof at its mouth: by gliding, and by a flap (two scales).

Pictures leave out the background. Their edges are shaded, so a move of one game pixel shows.
"""

import numpy as np

from arcade_envs.arcade import Features, Records
from arcade_envs.flappy.rules import (
    BIRD_HEIGHT,
    BIRD_WIDTH,
    BIRD_X,
    FLAP_VELOCITY,
    GROUND,
    PIPE_SPEED,
    PIPE_WIDTH,
    PIPES,
    TOP_VELOCITY,
    WIDTH,
    next_pipe,
)
from arcade_envs.pixels import Boxes
from sc2agent.core.jit import compiled

FEATURE_COUNT = 16
SHOWN_HEIGHT = GROUND + 16  # pixel observations leave out most of the ground, where nothing happens
COLOURS = [(60, 190, 70)] * (2 * PIPES) + [(120, 80, 40), (255, 250, 170)]
"""Of the pipes' halves, the ground and the bird."""


@compiled(fastmath=True)
def _scaled(pixels: float, unit: float) -> float:
    return min(max(pixels * (1 / unit), -1.0), 1.0)


@compiled
def _drop(velocity: int, frames: int) -> int:
    """How far a bird sinks in some frames of gliding."""
    speeding = min(frames, TOP_VELOCITY - velocity)
    return speeding * velocity + speeding * (speeding + 1) // 2 + (frames - speeding) * TOP_VELOCITY


@compiled
def write_features(birds: Records, gap: int, out: Features) -> None:
    """Distances that decide life and death come twice: over their whole range, and close up."""
    for game in range(len(birds)):
        bird = birds[game]
        first = next_pipe(bird, 0)
        second = (first + 1) % PIPES
        to_pipe = bird.pipe_x[first] - (BIRD_X + BIRD_WIDTH)
        headroom = bird.y - bird.gap_top[first]
        centred = (gap - BIRD_HEIGHT) // 2
        out[game, 0] = bird.velocity / TOP_VELOCITY
        out[game, 1] = _scaled(bird.y - 190, 200.0)
        out[game, 2] = _scaled(to_pipe, 120.0)
        out[game, 3] = _scaled(to_pipe, 30.0)
        out[game, 4] = _scaled(to_pipe + PIPE_WIDTH + BIRD_WIDTH - 40, 40.0)
        out[game, 5] = _scaled(headroom - centred, 120.0)
        out[game, 6] = _scaled(headroom - 30, 40.0)
        out[game, 7] = _scaled(gap - BIRD_HEIGHT - headroom - 10, 20.0)
        out[game, 8] = _scaled(bird.y - bird.gap_top[second] - centred, 120.0)
        out[game, 9] = _scaled(bird.gap_top[second] - bird.gap_top[first], 70.0)
        out[game, 10] = _scaled(bird.pipe_x[second] - bird.pipe_x[first] - 144, 40.0)

        # Where the arcs of a glide and of one flap lead, against the gap that they meet.
        flapped = FLAP_VELOCITY - 1
        frames_to_clear = (to_pipe + PIPE_WIDTH + BIRD_WIDTH - 1) // PIPE_SPEED
        coming = first if to_pipe >= 0 else second
        frames = (bird.pipe_x[coming] - BIRD_X - BIRD_WIDTH) // PIPE_SPEED + 1
        below_top = bird.y - bird.gap_top[coming]
        out[game, 11] = _scaled(gap - BIRD_HEIGHT - headroom - _drop(bird.velocity, 1), 10.0)
        out[game, 12] = _scaled(headroom + _drop(flapped, min(frames_to_clear, -flapped)), 15.0)
        out[game, 13] = _scaled(below_top + _drop(bird.velocity, frames), 30.0)
        out[game, 14] = _scaled(below_top + _drop(flapped, frames), 30.0)
        out[game, 15] = _scaled(below_top + _drop(flapped, frames), 150.0)


def boxes(birds: Records, gap: int) -> Boxes:
    """What to paint, in the order of COLOURS."""
    out = np.empty((len(birds), len(COLOURS), 4), np.float32)
    upper, lower, ground, bird = out[:, :PIPES], out[:, PIPES:-2], out[:, -2], out[:, -1]
    upper[..., 0] = lower[..., 0] = birds["pipe_x"]
    upper[..., 2] = lower[..., 2] = birds["pipe_x"] + PIPE_WIDTH
    upper[..., 1], upper[..., 3] = 0, birds["gap_top"]
    lower[..., 1], lower[..., 3] = birds["gap_top"] + gap, GROUND
    ground[:] = 0, GROUND, WIDTH, SHOWN_HEIGHT
    bird[:] = BIRD_X, 0, BIRD_X + BIRD_WIDTH, BIRD_HEIGHT
    bird[:, 1::2] += birds["y"][:, None]
    return out
