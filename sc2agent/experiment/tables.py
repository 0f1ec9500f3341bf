"""Reading a run's CSV files, which may be growing still, or have been saved from a spreadsheet."""

import csv
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError

type Floats = NDArray[np.float64]
_CURE = "Save it as UTF-8 CSV with commas and plain numbers, or restore it from a copy."


class Series(NamedTuple):
    steps: Floats
    """In rising order."""
    values: Floats
    first_row: dict[str, str]


def read_series(path: Path, column: str) -> Series:
    """One column of numbers, against the column `step`."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8. {_CURE}") from error
    filled = [line for line in lines if line.strip(", ")]
    if not filled:
        return Series(np.empty(0), np.empty(0), {})
    header, rows = [name.lower() for name in _cells(filled[0])], filled[1:]
    places = [_place(name, header, path, filled[0]) for name in ("step", column)]
    if rows and lines[-1] and len(_cells(rows[-1])) < len(header):
        rows.pop()  # Training is in the middle of writing it, or was killed there.
    if not rows:
        return Series(np.empty(0), np.empty(0), {})
    try:
        table = np.loadtxt(
            rows, delimiter=",", quotechar='"', comments=None, usecols=places, ndmin=2
        )
        if not np.isfinite(table).all() or (table[:, 0] % 1).any() or table[:, 0].min() < 0:
            raise ValueError("a step or a value is out of range")
    except ValueError as error:
        row, fault = next(
            ((row, fault) for row in rows if (fault := _fault(row, header, places))),
            (rows[0], "the rows from here on are not a table"),
        )
        raise UsageError(f"{path}, line {lines.index(row) + 1}: {fault}. {_CURE}") from error
    if (np.diff(table[:, 0]) < 0).any():
        table = table[np.argsort(table[:, 0], kind="stable")]
    return Series(table[:, 0], table[:, 1], dict(zip(header, _cells(rows[0]), strict=False)))


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line]))]


def _place(name: str, header: list[str], path: Path, first_line: str) -> int:
    if header.count(name) == 1:
        return header.index(name)
    cause = f"has no column {name!r}: its first line is {first_line[:80]!r}"
    if name in header:
        cause = f"has two columns named {name!r}"
    elif separator := next((mark for mark in ";\t|" if mark in first_line), None):
        cause = f"has {separator!r} between its columns"
    raise UsageError(f"{path} {cause}. {_CURE}")


def _fault(row: str, header: list[str], places: list[int]) -> str:
    cells = _cells(row) + [""] * len(header)
    for place in places:
        try:
            number = float(cells[place])
        except ValueError:
            number = math.nan
        is_step = header[place] == "step"
        if not math.isfinite(number) or (is_step and (number % 1 or number < 0)):
            kind = "whole" if is_step else "plain"
            return f"the {header[place]} {cells[place]!r} is not a {kind} number"
    return ""
