"""The one loop, for every rule and for training, tests and baselines alike."""

from typing import Any, Protocol

import numpy as np

from sc2agent.core.step import Step
from sc2agent.learning.actor import Actor
from sc2agent.learning.driver import Driver


class Learns(Protocol):
    """What the loop asks of `Learner`."""

    def start(self, nb_steps: int) -> None: ...
    def wait(self) -> None: ...
    def store(self, step: Step) -> None: ...
    def finish(self, nb_steps: int) -> None: ...
    def abandon(self) -> None: ...
    def cut(self) -> None: ...


class Loop:
    """With no learner it only plays."""

    def __init__(self, driver: Driver, actor: Actor, learner: Learns | None = None) -> None:
        self.driver, self.actor, self.learner = driver, actor, learner
        self.starts_early = True
        """Whether updates begin before the games move, and so without their newest step."""
        self.overlaps = True
        """Whether they go on meanwhile, on another core. A run is the same either way."""
        self.is_in_step = self.is_storing = False
        """They stay true if a failure cuts that work short."""
        self._continues_replay = False

    def tick(self) -> Step:
        """One decision in every game: look, act, play, store, learn."""
        driver, learner = self.driver, self.learner
        step = driver.look()
        self.actor.act(step)
        if learner is None:
            driver.play(step)
            driver.restart(~step.active)
            return step
        if not self._continues_replay:
            learner.cut()
            self._continues_replay = True
        try:
            self.is_in_step = True
            if self.starts_early:
                learner.start(int(np.count_nonzero(step.active)))
            if not self.overlaps:
                learner.wait()
            driver.play(step)
            self.is_storing = True
            learner.store(step)
            self.is_storing = False
            driver.restart(~step.active)
            driver.look()  # Drawing the next observations also overlaps the updates.
            learner.finish(int(np.count_nonzero(step.moved)))
            self.is_in_step = False
        finally:
            learner.abandon()
        return step

    def abandon_episodes(self) -> None:
        self.driver.abandon()
        self._continues_replay = False

    def get_state(self) -> dict[str, Any]:
        return {"driver": self.driver.get_state(), "actor": self.actor.get_state()}

    def set_state(self, state: dict[str, Any]) -> bool:
        """Returns whether the open episodes were restored too."""
        self.actor.set_state(state["actor"])
        self._continues_replay = self.driver.set_state(state["driver"])
        return self._continues_replay
