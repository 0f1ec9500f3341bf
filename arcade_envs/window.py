"""The arcade games in a pygame window, for a person at the keyboard."""

import os
from collections import deque
from typing import Any

import numpy as np
from PIL import Image

from arcade_envs.drawing import write
from arcade_envs.envs import make_games
from arcade_envs.flappy.rules import FLAP, GLIDE
from arcade_envs.jet.rules import BACK, DOWN, FORWARD, STAY, UP
from arcade_envs.pixels import Pixels
from arcade_envs.snake.rules import STRAIGHT, TURN_LEFT, TURN_RIGHT
from sc2agent.core.errors import UsageError

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
import pygame

# Each key's direction, clockwise from up, which is also how Snake numbers its headings.
_DIRECTIONS = {
    **{pygame.K_UP: 0, pygame.K_RIGHT: 1, pygame.K_DOWN: 2, pygame.K_LEFT: 3},
    **{pygame.K_w: 0, pygame.K_d: 1, pygame.K_s: 2, pygame.K_a: 3},
}


class Controls:
    """Turns key presses into one action per step."""

    hint: str
    fps = 30

    def __init__(self) -> None:
        self.taps: deque[int] = deque()
        self.held: list[int] = []

    def press(self, key: int) -> None:
        self.taps.append(key)
        self.held.append(key)

    def release(self, key: int) -> None:
        self.held = [other for other in self.held if other != key]

    def action(self, state: Any) -> int:
        raise NotImplementedError


class SnakeControls(Controls):
    hint = "Arrows or WASD steer"
    fps = 8

    def action(self, state: Any) -> int:
        """One turn a step: two quick taps make a U-turn."""
        while self.taps:
            direction = _DIRECTIONS.get(self.taps.popleft(), state["heading"])
            if (quarters := (direction - state["heading"]) % 4) % 2:
                return TURN_RIGHT if quarters == 1 else TURN_LEFT
        return STRAIGHT


class FlappyControls(Controls):
    hint = "Space or Up flaps"

    def action(self, state: Any) -> int:
        flaps = any(key == pygame.K_SPACE or _DIRECTIONS.get(key) == 0 for key in self.taps)
        self.taps.clear()
        return FLAP if flaps else GLIDE


class JetControls(Controls):
    hint = "Arrows or WASD move"

    def action(self, state: Any) -> int:
        """The latest key wins. A tap counts even if it is over before the step."""
        directions = [_DIRECTIONS[key] for key in (*self.held, *self.taps) if key in _DIRECTIONS]
        self.taps.clear()
        return (UP, FORWARD, DOWN, BACK)[directions[-1]] if directions else STAY


CONTROLS = {"Snake": SnakeControls, "FlappyBird": FlappyControls, "Jet": JetControls}


class Match:
    """A run of games at one keyboard. It waits at the start, on a pause and after each game."""

    def __init__(self, game: str, options: dict[str, Any], seed: int | None) -> None:
        self.games = make_games(game, 1, **options)
        self.controls = CONTROLS[game]()
        self.scores: list[int] = []
        self.banner: str | None = "Ready?"
        self._over = False
        self._restart(seed)
        self.games.step_alone(0)  # compiles the rules now, not at the first key press
        self._restart(seed)

    def press(self, key: int) -> None:
        if self._over:  # only Enter, so that a late flap or turn does not wipe the result
            if key in (pygame.K_RETURN, pygame.K_KP_ENTER):
                self._restart(None)
                self.banner, self._over = "Ready?", False
        elif key == pygame.K_p:
            self.banner = None if self.banner else "Paused"
        elif key in _DIRECTIONS or key == pygame.K_SPACE:
            self.banner = None
            self.controls.press(key)

    def advance(self) -> None:
        if self.banner:
            return
        _, terminated, truncated = self.games.step_alone(
            self.controls.action(self.games.records[0])
        )
        if terminated or truncated:
            self.scores.append(int(self.games.score_alone()))
            self.banner, self._over = f"Score {self.scores[-1]:,}", True

    def picture(self) -> Pixels:
        frame = self.games.render(0)
        if not self.banner:
            return frame
        picture = Image.fromarray(frame)
        if self._over:
            lines = (f"Best {max(self.scores):,}", "Enter plays again, Esc quits")
        else:
            lines = (self.controls.hint, "P pauses, Esc quits")
        top = picture.height // 7
        band = (0, top, picture.width, top + 130)
        picture.paste("#0e1520", band, Image.new("L", (picture.width, 130), 190))
        for text, down, size in zip(
            (self.banner, *lines), (36, 78, 104), (36, 18, 18), strict=True
        ):
            write(picture, text, picture.width / 2, top + down, size, "mm")
        return np.array(picture)

    def _restart(self, seed: int | None) -> None:
        self.games.reset(np.ones(1, bool), [seed])
        self.controls.taps.clear()


def play(
    game: str, options: dict[str, Any], *, seed: int | None = None, fps: int | None = None
) -> list[int]:
    """Runs until the window is closed, and gives the score of each finished game."""
    match = Match(game, options, seed)
    try:
        window = open_window(game, match.picture())
        clock = pygame.time.Clock()
        while True:
            for event in pygame.event.get():
                pressed = event.key if event.type == pygame.KEYDOWN else None
                if event.type == pygame.QUIT or pressed == pygame.K_ESCAPE:
                    return match.scores
                if pressed is not None:
                    match.press(pressed)
                elif event.type == pygame.KEYUP:
                    match.controls.release(event.key)
            match.advance()
            pygame.surfarray.blit_array(window, match.picture().swapaxes(0, 1))
            pygame.display.flip()
            clock.tick(fps or match.controls.fps)
    finally:
        pygame.display.quit()


def open_window(title: str, picture: Pixels) -> pygame.Surface:
    no_display = "Playing needs a display. Use a desktop, or forward one with ssh -X."
    try:
        pygame.display.init()
    except pygame.error as error:
        raise UsageError(f"{no_display} ({error})") from error
    # With no display SDL falls back to a window that nobody can see or close.
    if (
        pygame.display.get_driver() in ("offscreen", "dummy")
        and "SDL_VIDEODRIVER" not in os.environ
    ):
        raise UsageError(no_display)
    pygame.display.set_caption(title)
    return pygame.display.set_mode(picture.shape[1::-1], pygame.SCALED | pygame.RESIZABLE)
