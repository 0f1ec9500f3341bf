"""`forward` and `backward`: one step at a time, for users' own loops and subclasses."""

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
    """The loop's actor and learner in one, calling a subclass's methods as keras-rl would.

    A game's rest at the end of an episode is keras-rl's extra `forward` and `backward`.
    """

    def __init__(
        self,
        manual: ManualPlay,
        forward: Callable[[Any], Any],
        backward: Callable[..., Any],
        reset_states: Callable[[], None],
    ) -> None:
        self._manual, self._forward, self._backward = manual, forward, backward
        self._reset_states = reset_states
        self.metrics: Any = []

    def act(self, step: Step) -> None:
        if step.ages[0] == 0:
            self._manual.reset()
            self._reset_states()
        self._manual.driven = step
        try:
            step.actions = np.array([self._forward(row(step.observations, 0))], np.int64).ravel()
        finally:
            self._manual.driven = None

    def store(self, step: Step) -> None:
        self._manual.driven = step
        try:
            self.metrics = self._backward(float(step.rewards[0]), terminal=bool(step.episodes))
        finally:
            self._manual.driven = None

    # `backward` does all the learning.
    def start(self, nb_steps: int) -> None: ...
    def wait(self) -> None: ...
    def finish(self, nb_steps: int) -> None: ...
    def abandon(self) -> None: ...
    def cut(self) -> None: ...
