"""Each example runs as a script, for few steps. tests/keras_rl runs the one on stock keras-rl2."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run_example(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        return runpy.run_path(str(EXAMPLES / name), run_name="__main__")

    return run_example


def test_cartpole_makes_one_update_per_step_and_saves(run, tmp_path):
    names = run("cartpole.py", "--nb_steps=2e2")
    assert names["agent"].learner.nb_updates == 200 - 11
    assert len(names["history"].history["episode_reward"]) == 5
    assert [path.name for path in tmp_path.iterdir()] == ["cartpole.h5f"]


def test_own_game_is_learned(run):
    history = run("own_game.py", "--nb_steps=1500")["history"]
    assert np.mean(history.history["episode_reward"]) > 42  # Random play earns about 10 of 50.


def test_the_starcraft_article_agent_trains_with_recurrence(run, tmp_path, capsys):
    agent = run("starcraft_article.py", "--nb_steps=505", "--small")["agent"]
    assert agent.learner.nb_updates == 4
    assert agent.network.state_size
    assert (tmp_path / "hallucinice/agent.weights.h5").is_file()
    assert "simulator" in capsys.readouterr().out


def test_custom_model_trains_on_many_games(run, capsys):
    history = run("custom_model.py", "--nb_steps=1200")["history"]
    assert len(history.episodes) == 5
    assert "loss" in capsys.readouterr().out
