"""Flat shapes, and the sprites that they make.

A shape is drawn from above. Its unit is the body's radius, and x points the way the body faces.
"""

import cmath
import functools
import math
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw, ImageFilter

TEAM, DARK, LIGHT = "team", "dark", "light"
"""These stand for the owner's colour, and its shades."""
OUTLINE = "#0b0f16"
_ZOOM = 2
_CORNERS = 28


class Shape(NamedTuple):
    colour: str
    points: tuple[complex, ...]
    width: float = 0.0
    """Of a line through the points. With none, they are the corners of a filled shape."""


type Shapes = tuple[Shape, ...]


def line(colour: str, width: float, *numbers: float) -> Shapes:
    """The numbers are each point's x and y in turn."""
    return (Shape(colour, tuple(map(complex, numbers[::2], numbers[1::2], strict=True)), width),)


def polygon(colour: str, *numbers: float) -> Shapes:
    return line(colour, 0, *numbers)


def box(colour: str, left: float, top: float, right: float, bottom: float) -> Shapes:
    return polygon(colour, left, top, right, top, right, bottom, left, bottom)


def oval(
    colour: str, x: float, y: float, length: float, breadth: float = 0, corners: int = _CORNERS
) -> Shapes:
    """`length` and `breadth` are radii. A few corners make it a regular polygon."""
    turns = (cmath.rect(1, math.tau * (index + 0.5) / corners) for index in range(corners))
    points = (complex(x + length * t.real, y + (breadth or length) * t.imag) for t in turns)
    return (Shape(colour, tuple(points)),)


def ring(colour: str, width: float, radius: float, corners: int = 2 * _CORNERS) -> Shapes:
    points = oval(colour, 0, 0, radius, corners=corners)[0].points
    return (Shape(colour, (*points, points[0]), width),)


def pair(shapes: Shapes) -> Shapes:
    """These, and their like on the body's other side."""
    flipped = (s._replace(points=tuple(p.conjugate() for p in s.points)) for s in shapes)
    return (*shapes, *flipped)


def around(count: int, shapes: Shapes) -> Shapes:
    """Copies at equal turns about the middle."""
    turns = [cmath.rect(1, math.tau * index / count) for index in range(count)]
    return tuple(s._replace(points=tuple(p * t for p in s.points)) for s in shapes for t in turns)


def mix(colour: str, other: str, share: float) -> str:
    channels = zip(ImageColor.getrgb(colour), ImageColor.getrgb(other), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()


@functools.lru_cache(maxsize=1024)
def sprite(shapes: Shapes, team: str, radius: float, degrees: int, opacity: float) -> Image.Image:
    """With a dark outline, and the body's middle at its own. `radius` is in pixels."""
    colours = {TEAM: team, DARK: mix(team, OUTLINE, 0.45), LIGHT: mix(team, "white", 0.5)}
    scale, edge = radius * _ZOOM, min(max(radius / 12, 1), 2.5) * _ZOOM
    reach = max(abs(point) + shape.width / 2 for shape in shapes for point in shape.points)
    middle = _ZOOM * math.ceil(reach * radius + edge)
    turn, image = cmath.rect(scale, -math.radians(degrees)), Image.new("RGBA", (2 * middle,) * 2)
    pen = ImageDraw.Draw(image)
    for name, points, width in shapes:
        colour = colours.get(name, name)
        corners = [(middle + (p * turn).real, middle + (p * turn).imag) for p in points]
        if not width:
            pen.polygon(corners, colour)
            continue
        pen.line(corners, colour, max(round(width * scale), 1))
        for corner in corners:
            pen.circle(corner, max(width * scale - 1, 0) / 2, colour)
    solid = image.getchannel("A").point(lambda alpha: 255 * (alpha == 255))
    under = Image.new("RGBA", image.size, OUTLINE)
    under.putalpha(solid.filter(ImageFilter.BoxBlur(edge)).point(lambda alpha: min(4 * alpha, 255)))
    image = Image.alpha_composite(under, image).reduce(_ZOOM)
    image.putalpha(image.getchannel("A").point(lambda alpha: round(alpha * opacity)))
    return image
