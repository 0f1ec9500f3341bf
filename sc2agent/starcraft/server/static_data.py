"""The replies that stay the same all game: the map's description, and unit and ability data."""

import math
from collections.abc import Sequence
from typing import Any

from s2clientprotocol import data_pb2, sc2api_pb2

from sc2agent.starcraft.functions import ABILITIES
from sc2agent.starcraft.minigames import MAP_SIZE, Minigame
from sc2agent.starcraft.server.observations import PLAYER_ID
from sc2agent.starcraft.sim.kinds import Kind
from sc2agent.starcraft.unit_types import UnitType


def write_game_info(info: Any, minigame: Minigame, create: Any, join: Any) -> None:
    info.map_name = minigame.name
    info.local_map_path = create.local_map.map_path
    info.options.CopyFrom(join.options)
    info.player_info.add(
        player_id=PLAYER_ID,
        type=sc2api_pb2.Participant,
        race_requested=join.race,
        player_name=join.player_name,
    )
    start = info.start_raw
    start.map_size.x = start.map_size.y = MAP_SIZE
    area, playable = start.playable_area, minigame.playable
    area.p0.x, area.p0.y = math.floor(playable.left), math.floor(playable.bottom)
    area.p1.x, area.p1.y = math.ceil(playable.right), math.ceil(playable.top)


def write_data(data: Any, kinds: Sequence[Kind]) -> None:
    for ability in ABILITIES:
        target = "None" if ability.screen is None else "PointOrUnit"
        for ability_id in dict.fromkeys([ability.offered, ability.sent]):
            data.abilities.add(
                ability_id=ability_id,
                remaps_to_ability_id=None if ability_id == ability.sent else ability.sent,
                friendly_name=ability.name.replace("_", " "),
                available=True,
                target=data_pb2.AbilityData.Target.Value(target),
                allow_minimap=ability.minimap is not None,
            )
    for kind in {each.type: each for each in kinds[1:]}.values():  # Real ones come last.
        data.units.add(
            unit_id=kind.type,
            name=UnitType(kind.type).name,
            available=True,
            mineral_cost=kind.cost,
            build_time=kind.build_loops,
            armor=kind.armor,
            movement_speed=kind.speed,
            sight_range=kind.sight,
        )
