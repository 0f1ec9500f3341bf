"""`forward` and `backward`: one step at a time, for users' own loops and subclasses."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from sc2agent.agent.memory import Memory
from sc2agent.core.errors import UsageError
from sc2agent.core.step import Step
from sc2agent.core.trees import row, stack
from sc2agent.learning.actor import Actor, NetworkActor
from sc2agent.learning.driver import check_masks
from sc2agent.learning.learner import Learner
from sc2agent.learning.progress import Progress
from sc2agent.models.task import Task


class ManualPlay:
    """One game. An episode ends at a terminal step or at `reset`.

    A last step that is not terminal becomes the episode's final observation, so keras-rl's extra
    `forward` and `backward` at the end of an episode work, and are not needed after a terminal.
    """

    def __init__(
        self, progress: Progress, new_actor: Callable[[], NetworkActor], task: Task | None
    ) -> None:
        self._progress, self._new_actor = progress, new_actor
        self._pack = task.packing if task else lambda observations: observations
        self.driven: Step | None = None
        """The step under way, if it is our loop that calls. It knows of masks and timeouts."""
        self._actor: NetworkActor | None = None
        self._step_seen: int | None = None
        self._user_counts_steps = False
        self.reset()

    def reset(self) -> None:
        self.recent: list[Any] = [None, None]
        """The observation and the action that `backward` will store."""
        self._step: Step | None = None
        self._age, self._is_joined = 0, False

    def forward(self, observation: Any, action_mask: Any) -> int:
        self._count_step()
        self._is_joined &= self._step is None  # Or else the previous step was never stored.
        self._actor = self._actor or self._new_actor()
        step = self._step = self._open()
        step.observations = self._pack(stack([observation]))
        if action_mask is not None:
            step.masks = np.array([action_mask], bool)
            check_masks(step.masks, self._actor.nb_actions, step.active)
        self._actor.act(step)
        self.recent = [observation, int(step.actions[0])]
        return self.recent[1]

    def backward(
        self, reward: float, terminal: bool, memory: Memory, learner: Learner | None
    ) -> None:
        observation, action = self.recent
        if observation is None:
            raise UsageError("Call forward(observation) before each backward(reward, terminal).")
        if self._step is None:  # A subclass's `forward` has taken the place of ours.
            self._count_step()
        step, self._step = self._step or self._open(), None
        self._age *= not terminal
        observation = (
            row(self._pack(stack([observation])), 0) if self.driven is None else observation
        )
        if learner is None:
            memory.append(observation, action, reward, terminal, training=False)
            return
        if not self._is_joined:
            learner.cut()
        step.moved = step.active if self.driven is None else step.moved
        is_timeout = bool(self.driven and step.episodes and not step.terminated[0])
        with memory.appending(step, is_timeout, learner.store):
            memory.append(observation, action, reward, terminal, training=True)
        learner.finish(int(step.moved[0]))
        self._is_joined, self._step_seen = True, None if self.driven else self._progress.step

    def _open(self) -> Step:
        self._age += 1
        return self.driven or Step(None, None, np.array([self._age - 1]), np.ones(1, bool))

    def _count_step(self) -> None:
        """keras-rl leaves `agent.step` to the loop. If this loop does not count, we do."""
        if self._step_seen is not None and self.driven is None:
            self._user_counts_steps |= self._progress.step != self._step_seen
            self._progress.step += not self._user_counts_steps
        self._step_seen = None


class ThroughMethods(Actor):
    """The loop's actor and learner in one, calling a subclass's methods as keras-rl would."""

    def __init__(self, manual: ManualPlay, agent: Any) -> None:
        self._manual, self._agent = manual, agent
        self.metrics: Any = []

    def act(self, step: Step) -> None:
        if not step.active[0]:  # `close_episodes` has dealt with the game's rest.
            step.actions = np.zeros(1, np.int64)
            return
        if step.ages[0] == 0:
            self._manual.reset()
            self._agent.reset_states()
            if not self._agent.memory.ignore_episode_boundaries:
                self._agent.memory.recent_observations.clear()
                self._agent.memory.recent_terminals.clear()
        action = self._call(step, self._agent.forward, row(step.observations, 0))
        step.actions = np.array([action], np.int64).ravel()

    def store(self, step: Step) -> None:
        if step.active[0]:
            reward, ended = float(step.rewards[0]), bool(step.episodes)
            self.metrics = self._call(step, self._agent.backward, reward, terminal=ended)

    def close_episodes(self, look: Callable[[], Step]) -> None:
        """keras-rl's extra `forward` and `backward`, which come before `on_episode_end`."""
        rest = dataclasses.replace(look(), moved=look().active)
        self._call(rest, self._agent.forward, row(rest.observations, 0))
        self._call(rest, self._agent.backward, 0.0, terminal=False)

    def _call(self, step: Step, method: Callable[..., Any], *given: Any, **named: Any) -> Any:
        self._manual.driven = step
        try:
            return method(*given, **named)
        finally:
            self._manual.driven = None

    def cut(self) -> None:
        if self._agent.training:
            self._agent.memory.cut()

    # `backward` does all the learning.
    def start(self, nb_steps: int) -> None: ...
    def wait(self) -> None: ...
    def finish(self, nb_steps: int) -> None: ...
    def abandon(self) -> None: ...
