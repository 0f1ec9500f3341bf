"""keras-rl's memories: `SequentialMemory` over our replay, and `Memory` for one of your own.

A subclass may override `append`, `sample`, `get_recent_state` and `nb_entries`, and use
`recent_observations`, `recent_terminals` and the four buffers. Its own `sample` gives single steps,
so it cannot serve `n_step` above 1 or a recurrent state. One that stores steps itself gets no
masks, and sees a timeout as terminal.
"""

import dataclasses
import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from sc2agent.agent.buffers import BUFFERS, buffer, count_stored, read_buffer
from sc2agent.agent.states import as_windows, frames_of
from sc2agent.core.errors import UsageError
from sc2agent.core.processor import overrides
from sc2agent.core.ram import Needs
from sc2agent.core.step import Step
from sc2agent.core.trees import map_leaves, row, stack
from sc2agent.replay import slots as ring
from sc2agent.replay.batch import Batch
from sc2agent.replay.replay import Replay, Request


class Experience(NamedTuple):
    state0: Any
    action: int
    reward: float
    state1: Any
    terminal1: bool


class _Masked(Experience):
    """It carries its masks unseen, so that they survive a `sample` of the user's."""

    illegal_bits: Any

    def _replace(self, **changes: Any) -> Any:
        changed = super()._replace(**changes)
        changed.illegal_bits = self.illegal_bits
        return changed


class RingBuffer(deque[Any]):
    data, length = property(lambda self: self), property(len)

    def __init__(self, maxlen: int) -> None:
        super().__init__(maxlen=maxlen)

    def __reduce__(self) -> Any:
        return type(self), (self.maxlen,), None, iter(self)


def sample_batch_indexes(low: int, high: int, size: int) -> list[int]:
    """From `low` up to `high`, with no repeats unless there are too few."""
    indexes = range(low, high)
    return random.sample(indexes, size) if len(indexes) >= size else random.choices(indexes, k=size)


def zeroed_observation(observation: Any) -> Any:
    return row(map_leaves(np.zeros_like, stack([observation])), 0)


class Memory:
    """Subclass it with `append`, which must call this one, and `sample`."""

    _appending: tuple[Step, bool, Callable[[Step], None]] | None = None

    def __init__(self, window_length: int, ignore_episode_boundaries: bool = False) -> None:
        self.window_length, self.ignore_episode_boundaries = (
            window_length,
            ignore_episode_boundaries,
        )
        self.recent_observations: deque[Any] = deque(maxlen=window_length)
        self.recent_terminals: deque[bool] = deque(maxlen=window_length)

    def append(
        self, observation: Any, action: int, reward: float, terminal: bool, training: bool = True
    ) -> None:
        """The entry after a terminal one is that episode's final observation."""
        self.recent_observations.append(observation)
        self.recent_terminals.append(terminal)

    def sample(self, batch_size: int, batch_idxs: Any = None) -> list[Experience]:
        raise NotImplementedError("A memory must define sample(batch_size).")

    def get_recent_state(self, current_observation: Any) -> Any:
        """The window that would end at this observation if it were appended next."""
        frames, ended = [current_observation], [False, *self.recent_terminals]
        for back in range(1, min(self.window_length, len(ended))):
            if ended[-back - 1] and not self.ignore_episode_boundaries:
                break
            frames.insert(0, self.recent_observations[-back])
        return [zeroed_observation(current_observation)] * (
            self.window_length - len(frames)
        ) + frames

    def get_config(self) -> dict[str, Any]:
        names = ("window_length", "ignore_episode_boundaries")
        return {name: getattr(self, name) for name in names}

    # What the agent asks of it.

    def own_step_methods(self) -> list[str]:
        """Those that the user has written, and that must be called at every step."""
        base = SequentialMemory if isinstance(self, SequentialMemory) else Memory
        return [name for name in ("append", "get_recent_state") if overrides(self, base, name)]

    @contextmanager
    def appending(
        self, step: Step, is_timeout: bool, store: Callable[[Step], None]
    ) -> Iterator[None]:
        """Tells the next `append` what its arguments cannot: masks, recurrent state, timeouts."""
        self._appending = step, is_timeout, store
        try:
            yield
        finally:
            self._appending = None

    def draw_batch(self, request: Request) -> Batch | None:
        """Through the user's `sample`."""
        if request.n_step > 1 or request.sequence_length:
            raise UsageError(
                "A memory's own sample gives single steps. Use n_step=1, and no recurrent state."
            )
        drawn: list[Any] = list(self.sample(request.size))
        states = [[getattr(each, name) for each in drawn] for name in ("state0", "state1")]
        actions, rewards, ended = np.array([(e.action, e.reward, e.terminal1) for e in drawn]).T
        bits: list[Any] = [getattr(each, "illegal_bits", None) for each in drawn]
        return Batch(
            stack([as_windows(each) for each in states]),
            None if any(each is None for each in bits) else np.stack(bits, axis=1),
            actions.astype(np.int32)[None],
            *np.array(
                [[rewards], [request.gamma * (1 - ended)], [np.ones(len(drawn))]], np.float32
            ),
        )

    def needs(self, example: Step, request: Request) -> Needs:
        return {}

    def seed(self, seed: int) -> None: ...
    def cut(self) -> None: ...
    def learned(self, batch: Batch, errors: Any) -> None: ...

    def get_state(self) -> dict[str, Any]:
        raise UsageError(f"Give {type(self).__name__} get_state and set_state to checkpoint it.")


class SequentialMemory(Replay, Memory):
    """Holds the last `limit` frames, of one game or many."""

    observations, actions, rewards, terminals = map(buffer, BUFFERS)

    def __init__(self, limit: int, window_length: int = 1, **options: Any) -> None:
        Replay.__init__(self, limit, window_length=window_length, **options)
        Memory.__init__(self, self.window_length, self.ignore_episode_boundaries)
        self.loose: dict[str, deque[Any]] = {name: deque() for name in BUFFERS}
        """Entries that only some of the four buffers have been given so far."""

    def append(
        self, observation: Any, action: int, reward: float, terminal: bool, training: bool = True
    ) -> None:
        Memory.append(self, observation, action, reward, terminal)
        if training:
            self.store_entry(observation, action, reward, terminal)

    def store_entry(self, observation: Any, action: int, reward: float, terminal: bool) -> None:
        step, is_timeout, store = self._appending or (self._next_entry(), False, self.add_step)
        self._appending = None
        store(
            dataclasses.replace(
                step,
                observations=stack([observation]),
                actions=np.array([action]).ravel(),
                rewards=np.array([reward], float).ravel(),
                terminated=step.moved & (bool(terminal) and not is_timeout),
            )
        )

    def replace_buffer(self, name: str, values: Sequence[Any]) -> None:
        """Stores everything anew. Until all four have one length, they wait in `loose`."""
        held = {each: [*read_buffer(self, each), *self.loose[each]] for each in BUFFERS}
        if len(values) != len(held[name]) or not all(map(_same, values, held[name], strict=True)):
            self.store, self.sampler = None, type(self.sampler)(**self.sampler.get_config())
            self.loose = {each: deque(values if each == name else held[each]) for each in BUFFERS}
            if len(set(map(len, self.loose.values()))) == 1:
                self.store_loose()

    def store_loose(self) -> None:
        while all(self.loose.values()):
            self.store_entry(*(self.loose[name].popleft() for name in BUFFERS))

    def draw_batch(self, request: Request) -> Batch | None:
        if not overrides(self, SequentialMemory, "sample"):
            return Replay.draw_batch(self, request)
        # With nothing in the ring, the user's `append` keeps the steps somewhere else.
        is_early = self.store and count_stored(self) < self.window_length + 2
        is_empty = not self.store and not self.own_step_methods()
        return None if is_early or is_empty else Memory.draw_batch(self, request)

    def sample(self, batch_size: int, batch_idxs: Any = None) -> list[Experience]:
        """Single transitions. `batch_idxs` picks them by entry, counted from the oldest."""
        request = Request(batch_size, gamma=1.0)
        batch = Replay.draw_batch(self, request)
        if batch is None or self.store is None:
            raise UsageError("The memory holds no whole transition yet. Append more steps first.")
        if batch_idxs is not None:
            slots = np.array(batch_idxs, np.int64) + self.store.written - count_stored(self)
            extent, history = self.store.extent, self.window_length - 1
            usable = [ring.can_draw(slot, self.store.flags, extent, history) for slot in slots]
            batch = self.gather(np.where(usable, slots, batch.slots), request)
        starts, ends, drawn = row(batch.windows, 0), row(batch.windows, 1), []
        columns = (each[0].tolist() for each in (batch.actions, batch.returns, batch.discounts))
        for index, (action, reward, discount) in enumerate(zip(*columns, strict=True)):
            start, end = frames_of(row(starts, index)), frames_of(row(ends, index))
            drawn.append(_Masked(start, action, reward, end, not discount))
            bits = batch.illegal_bits
            drawn[-1].illegal_bits = None if bits is None else bits[:, index]
        return list(drawn)

    def _next_entry(self) -> Step:
        """By keras-rl's convention: after a terminal entry comes a final observation."""
        age, flags = 0, 0
        if self.store:
            flags = self.store.flags[last := self.store.row().start]
            age = int(self.store.ages[last]) + 1 if flags & ring.MOVED else 0
        moved = np.array([not flags & ring.TERMINATED])
        return Step(None, None, np.array([age]), moved, moved=moved)


def _same(first: Any, second: Any) -> bool:
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True
