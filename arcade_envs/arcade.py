"""What the three arcade games share: a record and a random stream per game, and their plumbing."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from sc2agent.core.errors import check_count, check_number
from sc2agent.core.game_batch import Actions, Flags, GameBatch, Outcome
from sc2agent.core.ram import check_fits_in_memory
from sc2agent.core.rng import stream_from_seed

type Record = Any  # one game's row of a structured array; kernels read its fields as attributes
type Records = NDArray[Any]
type Features = NDArray[np.float32]
type Result = tuple[float, bool, bool]  # reward, terminated, truncated


def settings_record(**values: float) -> Records:
    """Named numbers as a one-row structured array, which a kernel takes faster than a tuple."""
    fields = [(name, type(value)) for name, value in values.items()]
    return np.array([tuple(values.values())], fields)


def check_rewards(**rewards: float) -> dict[str, float]:
    return {name: check_number(name, reward, -(10**9), 10**9) for name, reward in rewards.items()}


def check_limit(name: str, limit: int | None) -> int:
    """A count at which an episode is cut short. None is a count that is never reached."""
    return sys.maxsize if limit is None else check_count(name, limit, high=10**15)


class ArcadeGames(GameBatch):
    """Games whose rules are three kernels, each taking `self.world` as its first arguments."""

    record: ClassVar[np.dtype[Any]]
    """One game's state. It has a `score` field."""
    restart_games: ClassVar[Callable[..., None]]
    step_games: ClassVar[Callable[..., None]]
    step_game: ClassVar[Callable[..., Result]]

    def __init__(self, num_games: int, max_episode_steps: int | None, settings: Records) -> None:
        super().__init__(num_games, max_episode_steps)
        self.records = np.zeros(self.num_games, self.record)
        self.streams = np.random.SeedSequence().generate_state(self.num_games, np.uint64)
        self.settings = settings
        self.world: tuple[NDArray[Any], ...] = (self.records, self.streams, settings)

    def _set_observation_space(self, space: spaces.Box | spaces.MultiBinary) -> None:
        self.observation_space = space
        self._batch_shape = (self.num_games, *space.shape)
        check_fits_in_memory(
            f"One observation of {self.num_games:,} games",
            math.prod(self._batch_shape) * np.dtype(space.dtype).itemsize,
            "Use fewer games or a smaller observation.",
        )

    def _blank_observations(self) -> NDArray[Any]:
        return np.empty(self._batch_shape, self.observation_space.dtype)

    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        for game, seed in enumerate(() if seeds is None else seeds):
            if which[game] and seed is not None:
                self.streams[game] = stream_from_seed(seed)
        self.restart_games(*self.world, which)

    def _step(self, actions: Actions, active: Flags) -> Outcome:
        count = self.num_games
        reward, ended, cut_short = np.zeros(count), np.zeros(count, bool), np.zeros(count, bool)
        self.step_games(*self.world, actions, active, reward, ended, cut_short)
        return Outcome(reward, ended, cut_short)

    def step_alone(self, action: int) -> Result:
        """`step` for a batch of one, without the arrays, which cost far more than the rules."""
        reward, terminated, truncated = self.step_game(*self.world, 0, action)
        self.episode_steps[0] = steps = self.episode_steps.item() + 1
        out_of_time = self.max_episode_steps is not None and steps >= self.max_episode_steps
        return reward, terminated, truncated or (out_of_time and not terminated)

    def score_alone(self) -> float:
        return float(self.records["score"].item())

    def scores(self) -> NDArray[np.float64]:
        return self.records["score"].astype(np.float64)

    def state_arrays(self) -> dict[str, NDArray[Any]]:
        fields = {name: self.records[name] for name in self.record.names or ()}
        return fields | {"streams": self.streams}
