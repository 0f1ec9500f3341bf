"""Flappy Bird, drawn for people."""

import functools

import numpy as np
from PIL import Image, ImageDraw

from arcade_envs.arcade import Record
from arcade_envs.drawing import Pen, cloud, sky, sprite, stamp, write
from arcade_envs.flappy.rules import (
    BIRD_HEIGHT,
    BIRD_WIDTH,
    BIRD_X,
    GROUND,
    HEIGHT,
    PIPE_SPEED,
    PIPE_WIDTH,
    WIDTH,
)
from arcade_envs.pixels import Pixels

_INK = "#27364a"
_STRIPE = 24


@functools.cache
def _scenery() -> Image.Image:
    """A backdrop whose left and right edges meet, so that it can scroll."""
    picture = sky(WIDTH, GROUND, (92, 176, 232), (214, 240, 244))
    for width, left, top in ((84, 14, 58), (60, 196, 128), (48, 110, 214)):
        stamp(picture, cloud(width, 200), left, top)
    turn = np.linspace(0, 2 * np.pi, WIDTH, endpoint=False)
    ranges = (("#b2dcd2", 322, 20, 1.0), ("#8fcdae", 362, 13, 3.6))
    for colour, level, swell, phase in ranges:
        skyline = level + swell * (np.sin(2 * turn + phase) + 0.5 * np.sin(3 * turn))
        cover = np.clip(np.arange(GROUND)[:, None] - skyline, 0, 1)
        picture.paste(colour, mask=Image.fromarray((255 * cover).astype(np.uint8)))
    return picture


@functools.cache
def _bird(velocity: int) -> Image.Image:
    def paint(pen: Pen) -> None:
        pen.polygon([(24, 68), (2, 52), (8, 76), (2, 96), (26, 92)], "#f09030", _INK, 4)
        pen.ellipse((14, 34, 130, 126), "#ffd23f", _INK, 5)
        pen.chord((36, 70, 116, 120), 0, 180, "#fff0b8")
        wing_tip = 112 if velocity < -3 else 50
        pen.polygon([(76, 72), (34, wing_tip), (30, 78), (66, 94)], "#f09030", _INK, 4)
        pen.polygon([(120, 70), (152, 84), (120, 98)], "#f2545b", _INK, 4)
        pen.circle((100, 64), 16, "white", _INK, 4)
        pen.circle((105, 64), 7, _INK)

    return sprite(40, 40, paint).rotate(min(-4 * velocity, 25), Image.Resampling.BICUBIC)


def _draw_pipe(pen: Pen, left: int, top: int, bottom: int, inset: int) -> None:
    left, right = left + inset, left + PIPE_WIDTH - 1 - inset
    pen.rectangle((left, top, right, bottom), "#46b06a", _INK, 2)
    pen.rectangle((left + 6, top + 2, left + 13, bottom - 2), "#8fe09a")
    pen.rectangle((right - 10, top + 2, right - 2, bottom - 2), "#338a57")


def draw(bird: Record, gap: int) -> Pixels:
    picture = Image.new("RGB", (WIDTH, HEIGHT), "#d9b779")
    frame = int(bird["frame"])
    for left in (0, WIDTH):
        picture.paste(_scenery(), (left - frame % WIDTH, 0))
    pen = ImageDraw.Draw(picture)
    for left, top in zip(bird["pipe_x"].tolist(), bird["gap_top"].tolist(), strict=True):
        _draw_pipe(pen, left, -2, top - 1, inset=2)
        _draw_pipe(pen, left, top - 20, top - 1, inset=0)
        _draw_pipe(pen, left, top + gap, GROUND + 1, inset=2)
        _draw_pipe(pen, left, top + gap, top + gap + 19, inset=0)
    pen.rectangle((-2, GROUND, WIDTH + 2, GROUND + 17), "#7bcb5c", _INK, 2)
    for left in range(-(frame * PIPE_SPEED % _STRIPE), WIDTH + _STRIPE, _STRIPE):
        pen.line((left, GROUND + 5, left - 6, GROUND + 12), "#56a648", 7)

    image = _bird(int(bird["velocity"]))
    left = BIRD_X + (BIRD_WIDTH - image.width) // 2
    stamp(picture, image, left, bird["y"] + (BIRD_HEIGHT - image.height) / 2)
    write(picture, str(bird["score"]), WIDTH / 2, (GROUND + 17 + HEIGHT) / 2, 44, "mm")
    return np.array(picture)
