"""Kernels that find their way around the ring.

A slot is one game at one time, numbered `time * games + game` for ever. Its position in the
arrays is that number modulo the capacity. Position -1 is a spare row of zeros, used as padding.
"""

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.jit import compiled

type Slots = NDArray[np.int64]
type Extent = tuple[int, int, int]
"""The number of games, the capacity in slots, and the number of slots ever written."""

PADDING = -1

MOVED = 1  # An action was taken here, so this is no final observation.
TERMINATED = 2  # That action ended the game.
ELIGIBLE = 4  # Samplers may draw it.


@compiled
def can_draw(slot: int, flags: NDArray[np.uint8], extent: Extent, history: int) -> bool:
    """Whether a slot is eligible, has a successor, and still has `history` predecessors."""
    games, capacity, written = extent
    overwritten = written > capacity and slot - history * games < written - capacity
    return slot + games < written and not overwritten and flags[slot % capacity] & ELIGIBLE != 0


@compiled
def window_positions(
    slots: Slots, ages: NDArray[np.int32], extent: Extent, length: int, within_episode: bool
) -> Slots:
    """The positions of the frames that end at each slot, oldest first and padded in front."""
    games, capacity, written = extent
    positions = np.full((len(slots), length), PADDING, np.int64)
    for row, slot in enumerate(slots):
        if 0 <= slot < written:
            reach = ages[slot % capacity] if within_episode else slot // games
            for back in range(min(length, reach + 1)):
                positions[row, length - 1 - back] = (slot - back * games) % capacity
    return positions


@compiled
def n_step_returns(
    slots: Slots,
    flags: NDArray[np.uint8],
    rewards: NDArray[np.float32],
    extent: Extent,
    n_step: int,
    gamma: float,
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int32]]:
    """The return from each slot, the discount on what follows, and how many steps it spans.

    A return stops early at a final observation or the newest frame, and bootstraps from there.
    Only termination sets the discount to 0. A slot that starts no transition gets zeros.
    """
    games, capacity, written = extent
    returns, discounts = np.zeros(len(slots), np.float32), np.zeros(len(slots), np.float32)
    spans = np.zeros(len(slots), np.int32)
    for index, start in enumerate(slots):
        total, discount, span, slot = 0.0, 1.0, 0, start
        while span < n_step and slot + games < written and flags[slot % capacity] & MOVED:
            total += discount * rewards[slot % capacity]
            discount *= gamma
            span += 1
            if flags[slot % capacity] & TERMINATED:
                discount = 0.0
                break
            slot += games
        if span:
            returns[index], discounts[index], spans[index] = total, discount, span
    return returns, discounts, spans
