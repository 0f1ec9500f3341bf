"""The ways to end a run before `nb_steps`: by the clock, by a score, or after some episodes."""

import math
import time

import psutil

from sc2agent.dqn.callbacks import Callback, Episode, Logs
from sc2agent.runs.evaluation import Evaluator
from sc2agent.runs.settings import Settings

_CLOSING_EVALUATIONS = 2  # of the latest agent, and of the best on fresh episodes


class Limits(Callback):
    def __init__(
        self, settings: Settings, evaluator: Evaluator, began: float | None = None
    ) -> None:
        """`began` is the time that `max_seconds` counts from; by default the process's start."""
        self._settings, self._evaluator = settings, evaluator
        self.process_start = began or psutil.Process().create_time()
        self.deadline = self.process_start + (settings.max_seconds or math.inf)
        self.nb_episodes = 0
        self.reached: list[str] = []
        """The settings whose limits ended the run."""

    def _reached_now(self) -> list[str]:
        settings, evaluator = self._settings, self._evaluator
        score, target = evaluator.last_score, settings.target_score
        limits = {
            "max_seconds": time.time() + _CLOSING_EVALUATIONS * evaluator.seconds >= self.deadline,
            "target_score": score is not None and target is not None and score >= target,
            "max_episodes": self.nb_episodes >= (settings.max_episodes or math.inf),
        }
        return [name for name, is_reached in limits.items() if is_reached]

    def on_train_begin(self, logs: Logs) -> None:
        if self.model.step:  # A new run takes one step at least, so that it can be saved.
            self.on_progress()

    def on_score(self, episode: Episode) -> None:
        self.nb_episodes += 1

    def on_progress(self) -> None:
        self.reached = self._reached_now()
        if self.reached:
            self.model.stop_training = True

    def get_state(self) -> Logs:
        return {"nb_episodes": self.nb_episodes}

    def set_state(self, state: Logs) -> None:
        self.nb_episodes = state["nb_episodes"]
