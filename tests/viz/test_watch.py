"""`sc2agent watch`, pretrained agents, and the clip in TensorBoard."""

import json
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

import sc2agent
from sc2agent.cli import main
from sc2agent.experiment import filming, player
from sc2agent.experiment.build import new_agent
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.scoring import play
from sc2agent.experiment.settings import Settings
from sc2agent.viz.camera import Camera, Pace
from sc2agent.viz.frames import Composer

SMALL_SNAKE = Path(__file__).parent.parent / "experiment" / "format-1"
SNAKE = "--env=Snake --agent=pretrained"


@pytest.fixture
def agents(tmp_path, monkeypatch):
    """Makes the small Snake the one pretrained agent, and begins in an empty folder."""
    folder = tmp_path / "agents" / "snake"
    folder.mkdir(parents=True)
    for name in ("run.json", "flags.cfg", "best.keras"):
        shutil.copy(SMALL_SNAKE / name, folder)
    monkeypatch.setattr(player, "PRETRAINED", folder.parent)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return folder


@pytest.fixture
def command(agents, capsys):
    return lambda words: (main(words.split()), *capsys.readouterr())


@pytest.fixture
def scenes(monkeypatch):
    seen, compose = [], Composer.compose
    monkeypatch.setattr(Composer, "compose", lambda self, s: seen.append(s) or compose(self, s))
    return seen


def test_watch_shows_the_episodes_that_test_scores(command, agents, scenes):
    touched = [path.stat().st_mtime_ns for path in (agents, *sorted(agents.iterdir()))]
    tested = json.loads(command(f"test {SNAKE} --json --nb_episodes=2 --seed=3")[1])
    status, out, _ = command(f"watch {SNAKE} --out=a.gif --nb_episodes=2 --seed=3 --speed=10")
    assert (status, tested["agent"]) == (0, "pretrained")
    assert [scene.score for scene in scenes if scene.ending] == tested["scores"]
    assert all(scene.decision.action == scene.decision.q_values.argmax() for scene in scenes)
    assert Image.open("a.gif").n_frames == len(scenes)
    assert f"mean score {tested['mean']:.2f}" in out
    assert [path.name for path in Path().iterdir()] == ["a.gif"]
    assert [path.stat().st_mtime_ns for path in (agents, *sorted(agents.iterdir()))] == touched


def test_skip_speed_and_seconds_pick_the_steps(command, scenes):
    flags = "--skip=7 --speed=2 --fps=10 --seconds=0.5 --height=200"
    assert command(f"watch --env=FlappyBird --agent=scripted --out=a.gif {flags}")[0] == 0
    assert [scene.step for scene in scenes] == [7, 13, 19, 25, 31]
    assert Image.open("a.gif").height == 200


def test_a_minigame_moves_between_its_steps_at_the_same_pace(command, scenes):
    flags = "--seconds=0.8 --height=160 --out=a.gif"
    assert command(f"watch --env=DefeatRoaches --agent=scripted {flags}")[0] == 0
    assert [scene.step for scene in scenes] == [0, 1, 2, 3]
    frames = [
        (f.info["duration"], f.tobytes()) for f in ImageSequence.Iterator(Image.open("a.gif"))
    ]
    assert [duration for duration, _ in frames] == [50] * 16
    assert len({pixels for _, pixels in frames[-4:]}) == 4


def test_a_gymnasium_game_gets_a_running_score(command, scenes):
    assert command("watch --env=CartPole-v1 --agent=random --out=a.mp4 --nb_episodes=1")[0] == 0
    assert all(scene.score == scene.step for scene in scenes)
    assert scenes[-1].ending == "Game over"
    assert (scenes[0].picture != scenes[-1].picture).any()


@pytest.mark.parametrize(
    "words, message",
    [
        ("test --env=Jet --agent=pretrained", "Jet has no pretrained agent. These games have"),
        ("test --agent=pretrained", "game with --env"),
        (f"test {SNAKE} --env_option=obs=grid", "no pretrained agent for obs=grid"),
        (f"watch {SNAKE} --env_option=obs=features --out=old.gif", "Leave that out"),
        (f"watch {SNAKE} --out=a.png", "ends in .gif or .mp4"),
        (f"watch {SNAKE} --out=absent/a.gif", "needs a folder absent"),
        (f"watch {SNAKE} --out=a.gif --speed=0", "from 0.01"),
        (f"watch {SNAKE} --out=a.mp4", 'pip install ".[video]"'),
        (f"watch {SNAKE}", "--out=FILE.gif"),
        ("watch --env=Jet --agent=random --out=old.gif --nb_episodes=1 --skip=99999", "nothing to"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_no_file(command, monkeypatch, words, message):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setitem(sys.modules, "av", None)
    Path("old.gif").write_text("kept")
    status, out, err = command(words)
    assert (status, out, err.count("\n"), message in err) == (2, "", 1, True)
    assert [path.read_text() for path in Path().iterdir()] == ["kept"]


def test_an_option_is_refused_only_if_it_changes_what_the_agent_sees_or_does(agents):
    assert sc2agent.load(env="Snake", env_option={"size": 9}).model.output_shape == (None, 3)
    beacon = agents.rename(agents.with_name("movetobeacon"))
    (beacon / "flags.cfg").write_text("--env=MoveToBeacon --env_option=actions=no_op,select_army")
    swapped = sc2agent.load(env="movetobeacon", env_option={"actions": "select_army,no_op"})
    with pytest.raises(ValueError, match="has other actions"):
        swapped.make_env()


@pytest.mark.filterwarnings("ignore:no fast renderer")
def test_the_window_pauses_steps_and_closes(command, scenes, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    keys, frames_at_key = [pygame.K_SPACE, 0, 0, pygame.K_RIGHT, 0, pygame.K_ESCAPE], []

    def press():
        frames_at_key.append(len(scenes))
        return [pygame.event.Event(pygame.KEYDOWN, key=keys.pop(0))]

    monkeypatch.setattr(pygame.event, "get", press)
    assert command("watch --env=Jet --agent=random") == (0, "Watched random on Jet.\n", "")
    assert frames_at_key == [1, 1, 1, 1, 2, 2]


def test_filming_changes_nothing_for_a_recurrent_agent_that_repeats_actions():
    settings = Settings(
        "Snake", {"obs": "grid", "size": 6}, model="cnn_lstm", conv_layers=((2, 3, 1),),
        lstm_units=4, hidden_units=(4,), action_repetition=2, nb_max_start_steps=3,
        nb_max_episode_steps=9, value_test=0.3,
    )  # fmt: skip
    games, seen = make_games(settings, 1), []
    agent = new_agent(settings, games)
    policy = agent.test_policy
    camera = Camera(
        games, lambda _: games.observe(), lambda scene, _: seen.append(scene), Pace(1, 0.1)
    )
    filming.film(agent, games, settings, camera, 6, seed=1)
    last_view = games.observe()
    assert play(agent, games, settings, 6, 1).scores == [each.score for each in camera.episodes]
    np.testing.assert_array_equal(games.observe(), last_view)
    assert agent.test_policy is policy
    steps = [scene.step for scene in seen if scene.episode == 1]
    assert steps == list(range(steps[0], steps[-1] + 1))


class Undrawn(gymnasium.Env):
    observation_space = gymnasium.spaces.MultiBinary(11)
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        return np.zeros(11, np.int8), {}


class Clumsy(Undrawn):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}  # noqa: RUF012

    def render(self):
        raise RuntimeError("no paint")


def test_the_logged_clip_is_a_gif_and_never_costs_the_run(command, capsys, monkeypatch):
    monkeypatch.setattr(filming, "_LOGGING_ALLOWANCE", 60)
    monkeypatch.setattr(filming, "_LOGGED_SECONDS", 0.3)
    choice = sc2agent.load(env="Snake")
    agent = choice.agent_for(games := make_games(choice.settings, 2))
    (curves := sc2agent.TensorBoardLogger(Path())).set_model(agent)
    for game in (Undrawn, Clumsy):
        spec = gymnasium.envs.registration.EnvSpec(f"{game.__name__}-v0", game)
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
        filming.log_clip(agent, Settings(spec.id), make_games(Settings(spec.id), 1), curves)
    filming.log_clip(agent, Settings("MoveToBeacon", engine="pysc2"), games, curves)
    assert capsys.readouterr().err == "Note: TensorBoard gets no clip of this run: no paint\n"
    assert "cannot be drawn" in command("watch --env=Undrawn-v0 --agent=random --out=a.gif")[2]

    agent.step = 77
    filming.log_clip(agent, choice.settings, games, curves)
    (path,) = Path().iterdir()
    event = list(LegacyEventFileLoader(str(path)).Load())[-1]
    (value,) = event.summary.value
    Path("clip.gif").write_bytes(value.image.encoded_image_string)
    gif = Image.open("clip.gif")
    assert (event.step, value.tag, gif.n_frames) == (77, "best_agent", 3)
    assert gif.size == (value.image.width, value.image.height)
