"""What the games' art shares. It is for people: agents' pixels come from `pixels`."""

import functools
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

type Colour = tuple[int, int, int]
Pen = ImageDraw.ImageDraw

ZOOM = 4
"""Sprites are drawn this many times too large, then shrunk, which smooths their edges."""


def sprite(width: int, height: int, paint: Callable[[Pen], None]) -> Image.Image:
    """A transparent picture, which `paint` draws at ZOOM times its size."""
    large = Image.new("RGBA", (width * ZOOM, height * ZOOM))
    paint(ImageDraw.Draw(large))
    return large.reduce(ZOOM)


def blend(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def sky(width: int, height: int, top: Colour, bottom: Colour) -> Image.Image:
    rows = np.linspace(top, bottom, height).astype(np.uint8)
    return Image.fromarray(rows[:, None].repeat(width, axis=1))


def cloud(width: int, opacity: int) -> Image.Image:
    def paint(pen: Pen) -> None:
        unit, white = width * ZOOM / 100, (255, 255, 255, opacity)
        pen.rounded_rectangle((0, 26 * unit, 99 * unit, 48 * unit), 11 * unit, white)
        pen.circle((38 * unit, 24 * unit), 22 * unit, white)
        pen.circle((66 * unit, 28 * unit), 16 * unit, white)

    return sprite(width, width // 2, paint)


def stamp(picture: Image.Image, image: Image.Image, left: float, top: float) -> None:
    picture.paste(image, (int(left), int(top)), image)


_font = functools.cache(ImageFont.load_default)


def write(picture: Image.Image, text: str, x: float, y: float, size: int, anchor: str) -> None:
    """White text with a dark outline. `anchor` is Pillow's: "mm" centres it on the point."""
    ImageDraw.Draw(picture).text(
        (x, y), text, "white", _font(size), anchor, stroke_width=size // 14, stroke_fill="#1b2433"
    )
