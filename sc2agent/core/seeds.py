"""Independent seeds from one, so that tests never replay the games that trained or picked."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    ACTING = 0
    REPLAY = 1
    TRAINING = 2
    EVALUATION = 3
    TESTING = 4
    SAMPLING = 5


def derive(seed: int, purpose: Purpose, *numbers: int) -> int:
    sequence = np.random.SeedSequence(seed, spawn_key=(purpose, *numbers))
    return int(sequence.generate_state(1, np.uint64)[0] >> np.uint64(2))


def streams_for_testing(
    seed: int | None, purpose: Purpose
) -> tuple[np.random.Generator, Callable[[int], int] | None]:
    """The random stream for a test's choices, and the seed of each of its episodes."""
    if seed is None:
        return np.random.default_rng(), None
    return np.random.default_rng(derive(seed, purpose)), lambda n: derive(seed, purpose, n)
