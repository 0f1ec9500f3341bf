"""The simulator's state as the game's observation messages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from s2clientprotocol import raw_pb2, sc2api_pb2

from sc2agent.starcraft.engine import PLAYER_FIELDS
from sc2agent.starcraft.layers import MINIMAP_LAYERS, SCREEN_LAYERS
from sc2agent.starcraft.sim.simulator import Simulator, Unit

PLAYER_ID = 1
_FLAG_LAYERS = (
    "creep",
    "power",
    "selected",
    "hallucinations",
    "cloaked",
    "blip",
    "active",
    "pathable",
    "buildable",
    "placeholder",
    "camera",
)
_WIDE_LAYERS = ("unit_type", "unit_hit_points", "unit_energy", "unit_shields", "buffs")
_BITS = dict.fromkeys(_FLAG_LAYERS, 1) | dict.fromkeys(_WIDE_LAYERS, 32)


def write_observation(response: Any, sim: Simulator, options: Any) -> None:
    """Fills a ResponseObservation with what the client's interface options ask for."""
    observation = response.observation
    observation.game_loop = sim.game_loop
    for name, value in zip(PLAYER_FIELDS, sim.player(), strict=True):
        setattr(observation.player_common, name, value)
    if options.score:
        observation.score.score = sim.score
        for name, total in sim.totals().items():
            setattr(observation.score.score_details, name, total)
    if options.HasField("feature_layer"):
        for ability_id, requires_point in sim.abilities():
            observation.abilities.add(ability_id=ability_id, requires_point=requires_point)
        _write_layers(observation.feature_layer_data, sim, options.feature_layer)
        _write_panels(observation.ui_data, sim)
    if options.raw:
        camera = observation.raw_data.player.camera
        camera.x, camera.y = sim.camera
        for unit in sim.units():
            _add_unit(observation.raw_data.units, unit)
    if sim.ended:
        result = sc2api_pb2.Victory if sim.victory else sc2api_pb2.Defeat
        response.player_result.add(player_id=PLAYER_ID, result=result)


def _write_image(image: Any, pixels: NDArray[Any], bits: int) -> None:
    image.bits_per_pixel = bits
    image.size.y, image.size.x = pixels.shape
    if bits == 1:
        image.data = np.packbits(pixels.astype(bool)).tobytes()
    else:
        image.data = pixels.astype("<i4" if bits == 32 else np.uint8).tobytes()


def _write_layers(data: Any, sim: Simulator, camera: Any) -> None:
    for planes, surface, names in (
        (data.renders, "screen", SCREEN_LAYERS),
        (data.minimap_renders, "minimap", MINIMAP_LAYERS),
    ):
        for name, layer in zip(names, sim.layers(surface, names), strict=True):
            _write_image(getattr(planes, name), layer, _BITS.get(name, 8))
    if not camera.allow_cheating_layers:
        unit_types = data.minimap_renders.unit_type
        unit_types.data = bytes(len(unit_types.data))


def _write_panels(ui: Any, sim: Simulator) -> None:
    for index, leader, count in sim.control_groups():
        ui.groups.add(control_group_index=index, leader_unit_type=leader, count=count)
    selection = sim.selection()
    if len(selection) > 1:
        for unit in selection:
            _write_unit_info(ui.multi.units.add(), unit)
    elif production := sim.production():
        _write_unit_info(ui.production.unit, selection[0])
        for unit_type, ability_id, progress in production:
            ui.production.build_queue.add(
                unit_type=unit_type, player_relative=raw_pb2.Self, build_progress=progress
            )
            ui.production.production_queue.add(ability_id=ability_id, build_progress=progress)
    elif selection:
        _write_unit_info(ui.single.unit, selection[0])


def _write_unit_info(info: Any, unit: Unit) -> None:
    info.unit_type = unit.unit_type
    info.player_relative = unit.alliance
    info.health, info.max_health = int(unit.health), int(unit.health_max)
    info.shields, info.max_shields = int(unit.shield), int(unit.shield_max)
    info.energy, info.max_energy = int(unit.energy), int(unit.energy_max)
    if unit.build_progress < 1:
        info.build_progress = unit.build_progress


def _add_unit(units: Any, unit: Unit) -> None:
    fields = unit._asdict()
    position = {"x": fields.pop("x"), "y": fields.pop("y")}
    del fields["orders"]
    raw = units.add(display_type=raw_pb2.Visible, cloak=raw_pb2.NotCloaked, pos=position, **fields)
    for order in unit.orders:
        raw_order = raw.orders.add(ability_id=order.ability_id, progress=order.progress)
        if order.target_tag is not None:
            raw_order.target_unit_tag = order.target_tag
        elif order.point is not None:
            raw_order.target_world_space_pos.x, raw_order.target_world_space_pos.y = order.point
