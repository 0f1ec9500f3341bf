"""A minigame from a file of the user's: what it shows, and which actions it offers.

It takes its layers, actions, orders, recipes and script from the minigame that it is most like. A
side with several types adds the `unit_type` layer, and Sentries add their spells. All files give
each unit type the same number, so that agents can move between them.
"""

import functools

from sc2agent.starcraft.map_files import MapFile
from sc2agent.starcraft.map_format import read_scenario, read_summary
from sc2agent.starcraft.minigames import (
    CAMERA_OFFSET,
    MINIGAMES,
    SCREEN_WIDTH,
    Minigame,
    with_spells,
)
from sc2agent.starcraft.scenario import Scenario, most
from sc2agent.starcraft.unit_types import IN_MAP_FILES, UnitType
from sc2agent.starcraft.units.layouts import Layout

_MOST_USUAL_ROWS = 48  # for the player's units, and as many for the rest
_SPARE_ROWS = 7  # for a side that can grow
_FEWEST_ROWS_IN_FOG = 9


def minigame_from(file: MapFile) -> Minigame:
    return _minigame(str(file), file.text)


@functools.lru_cache(64)
def _minigame(name: str, text: str) -> Minigame:
    file = MapFile.of(name, text)
    scenario = read_scenario(file)
    kin = MINIGAMES[_kin(scenario)]
    minigame = kin._replace(
        name=name,
        summary=read_summary(file),
        loops=scenario.loops,
        playable=scenario.area,
        scenario=scenario,
        file=file,
    )
    if scenario.triggers:
        return minigame
    sides = scenario.player_types, scenario.enemy_types, scenario.pickups.units
    is_mixed = any(len(types) > 1 for types in sides)
    minigame = minigame._replace(
        unit_types=IN_MAP_FILES,
        screen_layers=tuple(dict.fromkeys(("unit_type",) * is_mixed + kin.screen_layers)),
        layout=_layout(scenario, kin.layout),
    )
    return with_spells(minigame) if UnitType.Sentry in scenario.player_types else minigame


def _kin(scenario: Scenario) -> str:
    """The base, unless the file has made another sort of game of it."""
    left, bottom, right, top = scenario.area
    on_screen = right - left <= SCREEN_WIDTH and top - bottom <= SCREEN_WIDTH - 2 * CAMERA_OFFSET
    if scenario.triggers:
        return scenario.triggers
    if scenario.fog or not on_screen:
        return "FindAndDefeatZerglings"
    if scenario.enemy.units:
        return scenario.base if scenario.base == "DefeatZerglingsAndBanelings" else "DefeatRoaches"
    is_one_goal = scenario.pickups.units == {UnitType.Beacon: (1, 1)}
    return "MoveToBeacon" if is_one_goal else "CollectMineralShards"


def _layout(scenario: Scenario, of_kin: Layout | None) -> Layout:
    """A row for every unit, as far as a network can afford."""
    assert of_kin
    waves, has_waves = scenario.waves, bool(scenario.enemy.units) and scenario.waves.total != 1
    army_grows = (has_waves and bool(waves.recruits)) or UnitType.Sentry in scenario.player_types
    own = min(most(scenario.player.units) + _SPARE_ROWS * army_grows, _MOST_USUAL_ROWS)
    others = most(scenario.enemy.units) + most(scenario.pickups.units)
    if scenario.fog:  # Most of them are out of sight.
        others = min(others, max(others // 3, _FEWEST_ROWS_IN_FOG))
    others = min(others + _SPARE_ROWS * (has_waves and bool(waves.more)), _MOST_USUAL_ROWS)
    blocks = of_kin.blocks * scenario.fog
    return Layout(own, own + others + blocks**2, of_kin.orders, blocks)


def played_like(minigame: Minigame, other: Minigame, by_unit: bool) -> Minigame:
    """The minigame, shown and played as an agent of the other one knows it."""
    assert minigame.layout and other.layout
    layout = minigame.layout._replace(orders=other.layout.orders)
    same = () if by_unit else ("screen_layers", "minimap_layers", "spatial", "compact", "article")
    taken = {name: getattr(other, name) for name in same}
    return minigame._replace(unit_types=other.unit_types, layout=layout, **taken)
