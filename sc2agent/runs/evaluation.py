"""Evaluation during training, which keeps the best and the latest model and may end the run."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from arcade_envs.batch import GameBatch
from sc2agent.dqn.callbacks import Callback, Logs
from sc2agent.dqn.curves import TensorBoardLogger
from sc2agent.dqn.seeds import Purpose
from sc2agent.runs import files
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.scoring import score_agent
from sc2agent.runs.settings import Settings


class _Interrupted(Exception):
    pass


class _Watchdog(Callback):
    def __init__(self, should_stop: Callable[[], object]) -> None:
        self._should_stop = should_stop

    def on_progress(self) -> None:
        if self._should_stop():
            raise _Interrupted


class Evaluator(Callback):
    """Every evaluation plays the same episodes, which neither training nor `test` ever sees."""

    def __init__(
        self,
        settings: Settings,
        games: GameBatch,
        folder: RunFolder,
        curves: TensorBoardLogger,
        is_interrupted: Callable[[], object],
    ) -> None:
        self._settings, self._games, self._folder, self._curves = settings, games, folder, curves
        self._watchdog = _Watchdog(is_interrupted)
        self.last_step = 0
        self.last_score: float | None = None
        self.best_step = 0
        self.best_score: float | None = None
        self.seconds = 0.0
        """How long the latest evaluation took."""

    def on_train_begin(self, logs: Logs) -> None:
        self.on_progress()  # A signal may have cut an evaluation short.

    def on_progress(self) -> None:
        interval, target = self._settings.eval_interval, self._settings.target_score
        if interval and self.model.step // interval > self.last_step // interval:
            self._evaluate()
        if target is not None and self.best_score is not None and self.best_score >= target:
            self.model.stop_training = True

    def on_train_end(self, logs: Logs) -> None:
        if self.model.step <= self.last_step:
            return
        if not logs["did_abort"]:
            self._evaluate()
        elif all(np.isfinite(weight).all() for weight in self.model.model.get_weights()):
            self._save(self._folder.latest)

    def _evaluate(self) -> None:
        began, agent, settings = time.monotonic(), self.model, self._settings
        self._save(self._folder.latest)
        try:
            score = score_agent(
                agent, self._games, settings, settings.eval_episodes,
                purpose=Purpose.EVALUATION, callbacks=[self._watchdog],
            ).mean  # fmt: skip
        except _Interrupted:
            return
        if self.best_score is None or score >= self.best_score:
            self._save(self._folder.best)
            self.best_step, self.best_score = agent.step, score
        self.last_step, self.last_score = agent.step, score
        self._curves.write({f"evaluation/{self._curves.score_tag}": score})
        self.seconds = time.monotonic() - began

    def _save(self, path: Path) -> None:
        if self.model.processor and (state := self.model.processor.get_state()):
            files.write_state(self._folder.processor_file(path), state)
        with files.replacing(path) as draft:
            self.model.model.save(draft)

    def get_state(self) -> Logs:
        names = ("last_step", "last_score", "best_step", "best_score")
        return {name: getattr(self, name) for name in names}

    def set_state(self, state: Logs) -> None:
        for name in self.get_state():
            setattr(self, name, state[name])


class Deadline(Callback):
    """Ends training so that the closing evaluation finishes about `seconds` into the process."""

    def __init__(self, seconds: float, evaluator: Evaluator) -> None:
        self._end, self._evaluator = psutil.Process().create_time() + seconds, evaluator

    def on_progress(self) -> None:
        if time.time() + self._evaluator.seconds >= self._end:
            self.model.stop_training = True
