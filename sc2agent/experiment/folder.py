"""The run folder: what lies where, and whether a path may be trained in."""

import itertools
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from sc2agent.core import files
from sc2agent.core.checkpoints import list_checkpoints, step_of
from sc2agent.core.errors import UsageError
from sc2agent.starcraft.map_files import SUFFIX, MapFile


class RunFolder:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.marker = self.path / "run.json"
        self.flags = self.path / "flags.cfg"
        self.episodes = self.path / "episodes.csv"
        self.clock = self.path / "clock.csv"
        self.results = self.path / "results.json"
        self.picture = self.path / "score.png"
        self.tensorboard = self.path / "tensorboard"
        self.checkpoints = self.path / "checkpoints"
        self.latest = self.path / "model.keras"
        self.best = self.path / "best.keras"
        self._is_ours = False
        """Whether this process made the folder."""

    @classmethod
    def create_unused(cls, env: str) -> RunFolder:
        """Makes the first free one of runs/ENV-1, runs/ENV-2, ..., even among parallel starts."""
        stem = re.sub(r"[^\w.-]+", "_", env.removesuffix(SUFFIX))
        Path("runs").mkdir(exist_ok=True)
        for number in itertools.count(1):
            with suppress(FileExistsError):
                (folder := cls(f"runs/{stem}-{number}")).path.mkdir()
                break
        folder._is_ours = True
        return folder

    def map_copy(self, name: str) -> Path:
        """The run's own copy of a map's file."""
        return self.path / Path(name).name

    def holds_a_run(self) -> bool:
        """False if there is nothing here yet. Anything that is not a run of ours is refused."""
        if self.marker.is_file():
            with files.reading(self.marker):
                files.check_format(json.loads(self.marker.read_bytes())["format"], self.marker)
            if not self.flags.is_file() and self._has_results():
                raise UsageError(f"{self.flags} is missing. Restore it from a copy.")
            return self.flags.is_file()
        if self.path.is_file() or any(not p.name.startswith(".") for p in self.path.glob("*")):
            raise UsageError(
                f"{self.path} is not a run, and not empty. Name a run's folder, or a new one."
            )
        return False

    def saved_step(self) -> int | None:
        """The step of the newest checkpoint."""
        return max(map(step_of, list_checkpoints(self.checkpoints)), default=None)

    def _has_results(self) -> bool:
        return self.saved_step() is not None or self.latest.exists() or self.best.exists()

    def agent_file(self) -> Path:
        """The best agent or, in a run stopped before any evaluation, the latest."""
        if self.holds_a_run():
            for path in (self.best, self.latest):
                if path.is_file():
                    return path
        raise UsageError(f"{self.path} holds no trained agent. Check the path, or train first.")

    @contextmanager
    def claimed(self, flags_text: str, is_new: bool, env: str = "") -> Iterator[None]:
        """Holds the folder for training. A new run that fails before it has begun leaves none."""
        self._is_ours |= not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        held = files.lock(self.path)
        try:
            if is_new and self.holds_a_run():
                raise UsageError(f"Another run has just begun in {self.path}. Use another folder.")
            try:
                self._prepare(flags_text, env)
                yield
            except BaseException:
                if is_new and not self._has_results():
                    self._remove(env)
                raise
        finally:
            held.release()

    def _prepare(self, flags_text: str, env: str) -> None:
        for path in (self.episodes, self.clock, self.tensorboard, *self.tensorboard.glob("*")):
            if path.is_symlink():
                raise UsageError(f"{path} is a link, and training would write through it. Copy it.")
        if self.saved_step() is None:
            if self._has_results():
                raise UsageError(
                    f"{self.path} has no checkpoint to continue from. To build on its agent, "
                    f"train in another folder with --initial_weights={self.path}."
                )
            self._clear_curves()
        about = {"format": files.FORMAT, "sc2agent": version("sc2agent")}
        texts = {self.marker: json.dumps(about) + "\n"}
        if isinstance(env, MapFile):
            texts[self.map_copy(env)] = env.text
        for path, text in (texts | {self.flags: flags_text}).items():
            with files.replacing(path) as draft:
                draft.write_text(text, encoding="utf-8")

    def _clear_curves(self) -> None:
        for path in (self.episodes, self.clock, self.results, self.picture):
            path.unlink(missing_ok=True)
        shutil.rmtree(self.tensorboard, ignore_errors=True)

    def _remove(self, env: str) -> None:
        self._clear_curves()
        shutil.rmtree(self.path if self._is_ours else self.checkpoints, ignore_errors=True)
        for path in (self.flags, self.marker, *[self.map_copy(env)] * isinstance(env, MapFile)):
            path.unlink(missing_ok=True)
