"""The picture that ends a run: score against games played.

A baseline so far above the curve that it would flatten it is given as a number. If drawing fails,
the run says so and keeps everything else.
"""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sc2agent.core import files
from sc2agent.experiment.events import read_evaluations
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.results import Results, caveat
from sc2agent.experiment.tables import Floats, read_series
from sc2agent.viz import charts

_MOST_DOTS = 4000
_MOST_POINTS = 1000
_MOST_MARKERS = 60


def running_mean(scores: Floats, window: int) -> Floats:
    """Of the latest `window` scores, or of all so far while there are fewer."""
    totals = np.concatenate([[0], np.cumsum(scores)])
    ends = np.arange(1, len(totals))
    starts = np.maximum(ends - window, 0)
    return (totals[ends] - totals[starts]) / (ends - starts)


def save_picture(folder: RunFolder, title: str, results: Results, remarks: Sequence[str]) -> None:
    episodes, evaluations = (
        read_series(folder.episodes, "score"),
        read_evaluations(folder.tensorboard),
    )
    games_by_then = np.searchsorted(episodes.steps, evaluations.steps, "right")
    evaluated = np.column_stack([games_by_then, evaluations.values]).tolist()
    with charts.drawing():
        figure = draw(episodes.values, title, results, remarks, evaluated)
        png = charts.to_png(figure, 120, "sc2agent train")
    with files.replacing(folder.picture) as draft:
        draft.write_bytes(png)


def draw(
    scores: Floats,
    title: str,
    results: Results,
    remarks: Sequence[str],
    evaluations: Sequence[Sequence[float]] = (),
) -> Figure:
    """Its cost does not grow with the run: it draws a sample of the games, and a mean of all.

    Each evaluation is the count of games played by then, and its score.
    """
    figure = Figure(figsize=(9, 5.2), layout="constrained")
    axes, count, colour = figure.subplots(), len(scores), charts.COLOURS[0]
    axes.set(xlabel="Games played in training", ylabel="Score", xlim=(0, max(count, 1) * 1.02))
    axes.set_title(f"{title}: {count:,} games in {results.step:,} steps")
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    charts.count_along_x(axes)
    handles = []
    if count:
        dots = _spread(count, _MOST_DOTS)
        label = "each game" if len(dots) == count else f"{len(dots):,} of the games"
        size, alpha = (3, 0.25) if count > 500 else (4, 0.45)
        handles += axes.plot(
            dots + 1, scores[dots], "o", ms=size, mew=0, alpha=alpha, color=colour, label=label
        )
        window = max(min(math.ceil(count / 10), 100), int(float(f"{count / 200:.1g}")))
        points, means = _spread(count, _MOST_POINTS), running_mean(scores, window)
        label = f"mean of the last {window:,}"
        handles += axes.plot(points + 1, means[points], lw=2, color="#003f63", label=label)
    if len(evaluations) > 1:
        marker = "o" if len(evaluations) <= _MOST_MARKERS else ""
        handles += axes.plot(
            *np.transpose(evaluations), marker=marker, ms=3.5, lw=1.3, color=charts.COLOURS[2],
            label="evaluations",
        )  # fmt: skip
    label = f"best agent on {len(results.scores):,} fresh games: {results.mean:,.1f}"
    if results.capped:
        label += "\n" + caveat(results.capped, len(results.scores), results.cut_by).lstrip()
    handles += axes.plot(
        [count], [results.mean], "D", ms=7, color=charts.COLOURS[1], clip_on=False, label=label
    )
    handles += [*charts.draw_baselines([axes], results.baselines), *map(charts.remark, remarks)]
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure


def _spread(count: int, most: int) -> np.ndarray:
    """Evenly spaced indices, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
