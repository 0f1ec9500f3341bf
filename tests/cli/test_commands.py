"""The commands, as far as they go without a network, and how settings layer."""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces

from sc2agent.cli import flagfiles, layering, main, train
from sc2agent.cli.setting_flags import FIELDS, fixed_flags
from sc2agent.core.from_gymnasium import SerialGames
from sc2agent.runs.games import make_games, make_processor
from sc2agent.runs.scoring import score_baseline
from sc2agent.runs.settings import Settings


def resolved(*arguments):
    flag_values = train._define_flags()
    given = flagfiles.read(flag_values, arguments)
    flagfiles.apply(flag_values, given)
    return train._resolve(flag_values, given)[0]


def test_settings_layer_from_the_games_defaults_to_the_command_line(tmp_path, monkeypatch):
    monkeypatch.setattr(layering, "PRESETS", tmp_path)
    (tmp_path / "defaults").mkdir()
    names = ["n_step", "batch_size", "num_envs", "burn_in", "max_hold", "seed"]
    layers = ["defaults/arcade", "defaults/snake", "defaults/snake.cnn", "quick", "mine"]
    for rank, layer in enumerate(layers):
        lines = [f"--{name}={rank + 1}" for name in names[rank:]]
        lines.append(f"--env_option=k{rank % 2}={rank}")
        (tmp_path / f"{layer}.cfg").write_text("\n".join(lines))
    own_file = f"--flagfile={tmp_path}/mine.cfg"
    settings = resolved("--seed=6", own_file, "--preset=Quick", "--env=snake", "--model=cnn")
    expected = dict(zip(names, range(1, 7), strict=True))
    assert settings == Settings("Snake", {"k0": 4, "k1": 3}, model="cnn", **expected)


def test_how_the_real_game_is_run_may_change_when_a_run_continues():
    def fixed(engine, **options):
        return fixed_flags(Settings("MoveToBeacon", options, engine))

    assert fixed("pysc2", screen=16, timeout=5) == fixed("pysc2", screen=16)
    assert fixed("pysc2", screen=16) != fixed("pysc2")
    assert fixed("sim", timeout=5) != fixed("sim")


def test_every_shipped_preset_reads():
    paths = list(layering.PRESETS.rglob("*.cfg"))
    assert paths
    for path in paths:
        assert layering.resolve(flagfiles.read_file(path)) != Settings()


def test_help_and_list_load_no_framework():
    script = (
        "import contextlib, sys\n"
        "from sc2agent.cli import main\n"
        "for words in (['--help'], ['list'], ['train', '--help'], ['test', '--help']):\n"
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
    resolved("--env=Acrobot-v1", "--priority_alpha=1", "--burn_in=9", "--model=cnn_lstm")
    notes = capsys.readouterr().err
    assert notes == "Note: --priority_alpha has no effect without --prioritized_replay.\n"


@pytest.mark.parametrize("baseline", ["random", "scripted"])
def test_baselines_get_as_many_game_steps_as_the_agent(baseline):
    settings = Settings("Jet", action_repetition=5, nb_max_episode_steps=2)
    assert score_baseline(baseline, make_games(settings, 1), settings, 1, seed=0).scores == [10]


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
    games = SerialGames([SimpleNamespace(observation_space=space, reset=None, step=None)])
    assert (make_processor(Settings(), games) is not None) == is_shrunk
