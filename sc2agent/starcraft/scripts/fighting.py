"""Scripts for the combat maps."""

import itertools

import numpy as np

from sc2agent.starcraft.layers import HOSTILE, VISIBLE
from sc2agent.starcraft.minigames import MAP_SIZE
from sc2agent.starcraft.scripts.seat import Moves, Seat, closest, pixels_of

_EDGE_MARGIN = 3


def defeat_roaches(seat: Seat) -> Moves:
    """Focuses fire on the weakest Roach."""
    while True:
        yield seat.aim("Attack_screen", "weakest_enemy")


def defeat_zerglings_and_banelings(seat: Seat) -> Moves:
    """Attacks whatever is nearest."""
    while True:
        yield seat.aim("Attack_screen", "nearest_enemy")


def find_and_defeat_zerglings(seat: Seat) -> Moves:
    """Attacks towards the nearest Zergling on the minimap, or else the longest unseen ground."""
    size = len(seat.minimap["selected"])
    left, bottom, right, top = seat.minigame.playable
    centres = (np.arange(size) + 0.5) * MAP_SIZE / size
    x, y = centres, MAP_SIZE - centres[:, None]
    inland = (np.minimum(x - left, right - x) > _EDGE_MARGIN) & (
        np.minimum(y - bottom, top - y) > _EDGE_MARGIN
    )
    unseen, sighted = inland.copy(), np.zeros_like(inland)
    for step in itertools.count():
        hidden = seat.minimap["visibility_map"] != VISIBLE
        zerglings = seat.minimap["player_relative"] == HOSTILE
        sighted = sighted & hidden | zerglings
        unseen &= hidden
        if not (unseen | sighted).any():
            unseen = inland & hidden
        goals = zerglings if zerglings.any() else unseen | sighted
        goal = closest(pixels_of(goals), seat.origin("minimap"))
        if step % 8 == 7:
            yield seat.aim("move_camera", "selected")
        else:
            yield seat.click("Attack_minimap", goal)


def hallucinice(seat: Seat) -> Moves:
    """Casts Archons to draw the Hellions' fire."""
    while True:
        yield seat.do("Hallucination_Archon_quick")
