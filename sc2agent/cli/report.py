"""`sc2agent report`: compare runs in one HTML page, with PNG and CSV beside it."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from sc2agent.cli import flagfiles, layering
from sc2agent.cli.setting_flags import fixed_flags
from sc2agent.core.errors import UsageError
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.settings import LIMITS, Settings

if TYPE_CHECKING:
    from sc2agent.reports.comparing import Game

_USAGE = "sc2agent report DIR... --out=FILE.html"
_NOT_A_VARIANT = ("env", "engine", "env_option", "seed")


def run(arguments: list[str]) -> int:
    flag_values = flags.FlagValues()
    text = "The page to write. Its PNG and CSV files go beside it."
    flags.DEFINE_string("out", "report.html", text, flag_values)
    folders: list[str] = []
    rest: list[str] = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        is_value = before.startswith("-") and "=" not in before
        (rest if word.startswith("-") or is_value else folders).append(word)
    if {"--help", "-h"} & set(rest):
        print(f"Usage: {_USAGE}\nEach DIR is a run, or a folder with runs anywhere under it.\n")
    flagfiles.parse(flag_values, rest)
    if not folders:
        raise UsageError(f"Name the runs to compare, or a folder of runs: {_USAGE}")
    report([Path(folder).expanduser() for folder in folders], Path(flag_values.out).expanduser())
    return 0


def report(folders: Sequence[Path], out: Path) -> None:
    """Writes the report on every run in or under the folders, and prints its gist."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--out={out} names no page. End it in .html, such as --out=report.html.")
    from sc2agent.reports.comparing import compare
    from sc2agent.reports.reading import read_runs
    from sc2agent.reports.writing import write_report

    runs, problems = read_runs(folders, _read_settings)
    if not runs:
        raise UsageError("\n  ".join(["There is no run to report on:", *map(_plain, problems)]))
    for problem in problems:
        print(f"Left out: {_plain(problem)}", file=sys.stderr)
    games = compare(runs)
    page, *others = write_report(games, problems, out)
    for game in games:
        _print_scores(game)
    print(f"The report is {page}. Beside it: {', '.join(path.name for path in others)}.")


def _read_settings(folder: RunFolder) -> tuple[Settings, dict[str, str]]:
    """Modules that the flags name are never imported."""
    settings = layering.stored_settings(folder)
    texts = {name.removeprefix("--"): text for name, text in fixed_flags(settings).items()}
    texts |= {name: str(getattr(settings, name) or "") for name in LIMITS}
    texts["target_score"] = "" if settings.target_score is None else str(settings.target_score)
    options = {f"env_option.{key}": str(value) for key, value in settings.rule_options.items()}
    return settings, options | {k: v for k, v in texts.items() if k not in _NOT_A_VARIANT}


def _print_scores(game: Game) -> None:
    from sc2agent.reports import wording

    print(f"{_plain(game.title)}: final scores on fresh games, with 95% intervals over seeds")
    rows = []
    for variant in game.variants:
        final, seeds = variant.final, wording.count(len(variant.finals), "seed")
        if unfinished := sum(not run.is_finished for run in variant.runs):
            seeds += f", {unfinished} unfinished"
        score = wording.number(final and final.mean)
        rows.append((variant.key, _plain(variant.label), score, wording.interval(final), seeds))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, "<<>><", widths, strict=True)
        print("  " + "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())


def _plain(text: str) -> str:
    """A stranger's names must not steer the terminal."""
    return "".join(each if each.isprintable() else "?" for each in text)
