"""The ways to end a run before `nb_steps`: by the clock, by a score, or after some episodes."""

import math
import time

from sc2agent.agent.callbacks import Logs
from sc2agent.experiment.evaluation import Evaluator
from sc2agent.experiment.settings import Settings

_CLOSING_EVALUATIONS = 2  # of the latest agent, and of the best on fresh episodes
_LEAST_SHARE, _MOST_SHARE, _GRACE = 0.1, 0.5, 0.25


class Limits:
    def __init__(self, settings: Settings, evaluator: Evaluator, began: float) -> None:
        self._settings, self._evaluator, self.began = settings, evaluator, began
        self.deadline = began + (settings.max_seconds or math.inf)
        self.nb_episodes = 0

    @property
    def end_of_training(self) -> float:
        """It leaves time for the closing evaluations: a guess until one has been timed."""
        allowed, timed = self._settings.max_seconds, _CLOSING_EVALUATIONS * self._evaluator.seconds
        return self.deadline - min(timed or _LEAST_SHARE * allowed, _MOST_SHARE * allowed)

    @property
    def end_of_scoring(self) -> float:
        """A final score of half-played episodes misleads, so it may take a little longer."""
        return self.deadline + _GRACE * self._settings.max_seconds

    def reached(self) -> list[str]:
        """The settings whose limits end the run now."""
        settings, score = self._settings, self._evaluator.last_score
        target = settings.target_score
        limits = {
            "max_seconds": time.time() >= self.end_of_training,
            "target_score": score is not None and target is not None and score >= target,
            "max_episodes": self.nb_episodes >= (settings.max_episodes or math.inf),
        }
        return [name for name, is_reached in limits.items() if is_reached]

    def get_state(self) -> Logs:
        return {"nb_episodes": self.nb_episodes}

    def set_state(self, state: Logs) -> None:
        self.nb_episodes = state["nb_episodes"]
