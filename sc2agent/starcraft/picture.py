"""A picture of a game for people, painted from its feature layers."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from sc2agent.starcraft.engine import PLAYER_FIELDS, Engine, Layers
from sc2agent.starcraft.layers import HOSTILE, NEUTRAL, SELF
from sc2agent.starcraft.minigames import LOOPS_PER_SECOND, MAP_SIZE, SCREEN_WIDTH, Minigame
from sc2agent.starcraft.unit_types import HALLUCINATIONS, UnitType

_SIZE, MINIMAP_SIZE, BAR_HEIGHT = 480, 128, 32
_OVERSAMPLING = 2
_SCREEN_LAYERS = (
    "player_relative", "unit_type", "selected", "unit_hit_points_ratio", "build_progress",
    "visibility_map", "effects", "unit_density",
)  # fmt: skip
_MINIMAP_LAYERS = ("player_relative", "visibility_map", "pathable", "camera")

_BACKDROP, _GROUND, _TEXT = (14, 17, 24), (47, 55, 68), (226, 232, 240)
_SELECTION, _SHIELD_GLOW = (140, 255, 150), (16, 38, 62)
_LIGHT = np.array([0.3, 0.62, 1, 1], np.float32)
"""By visibility: hidden, explored, visible."""

_SIDE_COLOURS = np.zeros((HOSTILE + 1, 3), np.float32)
_SIDE_COLOURS[[SELF, NEUTRAL, HOSTILE]] = (74, 150, 255), (170, 178, 190), (240, 80, 76)
_TYPE_COLOURS = {
    UnitType.SCV: (240, 200, 110),
    UnitType.CommandCenter: (70, 104, 190),
    UnitType.SupplyDepot: (112, 134, 176),
    UnitType.Barracks: (130, 112, 214),
    UnitType.Refinery: (60, 160, 140),
    UnitType.MineralField: (90, 214, 240),
    UnitType.MineralShard: (90, 214, 240),
    UnitType.VespeneGeyser: (96, 190, 96),
    UnitType.Beacon: (246, 190, 66),
    UnitType.Baneling: (186, 226, 60),
    UnitType.Reaper: (250, 146, 70),
    UnitType.ForceField: (112, 170, 200),
} | dict.fromkeys(HALLUCINATIONS, (190, 160, 250))
_LARGE = [UnitType.MineralField, UnitType.SupplyDepot, UnitType.Barracks]
"""Neighbours' discs overlap, and shading the overlap tells them apart."""


def _outline(regions: NDArray[np.int64], width: int) -> NDArray[np.bool_]:
    """The pixels that lie within `width` of another region."""
    padded = np.pad(regions, width, "edge")
    size, shifts = len(regions), (0, width, 2 * width)
    neighbours = (padded[y : y + size, x : x + size] for y in shifts for x in shifts)
    return np.any([neighbour != regions for neighbour in neighbours], axis=0)


def _to_image(colours: NDArray[np.float32], size: int) -> Image.Image:
    image = Image.fromarray(colours.clip(0, 255).astype(np.uint8))
    return image.resize((size, size), Image.Resampling.BOX)


def _paint_ground(pathable: Layers) -> NDArray[np.float32]:
    """The terrain: the box round all that can be walked on."""
    terrain = np.outer(pathable.any(1), pathable.any(0))
    return np.array([_BACKDROP, _GROUND], np.float32)[terrain.astype(np.uint8)]


def _paint_screen(engine: Engine, game: int) -> Image.Image:
    layers = engine.picture_layers(game, "screen", _SCREEN_LAYERS, _SIZE * _OVERSAMPLING)
    side, unit_type, selected, health, progress, visibility, effects, density = layers
    colours = np.array(_GROUND, np.float32) * _LIGHT[visibility][..., None]
    colours[effects > 0] += _SHIELD_GLOW

    units = side > 0
    paint = _SIDE_COLOURS[side[units]]
    for unit, colour in _TYPE_COLOURS.items():
        paint[unit_type[units] == unit] = colour
    vigour = np.where(progress[units] % 255, progress[units], health[units]) / 255
    colours[units] = paint * np.where(vigour, 0.45 + 0.55 * vigour, 1)[:, None]
    if len(side) >= _SIZE:
        rim = _outline(unit_type.astype(np.int64) * 2 + selected, 2 * _OVERSAMPLING) & units
        colours[rim] *= 0.55
        colours[(density > 1) & ~rim & np.isin(unit_type, _LARGE)] *= 0.7
        colours[rim & (selected > 0)] = _SELECTION
    else:
        colours[selected > 0] = (colours[selected > 0] + _SELECTION) / 2
    return _to_image(colours, _SIZE)


def _paint_minimap(engine: Engine, game: int, is_large: bool = False) -> Image.Image:
    side_length = _SIZE if is_large else MAP_SIZE
    layers = engine.picture_layers(game, "minimap", _MINIMAP_LAYERS, side_length)
    side, visibility, pathable, camera = layers
    colours = _paint_ground(pathable)
    colours *= 1.6 * _LIGHT[visibility][..., None]
    if not is_large:
        colours[_outline(camera.astype(np.int64), 1) & (camera > 0)] = _TEXT
    colours[side > 0] = _SIDE_COLOURS[side[side > 0]]
    return _to_image(colours, _SIZE if is_large else MINIMAP_SIZE)


def _caption(engine: Engine, game: int) -> str:
    status = engine.status
    player = dict(zip(PLAYER_FIELDS, status.player[game], strict=True))
    minutes, seconds = divmod(status.game_loop[game] // LOOPS_PER_SECOND, 60)
    parts = [f"{minutes}:{seconds:02}", f"score {status.score[game]}"]
    if player["food_cap"]:
        parts += [f"minerals {player['minerals']}", f"{player['food_used']}/{player['food_cap']}"]
    return "    ".join(parts)


def to_picture(minigame: Minigame, x: float, y: float, whole_map: bool) -> tuple[float, float]:
    """Where a point of the world lies in the picture, with the camera where it starts."""
    width = MAP_SIZE if whole_map else SCREEN_WIDTH
    middle_x, middle_y = (MAP_SIZE / 2, MAP_SIZE / 2) if whole_map else minigame.camera
    right, down = (x - middle_x) / width + 0.5, (middle_y - y) / width + 0.5
    return float(right * _SIZE), float(BAR_HEIGHT + down * _SIZE)


def draw_picture(
    engine: Engine, game: int, minigame: Minigame, whole_map: bool = False
) -> NDArray[np.uint8]:
    """The screen under a bar that names the score and the engine, and any minimap in a corner.

    With `whole_map`, the minimap takes the screen's place.
    """
    height = _SIZE
    if not minigame.minimap_layers:
        # The camera is locked, and what lies south of the playable area is never of interest.
        shown = SCREEN_WIDTH / 2 + minigame.camera[1] - minigame.playable.bottom + 1
        height = min(_SIZE, round(shown / SCREEN_WIDTH * _SIZE / 16) * 16)
    picture = Image.new("RGB", (_SIZE, BAR_HEIGHT + height), _BACKDROP)
    main = _paint_minimap(engine, game, is_large=True) if whole_map else _paint_screen(engine, game)
    picture.paste(main, (0, BAR_HEIGHT))
    if minigame.minimap_layers and not whole_map:
        picture.paste(_paint_minimap(engine, game), (0, picture.height - MINIMAP_SIZE))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    pen.text((10, BAR_HEIGHT / 2), _caption(engine, game), _TEXT, font, "lm")
    pen.text((_SIZE - 10, BAR_HEIGHT / 2), engine.label, (130, 140, 156), font, "rm")
    return np.array(picture)
