"""Checkpoints: repeat a `fit` with the same folder, and it continues exactly."""

import json
import signal
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from sc2agent.core import files
from sc2agent.core.errors import RunError, UsageError, check_count
from sc2agent.core.ram import check_fits_in_memory
from sc2agent.dqn.callbacks import Callback, Logs
from sc2agent.dqn.training import TrainingLoop

_KEPT = 2
_SECONDS_OF_ECHOES = 1
_LEAST_SECONDS_BETWEEN = 60
_WORK_PER_SAVE = 30  # Times a save's own duration, which keeps saving near 3% of a run.


def list_checkpoints(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob(f"step-{'[0-9]' * 12}.npz"))


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.stem.removeprefix("step-"))


def differences(saved: Mapping[str, Any], wanted: Mapping[str, Any], prefix: str = "") -> list[str]:
    """A line per changed value. A key that only one side has comes from another version."""
    lines = []
    for key, old in saved.items():
        new = wanted.get(key, old)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            lines += differences(old, new, f"{prefix}{key}.")
        elif old != new:
            old, new = ("unset" if value in (None, "") else value for value in (old, new))
            lines.append(f"  {prefix}{key}: was {old}, is now {new}")
    return lines


class Checkpointer(Callback):
    """Keeps the whole state of training in a folder, and continues from it if it is there.

    With it, `nb_steps` is the run's total. It saves every `interval` steps (by default about once
    a minute), at the end, and on Ctrl-C or SIGTERM, which then take their usual course.

    The agent's settings must stay the same from one `fit` to the next, and so must `settings`,
    which is for those that the agent cannot see, such as the game's options.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        interval: float = 0,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.folder = Path(folder)
        self.interval = check_count("The checkpoint interval", interval, low=0)
        self._settings = dict(settings or {})
        self.signal: int | None = None
        """The signal that is waiting for the current step to end."""
        self.saved_step: int | None = None

    def on_restore(self, loop: TrainingLoop) -> None:
        self._loop, self.signal, self.saved_step, self._is_forced = loop, None, None, False
        configs = {"settings": self._settings, "agent": loop.get_config()}
        self._configs = json.loads(json.dumps(configs, default=str))
        self.folder.mkdir(parents=True, exist_ok=True)
        loop.cleanup.callback(files.lock(self.folder).release)
        for draft in self.folder.glob(".partial-*"):
            draft.unlink()
        loop.last_step = self.params["nb_steps"]
        if paths := list_checkpoints(self.folder):
            self._restore(paths)
        self._due = time.monotonic() + _LEAST_SECONDS_BETWEEN
        if threading.current_thread() is threading.main_thread():
            loop.cleanup.push(self._obey_late_signal)
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.cleanup.callback(signal.signal, number, signal.signal(number, self._defer))

    def on_rest(self) -> None:
        if self.signal or self._is_due():
            self.save()
            self._obey_signal()

    def on_finish(self, did_abort: bool) -> None:
        if not did_abort:
            self.save()
        elif self.saved_step != self.model.step and not self._is_forced:
            # If only the game failed, its open episodes could not have been kept anyway.
            with suppress(RunError, OSError):
                if self._loop.is_whole_without_games():
                    self.save()

    def _is_due(self) -> bool:
        if self.saved_step is None:
            return True
        if self.interval:
            return self.model.step // self.interval > self.saved_step // self.interval
        return time.monotonic() >= self._due

    def _defer(self, number: int, frame: Any) -> None:
        """A second Ctrl-C stops at once, unless it is a launcher's echo of the first."""
        if not self.signal:
            self.signal, self._echoes_end = number, time.monotonic() + _SECONDS_OF_ECHOES
        elif number == signal.SIGINT and time.monotonic() > self._echoes_end:
            self._is_forced = True
            raise KeyboardInterrupt

    def _obey_signal(self) -> None:
        if self.signal == signal.SIGINT:
            raise KeyboardInterrupt
        if self.signal:
            raise SystemExit(128 + self.signal)

    def _obey_late_signal(self, error_type: Any, error: Any, traceback: Any) -> None:
        if error is None:
            self._obey_signal()

    def _companions(self) -> dict[str, Callback]:
        """The callbacks whose state is kept too, by class and rank among those of their class."""
        found: dict[str, Callback] = {}
        for callback in self._loop.callbacks.callbacks:
            if isinstance(callback, Callback):
                name = type(callback).__name__
                found[f"{name} {sum(key.startswith(f'{name} ') for key in found)}"] = callback
        return found

    def save(self) -> None:
        began, path = time.monotonic(), self.folder / f"step-{self.model.step:012d}.npz"
        try:
            state: Logs = {
                "configs": self._configs,
                "loop": self._loop.get_state(),
                "callbacks": {name: each.get_state() for name, each in self._companions().items()},
            }
            with files.replacing(path) as draft, draft.open("wb") as file:
                files.write_state(file, state)
        except OSError as error:
            raise RunError(
                f"The checkpoint {path} could not be written: {error.strerror}."
            ) from error
        for old in list_checkpoints(self.folder)[:-_KEPT]:
            old.unlink()
        now = time.monotonic()
        self.saved_step = self.model.step
        self._due = now + max(_LEAST_SECONDS_BETWEEN, _WORK_PER_SAVE * (now - began))

    def _restore(self, paths: list[Path]) -> None:
        state, damaged = _newest_whole(paths)
        for kind, config in self._configs.items():
            if changes := differences(state["configs"][kind], config):
                raise UsageError(
                    f"The checkpoints in {self.folder} were made with other settings:\n"
                    + "\n".join(changes)
                    + "\nChange them back to continue the run, or use another folder."
                )
        try:
            kept_episodes = self._loop.set_state(state["loop"])
        except (KeyError, ValueError) as error:
            raise UsageError(
                f"The checkpoints in {self.folder} do not fit this game and agent ({error}). "
                "Make both as they were, or use another folder."
            ) from error
        for path in damaged:
            _note(f"The checkpoint {path} is damaged. Falling back to the one before it.")
            path.replace(path.with_suffix(".damaged"))
        for name, callback in self._companions().items():
            if name in state["callbacks"]:
                callback.set_state(state["callbacks"][name])
        self.saved_step = self.model.step
        if self._loop.finished():
            _note(f"The run is already at step {self.model.step:,}. Raise nb_steps to extend it.")
        else:
            caveat = " This game cannot be saved, so its open episodes start again."
            _note(f"Continuing from step {self.model.step:,}.{'' if kept_episodes else caveat}")


def read_checkpoint(path: Path) -> Logs:
    with path.open("rb") as file:
        return files.read_state(file, path)


def _newest_whole(paths: list[Path]) -> tuple[Logs, list[Path]]:
    """The state in the newest readable checkpoint, and the damaged ones that came after it."""
    damaged: list[Path] = []
    for path in reversed(paths):
        check_fits_in_memory(f"The checkpoint {path}", path.stat().st_size, "Free some, and retry.")
        try:
            return read_checkpoint(path), damaged
        except files.DamagedFile:
            damaged.append(path)
    raise UsageError(
        f"Every checkpoint in {paths[0].parent} is damaged. Restore one from a copy, "
        "or start again in another folder."
    )


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
