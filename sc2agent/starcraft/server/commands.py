"""The game's action messages as calls on the simulator."""

from typing import Any

from s2clientprotocol import error_pb2

from sc2agent.core.errors import UsageError
from sc2agent.starcraft.functions import ABILITIES, FUNCTIONS
from sc2agent.starcraft.sim.simulator import Simulator

_SIMULATED = {number for ability in ABILITIES for number in (ability.offered, ability.sent)}


class NotSimulatedError(Exception):
    """An action that the game knows and the simulator does not."""


def perform(sim: Simulator, action: Any) -> int:
    """Carries out one Action and returns its ActionResult."""
    try:
        if action.HasField("action_raw"):
            done = _raw(sim, action.action_raw)
        elif action.HasField("action_feature_layer"):
            done = _spatial(sim, action.action_feature_layer)
        elif action.HasField("action_ui"):
            done = _interface(sim, action.action_ui)
        elif action.HasField("action_render"):
            raise NotSimulatedError("actions on the RGB picture")
        else:
            done = True  # a no-op, or chat
    except UsageError:  # a pixel or an index out of range
        done = False
    return int(error_pb2.Success if done else error_pb2.Error)


def _call(sim: Simulator, function: str, *numbers: int) -> bool:
    return sim.call(FUNCTIONS[function].id, *map(int, numbers))


def _ability(command: Any) -> int:
    if command.ability_id not in _SIMULATED:
        raise NotSimulatedError(f"ability {command.ability_id}")
    return int(command.ability_id)


def _point(message: Any, name: str) -> Any:
    if not message.HasField(name):
        return None
    point = getattr(message, name)
    return point.x, point.y


def _spatial(sim: Simulator, action: Any) -> bool:
    match action.WhichOneof("action"):
        case "unit_command":
            command = action.unit_command
            return sim.command(
                _ability(command),
                command.queue_command,
                screen=_point(command, "target_screen_coord"),
                minimap=_point(command, "target_minimap_coord"),
            )
        case "camera_move":
            centre = action.camera_move.center_minimap
            return _call(sim, "move_camera", centre.x, centre.y)
        case "unit_selection_point":
            click = action.unit_selection_point
            pixel = click.selection_screen_coord
            return _call(sim, "select_point", click.type - 1, pixel.x, pixel.y)
        case "unit_selection_rect":
            drag = action.unit_selection_rect
            for index, box in enumerate(drag.selection_screen_coord):
                add = drag.selection_add or index > 0
                _call(sim, "select_rect", add, box.p0.x, box.p0.y, box.p1.x, box.p1.y)
    return True


def _interface(sim: Simulator, action: Any) -> bool:
    """The protocol's enums count from 1, and PySC2's from 0."""
    match action.WhichOneof("action"):
        case "control_group":
            group = action.control_group
            return _call(sim, "select_control_group", group.action - 1, group.control_group_index)
        case "select_army":
            return _call(sim, "select_army", action.select_army.selection_add)
        case "select_idle_worker":
            return _call(sim, "select_idle_worker", action.select_idle_worker.type - 1)
        case "multi_panel":
            panel = action.multi_panel
            return _call(sim, "select_unit", panel.type - 1, panel.unit_index)
        case "production_panel":
            return _call(sim, "build_queue", action.production_panel.unit_index)
        case None:
            return True
        case other:
            raise NotSimulatedError(f"the action {other}")


def _raw(sim: Simulator, action: Any) -> bool:
    match action.WhichOneof("action"):
        case "unit_command":
            command = action.unit_command
            return sim.command_units(
                _ability(command),
                list(command.unit_tags),
                command.queue_command,
                point=_point(command, "target_world_space_pos"),
                target_tag=command.target_unit_tag if command.HasField("target_unit_tag") else None,
            )
        case "camera_move":
            centre = action.camera_move.center_world_space
            sim.move_camera(centre.x, centre.y)
            return True
        case None:
            return True
        case other:
            raise NotSimulatedError(f"the action {other}")
