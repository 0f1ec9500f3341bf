"""Independent jobs as Ray tasks. Ray places them, and starts one again if its worker is lost."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import ray

from sc2agent.cluster.connection import enter
from sc2agent.core.errors import RunError, UsageError

_RETRIES = 10
_SECONDS_TO_SAVE = 60
# Runs share a machine's CPUs and GPU. The threads within one operation stay as many as `train`
# has, because their number changes how a convolution's sums are rounded.
_SHARING = {
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}
_PASSED_ON = ("KERAS_BACKEND", "TF_NUM_INTRAOP_THREADS")


@ray.remote(max_retries=_RETRIES)
def _perform(function: Callable[[Any], Any], job: Any, folder: Path, env: dict[str, str]) -> Any:
    enter(folder)
    os.environ.update(env)
    try:
        return function(job)
    except (UsageError, RunError) as error:
        return error  # Raised, it would come back with a traceback in its message.


class Ended(NamedTuple):
    job: Any
    result: Any
    """What the function returned, or an exception that says why it did not."""


class Jobs:
    """Calls of one function. Worker processes are reused, so only the first pays for imports."""

    def __init__(self, function: Callable[[Any], Any], jobs: Sequence[Any], cpus: int) -> None:
        env = _SHARING | {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        task = _perform.options(num_cpus=cpus)
        self._start = lambda job: task.remote(function, job, Path.cwd(), env)
        self._open = {self._start(job): job for job in jobs}

    def add(self, job: Any) -> None:
        self._open[self._start(job)] = job

    @property
    def unfinished(self) -> list[Any]:
        return list(self._open.values())

    def wait(self, seconds: float) -> Ended | None:
        """The next job to end, if one does in time."""
        ready, _ = ray.wait(list(self._open), timeout=seconds)
        return Ended(self._open.pop(ready[0]), _result(ready[0])) if ready else None

    def interrupt(self) -> None:
        """Gives each job a Ctrl-C, and time to save."""
        for task in reversed(self._open):  # Those that wait must not take a freed worker.
            ray.cancel(task)
        ray.wait(list(self._open), num_returns=len(self._open), timeout=_SECONDS_TO_SAVE)


@contextmanager
def started(function: Callable[[Any], Any], jobs: Sequence[Any], cpus: int) -> Iterator[Jobs]:
    """Jobs that are unfinished when the block ends are interrupted."""
    running = Jobs(function, jobs, cpus)
    try:
        yield running
    finally:
        if running.unfinished:
            running.interrupt()


def _result(task: Any) -> Any:
    try:
        return ray.get(task)
    except ray.exceptions.RayTaskError as error:
        return RunError(f"{type(error.cause).__name__}: {error.cause}")
    except ray.exceptions.RayError as error:
        return RunError(f"Its worker was lost again and again. {str(error).splitlines()[0]}")
