import shutil
import sys
from typing import NamedTuple

import pytest

from sc2agent.agent.curves import ClockTable
from sc2agent.cli import main
from sc2agent.experiment import recipes

# With no presets and these flags, tuning changes nothing in the tests.
TINY = (
    "--model=dense --hidden_units=8 --num_envs=4 --nb_steps=600 --nb_steps_warmup=50 --n_step=2 "
    "--train_interval=16 --batch_size=8 --memory_limit=300 --anneal_steps=400 --log_interval=100 "
    "--checkpoint_interval=250 --eval_interval=200 --eval_episodes=3 --learning_rate=1e-3"
)
SNAKE = "--env=Snake --env_option=size=5 --env_option=obs=classic"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _scratch_folder_and_no_presets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recipes, "PRESETS", tmp_path / "no presets")
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(autouse=True)
def _no_picture_or_clip(monkeypatch):
    """They would double the time of these tiny runs. The twin has its picture."""
    monkeypatch.setattr("sc2agent.experiment.train._draw", lambda *_: None)
    monkeypatch.setattr("sc2agent.experiment.train.log_clip", lambda *_: None)


@pytest.fixture
def command(capsys):
    def run(*parts):
        try:
            status = main(" ".join(parts).split())
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def train(command):
    """Trains in the folder "run"; on Snake, unless `game` says otherwise."""
    return lambda *flags, game=SNAKE: command("train --run_dir=run", game, TINY, *flags)


@pytest.fixture(scope="session")
def twin(tmp_path_factory):
    """What `train()` leaves when nothing disturbs it. Not to be changed."""
    folder = tmp_path_factory.mktemp("twin")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipes, "PRESETS", folder / "no presets")
        patch.setattr("sc2agent.experiment.train.log_clip", lambda *_: None)
        assert main(["train", f"--run_dir={folder}", *SNAKE.split(), *TINY.split()]) == 0
    return folder


@pytest.fixture
def finished(twin, tmp_path):
    """A copy of the twin in the folder "run"."""
    return shutil.copytree(twin, tmp_path / "run")


@pytest.fixture
def at_step(monkeypatch):
    """Calls `action(agent)` once, when training reaches a step."""
    planned, on_progress = {}, ClockTable.on_progress

    def hooked(self):
        for step in [step for step in planned if step <= self.model.step]:
            planned.pop(step)(self.model)
        on_progress(self)

    monkeypatch.setattr(ClockTable, "on_progress", hooked)
    return planned.__setitem__


@pytest.fixture
def user_module(tmp_path, request):
    """Writes mine.py into the working folder."""
    request.addfinalizer(lambda: sys.modules.pop("mine", None))
    return (tmp_path / "mine.py").write_text
