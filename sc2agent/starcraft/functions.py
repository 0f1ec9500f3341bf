"""The PySC2 functions that the minigames offer, known without importing PySC2."""

from typing import NamedTuple

NUM_FUNCTIONS = 573
CALL_WIDTH = 6
"""A function id and the most numbers that any function takes (select_rect's five)."""

POINT_ARGUMENTS = ("screen", "screen2", "minimap")
"""These take two numbers, x then y. Every other argument takes one."""

ARGUMENT_CHOICES = {
    "queued": ("now", "queued"),
    "select_add": ("select", "add"),
    "select_point_act": ("select", "toggle", "select_all_type", "add_all_type"),
    "select_unit_act": ("select", "deselect", "select_all_type", "deselect_all_type"),
    "select_worker": ("select", "add", "select_all", "add_all"),
    "control_group_act": ("recall", "set", "append", "set_and_steal", "append_and_steal"),
}
ARGUMENT_SIZES = {name: len(choices) for name, choices in ARGUMENT_CHOICES.items()} | {
    "control_group_id": 10,
    "select_unit_id": 500,
    "build_queue_id": 10,
    "unload_id": 500,
}


class Function(NamedTuple):
    """A PySC2 function. `arguments` names its argument types; `ability` is the id it sends."""

    id: int
    name: str
    arguments: tuple[str, ...]
    ability: int = 0


class Ability(NamedTuple):
    """An ability's id as the game offers it and as PySC2 sends it, and its functions' ids."""

    name: str
    offered: int
    sent: int
    quick: int | None = None
    screen: int | None = None
    minimap: int | None = None


ABILITIES = (
    Ability("Smart", 1, 1, screen=451, minimap=452),
    Ability("Move", 16, 3794, screen=331, minimap=332),
    Ability("Patrol", 17, 3795, screen=333, minimap=334),
    Ability("Attack", 23, 3674, screen=12, minimap=13),
    Ability("Stop", 4, 3665, quick=453),
    Ability("HoldPosition", 18, 3793, quick=274),
    Ability("Harvest_Gather", 295, 3666, screen=264),
    Ability("Harvest_Return", 296, 3667, quick=269),
    Ability("Rally_Workers", 203, 3690, screen=343, minimap=344),
    Ability("Rally_Units", 195, 3673, screen=335, minimap=336),
    Ability("Cancel_Last", 306, 3671, quick=168),
    Ability("Build_CommandCenter", 318, 318, screen=44),
    Ability("Build_SupplyDepot", 319, 319, screen=91),
    Ability("Build_Refinery", 320, 320, screen=79),
    Ability("Build_Barracks", 321, 321, screen=42),
    Ability("Train_SCV", 524, 524, quick=490),
    Ability("Train_Marine", 560, 560, quick=477),
    Ability("Effect_ForceField", 1526, 1526, screen=193),
    Ability("Effect_GuardianShield", 76, 76, quick=197),
    Ability("Hallucination_Adept", 2391, 2391, quick=248),
    Ability("Hallucination_Archon", 146, 146, quick=249),
    Ability("Hallucination_Colossus", 148, 148, quick=250),
    Ability("Hallucination_Disruptor", 2389, 2389, quick=251),
    Ability("Hallucination_HighTemplar", 150, 150, quick=252),
    Ability("Hallucination_Immortal", 152, 152, quick=253),
    Ability("Hallucination_Phoenix", 154, 154, quick=255),
    Ability("Hallucination_Stalker", 158, 158, quick=257),
    Ability("Hallucination_VoidRay", 160, 160, quick=258),
    Ability("Hallucination_Zealot", 164, 164, quick=260),
)

_INTERFACE_FUNCTIONS = [
    Function(0, "no_op", ()),
    Function(1, "move_camera", ("minimap",)),
    Function(2, "select_point", ("select_point_act", "screen")),
    Function(3, "select_rect", ("select_add", "screen", "screen2")),
    Function(4, "select_control_group", ("control_group_act", "control_group_id")),
    Function(5, "select_unit", ("select_unit_act", "select_unit_id")),
    Function(6, "select_idle_worker", ("select_worker",)),
    Function(7, "select_army", ("select_add",)),
    Function(11, "build_queue", ("build_queue_id",)),
]


def functions_of(ability: Ability) -> list[Function]:
    forms = [
        (ability.quick, "quick", ("queued",)),
        (ability.screen, "screen", ("queued", "screen")),
        (ability.minimap, "minimap", ("queued", "minimap")),
    ]
    return [
        Function(function_id, f"{ability.name}_{form}", arguments, ability.sent)
        for function_id, form, arguments in forms
        if function_id is not None
    ]


FUNCTIONS = {function.name: function for function in _INTERFACE_FUNCTIONS} | {
    function.name: function for ability in ABILITIES for function in functions_of(ability)
}
