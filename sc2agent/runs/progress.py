"""Progress for people: a bar on a terminal, plain lines in a pipe."""

import sys
import time
from collections import deque
from datetime import timedelta

import numpy as np
import psutil
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from sc2agent.dqn.callbacks import Callback, Episode, Logs
from sc2agent.runs.evaluation import Evaluator

_SECONDS_BETWEEN_LINES = 5.0
_SECONDS_BETWEEN_FRAMES = 0.25


class ProgressDisplay(Callback):
    def __init__(self, title: str, evaluator: Evaluator, max_seconds: float) -> None:
        self._title, self._evaluator = title, evaluator
        self._process_start, self._max_seconds = psutil.Process().create_time(), max_seconds
        self._scores: deque[float] = deque(maxlen=100)
        self._bar: Progress | None = None

    def on_train_begin(self, logs: Logs) -> None:
        self._marks = deque([(time.time(), self.model.step)], maxlen=40)
        self._evaluated = self._evaluator.last_step
        self._pause = _SECONDS_BETWEEN_LINES
        if sys.stdout.isatty():
            text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True))
            self._bar = Progress(BarColumn(None), text, console=Console(), auto_refresh=False)
            self._task = self._bar.add_task("", total=self.params["nb_steps"])
            self._pause = _SECONDS_BETWEEN_FRAMES
            self._bar.start()

    def on_score(self, episode: Episode) -> None:
        self._scores.append(episode.score)

    def on_progress(self) -> None:
        self._report_evaluation()
        if time.time() >= self._marks[-1][0] + self._pause:
            self._show()

    def on_train_end(self, logs: Logs) -> None:
        self._report_evaluation()
        if self.model.step > self._marks[-1][1]:
            self._show()
        if self._bar:
            self._bar.stop()

    def _report_evaluation(self) -> None:
        evaluator = self._evaluator
        if evaluator.last_step != self._evaluated:
            self._evaluated = evaluator.last_step
            best = ", the best so far" if evaluator.best_step == evaluator.last_step else ""
            print(
                f"{self._title}: evaluation {evaluator.last_score:,.2f} at step "
                f"{evaluator.last_step:,}, {time.time() - self._process_start:.0f} s in{best}",
                flush=True,
            )

    def _show(self) -> None:
        now, step, policy = time.time(), self.model.step, self.model.policy
        then, earlier = self._marks[0 if self._bar else -1]
        self._marks.append((now, step))
        speed = (step - earlier) / max(now - then, 1e-9)
        left = max(0, self.params["nb_steps"] - step) / max(speed, 1e-3)
        if self._max_seconds:
            left = min(left, max(0, self._process_start + self._max_seconds - now))
        parts = [f"step {step:,}", f"score {np.mean(self._scores):,.1f}" if self._scores else ""]
        for name, value in zip(policy.metrics_names, policy.metrics, strict=True):
            parts.append(f"{name.removeprefix('mean_').replace('eps', 'epsilon')} {value:.3f}")
        parts += [f"{speed:,.0f} steps/s", f"{timedelta(seconds=round(left))} left"]
        line = "  ".join(filter(None, parts))
        if self._bar:
            self._bar.update(self._task, completed=step, description=line, refresh=True)
        else:
            print(f"{self._title}: {line}", flush=True)
