"""Opening runs that come from elsewhere: from another person, or another version."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import keras
import pytest

from sc2agent.core import files
from sc2agent.experiment import agent_files
from sc2agent.experiment.folder import RunFolder

RUN = RunFolder("run")
LAMBDA_MODEL = """
import keras
def build(task, hidden_units):
    layers = [keras.layers.Flatten(), keras.layers.Lambda(lambda x: 2 * x, output_shape=(11,))]
    return keras.Sequential([keras.Input(task.input_shape), *layers, keras.layers.Dense(3)])
"""


@pytest.mark.parametrize(
    "line",
    [
        "--env=mine:thing",
        "--env=mine:Thing-v0",
        "--processor=mine:thing",
        "--processor=mine.thing",
        "--wrapper=mine:thing",
        "--wrapper=mine.thing",
        "--model=mine:thing",
        "--model=mine.thing",
        "--flagfile=../more.cfg",
    ],
)
def test_a_module_that_only_the_folder_names_is_not_imported(command, finished, user_module, line):
    user_module("thing = None")
    Path("more.cfg").write_text("--processor=mine:thing")
    RUN.flags.write_text(f"{RUN.flags.read_text()}{line}\n")
    assert command("train --run_dir=run").status == 2
    # Testing reads the model from its file, and needs no builder.
    assert command("test --run_dir=run --nb_episodes=1").status == (0 if "model" in line else 2)
    assert "mine" not in sys.modules


def test_code_inside_a_model_runs_only_from_the_users_own_module(train, command, user_module):
    user_module(LAMBDA_MODEL)
    trained = train("--model=mine:build --nb_steps=20")
    assert "sc2agent train --run_dir=run --model=mine:build --nb_steps=40" in trained.out
    refused = command("test --run_dir=run")
    assert refused.status == 2
    assert "cannot be opened safely. If you trust that code, add --model=mine:build" in refused.err
    assert command("test --run_dir=run --model=mine:build --nb_episodes=1").status == 0


def test_a_module_that_a_model_file_names_is_not_imported(command, finished, user_module):
    user_module("from keras.layers import Dense")
    sys.path.append(str(Path.cwd()))
    with zipfile.ZipFile(RUN.best) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    config = parts["config.json"].decode()
    stock = '"module": "keras.layers", "class_name": "Dense"'
    assert stock in config
    parts["config.json"] = config.replace(stock, stock.replace("keras.layers", "mine"))
    with zipfile.ZipFile(RUN.best, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    assert "cannot be opened safely" in command("test --run_dir=run").err
    assert "mine" not in sys.modules


def test_training_does_not_write_through_a_link(train, finished):
    Path("notes.txt").write_text("precious" * 1000)
    RUN.episodes.unlink()
    RUN.episodes.symlink_to(Path("notes.txt").resolve())
    assert "is a link" in train().err
    assert Path("notes.txt").read_text() == "precious" * 1000


def test_each_kind_of_file_from_a_newer_version_says_so(command, finished, monkeypatch):
    monkeypatch.setattr(files, "FORMAT", 1)
    assert "run.json has format 2" in command("test --run_dir=run").err
    RUN.marker.write_text(json.dumps({"format": 0}))
    for name, file in (("test", "best.keras"), ("train", ".npz")):
        refused = command(name, "--run_dir=run")
        assert refused.status == 2
        assert f"{file} has format 2" in refused.err
        assert "upgrade sc2agent" in refused.err


def test_a_damaged_agent_is_named_and_training_replaces_it(command, finished):
    data = bytearray(RUN.best.read_bytes())
    data[len(data) // 2] ^= 1
    RUN.best.write_bytes(data)
    assert "best.keras is damaged" in command("test --run_dir=run").err
    assert "best.keras is damaged" in command("train --run_dir=run").err
    assert agent_files.read_note(RUN.best).step == RUN.saved_step()


def test_an_agent_that_keras_alone_saved_again_plays_the_same(command, finished):
    before = command("test --run_dir=run --json --nb_episodes=5").out
    keras.saving.load_model(RUN.best).save(RUN.best)
    assert json.loads(command("test --run_dir=run --json --nb_episodes=5").out) == json.loads(
        before
    )


def test_a_run_stored_in_format_1_still_plays_and_continues(command):
    """Never make this run again: it stands for those on users' disks."""
    shutil.copytree(Path(__file__).with_name("format-1"), RUN.path)
    episodes = RUN.episodes.read_text()
    played = json.loads(command("test --run_dir=run --json --nb_episodes=5").out)
    assert played["scores"] == [8, 6, 13, 9, 12]
    continued = command("train --run_dir=run --nb_steps=6200")
    assert continued.status == 0
    assert "Continuing from step 6,0" in continued.err
    assert RUN.episodes.read_text().startswith(episodes)
