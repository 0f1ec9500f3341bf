"""What is special to a minigame's picture: maps of Q-values, the chosen pixel, quick painting."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from arcade_envs.pixels import Pixels
from sc2agent.starcraft.engine import Engine, Layers
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.layers import VISIBLE
from sc2agent.starcraft.picture import BAR_HEIGHT, MINIMAP_SIZE, draw_picture
from sc2agent.viz.camera import Decision

_HEAT_STOPS = (
    (40, 20, 110, 0), (110, 30, 150, 60), (210, 55, 120, 100), (255, 140, 50, 130),
    (255, 240, 130, 165),
)  # fmt: skip
_NB_SHADES = 12  # Few shades keep a GIF small.
HEAT = np.stack(
    [
        np.interp(np.linspace(0, 1, _NB_SHADES), np.linspace(0, 1, len(_HEAT_STOPS)), channel)
        for channel in zip(*_HEAT_STOPS, strict=True)
    ],
    axis=1,
).astype(np.uint8)
"""RGBA, from a map's lowest Q-value to its highest."""
_SKETCH_SIDE, _LEAST_SIDE = 120, 600
_PLAIN_GROUND = {"visibility_map": VISIBLE, "pathable": 1, "effects": 0, "camera": 0}


class QMap(NamedTuple):
    """One spatial command's part in a decision."""

    command: str
    surface: str
    side: int
    q_values: NDArray[Any] | None
    chosen: tuple[int, int] | None
    """The pixel's x and y, if this command is the one taken."""


def q_maps(games: Minigames, decision: Decision) -> list[QMap]:
    """For each surface: the command that was taken there, or else its best legal one."""
    action, legal, q_values, _ = decision
    actions = games.action_set
    ranked: dict[str, list[tuple[float, QMap]]] = {}
    for command, start, side in zip(actions.commands, actions.starts, actions.sides, strict=True):
        if not (command.is_spatial and command.surface) or (legal is not None and not legal[start]):
            continue
        end = start + side**2
        plane = None if q_values is None else q_values[start:end].reshape(side, side)
        y, x = divmod(int(action - start), int(side))
        chosen = (x, y) if start <= action < end else None
        if chosen or plane is not None:
            rank = np.inf if chosen or plane is None else plane.max()
            found = QMap(command.name, command.surface, int(side), plane, chosen)
            ranked.setdefault(command.surface, []).append((rank, found))
    return [max(found, key=lambda each: each[0])[1] for found in ranked.values()]


def overlay(picture: Image.Image, games: Minigames, maps: Sequence[QMap]) -> None:
    """Paints maps over what `games.render` drew."""
    squares = {"screen": (0, BAR_HEIGHT, picture.width)}
    if games.minigame.minimap_layers:
        squares["minimap"] = (0, picture.height - MINIMAP_SIZE, MINIMAP_SIZE)
    layer = Image.new("RGBA", picture.size)
    for surface, (left, top, size) in squares.items():
        layer.paste((0, 0, 0, 0), (left, top, left + size, top + size))
        for each in maps:
            if each.surface == surface:
                layer.paste(_paint_map(each, size, picture.height - top), (left, top))
    picture.paste(layer, mask=layer)


def _paint_map(q_map: QMap, size: int, shown_height: int) -> Image.Image:
    shades = np.zeros((q_map.side, q_map.side), int)
    if q_map.q_values is not None and (spread := np.ptp(q_map.q_values)):
        # Squaring spends the colours on the best pixels, and leaves the rest of the game in view.
        shares = ((q_map.q_values - q_map.q_values.min()) / spread) ** 2
        shades = np.rint(shares * (_NB_SHADES - 1)).astype(int)
    square = Image.fromarray(HEAT[shades]).resize((size, size), Image.Resampling.NEAREST)
    if q_map.chosen:
        x, y = ((along + 0.5) * size / q_map.side for along in q_map.chosen)
        _mark(ImageDraw.Draw(square), x, min(y, shown_height - 1), max(size / 40, 6))
    return square


def _mark(pen: ImageDraw.ImageDraw, x: float, y: float, radius: float) -> None:
    for colour, grown in (("#0e1118", 1), ("white", 0)):
        pen.circle((x, y), radius + grown, None, colour, 2 + 2 * grown)
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            ends = [(x + dx * reach, y + dy * reach) for reach in (0.6 * radius, 1.5 * radius)]
            pen.line(ends, colour, 2 + 2 * grown)


class _CoarseEngine:
    """Stands in for an engine when a picture is painted, giving layers of fewer pixels."""

    def __init__(self, engine: Engine, side: int, constant: Mapping[str, int]) -> None:
        self._engine, self._side, self._constant = engine, side, constant
        self.status, self.label = engine.status, engine.label

    def picture_layers(self, game: int, surface: str, names: Sequence[str], size: int) -> Layers:
        asked = [name for name in names if name not in self._constant]
        layers = self._engine.picture_layers(game, surface, asked, min(size, self._side))
        drawn = {name: np.full_like(layers[0], value) for name, value in self._constant.items()}
        drawn |= zip(asked, layers, strict=True)
        return np.stack([drawn[name] for name in names])


def paint(games: Minigames, height: int, is_sketch: bool) -> Pixels:
    """Like `games.render(0)`, with no more detail than a frame of this height shows.

    A sketch is far quicker, and leaves out the ground, whose kernel training never compiles.
    """
    detail = (_SKETCH_SIDE, _PLAIN_GROUND) if is_sketch else (max(_LEAST_SIDE, height), {})
    engine: Any = _CoarseEngine(games.engine, *detail)
    return draw_picture(engine, 0, games.minigame, games.shows_whole_map)
