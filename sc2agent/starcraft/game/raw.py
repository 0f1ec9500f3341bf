"""Between the game's raw interface and the records of the units interface."""

from typing import Any

from numpy.typing import NDArray
from s2clientprotocol import raw_pb2

from sc2agent.core.errors import RunError
from sc2agent.starcraft.functions import ABILITIES
from sc2agent.starcraft.game.messages import UnitCommand
from sc2agent.starcraft.layers import CARRYING_BUFFS, GUARDIAN_SHIELD_BUFF
from sc2agent.starcraft.sim.kinds import KINDS, NOTHING
from sc2agent.starcraft.unit_types import UnitType
from sc2agent.starcraft.units.record import NO_ABILITY, NO_TAG, Scene

_KINDS = {kind.type: index for index, kind in enumerate(KINDS)}
_HALLUCINATED = _KINDS | {k.type: index for index, k in enumerate(KINDS) if k.hallucination}
_ABILITIES = {key: index for index, a in enumerate(ABILITIES) for key in (a.offered, a.sent)}


def read_scene(raw: Any, scene: Scene) -> None:
    """Leaves out what is only remembered under the fog, and a geyser under its Refinery."""
    units = [unit for unit in raw.units if unit.display_type == raw_pb2.Visible]
    capped = {(unit.pos.x, unit.pos.y) for unit in units if unit.unit_type == UnitType.Refinery}
    units = [
        unit
        for unit in units
        if unit.unit_type != UnitType.VespeneGeyser or (unit.pos.x, unit.pos.y) not in capped
    ]
    if len(units) > len(scene["units"]):
        raise RunError(
            f"The game shows {len(units)} units. interface=units and damage_reward can follow "
            f"up to {len(scene['units'])}."
        )
    scene["count"] = len(units)
    for unit, record in zip(sorted(units, key=lambda each: each.tag), scene["units"], strict=False):
        for name, value in _describe(unit).items():
            record[name] = value


def _describe(unit: Any) -> dict[str, Any]:
    order = unit.orders[0] if unit.orders else raw_pb2.UnitOrder()
    alike = ("tag", "alliance", "health", "health_max", "shield", "shield_max", "energy")
    return {name: getattr(unit, name) for name in alike} | {
        "kind": (_HALLUCINATED if unit.is_hallucination else _KINDS).get(unit.unit_type, NOTHING),
        "x": unit.pos.x,
        "y": unit.pos.y,
        "contents": unit.mineral_contents + unit.vespene_contents,
        "cooldown": max(unit.weapon_cooldown, 0),
        "build_progress": unit.build_progress,
        "hallucination": unit.is_hallucination,
        "guarded": GUARDIAN_SHIELD_BUFF in unit.buff_ids,
        "carrying": any(buff in CARRYING_BUFFS for buff in unit.buff_ids),
        "num_orders": len(unit.orders),
        "order": _ABILITIES.get(order.ability_id, NO_ABILITY),
        "order_has_point": order.HasField("target_world_space_pos"),
        "order_x": order.target_world_space_pos.x,
        "order_y": order.target_world_space_pos.y,
        "order_progress": order.progress,
        "order_target": order.target_unit_tag,
    }


def unit_commands(commands: NDArray[Any]) -> list[UnitCommand]:
    """One game's commands, with the game's own ids."""
    found = []
    for index, unit, target, x, y in commands[commands["ability"] != NO_ABILITY].tolist():
        ability = ABILITIES[index]
        point = (x, y) if target == NO_TAG and ability.screen is not None else None
        found.append(UnitCommand(ability.sent, unit, None if target == NO_TAG else target, point))
    return found
