import pygame
import pytest

from sc2agent.cli.play import run
from sc2agent.core.errors import UsageError

pytestmark = pytest.mark.filterwarnings("ignore:no fast renderer")


@pytest.fixture
def keyboard(monkeypatch):
    """A window with no display, and a function that queues a key (or None) for each frame."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def type_keys(*keys):
        frames = iter([pygame.event.Event(pygame.KEYDOWN, key=key)] if key else [] for key in keys)
        closing = [pygame.event.Event(pygame.QUIT)]
        monkeypatch.setattr(pygame.event, "get", lambda: next(frames, closing))

    return type_keys


def test_plays_two_games_and_reports_them(keyboard, capsys):
    into_the_wall = (pygame.K_RIGHT, None, None, None)
    keyboard(*into_the_wall, pygame.K_RETURN, *into_the_wall, pygame.K_ESCAPE)
    assert run(["--env=snake", "--env_option=size=4", "--seed=0", "--fps=1000"]) == 0
    assert "Games finished: 2." in capsys.readouterr().out
    assert not pygame.display.get_init()


@pytest.mark.parametrize("env", ["arcade/FlappyBird-v0", "JET"])
def test_closing_the_window_mid_game_reports_nothing(keyboard, capsys, env):
    keyboard(pygame.K_UP, None)
    assert run([f"--env={env}"]) == 0
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Choose a game with --env: Snake, FlappyBird, Jet"),
        (["--env=Flappy"], "Did you mean FlappyBird"),
        (["--env=MoveToBeacon"], "cannot be played by keyboard"),
        (["--env=Snake", "--env_option=size=1"], "size must be"),
        (["--env=Snake", "--fps=0"], "--fps=0"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(UsageError, match=message):
        run(arguments)


def test_no_display_is_an_error(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "no-such-display")
    with pytest.raises(UsageError, match="needs a display"):
        run(["--env=Jet"])
