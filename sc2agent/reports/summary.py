"""A whole report, from folders to files, with its gist on the terminal."""

import sys
from collections.abc import Sequence
from pathlib import Path

from sc2agent.core.errors import UsageError
from sc2agent.reports import wording
from sc2agent.reports.comparing import Game, compare
from sc2agent.reports.reading import read_runs
from sc2agent.reports.writing import write_report


def report_on(folders: Sequence[Path], out: Path) -> None:
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--out={out} names no page. End it in .html, such as --out=report.html.")
    runs, problems = read_runs(folders)
    if not runs:
        raise UsageError("\n  ".join(["There is no run to report on:", *map(_plain, problems)]))
    for problem in problems:
        print(f"Left out: {_plain(problem)}", file=sys.stderr)
    games = compare(runs)
    page, *others = write_report(games, problems, out)
    for game in games:
        _print_scores(game)
    print(f"The report is {page}. Beside it: {', '.join(path.name for path in others)}.")


def _print_scores(game: Game) -> None:
    print(f"{_plain(game.title)}: final scores on fresh games, with 95% intervals over seeds")
    rows = []
    for variant in game.variants:
        final, seeds = variant.final, wording.count(len(variant.finals), "seed")
        if unfinished := sum(not run.is_finished for run in variant.runs):
            seeds += f", {unfinished} unfinished"
        if capped := sum(run.results.capped for run in variant.runs if run.results):
            seeds += f", {wording.count(capped, 'game')} ended by a limit"
        score = wording.number(final and final.mean)
        rows.append((variant.key, _plain(variant.label), score, wording.interval(final), seeds))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, "<<>><", widths, strict=True)
        print("  " + "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())


def _plain(text: str) -> str:
    """A stranger's names must not steer the terminal."""
    return "".join(each if each.isprintable() else "?" for each in text)
