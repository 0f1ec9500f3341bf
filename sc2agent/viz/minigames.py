"""A choice on the screen interface, drawn on the field: maps of Q-values, and the chosen point."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.functions import POINT_ARGUMENTS
from sc2agent.starcraft.minigames import Area
from sc2agent.starcraft.picture.canvas import Canvas
from sc2agent.starcraft.picture.sight import WHOLE_MAP, point_in
from sc2agent.viz.action_names import plain_words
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


class QMap(NamedTuple):
    """One spatial command's part in a decision."""

    command: str
    surface: str
    q_values: NDArray[Any]


def q_maps(games: Minigames, decision: Decision) -> list[QMap]:
    """For each surface: the command that was taken there, or else its best legal one."""
    action, legal, q_values, _ = decision
    actions = games.action_set
    ranked: dict[str, list[tuple[float, QMap]]] = {}
    for command, start, side in zip(actions.commands, actions.starts, actions.sides, strict=True):
        is_legal, end = legal is None or legal[start], start + side**2
        if command.is_spatial and command.surface and is_legal and q_values is not None:
            plane = q_values[start:end].reshape(side, side)
            rank = np.inf if start <= action < end else plane.max()
            found = QMap(plain_words(command.name), command.surface, plane)
            ranked.setdefault(command.surface, []).append((rank, found))
    return [max(found, key=lambda each: each[0])[1] for found in ranked.values()]


def _covered(surface: str, screen: Area) -> Area:
    return screen if surface == "screen" else WHOLE_MAP


def paint_maps(canvas: Canvas, maps: Sequence[QMap], screen: Area) -> None:
    """The screen's lies over the minimap's."""
    for q_map in sorted(maps, key=lambda each: each.surface == "screen"):
        if spread := np.ptp(q_map.q_values):
            # Squaring spends the colours on the best pixels, and leaves the rest plain.
            shares = ((q_map.q_values - q_map.q_values.min()) / spread) ** 2
            heat = Image.fromarray(HEAT[np.rint(shares * (_NB_SHADES - 1)).astype(int)])
            heat = canvas.spread(heat, _covered(q_map.surface, screen), Image.Resampling.NEAREST)
            canvas.cover(heat, heat)


def chosen_point(games: Minigames, action: int, screen: Area) -> complex | None:
    """Where the action clicks, whether the agent picks the pixel or an aim does.

    The aim of a pair's second command is not known until the first has been played.
    """
    actions = games.action_set
    index = int(np.searchsorted(actions.starts, action, "right")) - 1
    command, side = actions.commands[index], actions.sides[index]
    if not command.surface or (command.opener and not command.is_spatial):
        return None
    y, x = divmod(action - actions.starts[index], side)
    if not command.is_spatial:
        call = actions.calls(np.full(games.num_games, action), np.arange(games.num_games) == 0)[0]
        if call[0] != command.function.id:
            return None
        count = sum(name in POINT_ARGUMENTS for name in command.function.arguments)
        x, y = call[len(command.call) :][: 2 * count].reshape(count, 2).mean(0)
    return point_in(_covered(command.surface, screen), (x + 0.5) / side, (y + 0.5) / side)
