"""Which slots an update learns from: any alike, or those with large errors more often."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import check_count, check_number
from sc2agent.core.jit import compiled
from sc2agent.core.rng import Streams, below, uniform
from sc2agent.replay.slots import ELIGIBLE, Extent, Slots, can_draw
from sc2agent.replay.store import Store

_MOST_MISSES = 10_000  # in a row, before the store counts as holding no transition
_SMALLEST_ERROR = 1e-4


@compiled
def _draw(
    count: int,
    tree: NDArray[np.float64] | None,
    flags: NDArray[np.uint8],
    extent: Extent,
    history: int,
    stream: Streams,
) -> Slots:
    _, capacity, written = extent
    oldest = max(0, written - capacity)
    slots = np.empty(count, np.int64)
    for index in range(count):
        for _ in range(_MOST_MISSES):
            if tree is None:
                slots[index] = oldest + below(stream, 0, written - oldest)
            else:
                position = _find(tree, uniform(stream, 0) * tree[1])
                slots[index] = oldest + (position - oldest) % capacity
            if can_draw(slots[index], flags, extent, history):
                break
        else:
            return slots[:0]
    return slots


@compiled
def _find(tree: NDArray[np.float64], mass: float) -> int:
    """Walks down a tree of sums, in which node n has children 2n and 2n + 1."""
    leaves, node = len(tree) // 2, 1
    while node < leaves:
        node *= 2
        if mass >= tree[node]:
            mass -= tree[node]
            node += 1
    return node - leaves


@compiled
def _set(tree: NDArray[np.float64], positions: Slots, priorities: NDArray[Any]) -> None:
    for index, position in enumerate(positions):
        node = position + len(tree) // 2
        tree[node] = priorities[index]
        while node > 1:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]


class UniformSampler:
    """Draws every stored transition with the same chance."""

    def added(self, store: Store) -> None:
        """Hears that the store has a new step."""

    def draw(
        self, store: Store, count: int, history: int, stream: Streams
    ) -> tuple[Slots, NDArray[np.float64] | None]:
        """Slots and their loss weights; no slots if the store holds no transition yet."""
        return _draw(count, None, store.flags, store.extent, history, stream), None

    def learned(self, store: Store, slots: Slots, errors: NDArray[Any]) -> None:
        """Hears the absolute TD errors of a draw, as steps by slots."""

    def get_config(self) -> dict[str, Any]:
        return {}

    def get_state(self) -> dict[str, Any]:
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        """Takes back what `get_state` gave."""


class PrioritizedSampler(UniformSampler):
    """Draws in proportion to TD error to the power `alpha`, and corrects the bias by `beta`.

    With `beta_steps`, beta rises to 1 over that many stored frames.
    """

    def __init__(self, alpha: float = 0.6, beta: float = 0.4, beta_steps: int = 0) -> None:
        self.alpha = check_number("alpha", alpha, 0, 1)
        self.beta = check_number("beta", beta, 0, 1)
        self.beta_steps = check_count("beta_steps", beta_steps, low=0)
        self._tree = np.zeros(0)
        self._highest = 1.0

    def added(self, store: Store) -> None:
        if not len(self._tree):
            self._tree = np.zeros(2 * store.capacity)
        # The newest step has no successor yet; the one before has just gained it.
        for row, priority in ((store.row(), 0.0), (store.row(back=1), self._highest)):
            eligible = store.flags[row] & ELIGIBLE > 0
            _set(self._tree, np.arange(row.start, row.stop), eligible * priority)

    def draw(
        self, store: Store, count: int, history: int, stream: Streams
    ) -> tuple[Slots, NDArray[np.float64] | None]:
        slots = _draw(count, self._tree, store.flags, store.extent, history, stream)
        if not len(slots):
            return slots, None
        progress = min(1.0, store.written / self.beta_steps) if self.beta_steps else 0.0
        priorities = self._tree[store.capacity + slots % store.capacity]
        return slots, (priorities.min() / priorities) ** (self.beta + (1 - self.beta) * progress)

    def learned(self, store: Store, slots: Slots, errors: NDArray[Any]) -> None:
        # A sequence is judged mostly by its worst step, as in R2D2.
        error = 0.9 * errors.max(axis=0) + 0.1 * errors.mean(axis=0)
        priorities = (error.astype(np.float64) + _SMALLEST_ERROR) ** self.alpha
        self._highest = max(self._highest, float(priorities.max()))
        _set(self._tree, slots % store.capacity, priorities)

    def get_config(self) -> dict[str, Any]:
        return {"alpha": self.alpha, "beta": self.beta, "beta_steps": self.beta_steps}

    def get_state(self) -> dict[str, Any]:
        return {"tree": self._tree, "highest": self._highest}

    def set_state(self, state: dict[str, Any]) -> None:
        self._tree, self._highest = state["tree"].copy(), state["highest"]
