"""Jet's observations.

The features are three blocks, each from the highest lane to the lowest: when a lane is next hit,
when it clears, and when it is hit again. 1 means the next step, and 0 means beyond the horizon. A
lane past the screen's edge is hit at once and never clears. Last come the jet's x and y, its
nearness to the back edge, and its nearness to the top or bottom.
"""

import numpy as np
from numpy.typing import NDArray

from arcade_envs.arcade import Features, Record, Records
from arcade_envs.jet.rules import (
    JET_HEIGHT,
    JET_SPEED,
    JET_WIDTH,
    LAUNCH_X,
    LAUNCH_Y,
    MAX_X,
    MAX_Y,
    MISSILE_HEIGHT,
    MISSILE_WIDTH,
    MISSILES,
)
from arcade_envs.pixels import Boxes
from sc2agent.core.jit import compiled
from sc2agent.core.spaces import Points

HORIZON = 40  # steps
COLOURS = [(255, 110, 60)] * MISSILES + [(220, 245, 255)]

type Timetable = NDArray[np.int64]
"""Per lane, a bit for each coming step at which a missile is there. Bit 0 is the next step."""

_ALWAYS = (1 << HORIZON) - 1
_BIT_NUMBER = np.full(67, HORIZON)  # powers of two differ modulo 67; no bit at all gives HORIZON
_BIT_NUMBER[[pow(2, bit, 67) for bit in range(HORIZON)]] = range(HORIZON)


def positions_space() -> Points:
    low = [0, 0] + [-MISSILE_WIDTH, LAUNCH_Y[0]] * MISSILES
    high = [MAX_X, MAX_Y] + [LAUNCH_X[1], LAUNCH_Y[1]] * MISSILES
    return Points(np.array(low, np.float32), np.array(high, np.float32))


def positions(jets: Records) -> Features:
    """The jet's left and top, then each missile's, oldest first, then zeros."""
    out = np.empty((len(jets), 1 + MISSILES, 2), np.float32)
    flying = np.arange(MISSILES) < jets["flying"][:, None]
    out[:, 0, 0], out[:, 1:, 0] = jets["x"], jets["missile_x"] * flying
    out[:, 0, 1], out[:, 1:, 1] = jets["y"], jets["missile_y"] * flying
    return out.reshape(len(jets), -1)


def boxes(jets: Records) -> Boxes:
    """What to paint, in the order of COLOURS. Missiles that are not flying have no area."""
    corners = np.roll(positions(jets).reshape(len(jets), -1, 2), -1, axis=1)
    sizes = np.empty_like(corners)
    flying = np.arange(MISSILES) < jets["flying"][:, None]
    sizes[:, :-1] = flying[..., None] * (MISSILE_WIDTH, MISSILE_HEIGHT)
    sizes[:, -1] = JET_WIDTH, JET_HEIGHT
    return np.concatenate([corners, corners + sizes], axis=2)


@compiled(error_model="numpy")
def write_timetable(jet: Record, timetable: Timetable) -> None:
    """A lane is the jet's rectangle after some moves up or down; the middle one is its own."""
    reach = len(timetable) // 2
    # The last lane towards an edge may be a part of a move away. Lanes beyond it are never free.
    highest = max(-((jet.y + JET_SPEED - 1) // JET_SPEED), -reach)
    lowest = min((MAX_Y - jet.y + JET_SPEED - 1) // JET_SPEED, reach)
    for lane in range(-reach, reach + 1):
        timetable[reach + lane] = 0 if highest <= lane <= lowest else _ALWAYS
    for missile in range(jet.flying):
        x, y, speed = jet.missile_x[missile], jet.missile_y[missile], jet.missile_speed[missile]
        first = max((y - JET_HEIGHT - jet.y) // JET_SPEED, highest)
        last = min((y + MISSILE_HEIGHT - jet.y) // JET_SPEED + 1, lowest)
        if first > last or x + MISSILE_WIDTH <= jet.x:
            continue
        arrives = min(max(x - jet.x - JET_WIDTH, 0) // speed, HORIZON)
        leaves = min((x + MISSILE_WIDTH - jet.x - 1) // speed, HORIZON)
        steps = (1 << leaves) - (1 << arrives)
        for lane in range(first, last + 1):
            top = min(max(jet.y + lane * JET_SPEED, 0), MAX_Y)
            timetable[reach + lane] |= steps * ((y < top + JET_HEIGHT) & (y + MISSILE_HEIGHT > top))


def feature_count(lanes: int) -> int:
    return 3 * (2 * lanes + 1) + 4


@compiled
def _imminence(bits: int) -> float:
    """1 if the lowest bit is the next step, falling to 0 at the horizon, fastest at first."""
    distance = _BIT_NUMBER[np.uint64(bits & -bits) % np.uint64(67)] * (1 / HORIZON)
    return (1 - distance) * (1 - distance)


@compiled
def write_features(jets: Records, timetable: Timetable, out: Features) -> None:
    lanes = len(timetable)
    for game in range(len(jets)):
        jet = jets[game]
        write_timetable(jet, timetable)
        for lane in range(lanes):
            arrivals = timetable[lane] & ~(timetable[lane] << 1)
            departures = ~timetable[lane] & (timetable[lane] << 1) & _ALWAYS
            out[game, lane] = _imminence(arrivals)
            out[game, lanes + lane] = _imminence(departures)
            out[game, 2 * lanes + lane] = _imminence(arrivals & (arrivals - 1))
        out[game, -4] = 2 * jet.x / MAX_X - 1
        out[game, -3] = 2 * jet.y / MAX_Y - 1
        out[game, -2] = max(1 - jet.x / 70, 0.0)
        out[game, -1] = max(1 - min(jet.y, MAX_Y - jet.y) / 70, 0.0)
