"""The last step before an observation is acted on and stored: packing, and checks on the game."""

from typing import Any

import numpy as np
from gymnasium import spaces

from sc2agent.core.errors import UsageError
from sc2agent.core.spaces import parts_of
from sc2agent.core.trees import Tree, named_leaves, unlike_shapes
from sc2agent.models.encoding import scaling_by_bounds
from sc2agent.models.task import Task

_STEPS_TO_JUDGE_BOUNDS = 200
_BLINDING_SPREAD = 1e-3


class Intake:
    """For games that we cannot vouch for. Observations must keep their shape and, if the model
    was built from a `task`, lie in its space wherever the model relies on that."""

    def __init__(self, task: Task | None, judges_bounds: bool = False) -> None:
        self._task = task
        self._spaces = named_leaves(parts_of(task.observation_space)) if task else {}
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._extremes: dict[str, Any] = {}
        self._steps_to_judge = _STEPS_TO_JUDGE_BOUNDS * (judges_bounds and bool(task))

    def __call__(self, observations: Tree) -> Tree:
        if self._task:
            observations = self._task.packing(observations)
        parts = named_leaves(observations)
        shapes = {name: part.shape[1:] for name, part in parts.items()}
        self._shapes = self._shapes or shapes
        if shapes != self._shapes:
            raise unlike_shapes(*(each.get("", each) for each in (self._shapes, shapes)))
        # A part of the wrong size is left to the network's check, which says more.
        declared = [
            (name, parts[name].reshape(-1, *space.shape), space)
            for name, space in self._spaces.items()
            if name in parts and parts[name][0].size == np.prod(space.shape, dtype=int)
        ]
        for name, values, space in declared:
            _check_values(name, values, space)
        if self._steps_to_judge:
            self._judge_bounds(declared)
        return observations

    def _judge_bounds(self, declared: list[tuple[str, Any, Any]]) -> None:
        """Refuses bounds that squash all that changes into next to nothing."""
        self._steps_to_judge -= 1
        spread = 0.0
        for name, values, space in declared:
            values = np.concatenate([values, self._extremes.get(name, values)], dtype=float)
            low, high = self._extremes[name] = np.stack([values.min(0), values.max(0)])
            scale = scaling_by_bounds(space)[0] if isinstance(space, spaces.Box) else 1
            if np.any((high > low) & (scale >= 1)):
                spread = np.inf
            spread = max(spread, float(np.max((high - low) * scale)))
        if spread >= _BLINDING_SPREAD:
            self._steps_to_judge = 0
        elif spread and not self._steps_to_judge:
            raise UsageError(
                f"The observation space's bounds are so wide that, scaled by them, observations "
                f"differ by {spread:.0e} at most. Declare the true bounds or infinite ones, or "
                "give the Task some `samples`."
            )


def _check_values(name: str, values: Any, space: Any) -> None:
    """A category out of range would be encoded as nothing, and a byte would wrap round."""
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        low = space.start
        high = low + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
    elif space.dtype == np.uint8 and values.dtype != np.uint8:
        low, high = 0, 255
    else:
        return
    if values.dtype.kind in "iuf":
        wrong = (values < low) | (values > high)
        if values.dtype.kind == "f":
            wrong |= values % 1 != 0
        if wrong.any():
            raise UsageError(
                f"The observation{name and f' {name!r}'} holds {values[wrong][0]}, which is "
                f"outside its space, {str(space)[:80]}. Declare a space that holds it."
            )
