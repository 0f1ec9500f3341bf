"""What a Ray worker does for a sweep. One process makes many runs, one after another."""

import gc
import time
import traceback
from contextlib import closing, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from sc2agent.cluster.storage import check_seen_here
from sc2agent.core import files
from sc2agent.experiment import framework, pretrained
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.launch import launch
from sc2agent.experiment.run import Run as Finished
from sc2agent.experiment.settings import Settings

_SECONDS_FOR_LOST_WORKER = 60


class Run(NamedTuple):
    name: str
    """Its folder, within the sweep's."""
    settings: Settings
    mark: Path
    """A file in the sweep's folder, which only a machine that shares it can see."""

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.mark.parent / self.name)

    @property
    def log(self) -> Path:
        return self.mark.parent / f"{self.name}.log"


def rehearse(run: Run) -> None:
    """Builds the games and the agent, which raises what training would raise as it began."""
    _load_framework()
    from sc2agent.experiment.build import agent_to_train

    with closing(make_games(run.settings, run.settings.num_envs)) as games:
        shipped = pretrained.agent_file(run.settings, games, run.folder)
        agent_to_train(run.settings, games, run.folder, shipped)


def perform(run: Run) -> Finished:
    """Trains or continues, as `train` does."""
    check_seen_here(run.mark)  # The machine may have joined since the sweep began.
    folder = run.folder
    _wait_until_free(folder)
    _load_framework()
    run.log.parent.mkdir(exist_ok=True)
    if run.log.is_symlink():
        run.log.unlink()
    with (
        run.log.open("a", buffering=1, encoding="utf-8") as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        try:
            ended = launch(run.settings, folder, not folder.holds_a_run(), time.time())
            print(ended.summary())
            return ended
        except Exception:
            traceback.print_exc()
            raise


def _load_framework() -> None:
    """As a new process would find it: with no earlier run's graphs, or count of layers."""
    framework.load_quietly()
    import keras

    keras.backend.clear_session(free_memory=False)
    gc.collect()


def _wait_until_free(folder: RunFolder) -> None:
    """A worker that Ray has given up on may take a moment to end, and holds the run till then."""
    if folder.holds_a_run():
        files.lock(folder.path, _SECONDS_FOR_LOST_WORKER).release()
