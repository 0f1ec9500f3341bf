"""How many units a map's plan calls for, and where each of them appears."""

import math
from typing import Any

from sc2agent.starcraft.sim.jit import rule
from sc2agent.starcraft.sim.placement import Box, Point, point_in, spawn_near
from sc2agent.starcraft.sim.plans import LINE, RING, SCATTERED
from sc2agent.starcraft.sim.state import PLAYER, Game, between, nearest_distance, spawn

type Placing = Any

# After so many, a unit stands on the last point drawn.
_MOST_DRAWS, _MOST_CROWDED_DRAWS = 5000, 1000
_NORTH = 90
_FIRST_ENERGY = 50.0


@rule
def draw_counts(game: Game) -> None:
    for which in range(len(game.plan.rolls)):
        roll = game.plan.rolls[which]
        for place in range(roll.size):
            spread = roll.most[place] - roll.fewest[place]
            if spread > 0:
                game.drawn[which, place] = int(between(game, 0.0, spread + 1.0))


@rule
def count_of(game: Game, which: int, place: int) -> int:
    """This episode's number for one type in one roll."""
    roll = game.plan.rolls[which]
    is_range = roll.most[place] > roll.fewest[place]
    return roll.fewest[place] + game.drawn[which, place] * is_range


@rule
def anchor(game: Game, placing: Placing) -> Box:
    """The box to scatter a group over; or a random point of it to form up on, as a box."""
    box = placing.left, placing.bottom, placing.right, placing.top
    if placing.formation == SCATTERED or (box[0] == box[2] and box[1] == box[3]):
        return box
    x, y = point_in(game, box)
    return x, y, x, y


@rule
def _around(x: float, y: float, radius: float, angle: float) -> Point:
    return x + radius * math.cos(angle), y + radius * math.sin(angle)


@rule
def scatter(game: Game, placing: Placing, box: Box, owner: int, number: int) -> Point:
    """A random point for a group's unit of this number, which keeps the placing's distances."""
    middle_x, middle_y = (game.left + game.right) / 2, (game.bottom + game.top) / 2
    margin, crowded = placing.margin, 0
    inner = box[0] + margin, box[1] + margin, box[2] - margin, box[3] - margin
    for _ in range(_MOST_DRAWS):
        if number < placing.nb_rings:
            radius = between(game, placing.rings[number, 0], placing.rings[number, 1])
            x, y = _around(middle_x, middle_y, radius, between(game, 0.0, 2 * math.pi))
        else:
            x, y = point_in(game, inner)
            if math.hypot(x - middle_x, y - middle_y) < placing.from_middle or (
                placing.from_player and nearest_distance(game, PLAYER, x, y) < placing.from_player
            ):
                continue
        if not placing.apart or nearest_distance(game, owner, x, y) >= placing.apart:
            break
        crowded += 1
        if crowded == _MOST_CROWDED_DRAWS:
            break
    return x, y


@rule
def deploy(
    game: Game, placing: Placing, box: Box, kind: int, owner: int, number: int, size: int
) -> int:
    """Makes the unit of this number in a group of `size`, and returns its slot."""
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    if placing.formation == SCATTERED:
        x, y = scatter(game, placing, box, owner, number)
    elif (
        placing.formation == LINE and owner == PLAYER
    ):  # from the middle, with recruits at its ends
        y += (number + 1) // 2 * (1 if number % 2 else -1)
    elif placing.formation == LINE:
        y = y + number - (size - 1) / 2
    elif placing.formation == RING:
        angle = math.radians(_NORTH + 360 * number / size)
        x, y = _around(x, y, max(1.0, size / math.tau), angle)
    if placing.formation == SCATTERED:
        slot = spawn(game, kind, owner, x, y)
    else:
        slot = spawn_near(game, kind, owner, x, y)
    game.units[slot].energy = min(game.traits[kind].energy, _FIRST_ENERGY)
    return slot
