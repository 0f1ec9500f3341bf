"""Whether observations lie in their space, and tell an agent anything."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from sc2agent.core.spaces import parts_of
from sc2agent.core.trees import named_leaves
from sc2agent.experiment.checking.findings import Finding, note, problem
from sc2agent.experiment.checking.playing import Extremes, Trial

_LONGEST_VECTOR = 32  # In a longer one, as in a picture, some numbers are bound to stay still.
_LEAST_STEPS = 20


def examine(trial: Trial) -> Iterator[Finding]:
    declared = named_leaves(parts_of(trial.games.observation_space))
    if declared.keys() != trial.extremes.keys():
        yield problem(
            f"The observation has the parts {[*trial.extremes]}, and its space has {[*declared]}.",
            "Make observation_space match what reset and step return.",
        )
    for name in sorted(declared.keys() & trial.extremes.keys()):
        subject = f"The observation{name and f' {name!r}'}"
        if finding := _outside(subject, trial.extremes[name], declared[name]):
            yield finding
    if len(trial.moves) >= _LEAST_STEPS:
        yield from _constant(trial)


def _bounds(space: Any) -> tuple[Any, Any] | None:
    match space:
        case spaces.Box():
            return space.low, space.high
        case spaces.Discrete():
            return space.start, space.start + space.n - 1
        case spaces.MultiDiscrete():
            return space.start, space.start + space.nvec - 1
        case spaces.MultiBinary():
            return 0, 1
    return None


def _outside(subject: str, seen: Extremes, space: Any) -> Finding | None:
    if not (bounds := _bounds(space)):
        return problem(
            f"{subject} has a space of type {type(space).__name__}, which no builder can encode.",
            "Set observation_space to a Box, Discrete, MultiDiscrete or MultiBinary, or a Dict or "
            "Tuple of them. A --wrapper can turn the rest into numbers, or drop it.",
        )
    if seen.low.shape != space.shape:
        return problem(
            f"{subject} has shape {seen.low.shape}, outside its space, of shape {space.shape}.",
            "Make observation_space match what reset and step return.",
        )
    if not (is_finite := np.isfinite(seen.low) & np.isfinite(seen.high)).all():
        return problem(
            f"{subject} holds NaN, infinity or something that is no number{_at(~is_finite)}.",
            "Look for a division by zero or a value that was never set, and give a finite number.",
        )
    low, high = (np.broadcast_to(each, space.shape) for each in bounds)
    is_real = space.dtype.kind == "f"
    for values in (seen.low, seen.high):
        values = np.asarray(values, space.dtype if is_real else None)  # Its bounds are rounded so.
        if (wrong := (values < low) | (values > high)).any():
            return problem(
                f"{subject} reached {values[wrong][0]:g}{_at(wrong)}, outside its space, which "
                f"runs from {low[wrong][0]:g} to {high[wrong][0]:g} there.",
                "Widen observation_space, or clip the value. Models scale their inputs by it.",
            )
    if seen.has_fractions and not is_real:
        return problem(
            f"{subject} holds fractions, outside its space of whole numbers.",
            "Declare a Box of float32, or round the values.",
        )
    return None


def _at(flags: Any) -> str:
    return f" at index {np.argwhere(flags)[0].tolist()}" if np.ndim(flags) else ""


def _constant(trial: Trial) -> Iterator[Finding]:
    cure = "Have step compute the observation from the game's new state, and return that."
    within = [move for move in trial.moves if not move.is_last]
    if len({move.before for move in trial.moves}) == 1:
        yield problem("The observation is constant, so an agent would play blind.", cure)
    elif len(within) >= _LEAST_STEPS and all(move.before == move.after for move in within):
        yield problem("The observation is constant within each episode.", cure)
    elif (only := trial.extremes.get("")) and only.low.ndim == 1:
        still = np.flatnonzero(only.low == only.high).tolist()
        if still and only.low.size <= _LONGEST_VECTOR:
            yield note(
                f"The observation never changed at the indices {still}.",
                "None, if only good play changes them. Otherwise see that step fills them in.",
            )
