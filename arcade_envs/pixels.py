"""Pixel observations: flat boxes on black, painted straight at the size asked for."""

import math

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.jit import compiled

type Pixels = NDArray[np.uint8]
type Boxes = NDArray[np.float32]  # left, top, right and bottom on the last axis

_LUMA = np.array([[0.299], [0.587], [0.114]])


class Screen:
    """The size and colours of a game's pixel observation."""

    def __init__(self, width: int, height: int, grey: bool, colours: ArrayLike) -> None:
        if grey not in (True, False):
            raise UsageError(f"grey must be True or False, not {grey!r}.")
        self.width = check_count("width", width, 4, 4096)
        self.height = check_count("height", height, 4, 4096)
        self.colours = np.asarray(np.dot(colours, _LUMA) if grey else colours, np.float32)
        shape = (self.height, self.width) if grey else (self.height, self.width, 3)
        self.space = spaces.Box(0, 255, shape, np.uint8)

    def blank(self, num_games: int) -> tuple[Pixels, Pixels]:
        """Black frames, and a view of them in which a row's channels lie side by side."""
        frames = np.zeros((num_games, *self.space.shape), np.uint8)
        return frames, frames.reshape(num_games, self.height, -1)

    def paint(self, boxes: Boxes, world_width: float, world_height: float) -> Pixels:
        """One frame per game, with box k in colour k and the world stretched over the screen."""
        frames, rows = self.blank(len(boxes))
        _paint(rows, boxes, self.colours, self.width / world_width, self.height / world_height)
        return frames


@compiled
def _paint(
    frames: Pixels, boxes: Boxes, colours: NDArray[np.float32], x_scale: float, y_scale: float
) -> None:
    """Edge pixels are shaded by how much of them is covered, so sub-pixel motion shows."""
    channels = colours.shape[1]
    height, width = frames.shape[1], frames.shape[2] // channels
    for game in range(len(frames)):
        for box in range(boxes.shape[1]):
            left, right = boxes[game, box, 0] * x_scale, boxes[game, box, 2] * x_scale
            top, bottom = boxes[game, box, 1] * y_scale, boxes[game, box, 3] * y_scale
            for y in range(max(int(top), 0), min(math.ceil(bottom), height)):
                row_cover = min(bottom, y + 1.0) - max(top, float(y))
                for x in range(max(int(left), 0), min(math.ceil(right), width)):
                    cover = row_cover * (min(right, x + 1.0) - max(left, float(x)))
                    for channel in range(channels):
                        at = x * channels + channel
                        old = frames[game, y, at]
                        frames[game, y, at] = int(old + cover * (colours[box, channel] - old) + 0.5)
