"""Replay: steps go into a ring, and batches are gathered from it by index."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import check_count
from sc2agent.core.ram import Needs
from sc2agent.core.rng import stream_from_seed
from sc2agent.core.step import Step
from sc2agent.core.trees import map_leaves
from sc2agent.replay import slots as ring
from sc2agent.replay.batch import Batch
from sc2agent.replay.samplers import UniformSampler
from sc2agent.replay.sizing import bytes_of_frame, check_long_enough, replay_needs
from sc2agent.replay.slots import Slots
from sc2agent.replay.store import Store


class Request(NamedTuple):
    """What a rule wants in a batch."""

    size: int
    """Transitions or, for a recurrent network, sequences."""
    gamma: float
    n_step: int = 1
    """With 0 the batch has no times for bootstraps, and no returns."""
    sequence_length: int = 0
    """Trained steps per sequence; 0 for a network with no state."""
    burn_in: int = 0


class Replay:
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

    def seed(self, seed: int) -> None:
        self._stream[0] = stream_from_seed(seed)

    def needs(self, example: Step, request: Request) -> Needs:
        """The memory that it has yet to take for such steps. Refuses a limit too low to serve."""
        later_steps = request.burn_in + request.sequence_length + request.n_step
        check_long_enough(self.limit, len(example.ages), self.window_length, later_steps)
        return replay_needs(self.limit - self.nb_entries, bytes_of_frame(example))

    def add_step(self, step: Step, interval: int = 1, reward_scale: float = 1) -> None:
        """Only every `interval`-th step may be drawn."""
        store = self.store = self.store or Store(self.limit, step)
        store.add(step, store.written // store.games % interval == 0, reward_scale)
        self.sampler.added(store)

    def cut(self) -> None:
        """Ends the open episodes, so that nothing joins them to what is added next."""
        if self.store:
            self.store.cut()

    def draw_batch(self, request: Request) -> Batch | None:
        """A batch for one update, or None while no whole transition is stored."""
        if not self.store or not self.store.written:
            return None
        history = self.window_length - 1 + request.burn_in
        slots, weights = self.sampler.draw(self.store, request.size, history, self._stream)
        if not len(slots):
            return None
        batch = self.gather(slots, request)
        if weights is not None:
            batch.weights *= weights
        return batch

    def learned(self, batch: Batch, errors: NDArray[Any]) -> None:
        """Hears the error of each of a batch's trained steps."""
        if self.store and batch.slots is not None:
            self.sampler.learned(self.store, batch.slots, errors)

    def gather(self, slots: Slots, request: Request) -> Batch:
        """The transitions, or the sequences, whose first trained step is at each slot."""
        store, (_, gamma, n_step, length, burn_in) = self.store, request
        assert store
        trained = slots
        if length:
            shown = (slots + store.games * np.arange(-burn_in, length + n_step)[:, None]).ravel()
            trained = shown[burn_in * len(slots) :][: length * len(slots)]
        returns, discounts, spans = ring.n_step_returns(
            trained, store.flags, store.rewards, store.extent, n_step, gamma
        )
        if not length:
            shown = np.concatenate((slots, slots + store.games * spans)) if n_step else slots
        positions = ring.window_positions(
            shown, store.ages, store.extent, self.window_length, not self.ignore_episode_boundaries
        ).reshape(-1, len(slots), self.window_length)
        newest, shape = positions[..., -1], (-1, len(slots))
        batch = Batch(
            map_leaves(lambda frames: frames.take(positions, axis=0), store.frames),
            None if store.mask_bits is None else store.mask_bits.take(newest, axis=0),
            store.actions.take(trained.reshape(shape) % store.capacity, axis=0),
            returns.reshape(shape),
            discounts.reshape(shape),
            (spans > 0).astype(np.float32).reshape(shape),
            slots=slots,
        )
        if store.recurrent_state is not None:
            batch.spans, batch.continues = spans.reshape(shape), store.ages[newest] > 0
            batch.recurrent_state, batch.burn_in = store.recurrent_state[newest[0]], burn_in
        return batch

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
