"""The state behind `forward` and `backward`, for loops that users write themselves."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError
from sc2agent.core.trees import stack
from sc2agent.dqn.actor import NetworkActor
from sc2agent.dqn.driver import View, check_masks
from sc2agent.replay.store import Moment

if TYPE_CHECKING:
    from sc2agent.dqn.agent import DQNAgent


class ManualPlay:
    """One game. An episode ends at a terminal step or at `reset`.

    A last step that is not terminal becomes the episode's final observation, so keras-rl's extra
    `forward` and `backward` at the end of an episode work, and are not needed after a terminal.
    """

    def __init__(self, agent: DQNAgent) -> None:
        self._agent = agent
        self._actor = NetworkActor(agent, agent.rng)
        self._view: View | None = None
        self._age = 0
        self._written = -1
        """Where the memory stood after our last entry, if the next one may follow it."""
        self._step_seen: int | None = None
        self._user_counts_steps = False
        self._action = 0

    def reset(self) -> None:
        self._age, self._written, self._view = 0, -1, None

    def forward(self, observation: Any, action_mask: Any) -> int:
        self._count_step()
        masks = None if action_mask is None else np.array([action_mask], bool)
        check_masks(masks, self._agent.nb_actions, np.ones(1, bool))
        if self._view is not None:
            self._written = -1  # The previous step was never stored.
        self._view = View(stack([observation]), masks, np.array([self._age]), np.ones(1, bool))
        self._age += 1
        self._action = int(self._actor.act(self._view)[0])
        return self._action

    def backward(self, reward: float, terminal: bool) -> NDArray[Any] | None:
        agent, view = self._agent, self._view
        if view is None:
            raise UsageError("Call forward(observation) before each backward(reward, terminal).")
        self._view = None
        if terminal:
            self._age = 0
        if not agent.training:
            return None
        if agent.memory.nb_moments != self._written:
            agent.memory.cut()
        actions, rewards = np.array([self._action]), np.ravel(reward)
        terminated = np.array([bool(terminal)])
        moment = Moment(
            view.observations, view.ages, actions, rewards, view.active, terminated, view.masks,
            self._actor.state,
        )  # fmt: skip
        agent.remember(moment)
        metrics = agent.updates.finish(nb_steps=1)
        self._written, self._step_seen = agent.memory.nb_moments, agent.step
        return metrics

    def _count_step(self) -> None:
        """keras-rl leaves `agent.step` to the loop. If this loop does not count, we do."""
        if self._step_seen is not None:
            self._user_counts_steps |= self._agent.step != self._step_seen
            self._agent.step += not self._user_counts_steps
            self._step_seen = None
