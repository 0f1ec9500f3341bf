"""PySC2's feature layers: their names, and how to read each on a given map.

A network's input has categories only for what the eight minigames hold. On CustomMap, any unit type
that `unit_types` does not list shares the Disruptor's category, and any other effect or buff shares
Guardian Shield's. On a minigame with a `map_file`, unlisted types share its last category.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sc2agent.core.errors import UsageError, check_choice, check_count
from sc2agent.core.spaces import LARGEST_LAYER_VALUE, FeatureLayer
from sc2agent.starcraft.minigames import Minigame
from sc2agent.starcraft.unit_types import UnitType

SCREEN_LAYERS = (
    "height_map", "visibility_map", "creep", "power", "player_id", "player_relative", "unit_type",
    "selected", "unit_hit_points", "unit_hit_points_ratio", "unit_energy", "unit_energy_ratio",
    "unit_shields", "unit_shields_ratio", "unit_density", "unit_density_aa", "effects",
    "hallucinations", "cloaked", "blip", "buffs", "buff_duration", "active", "build_progress",
    "pathable", "buildable", "placeholder",
)  # fmt: skip
MINIMAP_LAYERS = (
    "height_map", "visibility_map", "creep", "camera", "player_id", "player_relative", "selected",
    "unit_type", "alerts", "pathable", "buildable",
)  # fmt: skip
LAYERS = {"screen": SCREEN_LAYERS, "minimap": MINIMAP_LAYERS}

SELF, NEUTRAL, HOSTILE = 1, 3, 4
"""Values of player_relative."""
HIDDEN, EXPLORED, VISIBLE = 0, 1, 2
"""Values of visibility_map."""
GUARDIAN_SHIELD_EFFECT, GUARDIAN_SHIELD_BUFF = 2, 18
CARRYING_BUFFS = CARRYING_MINERALS, CARRYING_GAS = 271, 273

_SCALES = {
    "height_map": 255,
    "unit_hit_points": 1600,
    "unit_hit_points_ratio": 255,
    "unit_energy": 200,
    "unit_energy_ratio": 255,
    "unit_shields": 350,
    "unit_shields_ratio": 255,
    "unit_density": 15,
    "unit_density_aa": 255,
    "buff_duration": 255,
    "build_progress": 255,
}
_CATEGORIES = {
    "visibility_map": (EXPLORED, VISIBLE),
    "player_id": (1, 2, 16),
    "player_relative": (SELF, NEUTRAL, HOSTILE),
    "effects": (GUARDIAN_SHIELD_EFFECT,),
    "buffs": (GUARDIAN_SHIELD_BUFF,),
}
_STAND_INS = {"unit_type": UnitType.Disruptor, "player_relative": NEUTRAL, "player_id": 2}
"""The category that a custom map's unlisted values share. Failing that, it is the last one."""
_MOST_CATEGORIES = 255  # a network gets each as a byte


def as_names(option: str, names: str | Sequence[str]) -> list[str]:
    """The items of an option that is a list or a comma-separated string."""
    items = names.split(",") if isinstance(names, str) else names
    if not isinstance(items, Sequence) or not items or not all(isinstance(i, str) for i in items):
        raise UsageError(f"{option} must be a list or a comma-separated string, not {names!r}.")
    return list(dict.fromkeys(item.strip() for item in items))


def _describe(name: str, minigame: Minigame) -> FeatureLayer:
    if name in _SCALES:
        return FeatureLayer(name, scale=_SCALES[name])
    if name == "unit_type":
        return FeatureLayer(name, tuple(map(int, minigame.unit_types)))
    return FeatureLayer(name, _CATEGORIES.get(name, (1,)))


def choose_layers(
    minigame: Minigame, layers: str | Sequence[str] | None
) -> dict[str, tuple[FeatureLayer, ...]]:
    """The layers to observe, by surface. In `layers`, a minimap layer is "minimap:NAME"."""
    chosen = {"screen": list(minigame.screen_layers), "minimap": list(minigame.minimap_layers)}
    if layers is not None:
        chosen = {"screen": [], "minimap": []}
        for item in as_names("layers", layers):
            prefix, _, name = item.rpartition(":")
            surface = check_choice("A layer's prefix", prefix or "screen", LAYERS)
            chosen[surface].append(check_choice(f"A {surface} layer", name, LAYERS[surface]))
    return {
        surface: tuple(_describe(name, minigame) for name in names)
        for surface, names in chosen.items()
        if names
    }


def admit_strangers(
    chosen: Mapping[str, Sequence[FeatureLayer]], unit_types: int | str | Sequence[int] | None
) -> dict[str, tuple[FeatureLayer, ...]]:
    """The layers for a map of the user's own, where nothing unlisted may pass for empty ground.

    Unlisted values share an existing category, so that a stored model's inputs keep their shape.
    """
    added = _unit_type_ids(unit_types)

    def admit(layer: FeatureLayer) -> FeatureLayer:
        if not layer.categories:
            return layer
        other = _STAND_INS.get(layer.name, 0)
        other = int(other if other in layer.categories else layer.categories[-1])
        more = added if layer.name == "unit_type" else []
        categories = tuple(dict.fromkeys([*layer.categories, *more]))
        if len(categories) > _MOST_CATEGORIES:
            raise UsageError(f"A layer holds up to {_MOST_CATEGORIES} unit types. List fewer.")
        return layer._replace(categories=categories, other=other)

    return {surface: tuple(map(admit, layers)) for surface, layers in chosen.items()}


def _unit_type_ids(option: int | str | Sequence[int] | None) -> list[int]:
    items: Sequence[Any]
    if isinstance(option, str):
        items = [int(item) if item.isdecimal() else item for item in as_names("unit_types", option)]
    else:
        items = option if isinstance(option, Sequence) else [] if option is None else [option]
    return [check_count("An id in unit_types", item, 1, LARGEST_LAYER_VALUE) for item in items]
