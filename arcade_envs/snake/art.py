"""Snake, drawn for people."""

import functools
import itertools

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from arcade_envs.arcade import Record
from arcade_envs.drawing import Pen, blend, write
from arcade_envs.pixels import Pixels
from arcade_envs.snake.rules import NO_FOOD, WALL

_FIELD, _MARGIN, _HEADER = 960, 24, 88  # at twice the final size
_HEAD_COLOUR, _TAIL_COLOUR = (150, 235, 110), (30, 150, 150)
_FORWARD = (-1j, 1, 1j, -1)  # by heading. Points are complex numbers, x + yj.


@functools.lru_cache(maxsize=4)
def _lawn(size: int, cell: int) -> Image.Image:
    shades = np.array([(27, 38, 54), (32, 45, 63)], np.uint8)
    squares = shades[np.add.outer(range(size), range(size)) % 2]
    field = Image.fromarray(squares.repeat(cell, axis=0).repeat(cell, axis=1))
    lawn = Image.new(
        "RGB", (field.width + 2 * _MARGIN, field.height + _HEADER + _MARGIN), "#0e1520"
    )
    lawn.paste(field, (_MARGIN, _HEADER))
    return lawn


def _dot(pen: Pen, centre: complex, radius: float, colour: str | tuple[int, int, int]) -> None:
    pen.circle((centre.real, centre.imag), radius, colour)


def draw(snake: Record, board: NDArray[np.int32], size: int) -> Pixels:
    cell = max(_FIELD // size // 4 * 4, 4)
    picture = _lawn(size, cell).copy()
    pen = ImageDraw.Draw(picture)

    def centre(index: int) -> complex:
        row, column = divmod(int(index), size + 2)
        return complex(_MARGIN + (column - 0.5) * cell, _HEADER + (row - 0.5) * cell)

    if snake["food"] != NO_FOOD:
        apple = centre(snake["food"])
        _dot(pen, apple + 0.05j * cell, 0.37 * cell, "#f2545b")
        _dot(pen, apple - (0.14 + 0.08j) * cell, 0.09 * cell, "#ffb3b0")
        _dot(pen, apple + (0.13 - 0.35j) * cell, 0.12 * cell, "#7ad96b")

    body = np.flatnonzero((board > snake["tick"] - snake["length"]) & (board != WALL))
    points = [centre(index) for index in body[np.argsort(board[body])]]
    for number, (point, ahead) in enumerate(itertools.pairwise(points)):
        colour = blend(_TAIL_COLOUR, _HEAD_COLOUR, number / (len(points) - 1))
        radius = min(0.24 + 0.04 * number, 0.36) * cell
        xs, ys = sorted((point.real, ahead.real)), sorted((point.imag, ahead.imag))
        box = (xs[0] - radius, ys[0] - radius, xs[1] + radius, ys[1] + radius)
        pen.rounded_rectangle(box, radius, colour)

    head, forward = points[-1], _FORWARD[snake["heading"]] * cell
    _dot(pen, head, 0.46 * cell, _HEAD_COLOUR)
    for side in (-0.21j, 0.21j):
        _dot(pen, head + (0.12 + side) * forward, 0.15 * cell, "white")
        _dot(pen, head + (0.17 + side) * forward, 0.08 * cell, "#0e1520")

    picture = picture.reduce(2)
    write(picture, f"Food {snake['score']}", _MARGIN / 2, _HEADER / 4, 22, "lm")
    filled = f"{snake['length'] / size**2:.0%} full"
    write(picture, filled, picture.width - _MARGIN / 2, _HEADER / 4, 16, "rm")
    return np.array(picture)
