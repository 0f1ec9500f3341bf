"""Feature layers. Only those asked for are drawn."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sc2agent.starcraft import layers
from sc2agent.starcraft.engine import Layers
from sc2agent.starcraft.minigames import MAP_SIZE, Area
from sc2agent.starcraft.sim.jit import kernel, rule
from sc2agent.starcraft.sim.kinds import TRAITS
from sc2agent.starcraft.sim.spells import SHIELD_LOOPS, SHIELD_RADIUS, is_shielded
from sc2agent.starcraft.sim.state import (
    BLOCKED,
    ENEMY,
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
    Frame,
    covers,
    minimap_frame,
    screen_frame,
    to_pixels,
    to_stamp,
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
_GROUND_LAYERS = ("visibility_map", "camera", "pathable", "buildable", "effects")
_VISIBILITY, _CAMERA, _PATHABLE, _BUILDABLE, _EFFECTS = range(len(_GROUND_LAYERS))

_TERRAIN = Area(11, 9, 54, 44)
"""What the layers call pathable and buildable. It reaches beyond the playable area."""
_SAMPLES = 4
"""unit_density_aa counts the points of a 4 by 4 grid in each pixel that lie on a unit."""
type Plan = NDArray[np.int64]
"""A row per layer to draw: its place in the output, and its code."""


@rule
def _ratio(value: float, most: float) -> int:
    return int(255 * value / most) if most > 0 else 0


@rule
def _unit_value(game: Game, unit: Unit, layer: int) -> int:
    traits = game.traits[unit.kind]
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
    return 1


@rule
def _add_coverage(frame: Frame, unit: Unit, plane: Layers) -> None:
    x, y, radius = to_pixels(frame, unit)
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, plane.shape[0])):
        for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, plane.shape[1])):
            count = plane[row, column]
            for sample in range(_SAMPLES**2):
                dx = column + (sample % _SAMPLES + 0.5) / _SAMPLES - x
                dy = row + (sample // _SAMPLES + 0.5) / _SAMPLES - y
                count += dx * dx + dy * dy <= radius * radius
            plane[row, column] = min(count, 255)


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
                if LEVEL[unit.kind] != level or not is_visible(unit):
                    continue
                footprint = TRAITS[unit.kind].footprint
                across = footprint if on_minimap and footprint else 2 * unit.radius
                left, top, side = stamp = to_stamp(frame, unit, across)
                for item in range(len(plan)):
                    place, layer = plan[item, 0], plan[item, 1]
                    if layer == _DENSITY_AA:
                        _add_coverage(frame, unit, out[index, place])
                        continue
                    value, adds_up = _unit_value(game, unit, layer), layer == _DENSITY
                    for row in range(max(top, 0), min(top + side, height)):
                        for column in range(max(left, 0), min(left + side, width)):
                            if on_minimap or covers(stamp, column, row):
                                pixel = index, place, row, column
                                out[pixel] = min(out[pixel] + value, 255) if adds_up else value


@rule
def _terrain_value(game: Game, x: float, y: float, layer: int) -> int:
    if layer == _EFFECTS:
        for slot in range(game.count):
            unit = game.units[slot]
            if unit.guarded_until > game.loop and distance(unit, x, y) <= SHIELD_RADIUS:
                return layers.GUARDIAN_SHIELD_EFFECT
        return 0
    left, bottom, right, top = _TERRAIN
    inside = left <= x < right and bottom <= y < top
    return int(inside and (layer == _BUILDABLE or game.ground[int(y), int(x)] != BLOCKED))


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
        # The camera's box, with each edge rounded down to a pixel.
        view_x = game.view_width / 2
        view_y = view_x * game.screen_height / game.screen_width
        view_left = max(math.floor((game.camera_x - view_x - frame[0]) * frame[2]), 0)
        view_right = min(math.floor((game.camera_x + view_x - frame[0]) * frame[2]), width)
        view_top = math.floor((frame[1] - game.camera_y - view_y) * frame[3])
        view_bottom = math.floor((frame[1] - game.camera_y + view_y) * frame[3])
        for row in range(height):
            y = to_world(frame, row, row)[1]
            for item in range(len(plan) if 0 <= y < MAP_SIZE else 0):
                line, layer = out[index, plan[item, 0], row], plan[item, 1]
                if layer == _VISIBILITY:
                    cells = game.vision[int(y)]
                    for column in range(left, right):
                        line[column] = cells[int(xs[column])]
                elif layer == _CAMERA:
                    for column in range(view_left, view_right):
                        line[column] = view_top <= row < view_bottom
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
