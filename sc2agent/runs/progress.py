"""Progress for people: a bar on a terminal, plain lines in a pipe."""

import sys
import time
from collections import deque
from datetime import timedelta

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from sc2agent.dqn.callbacks import Callback, Episode, Logs
from sc2agent.dqn.training import TrainingLoop
from sc2agent.runs.checkpoints import Checkpointer
from sc2agent.runs.evaluation import Evaluator
from sc2agent.runs.limits import Limits

_SECONDS_BETWEEN_LINES = 5.0
_SECONDS_BETWEEN_FRAMES = 0.25
_LONGEST_WAIT = 9999 * 86_400


class ProgressDisplay(Callback):
    """Shows nothing before the first step, so that a refusal stands alone."""

    def __init__(
        self,
        heading: str,
        title: str,
        evaluator: Evaluator,
        limits: Limits,
        checkpointer: Checkpointer,
    ) -> None:
        self._heading, self._title = heading, title
        self._evaluator, self._limits, self._checkpointer = evaluator, limits, checkpointer
        self._scores: deque[float] = deque(maxlen=100)
        self._marks: deque[tuple[float, int]] = deque(maxlen=40)
        self._bar: Progress | None = None
        self._has_warned = False

    def on_restore(self, loop: TrainingLoop) -> None:
        self._cleanup, self._evaluated = loop.cleanup, self._evaluator.last_step

    def on_score(self, episode: Episode) -> None:
        self._scores.append(episode.score)

    def on_progress(self) -> None:
        if self._checkpointer.signal:
            return  # Ctrl-C also ends the reader of a pipe, and printing must not stop the save.
        if not self._marks:
            self._begin()
        self._report_evaluation()
        pause = _SECONDS_BETWEEN_FRAMES if self._bar else _SECONDS_BETWEEN_LINES
        if time.time() >= self._marks[-1][0] + pause:
            self._show()

    def on_finish(self, did_abort: bool) -> None:
        if not did_abort:
            if self._marks and self.model.step > self._marks[-1][1]:
                self._show()
            self._report_evaluation()

    def _begin(self) -> None:
        print(self._heading, flush=True)
        self._marks.append((time.time(), self.model.step))
        console = Console(highlight=False, soft_wrap=True)
        if sys.stdout.isatty() and console.is_interactive:
            text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True))
            self._bar = Progress(BarColumn(12), text, console=console, auto_refresh=False)
            self._task = self._bar.add_task("", total=self.params["nb_steps"])
            self._cleanup.enter_context(self._bar)

    def _report_evaluation(self) -> None:
        evaluator = self._evaluator
        if evaluator.last_step == self._evaluated:
            return
        self._evaluated = evaluator.last_step
        seconds = time.time() - self._limits.process_start
        random = f" (random play {evaluator.random[0]:,.2f})" if evaluator.random else ""
        best = ", the best so far" if evaluator.best.step == evaluator.last_step else ""
        print(
            f"{self._title}: evaluation {evaluator.last_score:,.2f}{random} at step "
            f"{evaluator.last_step:,}, {seconds:.0f} s in{best}",
            flush=True,
        )
        if evaluator.dominant and not self._has_warned:
            print(
                "Warning: the agent picks action {} on {:.0%} of its steps. If that lasts, explore "
                "for longer (--anneal_steps) or lower --learning_rate.".format(*evaluator.dominant),
                flush=True,
            )
        self._has_warned = bool(evaluator.dominant)

    def get_state(self) -> Logs:
        return {"scores": list(self._scores)}

    def set_state(self, state: Logs) -> None:
        self._scores.extend(state["scores"])

    def _show(self) -> None:
        now, step, policy = time.time(), self.model.step, self.model.policy
        then, earlier = self._marks[0 if self._bar else -1]
        self._marks.append((now, step))
        speed = (step - earlier) / max(now - then, 1e-9)
        left = max(0, self.params["nb_steps"] - step) / max(speed, 1e-3)
        left = 0 if self.model.stop_training else min(left, max(0, self._limits.deadline - now))
        parts = [f"step {step:,}", f"score {np.mean(self._scores):,.1f}" if self._scores else ""]
        for name, value in zip(policy.metrics_names, policy.metrics, strict=True):
            parts.append(f"{name.removeprefix('mean_').replace('eps', 'epsilon')} {value:.3f}")
        parts += [
            f"{speed:,.0f} steps/s",
            f"{timedelta(seconds=round(min(left, _LONGEST_WAIT)))} left",
        ]
        line = "  ".join(filter(None, parts))
        if self._bar:
            self._bar.update(self._task, completed=step, description=line, refresh=True)
        else:
            print(f"{self._title}: {line}", flush=True)
