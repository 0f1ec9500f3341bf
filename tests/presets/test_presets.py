"""The shipped defaults and presets, trained for a moment through the command line."""

import json
from pathlib import Path

import keras
import pytest

from sc2agent.cli import layering, main
from sc2agent.cli.agent_choice import PRETRAINED
from sc2agent.cli.flagfiles import Assignment, read_file
from sc2agent.cli.setting_flags import fixed_flags, to_flag_file
from sc2agent.runs.assembly import new_agent
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import BUILT_IN_IDS, make_games

README_FLAGS = f"--flagfile={Path(__file__).parents[2] / 'flags.cfg'}"
BRIEFLY = [
    "--num_envs=2", "--nb_steps=24", "--nb_steps_warmup=16", "--train_interval=4", "--batch_size=5",
    "--memory_limit=200", "--eval_episodes=1", "--nb_max_episode_steps=9",
]  # fmt: skip
CASES = [
    *(f"--env={name}" for name in BUILT_IN_IDS if name not in ("CustomMap", "MoveToBeacon")),
    *(f"--env=MoveToBeacon --model={model}" for model in ("dense", "cnn", "cnn_lstm")),
    *(f"--preset={name}-article" for name in ("snake", "jet", "flappy", "sc2")),
    "--env=Snake --env_option=obs=pixels",
    "--env=Blackjack-v1",
    "--env=Jet --preset=rainbow",
    "--env=MoveToBeacon --preset=rainbow --env_option=screen=12",
    "--env=CartPole-v1 --preset=rainbow --model=cnn_lstm --sequence_length=2 --n_step=2",
]


def resolved(preset=None, **flags):
    given = layering.named_preset(preset) if preset else []
    given += [Assignment(name, value) for name, value in flags.items()]
    return layering.resolve(layering.game_defaults(layering.resolve(given)) + given)


@pytest.mark.parametrize("flags", CASES)
def test_it_trains_and_its_best_agent_plays(flags, tmp_path, capsys):
    run = f"--run_dir={tmp_path}"
    assert main(["train", *flags.split(), *BRIEFLY, run]) == 0
    model = keras.saving.load_model(tmp_path / "model.keras")
    biases = [weight.numpy() for weight in model.weights if weight.name == "bias"]
    assert any(bias.any() for bias in biases[-2:]), "they start at zero"
    capsys.readouterr()
    assert main(["test", run, "--nb_episodes=2", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["scores"]) == 2


def test_the_readme_command_learns_to_reach_the_beacon(tmp_path, capsys):
    """Random clicks score about 1, and the script 26."""
    run = f"--run_dir={tmp_path}"
    sooner = ["--target_score=22", "--eval_interval=5000", "--eval_episodes=30"]
    assert main(["train", README_FLAGS, *sooner, run]) == 0
    capsys.readouterr()
    assert main(["test", run, "--nb_episodes=20", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["env"], result["engine"]) == ("MoveToBeacon", "sim")
    assert result["mean"] > 15


def test_the_starcraft_article_preset_has_the_articles_settings():
    expected = {
        "value_max": 1, "value_min": 0.2, "value_test": 0, "anneal_steps": 1e6, "batch_size": 150,
        "enable_double_dqn": True, "enable_dueling_network": True, "nb_steps_warmup": 500,
        "target_model_update": 1e-2, "delta_clip": 1, "learning_rate": 1e-3, "weight_decay": 0,
        "learning_rate_steps": 0, "lstm_units": 256, "dropout": 0.3, "pooling": True,
        "conv_layers": ((64, 5, 1), (128, 3, 1), (256, 3, 1)), "hidden_units": (256,),
    }  # fmt: skip
    for game in ("HallucinIce", "MoveToBeacon", "BuildMarines"):
        settings = resolved("sc2-article", env=game)
        assert {name: getattr(settings, name) for name in expected} == expected
        assert settings.env_option["screen"] == 64


def test_a_users_builder_gets_none_of_the_default_sizes():
    assert resolved(env="CartPole-v1").hidden_units is not None
    assert resolved(env="CartPole-v1", model="mine:build").hidden_units is None


def test_defaults_follow_the_model_and_observation_that_will_be_used():
    compact = resolved(env="MoveToBeacon", env_option="actions=compact")
    assert compact.nb_steps == resolved(env="MoveToBeacon", model="cnn").nb_steps
    assert resolved(env="FlappyBird", env_option="obs=classic").window_length == 4
    assert resolved(env="CartPole") == resolved(env="CartPole-v1")


@pytest.mark.parametrize(
    "flags",
    [{"env": name} for name in BUILT_IN_IDS]
    + [{"preset": name} for name in layering.preset_files() if name != "rainbow"],
    ids=str,
)
def test_a_runs_flag_file_makes_the_same_run(flags, tmp_path):
    settings = resolved(**flags)
    (path := tmp_path / "flags.cfg").write_text(to_flag_file(settings))
    assert layering.new_settings([], read_file(path))[0] == settings


@pytest.mark.parametrize("name", sorted(set(BUILT_IN_IDS) - {"CustomMap"}))
def test_the_shipped_agent_is_what_its_command_trains(name):
    preset = {"Snake": "snake-long", "MoveToBeacon": "beacon-long"}.get(name)
    shipped = layering.stored_settings(RunFolder(PRETRAINED / name.lower()))
    wanted = resolved(preset, env=name, seed="1")
    assert fixed_flags(shipped) == fixed_flags(wanted)


def test_a_greedy_agent_keeps_the_chance_that_its_game_needs_in_tests():
    settings = resolved("rainbow", env="BuildMarines", nb_atoms="0")
    assert new_agent(settings, make_games(settings, 1)).test_policy.eps == 0.1
