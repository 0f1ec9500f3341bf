"""95% confidence intervals from Student's t, which stay honest with two or three seeds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sc2agent.experiment.tables import Floats

_CONFIDENCE = 0.95


class Estimate(NamedTuple):
    mean: float
    margin: float | None
    """Half the interval's width. One seed gives none."""

    @property
    def bounds(self) -> tuple[float, float] | None:
        return None if self.margin is None else (self.mean - self.margin, self.mean + self.margin)


def critical_t(freedom: float) -> float:
    """With t = sqrt(freedom) tan(angle), the density of the angle is cos^(freedom - 1)."""
    angles = np.linspace(0, math.pi / 2, 20_001)
    shares = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(_CONFIDENCE, shares / shares[-1], angles[1:]))


def margins(samples: Floats) -> Floats | None:
    """For the mean over the first axis."""
    if (count := len(samples)) < 2:
        return None
    return critical_t(count - 1) * samples.std(axis=0, ddof=1) / math.sqrt(count)


def estimate(values: Sequence[float]) -> Estimate:
    margin = margins(np.array(values))
    return Estimate(float(np.mean(values)), None if margin is None else float(margin))


def difference(values: Sequence[float], others: Sequence[float]) -> Estimate:
    """Welch's interval for the difference of two means, whose spreads need not be alike."""
    gap, counts = float(np.mean(values) - np.mean(others)), np.array([len(values), len(others)])
    if counts.min() < 2:
        return Estimate(gap, None)
    variances = np.array([np.var(values, ddof=1), np.var(others, ddof=1)]) / counts
    if not (total := variances.sum()):
        return Estimate(gap, 0.0)
    freedom = 1 / ((variances / total) ** 2 / (counts - 1)).sum()
    return Estimate(gap, critical_t(freedom) * math.sqrt(total))
