"""keras-rl's hooks on the one loop. Those that run for each game cost time only when used.

They need Python for each game, so HookedPort is chosen only if a processor or callback overrides
one. If a subclass overrides `forward` or `backward`, `manual.ThroughMethods` takes the place of the
actor and the learner. No part of the loop holds the agent. That adapter, policies and callbacks do,
because keras-rl promises it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.agent.callbacks import CallbackList, Logs
from sc2agent.core.errors import UsageError
from sc2agent.core.from_gymnasium import SerialGames, stack_masks
from sc2agent.core.game_batch import Actions, Flags, GameBatch, Outcome
from sc2agent.core.processor import BatchProcessor, Processor, overrides
from sc2agent.core.step import Episode, Step
from sc2agent.core.trees import Tree, row, stack
from sc2agent.learning.actor import Actor
from sc2agent.learning.driver import Driver
from sc2agent.learning.loop import Learns, Loop
from sc2agent.learning.ports import Port
from sc2agent.learning.progress import Progress

_STEP_HOOKS = ("process_step", "process_observation", "process_reward", "process_info")


def has_step_hooks(processor: Processor | None) -> bool:
    base = BatchProcessor if isinstance(processor, BatchProcessor) else Processor
    return overrides(processor, base, "process_action", *_STEP_HOOKS)


def open_port(
    games: GameBatch, processor: Processor | None, callbacks: CallbackList | None = None
) -> Port:
    callbacks = callbacks or CallbackList()
    if has_step_hooks(processor) or callbacks.watch_steps:
        return HookedPort(games, processor, callbacks)
    return AnnouncingPort(games, processor, callbacks)


class AnnouncingPort(Port):
    def __init__(self, games: GameBatch, processor: Processor | None, callbacks: CallbackList):
        super().__init__(games, processor)
        self._callbacks = callbacks

    def announce(self, episodes: Sequence[int]) -> None:
        for number in episodes:
            self._callbacks.dispatch("on_episode_begin", number, {})


class HookedPort(AnnouncingPort):
    """keras-rl's way: each hook once per game and step, in its order."""

    is_hooked = True

    def __init__(self, games: GameBatch, processor: Processor | None, callbacks: CallbackList):
        super().__init__(games, processor, callbacks)
        self.observations: list[Any] = [None] * games.num_games
        self.actions: list[Any] = [0] * games.num_games
        self.infos: list[dict[str, Any]] = [{} for _ in range(games.num_games)]
        self._masks: dict[int, Any] = {}
        """Those that the processor has put in an info."""
        self._odd_rewards: dict[int, Any] = {}
        if isinstance(games, SerialGames) and overrides(
            processor, Processor, "process_step", "process_reward"
        ):
            games.odd_rewards = self._odd_rewards

    def reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        self.games.reset(which, seeds)
        chosen = which.nonzero()[0].tolist()
        for game, (observation, _) in zip(chosen, self.games.one_by_one(chosen), strict=True):
            self._keep(game, self.processor.process_observation(observation))
            self._masks.pop(game, None)

    def translate(self, actions: Actions, which: Flags) -> Any:
        for game in which.nonzero()[0].tolist():
            self.actions[game] = self.processor.process_action(actions[game].tolist())
            self.infos[game] = {}
        if not overrides(self.processor, Processor, "process_action"):
            return actions
        if isinstance(self.games, SerialGames) or not self.games.can_pause:
            return self.actions
        if not all(map(self.games.action_space.contains, self.actions)):
            raise UsageError(
                f"process_action gave {self.actions}, and the game takes {self.games.action_space}."
            )
        return np.array(self.actions, np.int64)

    def step(self, actions: Any, which: Flags) -> tuple[Outcome, NDArray[np.float64]]:
        chosen = which.nonzero()[0].tolist()
        for game in chosen:
            self._callbacks.dispatch("on_action_begin", self.actions[game], {})
        outcome = self.games.step(actions, which)
        rewards = np.zeros(self.games.num_games)
        for game, (observation, info) in zip(chosen, self.games.one_by_one(chosen), strict=True):
            ended = bool(outcome.terminated[game] or outcome.truncated[game])
            own_mask = info.get("action_mask")
            observation, rewards[game : game + 1], done, info = self.processor.process_step(
                observation, self._odd_rewards.get(game, float(outcome.reward[game])), ended, info
            )
            if game in self._odd_rewards:  # It has no number of its own to be scored by.
                outcome.reward[game] = rewards[game]
                del self._odd_rewards[game]
            self._keep(game, observation)
            if bool(done) != ended:
                outcome.terminated[game], outcome.truncated[game] = done, False
            self._masks.pop(game, None)
            if (mask := info.get("action_mask", own_mask)) is not own_mask:
                self._masks[game] = np.array(mask)
            _accumulate(self.infos[game], info)
            self._callbacks.dispatch("on_action_end", self.actions[game], {})
        return outcome, rewards

    def _keep(self, game: int, observation: Any) -> None:
        """A copy, since one processor may serve every game from one array of its own."""
        is_array = isinstance(observation, np.ndarray | dict)
        self.observations[game] = row(stack([observation]), 0) if is_array else observation

    def observe(self) -> Tree:
        return stack(self.observations)

    def action_masks(self) -> Flags | None:
        own = self.games.action_masks()
        if not self._masks:
            return own
        games = range(self.games.num_games)
        return stack_masks([self._masks.get(i, None if own is None else own[i]) for i in games])

    def restore(self, observations: Tree) -> None:
        self.observations = [row(observations, game) for game in range(self.games.num_games)]


def _accumulate(total: dict[str, Any], info: Mapping[str, Any]) -> None:
    """Sums numbers over the repeats of an action. Anything else keeps its latest value."""
    for key, value in info.items():
        summable = isinstance(value, Real) and isinstance(total.get(key), Real)
        total[key] = total[key] + value if summable else value


class CallbackLoop(Loop):
    """The loop, telling callbacks what happens. With a learner it also counts the steps."""

    def __init__(
        self,
        driver: Driver,
        actor: Actor,
        callbacks: CallbackList,
        learner: Learns | None = None,
        progress: Progress | None = None,
        step_logs: Callable[[Step], Logs] = lambda step: {},
    ) -> None:
        super().__init__(driver, actor, learner)
        self.callbacks, self._progress, self._step_logs = callbacks, progress, step_logs
        self.last_step = 0
        """Where `fit` ends."""
        self.cleanup = ExitStack()
        """For what callbacks must undo when it does, however it does."""

    @contextmanager
    def running(self) -> Iterator[None]:
        """Callbacks hear of an abnormal end as `did_abort`; the exception then goes on."""
        self.callbacks.dispatch("on_train_begin", {})
        did_abort = True
        try:
            yield
            did_abort = False
        finally:
            self.callbacks.dispatch("on_train_end", {"did_abort": did_abort})
            self.callbacks.dispatch("on_finish", did_abort)

    def tick(self) -> Step:
        dispatch, progress = self.callbacks.dispatch, self._progress
        count = progress.step if progress else 0
        if self.callbacks.watch_steps:
            coming = self.driver.look()
            for age in coming.ages[coming.active].tolist():
                dispatch("on_step_begin", age, {})
        step = super().tick()
        if self.callbacks.watch_steps:
            self._report_steps(step)
        if progress:
            moves = int(np.count_nonzero(step.moved))
            progress.step, count = progress.step + moves, count + moves
        if step.episodes:
            self.actor.close_episodes(self.driver.look)
        dispatch("on_move", step.actions, step.moved)
        self.report_episodes(step.episodes)
        if progress and count != progress.step >= self.callbacks.params["nb_steps"]:
            progress.step = self.last_step = count  # keras-rl's way to stop: a callback's jump.
        dispatch("on_progress")
        dispatch("on_rest")
        return step

    def report_episodes(self, episodes: Sequence[Episode]) -> None:
        for episode in episodes:
            self.callbacks.dispatch("on_score", episode)
            logs: Logs = {"episode_reward": episode.reward}
            if self._progress:
                logs |= {"nb_episode_steps": episode.length, "nb_steps": self._progress.step}
            else:
                logs["nb_steps"] = episode.length
            self.callbacks.dispatch("on_episode_end", episode.number, logs)

    def _report_steps(self, step: Step) -> None:
        port, shared = self.driver.port, self._step_logs(step)
        assert isinstance(port, HookedPort)
        for game in step.moved.nonzero()[0].tolist():
            logs = {
                "action": port.actions[game],
                "observation": port.observations[game],
                "reward": float(step.rewards[game]),
                "episode": int(self.driver.numbers[game]),
                "info": port.infos[game],
            }
            self.callbacks.dispatch("on_step_end", int(step.ages[game]), logs | shared)
