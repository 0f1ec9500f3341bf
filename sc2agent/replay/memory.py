"""SequentialMemory: keras-rl's replay, holding many games and serving whole batches."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.rng import stream_from_seed
from sc2agent.core.trees import Tree, map_leaves, row, stack
from sc2agent.replay import slots as ring
from sc2agent.replay.limits import check_long_enough
from sc2agent.replay.samplers import UniformSampler
from sc2agent.replay.slots import Slots
from sc2agent.replay.store import Moment, Store


class Experience(NamedTuple):
    state0: Any
    action: int
    reward: float
    state1: Any
    terminal1: bool


class Recipe(NamedTuple):
    """What the learner wants in a sample."""

    count: int  # type: ignore[assignment]
    """Transitions or, for a recurrent network, sequences."""
    gamma: float
    n_step: int = 1
    sequence_length: int = 0
    """Trained steps per sequence; 0 for a network with no state."""
    burn_in: int = 0


class Sample(NamedTuple):
    """Time comes first. Without recurrence there are two times: the start, and the bootstrap."""

    slots: Slots
    states: Tree
    """Windows, as `[time, count, window, ...]`."""
    table: NDArray[np.float32]
    """The rows named in `slots`, as `[5, trained steps, count]`."""
    illegal_bits: NDArray[np.uint8] | None
    """Packed action masks, as `[time, count, bytes]`."""
    continues: NDArray[np.bool_] | None = None
    """False where an episode begins, as `[time, count]`."""
    recurrent_state: NDArray[np.float32] | None = None


class SequentialMemory:
    """Holds the last `limit` frames. A state is `window_length` of them, oldest first."""

    def __init__(
        self,
        limit: int,
        *,
        window_length: int = 1,
        ignore_episode_boundaries: bool = False,
        sampler: UniformSampler | None = None,
    ) -> None:
        self.window_length = check_count("window_length", window_length)
        self.limit = check_count("The memory's limit", limit, low=self.window_length + 2)
        self.ignore_episode_boundaries = ignore_episode_boundaries
        self.sampler = sampler or UniformSampler()
        self.store: Store | None = None
        self._stream = np.array([stream_from_seed(None)])

    @property
    def nb_entries(self) -> int:
        return min(self.store.written, self.store.capacity) if self.store else 0

    @property
    def nb_moments(self) -> int:
        """How many times `add` has been called."""
        return self.store.written // self.store.games if self.store else 0

    def seed(self, seed: int) -> None:
        self._stream[0] = stream_from_seed(seed)

    def reserve(self, example: Moment, recipe: Recipe) -> Store:
        """Makes room for moments like the example, or says why there is none."""
        later_steps = recipe.burn_in + recipe.sequence_length + recipe.n_step
        check_long_enough(self.limit, len(example.actions), self.window_length, later_steps)
        self.store = self.store or Store(self.limit, example)
        return self.store

    def add(self, moment: Moment, eligible: bool = True) -> None:
        store = self.store or self.reserve(moment, Recipe(1, 1.0))
        store.add(moment, eligible)
        self.sampler.added(store)

    def cut(self) -> None:
        """Ends the open episodes, so that nothing joins them to what is added next."""
        if self.store:
            self.store.cut()

    def draw(self, recipe: Recipe) -> Sample | None:
        """A sample for one update, or None while no whole transition is stored."""
        if not self.store or not self.store.written:
            return None
        history = self.window_length - 1 + recipe.burn_in
        slots, weights = self.sampler.draw(self.store, recipe.count, history, self._stream)
        if not len(slots):
            return None
        sample = self._gather(self.store, slots, recipe)
        if weights is not None:
            sample.table[ring.WEIGHT] *= weights
        return sample

    def learned(self, slots: Slots, errors: NDArray[Any]) -> None:
        assert self.store
        self.sampler.learned(self.store, slots, errors)

    def _gather(self, store: Store, slots: Slots, recipe: Recipe) -> Sample:
        trained = slots
        if recipe.sequence_length:
            steps = np.arange(-recipe.burn_in, recipe.sequence_length + recipe.n_step)
            shown = (slots + store.games * steps[:, None]).ravel()
            trained = shown[recipe.burn_in * len(slots) : -recipe.n_step * len(slots)]
        table = ring.n_step_table(
            trained, store.flags, store.actions, store.rewards, store.extent, recipe.n_step,
            recipe.gamma,
        )  # fmt: skip
        if not recipe.sequence_length:
            shown = np.concatenate((slots, slots + store.games * table[ring.SPAN].astype(np.int64)))
        positions = self._windows(store, shown).reshape(-1, len(slots), self.window_length)
        newest = positions[..., -1]
        sample = Sample(
            slots,
            map_leaves(lambda frames: frames.take(positions, axis=0), store.frames),
            table.reshape(len(table), -1, len(slots)),
            None if store.mask_bits is None else store.mask_bits.take(newest, axis=0),
        )
        if store.recurrent_state is None:
            return sample
        return sample._replace(
            continues=store.ages[newest] > 0, recurrent_state=store.recurrent_state[newest[0]]
        )

    def _windows(self, store: Store, slots: Slots) -> Slots:
        within_episode = not self.ignore_episode_boundaries
        return ring.window_positions(
            slots, store.ages, store.extent, self.window_length, within_episode
        )

    # keras-rl's interface, for one game.

    def append(
        self, observation: Any, action: int, reward: float, terminal: bool, training: bool = True
    ) -> None:
        """Stores a step. The entry after a terminal one is that episode's final observation."""
        if training:
            age, final = self._next_entry()
            columns = ([age], [action], [reward], [not final], [bool(terminal) and not final])
            ages, actions, rewards, moved, terminated = map(np.array, columns)
            self.add(Moment(stack([observation]), ages, actions, rewards, moved, terminated))

    def sample(self, batch_size: int, batch_idxs: Any = None) -> list[Experience]:
        """Single transitions. `batch_idxs` picks them by entry, counted from the oldest."""
        recipe = Recipe(batch_size, gamma=1.0)
        sample = self.draw(recipe)
        if sample is None or self.store is None:
            raise UsageError("The memory holds no whole transition yet. Append more steps first.")
        if batch_idxs is not None:
            slots = np.array(batch_idxs, np.int64) + self.store.written - self.nb_entries
            extent, history = self.store.extent, self.window_length - 1
            usable = [ring.can_draw(slot, self.store.flags, extent, history) for slot in slots]
            sample = self._gather(self.store, np.where(usable, slots, sample.slots), recipe)
        starts, ends = row(sample.states, 0), row(sample.states, 1)
        actions, returns, discounts = sample.table[: ring.WEIGHT, 0].tolist()
        return [
            Experience(row(starts, i), int(actions[i]), returns[i], row(ends, i), not discounts[i])
            for i in range(batch_size)
        ]

    def get_recent_state(self, current_observation: Any) -> Any:
        """The window that would end at this observation if it were appended next."""
        newest = stack([current_observation])
        earlier = self.window_length - 1
        if not self.store:
            return map_leaves(lambda new: np.concatenate([new * 0] * earlier + [new]), newest)
        positions = self._windows(self.store, np.array([self.store.written - 1]))[0, 1:]
        if self._next_entry()[0] == 0 and not self.ignore_episode_boundaries:
            positions[:] = ring.PADDING
        return map_leaves(
            lambda frames, new: np.concatenate([frames[positions], new]), self.store.frames, newest
        )

    def _next_entry(self) -> tuple[int, bool]:
        """The age of the entry that `append` would store, and whether it is a final one."""
        if not self.store:
            return 0, False
        last = self.store.row().start
        flags = self.store.flags[last]
        age = int(self.store.ages[last]) + 1 if flags & ring.MOVED else 0
        return age, bool(flags & ring.TERMINATED)

    def get_config(self) -> dict[str, Any]:
        return {
            "limit": self.limit,
            "window_length": self.window_length,
            "ignore_episode_boundaries": self.ignore_episode_boundaries,
            "sampler": {"class_name": type(self.sampler).__name__} | self.sampler.get_config(),
        }

    def get_state(self) -> dict[str, Any]:
        """Views of the live arrays: write them out before adding more."""
        return {
            "store": self.store.get_state() if self.store else None,
            "sampler": self.sampler.get_state(),
            "stream": self._stream,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.store = state["store"] and Store.from_state(self.limit, state["store"])
        self.sampler.set_state(state["sampler"])
        self._stream[:] = state["stream"]
