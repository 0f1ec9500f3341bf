"""Games seen through a processor: whole batches at once, or game by game through its hooks."""

import copy
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.from_gymnasium import SerialGames
from sc2agent.core.game_batch import Actions, Flags, GameBatch, Outcome
from sc2agent.core.processor import BatchProcessor, Processor, overrides
from sc2agent.core.trees import Tree, row, stack
from sc2agent.dqn.callbacks import CallbackList


class Port:
    """The fast way, with no Python per game."""

    def __init__(self, games: GameBatch, processor: Processor) -> None:
        self.games, self.processor = games, processor

    def reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        self.games.reset(which, seeds)

    def translate(self, actions: Actions, which: Flags) -> Any:
        """Begins a decision: from the network's action indices to what the games take."""
        return actions

    def step(self, actions: Any, which: Flags) -> tuple[Outcome, NDArray[np.float64]]:
        """The outcome with the game's own reward, and the reward to learn from."""
        outcome = self.games.step(actions, which)
        return outcome, outcome.reward

    def observe(self) -> Tree:
        if isinstance(self.processor, BatchProcessor):
            return self.processor.process_observations(self.games.observe())
        return self.games.observe()

    def restore(self, observations: Tree) -> None:
        """Hears what `observe` gave when a checkpoint was saved."""


class HookedPort(Port):
    """keras-rl's way: each hook once per game and step, in its order."""

    def __init__(self, games: GameBatch, processor: Processor, callbacks: CallbackList) -> None:
        super().__init__(games, processor)
        self._callbacks = callbacks
        self.observations: list[Any] = [None] * games.num_games
        self.actions: list[Any] = [0] * games.num_games
        self.infos: list[dict[str, Any]] = [{} for _ in range(games.num_games)]

    def reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        self.games.reset(which, seeds)
        for game, observation, _ in self._seen(which):
            self.observations[game] = self.processor.process_observation(observation)

    def translate(self, actions: Actions, which: Flags) -> Any:
        for game in which.nonzero()[0].tolist():
            self.actions[game] = self.processor.process_action(int(actions[game]))
            self.infos[game] = {}
        if not overrides(self.processor, Processor, "process_action"):
            return actions
        return self.actions if isinstance(self.games, SerialGames) else np.array(self.actions)

    def step(self, actions: Any, which: Flags) -> tuple[Outcome, NDArray[np.float64]]:
        for game in which.nonzero()[0].tolist():
            self._callbacks.dispatch("on_action_begin", self.actions[game], {})
        outcome = self.games.step(actions, which)
        rewards = np.zeros(self.games.num_games)
        for game, observation, info in self._seen(which):
            ended = bool(outcome.terminated[game] or outcome.truncated[game])
            self.observations[game], rewards[game], done, info = self.processor.process_step(
                observation, float(outcome.reward[game]), ended, info
            )
            if bool(done) != ended:
                outcome.terminated[game], outcome.truncated[game] = done, False
            _accumulate(self.infos[game], info)
            self._callbacks.dispatch("on_action_end", self.actions[game], {})
        return outcome, rewards

    def observe(self) -> Tree:
        return stack(self.observations)

    def restore(self, observations: Tree) -> None:
        self.observations = [row(observations, game) for game in range(self.games.num_games)]

    def _seen(self, which: Flags) -> list[tuple[int, Any, Any]]:
        """The chosen games, each with its raw observation and info."""
        games, chosen = self.games, which.nonzero()[0].tolist()
        if isinstance(games, SerialGames):
            return [(i, copy.deepcopy(games.observations[i]), games.infos[i]) for i in chosen]
        observations = games.observe()
        arrays = {"score": games.scores(), "action_mask": games.action_masks()}
        infos = {key: rows for key, rows in arrays.items() if rows is not None}
        return [(game, row(observations, game), row(infos, game)) for game in chosen]


def _accumulate(total: dict[str, Any], info: Mapping[str, Any]) -> None:
    """Sums numbers over the repeats of an action. Anything else keeps its latest value."""
    for key, value in info.items():
        summable = isinstance(value, Real) and isinstance(total.get(key), Real)
        total[key] = total[key] + value if summable else value


def open_port(games: GameBatch, processor: Processor | None, callbacks: CallbackList) -> Port:
    processor = processor or Processor()
    base = BatchProcessor if isinstance(processor, BatchProcessor) else Processor
    hooks = ("process_step", "process_observation", "process_reward", "process_info")
    if overrides(processor, base, "process_action", *hooks) or callbacks.watch_steps:
        return HookedPort(games, processor, callbacks)
    return Port(games, processor)
