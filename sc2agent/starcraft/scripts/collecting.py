"""Scripts for the maps where Marines only walk."""

import numpy as np

from sc2agent.starcraft.layers import NEUTRAL, SELF
from sc2agent.starcraft.scripts.seat import Moves, Seat, closest, middle, pixels_of


def move_to_beacon(seat: Seat) -> Moves:
    """PySC2's own policy: click the mean of the beacon's pixels."""
    yield seat.do("select_army")
    while True:
        yield seat.click("Move_screen", middle(seat.screen["player_relative"] == NEUTRAL))


def collect_mineral_shards(seat: Seat) -> Moves:
    """Takes the Marines in turn, and sends each to its nearest shard on its side of the other."""
    while True:
        yield seat.aim("select_point", "unselected") or seat.do("select_army")
        sides = seat.screen["player_relative"]
        shards = pixels_of(sides == NEUTRAL)
        if not len(shards):
            continue
        marine, partner = seat.origin(), middle((sides == SELF) & (seat.screen["selected"] == 0))
        own = np.linalg.norm(shards - marine, axis=1) <= np.linalg.norm(shards - partner, axis=1)
        yield seat.click("Move_screen", closest(shards[own] if own.any() else shards, marine))
