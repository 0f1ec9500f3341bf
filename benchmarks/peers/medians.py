"""Medians of runs, some of which were stopped before they reached the score."""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Time(NamedTuple):
    seconds: float
    reached: bool
    """If not, the true time is more than `seconds`."""


def _bounds(times: Sequence[Time], nb_seeds: int) -> tuple[float, float]:
    """The least and the most that the median can be, whatever the missing runs would do."""
    missing = nb_seeds - len(times)
    low = [time.seconds for time in times] + [0.0] * missing
    high = [time.seconds if time.reached else math.inf for time in times] + [math.inf] * missing
    return statistics.median(low), statistics.median(high)


def median(times: Sequence[Time], nb_seeds: int) -> Time:
    low, high = _bounds(times, nb_seeds)
    return Time(low, low == high)


def next_limit(times: Sequence[Time], nb_seeds: int, limit: float) -> float | None:
    """How long the next seed must run to settle the median, or to put it past `limit`.

    None if it need not run at all. `nb_seeds` is odd.
    """
    low, high = _bounds(times, nb_seeds)
    return None if low == high or low >= limit else min(high, limit)


def fastest(medians: Iterable[Time]) -> Time:
    return min(medians, key=lambda time: (time.seconds, not time.reached))
