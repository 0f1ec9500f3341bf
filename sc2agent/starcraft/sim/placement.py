"""Where structures may stand, and where new units appear."""

import math

from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import COMMAND_CENTER, TRAITS
from sc2agent.starcraft.sim.state import BLOCKED, OPEN, Game, between, clamp, gap, spawn

type Point = tuple[float, float]
type Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""

_RESOURCE_CLEARANCE = 3
"""The cells that must lie between a Command Center and a resource."""
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SPIRAL_POINTS = 4000
_SPIRAL_PITCH, _SPIRAL_FLARE = 0.07, 1e-6
"""The spiral starts dense, so that groups pack tightly, and flares to get out of a crowd."""


@rule
def snap(kind: int, x: float, y: float) -> tuple[float, float]:
    """The nearest centre that lines a structure up with the cells."""
    half = TRAITS[kind].footprint / 2
    return math.floor(x - half + 0.5) + half, math.floor(y - half + 0.5) + half


@rule
def can_place(game: Game, kind: int, x: float, y: float) -> bool:
    half = TRAITS[kind].footprint / 2
    if not (
        game.left + half <= x <= game.right - half and game.bottom + half <= y <= game.top - half
    ):
        return False
    for row in range(int(y - half), int(y + half)):
        for column in range(int(x - half), int(x + half)):
            if game.ground[row, column] != OPEN:
                return False
    if kind == COMMAND_CENTER:
        clear = half + _RESOURCE_CLEARANCE
        for slot in range(game.count):
            unit = game.units[slot]
            traits = TRAITS[unit.kind]
            dx = abs(unit.x - x) - traits.footprint / 2
            dy = abs(unit.y - y) - traits.footprint_height / 2
            # The forbidden zone has its corners cut.
            if unit.contents and dx < clear and dy < clear and dx + dy < 2 * clear - 2:
                return False
    return True


@rule
def mark_footprint(game: Game, slot: int, state: int) -> None:
    """Blocks or opens the cells under a structure. Units can cut the corners of the largest."""
    unit = game.units[slot]
    width, height = TRAITS[unit.kind].footprint, TRAITS[unit.kind].footprint_height
    for row in range(height):
        for column in range(width):
            corner = width > 3 and row % (height - 1) == 0 and column % (width - 1) == 0
            cell = int(unit.y - height / 2) + row, int(unit.x - width / 2) + column
            game.ground[cell] = state - (corner and state == BLOCKED)
    for index in range(game.count):
        game.units[index].planned_x = 0.0


@rule
def spawn_near(game: Game, kind: int, owner: int, x: float, y: float) -> int:
    """Makes a unit at the first free spot on a spiral out from a point."""
    slot = spawn(game, kind, owner, x, y)
    unit = game.units[slot]
    for turn in range(_SPIRAL_POINTS):
        radius = _SPIRAL_PITCH * math.sqrt(turn) + _SPIRAL_FLARE * turn**2
        angle = _GOLDEN_ANGLE * turn
        unit.x, unit.y = clamp(game, x + radius * math.cos(angle), y + radius * math.sin(angle))
        free = game.ground[int(unit.y), int(unit.x)] != BLOCKED
        for index in range(game.count):
            other = game.units[index]
            if not free or (unit.solid and other.solid and index != slot and gap(unit, other) < 0):
                free = False
                break
        if free:
            break
    unit.post_x, unit.post_y = unit.x, unit.y
    return slot


@rule
def point_in(game: Game, box: Box) -> Point:
    left, bottom, right, top = box
    return between(game, left, right), between(game, bottom, top)


@rule
def draw_anchors(game: Game, box: Box, other_box: Box) -> tuple[Point, Point]:
    """A point in each box, in random order."""
    one, other = point_in(game, box), point_in(game, other_box)
    return (one, other) if between(game, -1.0, 1.0) > 0 else (other, one)
