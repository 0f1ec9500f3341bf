"""The recipes, the presets and the agents that ship."""

import dataclasses
from pathlib import Path

import keras
import numpy as np
import pytest

import sc2agent
from sc2agent.experiment import flagfiles, layering, recipes
from sc2agent.experiment.build import agent_to_train, build_model, new_agent
from sc2agent.experiment.environments import BUILT_IN_IDS, make_games, task_for
from sc2agent.experiment.player import PRETRAINED
from sc2agent.experiment.scoring import play
from sc2agent.experiment.setting_flags import to_flag_file
from sc2agent.experiment.settings import MODEL_SIZES, MODELS, Settings
from sc2agent.starcraft.minigames import MINIGAMES

GAMES = sorted(set(BUILT_IN_IDS) - {"CustomMap"})
BRIEFLY = {
    "num_envs": 2, "nb_steps_warmup": 16, "train_interval": 4, "batch_size": 5, "memory_limit": 200,
    "nb_max_episode_steps": 9,
}  # fmt: skip
CASES = [
    *({"env": name} for name in ("BuildMarines", "CollectMineralShards", "FlappyBird", "Snake")),
    {"env": "FindAndDefeatZerglings", "env_option": {"actions": "spatial"}},
    *({"env": "MoveToBeacon", "model": model} for model in ("dense", "cnn")),
    *({"preset": f"{name}-article"} for name in ("snake", "jet", "flappy", "sc2")),
    {"env": "Snake", "env_option": {"obs": "pixels"}},
    {"env": "Blackjack-v1"},
    {"env": "Jet", "preset": "rainbow"},
    {"env": "MoveToBeacon", "preset": "rainbow", "env_option": {"screen": 12}},
    {"env": "CartPole-v1", "preset": "rainbow", "model": "cnn_lstm", "sequence_length": 2,
     "n_step": 2},
]  # fmt: skip
TASKS = [
    *({"env": name} for name in (*GAMES, "CartPole-v1", "Taxi")),
    *({"env": "BuildMarines", "env_option": {"actions": kind}} for kind in ("spatial", "compact")),
    {"env": "FindAndDefeatZerglings", "env_option": {"actions": "spatial", "layers": "selected"}},
    {"env": "Snake", "env_option": {"obs": "grid"}},
    {"env": "CollectMineralShards", "env_option": {"interface": "units"}, "algorithm": "ppo"},
]


def resolved(**flags):
    return sc2agent.train(dry_run=True, **flags)


@pytest.mark.parametrize("flags", CASES, ids=str)
def test_it_trains_and_is_saved_with_stock_layers(flags, tmp_path):
    settings = resolved(**flags | BRIEFLY)
    games = make_games(settings, 2)
    agent = agent_to_train(settings, games)
    agent.fit(games, 24, verbose=0, action_repetition=settings.action_repetition)
    agent.save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras", compile=False)
    biases = [weight.numpy() for weight in model.weights if weight.name == "bias"]
    assert any(bias.any() for bias in biases[-2:]), "they start at zero"
    assert len(play(agent, games, settings, 2, seed=0).scores) == 2


def test_the_readme_command_learns_to_reach_the_beacon(tmp_path):
    """Random clicks score about 1, and the script 26."""
    flagfile = Path(__file__).parents[2] / "flags.cfg"
    sooner = {"target_score": 17, "eval_interval": 2500, "eval_episodes": 10}
    run = sc2agent.train(flagfile=flagfile, run_dir=tmp_path, **sooner)
    assert (run.title, run.fresh.mean > 15) == ("MoveToBeacon (simulator)", True)


@pytest.mark.parametrize("task", TASKS, ids=str)
def test_any_builder_plays_any_task_and_changes_nothing_else(task):
    usual = resolved(**task)
    assert all(getattr(usual, size) is None for size in MODEL_SIZES)
    wanted = task_for(usual, make_games(usual, 1))
    for model in (*MODELS, "mine:build"):
        settings = resolved(**task, model=model)
        assert settings == dataclasses.replace(usual, model=model)
        if model in MODELS:
            assert np.prod(build_model(settings, wanted).outputs[0].shape[1:]) == wanted.nb_actions


def test_a_task_picks_one_recipe():
    def names(env, engine="sim", **options):
        return [path.stem for path in recipes.recipe_files(Settings(env, options, engine))]

    assert names("BuildMarines") == names("BuildMarines", screen=64) == ["BuildMarines"]
    assert names("HallucinIce") == ["HallucinIce-spatial"]
    assert names("DefeatRoaches", actions="no_op,Move_screen") == ["minigame-spatial"]
    assert names("MoveToBeacon", actions="spatial") == ["MoveToBeacon"]
    assert names("BuildMarines", "pysc2", actions="compact") == [
        "BuildMarines-compact",
        "real-game",
    ]
    assert names("DefeatRoaches", interface="units") == ["minigame-units"]
    assert names("FlappyBird", obs="classic") == ["FlappyBird-pixels"]
    assert names("Jet", obs="classic") == ["Jet-classic"]
    assert resolved(env="CartPole") == resolved(env="CartPole-v1")


def test_every_flag_file_that_ships_reads():
    for path in recipes.PRESETS.rglob("*.cfg"):
        assert layering.parse(flagfiles.read_file(path)), path


def test_the_starcraft_article_preset_has_the_articles_settings():
    expected = {
        "value_max": 1, "value_min": 0.2, "value_test": 0, "anneal_steps": 1e6, "batch_size": 150,
        "enable_double_dqn": True, "enable_dueling_network": True, "nb_steps_warmup": 500,
        "target_model_update": 1e-2, "delta_clip": 1, "learning_rate": 1e-3, "weight_decay": 0,
        "learning_rate_steps": 0, "lstm_units": 256, "dropout": 0.3, "pooling": True,
        "conv_layers": ((64, 5, 1), (128, 3, 1), (256, 3, 1)), "hidden_units": (256,),
    }  # fmt: skip
    for game in ("HallucinIce", "MoveToBeacon", "BuildMarines"):
        settings = resolved(preset="sc2-article", env=game)
        assert {name: getattr(settings, name) for name in expected} == expected
        assert settings.env_option["screen"] == 64


@pytest.mark.parametrize(
    "flags",
    [{"env": name} for name in BUILT_IN_IDS]
    + [{"preset": name} for name in recipes.preset_files() if name != "rainbow"],
    ids=str,
)
def test_a_runs_flag_file_makes_the_same_run(flags, tmp_path):
    settings = resolved(**flags)
    (path := tmp_path / "flags.cfg").write_text(to_flag_file(settings))
    assert resolved(flagfile=path) == settings


def test_a_greedy_agent_keeps_the_chance_that_its_game_needs_in_tests():
    settings = resolved(preset="rainbow", env="BuildMarines", nb_atoms=0)
    assert new_agent(settings, make_games(settings, 1)).test_policy.eps == 0.1


# The least mean of a few episodes, cut at 1,000 decisions. Each is well above random play.
FLOORS = {
    "buildmarines": 35, "collectmineralshards": 80, "collectmineralsandgas": 3500,
    "defeatroaches": 40, "defeatzerglingsandbanelings": 60, "findanddefeatzerglings": 27,
    "hallucinice": 40, "movetobeacon": 24,
    "buildmarines-units": 80, "collectmineralshards-units": 165,
    "collectmineralsandgas-units": 4700, "defeatroaches-units": 40,
    "defeatzerglingsandbanelings-units": 200, "findanddefeatzerglings-units": 25,
    "hallucinice-units": 100, "movetobeacon-units": 24,
    "flappybird": 20, "jet": 700, "jet-classic": 700, "snake": 45, "snake-grid": 35,
}  # fmt: skip


def shipped(name, **flags):
    env, _, view = name.partition("-")
    option = {"interface" if view == "units" else "obs": view} if view else {}
    return sc2agent.load(env=env, env_option=option, nb_max_episode_steps=1000, **flags)


@pytest.mark.parametrize("name", sorted(path.name for path in PRETRAINED.iterdir()))
def test_each_shipped_agent_still_scores(name):
    assert shipped(name).test(nb_episodes=10).mean > FLOORS[name]


def test_the_shipped_agents_are_small_and_have_no_aims():
    assert sum(path.stat().st_size for path in PRETRAINED.glob("*/*")) < 15e6
    for name in MINIGAMES:
        commands = make_games(shipped(name).settings, 1).action_set.commands
        assert not any(command.aim_name or command.opener for command in commands)


@pytest.mark.parametrize("name", MINIGAMES)
def test_baselines_play_a_map_with_its_usual_options(name):
    settings = sc2agent.load(env=name, agent="scripted").settings
    assert (settings.env_option, settings.action_repetition) == ({}, 1)
