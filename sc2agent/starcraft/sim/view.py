"""The geometry of the screen and the minimap, shared by drawing and clicking."""

from sc2agent.starcraft.minigames import MAP_SIZE
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import FIELD_OF_FORCE, TRAITS
from sc2agent.starcraft.sim.state import NOBODY, Game, Unit, is_visible

Frame = tuple[float, float, float, float]
"""The world x and y of a surface's top left corner, and its pixels per unit along each."""

DISC_MARGIN = 0.3
"""The game draws discs this many pixels too large, and samples each pixel's lower left corner."""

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
def to_disc(frame: Frame, unit: Unit) -> tuple[float, float, float]:
    """A unit's centre and drawn radius, in pixels."""
    x, y = (unit.x - frame[0]) * frame[2], (frame[1] - unit.y) * frame[3]
    return x, y, unit.radius * frame[2] + DISC_MARGIN


@rule
def covers(disc: tuple[float, float, float], column: int, row: int) -> bool:
    """Whether a disc is drawn on a pixel. However small, it shows on its nearest sample."""
    dx, dy = column - disc[0], row + 1 - disc[1]
    return dx * dx + dy * dy <= disc[2] ** 2 or (-0.5 <= dx < 0.5 and -0.5 <= dy < 0.5)


@rule
def unit_at(game: Game, frame: Frame, column: int, row: int) -> int:
    """The slot of the unit that a click lands on: the one drawn there, else one centred there."""
    found, best = NOBODY, -1
    for slot in range(game.count):
        unit = game.units[slot]
        if TRAITS[unit.kind].targetable and is_visible(game, unit):
            disc = to_disc(frame, unit)
            if covers(disc, column, row):
                if LEVEL[unit.kind] >= best:
                    found, best = slot, LEVEL[unit.kind]
            elif best < 0 and 0 <= disc[0] - column < 1 and 0 <= disc[1] - row < 1:
                found = slot
    return found
