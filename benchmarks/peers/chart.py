"""The saved results as one picture: a panel of bars for each workload and each game."""

from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from plan import CONTENDERS, GAMES, WORKLOADS
from tables import median_of, racers, seconds_text

OURS, PEERS = "#1f6fb4", "#9aa0a6"


class Bar(NamedTuple):
    contender: str
    label: str
    value: float
    text: str
    is_exact: bool = True


Panels = dict[str, list[Bar]]


def _work_panels(work: dict[str, Any]) -> Panels:
    return {
        workload.label: [
            Bar(name, contender.label, speed := work[key][name]["speed"], f"{speed:,.0f}")
            for name, contender in CONTENDERS.items()
            if name in work[key]
        ]
        for key, workload in WORKLOADS.items()
        if work.get(key)
    }


def _race_panels(races: dict[str, Any]) -> Panels:
    return {
        f"{game} to {GAMES[game].target:,}": [
            Bar(name, label, (time := median_of(runs)).seconds, seconds_text(time), time.reached)
            for name, label, runs in racers(game, races[game])
        ]
        for game in GAMES
        if races.get(game)
    }


def _draw_panel(axes: Any, title: str, bars: list[Bar]) -> None:
    drawn = axes.barh(
        [bar.label for bar in bars],
        [bar.value for bar in bars],
        color=[OURS if CONTENDERS[bar.contender].backend else PEERS for bar in bars],
        hatch=["" if bar.is_exact else "//" for bar in bars],
        edgecolor="white",
    )
    axes.bar_label(drawn, [bar.text for bar in bars], padding=3)
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
    axes.invert_yaxis()
    axes.margins(x=0.2)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw(results: dict[str, Any], path: Path) -> None:
    columns = {
        "Steps a second at the same work\n(more is better)": _work_panels(results["work"]),
        "Median seconds to the same score\n(less is better; hatched runs were stopped)": (
            _race_panels(results["races"])
        ),
    }
    columns = {title: panels for title, panels in columns.items() if panels}
    if not columns:
        return
    heights = [[len(bars) for bars in panels.values()] for panels in columns.values()]
    height = 0.8 + max(0.24 * sum(each) + 0.4 * len(each) for each in heights)
    figure = Figure((6 * len(columns), height), layout="constrained")
    parts = figure.subfigures(1, len(columns), squeeze=False)[0]
    for part, (heading, panels), ratios in zip(parts, columns.items(), heights, strict=True):
        part.suptitle(heading)
        stack = part.subplots(len(panels), squeeze=False, height_ratios=ratios)[:, 0]
        for axes, (title, bars) in zip(stack, panels.items(), strict=True):
            _draw_panel(axes, title, bars)
    figure.savefig(path, dpi=100)
