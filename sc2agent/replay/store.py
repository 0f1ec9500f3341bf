"""The ring that holds every frame once, in its own dtype."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError
from sc2agent.core.game_batch import Flags
from sc2agent.core.ram import check_all_fit
from sc2agent.core.step import Step
from sc2agent.core.trees import map_leaves
from sc2agent.replay.sizing import bytes_of_frame, replay_needs
from sc2agent.replay.slots import ELIGIBLE, MOVED, PADDING, TERMINATED, Extent


class Store:
    """Arrays of `[time, game]` slots, flattened, with one spare row of zeros at the end."""

    def __init__(self, limit: int, example: Step) -> None:
        self.games = len(example.ages)
        self.capacity = limit // self.games * self.games
        self.written = 0
        check_all_fit(replay_needs(limit, bytes_of_frame(example)))
        self.frames = map_leaves(self._allocate, example.observations)
        self.ages = np.zeros(self.capacity + 1, np.int32)
        self.actions = self._allocate(example.actions.astype(np.int32))
        self.rewards = np.zeros(self.capacity + 1, np.float32)
        self.flags = np.zeros(self.capacity + 1, np.uint8)
        self.mask_bits: NDArray[np.uint8] | None = None
        self.recurrent_state = None
        if example.recurrent_state is not None:
            self.recurrent_state = self._allocate(example.recurrent_state)

    @property
    def extent(self) -> Extent:
        return self.games, self.capacity, self.written

    def row(self, back: int = 0) -> slice:
        """The positions of the newest step, or of one further back."""
        start = (self.written - (back + 1) * self.games) % self.capacity
        return slice(start, start + self.games)

    def add(self, step: Step, eligible: bool, reward_scale: float = 1) -> None:
        if len(step.actions) != self.games:
            raise UsageError(
                f"This memory holds {self.games} games side by side and cannot take "
                f"{len(step.actions)}. Keep the number of games, or give the agent a new memory."
            )
        row = self.row(back=-1)

        def write(frames: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
            # A game that starts with whole numbers may go on with fractions.
            if new.dtype != frames.dtype:
                frames = frames.astype(np.result_type(frames, new), copy=False)
            frames[row] = new
            return frames

        self.frames = map_leaves(write, self.frames, step.observations)
        self.ages[row] = step.ages
        self.actions[row] = step.actions
        self.rewards[row] = step.rewards if reward_scale == 1 else step.rewards * reward_scale
        self.flags[row] = step.moved * (MOVED | ELIGIBLE * eligible) | step.terminated * TERMINATED
        self._write_masks(row, step.masks)
        if self.recurrent_state is not None:
            self.recurrent_state[row] = step.recurrent_state
        self.written += self.games

    def cut(self) -> None:
        """Makes final observations of the newest frames whose successors will never come."""
        flags = self.flags[self.row()]
        flags[flags & TERMINATED == 0] = 0

    def get_state(self) -> dict[str, Any]:
        filled = min(self.written, self.capacity)
        arrays = {name: getattr(self, name) for name in _ARRAYS if getattr(self, name) is not None}
        return {
            "games": self.games,
            "written": self.written,
            "arrays": map_leaves(lambda array: _in_pieces(array[:filled]), arrays),
        }

    @classmethod
    def from_state(cls, limit: int, state: dict[str, Any]) -> Store:
        """Uses up the state piece by piece, so that a large replay is never in memory twice."""
        store = cls.__new__(cls)
        store.games, store.written = state["games"], state["written"]
        store.capacity = limit // store.games * store.games

        def grow(pieces: list[NDArray[Any]]) -> NDArray[Any]:
            grown, end = store._allocate(pieces[0]), 0
            while pieces:
                piece = pieces.pop(0)
                grown[end : (end := end + len(piece))] = piece
            return grown

        for name in _ARRAYS:
            saved = state["arrays"].get(name)
            setattr(store, name, None if saved is None else map_leaves(grow, saved))
        return store

    def _allocate(self, rows: NDArray[Any]) -> NDArray[Any]:
        return np.zeros((self.capacity + 1, *rows.shape[1:]), rows.dtype)

    def _write_masks(self, row: slice, masks: Flags | None) -> None:
        """Masks are held as bits, set where an action is illegal, so that zeros forbid nothing."""
        if masks is not None:
            bits = np.packbits(~masks, axis=-1)
            if self.mask_bits is None:
                self.mask_bits = self._allocate(bits)
            self.mask_bits[row] = bits
        elif self.mask_bits is not None:
            self.mask_bits[row] = self.mask_bits[PADDING]


def _in_pieces(array: NDArray[Any]) -> list[NDArray[Any]]:
    """Views of 34 MB or more: large enough that freeing one gives its memory back to the system."""
    return np.array_split(array, max(1, array.nbytes // 34_000_000))


_ARRAYS = ("frames", "ages", "actions", "rewards", "flags", "mask_bits", "recurrent_state")
