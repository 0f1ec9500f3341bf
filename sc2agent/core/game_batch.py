"""What a batch of games offers: the one interface behind Env, VectorEnv and the agent's loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.trees import row

type Flags = NDArray[np.bool_]
type Actions = NDArray[np.int64]
type Observations = Any  # an array with a row per game, or a dict of them
type Script = Callable[[Observations, Flags | None, Flags], Actions]
"""Chooses actions from observations, action masks, and which games have just begun."""


class Outcome(NamedTuple):
    """One step's result, a row per game. Rows of games that did not move are zero."""

    reward: NDArray[np.float64]
    terminated: Flags
    truncated: Flags
    broken: Flags | None = None
    """Games that crashed: the step never happened and the episode has no score. Also truncated."""


class GameBatch(ABC):
    """N copies of one game. Nothing restarts by itself: the caller resets games that ended."""

    observation_space: spaces.Space[Any]
    """Of one game, like `action_space`."""
    action_space: Any
    """Discrete, or Orders. Then actions and masks have an axis of units after that of games."""
    render_fps: float = 30
    rules_version = 1
    """Rises when scores or saved states stop being comparable with those of earlier releases."""
    engine_name = "arcade"
    """What produces the scores, as one word for files and tags."""
    engine_label = ""
    """The same for people, where a game has several engines."""
    can_pause = True
    """Whether `step` can leave some games where they are."""

    def __init__(self, num_games: int, max_episode_steps: int | None = None) -> None:
        self.num_games = check_count("The number of games", num_games, high=1 << 20)
        self.max_episode_steps = max_episode_steps
        if max_episode_steps is not None:
            self.max_episode_steps = check_count("max_episode_steps", max_episode_steps)
        self.episode_steps = np.zeros(self.num_games, np.int64)

    def describe_as(self, inner: GameBatch) -> None:
        """For a batch that stands for another."""
        for name in ("render_fps", "rules_version", "engine_name", "engine_label"):
            setattr(self, name, getattr(inner, name))

    def reset(self, which: Flags, seeds: Sequence[int | None] | None = None) -> None:
        """Begins an episode in the chosen games. A game with no seed continues its stream."""
        self.episode_steps[which] = 0
        self._reset(which, seeds)

    def step(self, actions: Actions, active: Flags) -> Outcome:
        """Moves the active games by one action each, and leaves the others untouched."""
        outcome = self._step(actions, active)
        self.episode_steps += active
        if self.max_episode_steps is not None:
            out_of_time = active & (self.episode_steps >= self.max_episode_steps)
            outcome.truncated[out_of_time & ~outcome.terminated] = True
        return outcome

    @abstractmethod
    def _reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None: ...

    @abstractmethod
    def _step(self, actions: Actions, active: Flags) -> Outcome:
        """The rules. Actions of active games are in range."""

    @abstractmethod
    def observe(self) -> Observations:
        """Every game's observation, in new arrays."""

    def one_by_one(self, games: Sequence[int]) -> list[tuple[Any, dict[str, Any]]]:
        """The observation and the info of each chosen game, as a single environment gives them."""
        observations, arrays = self.observe(), self.info_arrays()
        return [(row(observations, game), row(arrays, game)) for game in games]

    def info_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {"score": self.scores(), "action_mask": self.action_masks()}
        return {key: array for key, array in arrays.items() if array is not None}

    def action_masks(self) -> Flags | None:
        """Every game's legal actions in a new array, or None if all are always legal."""
        return None

    def scores(self) -> NDArray[np.float64] | None:
        """Each episode's score so far in a new array, or None if the return is the score."""
        return None

    def render(self, game: int) -> NDArray[np.uint8]:
        """A picture of one game, as height by width by RGB."""
        raise UsageError("This game cannot be drawn.")

    def scripted_policy(self) -> Script:
        """The hand-written baseline, for these games."""
        raise UsageError("This game has no scripted baseline. Use the random one.")

    def state_arrays(self) -> dict[str, NDArray[Any]] | None:
        """The live arrays that hold all of the games' state, or None if it is out of reach."""
        return None

    def get_state(self) -> dict[str, Any] | None:
        arrays = self.state_arrays()
        if arrays is None:
            return None
        return {"episode_steps": self.episode_steps.copy()} | {
            name: array.copy() for name, array in arrays.items()
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.episode_steps[:] = state["episode_steps"]
        for name, array in (self.state_arrays() or {}).items():
            array[...] = state[name]

    def close(self) -> None:  # noqa: B027
        """Releases what the games hold outside this process."""
