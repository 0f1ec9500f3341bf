"""The rollout that on-policy rules read: the newest rows of a short replay ring."""

import math
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.ram import Needs
from sc2agent.core.step import Step
from sc2agent.replay.batch import Batch
from sc2agent.replay.replay import Replay, Request
from sc2agent.replay.sizing import bytes_of_frame, replay_needs
from sc2agent.replay.slots import MOVED, TERMINATED, Slots


def lambda_returns(
    *, rewards: Any, values: Any, moved: Any, terminated: Any, gamma: float, trace_decay: float
) -> NDArray[np.float32]:
    """Arrays are `[time, game]`, with one more time than the result, to bootstrap from.

    Each return mixes the next value with the next return. A final observation has no return, so
    after a timeout only its value counts, and after termination nothing does.
    """
    returns = np.array(values, np.float32)
    for time in reversed(range(len(returns) - 1)):
        following = (1 - trace_decay) * values[time + 1] + trace_decay * returns[time + 1]
        following = np.where(terminated[time], 0, following)
        returns[time] = np.where(moved[time], rewards[time] + gamma * following, values[time])
    return returns[:-1]


class Rollout(Replay):
    """`length` steps of every game, and the one after, which also begins the next rollout."""

    def __init__(self, length: int, window_length: int = 1) -> None:
        super().__init__(window_length + 2, window_length=window_length)
        self.length = length
        self._notes: list[dict[str, NDArray[Any]]] = []
        """What the rule noted at each step, such as the network's value."""
        self._table: dict[str, NDArray[Any]] = {}
        self._queue: deque[Slots] = deque()

    def needs(self, example: Step, request: Request) -> Needs:
        rows = self.length + self.window_length + 1
        needs = replay_needs(rows * len(example.ages), bytes_of_frame(example))
        cure = "Lower --rollout_length or --num_envs, or use smaller observations."
        return {"The rollout": (sum(size for size, _ in needs.values()), cure)}

    def note(self, step: Step, reward_scale: float, **notes: NDArray[Any]) -> bool:
        """Adds a step. Returns whether that completes a rollout."""
        self.limit = (self.length + self.window_length + 1) * len(step.ages)
        self.add_step(step, reward_scale=reward_scale)
        self._notes.append(notes)
        return len(self._notes) > self.length

    def deal(self, request: Request, trace_decay: float, nb_epochs: int) -> int:
        """Shuffles the rollout into batches for `draw_batch`, and returns how many they are."""
        store, notes = self.store, self._notes
        assert store
        self._notes, self._first = notes[-1:], store.written - len(notes) * store.games
        slots = np.arange(self._first, store.written).reshape(len(notes), -1)
        flags, table = store.flags[slots % store.capacity], _stacked(notes)
        moved = flags & MOVED > 0
        returns = lambda_returns(
            rewards=store.rewards[slots % store.capacity], values=table["values"], moved=moved,
            terminated=flags & TERMINATED > 0, gamma=request.gamma, trace_decay=trace_decay,
        )  # fmt: skip
        table = {name: rows[:-1] for name, rows in table.items()}
        table |= {"returns": returns, "weights": moved[:-1].astype(np.float32)}
        self._table = {name: rows.reshape(-1, *rows.shape[2:]) for name, rows in table.items()}
        starts = slots[: -1 : request.sequence_length or 1].ravel()
        rng = np.random.default_rng([int(self._stream[0]), store.written])
        shape = math.ceil(len(starts) / request.size), min(request.size, len(starts))
        for _ in range(nb_epochs):  # A last batch that is short takes a few again.
            self._queue.extend(np.resize(rng.permutation(starts), shape))
        return len(self._queue)

    def draw_batch(self, request: Request) -> Batch | None:
        """Its `returns` are lambda-returns, and its `extras` the notes. It has no bootstraps."""
        if not self._queue or not self.store:
            return None
        slots = self._queue.popleft()
        batch = self.gather(slots, request._replace(n_step=0))
        rows = slots - self._first + self.store.games * np.arange(len(batch.weights))[:, None]
        batch.extras = {name: each.take(rows, 0, mode="clip") for name, each in self._table.items()}
        batch.returns = batch.extras.pop("returns")
        batch.weights = batch.extras.pop("weights") * (rows < len(self._table["weights"]))
        return batch

    def get_config(self) -> dict[str, Any]:
        return {"length": self.length, "window_length": self.window_length}

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"limit": self.limit, "notes": self._notes}

    def set_state(self, state: dict[str, Any]) -> None:
        self.limit, self._notes = state["limit"], state["notes"]
        super().set_state(state)


def _stacked(notes: list[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    return {name: np.array([each[name] for each in notes], np.float32) for name in notes[0]}
