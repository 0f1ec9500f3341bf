"""The minigames: facts that hold on both engines, and each map's default layers and actions."""

from typing import NamedTuple

from sc2agent.starcraft.unit_types import HALLUCINATIONS, UnitType

LOOPS_PER_SECOND = 16
"""At Normal speed, which is how map scripts and unit data count time."""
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


class Area(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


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
    mortal: bool = False
    """The episode ends with the player's last unit, if not before."""
    first_episode_differs: bool = False
    """The map's reset trigger sets up another game than loading it does."""
    loads_every_episode: bool = False
    """The map's reset trigger does not bring back a mineral field that was mined out."""

    @property
    def camera(self) -> tuple[float, float]:
        """Where the camera starts: three south of the playable centre."""
        left, bottom, right, top = self.playable
        return (left + right) / 2, (bottom + top) / 2 - 3


COMPASS = ("east", "northeast", "north", "northwest", "west", "southwest", "south", "southeast")


def _compass(function: str) -> tuple[str, ...]:
    return tuple(f"{function}:{direction}" for direction in COMPASS)


_FIELD = Area(22, 20, 44, 36)
_BASE = Area(19.94, 19, 45.94, 37)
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

_MAPS = (
    Minigame(
        "MoveToBeacon",
        "Walk a Marine to a beacon that jumps when reached",
        loops=1920,
        playable=_FIELD,
        unit_types=(UnitType.Marine, UnitType.Beacon),
        screen_layers=("player_relative", "selected"),
        spatial=("no_op", "select_army", "Move_screen"),
        compact=("no_op", "select_army", *_compass("Move_screen")),
    ),
    Minigame(
        "CollectMineralShards",
        "Sweep up shards with two Marines",
        loops=1920,
        playable=_FIELD,
        unit_types=(UnitType.Marine, UnitType.MineralShard),
        screen_layers=("player_relative", "selected"),
        spatial=("no_op", "select_army", "Move_screen", "select_point"),
        compact=("no_op", "select_army", "select_point:unselected", *_compass("Move_screen")),
    ),
    Minigame(
        "DefeatRoaches",
        "Focus the fire of nine Marines on waves of four Roaches",
        loops=1920,
        playable=_FIELD,
        unit_types=(UnitType.Marine, UnitType.Roach),
        screen_layers=_BATTLE_LAYERS,
        spatial=_BATTLE_SPATIAL,
        compact=_BATTLE_COMPACT,
        mortal=True,
    ),
    Minigame(
        "DefeatZerglingsAndBanelings",
        "Keep nine Marines alive against Zerglings and exploding Banelings",
        loops=1920,
        playable=_FIELD,
        unit_types=(UnitType.Marine, UnitType.Zergling, UnitType.Baneling),
        screen_layers=("unit_type", *_BATTLE_LAYERS),
        spatial=_BATTLE_SPATIAL,
        compact=_BATTLE_COMPACT,
        mortal=True,
    ),
    Minigame(
        "FindAndDefeatZerglings",
        "Hunt Zerglings through the fog with three Marines and a moving camera",
        loops=2880,
        playable=Area(10, 12, 54, 44),
        unit_types=(UnitType.Marine, UnitType.Zergling),
        screen_layers=_BATTLE_LAYERS,
        minimap_layers=("player_relative", "selected", "visibility_map", "camera"),
        spatial=("no_op", "select_army", "Attack_screen", "Attack_minimap", "move_camera"),
        compact=("no_op", "select_army", "move_camera:selected", *_compass("Attack_minimap")),
        mortal=True,
    ),
    Minigame(
        "CollectMineralsAndGas",
        "Grow an economy that mines as much as it can in seven minutes",
        loops=6720,
        playable=_BASE,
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
    Minigame(
        "BuildMarines",
        "Mine, build Depots and Barracks, and train as many Marines as possible",
        loops=14400,
        playable=_BASE,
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
    Minigame(
        "HallucinIce",
        "Outwit Hellions with Sentries: hallucinations, Force Fields and Guardian Shields",
        loops=1920,
        playable=Area(25.35, 21.49, 38.35, 33.49),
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
        mortal=True,
        first_episode_differs=True,
    ),
)

MINIGAMES = {minigame.name: minigame for minigame in _MAPS}

CUSTOM_MAP = Minigame(
    "CustomMap",
    "Any .SC2Map file, on the real game",
    loops=None,
    playable=Area(0, 0, MAP_SIZE, MAP_SIZE),
    unit_types=tuple(UnitType),
    screen_layers=_BATTLE_LAYERS,
    spatial=_BATTLE_SPATIAL,
    compact=_BATTLE_COMPACT,
)
