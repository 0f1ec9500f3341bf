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

ACTION, RETURN, DISCOUNT, WEIGHT, SPAN = range(5)
"""The rows of a table of transitions. SPAN is how many steps the return covers."""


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
def n_step_table(
    slots: Slots,
    flags: NDArray[np.uint8],
    actions: NDArray[np.int32],
    rewards: NDArray[np.float32],
    extent: Extent,
    n_step: int,
    gamma: float,
) -> NDArray[np.float32]:
    """The transition that starts at each slot. One that holds none gets weight 0.

    A return stops early at a final observation or the newest frame, and bootstraps from there.
    Only termination sets the discount to 0.
    """
    games, capacity, written = extent
    table = np.zeros((5, len(slots)), np.float32)
    for column, start in enumerate(slots):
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
            table[ACTION, column] = actions[start % capacity]
            table[RETURN, column] = total
            table[DISCOUNT, column] = discount
            table[WEIGHT, column] = 1.0
            table[SPAN, column] = span
    return table
