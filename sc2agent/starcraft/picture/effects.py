"""Shots, deaths and what they leave on the ground."""

import cmath
import math

from sc2agent.starcraft.layers import NEUTRAL
from sc2agent.starcraft.picture.canvas import Canvas, faded
from sc2agent.starcraft.picture.figures import size_of
from sc2agent.starcraft.picture.looks import look_of
from sc2agent.starcraft.picture.shapes import OUTLINE, mix
from sc2agent.starcraft.picture.sight import Unit
from sc2agent.starcraft.picture.story import REMAINS_LOOPS

_BURST_LOOPS = 14
_LONGEST_BLOW = 1.0
"""A weapon of less range strikes, and does not shoot."""
_STREAK = 0.3  # of a shot's way
_FADES = 4  # Few keep a GIF small.


def _star(spot: complex, radius: float, points: int, turn: float) -> list[complex]:
    return [
        spot + cmath.rect(radius * (0.45 if index % 2 else 1), turn + math.pi * index / points)
        for index in range(2 * points)
    ]


def paint_shot(canvas: Canvas, shooter: Unit, victim: Unit, share: float) -> None:
    """`share` of the way through the step in which it was fired."""
    look, start, end = look_of(shooter), canvas.spot(shooter.place), canvas.spot(victim.place)
    way = (end - start) / (abs(end - start) or 1)
    end += way * (1j * (shooter.tag % 3 - 1) - 1.5) * size_of(canvas, victim) / 3
    if shooter.kind.range < _LONGEST_BLOW:
        for side in (-2.5, 0, 2.5):
            slash = [end + way * (side - 4j), end + way * (side + 2 + (8 * share - 4) * 1j)]
            canvas.line(slash, "#ffffff", 1)
        return
    start += 1.4 * way * size_of(canvas, shooter)
    head = min(share + shooter.tag % 4 / 16, 1)  # Shots of one step do not fly abreast.
    streak = [start + (end - start) * part for part in (max(head - _STREAK, 0), head)]
    canvas.line([start, streak[1]], faded(look.shot, 0.35), 0.7 * look.shot_width)
    canvas.line(streak, look.shot, 1.3 * look.shot_width)
    if head < 0.6 or share >= 1:
        canvas.polygon(_star(start, 4, 4, cmath.phase(way)), look.shot)
    if head >= 1:
        canvas.polygon(_star(end, 3.5 + look.shot_width, 5, shooter.tag), "#ffffff")


def paint_remains(canvas: Canvas, unit: Unit, age: float) -> None:
    """`age` is in game loops."""
    if unit.side == NEUTRAL or unit.is_hallucination or age < 0:
        return
    spot, size = canvas.spot(unit.place), size_of(canvas, unit)
    opacity = 0.55 * math.ceil(_FADES * (1 - age / REMAINS_LOOPS)) / _FADES
    colour = faded(mix(look_of(unit).remains, OUTLINE, 0.6), opacity)
    canvas.disc(spot, 0.75 * size, colour)
    for drop in range(5):
        away = cmath.rect(size * (1.05 + drop % 2 / 4), unit.tag + 1.3 * drop)
        canvas.disc(spot + away, size * (0.24 - drop / 40), colour)


def paint_burst(canvas: Canvas, unit: Unit, age: float) -> None:
    if not 0 <= (share := age / _BURST_LOOPS) < 1:
        return
    spot, size, colour = canvas.spot(unit.place), size_of(canvas, unit), look_of(unit).remains
    blast = unit.kind.blast_radius * canvas.cell
    reach = (blast or size + 10) * (0.7 + 0.3 * share)
    was_alive = unit.side != NEUTRAL and not unit.is_hallucination
    if blast:
        canvas.disc(spot, reach, faded(colour, 0.3 * (1 - share)))
    if blast or not was_alive:
        canvas.ring(spot, reach, faded(colour, 1 - share), 1.5)
    for spark in range(7):
        away = cmath.rect(reach * (0.7 + 0.5 * share + spark % 3 / 6), unit.tag + 2.4 * spark)
        canvas.disc(spot + away, 2 * (1 - share), colour)
    if was_alive:
        for paint, radius, points in ((colour, 1.9, 7), ("#ffe9a0", 1.25, 5), ("#ffffff", 0.7, 6)):
            canvas.polygon(_star(spot, radius * size * (1 - share), points, unit.tag), paint)
