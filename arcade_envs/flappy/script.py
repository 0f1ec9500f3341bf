"""Flappy Bird's scripted baseline: a rule of thumb, checked by flying it ahead."""

from arcade_envs.arcade import Record, Records
from arcade_envs.flappy.rules import (
    BIRD_HEIGHT,
    GROUNDED_Y,
    PIPE_SPEED,
    fly,
    hits_pipe,
    next_pipe,
)
from sc2agent.core.game_batch import Actions
from sc2agent.core.jit import compiled

_LOOKAHEAD = 50  # frames: beyond the mouth of the pipe after next


@compiled
def _is_sinking(y: int, velocity: int, gap_bottom: int) -> bool:
    """The rule of thumb: flap just before dropping to the floor of the gap."""
    return y + velocity + BIRD_HEIGHT + 2 >= gap_bottom


@compiled
def _frames_survived(bird: Record, gap: int, flaps: bool) -> int:
    """With this choice now, and the rule of thumb afterwards."""
    y, velocity = bird.y, bird.velocity
    for frame in range(1, _LOOKAHEAD):
        y, velocity = fly(y, velocity, flaps)
        pipe = next_pipe(bird, frame * PIPE_SPEED)
        x, gap_top = bird.pipe_x[pipe] - frame * PIPE_SPEED, bird.gap_top[pipe]
        if y >= GROUNDED_Y or hits_pipe(y, x, gap_top, gap):
            return frame
        flaps = _is_sinking(y, velocity, gap_top + gap)
    return _LOOKAHEAD


@compiled
def choose(birds: Records, gap: int, actions: Actions) -> None:
    for game in range(len(birds)):
        bird = birds[game]
        flaps = _is_sinking(bird.y, bird.velocity, bird.gap_top[next_pipe(bird, 0)] + gap)
        survived = _frames_survived(bird, gap, flaps)
        if survived < _LOOKAHEAD and _frames_survived(bird, gap, not flaps) > survived:
            flaps = not flaps
        actions[game] = flaps
