"""The panel beside the game: who plays, the score, and a bar for each action's Q-value."""

import functools
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from arcade_envs.drawing import ZOOM
from sc2agent.starcraft.picture.canvas import BACKDROP, TEXT, font
from sc2agent.viz.camera import Decision, Scene
from sc2agent.viz.minigames import HEAT, QMap

_MUTED, _MASKED = "#8fa0b6", "#4d596b"
_TRACK, _BAR, CHOSEN, _LINE = "#18222f", "#2f4666", "#1a8f5a", "#58d6a0"

# Lengths are those before scaling.
HEIGHT = 400
_MARGIN, _BARS_TOP, _LEGEND_HEIGHT = 14, 140, 34
_WIDTHS, _ROW_HEIGHTS, _LABEL_SIZE = (190, 330), (15, 34), 13
_MOST_ROWS = 28
_TRACE_FRAMES, _TRACE_HEIGHTS = 80, (56, 120)
_SHORTEST_BAR = 0.04
_FADING = 0.9  # what is left, a frame later, of the gap that set the bars' scale


class Command(NamedTuple):
    """A row of the panel: one action, or all the pixels of a spatial command."""

    name: str
    start: int


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: float, anchor: str, room: float) -> tuple[Image.Image, int, int]:
    """A text's mask and its offset. Most texts recur in every frame."""
    while len(text) > 3 and font(size).getlength(text) > room:
        text = text.removesuffix("..")[:-1] + ".."
    large = font(size * ZOOM)  # Small type is spaced badly.
    edges = np.array(large.getbbox(text, anchor=anchor)) // ZOOM + (0, 0, 1, 1)
    left, top, right, bottom = edges.astype(int).tolist()
    mask = Image.new("L", ((right - left) * ZOOM, (bottom - top) * ZOOM))
    ImageDraw.Draw(mask).text((-left * ZOOM, -top * ZOOM), text, 255, large, anchor)
    return mask.reduce(ZOOM), left, top


def _figure(value: float) -> str:
    return f"{value:z,.{2 if abs(value) < 100 else 1 if abs(value) < 1000 else 0}f}"


def score_text(score: float) -> str:
    return f"{score:,.0f}" if float(score).is_integer() else _figure(score)


def height_for(nb_commands: int, nb_maps: int) -> int:
    rest = _BARS_TOP + nb_maps * _LEGEND_HEIGHT + _MARGIN
    return max(HEIGHT, rest + min(nb_commands, _MOST_ROWS) * _ROW_HEIGHTS[0])


class Panel:
    def __init__(
        self, title: str, subtitle: str, commands: Sequence[Command], height: int, scale: float
    ) -> None:
        self._title, self._subtitle, self._commands = title, subtitle, commands
        self._starts = np.array([command.start for command in commands])
        self._height, self._scale = height, scale
        labels = max(font(_LABEL_SIZE).getlength(command.name) for command in commands) + 64
        heading = max(font(18).getlength(title), font(12).getlength(subtitle)) + 6
        width = float(np.clip(max(labels, heading) + 2 * _MARGIN, *_WIDTHS))
        self.size = round(width * scale), round(height * scale)
        self._right = width - _MARGIN
        self._widest_gap = 0.0
        self._trace: deque[float] = deque(maxlen=_TRACE_FRAMES)

    def draw(self, scene: Scene, maps: Sequence[QMap], whose: str = "") -> Image.Image:
        """`whose` names the unit that the bars belong to, if there are several."""
        self._image = Image.new("RGB", self.size, BACKDROP)
        self._pen = ImageDraw.Draw(self._image)
        self._write(self._title, _MARGIN, 24, 18)
        self._write(self._subtitle, _MARGIN, 45, 12, _MUTED)
        self._write("SCORE", _MARGIN, 74, 10, _MUTED)
        self._write(score_text(scene.score), _MARGIN, 95, 24)
        self._write(f"episode {scene.episode:,}", self._right, 83, 12, _MUTED, "rm")
        self._write(f"step {scene.step:,}", self._right, 100, 12, _MUTED, "rm")
        bottom = self._height - _MARGIN
        for q_map in maps:
            bottom -= _LEGEND_HEIGHT
            self._draw_legend(q_map, bottom)
        top = self._draw_bars(scene.decision, whose, bottom)
        if scene.decision.q_values is not None:
            self._trace.append(scene.decision.q_values.max())
            if bottom - top >= _TRACE_HEIGHTS[0]:
                top = max(top, bottom - _TRACE_HEIGHTS[1])
                self._draw_trace(scene.decision.value_name, top, bottom)
        return self._image

    def _draw_bars(self, decision: Decision, whose: str, bottom: float) -> float:
        """Returns where they end."""
        action, legal, q_values, name = decision
        starts, count = self._starts, len(self._starts)
        chosen = int(np.searchsorted(starts, action, "right")) - 1
        allowed = np.ones(count, bool) if legal is None else np.logical_or.reduceat(legal, starts)
        values = np.zeros(count) if q_values is None else np.maximum.reduceat(q_values, starts)
        lengths = np.zeros(count) if q_values is None else self._lengths(values, allowed)
        lengths[chosen] = 1 if q_values is None else lengths[chosen]

        best_first = np.lexsort((-values, np.arange(count) != chosen))
        rows = sorted(best_first[:_MOST_ROWS].tolist())
        heading = "ACTIONS" if q_values is None else f"{name}S"
        heading += f": {whose.upper()}" if whose else ""
        heading += f", {len(rows)} OF {count:,}" if len(rows) < count else ""
        self._write(heading, _MARGIN, _BARS_TOP - 11, 10, _MUTED)
        height = min((bottom - _BARS_TOP) / len(rows), _ROW_HEIGHTS[1])
        size, gap = min(_LABEL_SIZE, round(0.72 * height)), height / 8
        for place, row in enumerate(rows):
            top = _BARS_TOP + place * height
            middle = top + (height - gap) / 2
            if allowed[row]:
                self._box(0, 1, top, height - gap, _TRACK)
                self._box(0, lengths[row], top, height - gap, CHOSEN if row == chosen else _BAR)
            colour = TEXT if allowed[row] else _MASKED
            self._write(self._commands[row].name, _MARGIN + 6, middle, size, colour, spare=50)
            if q_values is not None and allowed[row]:
                self._write(_figure(values[row]), self._right - 6, middle, size, colour, "rm")
        return _BARS_TOP + len(rows) * height

    def _draw_trace(self, name: str, top: float, bottom: float) -> None:
        self._write(f"BEST {name}, LATELY", _MARGIN, top + 14, 10, _MUTED)
        self._box(0, 1, top + 25, bottom - top - 25, _TRACK)
        values = np.array(self._trace)
        xs = np.linspace(_MARGIN + 4, self._right - 4, _TRACE_FRAMES)[: len(values)]
        ys = bottom - 5 - (bottom - top - 35) * (values - values.min()) / (np.ptp(values) or 1)
        points = np.column_stack([xs, ys]) * self._scale
        self._pen.line(points.ravel().tolist(), _LINE, max(1, round(1.5 * self._scale)))

    def _lengths(self, values: NDArray[Any], allowed: NDArray[np.bool_]) -> NDArray[Any]:
        """Q-values differ little beside their size, so a bar shows the gap to the best one."""
        gaps = np.where(allowed, values.max(where=allowed, initial=-np.inf) - values, 0)
        self._widest_gap = max(gaps.max(), _FADING * self._widest_gap)
        shares = 1 - gaps / (self._widest_gap or 1)
        return _SHORTEST_BAR + (1 - _SHORTEST_BAR) * shares

    def _draw_legend(self, q_map: QMap, top: float) -> None:
        span = f"{_figure(q_map.q_values.min())} to {_figure(q_map.q_values.max())}"
        self._write(q_map.command, _MARGIN, top + 16, 11, _MUTED, spare=80)
        self._write(span, self._right, top + 16, 11, _MUTED, "rm")
        for index, shade in enumerate(HEAT.tolist()):
            start, end = index / len(HEAT), (index + 1) / len(HEAT)
            self._box(start, end, top + 26, 6, tuple(shade[:3]), radius=0)

    def _box(
        self, start: float, end: float, top: float, height: float, colour: Any, radius: float = 3
    ) -> None:
        """`start` and `end` are shares of the width between the margins."""
        if end > start:
            left, right = (_MARGIN + share * (self._right - _MARGIN) for share in (start, end))
            box = [round(length * self._scale) for length in (left, top, right, top + height)]
            self._pen.rounded_rectangle(box, round(radius * self._scale), colour)

    def _write(
        self,
        text: str,
        x: float,
        y: float,
        size: int,
        colour: str = TEXT,
        anchor: str = "lm",
        spare: float = 0,
    ) -> None:
        scale = self._scale
        room = (self._right - _MARGIN - spare) * scale
        mask, left, top = _lettering(text, size * scale, anchor, room)
        self._image.paste(colour, (round(x * scale) + left, round(y * scale) + top), mask)
