"""Actors turn what the games show into actions: by a network, at random, or by a script."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.game_batch import Actions, Flags, GameBatch
from sc2agent.core.spaces import action_weights
from sc2agent.core.step import Step
from sc2agent.core.trees import Tree, map_leaves, row
from sc2agent.learning.policies import Choice
from sc2agent.learning.progress import Progress

type Predict = Callable[[Tree, Any], tuple[NDArray[np.float32], Any]]
"""From windows and a recurrent state to a number for each action, and the next state."""


class Actor:
    def act(self, step: Step) -> None:
        """Fills in the step's actions."""
        raise NotImplementedError

    def close_episodes(self, look: Callable[[], Step]) -> None:
        """Hears of an episode's end before callbacks do. `look` gives the final observations."""

    def get_state(self) -> dict[str, Any]:
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        """Takes back what `get_state` gave."""


def _choice(step: Step, nb_actions: int, rng: np.random.Generator, weights: Any) -> Choice:
    """It has a row for each game or, with an order for each unit, for each unit of each game."""
    first, legal = step.ages == 0, step.masks
    if legal is not None:
        # Resting games may have no legal action, and what they pick is ignored.
        legal = (legal.reshape(len(first), -1) | ~step.active[:, None]).reshape(-1, nb_actions)
        first = first if len(legal) == len(first) else first.repeat(len(legal) // len(first))
    return Choice((len(first), nb_actions), rng, legal, weights, first)


def _by_game(actions: Actions, step: Step) -> Actions:
    return actions if step.masks is None else actions.reshape(step.masks.shape[:-1])


class RandomActor(Actor):
    def __init__(self, games: GameBatch, rng: np.random.Generator) -> None:
        self._nb_actions = count_actions(games.action_space)
        self._rng, self._weights = rng, action_weights(games.action_space)

    def act(self, step: Step) -> None:
        choice = _choice(step, self._nb_actions, self._rng, self._weights)
        step.actions = _by_game(choice.random_actions(np.arange(choice.shape[0])), step)


class ScriptedActor(Actor):
    def __init__(self, games: GameBatch) -> None:
        self._script = games.scripted_policy()

    def act(self, step: Step) -> None:
        actions = self._script(step.observations, step.masks, step.ages == 0)
        step.actions = np.asarray(actions, np.int64)


class Windows:
    """Each game's latest frames, oldest first, with zeros before its episode's start."""

    def __init__(self, length: int, across_episodes: bool = False) -> None:
        self._length, self._across_episodes = length, across_episodes
        self.frames: Tree = None

    def slide(self, observations: Tree, first: Flags) -> Tree:
        if self._length == 1:
            self.frames = map_leaves(lambda new: new[:, None], observations)
            return self.frames

        def blank(new: NDArray[Any]) -> NDArray[Any]:
            return np.zeros((len(new), self._length, *new.shape[1:]), new.dtype)

        def slide(windows: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
            windows = np.concatenate([windows[:, 1:], new[:, None]], axis=1)
            if not self._across_episodes:
                windows[first, :-1] = 0
            return windows

        before = map_leaves(blank, observations) if self.frames is None else self.frames
        self.frames = map_leaves(slide, before, observations)
        return self.frames


class _Unfinished:
    """Which games the network must run on. In a test, a few often outlast the rest by far.

    A smaller batch costs a compilation, so it is taken only once enough rows have been wasted.
    """

    _WORTH_COMPILING, _SHRINKING = 20_000, 4

    def __init__(self) -> None:
        self._was_active: Flags | bool = True
        self._size = self._wasted = 0

    def rows(self, active: Flags) -> NDArray[np.intp] | None:
        """None for all. A game that rests for one step still has a final observation to value."""
        needed, self._was_active = active | self._was_active, active
        if (count := int(np.count_nonzero(needed))) == len(active):
            self._size = self._wasted = 0
            return None
        self._size = self._size if count <= self._size else len(active)
        self._wasted += self._size - count
        while self._wasted > self._WORTH_COMPILING and 0 < count <= self._size // self._SHRINKING:
            self._size //= self._SHRINKING
            self._wasted *= count <= self._size // self._SHRINKING
        return None if self._size == len(active) else np.argsort(~needed)[: self._size]


class NetworkActor(Actor):
    """Keeps each game's window and recurrent state, and runs the network at most once a step."""

    def __init__(
        self,
        predict: Predict,
        choose: Callable[[Choice], Actions],
        windows: Windows,
        progress: Progress,
        *,
        nb_actions: int,
        state_size: int = 0,
        weights: NDArray[Any] | None = None,
        always_predicts: bool = False,
        check: Callable[[Step, Tree], None] | None = None,
    ) -> None:
        """Unless it `always_predicts`, a wholly random choice skips the network.

        `check` is shown the first step and its windows.
        """
        self._predict, self._choose, self.windows, self._progress = (
            predict,
            choose,
            windows,
            progress,
        )
        self.nb_actions, self._state_size, self._weights = nb_actions, state_size, weights
        self._always_predicts, self._check = always_predicts or bool(state_size), check
        self._next_state: NDArray[np.float32] | None = None
        self._notes: dict[str, NDArray[Any]] = {}
        self._latest: Step | None = None
        self._unfinished = _Unfinished()

    @property
    def recent(self) -> tuple[Any, Any]:
        """What the first game showed at the latest choice, and the action chosen."""
        step = self._latest
        return (row(step.observations, 0), step.actions[0].tolist()) if step else (None, None)

    def act(self, step: Step) -> None:
        first = step.ages == 0
        self.windows.slide(step.observations, first)
        if self._state_size:
            blank = np.zeros((len(first), self._state_size))
            carried = blank if self._next_state is None else self._next_state
            step.recurrent_state = np.where(first[:, None], 0, carried).astype(np.float32)
        if self._check:
            self._check(step, self.windows.frames)
            self._check = None
        choice = _choice(step, self.nb_actions, self._progress.rng, self._weights)
        rows = self._unfinished.rows(step.active)
        choice.notes, choice.evaluate = self._notes, partial(self._run, step, rows)
        if self._always_predicts:
            _ = choice.q_values
        if step.active.any():
            step.actions, self._latest = _by_game(self._choose(choice), step), step
        else:
            step.actions = _by_game(np.zeros(choice.shape[0], np.int64), step)

    def _run(self, step: Step, rows: NDArray[np.intp] | None) -> NDArray[np.float32]:
        given = self.windows.frames, step.recurrent_state
        if rows is None:
            step.outputs, self._next_state = self._predict(*given)
        else:
            found = self._predict(*(each if each is None else row(each, rows) for each in given))
            step.outputs, self._next_state = (_spread(each, rows, len(step.ages)) for each in found)
        return step.outputs.reshape(-1, self.nb_actions)

    def get_state(self) -> dict[str, Any]:
        windows = self.windows.frames
        return {"windows": windows, "next_state": self._next_state, "notes": self._notes}

    def set_state(self, state: dict[str, Any]) -> None:
        self.windows.frames, self._next_state = state["windows"], state["next_state"]
        self._notes = state["notes"]


def _spread(found: Any, rows: NDArray[np.intp], count: int) -> Any:
    if found is None:
        return None
    spread = np.zeros((count, *found.shape[1:]), found.dtype)
    spread[rows] = found
    return spread
