"""Other people's spaces: old gym's as Gymnasium's, and any discrete actions as one list."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from sc2agent.core.errors import UsageError
from sc2agent.core.game_batch import Flags
from sc2agent.core.spaces import Orders

_MOST_COMBINATIONS = 1 << 16


def modern(space: Any) -> Any:
    """A space of the old gym package as Gymnasium's. Anything else is returned as it is."""
    if not type(space).__module__.startswith("gym."):
        return space
    match type(space).__name__:
        case "Discrete":
            return spaces.Discrete(space.n, start=getattr(space, "start", 0))
        case "Box":
            return spaces.Box(space.low, space.high, space.shape, space.dtype)
        case "MultiDiscrete":
            return spaces.MultiDiscrete(space.nvec)
        case "MultiBinary":
            return spaces.MultiBinary(space.n)
        case "Tuple":
            return spaces.Tuple(map(modern, space.spaces))
        case "Dict":
            return spaces.Dict({key: modern(part) for key, part in space.spaces.items()})
    return space


class ActionList:
    """Numbers a game's actions from 0. Of several dials, each combination is one action.

    The last dial turns fastest, so MultiDiscrete([2, 3]) runs (0, 0), (0, 1), (0, 2), (1, 0), ...
    """

    def __init__(self, space: Any) -> None:
        self._own = self.space = space = modern(space)
        self._counts: Any = None
        self._starts: Any = getattr(space, "start", 0)
        if isinstance(space, spaces.MultiDiscrete) and not isinstance(space, Orders):
            self._counts = space.nvec
        elif isinstance(space, spaces.MultiBinary):
            self._counts = np.full(space.shape, 2)
        elif isinstance(space, spaces.Tuple) and all(type(d) is spaces.Discrete for d in space):
            self._counts, self._starts = np.array([(d.n, d.start) for d in space]).T
        if self._counts is not None:
            count = math.prod(self._counts.ravel().tolist())
            # With more it stays, for a processor to translate or `count_actions` to refuse.
            self.space = spaces.Discrete(count) if count <= _MOST_COMBINATIONS else space

    def actions(self, numbers: Any) -> Any:
        """What the game takes, a row for each number."""
        if self._counts is None:
            return numbers + self._starts if np.any(self._starts) else numbers
        dials = np.stack(np.unravel_index(numbers, self._counts.ravel()), axis=-1)
        return (dials.reshape(-1, *self._counts.shape) + self._starts).astype(
            self._own.dtype or int
        )

    def each(self, numbers: Any) -> list[Any]:
        rows = self.actions(numbers)
        if self._counts is None:
            return rows.tolist()
        return list(map(tuple, rows.tolist()) if isinstance(self._own, spaces.Tuple) else rows)

    def mask(self, given: Any) -> Flags:
        """A game with dials may give a mask for each, as Gymnasium's `sample` takes them."""
        if self._counts is None or np.ndim(given[0]) == 0:
            return np.array(given, bool)
        return np.logical_and.reduce(np.meshgrid(*given, indexing="ij")).ravel()


def count_actions(space: Any) -> int:
    """Where there is an order for each unit, those of one unit."""
    if isinstance(space, Orders):
        return len(space.weights)
    if not hasattr(space, "n") or isinstance(space, spaces.MultiBinary):
        raise UsageError(
            f"The agent picks one of a list of at most {_MOST_COMBINATIONS:,} actions, and this "
            f"game's action space is {space}. Use a game with Discrete actions, or wrap it in "
            "gymnasium.wrappers.DiscretizeAction."
        )
    return int(space.n)
