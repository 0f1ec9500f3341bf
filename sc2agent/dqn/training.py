"""The loop as `fit` runs it: storing, learning, and handing over its whole state."""

from contextlib import ExitStack
from typing import Any

import numpy as np

from sc2agent.core.game_batch import Actions
from sc2agent.dqn.actor import NetworkActor
from sc2agent.dqn.callbacks import CallbackList
from sc2agent.dqn.driver import Driver, Step, View
from sc2agent.dqn.loop import Loop
from sc2agent.replay.store import Moment


class TrainingLoop(Loop):
    actor: NetworkActor

    def __init__(
        self,
        agent: Any,
        driver: Driver,
        actor: NetworkActor,
        callbacks: CallbackList,
        last_step: int,
    ) -> None:
        super().__init__(driver, actor, callbacks)
        self.agent, self.last_step = agent, last_step
        self._continues_memory = False
        self._metrics: Any = None
        self._storing = False
        self.cleanup = ExitStack()
        """For what callbacks must undo when `fit` ends, however it ends."""

    def is_whole_without_games(self) -> bool:
        """Whether a checkpoint would be sound now, though a step was cut short.

        Raises RunError if the network has diverged.
        """
        started = self.actor.windows is not None and self.agent.memory.nb_entries > 0
        if not started or self._storing or self.driver.games.get_state() is not None:
            return False
        self.agent.predict(self.actor.windows, self.actor.state)
        return True

    def finished(self) -> bool:
        return self.agent.step >= self.last_step or self.agent.stop_training

    def advance(self, view: View, actions: Actions) -> Step:
        """The updates run on another core while the games move and draw what they show next."""
        updates = self.agent.updates
        if not self._continues_memory:
            self.agent.memory.cut()
            self._continues_memory = True
        try:
            updates.start(int(np.count_nonzero(view.active)))
            if self.callbacks.watch_games:
                updates.wait()
            step = super().advance(view, actions)
            self.driver.view()
            self._metrics = updates.finish(int(np.count_nonzero(step.moved)))
        finally:
            updates.abandon()
        return step

    def store(self, view: View, actions: Actions, step: Step) -> None:
        moment = Moment(
            view.observations, view.ages, actions, step.rewards, step.moved, step.terminated,
            view.masks, self.actor.state,
        )  # fmt: skip
        self._storing = True
        self.agent.remember(moment)
        self._storing = False

    def count(self, step: Step) -> None:
        self.agent.step += int(np.count_nonzero(step.moved))

    def step_logs(self) -> dict[str, Any]:
        return {"metrics": self.agent.list_metrics(self._metrics)}

    def length_logs(self, length: int) -> dict[str, int]:
        return {"nb_episode_steps": length, "nb_steps": self.agent.step}

    def abandon_episodes(self) -> None:
        self.driver.abandon()
        self._continues_memory = False

    def get_config(self) -> dict[str, Any]:
        """What must stay the same for a checkpoint to continue."""
        rules, games = self.driver.rules, self.driver.games
        return self.agent.get_config() | {
            "nb_games": games.num_games,
            "observation_shape": getattr(games.observation_space, "shape", None),
            "action_repetition": rules.action_repetition,
            "nb_max_episode_steps": rules.nb_max_episode_steps,
            "nb_max_start_steps": rules.nb_max_start_steps,
        }

    def get_state(self) -> dict[str, Any]:
        return {
            "driver": self.driver.get_state(),
            "agent": self.agent.get_state(),
            "actor": self.actor.get_state(),
        }

    def set_state(self, state: dict[str, Any]) -> bool:
        """Returns whether the open episodes were restored too."""
        self.agent.set_state(state["agent"])
        self.actor.set_state(state["actor"])
        self._continues_memory = self.driver.set_state(state["driver"])
        return self._continues_memory
