"""Selecting units, and control groups.

Each way of selecting marks some units as CHOSEN, and `_apply` makes them the selection. As in
the game, choosing nobody leaves the selection as it was.
"""

from sc2agent.starcraft.sim.jit import code, rule
from sc2agent.starcraft.sim.kinds import SCV, TRAITS
from sc2agent.starcraft.sim.state import CHOSEN, NOBODY, PLAYER, SELECTED, Game, Unit
from sc2agent.starcraft.sim.view import Frame, to_pixels, unit_at

_REPLACE, _ADD, _REMOVE = code(0), code(1), code(2)
_RECALL, _SET_AND_STEAL = 0, 3
_ORIGIN = code(0)
_CONTROL_GROUPS = (1 << 10) - 1


@rule
def is_army(unit: Unit) -> bool:
    return unit.owner == PLAYER and unit.kind != SCV and TRAITS[unit.kind].speed > 0


@rule
def is_idle_worker(unit: Unit) -> bool:
    return unit.kind == SCV and unit.num_orders == 0


@rule
def _apply(game: Game, how: int) -> None:
    anybody = False
    for slot in range(game.count):
        anybody |= game.units[slot].groups & CHOSEN != 0
    if not anybody:
        return
    for slot in range(game.count):
        unit = game.units[slot]
        if unit.groups & CHOSEN:
            unit.groups &= ~(CHOSEN | SELECTED)
            if how != _REMOVE:
                unit.groups |= SELECTED
        elif how == _REPLACE or unit.owner != PLAYER:
            unit.groups &= ~SELECTED


@rule
def _touches(frame: Frame, unit: Unit, left: int, top: int, right: int, bottom: int) -> bool:
    """Whether a unit reaches into a box of pixels."""
    x, y, radius = to_pixels(frame, unit)
    return left - radius < x < right + 1 + radius and top - radius < y < bottom + 1 + radius


@rule
def select_point(game: Game, frame: Frame, act: int, column: int, row: int) -> None:
    """`act` is select, toggle, select all of the type on screen, or add them."""
    slot = unit_at(game, frame, column, row)
    if slot == NOBODY:
        return
    clicked = game.units[slot]
    how = _REPLACE
    if clicked.owner == PLAYER:
        if act == 1:
            how = _REMOVE if clicked.groups & SELECTED else _ADD
        elif act > 1:
            how = act - 2
            right, bottom = int(game.screen_width) - 1, int(game.screen_height) - 1
            for index in range(game.count):
                unit = game.units[index]
                alike = unit.kind == clicked.kind and unit.owner == PLAYER
                if alike and _touches(frame, unit, _ORIGIN, _ORIGIN, right, bottom):
                    unit.groups |= CHOSEN
    elif act % 2:
        return
    clicked.groups |= CHOSEN
    _apply(game, how)


@rule
def select_rect(game: Game, frame: Frame, add: int, x: int, y: int, x2: int, y2: int) -> None:
    """Takes the player's units in the box, or else the player's structures."""
    if x2 < x:
        x, x2 = x2, x
    if y2 < y:
        y, y2 = y2, y
    found = False
    for structures in range(2):
        for slot in range(game.count):
            unit = game.units[slot]
            wanted = unit.owner == PLAYER and (TRAITS[unit.kind].footprint > 0) == structures
            if wanted and not unit.inside and _touches(frame, unit, x, y, x2, y2):
                unit.groups |= CHOSEN
                found = True
        if found:
            break
    _apply(game, add)


@rule
def select_army(game: Game, add: int) -> None:
    for slot in range(game.count):
        if is_army(game.units[slot]):
            game.units[slot].groups |= CHOSEN
    _apply(game, add)


@rule
def preselect(game: Game) -> None:
    """A map selects the army as it starts, but that arrives only after the first observation."""
    if game.loop == 0:
        select_army(game, _ADD)


@rule
def select_idle_worker(game: Game, act: int) -> None:
    """`act` is select the next, add the next, select all, or add all."""
    start = 0
    for slot in range(game.count):
        if game.units[slot].groups & SELECTED:
            start = slot + 1
    for offset in range(game.count):
        unit = game.units[(start + offset) % game.count]
        if is_idle_worker(unit):
            unit.groups |= CHOSEN
            if act < 2:
                break
    _apply(game, act % 2)


@rule
def select_unit(game: Game, act: int, place: int) -> None:
    """Clicks the selection panel. `act` is select or deselect the unit, then all of its type."""
    for slot in range(game.count):
        clicked = game.units[slot]
        if clicked.groups & SELECTED:
            place -= 1
            if place == -1:
                for index in range(game.count):
                    unit = game.units[index]
                    alike = act > 1 and unit.kind == clicked.kind and unit.groups & SELECTED != 0
                    if alike or index == slot:
                        unit.groups |= CHOSEN
    _apply(game, _REMOVE if act % 2 else _REPLACE)


@rule
def control_group(game: Game, act: int, number: int) -> None:
    """`act` is recall, set, append, set and steal, or append and steal."""
    group = 1 << number
    for slot in range(game.count):
        unit = game.units[slot]
        if act == _RECALL:
            if unit.groups & group:
                unit.groups |= CHOSEN
        elif unit.groups & SELECTED and unit.owner == PLAYER:
            if act >= _SET_AND_STEAL:
                unit.groups &= ~_CONTROL_GROUPS
            unit.groups |= group
        elif act % 2:
            unit.groups &= ~group
    _apply(game, _REPLACE)
