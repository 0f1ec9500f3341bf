"""Progress for people: a bar on a terminal, plain lines in a pipe."""

import sys
import time
from collections import deque
from datetime import timedelta
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from sc2agent.agent.callbacks import Logs
from sc2agent.experiment.evaluation import Evaluator
from sc2agent.experiment.limits import Limits
from sc2agent.experiment.scoring import Scores

_SECONDS_BETWEEN_LINES = 5.0
_SECONDS_BETWEEN_FRAMES = 0.25
_LONGEST_WAIT = 9999 * 86_400


class ProgressDisplay:
    """Shows nothing before the first step, so that a refusal stands alone. It must be closed."""

    def __init__(
        self, heading: str, title: str, agent: Any, nb_steps: int, limits: Limits, verbose: bool
    ) -> None:
        self._heading, self._title, self._agent = heading, title, agent
        self._nb_steps, self._limits, self._verbose = nb_steps, limits, verbose
        self.scores: deque[float] = deque(maxlen=100)
        self._marks: deque[tuple[float, int]] = deque(maxlen=40)
        self._bar: Progress | None = None
        self._has_warned = False

    def update(self, is_last: bool = False) -> None:
        if not self._verbose or (is_last and not self._marks):
            return
        if not self._marks:
            self._begin()
        then, step = self._marks[-1]
        pause = _SECONDS_BETWEEN_FRAMES if self._bar else _SECONDS_BETWEEN_LINES
        if self._agent.step > step and (is_last or time.time() >= then + pause):
            self._show(is_last)

    def show_evaluation(self, scores: Scores, evaluator: Evaluator, is_best: bool) -> None:
        if not self._verbose:
            return
        seconds = time.time() - self._limits.began
        random = f" (random play {evaluator.random[0]:,.2f})" if evaluator.random else ""
        limit = str(scores).partition(" (")[2].rstrip(")")
        print(
            f"{self._title}: evaluation {scores.mean:,.2f}{random} at step "
            f"{evaluator.last_step:,}, {seconds:.0f} s in{', the best so far' * is_best}"
            f"{limit and f'; {limit}'}",
            flush=True,
        )
        if evaluator.dominant and not self._has_warned:
            exploring = (
                "--entropy_bonus" if self._agent.rule.samples_its_policy else "--anneal_steps"
            )
            print(
                "Warning: the agent picks action {} on {:.0%} of its steps. If that lasts, explore "
                "more ({}) or lower --learning_rate.".format(*evaluator.dominant, exploring),
                flush=True,
            )
        self._has_warned = bool(evaluator.dominant)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def get_state(self) -> Logs:
        return {"scores": list(self.scores)}

    def set_state(self, state: Logs) -> None:
        self.scores.extend(state["scores"])

    def _begin(self) -> None:
        print(self._heading, flush=True)
        self._marks.append((time.time(), self._agent.step))
        console = Console(highlight=False, soft_wrap=True)
        if sys.stdout.isatty() and console.is_interactive:
            text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True))
            self._bar = Progress(BarColumn(12), text, console=console, auto_refresh=False)
            self._task = self._bar.add_task("", total=self._nb_steps)
            self._bar.start()

    def _show(self, is_last: bool) -> None:
        now, step, policy = time.time(), self._agent.step, self._agent.policy
        then, earlier = self._marks[0 if self._bar else -1]
        self._marks.append((now, step))
        speed = (step - earlier) / max(now - then, 1e-9)
        left = max(0, self._nb_steps - step) / max(speed, 1e-3)
        left = 0 if is_last else min(left, max(0, self._limits.deadline - now), _LONGEST_WAIT)
        parts = [f"step {step:,}", f"score {np.mean(self.scores):,.1f}" if self.scores else ""]
        for name, value in zip(policy.metrics_names, policy.metrics, strict=True):
            parts.append(f"{name.removeprefix('mean_').replace('eps', 'epsilon')} {value:.3f}")
        parts += [f"{speed:,.0f} steps/s", f"{timedelta(seconds=round(left))} left"]
        line = "  ".join(filter(None, parts))
        if self._bar:
            self._bar.update(self._task, completed=step, description=line, refresh=True)
        else:
            print(f"{self._title}: {line}", flush=True)
