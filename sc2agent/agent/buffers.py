"""A SequentialMemory's four buffers, as views of the ring.

They can be read, changed, pickled and assigned, directly or through their `data`. Reading and
appending are quick. Removing an entry, or changing an observation or a terminal, stores the whole
memory again.
"""

from collections import deque
from collections.abc import Iterator, MutableSequence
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


def count_stored(memory: Any) -> int:
    """Not by `nb_entries`, which subclasses work out from the buffers."""
    return min(memory.store.written, memory.store.capacity) if memory.store else 0


def read_buffer(memory: Any, name: str) -> Iterator[Any]:
    return map(Buffer(memory, name).stored, range(count_stored(memory)))


class Buffer(MutableSequence[Any]):
    """It reads, assigns and appends as keras-rl's deque does, and is pickled as one."""

    # The insides of the RingBuffer of early keras-rl, by which programs save and load a memory.
    data = property(list, lambda self, values: self._memory.replace_buffer(self._name, [*values]))
    length = property(len, lambda self, length: None)
    start = property(lambda self: 0, lambda self, start: None)

    def __init__(self, memory: Any, name: str) -> None:
        if memory.store and memory.store.games > 1:
            raise UsageError(
                f"memory.{name} lists one game's steps, and this memory holds "
                f"{memory.store.games} games. Use memory.sample, or pickle the memory itself."
            )
        self._memory, self._name, self.maxlen = memory, name, memory.limit

    def __len__(self) -> int:
        return count_stored(self._memory) + len(self._memory.loose[self._name])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index, count = range(len(self))[index], count_stored(self._memory)
        return (
            self.stored(index) if index < count else self._memory.loose[self._name][index - count]
        )

    def __setitem__(self, index: Any, value: Any) -> None:
        if self._name in ("actions", "rewards") and not self._memory.loose[self._name]:
            getattr(self._memory.store, self._name)[self._position(index)] = value
        else:
            self._change("__setitem__", index, value)

    def __delitem__(self, index: Any) -> None:
        self._change("__delitem__", index)

    def insert(self, index: int, value: Any) -> None:
        self._change("insert", index, value)

    def popleft(self) -> Any:
        return self.pop(0)

    def _change(self, method: str, *arguments: Any) -> None:
        getattr(values := list(self), method)(*arguments)
        self.data = values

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
        flags, is_newest = store.flags[position], index == count_stored(self._memory) - 1
        is_cut = not is_newest and not store.flags[self._position(index + 1)] & MOVED
        return bool(flags & TERMINATED or (flags & MOVED and is_cut))

    def _position(self, index: int) -> int:
        store, count = self._memory.store, count_stored(self._memory)
        return (store.written - count + range(count)[index]) % store.capacity
