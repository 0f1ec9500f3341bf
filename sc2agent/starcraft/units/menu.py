"""The orders on offer: from their names to an action space, and what each number means."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import check_choice
from sc2agent.core.spaces import Orders
from sc2agent.starcraft.functions import ABILITIES, Ability
from sc2agent.starcraft.layers import as_names
from sc2agent.starcraft.units.record import NO_ABILITY, record

type Menu = Any
"""An `ITEM` for each order."""

CARRY_ON = "carry_on"
NO_ROW = -1
ITEM = record(("ability row", np.int64), ("east north", float))

_PLACES = {ability.name: index for index, ability in enumerate(ABILITIES)}


def _forms(ability: Ability) -> tuple[str, ...]:
    if ability.screen is None:
        return ("",)
    if ability.name in ("Harvest_Gather", "Build_Refinery"):
        return (":unit",)
    return (":direction",) if ability.name.startswith("Build") else (":direction", ":unit")


ORDER_NAMES = (CARRY_ON, *(each.name + form for each in ABILITIES for form in _forms(each)))


def order_space(orders: str | Sequence[str], nb_units: int, nb_rows: int) -> Orders:
    chosen: dict[str, list[str]] = {"": [CARRY_ON], "direction": [], "unit": []}
    for name in as_names("orders", orders):
        ability, _, form = check_choice("An order", name, ORDER_NAMES).partition(":")
        if ability != CARRY_ON:
            chosen[form].append(ability)
    return Orders(nb_units, nb_rows, *chosen.values())


def order_names(space: Orders) -> tuple[str, ...]:
    """One for each of `space.starts`."""
    directed = (f"{name}:direction" for name in space.directed)
    return (*space.plain, *directed, *(f"{name}:unit" for name in space.pointed))


def write_menu(space: Orders, reach: float) -> NDArray[Any]:
    """Directions run anticlockwise from the east, and end `reach` cells from the unit."""
    turns = np.arange(Orders.DIRECTIONS) * 2 * np.pi / Orders.DIRECTIONS
    offsets = (reach * np.column_stack([np.cos(turns), np.sin(turns)])).round(6).tolist()
    items = [(_PLACES.get(name, NO_ABILITY), NO_ROW, 0.0, 0.0) for name in space.plain]
    items += [(_PLACES[name], NO_ROW, x, y) for name in space.directed for x, y in offsets]
    items += [(_PLACES[name], row, 0, 0) for name in space.pointed for row in range(space.nb_rows)]
    return np.array(items, ITEM)
