"""The commands, as far as they go without a network, and how settings layer."""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces

import sc2agent
from sc2agent.cli import main
from sc2agent.core.from_gymnasium import SerialGames
from sc2agent.experiment import recipes
from sc2agent.experiment.environments import make_games, task_for
from sc2agent.experiment.scoring import play
from sc2agent.experiment.setting_flags import FIELDS, fixed_flags, to_flag_file
from sc2agent.experiment.settings import Settings


def test_settings_layer_from_the_recipe_to_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(recipes, "PRESETS", tmp_path)
    (tmp_path / "recipes/dqn").mkdir(parents=True)
    names = ["n_step", "batch_size", "max_hold", "seed"]
    for rank, layer in enumerate(["recipes/dqn/Snake", "quick", "mine"]):
        lines = [f"--{name}={rank + 1}" for name in names[rank:]]
        lines.append(f"--env_option=k{rank % 2}={rank}")
        (tmp_path / f"{layer}.cfg").write_text("\n".join(lines))
    own_file = f"--flagfile={tmp_path}/mine.cfg"
    assert main(["train", "--seed=4", own_file, "--preset=Quick", "--env=snake", "--dry-run"]) == 0
    expected = Settings("Snake", {"k0": 2, "k1": 1}, **dict(zip(names, range(1, 5), strict=True)))
    assert capsys.readouterr().out == to_flag_file(expected)
    given = {"flagfile": tmp_path / "mine.cfg", "preset": "quick", "env": "snake", "seed": 4}
    assert sc2agent.train(**given, dry_run=True) == expected


def test_how_the_real_game_is_run_may_change_when_a_run_continues():
    def fixed(engine, **options):
        return fixed_flags(Settings("MoveToBeacon", options, engine))

    assert fixed("pysc2", screen=16, timeout=5) == fixed("pysc2", screen=16)
    assert fixed("pysc2", screen=16) != fixed("pysc2")
    assert fixed("sim", timeout=5) != fixed("sim")


def test_help_list_and_dry_run_load_no_framework():
    script = (
        "import contextlib, sys\n"
        "from sc2agent.cli import main\n"
        "for words in (['--help'], ['list'], ['train', '--help'], ['test', '--help'],\n"
        "        ['train', '--env=Snake', '--dry_run']):\n"
        "    with contextlib.suppress(SystemExit):\n"
        "        main(words)\n"
        "assert not {'keras', 'tensorflow', 'pysc2'} & sys.modules.keys()"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    for word in ("MoveToBeacon", "FlappyBird", "cnn_lstm", *(f"--{name}:" for name in FIELDS)):
        assert word in out.stdout


def test_json_stands_alone_and_a_seed_fixes_the_episodes(capsys):
    def scored(*more):
        assert main(["test", "--env=CartPole-v1", "--agent=random", "--json", *more]) == 0
        return json.loads(capsys.readouterr().out)

    found = scored("--nb_episodes=9", "--nb_max_episode_steps=20")
    scores = found["scores"]
    assert (found["env"], found["engine"], found["agent"]) == ("CartPole-v1", "gymnasium", "random")
    assert (found["mean"], found["std"], len(scores)) == (np.mean(scores), np.std(scores), 9)
    assert 0 < found["capped"] <= scores.count(20)
    assert scored("--nb_episodes=9", "--nb_max_episode_steps=20") == found
    assert scored("--nb_episodes=9", "--nb_max_episode_steps=20", "--seed=1")["scores"] != scores


@pytest.mark.parametrize(
    "words, message",
    [
        ("trian", "Did you mean train?"),
        ("train", "Name a game"),
        ("train Snake", "'Snake' is not a flag"),
        ("train --env=Snake --nb_step=5", "Did you mean nb_steps?"),
        ("train --env=Snake --gamma=2", "--gamma=2: It must be a number from 0 to 1"),
        ("train --run_dir --env=Snake", "--run_dir needs a value"),
        ("train --env=Snake --algorithm=ppo --n_step=2", "--n_step is for --algorithm=dqn,"),
        ("train --env=Snake --nb_epochs=2", "for --algorithm=pqn or ppo, and the algorithm is dqn"),
        ("train --flagfile=absent.cfg", "no flag file absent.cfg"),
        ("train --run_dir=absent", "holds no run to continue"),
        ("test", "Give either"),
        ("test --run_dir=absent", "holds no trained agent"),
        ("test --env=CartPole-v1 --agent=scripted", "no scripted baseline"),
        ("test --env=Snake --agent=random --model=cnn", "--model is for a trained agent"),
    ],
)
def test_a_mistake_gets_one_line(capsys, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    assert main(words.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), message in err) == ("", 1, True)
    assert not list(tmp_path.iterdir())


def test_a_flag_that_would_do_nothing_is_pointed_out(capsys):
    sc2agent.train(env="Acrobot-v1", priority_alpha=1, burn_in=9, model="cnn_lstm", dry_run=True)
    notes = capsys.readouterr().err
    assert notes == "Note: --priority_alpha has no effect without --prioritized_replay.\n"


@pytest.mark.parametrize("baseline", ["random", "scripted"])
def test_baselines_get_as_many_game_steps_as_the_agent(baseline):
    settings = Settings("Jet", action_repetition=5, nb_max_episode_steps=2)
    assert play(baseline, make_games(settings, 1), settings, 1, seed=0).scores == [10]


@pytest.mark.parametrize(
    ("space", "is_shrunk"),
    [
        (spaces.Box(0, 255, (100, 100, 3), np.uint8), True),
        (spaces.Box(0, 255, (100, 3), np.uint8), False),
        (spaces.Box(0, 1, (100, 100), np.uint8), False),
        (spaces.MultiDiscrete(np.full((100, 100), 5), np.uint8), False),
    ],
)
def test_only_pictures_are_shrunk(space, is_shrunk):
    game = SimpleNamespace(
        observation_space=space, action_space=spaces.Discrete(2), reset=None, step=None
    )
    for processor in ("", "sc2agent:Processor"):
        task = task_for(Settings(processor=processor), SerialGames([game]))
        assert (task.observation_space.shape == (84, 84, 3)) == is_shrunk
