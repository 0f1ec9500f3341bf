"""A report's files: the page, and the PNG and CSV files beside it.

They replace an earlier report's files, and no others. The page has no scripts and uses no network.
In the CSV files, text that a spreadsheet would take for a formula gets a leading apostrophe.
"""

from collections.abc import Sequence
from pathlib import Path

from sc2agent.core import files
from sc2agent.core.errors import UsageError
from sc2agent.reports import curves, figure, page, sheets
from sc2agent.reports.comparing import Game

_HEAD_BYTES = 512


def write_report(games: Sequence[Game], problems: Sequence[str], out: Path) -> list[Path]:
    """The first game's picture is NAME.png, and those of others are NAME-2.png and so on."""

    def beside(ending: str) -> Path:
        return out.with_name(out.stem + ending)

    pictures = [figure.to_png(game) for game in games]
    contents = {out: page.render(games, pictures, problems), beside(".png"): pictures[0]}
    contents |= {beside(f"-{number}.png"): png for number, png in enumerate(pictures[1:], 2)}
    contents |= {
        beside(".csv"): sheets.variants(games),
        beside("-runs.csv"): sheets.runs(games),
        beside("-curves.csv"): sheets.curves(games, curves.training),
        beside("-evaluations.csv"): sheets.curves(games, curves.evaluation),
    }
    for path in contents:
        if path.exists() and not _is_ours(path):
            raise UsageError(
                f"The report would replace {path}, which no report made. Choose another --out."
            )
    out.parent.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        with files.replacing(path) as draft:
            draft.write_bytes(content)
    number = len(pictures) + 1
    while _is_ours(stale := beside(f"-{number}.png")) and not stale.with_suffix(".html").exists():
        stale.unlink()  # of a game that an earlier report had
        number += 1
    return list(contents)


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    marks = {".csv": ",".join(sheets.FIRST_COLUMNS), ".png": f"Software\0{figure.MAKER}"}
    with path.open("rb") as file:
        return marks.get(path.suffix, f'content="{figure.MAKER}"').encode() in file.read(
            _HEAD_BYTES
        )
