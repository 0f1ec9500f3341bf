"""Snake's plain observations: the article's eleven booleans, the grid and the pixels.

The booleans are danger straight on, right and left; heading west, east, north and south; and food
to the west, east, north and south.

The grid has four planes of bytes: the body, from about 128 at the tail to 255 at the head; the head
as 255 and the cell behind it as 128; the food; and what lies outside the board. The pixels paint
that grid in whole square cells, and their default size grows past 84 if it must.
"""

import numpy as np
from numpy.typing import NDArray

from arcade_envs.arcade import Records
from arcade_envs.pixels import Pixels
from arcade_envs.snake.rules import (
    EAST,
    NO_FOOD,
    NORTH,
    SOUTH,
    WALL,
    WEST,
    Boards,
    moves_left,
    offset,
    turned,
)
from sc2agent.core.jit import compiled

CAMERAS = ("fixed", "turning", "following")
FIXED, TURNING, FOLLOWING = range(3)
BODY, HEAD, FOOD, OUTSIDE = range(4)
COLOURS = ((60, 200, 90), (255, 255, 255), (255, 170, 200), (40, 45, 90))
"""Of the grid's four planes. Their greys differ too."""


@compiled(error_model="numpy")
def write_classic(snakes: Records, boards: Boards, size: int, out: NDArray[np.int8]) -> None:
    stride = size + 2
    for game in range(len(snakes)):
        snake = snakes[game]
        for action in range(3):
            target = snake.head + offset(turned(snake.heading, action), stride)
            out[game, action] = moves_left(snake, boards[game, target]) > 1
        out[game, 3] = snake.heading == WEST
        out[game, 4] = snake.heading == EAST
        out[game, 5] = snake.heading == NORTH
        out[game, 6] = snake.heading == SOUTH
        food = snake.head if snake.food == NO_FOOD else snake.food
        south = food // stride - snake.head // stride
        east = food - snake.head - south * stride
        out[game, 7] = east < 0
        out[game, 8] = east > 0
        out[game, 9] = south < 0
        out[game, 10] = south > 0


@compiled
def unturn(heading: int, ahead: int, right: int) -> tuple[int, int]:
    """An offset as the snake sees it, in rows down and columns across the board."""
    down, across = (right, ahead) if heading & 1 else (-ahead, right)
    return (-down, -across) if heading & 2 else (down, across)


@compiled(error_model="numpy")
def write_grid(snakes: Records, boards: Boards, size: int, camera: int, out: Pixels) -> None:
    stride, side = size + 2, out.shape[1]
    for game in range(len(snakes)):
        snake = snakes[game]
        heading = NORTH if camera == FIXED else snake.heading
        behind = snake.head - offset(snake.heading, stride)
        # Coordinates are doubled here, since the centre of an even board lies between cells.
        centre_row = 2 * (snake.head // stride) if camera == FOLLOWING else size + 1
        centre_column = 2 * (snake.head % stride) if camera == FOLLOWING else size + 1
        for y in range(side):
            for x in range(side):
                down, across = unturn(heading, side - 1 - 2 * y, 2 * x - side + 1)
                row = min(max((centre_row + down) >> 1, 0), size + 1)
                cell = row * stride + min(max((centre_column + across) >> 1, 0), size + 1)
                inside = boards[game, cell] != WALL
                left = moves_left(snake, boards[game, cell]) if inside else 0
                out[game, y, x, BODY] = 127 + 128 * left // snake.length if left > 0 else 0
                out[game, y, x, HEAD] = 255 * (cell == snake.head) + 128 * (cell == behind) * inside
                out[game, y, x, FOOD] = 255 * (cell == snake.food) * inside
                out[game, y, x, OUTSIDE] = 0 if inside else 255


@compiled
def paint_grid(grids: Pixels, colours: NDArray[np.float32], frames: Pixels) -> None:
    """Square cells of whole pixels, centred on black frames, with wall in the margin."""
    side, channels = grids.shape[1], colours.shape[1]
    height, width = frames.shape[1], frames.shape[2] // channels
    cell = (min(height, width) - 2) // side
    top, left = (height - side * cell) // 2, (width - side * cell) // 2
    for game in range(len(grids)):
        for row in range(-1, side + 1):
            for column in range(-1, side + 1):
                plane, strength = OUTSIDE, 255
                if 0 <= row < side and 0 <= column < side:
                    # The faint mark behind the head shows the heading of a snake with no body.
                    strength = 0
                    for candidate in (HEAD, BODY, FOOD, OUTSIDE):
                        if grids[game, row, column, candidate] > strength:
                            plane, strength = candidate, grids[game, row, column, candidate]
                if strength == 0:
                    continue
                y0, x0 = top + row * cell, left + column * cell
                for y in range(0 if row < 0 else y0, height if row == side else y0 + cell):
                    for x in range(0 if column < 0 else x0, width if column == side else x0 + cell):
                        for channel in range(channels):
                            shade = colours[plane, channel] * strength / 255
                            frames[game, y, x * channels + channel] = int(shade + 0.5)
