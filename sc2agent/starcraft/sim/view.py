"""The geometry of the screen and the minimap, shared by drawing and clicking."""

import math

from sc2agent.starcraft.minigames import MAP_SIZE
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import FIELD_OF_FORCE, TRAITS
from sc2agent.starcraft.sim.state import NOBODY, Game, Unit, is_visible

type Frame = tuple[float, float, float, float]
"""The world x and y of a surface's top left corner, and its pixels per unit along each."""

type Stamp = tuple[int, int, int]
"""A unit as the game draws it: the left, top and side of a square of whole pixels.

On the screen it is the disc inside that square. On the minimap it is the whole square.
"""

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
def to_stamp(frame: Frame, unit: Unit, width: float) -> Stamp:
    x, y, _ = to_pixels(frame, unit)
    side = max(int(width * frame[2] + 0.5), 1)
    return math.floor(x - side / 2 + 0.5), math.floor(y - side / 2 + 0.5), side


@rule
def covers(stamp: Stamp, column: int, row: int) -> bool:
    """Whether a pixel lies on the stamp's disc."""
    left, top, side = stamp
    return (2 * (column - left) + 1 - side) ** 2 + (2 * (row - top) + 1 - side) ** 2 <= side**2


@rule
def unit_at(game: Game, frame: Frame, column: int, row: int) -> int:
    """The slot of the unit that a click lands on, which is the one drawn there."""
    found, level = NOBODY, 0
    for slot in range(game.count):
        unit = game.units[slot]
        on_top = TRAITS[unit.kind].targetable and LEVEL[unit.kind] >= level
        stamp = to_stamp(frame, unit, 2 * unit.radius)
        if on_top and is_visible(unit) and covers(stamp, column, row):
            found, level = slot, LEVEL[unit.kind]
    return found
