"""The fog of war."""

import math

from sc2agent.starcraft.layers import EXPLORED, HIDDEN, VISIBLE
from sc2agent.starcraft.minigames import MAP_SIZE
from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.kinds import TRAITS
from sc2agent.starcraft.sim.state import PLAYER, SELECTED, Game, is_visible

_UPDATE_LOOPS = 4


@rule
def update_vision(game: Game) -> None:
    """Every few loops, lights the cells in sight of the player's units and dims the others."""
    if game.loop % _UPDATE_LOOPS:
        return
    vision = game.vision
    for row in range(MAP_SIZE):
        for column in range(MAP_SIZE):
            vision[row, column] = EXPLORED if vision[row, column] else HIDDEN
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.owner != PLAYER:
            continue
        sight = TRAITS[unit.kind].sight
        for row in range(max(int(unit.y - sight), 0), min(int(unit.y + sight) + 1, MAP_SIZE)):
            half_chord = math.sqrt(max(sight**2 - (row + 0.5 - unit.y) ** 2, 0.0))
            left, right = round(unit.x - half_chord), round(unit.x + half_chord)
            vision[row, max(left, 0) : right] = VISIBLE
    for slot in range(game.count):
        if not is_visible(game, game.units[slot]):
            game.units[slot].groups &= ~SELECTED
