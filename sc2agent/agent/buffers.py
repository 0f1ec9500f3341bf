"""A SequentialMemory's `observations`, `actions`, `rewards` and `terminals`, as views of the ring."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from sc2agent.core.errors import UsageError
from sc2agent.core.trees import row
from sc2agent.replay.slots import MOVED, TERMINATED

BUFFERS = ("observations", "actions", "rewards", "terminals")


def buffer(name: str) -> Any:
    return property(
        lambda memory: Buffer(memory, name),
        lambda memory, values: memory.replace_buffer(name, [*values]),
    )


def read_buffer(memory: Any, name: str) -> Iterator[Any]:
    return map(Buffer(memory, name).stored, range(memory.nb_entries))


class Buffer(Sequence[Any]):
    """It reads, assigns and appends as keras-rl's deque does, and is pickled as one."""

    def __init__(self, memory: Any, name: str) -> None:
        if memory.store and memory.store.games > 1:
            raise UsageError(
                f"memory.{name} lists one game's steps, and this memory holds "
                f"{memory.store.games} games. Use memory.sample, or pickle the memory itself."
            )
        self._memory, self._name, self.maxlen = memory, name, memory.limit

    def __len__(self) -> int:
        return self._memory.nb_entries + len(self._memory.loose[self._name])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index, count = range(len(self))[index], self._memory.nb_entries
        return (
            self.stored(index) if index < count else self._memory.loose[self._name][index - count]
        )

    def __setitem__(self, index: int, value: Any) -> None:
        if self._name in ("actions", "rewards"):
            getattr(self._memory.store, self._name)[self._position(index)] = value
        else:
            values = list(self)
            values[index] = value
            self._memory.replace_buffer(self._name, values)

    def append(self, value: Any) -> None:
        self._memory.loose[self._name].append(value)
        self._memory.store_loose()

    def clear(self) -> None:
        self._memory.replace_buffer(self._name, [])

    def __reduce__(self) -> Any:
        return deque, (list(self), self.maxlen)

    def stored(self, index: int) -> Any:
        store, position = self._memory.store, self._position(index)
        if self._name == "observations":
            return row(store.frames, position)
        if self._name != "terminals":
            return getattr(store, self._name)[position].item()
        flags, is_newest = store.flags[position], index == self._memory.nb_entries - 1
        is_cut = not is_newest and not store.flags[self._position(index + 1)] & MOVED
        return bool(flags & TERMINATED or (flags & MOVED and is_cut))

    def _position(self, index: int) -> int:
        store, count = self._memory.store, self._memory.nb_entries
        return (store.written - count + range(count)[index]) % store.capacity
