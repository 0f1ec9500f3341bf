"""Units on a canvas: their bodies, gauges, selection rings and orders."""

import cmath
import math
from collections.abc import Sequence

from PIL import Image

from sc2agent.starcraft.layers import NEUTRAL
from sc2agent.starcraft.picture.canvas import Canvas, faded
from sc2agent.starcraft.picture.looks import CARGO, NEUTRAL_COLOUR, TEAM_COLOURS, look_of
from sc2agent.starcraft.picture.shapes import OUTLINE, sprite
from sc2agent.starcraft.picture.sight import Unit
from sc2agent.starcraft.picture.story import by_tag

SELECTION, MOVING, ATTACKING, WORKING = "#6dff8a", "#6fe8c0", "#ff9d5c", "#ffd966"
_HEALTH = ((0.6, "#58d66a"), (0.3, "#f4cf45"), (-math.inf, "#ff5a4d"))
_SHIELD, _ENERGY, _PROGRESS = "#7cc4ff", "#c98bff", "#e8eef6"
_LEAST_RADIUS = 6.5  # dots
_SMALL, _GROWTH = 0.5, 1.2
"""Small units are drawn larger than life, so that their shapes can be read."""
_TURN_DEGREES = 15
_GAUGE_HEIGHT = 2.6


def order_colour(ability: str) -> str:
    if ability.startswith("Attack"):
        return ATTACKING
    return WORKING if ability.startswith(("Build", "Harvest", "Rally", "Train")) else MOVING


def size_of(canvas: Canvas, unit: Unit) -> float:
    """Its radius in the picture."""
    radius = max(unit.radius, _GROWTH * min(unit.radius, _SMALL))
    return max(radius * canvas.cell, _LEAST_RADIUS)


def depth(unit: Unit) -> tuple[bool, bool, bool, float]:
    """Things lie lowest, then structures, walkers and fliers. The more southerly covers."""
    return unit.kind.flying, look_of(unit).turns, unit.kind.targetable, -unit.place.imag


def portrait(unit: Unit, radius: float, facing: complex = 1) -> Image.Image:
    look = look_of(unit)
    turns = round(math.degrees(cmath.phase(facing)) / _TURN_DEGREES) if look.turns else 0
    opacity = 0.72 if unit.is_hallucination else 1 if unit.built >= 1 else 0.45
    team = TEAM_COLOURS.get(unit.side, NEUTRAL_COLOUR)
    return sprite(look.shapes, team, round(radius, 1), turns * _TURN_DEGREES, opacity)


def paint_selection(canvas: Canvas, units: Sequence[Unit]) -> None:
    for unit in units:
        if unit.is_selected:
            size = size_of(canvas, unit)
            canvas.ring(canvas.spot(unit.place), min(1.35 * size, size + 4), SELECTION, 1.1)


def paint_body(canvas: Canvas, unit: Unit, facing: complex) -> None:
    spot, size = canvas.spot(unit.place), size_of(canvas, unit)
    canvas.stamp(portrait(unit, size * canvas.dot, facing), spot)
    if unit.is_carrying:
        cargo = sprite(CARGO, NEUTRAL_COLOUR, round(0.75 * size * canvas.dot), 0, 1)
        canvas.stamp(cargo, spot + size * facing.conjugate() / abs(facing))


def paint_gauges(canvas: Canvas, unit: Unit) -> None:
    """From the lowest up: energy, then work in hand or else, once it is hurt, health and shield."""
    if unit.side == NEUTRAL:
        return
    gauges: list[tuple[float | None, str]] = [(unit.energy, _ENERGY)]
    if unit.built < 1 or unit.order.startswith("Train"):
        gauges.append((unit.built if unit.built < 1 else unit.progress, _PROGRESS))
    elif unit.health < 1 or unit.shield not in (None, 1):
        colour = next(colour for least, colour in _HEALTH if unit.health > least)
        gauges += [(unit.health, colour), (unit.shield, _SHIELD)]
    size = size_of(canvas, unit)
    width, rise = (
        min(1.8 * size, max(1.2 * size, 22), 40),
        size + 2 if look_of(unit).turns else 0.5 * size,
    )
    start = canvas.spot(unit.place) - complex(width / 2, rise)
    for share, colour in gauges:
        if share is not None:
            start -= (_GAUGE_HEIGHT + 0.6) * 1j
            end = start + complex(width, _GAUGE_HEIGHT)
            canvas.box(start - 0.6 - 0.6j, end + 0.6 + 0.6j, OUTLINE)
            canvas.box(
                start, start + complex(width * min(max(share, 0), 1), _GAUGE_HEIGHT - 0.4), colour
            )


def paint_orders(canvas: Canvas, units: Sequence[Unit]) -> None:
    """A faint line from each unit to where it is bound. Mining would fill the picture with them."""
    tagged = by_tag(units)
    for unit in units:
        goal = tagged[unit.target].place if unit.target in tagged else unit.goal
        if goal is not None and not unit.order.startswith("Harvest"):
            colour, end = order_colour(unit.order), canvas.spot(canvas.within(goal))
            canvas.line([canvas.spot(unit.place), end], faded(colour, 0.42), 0.9)
            canvas.disc(end, 1.8, colour)
