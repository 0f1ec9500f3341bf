"""One random stream per game, as a single integer that kernels advance (SplitMix64)."""

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.jit import compiled

type Streams = NDArray[np.uint64]

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@compiled
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def uniform(streams: Streams, game: int) -> float:
    """The game's next number in [0, 1)."""
    streams[game] += _INCREMENT
    return float(_mix(streams[game]) >> np.uint64(11)) * 2.0**-53


@compiled
def below(streams: Streams, game: int, limit: int) -> int:
    """The game's next integer in [0, limit)."""
    return int(uniform(streams, game) * limit)


def stream_from_seed(seed: int | None) -> np.uint64:
    """The start of a stream. Neighbouring seeds give unrelated streams; None gives a fresh one."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
