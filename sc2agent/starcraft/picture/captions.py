"""The words round the field: time, score and engine above it, and a key to the units below."""

import re
from itertools import groupby

from sc2agent.starcraft.layers import HOSTILE, NEUTRAL, SELF
from sc2agent.starcraft.minigames import LOOPS_PER_SECOND
from sc2agent.starcraft.picture.canvas import BAR, HEIGHT, MARGIN, TEXT, WIDTH, Canvas
from sc2agent.starcraft.picture.figures import portrait
from sc2agent.starcraft.picture.sight import Sight, Unit
from sc2agent.starcraft.units.record import NO_TAG

_MUTED = "#9aa8ba"
_SIDES = {SELF: "Own", HOSTILE: "Enemy", NEUTRAL: "Neutral"}
_ICON, _SPACE, _KEY_SIZE = 5.5, 9, 10.5


def spaced(name: str) -> str:
    """SupplyDepot as Supply Depot."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def paint_bar(canvas: Canvas, sight: Sight) -> None:
    minutes, seconds = divmod(sight.loop // LOOPS_PER_SECOND, 60)
    player = sight.player
    parts = {"time": f"{minutes}:{seconds:02}", "score": f"{sight.score:,}"}
    if player["food_cap"]:
        parts["minerals"] = f"{player['minerals']:,}"
        parts["supply"] = f"{player['food_used']}/{player['food_cap']}"
    end = WIDTH - MARGIN - canvas.measure(sight.label, 11)
    canvas.write(sight.label, complex(end, BAR / 2 + 2), 11, _MUTED)
    spot, room = complex(MARGIN, BAR / 2 + 2), min((end - MARGIN) / len(parts), 92)
    for name, value in parts.items():
        _write_pair(canvas, name, value, spot, 11)
        spot += room


def paint_key(canvas: Canvas, sight: Sight) -> None:
    """Each type in sight, and how many there are. Names give way, from the last, to make room."""
    sides = list(_SIDES)
    units = sorted(
        (unit._replace(built=1) for unit in sight.units if unit.side in _SIDES),
        key=lambda u: (u.is_hallucination, sides.index(u.side), u.kind.footprint, u.name),
    )
    groups = [list(group) for _, group in groupby(units, lambda unit: (unit.side, _title(unit)))]
    names = [_title(group[0]) for group in groups]

    # Units that were only spotted in layers may hide one another.
    counts = ["" if group[0].tag == NO_TAG else str(len(group)) for group in groups]

    def width(name: str, count: str) -> float:
        return 3 * _ICON + canvas.measure(f"{name} {count}", _KEY_SIZE) + _SPACE

    for index in reversed(range(len(names))):
        if sum(map(width, names, counts, strict=True)) > WIDTH - MARGIN:
            names[index] = ""
    spot = complex(MARGIN, HEIGHT - MARGIN / 2 + 1)
    for name, count, group in zip(names, counts, groups, strict=True):
        canvas.stamp(portrait(group[0], _ICON * canvas.dot), spot + _ICON)
        _write_pair(canvas, name, count, spot + 3 * _ICON, _KEY_SIZE)
        spot += width(name, count)


def _title(unit: Unit) -> str:
    return "fake " * unit.is_hallucination + (spaced(unit.name) or _SIDES[unit.side])


def _write_pair(canvas: Canvas, name: str, value: str, spot: complex, size: float) -> None:
    canvas.write(value, spot + canvas.write(f"{name} ".lstrip(), spot, size, _MUTED), size, TEXT)
