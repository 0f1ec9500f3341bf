"""Windows of observations that have parts: we stack each part, and keras-rl lists the frames.

A user's `process_state_batch` may read `batch[state][frame]["screen"]`, as in keras-rl, or
`batch["screen"]`, which is faster. The agent finds out which by trying them on the first batch.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from sc2agent.core.trees import Tree, count_rows, row, stack


def frames_of(window: Tree) -> Any:
    """One window as a sequence of observations."""
    if isinstance(window, np.ndarray):
        return window
    return [row(window, time) for time in range(count_rows(window))]


def as_windows(states: Sequence[Any]) -> Tree:
    """Each state is a sequence of observations, or a dict of stacked parts."""
    return stack([each if isinstance(each, Mapping) else stack(each) for each in states])


def as_objects(windows: Tree) -> Any:
    """keras-rl's batch: dicts by [state, frame], or the parts of tuples by [state, frame, part]."""
    states = [frames_of(row(windows, index)) for index in range(count_rows(windows))]
    parts = () if isinstance(windows, Mapping) else (len(windows),)
    objects = np.empty((len(states), len(states[0]), *parts), object)
    for at in np.ndindex(objects.shape):
        frame = states[at[0]][at[1]]
        objects[at] = frame[at[2]] if parts else frame
    return objects


def from_objects(batch: Any) -> Tree:
    """Undoes `as_objects`. Anything else is returned as it is."""
    if not (isinstance(batch, np.ndarray) and batch.dtype == object):
        return batch
    return as_windows([[*map(tuple, state)] if batch.ndim == 3 else state for state in batch])


class EitherLayout:
    """Calls a user's `process_state_batch` with the layout that it was written for.

    The first batch with parts finds out which. Code for one layout fails on the other, most surely
    keras-rl's code on a dict, and ours on the objects of a tuple; so those are tried first.
    """

    def __init__(self) -> None:
        self._takes_objects: dict[Callable[[Any], Any], bool] = {}

    def __call__(self, hook: Callable[[Any], Any], windows: Tree) -> Any:
        def call(takes_objects: bool) -> Any:
            result = from_objects(hook(as_objects(windows))) if takes_objects else hook(windows)
            self._takes_objects[key] = takes_objects
            return result

        if isinstance(windows, np.ndarray):
            return hook(windows)
        if (key := getattr(hook, "__func__", hook)) in self._takes_objects:
            return call(self._takes_objects[key])
        try:
            return call(isinstance(windows, tuple))
        except Exception:  # If both fail, the traceback shows both.
            return call(not isinstance(windows, tuple))
