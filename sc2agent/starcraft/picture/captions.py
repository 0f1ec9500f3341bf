"""The words round the field: time, score and engine above it, and a key to the units below."""

import re
from collections import Counter

from sc2agent.starcraft.layers import HOSTILE, NEUTRAL, SELF
from sc2agent.starcraft.minigames import LOOPS_PER_SECOND
from sc2agent.starcraft.picture.canvas import BAR, HEIGHT, MARGIN, WIDTH, Canvas
from sc2agent.starcraft.picture.figures import portrait
from sc2agent.starcraft.picture.sight import Sight

TEXT, _MUTED = "#e8eef6", "#9aa8ba"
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
        canvas.write(value, spot + canvas.write(name, spot, 10, _MUTED) + 3, 12, TEXT)
        spot += room


def paint_key(canvas: Canvas, sight: Sight) -> None:
    """Each type in sight, and how many there are. Names give way, from the last, to make room."""
    sides = list(_SIDES)
    known = sorted(
        (unit for unit in sight.units if unit.side in _SIDES),
        key=lambda u: (u.is_hallucination, sides.index(u.side), u.kind.footprint, u.name),
    )
    counts = Counter((unit.side, unit.name) for unit in known)
    samples = {(unit.side, unit.name): unit._replace(built=1) for unit in known}
    texts = [f"{count} {spaced(name) or _SIDES[side]}" for (side, name), count in counts.items()]

    def width(text: str) -> float:
        return 3 * _ICON + canvas.measure(text, _KEY_SIZE) + _SPACE

    for index, count in reversed(list(enumerate(counts.values()))):
        if sum(map(width, texts)) > WIDTH - MARGIN:
            texts[index] = str(count)
    spot = complex(MARGIN, HEIGHT - MARGIN / 2 + 1)
    for unit, text in zip(samples.values(), texts, strict=True):
        canvas.stamp(portrait(unit, _ICON * canvas.dot), spot + _ICON)
        canvas.write(text, spot + 3 * _ICON, _KEY_SIZE, _MUTED)
        spot += width(text)
