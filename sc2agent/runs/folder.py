"""The run folder: what lies where, and whether a path may be trained in."""

import itertools
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from arcade_envs.errors import UsageError
from sc2agent.runs import files
from sc2agent.runs.checkpoints import list_checkpoints


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.marker = self.path / "run.json"
        self.flags = self.path / "flags.cfg"
        self.episodes = self.path / "episodes.csv"
        self.tensorboard = self.path / "tensorboard"
        self.checkpoints = self.path / "checkpoints"
        self.latest = self.path / "model.keras"
        self.best = self.path / "best.keras"

    @classmethod
    def unused(cls, env: str) -> "RunFolder":
        """The first free one of runs/ENV-1, runs/ENV-2, ..."""
        stem = re.sub(r"[^\w.-]+", "_", env)
        paths = (Path("runs", f"{stem}-{number}") for number in itertools.count(1))
        return cls(next(path for path in paths if not path.exists()))

    def holds_a_run(self) -> bool:
        """False if there is nothing here yet. Anything that is not a run of ours is refused."""
        if self.marker.is_file():
            try:
                found = json.loads(self.marker.read_bytes())["format"]
            except (ValueError, KeyError, TypeError) as error:
                raise UsageError(f"{self.marker} is damaged. Restore it from a copy.") from error
            files.check_format(found, self.marker)
            return self.flags.is_file()
        if self.path.is_file() or any(not p.name.startswith(".") for p in self.path.glob("*")):
            raise UsageError(
                f"{self.path} is not a run, and not empty. Name a run's folder, or a new one."
            )
        return False

    def agent_file(self) -> Path:
        """The best agent or, in a run stopped before any evaluation, the latest."""
        if self.holds_a_run():
            for path in (self.best, self.latest):
                if path.is_file():
                    return path
        raise UsageError(f"{self.path} holds no trained agent. Check the path, or train first.")

    @staticmethod
    def processor_file(model_file: Path) -> Path:
        return model_file.with_suffix(".processor.npz")

    @contextmanager
    def claimed(self, flags_text: str, is_new: bool) -> Iterator[None]:
        """Holds the folder for training. A new run that is refused before it starts leaves none."""
        existed = self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        held = files.lock(self.path)
        try:
            self._prepare(flags_text, is_new)
            try:
                yield
            except UsageError:
                if is_new and not list_checkpoints(self.checkpoints):
                    self._remove(keep_folder=existed)
                raise
        finally:
            held.release()

    def _prepare(self, flags_text: str, is_new: bool) -> None:
        if is_new and self.holds_a_run():
            raise UsageError(f"Another run has just begun in {self.path}. Use another folder.")
        for path in (self.episodes, self.tensorboard, *self.tensorboard.glob("*")):
            if path.is_symlink():
                raise UsageError(f"{path} is a link, and training would write through it. Copy it.")
        if not list_checkpoints(self.checkpoints):
            if self.latest.exists() or self.best.exists():
                raise UsageError(
                    f"{self.path} has no checkpoint to continue from. To build on its agent, "
                    f"train in another folder with --initial_weights={self.path}."
                )
            self._clear_curves()
        about = {"format": files.FORMAT, "sc2agent": version("sc2agent")}
        for path, text in ((self.marker, json.dumps(about) + "\n"), (self.flags, flags_text)):
            with files.replacing(path) as draft:
                draft.write_text(text, encoding="utf-8")

    def _clear_curves(self) -> None:
        self.episodes.unlink(missing_ok=True)
        shutil.rmtree(self.tensorboard, ignore_errors=True)

    def _remove(self, keep_folder: bool) -> None:
        self._clear_curves()
        shutil.rmtree(self.checkpoints if keep_folder else self.path, ignore_errors=True)
        for path in (self.flags, self.marker):
            path.unlink(missing_ok=True)
