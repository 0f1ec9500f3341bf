"""All that a picture shows of one moment, read from either engine.

Places are complex numbers, x + yj, in the world's units.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sc2agent.starcraft.engine import PLAYER_FIELDS, Engine, Layers
from sc2agent.starcraft.functions import ABILITIES
from sc2agent.starcraft.layers import SELF
from sc2agent.starcraft.minigames import CUSTOM_MAP, MAP_SIZE, SCREEN_WIDTH, Area, Minigame
from sc2agent.starcraft.sim.kinds import KINDS, Kind
from sc2agent.starcraft.sim.plans import kinds_on
from sc2agent.starcraft.unit_types import UnitType
from sc2agent.starcraft.units.record import NO_ABILITY, NO_TAG, new_scenes

WHOLE_MAP = Area(0, 0, MAP_SIZE, MAP_SIZE)
_NAMES = {each.value: each.name for each in UnitType}
_KINDS = {kind.type: kind for kind in KINDS}
_UNIT_LAYERS = ("player_relative", "unit_type", "selected")
_FINE, _COARSE = 512, 192  # pixels, of an engine that can draw layers at any size
_USUAL_RADIUS = 0.5
_MOST_ENERGY = 200


class Unit(NamedTuple):
    kind: Kind
    side: int
    place: complex
    radius: float
    tag: int = NO_TAG
    is_selected: bool = False
    health: float = 1.0
    """Like shield, energy and built, a share of the most. None stands for a gauge that it lacks."""
    shield: float | None = None
    energy: float | None = None
    built: float = 1.0
    life: float = 0.0
    """Hit points and shield points together."""
    cooldown: float = 0.0
    is_hallucination: bool = False
    is_carrying: bool = False
    order: str = ""
    goal: complex | None = None
    target: int = NO_TAG
    nb_orders: int = 0
    progress: float = 0.0

    @property
    def name(self) -> str:
        return name_of(self.kind)


class Plane(NamedTuple):
    """A layer, and the ground that it covers."""

    values: Layers
    area: Area


class Sight(NamedTuple):
    label: str
    loop: int
    score: int
    player: dict[str, int]
    screen: Area
    units: list[Unit]
    visibility: Plane | None
    effects: Plane | None


def name_of(kind: Kind) -> str:
    """Empty for a type that we do not know."""
    return _NAMES.get(kind.type, "")


def screen_around(x: float, y: float) -> Area:
    reach = SCREEN_WIDTH / 2
    return Area(x - reach, y - reach, x + reach, y + reach)


def point_in(area: Area, right: float, down: float) -> complex:
    """The place at these shares of the area's width and height, from its top left corner."""
    x = area.left + right * (area.right - area.left)
    return complex(x, area.top - down * (area.top - area.bottom))


def contains(area: Area, place: complex) -> bool:
    return area.left <= place.real < area.right and area.bottom < place.imag <= area.top


def look(engine: Engine, game: int, minigame: Minigame, is_sketch: bool = False) -> Sight:
    """A sketch asks the simulator for nothing that training has not compiled already."""

    def layer(surface: str, name: str, size: int) -> Layers:
        return engine.picture_layers(game, surface, (name,), size)[0]

    roams, is_custom = minigame.camera_moves, minigame.name == CUSTOM_MAP.name
    screen, visibility, effects = screen_around(*minigame.camera), None, None
    if roams and (box := layer("minimap", "camera", _FINE)).any():
        screen = screen_around(_middle(box.any(0)), MAP_SIZE - _middle(box.any(1)))
    if is_custom:  # Nothing says where its screen lies on its map.
        visibility = Plane(layer("screen", "visibility_map", _COARSE), screen)
    elif roams:
        visibility = Plane(layer("minimap", "visibility_map", MAP_SIZE), WHOLE_MAP)
    if not is_sketch and (shields := layer("screen", "effects", _COARSE)).any():
        effects = Plane(shields, screen)

    units = []
    if not is_custom and (engine.interface.raw or not is_sketch):
        units = _read_units(engine, game, minigame, layer("minimap", "selected", _FINE))
    if not units:  # The real game lists its units only if it was asked to when it began.
        names = (*_UNIT_LAYERS, "unit_hit_points_ratio", "build_progress")
        units = list(_spot_units(engine.picture_layers(game, "screen", names, _COARSE), screen))
        if roams:
            far = _spot_units(
                engine.picture_layers(game, "minimap", _UNIT_LAYERS, _FINE), WHOLE_MAP
            )
            units += [unit for unit in far if not contains(screen, unit.place)]
    status = engine.status
    player = dict(zip(PLAYER_FIELDS, status.player[game].tolist(), strict=True))
    loop, score = int(status.game_loop[game]), int(status.score[game])
    return Sight(engine.label, loop, score, player, screen, units, visibility, effects)


def _middle(is_seen: Any) -> float:
    """Of the camera's box along one side of the minimap, whose edge may cut the box."""
    first, last = np.flatnonzero(is_seen)[[0, -1]].tolist()
    pixel = MAP_SIZE / len(is_seen)
    return first * pixel + SCREEN_WIDTH / 2 if first else (last + 1) * pixel - SCREEN_WIDTH / 2


def _read_units(engine: Engine, game: int, minigame: Minigame, selected: Layers) -> list[Unit]:
    scenes = new_scenes(minigame, engine.num_games)
    engine.read_units(scenes, np.arange(engine.num_games) == game)
    records = scenes["units"][game, : scenes["count"][game]]
    pixels = np.array([MAP_SIZE - records["y"], records["x"]]) * len(selected) / MAP_SIZE
    are_selected = selected[*pixels.astype(int).clip(0, len(selected) - 1)] > 0
    kinds = kinds_on(minigame.scenario, {}) if minigame.scenario else KINDS
    return [
        _from_record(dict(zip(records.dtype.names or (), values, strict=True)), kinds, is_selected)
        for values, is_selected in zip(records.tolist(), are_selected.tolist(), strict=True)
    ]


def _from_record(raw: dict[str, Any], kinds: Sequence[Kind], is_selected: bool) -> Unit:
    kind = kinds[raw["kind"]]
    return Unit(
        kind,
        raw["alliance"],
        complex(raw["x"], raw["y"]),
        kind.radius or _USUAL_RADIUS,
        raw["tag"],
        is_selected and raw["alliance"] == SELF,
        health=raw["health"] / raw["health_max"] if raw["health_max"] else 1,
        shield=raw["shield"] / raw["shield_max"] if raw["shield_max"] else None,
        energy=raw["energy"] / _MOST_ENERGY if kind.energy else None,
        built=raw["build_progress"],
        life=raw["health"] + raw["shield"],
        cooldown=raw["cooldown"],
        is_hallucination=raw["hallucination"],
        is_carrying=raw["carrying"],
        order="" if raw["order"] == NO_ABILITY else ABILITIES[raw["order"]].name,
        goal=complex(raw["order_x"], raw["order_y"]) if raw["order_has_point"] else None,
        target=raw["order_target"],
        nb_orders=raw["num_orders"],
        progress=raw["order_progress"],
    )


def _spot_units(layers: Layers, area: Area) -> Iterator[Unit]:
    """Covers each patch of like pixels with discs of its type's size, from the top down."""
    size = layers.shape[1]
    scale = size / (area.right - area.left)
    rows, columns = np.nonzero(layers[0])
    values, pixels = layers[:, rows, columns].T, columns + 1j * rows
    for alike in np.unique(values, axis=0):
        side, unit_type, selected, *gauges = alike.tolist()
        health, built = (value / 255 or 1 for value in gauges or (0, 0))
        kind, left = _KINDS.get(unit_type, KINDS[0]), pixels[(values == alike).all(1)]
        while len(left):
            across, down = _run(left, left[0], 1), _run(left, left[0], 1j)
            radius = kind.radius * scale or max(down / 2, _USUAL_RADIUS * scale)
            width = max(round(2 * radius), 1)  # The game draws it in whole pixels.
            centre = left[0] + (min(across, width) - 1) / 2 + 1j * (width - 1) / 2
            is_its = (abs(left - centre) <= 0.55 * width + 0.25) | (left == left[0])
            if is_its.sum() >= math.pi * radius**2 / 4:  # Less is a rim that was left over.
                middle = (left[is_its].mean() + 0.5 + 0.5j) / size
                place, is_selected = point_in(area, middle.real, middle.imag), selected > 0
                yield Unit(
                    kind, side, place, radius / scale, NO_TAG, is_selected, health, built=built
                )
            left = left[~is_its]


def _run(pixels: Any, start: complex, step: complex) -> int:
    """How many of the pixels lie in a row from the start."""
    return int(np.isin(start + step * np.arange(len(pixels) + 1), pixels).argmin())
