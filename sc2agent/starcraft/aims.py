"""Engineered ways of choosing a command's pixel from the feature layers, for small action sets.

Arrays here have a row per game. Pixels are (x, y), and layers are indexed [y, x].

Aims read whichever layers they need, even those that the agent is not shown. One that finds nothing
falls back to the middle of the selected units, where an attack can hit an own unit.
"""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.engine import Layers
from sc2agent.starcraft.layers import HOSTILE, SELF
from sc2agent.starcraft.minigames import COMPASS, SCREEN_WIDTH, Minigame
from sc2agent.starcraft.unit_types import UnitType

type Points = NDArray[np.float64]
type Planes = Mapping[str, Layers]

_ANGLES = np.arange(len(COMPASS)) * 2 * np.pi / len(COMPASS)
DIRECTIONS = dict(zip(COMPASS, np.stack([np.cos(_ANGLES), -np.sin(_ANGLES)], 1), strict=True))
STRIDE = 1 / 8
"""How far a compass command points, as a share of the screen or minimap."""

_LAST_RESORT = 1e6

# Rows of Depots along the edges, and columns of Barracks, clear of the miners' paths.
_DEPOT_SITES = [(x, y) for x in (*range(30, 46, 2), 28, 26, 24, 22) for y in (20, 36)]
_BARRACKS_SITES = [(x, y) for x in (36.5, 41.5) for y in (26.5, 29.5, 23.5, 32.5)]
_RESOURCES = [UnitType.MineralField, UnitType.VespeneGeyser]
_STRUCTURES = [
    UnitType.CommandCenter,
    UnitType.SupplyDepot,
    UnitType.Barracks,
    UnitType.Refinery,
    *_RESOURCES,
]


class Aim(NamedTuple):
    layers: tuple[str, ...]
    locate: Callable[[Planes, Points], Points]
    """From those layers and the centre of the selected units."""


def centre(marked: Flags) -> Points:
    """The mean of the marked pixels, or else of the whole surface."""
    size = marked.shape[1]
    games, pixels = np.divmod(np.flatnonzero(marked), size * size)
    counts = np.bincount(games, minlength=len(marked))[:, None]
    sums = np.stack([np.bincount(games, c, len(marked)) for c in np.divmod(pixels, size)[::-1]], 1)
    return np.where(counts, sums / np.maximum(counts, 1), size / 2)


def centred_on(points: Points, layers: Layers) -> Layers:
    """Each game's layers on a blank canvas twice as wide, with its point in the middle."""
    games, depth, size, _ = layers.shape
    canvas = np.zeros((games, depth, 2 * size - 1, 2 * size - 1), layers.dtype)
    left, top = size - 1 - np.rint(points).astype(int).T
    places = sliding_window_view(canvas, (size, size), axis=(2, 3), writeable=True)
    places[np.arange(games), :, top, left] = layers
    return canvas


def nearest(marked: Flags, origin: Points, handicap: NDArray[np.floating] | float = 0) -> Points:
    """The marked pixel nearest the origin, after each one's handicap. With none, the origin."""
    steps = np.arange(marked.shape[1])
    dx, dy = steps - origin[:, :1], steps - origin[:, 1:]
    costs = np.where(marked, dy[:, :, None] ** 2 + dx[:, None] ** 2 + handicap, np.inf)
    y, x = np.divmod(costs.reshape(len(marked), -1).argmin(1), len(steps))
    return np.where(np.reshape(marked.any((1, 2)), (-1, 1)), np.stack([x, y], 1), origin)


def _selected(planes: Planes, origin: Points) -> Points:
    return origin


def _nearest_enemy(planes: Planes, origin: Points) -> Points:
    return nearest(planes["player_relative"] == HOSTILE, origin)


def _weakest_enemy(planes: Planes, origin: Points) -> Points:
    health = planes["unit_hit_points_ratio"] * _LAST_RESORT
    return nearest(planes["player_relative"] == HOSTILE, origin, health)


def _unselected(planes: Planes, origin: Points) -> Points:
    return nearest((planes["player_relative"] == SELF) & (planes["selected"] == 0), origin)


def _of_type(unit: UnitType, planes: Planes, origin: Points) -> Points:
    """The nearest unit of a type, if possible one that is not yet selected."""
    return nearest(planes["unit_type"] == unit, origin, planes["selected"] * _LAST_RESORT)


def _resource(unit: UnitType, planes: Planes, origin: Points) -> Points:
    """The resource of a type that lies nearest to the Command Centers."""
    return _of_type(unit, planes, centre(planes["unit_type"] == UnitType.CommandCenter))


def _free_site(sites: Points, planes: Planes, origin: Points) -> Points:
    """The first site, given in screen widths from the top left, with no structure on it."""
    size = planes["unit_type"].shape[1]
    pixels = np.floor(sites * size).clip(0, size - 1)
    x, y = pixels.astype(int).T
    return pixels[np.isin(planes["unit_type"][:, y, x], _STRUCTURES).argmin(1)]


def aims_for(function_name: str, minigame: Minigame) -> dict[str, Aim]:
    """The aims that a function can take, besides the compass directions."""
    aims = {
        "selected": Aim((), _selected),
        "unselected": Aim(("player_relative",), _unselected),
        "nearest_enemy": Aim(("player_relative",), _nearest_enemy),
    }
    if function_name.endswith("_minimap") or function_name == "move_camera":
        return aims
    aims["weakest_enemy"] = Aim(("player_relative", "unit_hit_points_ratio"), _weakest_enemy)
    for unit in minigame.unit_types:
        locate = _resource if unit in _RESOURCES else _of_type
        aims[unit.name] = Aim(("unit_type",), functools.partial(locate, unit))
    sites = {"Build_SupplyDepot_screen": _DEPOT_SITES, "Build_Barracks_screen": _BARRACKS_SITES}
    if function_name in sites:
        shares = (np.array(sites[function_name]) - minigame.camera) * (1, -1) / SCREEN_WIDTH + 0.5
        aims["free_site"] = Aim(("unit_type",), functools.partial(_free_site, shares))
    return aims
