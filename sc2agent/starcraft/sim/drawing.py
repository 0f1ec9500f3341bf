"""Feature layers. Only those asked for are drawn."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sc2agent.starcraft import layers
from sc2agent.starcraft.engine import Layers
from sc2agent.starcraft.minigames import MAP_SIZE
from sc2agent.starcraft.sim.jit import kernel, rule
from sc2agent.starcraft.sim.kinds import TRAITS
from sc2agent.starcraft.sim.spells import SHIELD_LOOPS, SHIELD_RADIUS, is_shielded
from sc2agent.starcraft.sim.state import (
    BLOCKED,
    ENEMY,
    OPEN,
    PLAYER,
    SELECTED,
    Game,
    Games,
    Unit,
    distance,
    is_visible,
)
from sc2agent.starcraft.sim.view import (
    LEVEL,
    LEVELS,
    covers,
    minimap_frame,
    screen_frame,
    to_disc,
    to_world,
)

# Every layer that is not named here is all zeros on these maps.
_UNIT_LAYERS = (
    "player_relative", "selected", "unit_type", "player_id", "unit_hit_points",
    "unit_hit_points_ratio", "unit_energy", "unit_energy_ratio", "unit_shields",
    "unit_shields_ratio", "build_progress", "hallucinations", "active", "buffs", "buff_duration",
    "unit_density", "unit_density_aa",
)  # fmt: skip
(
    _RELATIVE, _SELECTED, _TYPE, _OWNER, _HEALTH, _HEALTH_RATIO, _ENERGY, _ENERGY_RATIO, _SHIELD,
    _SHIELD_RATIO, _PROGRESS, _HALLUCINATION, _ACTIVE, _BUFF, _BUFF_LEFT, _DENSITY, _DENSITY_AA,
) = range(len(_UNIT_LAYERS))  # fmt: skip
_GROUND_LAYERS = ("visibility_map", "camera", "height_map", "pathable", "buildable", "effects")
_VISIBILITY, _CAMERA, _HEIGHT, _PATHABLE, _BUILDABLE, _EFFECTS = range(len(_GROUND_LAYERS))

_FLAT_HEIGHT = 191
_FULL_COVERAGE = 16
type Plan = NDArray[np.int64]
"""A row per layer to draw: its place in the output, and its code."""


@rule
def _ratio(value: float, most: float) -> int:
    return int(255 * value / most) if most > 0 else 0


@rule
def _unit_value(game: Game, unit: Unit, layer: int) -> int:
    traits = TRAITS[unit.kind]
    if layer == _RELATIVE:
        if unit.owner == PLAYER:
            return layers.SELF
        return layers.HOSTILE if unit.owner == ENEMY else layers.NEUTRAL
    if layer == _SELECTED:
        return int(unit.groups & SELECTED != 0)
    if layer == _TYPE:
        return traits.type
    if layer == _OWNER:
        return unit.owner
    if layer == _HEALTH:
        return math.ceil(unit.health)
    if layer == _HEALTH_RATIO:
        return _ratio(unit.health, traits.health)
    if layer == _ENERGY:
        return int(unit.energy)
    if layer == _ENERGY_RATIO:
        return _ratio(unit.energy, traits.energy)
    if layer == _SHIELD:
        return int(unit.shield)
    if layer == _SHIELD_RATIO:
        return _ratio(unit.shield, traits.shield)
    if layer == _PROGRESS:
        return 255 - 254 * unit.work_left // traits.build_loops if unit.work_left else 0
    if layer == _HALLUCINATION:
        return int(traits.hallucination)
    if layer == _ACTIVE:
        return int(unit.num_orders + unit.queued > 0)
    if layer == _BUFF:
        return layers.GUARDIAN_SHIELD_BUFF * is_shielded(game, unit)
    if layer == _BUFF_LEFT:
        left = unit.guarded_until - game.loop
        return 255 * left // SHIELD_LOOPS if left > 0 else 0
    return 1 if layer == _DENSITY else _FULL_COVERAGE


@kernel
def _draw_units(games: Games, on_minimap: bool, plan: Plan, out: Layers) -> None:
    height, width = out.shape[2], out.shape[3]
    for index in range(len(games)):
        game = games[index]
        frame = screen_frame(game, float(width), float(height))
        if on_minimap:
            frame = minimap_frame(float(width), float(height))
        for level in range(LEVELS):
            for slot in range(game.count):
                unit = game.units[slot]
                if LEVEL[unit.kind] != level or not is_visible(game, unit):
                    continue
                x, y, radius = disc = to_disc(frame, unit)
                left, right = max(x - int(radius), 0), min(x + int(radius) + 1, width)
                top, bottom = max(y - int(radius), 0), min(y + int(radius) + 1, height)
                for item in range(len(plan)):
                    place, layer = plan[item, 0], plan[item, 1]
                    value = _unit_value(game, unit, layer)
                    for row in range(top, bottom):
                        for column in range(left, right):
                            if covers(disc, column, row):
                                pixel = index, place, row, column
                                adds_up = layer >= _DENSITY
                                out[pixel] = min(out[pixel] + value, 255) if adds_up else value


@rule
def _terrain_value(game: Game, x: float, y: float, layer: int) -> int:
    if layer == _HEIGHT:
        return _FLAT_HEIGHT
    if layer == _EFFECTS:
        for slot in range(game.count):
            unit = game.units[slot]
            if unit.guarded_until > game.loop and distance(unit, x, y) <= SHIELD_RADIUS:
                return layers.GUARDIAN_SHIELD_EFFECT
        return 0
    if not (game.left <= x <= game.right and game.bottom <= y <= game.top):
        return 0
    cell = game.ground[int(y), int(x)]
    return int(cell != BLOCKED if layer == _PATHABLE else cell == OPEN)


@kernel
def _draw_ground(games: Games, on_minimap: bool, plan: Plan, out: Layers) -> None:
    height, width = out.shape[2], out.shape[3]
    xs = np.empty(width)
    for index in range(len(games)):
        game = games[index]
        frame = screen_frame(game, float(width), float(height))
        if on_minimap:
            frame = minimap_frame(float(width), float(height))
        left = right = 0  # the columns that lie on the map
        for column in range(width):
            xs[column] = to_world(frame, column, column)[0]
            left += xs[column] < 0
            right += xs[column] < MAP_SIZE
        has_effects = False  # Looking for one costs a pass over the units at each pixel.
        for slot in range(game.count):
            has_effects |= game.units[slot].guarded_until > game.loop
        view_x = game.view_width / 2
        view_y = view_x * game.screen_height / game.screen_width
        for row in range(height):
            y = to_world(frame, row, row)[1]
            for item in range(len(plan) if 0 <= y < MAP_SIZE else 0):
                line, layer = out[index, plan[item, 0], row], plan[item, 1]
                if layer == _VISIBILITY:
                    cells = game.vision[int(y)]
                    for column in range(left, right):
                        line[column] = cells[int(xs[column])] if game.foggy else layers.VISIBLE
                elif layer == _CAMERA:
                    for column in range(left, right if abs(y - game.camera_y) < view_y else left):
                        line[column] = abs(xs[column] - game.camera_x) < view_x
                elif has_effects or layer != _EFFECTS:
                    for column in range(left, right):
                        line[column] = _terrain_value(game, xs[column], y, layer)


@functools.cache
def _plan(names: tuple[str, ...], known: tuple[str, ...]) -> Plan:
    rows = [(place, known.index(name)) for place, name in enumerate(names) if name in known]
    return np.array(rows, np.int64)


def draw(games: Games, surface: str, names: Sequence[str], size: tuple[int, int]) -> Layers:
    """Each game's layers of the "screen" or "minimap", at a width and height."""
    out = np.zeros((len(games), len(names), size[1], size[0]), np.int16)
    for draw_part, known in ((_draw_units, _UNIT_LAYERS), (_draw_ground, _GROUND_LAYERS)):
        plan = _plan(tuple(names), known)
        if len(plan):
            draw_part(games, surface == "minimap", plan, out)
    return out
