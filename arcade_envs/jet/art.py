"""Jet, drawn for people. Only the flames reach outside the rectangles that collide."""

import functools

import numpy as np
from PIL import Image

from arcade_envs.arcade import Record
from arcade_envs.drawing import ZOOM, Pen, cloud, sky, sprite, stamp, write
from arcade_envs.jet.rules import (
    HEIGHT,
    JET_HEIGHT,
    JET_WIDTH,
    MISSILE_HEIGHT,
    MISSILE_WIDTH,
    WIDTH,
)
from arcade_envs.pixels import Pixels

_CLOUDS = ((110, 90, 70, 1), (90, 620, 210, 1), (170, 380, 330, 2), (230, 40, 460, 3))
"""Width, starting left, top and speed."""

_cloud = functools.cache(cloud)


@functools.cache
def _sky() -> Image.Image:
    return sky(WIDTH, HEIGHT, (18, 32, 74), (88, 122, 178))


@functools.cache
def _jet() -> Image.Image:
    def paint(pen: Pen) -> None:
        pen.polygon([(8, 0), (34, 0), (76, 44), (16, 44)], "#4cc9f0")
        pen.rectangle((0, 46, 16, 66), "#ffb347")
        pen.ellipse((136, 24, 204, 58), "#4cc9f0")
        pen.polygon([(12, 40), (186, 38), (247, 60), (190, 73), (12, 72)], "#f1f6fb")
        pen.polygon([(12, 63), (247, 60), (190, 73), (12, 72)], "#b8c6d9")
        pen.polygon([(78, 56), (156, 56), (84, 99), (56, 99)], "#2f9fd0")

    return sprite(JET_WIDTH, JET_HEIGHT, paint)


@functools.cache
def _missile(speed: int) -> Image.Image:
    """A faster missile has a longer flame."""
    flame = 4 + speed

    def paint(pen: Pen) -> None:
        pen.polygon([(76, 8), (80 + flame * ZOOM, 20), (76, 31)], (255, 140, 50, 200))
        pen.polygon([(76, 13), (80 + flame * ZOOM // 2, 20), (76, 26)], "#ffe98a")
        pen.polygon([(44, 20), (72, 0), (79, 0), (79, 39), (72, 39)], "#f2545b")
        pen.ellipse((0, 7, 50, 32), "#f2545b")
        pen.rectangle((22, 7, 70, 32), "#f7f1e8")

    return sprite(MISSILE_WIDTH + flame, MISSILE_HEIGHT, paint)


def draw(jet: Record) -> Pixels:
    picture = _sky().copy()
    steps = int(jet["score"])
    for width, left, top, speed in _CLOUDS:
        stamp(picture, _cloud(width, 34), (left - speed * steps) % (WIDTH + width) - width, top)
    write(picture, f"Steps {steps:,}", WIDTH - 16, 26, 24, "rm")
    stamp(picture, _jet(), jet["x"], jet["y"])
    for missile in range(jet["flying"]):
        image = _missile(int(jet["missile_speed"][missile]))
        stamp(picture, image, jet["missile_x"][missile], jet["missile_y"][missile])
    return np.array(picture)
