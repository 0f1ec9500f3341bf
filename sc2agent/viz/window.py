"""Frames in a pygame window, at their own pace."""

import time
from typing import Any

import numpy as np
from PIL import Image

from arcade_envs.window import open_window, pygame
from sc2agent.core.errors import UsageError
from sc2agent.viz.camera import Cut

_POLL_SECONDS = 0.02


class Window:
    """Space or P pauses, the right arrow moves on one frame, and Esc ends."""

    def __init__(self, title: str) -> None:
        self._title = f"{title}  |  Space pauses, Right steps, Esc quits"
        self._surface: Any = None
        self._is_paused = False
        self._due = 0.0
        try:  # Now, and not after the agent has loaded.
            open_window(title, np.zeros((64, 64, 3), np.uint8))
        except UsageError as error:
            raise UsageError(
                "There is no display to watch on. Write a clip with --out=FILE.gif or FILE.mp4."
            ) from error
        finally:
            pygame.display.quit()

    def show(self, frame: Image.Image, seconds: float) -> None:
        pixels = np.asarray(frame)
        if self._surface is None:
            pygame.display.quit()  # A game that draws with pygame has started it off screen.
            self._surface = open_window(self._title, pixels)
        pygame.surfarray.blit_array(self._surface, pixels.swapaxes(0, 1))
        pygame.display.flip()
        # The time that went into making this frame comes off its stay. A late one leaves no debt.
        self._due = max(self._due + seconds, time.monotonic())
        while not self._read_keys() and (self._is_paused or time.monotonic() < self._due):
            left = _POLL_SECONDS if self._is_paused else self._due - time.monotonic()
            time.sleep(float(np.clip(left, 0, _POLL_SECONDS)))
        self._due = min(self._due, time.monotonic())

    def _read_keys(self) -> bool:
        """Whether to move on at once."""
        moves_on = False
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                raise Cut
            if key in (pygame.K_SPACE, pygame.K_p):
                self._is_paused = not self._is_paused
            elif key == pygame.K_RIGHT:
                self._is_paused = moves_on = True
            elif event.type == pygame.WINDOWEXPOSED:
                pygame.display.flip()
        return moves_on

    def close(self) -> None:
        pygame.display.quit()
