"""A game's figure: evaluation and training curves by steps and by time, above the final scores."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D

from sc2agent.reports import curves
from sc2agent.reports.comparing import Game, Variant
from sc2agent.reports.curves import AXES, LEAST_SEEDS_FOR_A_BAND, Curve, Tracer
from sc2agent.viz import charts

MAKER = "sc2agent report"
_DASHES = ("-", "--", "-.", ":")
_CURVES_HEIGHT, _FINALS_HEIGHT, _ROW_HEIGHT, _WIDTH = 3.2, 1.2, 0.3, 11.0  # inches
_LONGEST_TEXT = 84
_X_LABELS = {"steps": "Steps", "seconds": "Seconds of training"}
_MOST_DOTS = 30
_MEAN, _SEED, _STRAY = "mean over seeds", "one seed", "an unfinished run"
_BAND = "95% interval over seeds (Student's t)"
_LINES: dict[str, dict[str, Any]] = {
    _MEAN: {"lw": 2, "ms": 3.5, "zorder": 3},
    _SEED: {"lw": 0.8, "ms": 3, "alpha": 0.45},
    _STRAY: {"lw": 0.9, "ms": 3, "linestyle": (0, (2, 1.5))},
}


def to_png(game: Game) -> bytes:
    with charts.drawing():
        return charts.to_png(draw(game), 140, MAKER)


def draw(game: Game) -> Figure:
    tracers: dict[str, Tracer] = {"Training": curves.training}
    if game.has_evaluation_curves:
        tracers = {"Evaluation": curves.evaluation, **tracers}
    count = len(game.variants)
    legend_height = 0.2 * max(count, 4) + 0.5
    heights = [_CURVES_HEIGHT * len(tracers) + legend_height, _FINALS_HEIGHT + _ROW_HEIGHT * count]
    heights = heights if game.leader else heights[:1]
    figure = Figure(figsize=(_WIDTH, sum(heights)), layout="constrained")
    figure.suptitle(_shorten(game.title), x=0.01, ha="left", fontsize=14, fontweight="bold")
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    _draw_curves(parts[0], game, tracers)
    if game.leader:
        _draw_finals(parts[1].subplots(), game)
    return figure


def colour_of(index: int) -> str:
    return charts.COLOURS[index % len(charts.COLOURS)]


def _style(index: int) -> dict[str, Any]:
    dashes = _DASHES[index // len(charts.COLOURS) % len(_DASHES)]
    return {"color": colour_of(index), "linestyle": dashes}


def _shorten(text: str) -> str:
    text = "".join(each if each.isprintable() else "?" for each in text)
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}…{text[1 - half :]}"


def _draw_curves(figure: SubFigure, game: Game, tracers: dict[str, Tracer]) -> None:
    columns = AXES if any(run.clock for run in game.runs) else AXES[:1]
    rows = figure.subplots(len(tracers), len(columns), sharex="col", sharey="row", squeeze=False)
    notes: dict[str, Line2D] = {}
    for panels, (kind, tracer) in zip(rows, tracers.items(), strict=True):
        bands: list[tuple[Axes, Curve, str]] = []
        for axes, axis in zip(panels, columns, strict=True):
            axes.set_title(f"{kind} score by {axis.replace('seconds', 'time')}")
            for index, variant in enumerate(game.variants):
                mean = tracer(variant.counted, axis)
                if mean and len(mean.samples) >= LEAST_SEEDS_FOR_A_BAND:
                    bands.append((axes, mean, colour_of(index)))
                for label, curve in _lines(variant, mean, tracer, axis):
                    has_dots = len(curve.x) <= (_MOST_DOTS if label == _MEAN else 1)
                    style = _style(index) | _LINES[label] | {"marker": "o" * has_dots}
                    axes.plot(curve.x, curve.mean, **style)
                    notes[label] = Line2D([], [], color=charts.GREY, label=label, **_LINES[label])
            if not axes.lines:
                axes.text(0.5, 0.5, "Nothing was recorded", ha="center", transform=axes.transAxes)
            axes.tick_params(labelleft=True, labelbottom=True)
        panels[0].set_ylabel("Score")
        if bands:
            notes[_BAND] = Line2D([], [], lw=8, color=charts.GREY, alpha=0.2, label=_BAND)
        for line in _draw_bands_and_baselines(panels, bands, game):
            name = str(line.get_label()).partition(":")[0]
            if name not in notes or line.axes:  # It may be off only one of the charts.
                notes[name] = line
    for axes, axis in zip(rows[-1], columns, strict=True):
        axes.set_xlabel(_X_LABELS[axis])
        axes.set_xlim(left=0)
    charts.count_along_x(rows[-1, 0])
    if _SEED not in notes and _BAND not in notes:
        notes.pop(_MEAN, None)
    handles = [
        Line2D([], [], lw=2.5, label=_legend_entry(variant), **_style(index))
        for index, variant in enumerate(game.variants)
    ]
    # Blanks keep the variants in one column, and the notes in the other.
    pairs = zip_longest(handles, notes.values(), fillvalue=charts.remark(" "))
    entries = [entry for column in zip(*pairs, strict=True) for entry in column]
    figure.legend(handles=entries, loc="outside lower center", ncols=2, fontsize=9)


def _lines(
    variant: Variant, mean: Curve | None, tracer: Tracer, axis: str
) -> Iterator[tuple[str, Curve]]:
    """Its mean, its seeds if they are too few for a band, and any that are outside the mean."""
    if mean:
        yield _MEAN, mean
    shows_seeds = not mean or 1 < len(mean.samples) < LEAST_SEEDS_FOR_A_BAND
    for run in variant.runs:
        is_counted = run in variant.counted
        if (shows_seeds if is_counted else not run.is_finished) and (own := tracer([run], axis)):
            yield _SEED if is_counted else _STRAY, own


def _draw_bands_and_baselines(
    panels: Any, bands: list[tuple[Axes, Curve, str]], game: Game
) -> list[Line2D]:
    """A band can be many times as tall as the curves, so it may leave the chart."""
    handles = charts.draw_baselines(panels, game.baselines)
    low, high = panels[0].get_ylim()
    for axes, mean, colour in bands:
        if (margin := mean.margin) is not None:
            edges = mean.mean - margin, mean.mean + margin
            axes.fill_between(mean.x, *edges, color=colour, alpha=0.13, lw=0)
    lowest, highest = panels[0].get_ylim()
    panels[0].set_ylim(max(lowest, low - (high - low) / 10), min(highest, high + (high - low) / 3))
    return handles


def _legend_entry(variant: Variant) -> str:
    count = len(variant.counted)
    state = "" if variant.is_finished else ", unfinished"
    return f"{variant.key}: {_shorten(variant.label)} ({count} seed{'s' * (count > 1)}{state})"


def _draw_finals(axes: Axes, game: Game) -> None:
    for index, variant in enumerate(game.variants):
        if not (final := variant.final):
            place = axes.get_yaxis_transform()
            axes.text(
                0.01, index, "no final score", va="center", color=charts.GREY, transform=place
            )
            continue
        colour, rows = colour_of(index), [index] * len(variant.finals)
        axes.errorbar(final.mean, index, xerr=final.margin, fmt="D", color=colour, capsize=4, ms=7)
        axes.plot(variant.finals, rows, "o", ms=4.5, mfc="white", color=colour, zorder=4)
    _mark_baselines(axes, game)
    labels = [f"{variant.key}: {_shorten(variant.label)}" for variant in game.variants]
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    axes.set(ylim=(len(labels) - 0.4, -0.6), title="Final score: the best agent on fresh games")
    axes.set_xlabel("Score (◆ mean over seeds, with its 95% interval; ○ one seed)")
    axes.grid(visible=False, axis="y")


def _mark_baselines(axes: Axes, game: Game) -> None:
    """Only those near enough to leave the variants room."""
    low, high = axes.get_xlim()
    for name, baseline in game.baselines.items():
        if low - (high - low) <= baseline.mean <= high + (high - low):
            axes.axvline(baseline.mean, color=charts.GREY, lw=1.2, ls=charts.BASELINE_DASHES[name])
            axes.annotate(
                name, (baseline.mean, 1), (-2, 0), xycoords=axes.get_xaxis_transform(),
                textcoords="offset points", rotation=90, ha="right", va="top", size=8,
                color=charts.GREY,
            )  # fmt: skip
    axes.autoscale(axis="x")
