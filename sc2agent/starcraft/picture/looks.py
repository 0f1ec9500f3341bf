"""How each type of unit looks, by its name. Its owner's colour is the largest part of each."""

from typing import NamedTuple

from sc2agent.starcraft.layers import HOSTILE, SELF
from sc2agent.starcraft.picture.shapes import (
    DARK,
    LIGHT,
    TEAM,
    Shapes,
    around,
    box,
    line,
    oval,
    pair,
    polygon,
    ring,
)
from sc2agent.starcraft.picture.sight import Unit

_STEEL, _IRON, _SOOT, _AMBER = "#c9d2de", "#6b7788", "#2b323e", "#ffc94d"
_BONE, _FLESH, _ACID = "#f1e3c2", "#7d3f78", "#a8ec3c"
_GOLD, _BRONZE, _PSI = "#ecc45c", "#a17c30", "#9df3ff"
_ICE, _DEEP_ICE, _GAS, _FLAME = "#7fe3fa", "#2f9fd0", "#5fe08a", "#ff9440"
TEAM_COLOURS = {SELF: "#3d8bff", HOSTILE: "#f0453f"}
NEUTRAL_COLOUR = "#aab2be"


class Look(NamedTuple):
    shapes: Shapes
    shot: str = "#ffe9a0"
    """The colour of its shots."""
    shot_width: float = 1.0
    remains: str = _FLAME
    """The colour in which it dies, or is taken."""
    turns: bool = True


def _terran(*parts: Shapes, shot: str = "#ffe9a0", shot_width: float = 1) -> Look:
    return Look(sum(parts, ()), shot, shot_width)


def _zerg(*parts: Shapes, remains: str = "#e0508a") -> Look:
    return Look(sum(parts, ()), _ACID, 2, remains)


def _protoss(*parts: Shapes) -> Look:
    return Look(sum(parts, ()), _PSI, 1.5, _PSI)


def _fixed(*parts: Shapes, remains: str = _FLAME) -> Look:
    """For these, x points east and y south."""
    return Look(sum(parts, ()), remains=remains, turns=False)


def _crystal(x: float, y: float, size: float) -> Shapes:
    top, waist, foot, half = y - size, y + 0.15 * size, y + 0.7 * size, 0.5 * size
    return (
        polygon(_ICE, x, top, x - half, waist, x, foot)
        + polygon(_DEEP_ICE, x, top, x + half, waist, x, foot)
        + polygon("#e8fbff", x, top, x - half, waist, x - half / 4, y)
    )


def _helmet(colour: str, visor: str, size: float = 0.48) -> Shapes:
    return oval(colour, 0.05, 0, size) + oval(visor, 0.6 * size, 0, 0.45 * size, 0.7 * size)


# fmt: off
_SIX_LEGS = pair(
    line(_FLESH, 0.2, 0.3, 0.4, 0.55, 0.95, 0.85, 1.0)
    + line(_FLESH, 0.2, -0.1, 0.4, -0.1, 1.1) + line(_FLESH, 0.2, -0.4, 0.4, -0.8, 0.95)
)
LOOKS = {
    "Marine": _terran(
        box(_IRON, -0.85, -0.45, 0, 0.45), line(_STEEL, 0.3, 0.2, 0.42, 1.5, 0.2),
        pair(oval(TEAM, 0, 0.55, 0.55, 0.48)), _helmet(LIGHT, _AMBER)),
    "Marauder": _terran(
        pair(line(_IRON, 0.46, 0, 0.68, 1.05, 0.6) + oval(_FLAME, 1.08, 0.6, 0.17)),
        oval(DARK, -0.2, 0, 0.65, 0.7), pair(oval(TEAM, -0.1, 0.6, 0.6, 0.48, corners=6)),
        _helmet(LIGHT, _SOOT, 0.36), shot=_FLAME, shot_width=2),
    "Reaper": _terran(
        pair(polygon(_FLAME, -0.8, 0.25, -1.6, 0.55, -0.8, 0.8) + box(_IRON, -0.9, 0.25, 0, 0.8)
             + line(_STEEL, 0.22, 0.2, 0.5, 1.15, 0.42)),
        oval(TEAM, 0, 0, 0.5, 0.8), _helmet(LIGHT, _SOOT, 0.4)),
    "Ghost": _terran(
        line(_STEEL, 0.16, 0, 0.3, 1.9, 0.1), polygon(DARK, 0, -0.7, 0, 0.7, -1.1, 0),
        oval(TEAM, 0, 0, 0.42, 0.78), _helmet("white", _GAS, 0.38)),
    "SCV": _terran(
        pair(line(_AMBER, 0.3, 0.1, 0.68, 0.95, 0.68, 1.15, 0.35)), box(_IRON, -0.95, -0.5, 0, 0.5),
        box(TEAM, -0.6, -0.72, 0.5, 0.72), box(_STEEL, -0.1, -0.35, 0.55, 0.35)),
    "Hellion": _terran(
        pair(box(_IRON, -0.95, 0.4, -0.3, 0.8) + box(_IRON, 0.35, 0.35, 0.85, 0.68)),
        polygon(TEAM, -1, -0.48, 0.3, -0.45, 1.1, -0.22, 1.1, 0.22, 0.3, 0.45, -1, 0.48),
        line(_STEEL, 0.2, -0.4, 0, 0.6, 0), oval(_FLAME, -0.45, 0, 0.3),
        shot=_FLAME, shot_width=3.5),
    "SiegeTank": _terran(
        pair(box(_IRON, -0.9, 0.42, 0.9, 0.8)), box(DARK, -0.8, -0.5, 0.8, 0.5),
        pair(line(_STEEL, 0.15, 0, 0.13, 1.3, 0.13)), oval(TEAM, -0.1, 0, 0.58, corners=6),
        shot=_FLAME, shot_width=2.5),
    "Thor": _terran(
        pair(line(_STEEL, 0.26, 0, 0.75, 1.05, 0.75) + box(TEAM, -0.45, 0.45, 0.4, 1)),
        oval(TEAM, 0, 0, 0.7, corners=6), pair(line(_IRON, 0.18, -0.85, 0.25, -0.1, 0.25)),
        oval(_AMBER, 0.4, 0, 0.14, 0.24), shot=_FLAME, shot_width=2.5),

    "Zergling": _zerg(
        pair(polygon("#e9a3b8", 0, 0.1, -1.1, 0.95, -0.75, 0.15)
             + line(_BONE, 0.17, 0.2, 0.3, 0.7, 0.75, 1.3, 0.5)),
        polygon(TEAM, -1.6, 0, 0, -0.48, 0.6, -0.35, 1.1, 0, 0.6, 0.35, 0, 0.48),
        oval(LIGHT, 0.5, 0, 0.28, 0.2)),
    "Baneling": _zerg(
        _SIX_LEGS, oval(TEAM, 0.25, 0, 0.8, 0.68), oval("#5fa824", -0.25, 0, 0.82),
        oval(_ACID, -0.25, 0, 0.66), oval("#efffb8", -0.35, -0.2, 0.26), remains=_ACID),
    "Roach": _zerg(
        _SIX_LEGS, pair(line(_BONE, 0.16, 0.6, 0.35, 1.15, 0.38, 1.3, 0.14)),
        oval(DARK, 0.65, 0, 0.4), oval(TEAM, -0.15, 0, 0.9, 0.72),
        line(DARK, 0.1, -1, 0, 0.7, 0),
        pair(polygon(_BONE, 0.35, 0.25, -0.1, 0.5, 0.05, 0.2)
             + polygon(_BONE, -0.25, 0.25, -0.7, 0.45, -0.55, 0.17))),
    "Ravager": _zerg(
        _SIX_LEGS, oval(DARK, 0.7, 0, 0.38), oval(TEAM, -0.1, 0, 0.85, 0.72),
        around(6, polygon(_BONE, 0.25, -0.14, 0.68, 0, 0.25, 0.14)), oval(_FLAME, 0, 0, 0.3)),
    "Hydralisk": _zerg(
        line(_FLESH, 0.34, 0, 0, -0.9, 0.2, -1.3, -0.1), line(_FLESH, 0.16, -1.3, -0.1, -1.6, 0.1),
        pair(line(_BONE, 0.15, 0.2, 0.4, 0.75, 0.75, 1.25, 0.45)),
        polygon(TEAM, 1.05, 0, 0.3, 0.45, -0.7, 0.85, -0.4, 0.3, -0.75, 0, -0.4, -0.3,
                -0.7, -0.85, 0.3, -0.45),
        polygon(LIGHT, 0.85, 0, 0.1, 0.18, -0.35, 0, 0.1, -0.18)),
    "Queen": _zerg(
        _SIX_LEGS, oval(DARK, -0.5, 0, 0.7, 0.45), oval(TEAM, 0.15, 0, 0.5, 0.55),
        pair(polygon(_BONE, 0.5, 0.1, -0.25, 0.7, 0.2, 0.1)), oval(LIGHT, 0.62, 0, 0.3, 0.22)),
    "Ultralisk": _zerg(
        pair(oval(_FLESH, -0.5, 0.6, 0.25) + oval(_FLESH, 0.15, 0.65, 0.25)
             + polygon(_BONE, 0.3, 0.4, 0.6, 0.95, 1.2, 0.75, 1.5, 0.15, 1.05, 0.55, 0.7, 0.6)),
        oval(DARK, -0.2, 0, 0.8, 0.62),
        polygon(TEAM, 1, 0, 0.4, 0.5, -0.55, 0.55, -0.25, 0, -0.55, -0.55, 0.4, -0.5)),
    "Drone": _zerg(
        pair(polygon(_FLESH, 0.3, 0.2, -0.5, 1, -0.8, 0.2)
             + line(_BONE, 0.24, 0.4, 0.35, 0.95, 0.5, 1.15, 0.2)),
        oval(TEAM, -0.1, 0, 0.85, 0.5), oval(LIGHT, -0.2, 0, 0.4, 0.2)),

    "Zealot": _protoss(
        pair(polygon(_PSI, 0.35, 0.45, 1.5, 0.5, 0.35, 0.8)), line(_BRONZE, 0.22, 0, 0, -1, 0),
        oval(TEAM, -0.05, 0, 0.55, 0.85), pair(oval(_GOLD, 0.05, 0.62, 0.42, 0.26)),
        oval(LIGHT, 0.15, 0, 0.38, 0.28)),
    "Stalker": _protoss(
        pair(line(_STEEL, 0.15, 0.1, 0.2, 0.5, 0.8, 1, 0.85)
             + line(_STEEL, 0.15, -0.1, 0.2, -0.5, 0.8, -1, 0.85)),
        polygon(TEAM, 1, 0, 0.2, 0.55, -0.75, 0.35, -0.75, -0.35, 0.2, -0.55),
        polygon(_GOLD, 0.6, 0, -0.5, 0.2, -0.5, -0.2), oval(_PSI, 0.5, 0, 0.16)),
    "Sentry": _protoss(
        around(3, polygon(_GOLD, -0.3, -0.5, -1.25, 0, -0.3, 0.5)), oval(TEAM, 0, 0, 0.72),
        oval(DARK, 0.1, 0, 0.42), oval(_PSI, 0.12, 0, 0.3)),
    "Adept": _protoss(
        line(_GOLD, 0.18, 0, 0.5, 1, 0.4), oval(_PSI, 1.05, 0.4, 0.26),
        polygon(TEAM, 0.5, 0, 0.1, 0.75, -0.8, 0.9, -0.45, 0, -0.8, -0.9, 0.1, -0.75),
        oval(_GOLD, 0.1, 0, 0.4, 0.28)),
    "HighTemplar": _protoss(
        polygon(TEAM, 0.45, -0.6, 0.45, 0.6, -1.2, 0.85, -0.85, 0, -1.2, -0.85),
        pair(oval(_PSI, 0.8, 0.6, 0.22)), oval(_GOLD, 0.1, 0, 0.28, 0.8),
        oval("white", 0.2, 0, 0.32)),
    "DarkTemplar": _protoss(
        polygon(DARK, 0.4, -0.65, 0.4, 0.65, -1.2, 0.6, -0.8, 0, -1.2, -0.6),
        line(_GAS, 0.2, 0.2, 0.7, 1.1, 0.6, 1.4, -0.1), oval(TEAM, 0.05, 0, 0.45, 0.68),
        oval(_STEEL, 0.2, 0, 0.28)),
    "Archon": _protoss(
        oval("#9df3ff55", 0, 0, 0.95),
        around(7, polygon(LIGHT, 0.3, -0.25, 0.85, 0.15, 0.3, 0.25)),
        oval(TEAM, 0, 0, 0.55), oval("white", 0.05, 0, 0.3),
        pair(oval(_GOLD, 0.1, 0.45, 0.2, 0.12))),
    "Immortal": _protoss(
        around(4, line(_BRONZE, 0.26, 0, 0, 0.65, 0.65)), oval(TEAM, -0.1, 0, 0.65),
        pair(line(_GOLD, 0.28, -0.3, 0.45, 1, 0.45) + oval(_PSI, 1.05, 0.45, 0.12)),
        oval(LIGHT, 0, 0, 0.25)),
    "Colossus": _protoss(
        around(4, line(_GOLD, 0.09, 0, 0, 0.4, 0.65, 0.85, 0.8)), oval(TEAM, 0, 0, 0.8, 0.4),
        pair(line(_FLAME, 0.1, 0.3, 0.3, 0.95, 0.25)), oval(_GOLD, -0.15, 0, 0.45, 0.14)),
    "Disruptor": _protoss(
        oval(TEAM, 0, 0, 0.9), around(4, line(_GOLD, 0.26, 0.45, 0, 0.92, 0)),
        oval("white", 0, 0, 0.36)),
    "Phoenix": _protoss(
        pair(polygon(TEAM, -0.6, 0, -0.55, 0.7, 0, 1.05, 0.85, 0.85, 0.1, 0.6, 0.1, 0)),
        oval(_GOLD, 0, 0, 0.85, 0.22), oval(_PSI, 0.2, 0, 0.22, 0.12)),
    "VoidRay": _protoss(
        pair(polygon(_GOLD, -0.3, 0.15, 0.1, 0.5, 1.15, 0.15, 0.2, 0.22)),
        polygon(TEAM, 0.3, 0, -0.25, 0.45, -1.05, 0.25, -1.05, -0.25, -0.25, -0.45),
        oval(_PSI, 0.4, 0, 0.3, 0.14)),
    "Probe": _protoss(
        pair(polygon(_GOLD, 0.2, 0.4, -1.1, 0.85, -0.5, 0.1)), oval(TEAM, 0.1, 0, 0.75, 0.6),
        oval(_PSI, 0.55, 0, 0.24)),

    "CommandCenter": _fixed(
        around(4, line(_SOOT, 0.3, 0, 0, 0.64, 0.64) + oval(_AMBER, 0.66, 0.66, 0.06)),
        oval(_IRON, 0, 0, 0.92, corners=8), oval(DARK, 0, 0, 0.76, corners=8),
        around(8, box(TEAM, 0.46, -0.17, 0.68, 0.17)), oval(_STEEL, 0, 0, 0.42),
        oval(_IRON, 0, 0, 0.32), oval(LIGHT, 0, 0, 0.2), box(_AMBER, -0.2, 0.76, 0.2, 0.86)),
    "SupplyDepot": _fixed(
        box(_IRON, -0.72, -0.72, 0.72, 0.72), box(DARK, -0.6, -0.6, 0.6, 0.6),
        oval(_SOOT, 0, 0, 0.48), around(4, polygon(TEAM, 0, 0, 0.44, -0.08, 0.33, 0.3)),
        oval(_STEEL, 0, 0, 0.12)),
    "Barracks": _fixed(
        box(_IRON, -0.78, -0.78, 0.78, 0.72), box(TEAM, -0.76, -0.62, -0.42, 0.56),
        box(TEAM, 0.42, -0.62, 0.76, 0.56), box(_STEEL, -0.34, -0.68, 0.34, 0.35),
        line(DARK, 0.1, -0.2, -0.25, 0, -0.45, 0.2, -0.25),
        line(DARK, 0.1, -0.2, 0.05, 0, -0.15, 0.2, 0.05),
        box(_SOOT, -0.28, 0.42, 0.28, 0.72), box(_AMBER, -0.28, 0.7, 0.28, 0.78)),
    "Refinery": _fixed(
        oval(_IRON, 0, 0, 0.9, corners=8), around(4, oval(TEAM, 0.5, 0.5, 0.27)),
        oval(_STEEL, 0, 0, 0.46), oval(_SOOT, 0, 0, 0.36), oval(_GAS, 0, 0, 0.26)),
    "MineralField": _fixed(
        oval(_SOOT, 0, 0.15, 0.9, 0.32), _crystal(-0.55, 0.02, 0.46), _crystal(0.55, 0.04, 0.42),
        _crystal(0, -0.06, 0.62), remains=_ICE),
    "VespeneGeyser": _fixed(
        oval("#5d564f", 0, 0, 0.95, 0.88, corners=7),
        oval("#7c7266", 0, -0.04, 0.68, 0.6, corners=9),
        oval(_SOOT, 0, -0.04, 0.44, 0.38), oval("#2f9a5c", 0, -0.04, 0.34, 0.28),
        oval(_GAS, 0.04, -0.1, 0.18), remains=_GAS),
    "MineralShard": _fixed(_crystal(0, 0.12, 0.85), remains=_ICE),
    "Beacon": _fixed(
        oval("#ffc94d38", 0, 0, 0.97), ring(_AMBER, 0.07, 0.95), ring("#ffc94d99", 0.03, 0.68),
        around(4, polygon(_AMBER, 0.3, 0, 0.56, -0.16, 0.56, 0.16)), oval("#fff3cf", 0, 0, 0.13),
        remains=_AMBER),
    "ForceField": _fixed(
        oval("#9df3ff44", 0, 0, 1, corners=6),
        around(3, line("#9df3ff88", 0.03, -0.85, -0.5, 0.85, 0.5)),
        ring("#9df3fff0", 0.06, 1, corners=6), remains=_PSI),
}
# fmt: on
LOOKS["Hellbat"] = LOOKS["HellionTank"] = LOOKS["Marauder"]._replace(shot_width=3.5)
CARGO = _crystal(0, 0, 1)
_WALKER = _terran(
    oval(TEAM, 0, 0, 0.85), polygon(LIGHT, 0.75, 0, -0.4, 0.48, -0.15, 0, -0.4, -0.48)
)
_BULK = _fixed(oval(DARK, 0, 0, 0.95, corners=8), oval(TEAM, 0, 0, 0.65, corners=8))
_TOKEN = _fixed(oval(TEAM, 0, 0, 0.85), oval(LIGHT, 0, 0, 0.35))
_LARGEST_WALKER = 1.25


def look_of(unit: Unit) -> Look:
    """A type with no look of its own gets a plain one, by its size."""
    if unit.name in LOOKS:
        return LOOKS[unit.name]
    if unit.kind.footprint or unit.radius > _LARGEST_WALKER:
        return _BULK
    return _WALKER if unit.kind.speed else _TOKEN
