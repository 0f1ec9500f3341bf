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

from arcade_envs.errors import RunError, UsageError, check_count
from sc2agent.dqn.callbacks import Callback, Logs
from sc2agent.dqn.training import TrainingLoop
from sc2agent.runs import files

_KEPT = 2
_LEAST_SECONDS_BETWEEN = 60
_WORK_PER_SAVE = 30  # Times a save's own duration, which keeps saving near 3% of a run.


def list_checkpoints(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob("step-*.npz"))


def differences(saved: Mapping[str, Any], wanted: Mapping[str, Any], prefix: str = "") -> list[str]:
    lines = []
    for key in {**saved, **wanted}:
        old, new = saved.get(key), wanted.get(key)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            lines += differences(old, new, f"{prefix}{key}.")
        elif old != new:
            lines.append(f"  {prefix}{key}: was {old}, is now {new}")
    return lines


class Checkpointer(Callback):
    """Keeps the whole state of training in a folder, and continues from it if it is there.

    With it, `nb_steps` is the run's total. It saves every `interval` steps (by default about once
    a minute), at the end, and on Ctrl-C or SIGTERM, which then take their usual course.
    """

    def __init__(self, folder: str | PathLike[str], interval: float = 0) -> None:
        self.folder = Path(folder)
        self.interval = check_count("The checkpoint interval", interval, low=0)
        self.signal: int | None = None
        """The signal that is waiting for the current step to end."""

    def on_restore(self, loop: TrainingLoop) -> None:
        self._loop, self.signal = loop, None
        self._config = json.loads(json.dumps(loop.get_config(), default=str))
        self.folder.mkdir(parents=True, exist_ok=True)
        loop.cleanup.callback(files.lock(self.folder).release)
        self._saved_step: int | None = None
        self._due = time.monotonic() + _LEAST_SECONDS_BETWEEN
        loop.last_step = self.params["nb_steps"]
        if paths := list_checkpoints(self.folder):
            self._restore(paths)
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.cleanup.callback(signal.signal, number, signal.signal(number, self._defer))

    def on_rest(self) -> None:
        if self.signal or self._is_due():
            self.save()
        if self.signal:
            raise (
                KeyboardInterrupt if self.signal == signal.SIGINT else SystemExit(128 + self.signal)
            )

    def on_finish(self, did_abort: bool) -> None:
        if not did_abort:
            self.save()
        elif not self.signal and self._loop.is_whole_without_games:
            # Only the game failed, and its open episodes could not have been kept anyway.
            with suppress(RunError, OSError):
                self.save()

    def _is_due(self) -> bool:
        if self._saved_step is None:
            return True
        if self.interval:
            return self.model.step // self.interval > self._saved_step // self.interval
        return time.monotonic() >= self._due

    def _defer(self, number: int, frame: Any) -> None:
        if self.signal and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.signal = number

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
        state: Logs = {
            "config": self._config,
            "loop": self._loop.get_state(),
            "callbacks": {name: each.get_state() for name, each in self._companions().items()},
        }
        for draft in self.folder.glob(".partial-*"):
            draft.unlink()
        try:
            files.write_state(path, state)
        except OSError as error:
            raise RunError(
                f"The checkpoint {path} could not be written: {error.strerror}. The earlier ones "
                "are intact: make room, then repeat the command."
            ) from error
        for old in list_checkpoints(self.folder)[:-_KEPT]:
            old.unlink()
        now = time.monotonic()
        self._saved_step = self.model.step
        self._due = now + max(_LEAST_SECONDS_BETWEEN, _WORK_PER_SAVE * (now - began))

    def _restore(self, paths: list[Path]) -> None:
        state, damaged = _newest_whole(paths)
        if changes := differences(state["config"], self._config):
            raise UsageError(
                f"The run in {self.folder} was made with other settings:\n"
                + "\n".join(changes)
                + "\nChange them back to continue it, or use another folder."
            )
        for path in damaged:
            _note(f"The checkpoint {path} is damaged. Falling back to the one before it.")
            path.replace(path.with_suffix(".damaged"))
        kept_episodes = self._loop.set_state(state["loop"])
        for name, callback in self._companions().items():
            if name in state["callbacks"]:
                callback.set_state(state["callbacks"][name])
        self._saved_step = self.model.step
        caveat = " This game cannot be saved, so its open episodes start again."
        _note(f"Continuing from step {self.model.step:,}.{'' if kept_episodes else caveat}")


def _newest_whole(paths: list[Path]) -> tuple[Logs, list[Path]]:
    """The state in the newest readable checkpoint, and the damaged ones that came after it."""
    damaged: list[Path] = []
    for path in reversed(paths):
        try:
            return files.read_state(path), damaged
        except (UsageError, MemoryError, PermissionError):
            raise
        except Exception:  # Damage shows as anything from a bad checksum to a bad header.
            damaged.append(path)
    raise UsageError(
        f"Every checkpoint in {paths[0].parent} is damaged. Restore one from a backup, "
        "or start again in another folder."
    )


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
