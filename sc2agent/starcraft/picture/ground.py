"""The ground, and what lies over it: fog, Guardian Shields and the camera's frame."""

import functools
import math

import numpy as np
from PIL import Image, ImageFilter

from sc2agent.starcraft.minigames import Area
from sc2agent.starcraft.picture.canvas import BACKDROP, Canvas
from sc2agent.starcraft.picture.sight import Plane, point_in

_SLAB, _SEAM, _GRIT, _RIM = "#424d5c", "#333c49", ("#535f6f", "#37404d"), "#74849a"
_SLAB_SIDE = 2
_SOFT_SIDE = 256
_DARKNESS = np.array([255, 128, 0, 0], np.uint8)
"""By visibility: hidden, explored, visible."""
_FOG_SHADES = [0] * 48 + [60] * 32 + [120] * 96 + [170] * 32 + [220] * 48  # Few keep a GIF small.
_DOME, _DOME_SHADES = "#8fd8ff", [0] * 96 + [130] * 40 + [34] * 120


@functools.lru_cache(maxsize=2)
def paving(playable: Area, height: int) -> Image.Image:
    """A canvas's background."""
    canvas = Canvas(playable, height)
    area, rng = canvas.field, np.random.default_rng(0)
    left, bottom = (_SLAB_SIDE * math.floor(edge / _SLAB_SIDE) for edge in area[:2])
    for x in range(left, math.ceil(area.right), _SLAB_SIDE):
        for y in range(bottom, math.ceil(area.top), _SLAB_SIDE):
            corners = complex(x, y + _SLAB_SIDE), complex(x + _SLAB_SIDE, y)
            start, end = (canvas.spot(canvas.within(corner)) for corner in corners)
            canvas.box(start, end, _SLAB)
            canvas.frame(start, end, _SEAM, 0.4)
    for right, down, size in rng.random((160, 3)).tolist():
        canvas.disc(canvas.spot(point_in(area, right, down)), 0.4 + 0.7 * size, _GRIT[size > 0.6])
    start, end = canvas.corners(area)
    canvas.frame(start - 1.5 - 1.5j, end + 1.5 + 1.5j, _RIM, 1.5)
    return canvas.image


def paint_fog(canvas: Canvas, visibility: Plane) -> None:
    darkness, side = _DARKNESS[visibility.values], len(visibility.values)
    area, plane = canvas.area, visibility.area
    scale = side / (plane.right - plane.left)
    # What lies beyond the area is never seen, and must not darken its edge.
    rows, columns = (
        np.arange(side).clip(math.ceil(first * scale), math.floor(last * scale) - 1)
        for first, last in (
            (plane.top - area.top, plane.top - area.bottom),
            (area.left - plane.left, area.right - plane.left),
        )
    )
    if (darkness := darkness[np.ix_(rows, columns)]).any():
        mask = canvas.spread(_soften(darkness), plane, Image.Resampling.BILINEAR)
        canvas.cover(BACKDROP, mask.point(_FOG_SHADES))


def paint_domes(canvas: Canvas, effects: Plane) -> None:
    image = _soften((255 * (effects.values > 0)).astype(np.uint8))
    mask = canvas.spread(image, effects.area, Image.Resampling.BILINEAR)
    canvas.cover(_DOME, mask.point(_DOME_SHADES))


def _soften(values: np.ndarray) -> Image.Image:
    """Rounds off the corners of its pixels."""
    image = Image.fromarray(values).resize((_SOFT_SIDE, _SOFT_SIDE), Image.Resampling.BILINEAR)
    return image.filter(ImageFilter.GaussianBlur(3))


def paint_camera(canvas: Canvas, screen: Area) -> None:
    corners = complex(screen.left, screen.top), complex(screen.right, screen.bottom)
    start, end = (canvas.spot(canvas.within(corner)) for corner in corners)
    canvas.frame(start, end, "#ffffff55", 1)
    canvas.write("camera", start + 4 + 8j, 9, "#9aa8ba")
