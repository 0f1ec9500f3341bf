"""One job in a process of its own: a pickled Job on standard input, its result as a JSON file."""

import json
import pickle
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

from plan import CONTENDERS, GAMES, Job
from playing import Examiner

NB_STRETCHES = 3
FEWEST_UPDATES = 5  # in a stretch
SPACING = 1.1  # Evaluations fall on the powers of this, in seconds.


class Trainer(Protocol):
    nb_parameters: int

    def train(self, tick: Callable[[], None]) -> None:
        """Calls `tick` each time that all games have moved, until it raises."""

    def counts(self) -> tuple[int, int]:
        """The steps and the updates made so far."""

    def act(self, observations: Any) -> Any:
        """Greedy actions. Only for a race."""


class Finished(Exception):
    pass


def time_stretches(trainer: Trainer, clock: Callable[[], float], job: Job) -> dict[str, Any]:
    """Steps a second. The time until the first update, and one stretch after it, are left out."""
    marks: list[tuple[float, int, int]] = []

    def tick() -> None:
        if marks and clock() < marks[-1][0] + job.seconds:
            return
        steps, updates = trainer.counts()
        if updates >= (marks[-1][2] + FEWEST_UPDATES if marks else 1):
            marks.append((clock(), steps, updates))
        if len(marks) == NB_STRETCHES + 2:
            raise Finished

    with suppress(Finished):
        trainer.train(tick)
    speeds = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(marks[1:])]
    return {
        "speed": statistics.median(speeds),
        "stretches": speeds,
        "steps": marks[-1][1] - marks[1][1],
        "updates": marks[-1][2] - marks[1][2],
    }


class Race:
    """Trains until an evaluation passes or time is up. The clock stands still in evaluations."""

    def __init__(self, trainer: Trainer, clock: Callable[[], float], job: Job) -> None:
        self._trainer, self._clock, self._job = trainer, clock, job
        self._examiner: Examiner | None = None
        self._paused = self._due = 0.0
        self._result: dict[str, Any] = {"target": GAMES[job.settings.env].target, "curve": []}

    def run(self) -> dict[str, Any]:
        with suppress(Finished):
            self._trainer.train(self._tick)
        return self._result | {"evaluation_seconds": self._paused}

    def _tick(self) -> None:
        seconds = self._clock() - self._paused
        if seconds < self._due:
            return
        steps, updates = self._trainer.counts()
        if not updates:
            return
        if "start_up" in self._result:
            self._examiner = self._examiner or Examiner(self._job.settings)
            reached, score = self._examiner.examine(self._trainer.act)
            self._paused = self._clock() - seconds
            self._result["curve"].append([round(seconds, 2), steps, round(score, 1)])
            self._result |= {
                "seconds": seconds, "reached": reached, "steps": steps, "updates": updates,
            }  # fmt: skip
            if reached or seconds >= self._job.seconds:
                raise Finished
        else:
            self._result["start_up"] = seconds
        following = next(SPACING**power for power in range(1000) if SPACING**power > seconds)
        self._due = min(following, self._job.seconds)


def hide(packages: tuple[str, ...]) -> None:
    """Makes them look as if they were not installed."""

    class Finder(PathFinder):
        @classmethod
        def find_spec(cls, fullname: str, path: Any = None, target: Any = None) -> Any:
            return None if fullname in packages else super().find_spec(fullname, path, target)

    sys.meta_path[sys.meta_path.index(PathFinder)] = Finder


def main() -> None:
    job: Job = pickle.load(sys.stdin.buffer)
    contender = CONTENDERS[job.contender]
    hide(contender.absent)
    clock = time.process_time if job.clock == "cpu" else lambda: time.time() - job.launched
    trainer: Trainer = import_module(contender.module).Trainer(job)
    result = Race(trainer, clock, job).run() if job.is_race else time_stretches(trainer, clock, job)
    versions = {package: version(package) for package in contender.packages}
    about = {"parameters": trainer.nb_parameters, "versions": versions}
    Path(sys.argv[1]).write_text(json.dumps(result | about))


if __name__ == "__main__":
    main()
