"""A report's figures as CSV: a row per variant, per run, and per point of a curve."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sc2agent.reports.comparing import Game, Variant
from sc2agent.reports.curves import AXES, Tracer
from sc2agent.reports.intervals import Estimate

FIRST_COLUMNS = ("game", "engine", "variant")
# Where the list separator is a semicolon, a spreadsheet begins a cell after each one.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")  # noqa: RUF001
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")

type Row = list[Any]


def variants(games: Sequence[Game]) -> bytes:
    names = _differing(games)
    header = [
        "label", "seeds", "final_mean", "final_low95", "final_high95", "gap_to_best", "gap_low95",
        "gap_high95", "steps", "seconds", "random", "scripted", *names,
    ]  # fmt: skip
    rows = (
        [
            *_first_cells(game, variant), variant.label, len(variant.finals),
            *_interval(variant.final), *_interval(game.gap(variant)), variant.steps,
            variant.seconds, *_baselines(game.baselines), *_settings(variant, names),
        ]
        for game in games
        for variant in game.variants
    )  # fmt: skip
    return _encode(header, rows)


def runs(games: Sequence[Game]) -> bytes:
    names = _differing(games)
    header = [
        "run", "seed", "finished", "counted", "steps", "seconds", "games", "final_mean",
        "final_games", "final_capped", "best_step", "random", "scripted", "remarks", *names,
    ]  # fmt: skip
    rows = []
    for game in games:
        for variant in game.variants:
            for run in variant.runs:
                final: Row = [None] * 6
                if end := run.results:
                    final = [end.mean, len(end.scores), end.capped, end.best_step]
                    final += _baselines(end.baselines)
                rows.append([
                    *_first_cells(game, variant), run.name, run.settings.seed, int(run.is_finished),
                    int(run in variant.counted), run.step, run.seconds, len(run.episodes.steps),
                    *final, "; ".join(run.remarks), *_settings(variant, names),
                ])  # fmt: skip
    return _encode(header, rows)


def curves(games: Sequence[Game], curve: Tracer) -> bytes:
    return _encode(["axis", "x", "seeds", "mean", "low95", "high95"], _points(games, curve))


def _points(games: Sequence[Game], curve: Tracer) -> Iterator[Row]:
    for game in games:
        for variant in game.variants:
            for axis in AXES:
                if not (line := curve(variant.counted, axis)):
                    continue
                margins = [None] * len(line.x) if line.margin is None else line.margin.tolist()
                for x, mean, margin in zip(line.x, line.mean, margins, strict=True):
                    point = _interval(Estimate(mean, margin))
                    yield [*_first_cells(game, variant), axis, x, len(line.samples), *point]


def _first_cells(game: Game, variant: Variant) -> Row:
    return [game.title, game.engine, variant.key]


def _differing(games: Sequence[Game]) -> list[str]:
    return list(dict.fromkeys(name for game in games for name in game.differing))


def _settings(variant: Variant, names: Sequence[str]) -> Row:
    values = (variant.flags.get(name, "") for name in names)
    return [float(value) if _NUMBER.fullmatch(value) else value for value in values]


def _interval(estimate: Estimate | None) -> Row:
    return [estimate.mean, *(estimate.bounds or (None, None))] if estimate else [None] * 3


def _baselines(baselines: dict[str, Any]) -> Row:
    """A lower bound stays text, so that no formula takes it for the score."""
    found = (baselines.get(name) for name in ("random", "scripted"))
    return [each and (str(each) if each.is_lower_bound else each.mean) for each in found]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", value)
    return f"{value:.10g}" if isinstance(value, float) else value


def _encode(header: Sequence[str], rows: Iterable[Row]) -> bytes:
    """With a byte-order mark, without which Excel garbles names that are not ASCII."""
    writer = csv.writer(text := io.StringIO())
    writer.writerows(map(_cell, row) for row in ([*FIRST_COLUMNS, *header], *rows))
    return text.getvalue().encode("utf-8-sig", "replace")
