"""Our agent against stock keras-rl2, and our games on it. It runs once, in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import keras
import numpy as np
import pytest

import sc2agent
from sc2agent import UsageError, keras_rl2
from tests.agent import shared_programs as programs


def make_repeatable(agent, batches):
    agent.memory.sampler.draw = lambda *_: (next(batches), None)


@pytest.fixture(scope="module")
def ours():
    names = {name: getattr(sc2agent, name) for name in sc2agent.__all__}
    return SimpleNamespace(**names, keras=keras, make_repeatable=make_repeatable)


@pytest.fixture(scope="module")
def stock_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    script = Path(__file__).with_name("stock_process.py")
    result = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-4000:]
    return folder


@pytest.fixture(scope="module")
def stock(stock_folder):
    return json.loads((stock_folder / "stock.json").read_text())


@pytest.mark.parametrize("case", programs.CASES)
def test_updates_match(ours, stock, case):
    expected, actual = stock["learning"][case], programs.learning(ours, case)
    assert np.isfinite(expected["loss"]).sum() == 11
    for name in expected:
        np.testing.assert_allclose(actual[name], expected[name], 1e-4, 1e-5, err_msg=name)


def test_each_setting_changes_the_result_by_far_more_than_the_tolerance(stock):
    q_values = np.array([result["q_after"] for result in stock["learning"].values()])
    gaps = np.abs(q_values[:, None] - q_values).max(axis=(2, 3))
    assert gaps[~np.eye(len(gaps), dtype=bool)].min() > 0.01


def test_the_epsilon_schedule_matches(ours, stock):
    assert programs.epsilons(ours) == pytest.approx(stock["epsilons"])


@pytest.mark.parametrize("length", [1, 2, 4])
@pytest.mark.parametrize("ignore_episode_boundaries", [False, True])
def test_windows_match(ours, stock, length, ignore_episode_boundaries):
    expected = stock["windows"][f"{length} {ignore_episode_boundaries}"]
    assert programs.windows(ours, length, ignore_episode_boundaries) == expected


def test_hook_order_and_histories_match(ours, stock):
    expected, actual = stock["hooks"], programs.hooks(ours)
    # The network sees each final observation just after on_episode_end, and there just before.
    calls = expected["calls"]
    ended = next(index for index, call in enumerate(calls) if call[0] == "on_episode_end")
    calls.insert(ended, calls.pop(ended - 1))
    assert actual["calls"] == calls
    for history in ("fit", "test"):
        assert actual[history].keys() == expected[history].keys()
        for key, values in expected[history].items():
            assert actual[history][key] == pytest.approx(values, 1e-5)


@pytest.mark.parametrize("name", ["stock.h5", "stock.h5f"])
@pytest.mark.parametrize("dueling", [False, True])
def test_weights_saved_by_stock_keras_rl2_load(ours, stock_folder, name, dueling):
    agent = programs.build(ours, enable_dueling_network=dueling)
    expected = programs.weights_of(agent.model)
    agent.model.set_weights([weight * 0 for weight in agent.model.get_weights()])
    agent.load_weights(stock_folder / f"{dueling}-{name}")
    assert programs.weights_of(agent.model) == expected


@pytest.mark.parametrize("case", programs.SUBCLASSES)
def test_subclasses_are_called_as_in_keras_rl(ours, stock, case):
    assert programs.subclassed(ours, case) == stock["subclassed"][case]


def test_stock_keras_rl2_counts_past_16_bits(stock):
    assert stock["last_step"] == 33_000


def test_the_example_plays_snake_and_move_to_beacon(stock):
    assert stock["example"] == {"snake": 2, "beacon": 2}


def test_stock_keras_rl2_trains_through_our_processors(stock):
    assert all(0 < change < 1 for change in stock["weight_changes"])


def test_the_stock_process_loads_neither_keras_3_nor_our_agent(stock):
    assert not {"keras", "sc2agent.agent.dqn_agent"} & set(stock["modules"])


def test_enable_refuses_once_keras_3_is_loaded():
    with pytest.raises(UsageError, match="before importing TensorFlow"):
        keras_rl2.enable()


def test_an_unavailable_action_is_a_no_op():
    def observation_after(pick):
        env = keras_rl2.KerasRLEnv(gymnasium.make("sc2/MoveToBeacon-v0", actions="compact"), seed=1)
        env.reset()
        observation, _, _, info = env.step(pick(env.env.unwrapped.games))
        assert "action_mask" not in info
        return observation.parts

    np.testing.assert_equal(
        observation_after(lambda games: np.flatnonzero(~games.action_masks()[0])[0]),
        observation_after(lambda games: games.action_names.index("no_op")),
    )
