"""The minigames: facts that hold on both engines, and each map's default layers and actions."""

from typing import Any, NamedTuple

from sc2agent.starcraft.map_files import BUILT_IN_FILES, MapFile, read_map_file
from sc2agent.starcraft.map_format import read_scenario, read_summary
from sc2agent.starcraft.scenario import LOOPS_PER_SECOND as LOOPS_PER_SECOND
from sc2agent.starcraft.scenario import Area as Area
from sc2agent.starcraft.scenario import Scenario
from sc2agent.starcraft.unit_types import HALLUCINATIONS, ON_MINIGAMES, UnitType
from sc2agent.starcraft.units.layouts import LAYOUTS, SPELL_ORDERS, Layout

REAL_GAME_OPTIONS = (
    "timeout",
    "launch_timeout",
    "max_restarts",
    "replay_dir",
    "replay_every",
    "visualize",
)
"""They say how the real game is run, and change nothing in what is played."""

MAP_SIZE = 64
SCREEN_WIDTH = 24.0
"""Like every distance here, in world units. World y points up, and pixel y down."""
CAMERA_OFFSET = 3
"""How far south of the playable centre the camera starts."""
CUSTOM = "Custom"
"""The name that stands for any map's file."""


class Minigame(NamedTuple):
    """One map. Action sets are written as the `actions` option is."""

    name: str
    summary: str
    loops: int | None
    """The map's timer, in game loops."""
    playable: Area
    unit_types: tuple[UnitType, ...]
    screen_layers: tuple[str, ...]
    spatial: tuple[str, ...]
    compact: tuple[str, ...]
    minimap_layers: tuple[str, ...] = ()
    article: tuple[str, ...] = ()
    """Empty where the compact set stands in."""
    first_episode_differs: bool = False
    """The map's reset trigger sets up another game than loading it does."""
    loads_every_episode: bool = False
    """The map's reset trigger does not bring back a mineral field that was mined out."""
    scenario: Scenario | None = None
    """What the simulator plays. A .SC2Map of the user's has none, and no layout."""
    layout: Layout | None = None
    kin: str = ""
    """The built-in minigame whose recipes and script suit this one."""
    file: MapFile | None = None
    """If it is not built in."""

    @property
    def mortal(self) -> bool:
        """Whether the episode ends with the player's last unit, if not before."""
        scenario = self.scenario
        return bool(scenario and (scenario.enemy.units or scenario.triggers == "HallucinIce"))

    @property
    def camera_moves(self) -> bool:
        return self.kin == "FindAndDefeatZerglings"

    @property
    def camera(self) -> tuple[float, float]:
        """Where the camera starts."""
        left, bottom, right, top = self.playable
        return (left + right) / 2, (bottom + top) / 2 - CAMERA_OFFSET


def _built_in(name: str, **interface: Any) -> Minigame:
    file = read_map_file(BUILT_IN_FILES[name])
    scenario = read_scenario(file, name)
    facts = name, read_summary(file), scenario.loops, scenario.area
    return Minigame(*facts, scenario=scenario, layout=LAYOUTS[name], kin=name, **interface)


COMPASS = ("east", "northeast", "north", "northwest", "west", "southwest", "south", "southeast")


def _compass(function: str) -> tuple[str, ...]:
    return tuple(f"{function}:{direction}" for direction in COMPASS)


_BASE_TYPES = (
    UnitType.SCV,
    UnitType.Marine,
    UnitType.CommandCenter,
    UnitType.SupplyDepot,
    UnitType.Barracks,
    UnitType.MineralField,
)
_BASE_LAYERS = ("unit_type", "selected", "build_progress")
_BATTLE_LAYERS = ("player_relative", "selected", "unit_hit_points_ratio")
_BATTLE_SPATIAL = ("no_op", "select_army", "Attack_screen", "Move_screen", "select_rect")
_BATTLE_COMPACT = (
    "no_op",
    "select_army",
    "Attack_screen:nearest_enemy",
    "Attack_screen:weakest_enemy",
    *_compass("Move_screen"),
)
_INSTANT_SPELLS = (
    *(f"Hallucination_{unit.name}_quick" for unit in HALLUCINATIONS),
    "Effect_GuardianShield_quick",
)
_SENTRY_SPELLS = (*_INSTANT_SPELLS, "Effect_ForceField_screen:nearest_enemy")


def with_spells(minigame: Minigame) -> Minigame:
    """Adds the Sentry's, to both interfaces."""
    assert minigame.layout
    return minigame._replace(
        screen_layers=(*minigame.screen_layers, "unit_energy_ratio"),
        spatial=(*minigame.spatial, *_INSTANT_SPELLS, "Effect_ForceField_screen"),
        compact=(*minigame.compact, *_SENTRY_SPELLS),
        layout=minigame.layout._replace(orders=(*minigame.layout.orders, *SPELL_ORDERS)),
    )


_MAPS = (
    _built_in(
        "MoveToBeacon",
        unit_types=(UnitType.Marine, UnitType.Beacon),
        screen_layers=("player_relative", "selected"),
        spatial=("no_op", "select_army", "Move_screen"),
        compact=("no_op", "select_army", *_compass("Move_screen")),
    ),
    _built_in(
        "CollectMineralShards",
        unit_types=(UnitType.Marine, UnitType.MineralShard),
        screen_layers=("player_relative", "selected"),
        spatial=("no_op", "select_army", "Move_screen", "select_point"),
        compact=("no_op", "select_army", "select_point:unselected", *_compass("Move_screen")),
    ),
    _built_in(
        "DefeatRoaches",
        unit_types=(UnitType.Marine, UnitType.Roach),
        screen_layers=_BATTLE_LAYERS,
        spatial=_BATTLE_SPATIAL,
        compact=_BATTLE_COMPACT,
    ),
    _built_in(
        "DefeatZerglingsAndBanelings",
        unit_types=(UnitType.Marine, UnitType.Zergling, UnitType.Baneling),
        screen_layers=("unit_type", *_BATTLE_LAYERS),
        spatial=_BATTLE_SPATIAL,
        compact=_BATTLE_COMPACT,
    ),
    _built_in(
        "FindAndDefeatZerglings",
        unit_types=(UnitType.Marine, UnitType.Zergling),
        screen_layers=_BATTLE_LAYERS,
        minimap_layers=("player_relative", "selected", "visibility_map", "camera"),
        spatial=("no_op", "select_army", "Attack_screen", "Attack_minimap", "move_camera"),
        compact=("no_op", "select_army", "move_camera:selected", *_compass("Attack_minimap")),
    ),
    _built_in(
        "CollectMineralsAndGas",
        unit_types=(*_BASE_TYPES, UnitType.Refinery, UnitType.VespeneGeyser),
        screen_layers=_BASE_LAYERS,
        spatial=(
            "no_op",
            "select_idle_worker:select_all",
            "Train_SCV_quick",
            "select_point",
            "Harvest_Gather_screen",
            "Rally_Workers_screen",
            "Build_SupplyDepot_screen",
            "Build_Refinery_screen",
            "Build_CommandCenter_screen",
        ),
        compact=(
            "no_op",
            "select_idle_worker:select_all",
            "Train_SCV_quick",
            "select_point:SCV",
            "select_point:CommandCenter",
            "Harvest_Gather_screen:MineralField",
            "Harvest_Gather_screen:Refinery",
            "Rally_Workers_screen:MineralField",
            "Build_SupplyDepot_screen:free_site",
            "Build_Refinery_screen:VespeneGeyser",
        ),
        first_episode_differs=True,
    ),
    _built_in(
        "BuildMarines",
        unit_types=_BASE_TYPES,
        screen_layers=_BASE_LAYERS,
        spatial=(
            "no_op",
            "select_idle_worker:select_all",
            "Train_SCV_quick",
            "Train_Marine_quick",
            "select_point:select_all_type",
            "Harvest_Gather_screen",
            "Build_SupplyDepot_screen",
            "Build_Barracks_screen",
        ),
        compact=(
            "no_op",
            "select_idle_worker:select_all",
            "Train_SCV_quick",
            "Train_Marine_quick",
            "select_point:select_all_type:SCV",
            "select_point:select_all_type:CommandCenter",
            "select_point:select_all_type:Barracks",
            "Harvest_Gather_screen:MineralField",
            "Build_SupplyDepot_screen:free_site",
            "Build_Barracks_screen:free_site",
        ),
        loads_every_episode=True,
    ),
    _built_in(
        "HallucinIce",
        unit_types=(
            UnitType.Sentry,
            UnitType.Hellion,
            UnitType.Reaper,
            UnitType.Zergling,
            UnitType.ForceField,
            *HALLUCINATIONS,
        ),
        screen_layers=("unit_type", *_BATTLE_LAYERS, "unit_energy_ratio"),
        spatial=(*_BATTLE_SPATIAL, *_INSTANT_SPELLS, "Effect_ForceField_screen"),
        compact=(*_BATTLE_COMPACT, *_SENTRY_SPELLS),
        article=("no_op", *_SENTRY_SPELLS),
        first_episode_differs=True,
    ),
)

MINIGAMES = {minigame.name: minigame for minigame in _MAPS}

CUSTOM_MAP = Minigame(
    "CustomMap",
    "Any .SC2Map file, on the real game",
    loops=None,
    playable=Area(0, 0, MAP_SIZE, MAP_SIZE),
    unit_types=ON_MINIGAMES,
    screen_layers=_BATTLE_LAYERS,
    spatial=_BATTLE_SPATIAL,
    compact=_BATTLE_COMPACT,
)
