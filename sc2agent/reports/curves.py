"""Scores against steps or time, in training and in evaluations, as means over seeds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sc2agent.experiment.tables import Floats
from sc2agent.reports import intervals
from sc2agent.reports.reading import Run

AXES = ("steps", "seconds")
WINDOW_SHARE = 0.05
LEAST_GAMES = 10
LEAST_SEEDS_FOR_A_BAND = 5
"""With fewer, Student's t makes a band far wider than the seeds' own lines, which say more."""
_POINTS = 200


class Curve(NamedTuple):
    x: Floats
    samples: Floats
    """A row for each seed."""

    @property
    def mean(self) -> Floats:
        return self.samples.mean(axis=0)

    @property
    def margin(self) -> Floats | None:
        return intervals.margins(self.samples)


type Tracer = Callable[[Sequence[Run], str], Curve | None]
"""`training` or `evaluation`, which take runs and an axis."""


def evaluation(runs: Sequence[Run], axis: str) -> Curve | None:
    """At the steps of the run that has most, and by time at the mean time when they got there."""
    runs = [run for run in runs if len(run.evaluations.steps) and (axis == "steps" or run.clock)]
    if not runs:
        return None
    series = [run.evaluations for run in runs]
    first, last = max(each.steps[0] for each in series), min(each.steps[-1] for each in series)
    if first > last:
        return None
    x = np.unique(max((each.steps for each in series), key=len).clip(first, last))
    samples = np.array([np.interp(x, each.steps, each.values) for each in series])
    return Curve(x if axis == "steps" else np.mean([r.seconds_at(x) for r in runs], 0), samples)


def training(runs: Sequence[Run], axis: str) -> Curve | None:
    """For as long as all of the runs have scores."""
    runs = [run for run in runs if len(run.episodes.steps) and (axis == "steps" or run.clock)]
    if not runs:
        return None
    steps = [np.append(run.episodes.steps, run.step) for run in runs]
    if axis == "seconds":
        steps = [run.seconds_at(each) for run, each in zip(runs, steps, strict=True)]
    first, last = max(each[0] for each in steps), min(each[-1] for each in steps)
    if first > last:
        return None
    x = np.unique(np.linspace(first, last, _POINTS))
    samples = np.array(
        [
            recent_means(places[:-1], run.episodes.values, x, WINDOW_SHARE * last)
            for run, places in zip(runs, steps, strict=True)
        ]
    )
    return Curve(x, samples)


def recent_means(places: Floats, scores: Floats, x: Floats, width: float) -> Floats:
    """At each x, the mean of the games that ended within `width` before it, or the last few."""
    totals = np.concatenate([[0], np.cumsum(scores)])
    ends = np.searchsorted(places, x, side="right")
    # Games that end together count together, so the order of the rows does not matter.
    enough = np.searchsorted(places, places[np.maximum(ends - LEAST_GAMES, 0)])
    starts = np.minimum(np.searchsorted(places, x - width, side="right"), enough)
    return (totals[ends] - totals[starts]) / (ends - starts)
