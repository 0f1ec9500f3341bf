"""Where structures may stand, and where new units appear."""

import itertools
import math

import numpy as np

from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import COMMAND_CENTER, TRAITS
from sc2agent.starcraft.sim.state import BLOCKED, OPEN, Game, between, clamp, gap, spawn

type Point = tuple[float, float]
type Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""

_RESOURCE_CLEARANCE = 3
"""The cells that must lie between a Command Center and a resource."""
_LATTICE = np.array(
    sorted(
        itertools.product(range(-16, 17), repeat=2),
        key=lambda step: (math.hypot(*step), math.atan2(step[0], -step[1]) % math.tau),
    ),
    float,
)
"""Steps from a point, nearest first, and then anticlockwise from the south."""
_TOUCHING = -1e-6


@rule
def snap(kind: int, x: float, y: float) -> tuple[float, float]:
    """The nearest centre that lines a structure up with the cells."""
    half = TRAITS[kind].footprint / 2
    return math.floor(x - half + 0.5) + half, math.floor(y - half + 0.5) + half


@rule
def can_place(game: Game, kind: int, x: float, y: float) -> bool:
    """Only its centre need be in the playable area."""
    half = TRAITS[kind].footprint / 2
    if not (game.left <= x <= game.right and game.bottom <= y <= game.top):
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
    """Makes a unit at the first free spot of a square grid about a point, as wide as the unit."""
    slot = spawn(game, kind, owner, x, y)
    unit = game.units[slot]
    for turn in range(len(_LATTICE)):
        east, north = 2 * unit.radius * _LATTICE[turn, 0], 2 * unit.radius * _LATTICE[turn, 1]
        unit.x, unit.y = clamp(game, x + east, y + north)
        free = game.ground[int(unit.y), int(unit.x)] != BLOCKED
        for index in range(game.count):
            other = game.units[index]
            collides = unit.solid and other.solid and index != slot
            if not free or (collides and gap(unit, other) < _TOUCHING):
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
