"""Drawing at places in the world. Spots and sizes are in dots, 384 to a picture's height."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sc2agent.starcraft.minigames import Area
from sc2agent.starcraft.picture.shapes import OUTLINE

BACKDROP, TEXT = "#0e1520", "#e8eef6"
WIDTH, HEIGHT, BAR, MARGIN = 480, 384, 24, 20
_VERGE = 0.4
_SMOOTH_HEIGHT = 1100
"""A lower picture is drawn at twice its size, and shrunk."""

font = functools.cache(ImageFont.load_default)


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: float) -> Image.Image:
    """A mask, with the line's middle at half its height. Most texts recur in every picture."""
    large = font(2 * size)  # Small type is spaced badly.
    mask = Image.new("L", (round(large.getlength(text)) + 2, round(3 * size)))
    ImageDraw.Draw(mask).text((0, mask.height / 2), text, 255, large, "lm")
    return mask.reduce(2)


def faded(colour: str, opacity: float) -> str:
    return f"{colour}{round(255 * min(max(opacity, 0), 1)):02x}"


class Canvas:
    """It shows an area of the world, as large as fits under the bar and within the margins."""

    def __init__(self, area: Area, height: int, background: Image.Image | None = None) -> None:
        self.area = area
        self.field = Area(*np.add(area, (-_VERGE, -_VERGE, _VERGE, _VERGE)).tolist())
        """With room for a unit that stands on the area's edge."""
        self._zoom = 2 if height < _SMOOTH_HEIGHT else 1
        self.size = round(height * WIDTH / HEIGHT) * self._zoom, height * self._zoom
        self.dot = self.size[1] / HEIGHT
        """In pixels."""
        left, bottom, right, top = self.field
        across, up = right - left, top - bottom
        self.cell = min((WIDTH - 2 * MARGIN) / across, (HEIGHT - BAR - 2 * MARGIN) / up)
        """A world unit, in dots."""
        self._middle = complex(left + across / 2, bottom + up / 2)
        self.image = background.copy() if background else Image.new("RGB", self.size, BACKDROP)
        self.pen = ImageDraw.Draw(self.image, "RGBA")

    def finish(self) -> Image.Image:
        return self.image.reduce(self._zoom)

    def spot(self, place: complex) -> complex:
        """Where a place lies, in dots right of and below the picture's top left corner."""
        return complex(WIDTH, HEIGHT + BAR) / 2 + (place - self._middle).conjugate() * self.cell

    def within(self, place: complex) -> complex:
        """The nearest place on the field."""
        left, bottom, right, top = self.field
        return complex(min(max(place.real, left), right), min(max(place.imag, bottom), top))

    def corners(self, area: Area) -> tuple[complex, complex]:
        return self.spot(complex(area.left, area.top)), self.spot(complex(area.right, area.bottom))

    def pixels(self, *spots: complex) -> list[Any]:
        return [round(part * self.dot) for spot in spots for part in (spot.real, spot.imag)]

    def _width(self, dots: float) -> int:
        return max(round(dots * self.dot), 1)

    def line(self, spots: Sequence[complex], colour: str, width: float) -> None:
        self.pen.line(self.pixels(*spots), colour, self._width(width))

    def polygon(self, spots: Sequence[complex], colour: str) -> None:
        self.pen.polygon(self.pixels(*spots), colour)

    def disc(self, spot: complex, radius: float, colour: str) -> None:
        self.pen.circle(self.pixels(spot), radius * self.dot, colour)

    def ring(self, spot: complex, radius: float, colour: str, width: float) -> None:
        self.pen.circle(self.pixels(spot), radius * self.dot, None, colour, self._width(width))

    def box(self, start: complex, end: complex, colour: str, rounding: float = 0) -> None:
        self.pen.rounded_rectangle(self.pixels(start, end), round(rounding * self.dot), colour)

    def frame(self, start: complex, end: complex, colour: str, width: float) -> None:
        self.pen.rectangle(self.pixels(start, end), None, colour, self._width(width))

    def cross_hair(self, spot: complex, radius: float, colour: str) -> None:
        for paint, width in ((OUTLINE, 3.4), (colour, 1.6)):
            self.ring(spot, radius + width / 2, paint, width)
            for way in (1, -1, 1j, -1j):
                self.line([spot + 0.6 * radius * way, spot + (radius + 4) * way], paint, width)

    def stamp(self, image: Image.Image, spot: complex) -> None:
        x, y = self.pixels(spot)
        self.image.paste(image, (x - image.width // 2, y - image.height // 2), image)

    def spread(self, image: Image.Image, area: Area, resampling: Image.Resampling) -> Image.Image:
        """Of an image that covers an area, the part over the field, at the field's scale."""
        left, top, right, bottom = self.pixels(*self.corners(self.field))
        first_x, first_y, last_x, last_y = self.pixels(*self.corners(area))
        across, down = image.width / (last_x - first_x), image.height / (last_y - first_y)
        xs, ys = (
            (np.array([left, right]) - first_x) * across,
            (np.array([top, bottom]) - first_y) * down,
        )
        extent = xs[0], ys[0], xs[1], ys[1]
        size = right - left, bottom - top
        return image.transform(size, Image.Transform.EXTENT, extent, resampling)

    def cover(self, paint: Image.Image | str, mask: Image.Image) -> None:
        """Paints over the field, through a mask that `spread` made."""
        self.image.paste(paint, tuple(self.pixels(self.corners(self.field)[0])), mask)

    def measure(self, text: str, size: float) -> float:
        return _lettering(text, size * self.dot).width / self.dot

    def write(self, text: str, spot: complex, size: float, colour: str) -> float:
        """From the spot rightwards. Returns its width."""
        mask, (x, y) = _lettering(text, size * self.dot), self.pixels(spot)
        self.image.paste(colour, (x, y - mask.height // 2), mask)
        return mask.width / self.dot
