"""The fog of war."""

import math

from sc2agent.starcraft.layers import EXPLORED, HIDDEN, VISIBLE
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.state import PLAYER, SELECTED, Game, Unit

_UPDATE_LOOPS = 4


@rule
def _touches_light(game: Game, unit: Unit) -> bool:
    for row in range(int(unit.y - unit.radius), int(unit.y + unit.radius) + 1):
        for column in range(int(unit.x - unit.radius), int(unit.x + unit.radius) + 1):
            if game.vision[row, column] == VISIBLE:
                return True
    return False


@rule
def update_vision(game: Game) -> None:
    """Every few loops, lights a disc about the cell of each of the player's units."""
    if game.loop % _UPDATE_LOOPS:
        return
    vision = game.vision
    left, bottom, right, top = int(game.left), int(game.bottom), int(game.right), int(game.top)
    for row in range(bottom, top):
        for column in range(left, right):
            vision[row, column] = EXPLORED if vision[row, column] else HIDDEN
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.owner != PLAYER:
            continue
        x, y, radius = int(unit.x), int(unit.y), game.traits[unit.kind].sight + 0.5
        for row in range(max(y - int(radius), bottom), min(y + int(radius) + 1, top)):
            half_chord = int(math.sqrt(radius**2 - (row - y) ** 2))
            vision[row, max(x - half_chord, left) : min(x + half_chord + 1, right)] = VISIBLE
    for slot in range(game.count):
        unit = game.units[slot]
        unit.fogged = unit.owner != PLAYER and not _touches_light(game, unit)
        if unit.fogged:
            unit.groups &= ~SELECTED
