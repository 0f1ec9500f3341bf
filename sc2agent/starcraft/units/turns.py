"""Which unit gets which row. Where rows run short, units take turns.

With 12 rows for 20 SCVs, each has one at least every second step. The most numerous type waits
longest: about ten steps, for 80 Marines in BuildMarines. A unit that waits keeps its order, and is
shown in any row that is spare.
"""

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Flags
from sc2agent.starcraft.sim.jit import code, kernel, rule
from sc2agent.starcraft.sim.kinds import KINDS
from sc2agent.starcraft.units.record import Scene, Scenes

type Numbers = NDArray[np.int64]

EMPTY = -1
_ACTOR, _BYSTANDER, _SEATED = code(0), code(1), code(2)
_NB_KINDS = len(KINDS)
_FIRST_ROW = code(0)


@rule
def _seat(
    scene: Scene, roles: Numbers, role: int, turn: int, seats: Numbers, row: int, end: int
) -> int:
    """Seats the units of one role from `row` up to `end`, and returns the next free row.

    Types share the rows evenly, so that a crowd of one type cannot hide the others. Within a
    type, the next few units come up at each turn.
    """
    total = 0
    for index in range(scene.count):
        total += roles[index] == role
    if total <= end - row:
        for index in range(scene.count):
            if roles[index] == role:
                seats[row], roles[index] = index, _SEATED
                row += 1
        return row

    tallies = np.zeros((3, _NB_KINDS), np.int64)
    sizes, shares, passed = tallies[0], tallies[1], tallies[2]
    nb_kinds, free = 0, end - row
    for index in range(scene.count):
        if roles[index] == role:
            nb_kinds += sizes[scene.units[index].kind] == 0
            sizes[scene.units[index].kind] += 1
    by_kind = nb_kinds <= free
    if not by_kind:
        sizes[0], shares[0], free = total, free, 0
    while free:
        for kind in range(_NB_KINDS):
            if free and shares[kind] < sizes[kind]:
                shares[kind] += 1
                free -= 1
    for index in range(scene.count):
        if roles[index] == role:
            kind = scene.units[index].kind * by_kind
            if (passed[kind] - turn * shares[kind]) % sizes[kind] < shares[kind]:
                seats[row], roles[index] = index, _SEATED
                row += 1
            passed[kind] += 1
    return row


@kernel
def seat_units(
    scenes: Scenes,
    which: Flags,
    turns: Numbers,
    nb_units: int,
    seats: Numbers,
    left_out: NDArray[np.int32],
) -> None:
    """Gives each row of `seats` the index of a unit in its scene, or EMPTY.

    The first rows go to units that can use an ability. The others go to the
    rest, and then to those that wait for their turn. `left_out` counts who waits and who is unseen.
    """
    roles, end = np.empty(len(scenes[0].units), np.int64), seats.shape[1]
    for game in range(len(scenes)):
        if not which[game]:
            continue
        scene, turn, rows, actors = scenes[game], turns[game], seats[game], 0
        for row in range(len(rows)):
            rows[row] = EMPTY
        for index in range(scene.count):
            roles[index] = _ACTOR if scene.units[index].usable else _BYSTANDER
            actors += roles[index] == _ACTOR
        acting = _seat(scene, roles, _ACTOR, turn, rows, _FIRST_ROW, nb_units)
        row = _seat(scene, roles, _BYSTANDER, turn, rows, nb_units, end)
        row = _seat(scene, roles, _ACTOR, turn, rows, row, end)
        left_out[game, 0] = actors - acting
        left_out[game, 1] = scene.count - acting - (row - nb_units)
