"""A game's figure: curves by steps and by time, above the final scores."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D

from sc2agent.reports.comparing import AXES, Curve, Game, Variant, curve
from sc2agent.viz import charts

MAKER = "sc2agent report"
_DASHES = ("-", "--", "-.", ":")
_CURVES_HEIGHT, _FINALS_HEIGHT, _ROW_HEIGHT, _WIDTH = 4.0, 1.2, 0.3, 11.0  # inches
_LONGEST_TEXT = 84
_X_LABELS = {"steps": "Steps", "seconds": "Seconds of training"}


def to_png(game: Game) -> bytes:
    with charts.drawing():
        return charts.to_png(draw(game), 140, MAKER)


def draw(game: Game) -> Figure:
    legend_height = 0.22 * (len(game.variants) // 2 + 2)
    heights = [_CURVES_HEIGHT + legend_height, _FINALS_HEIGHT + _ROW_HEIGHT * len(game.variants)]
    heights = heights if game.leader else heights[:1]
    figure = Figure(figsize=(_WIDTH, sum(heights)), layout="constrained")
    figure.suptitle(_shorten(game.title), x=0.01, ha="left", fontsize=14, fontweight="bold")
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    _draw_curves(parts[0], game)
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


def _draw_curves(figure: SubFigure, game: Game) -> None:
    panels = figure.subplots(1, len(AXES), sharey=True)
    bands: list[tuple[Axes, Curve, str]] = []
    has_strays = False
    for axes, axis in zip(panels, AXES, strict=True):
        axes.set(
            xlabel=_X_LABELS[axis], title=f"Training score by {axis.replace('seconds', 'time')}"
        )
        for index, variant in enumerate(game.variants):
            if mean := curve(variant.counted, axis):
                marker = "o" if len(mean.x) == 1 else ""
                axes.plot(mean.x, mean.mean, lw=1.8, marker=marker, zorder=3, **_style(index))
                bands.append((axes, mean, colour_of(index)))
            for run in variant.runs:
                if not (run.is_finished or run in variant.counted) and (own := curve([run], axis)):
                    axes.plot(own.x, own.mean, lw=0.6, **_style(index))
                    has_strays = True
        if not axes.lines:
            axes.text(0.5, 0.5, "Nothing was recorded", ha="center", transform=axes.transAxes)
            axes.set_xticks([])
        axes.set_xlim(left=0)
    charts.count_along_x(panels[0])
    panels[0].set_ylabel("Score")
    panels[1].tick_params(labelleft=True)
    baselines = _draw_bands_and_baselines(panels, bands, game)
    handles = [
        Line2D([], [], lw=2.5, label=_legend_entry(variant), **_style(index))
        for index, variant in enumerate(game.variants)
    ]
    if has_strays:
        baselines.append(Line2D([], [], lw=0.6, color=charts.GREY, label="an unfinished run"))
    if any(mean.margin is not None for _, mean, _ in bands):
        label = "95% interval over seeds (Student's t)"
        baselines.append(Line2D([], [], lw=8, color=charts.GREY, alpha=0.2, label=label))
    figure.legend(handles=handles + baselines, loc="outside lower center", ncols=2, fontsize=9)


def _draw_bands_and_baselines(
    panels: Any, bands: list[tuple[Axes, Curve, str]], game: Game
) -> list[Line2D]:
    """Two seeds give a band many times as tall as the curves, so bands may leave the chart."""
    handles = charts.draw_baselines(panels, game.baselines)
    low, high = panels[0].get_ylim()
    for axes, mean, colour in bands:
        if mean.margin is not None:
            edges = mean.mean - mean.margin, mean.mean + mean.margin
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
