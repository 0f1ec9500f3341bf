"""The geometry of the screen and the minimap, shared by drawing and clicking."""

import math

from sc2agent.starcraft.minigames import MAP_SIZE
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import FIELD_OF_FORCE, TRAITS
from sc2agent.starcraft.sim.state import NOBODY, Game, Unit, is_visible

type Frame = tuple[float, float, float, float]
"""The world x and y of a surface's top left corner, and its pixels per unit along each."""

type Disc = tuple[int, int, float]
"""A unit as the game draws it: about the pixel that holds its centre, with a radius in pixels."""
_DISC_MARGIN = 0.15

LEVELS = 4
LEVEL = (
    (TRAITS["targetable"] | (TRAITS["type"] == TRAITS["type"][FIELD_OF_FORCE])).astype(int)
    + (TRAITS["speed"] > 0)
    + TRAITS["flying"]
)
"""Who covers whom: pickups lie lowest, then structures, walkers and fliers."""


@rule
def screen_frame(game: Game, width: float, height: float) -> Frame:
    scale = width / game.view_width
    return game.camera_x - game.view_width / 2, game.camera_y + height / scale / 2, scale, scale


@rule
def minimap_frame(width: float, height: float) -> Frame:
    return 0.0, float(MAP_SIZE), width / MAP_SIZE, height / MAP_SIZE


@rule
def to_world(frame: Frame, column: int, row: int) -> tuple[float, float]:
    """The point at a pixel's centre."""
    return frame[0] + (column + 0.5) / frame[2], frame[1] - (row + 0.5) / frame[3]


@rule
def to_pixels(frame: Frame, unit: Unit) -> tuple[float, float, float]:
    """A unit's centre and radius."""
    return (unit.x - frame[0]) * frame[2], (frame[1] - unit.y) * frame[3], unit.radius * frame[2]


@rule
def to_disc(frame: Frame, unit: Unit) -> Disc:
    x, y, radius = to_pixels(frame, unit)
    return math.floor(x), math.floor(y), radius + _DISC_MARGIN


@rule
def covers(disc: Disc, column: int, row: int) -> bool:
    return (column - disc[0]) ** 2 + (row - disc[1]) ** 2 <= disc[2] ** 2


@rule
def unit_at(game: Game, frame: Frame, column: int, row: int) -> int:
    """The slot of the unit that a click lands on, which is the one drawn there."""
    found, level = NOBODY, 0
    for slot in range(game.count):
        unit = game.units[slot]
        on_top = TRAITS[unit.kind].targetable and LEVEL[unit.kind] >= level
        if on_top and is_visible(game, unit) and covers(to_disc(frame, unit), column, row):
            found, level = slot, LEVEL[unit.kind]
    return found
