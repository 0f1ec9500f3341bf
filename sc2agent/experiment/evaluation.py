"""Evaluation during training. Each plays the same episodes, which training and tests never see.

A warning appears when one action makes up 90% of an evaluation whose score is no more than one
standard deviation above random play.
"""

import time
from collections import Counter
from typing import Any

from sc2agent.agent.callbacks import Callback, Logs
from sc2agent.core.game_batch import Actions, Flags, GameBatch
from sc2agent.core.seeds import Purpose
from sc2agent.core.signals import HeldSignals
from sc2agent.experiment.scoring import BY_THE_CLOCK, Scores, play
from sc2agent.experiment.settings import Settings

_DOMINANT_SHARE = 0.9
_SAVED = ("last_step", "last_score", "random", "rules_changed_at")


class _Observer(Callback):
    """Counts an evaluation's actions, and ends it when a signal is waiting."""

    def __init__(self, signals: HeldSignals) -> None:
        self._signals = signals
        self.actions: Counter[int] = Counter()

    def on_move(self, actions: Actions, moved: Flags) -> None:
        self.actions.update(actions[moved].ravel().tolist())

    def on_progress(self) -> None:
        self._signals.obey()


class Evaluator:
    def __init__(self, settings: Settings, games: GameBatch, signals: HeldSignals) -> None:
        self._settings, self._games, self._signals = settings, games, signals
        self._observer = _Observer(signals)
        self.last_step = 0
        self.last_score: float | None = None
        self.random: tuple[float, float] | None = None
        """The mean and standard deviation of random play."""
        self.dominant: tuple[int, float] | None = None
        """An action and its share, if the agent picks little else and is no better than random."""
        self.seconds = 0.0
        """How long the latest evaluation took."""
        self.rules_changed_at = 0

    def is_due(self, step: int) -> bool:
        interval = self._settings.eval_interval
        return bool(interval) and step // interval > self.last_step // interval

    def evaluate(self, agent: Any, until: float) -> Scores:
        # An episode of the real game is too dear to spend on random play.
        if self.random is None and self._settings.engine != "pysc2":
            random = self.score("random", (time.time() + until) / 2)
            self.random = None if random.cut_by == BY_THE_CLOCK else (random.mean, random.std)
        began = time.monotonic()
        scores = self.score(agent, until)
        self.last_step = agent.step
        self.last_score = None if scores.cut_by == BY_THE_CLOCK else scores.mean
        self.seconds, self.dominant = time.monotonic() - began, None
        # Good play can be one-sided too: a bird that flies well seldom flaps.
        if agent.learner.nb_updates and not (self.random and scores.mean > sum(self.random)):
            actions = self._observer.actions
            shares = ((action, count / actions.total()) for action, count in actions.items())
            self.dominant = next((each for each in shares if each[1] >= _DOMINANT_SHARE), None)
        return scores

    def score(self, player: Any, until: float, purpose: Purpose = Purpose.EVALUATION) -> Scores:
        settings, self._observer = self._settings, _Observer(self._signals)
        return play(
            player, self._games, settings, settings.eval_episodes, settings.seed, purpose,
            [self._observer], until,
        )  # fmt: skip

    def get_state(self) -> Logs:
        return {name: getattr(self, name) for name in _SAVED}

    def set_state(self, state: Logs) -> None:
        vars(self).update({name: state[name] for name in _SAVED if name in state})
