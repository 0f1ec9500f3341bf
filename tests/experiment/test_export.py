"""Exporting to ONNX. Each export that succeeds has compared the file with Keras in real play."""

import os
import runpy
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import gymnasium
import keras
import numpy as np
import pytest
from gymnasium import spaces

import sc2agent
from sc2agent.core.trees import stack
from sc2agent.experiment import agent_files, build
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.exporting import converting
from sc2agent.experiment.exporting.preprocessing import prepared
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.setting_flags import to_flag_file
from tests.experiment.toys import Lamp

EXAMPLE = Path(__file__).parents[2] / "examples" / "play_onnx.py"
OnnxAgent = runpy.run_path(str(EXAMPLE))["OnnxAgent"]
SMALL = {"screen": 16}


def untrained(**given):
    """A run whose agent has random weights, none of them zero, so that every path counts."""
    settings, folder = sc2agent.train(dry_run=True, **given), RunFolder("run")
    with closing(make_games(settings, 1)) as games, folder.claimed(to_flag_file(settings), True):
        agent, rng = build.new_agent(settings, games), np.random.default_rng(0)
        agent.set_weights([w + rng.normal(0, 0.1, w.shape) for w in agent.get_weights()])
        agent_files.save(agent, folder.best)
    return {name: given[name] for name in ("env", "processor", "model") if name in given}


def exported(**given):
    sc2agent.export("run", out="agent.onnx", compared_steps=24, **(code := untrained(**given)))
    return OnnxAgent("agent.onnx"), sc2agent.load("run", **code)


@pytest.mark.parametrize(
    "given",
    [
        {"env": "MoveToBeacon", "env_option": SMALL, "model": "pointer", "algorithm": "ppo"},
        {"env": "MoveToBeacon", "env_option": {"interface": "units"}, "algorithm": "ppo",
         "shared_draws": 1},
        {"env": "Jet", "env_option": {"obs": "pixels"}, "model": "cnn_lstm", "window_length": 3,
         "frame_size": 20, "grey": True, "nb_atoms": 5, "enable_noisy_network": True,
         "layer_norm": True},
    ],
    ids=["pointer", "pointer by unit", "cnn_lstm"],
)  # fmt: skip
def test_each_builder_plays_legally_from_the_games_own_observations(given):
    agent, player = exported(**given)
    with closing(gymnasium.make(agent.about["env"], **agent.about["env_options"])) as env:
        observation, info = env.reset(seed=1)
        for _ in range(5):
            action = agent.act(observation, info)
            if "action_mask" in info:
                assert np.take_along_axis(info["action_mask"], action[..., None], -1).all()
            elif not player.settings.value_test:
                assert action == player.act(observation, info)
            observation, *_, info = env.step(action)


def test_a_wrong_conversion_is_caught_and_nothing_is_written(monkeypatch):
    untrained(env="MoveToBeacon", env_option=SMALL, model="cnn")
    Path("agent.onnx").write_text("the one before")
    convert = converting.tf2onnx.convert.from_function

    def with_the_wrong_activation(*arguments):
        model, rest = convert(*arguments)
        next(node for node in model.graph.node if node.op_type == "Relu").op_type = "Abs"
        return model, rest

    monkeypatch.setattr(converting.tf2onnx.convert, "from_function", with_the_wrong_activation)
    with pytest.raises(sc2agent.RunError, match="On step 1 its values differ"):
        sc2agent.export("run", out="agent.onnx")
    assert [path.read_text() for path in Path().glob("*.onnx")] == ["the one before"]


def test_an_operation_that_onnx_lacks_is_named():
    def model(task):
        encoded = sc2agent.encode(task)
        return encoded.model(keras.layers.Dense(2)(keras.ops.erfinv(encoded.flat() / 2)))

    with pytest.raises(sc2agent.RunError, match=r"no ONNX form.*Erfinv"):
        exported(env=Lamp, model=model)


class Dials(Lamp):
    """Its actions are (1, 5), (1, 6), (2, 5) and (2, 6), and the second is illegal."""

    action_space = spaces.MultiDiscrete([2, 2], start=[1, 5])

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0], {"action_mask": np.array([1, 0, 1, 1])}

    def step(self, action):
        return super().step(action[0] - 1)


@pytest.mark.parametrize(
    "policy",
    [
        {"algorithm": "ppo"},
        {"value_test": 0.6},
        {"policy": "boltzmann", "value_test": 0.2},
        {"policy": "max_boltzmann", "value_test": 0.5},
    ],
    ids=["ppo", "eps_greedy", "boltzmann", "max_boltzmann"],
)
def test_the_file_draws_the_games_own_actions_as_often_as_the_player_does(policy):
    agent, player = exported(env=Dials, hidden_units=[4], **policy)
    observation, info = Dials().reset(seed=0)
    count = 1500
    theirs = np.bincount([player.act(observation, info) for _ in range(count)], minlength=4) / count
    feeds = {
        "observation": np.float32([observation] * count),
        "action_mask": np.array([info["action_mask"]] * count, bool),
        "random": np.linspace(0, 1, count, dtype=np.float32),
    }
    actions, chances = agent.session.run(["action", "chances"], feeds)
    ours = np.bincount((actions - [1, 5]) @ [2, 1], minlength=4) / count
    assert ours[1] == 0
    np.testing.assert_allclose(ours, chances[0], atol=2 / count)
    np.testing.assert_allclose(ours, theirs, atol=0.04)


def test_a_processor_stays_outside_and_the_metadata_says_so():
    class Doubling(sc2agent.Processor):
        def process_observation(self, observation):
            return 2 * observation

        def process_state_batch(self, batch):
            return batch - 1

    agent, _ = exported(env="CartPole-v1", processor=Doubling, window_length=2, action_repetition=3)
    assert [each.shape for each in agent.inputs.values()] == [["games", 2, 4]]
    first, second, last = agent.about["caller_must"]
    assert "through the processor" in first
    assert "latest 2 observations" in second
    assert "3 times" in last


@pytest.mark.parametrize("seed", range(12))
def test_pictures_shrink_exactly_as_in_training(seed):
    rng = np.random.default_rng(seed)
    sides = rng.integers(9, 120, 2)
    shape = (*sides.tolist(), *[(), (1,), (3,)][seed % 3])
    shrinker = sc2agent.PixelProcessor(tuple(rng.integers(4, sides + 1).tolist()), seed % 2 == 0)
    pictures = stack([rng.integers(256, size=shape, dtype=np.uint8)])
    ours = prepared(pictures, None, shrinker.process_observations)
    np.testing.assert_array_equal(ours, shrinker.process_observations(pictures))


def test_the_example_plays_a_shipped_agent_well_with_no_keras(command):
    status, out, _ = command(
        "export --env=MoveToBeacon --agent=pretrained --out=new/a.ONNX --compared_steps=8"
    )
    assert status == 0
    assert "on 8 steps in 4 episodes of MoveToBeacon (simulator)" in out
    for name in ("keras", "tensorflow"):
        Path(f"{name}.py").write_text("raise SystemExit('It was imported.')")
    path = os.pathsep.join([str(Path.cwd()), str(EXAMPLE.parents[1])])
    played = subprocess.run(
        [sys.executable, EXAMPLE, "new/a.ONNX", "--nb_episodes=2"],
        env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True, check=True,
    )  # fmt: skip
    assert float(played.stdout.split("(simulator): mean score ")[1].split()[0]) > 20


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--env=Snake --agent=pretrained", "--out=FILE.onnx"),
        ("--env=Snake --agent=pretrained --out=best.keras", "--out=FILE.onnx"),
        ("--env=Snake --agent=random --out=a.onnx", "pretrained"),
        ("--run_dir=nowhere --out=a.onnx", "holds no trained agent"),
    ],
)
def test_bad_input_is_refused(command, flags, message):
    status, _, err = command("export", flags)
    assert status == 2
    assert message in err
