"""The keys of a map's file: their defaults, their limits, and the `Scenario` that they make."""

import math
from collections.abc import Iterable
from typing import Any

from sc2agent.core.errors import UsageError, check_count, check_number
from sc2agent.starcraft.map_files import BUILT_IN_FILES, EXAMPLE_FILES, MapFile, read_map_file
from sc2agent.starcraft.scenario import (
    FORMATIONS,
    LOOPS_PER_SECOND,
    MOST_RINGS,
    MOST_UNITS,
    Area,
    Group,
    Placing,
    Rewards,
    Roll,
    Scenario,
    Waves,
    most,
)
from sc2agent.starcraft.toml_tables import Table, parse_toml
from sc2agent.starcraft.unit_types import FIGHTERS, PICKUPS, UnitType

_DEFAULTS: dict[str, Any] = {
    "base": "",
    "summary": "",
    "seconds": 120,
    "area": [22, 20, 44, 36],
    "fog": False,
    "swap_sides": False,
    "player": {"units": {}, "start": "west", "formation": "line"},
    "enemy": {"units": {}, "start": "east", "formation": "block", "stance": "guard"},
    "pickups": {"units": {}, "start": "anywhere", "respawn": True},
    "waves": {"count": 0, "recruits": {}, "more": {}, "regroup": False},
    "rewards": {"kill": 1, "loss": -1, "pickup": 1, "wave": 0, "win": 0},
    "figures": {},
}
_DISTANCES = ("margin", "apart", "from_middle", "from_player")
_SCATTERING = (*_DISTANCES, "rings")
_GROUPS = ("player", "enemy", "pickups")
_KEYS = {name: (*_DEFAULTS[name], *_SCATTERING) for name in (*_GROUPS, "waves")}
_KEYS["rewards"] = Rewards._fields

_OWN_TRIGGERS = ("CollectMineralsAndGas", "BuildMarines", "HallucinIce")
_OPEN_TO_CHANGE = ("base", "summary", "seconds", "rewards", "figures")
"""All that a file can say, if its base has triggers of its own."""

_LARGEST_AREA, _SHORTEST_SIDE = Area(10, 12, 54, 44), 8
_MOST_SECONDS, _MOST_POINTS, _MOST_WAVES, _FARTHEST = 3600, 10_000, 10_000, 25
_SHARES = {  # of the area's width and height
    "west": (0.1, 0.3, 0.25, 0.7),
    "east": (0.75, 0.3, 0.9, 0.7),
    "south": (0.3, 0.1, 0.7, 0.25),
    "north": (0.3, 0.75, 0.7, 0.9),
    "middle": (0.5, 0.5, 0.5, 0.5),
    "anywhere": (0, 0, 1, 1),
}
_FIGURE_LIMITS = {
    "health": (1, 10_000), "shield": (0, 10_000), "armor": (0, 100), "regeneration": (0, 100),
    "speed": (0, 10), "radius": (0.1, 2), "sight": (1, 15), "damage": (0, 1000),
    "light_bonus": (0, 1000), "armored_bonus": (0, 1000), "range": (0, 15), "cooldown": (0.2, 60),
    "damage_point": (0, 5), "backswing": (0, 5),
}  # fmt: skip
_FIGURES = (*_FIGURE_LIMITS, "hits", "light", "armored")


def read_scenario(file: MapFile, own_name: str = "") -> Scenario:
    """`own_name` is given for a built-in minigame."""
    values = _filled_in(file)
    top = Table(values, _DEFAULTS, file)
    tables = {name: top.table(name, keys) for name, keys in _KEYS.items()}
    area, base = Area(*values["area"]), own_name or values["base"]
    player, enemy, pickups = (
        Group(_roll(tables[name], "units", types), _placing(tables[name], area))
        for name, types in zip(_GROUPS, (FIGHTERS, FIGHTERS, PICKUPS), strict=True)
    )
    scenario = Scenario(
        base=base,
        triggers=base * (base in _OWN_TRIGGERS),
        loops=round(top.number("seconds", 1, _MOST_SECONDS) * LOOPS_PER_SECOND),
        area=area,
        fog=top.switch("fog"),
        swap_sides=top.switch("swap_sides"),
        player=player,
        enemy=enemy,
        enemy_charges=tables["enemy"].word("stance", ("guard", "charge")) == "charge",
        pickups=pickups,
        pickups_return=tables["pickups"].switch("respawn"),
        waves=_waves(tables["waves"], enemy.placing, area),
        rewards=Rewards(
            *(tables["rewards"].whole(key, -_MOST_POINTS, _MOST_POINTS) for key in Rewards._fields)
        ),
        figures=_figures(top.table("figures", _names(FIGHTERS))),
    )
    if not scenario.triggers:
        _check_armies(scenario, top)
    return scenario


def read_summary(file: MapFile) -> str:
    return str(_filled_in(file)["summary"])


def _filled_in(file: MapFile) -> dict[str, Any]:
    """The file's values over those of its base, or else over the defaults."""
    written = parse_toml(file.text, file)
    _check_none_misplaced(written, file)
    top = Table(written, _DEFAULTS, file)
    below = _DEFAULTS
    if "base" in top.values:
        bases = BUILT_IN_FILES | EXAMPLE_FILES
        name = top.word("base", bases)
        below = _filled_in(read_map_file(bases[name]))
        top.values["base"] = name if name in BUILT_IN_FILES else below["base"]
        for key in top.values if name in _OWN_TRIGGERS else ():
            if key not in _OPEN_TO_CHANGE:
                raise top.refusal(
                    key,
                    f"cannot be changed on {name}, whose triggers are code. With that base a "
                    f"file takes {', '.join(_OPEN_TO_CHANGE)}",
                )
    values: dict[str, Any] = below | {"summary": ""} | top.values
    values["area"] = area = _area(top) if "area" in top.values else Area(*below["area"])
    for name, keys in _KEYS.items():
        own = top.table(name, keys)
        values[name] = _moved(below[name], Area(*below["area"]), area) | own.values
    for name in (*_GROUPS, "waves"):
        formation = values["enemy" if name == "waves" else name].get("formation", "scattered")
        _check_scattered(top.table(name, _KEYS[name]), str(formation))
    figures = top.table("figures", _names(FIGHTERS))
    values["figures"] = below["figures"] | {
        unit: below["figures"].get(unit, {}) | figures.table(unit, _FIGURES).values
        for unit in figures.values
    }
    return values


def _check_none_misplaced(written: dict[str, Any], file: str) -> None:
    """TOML gives a line to the last heading above it, which is easily missed."""
    for heading, table in written.items():
        for key in table if isinstance(table, dict) else ():
            if key.lower() in _DEFAULTS and not isinstance(_DEFAULTS[key.lower()], dict):
                raise UsageError(
                    f"{file}: {key} stands under [{heading}]. Move it above the first heading."
                )


def _check_scattered(table: Table, formation: str) -> None:
    for key in table.values:
        if key in _SCATTERING and formation.lower() in set(FORMATIONS) - {"scattered"}:
            raise table.refusal(key, f'needs formation = "scattered", and it is {formation!r}')


def _moved(table: dict[str, Any], old: Area, new: Area) -> dict[str, Any]:
    """A start that comes from the base keeps its place in an area of another size."""
    if old == new or not isinstance(start := table.get("start"), list):
        return table
    lows, highs = old[:2] * 2, old[2:] * 2
    shares = [(at - low) / (high - low) for at, low, high in zip(start, lows, highs, strict=False)]
    return table | {"start": list(_within(new, shares * (4 // len(shares))))}


def _within(area: Area, shares: Iterable[float]) -> Area:
    sides = zip(shares, area[:2] * 2, area[2:] * 2, strict=True)
    return Area(*(min(low + share * (high - low), high) for share, low, high in sides))


def _numbers(table: Table, key: str, forms: str) -> list[float]:
    """Two, or four."""
    value = table.values[key]
    if not isinstance(value, list) or len(value) not in (2, 4):
        raise table.refusal(key, f"must be {forms} or [left, bottom, right, top], not {value!r}")
    return [check_number(f"{table.name(key)}: each item", item, -1000, 1000) for item in value]


def _is_inside(inner: Area, outer: Area) -> bool:
    across = outer.left <= inner.left <= inner.right <= outer.right
    return across and outer.bottom <= inner.bottom <= inner.top <= outer.top


def _listed(area: Area) -> str:
    return f"[{', '.join(f'{side:g}' for side in area)}]"


def _area(top: Table) -> Area:
    numbers = _numbers(top, "area", "[width, height]")
    left, bottom, right, upper = _LARGEST_AREA
    if len(numbers) == 2:
        x, y, across, up = (left + right) / 2, (bottom + upper) / 2, numbers[0] / 2, numbers[1] / 2
        numbers = [x - across, y - up, x + across, y + up]
    area = Area(*numbers)
    narrowest = min(area.right - area.left, area.top - area.bottom)
    if narrowest < _SHORTEST_SIDE or not _is_inside(area, _LARGEST_AREA):
        raise top.refusal(
            "area",
            f"must measure from {_SHORTEST_SIDE} by {_SHORTEST_SIDE} to {right - left} by "
            f"{upper - bottom}, and lie within {_listed(_LARGEST_AREA)}. It is "
            f"{top.values['area']}",
        )
    return area


def _placing(table: Table, area: Area) -> Placing:
    if isinstance(table.values["start"], str):
        start = _within(area, _SHARES[table.word("start", _SHARES)])
    else:
        numbers = _numbers(table, "start", 'a word such as "west", [x, y]')
        start = Area(*numbers * (4 // len(numbers)))
        if not _is_inside(start, area):
            raise table.refusal(
                "start",
                f"must lie within the area, which has [left, bottom, right, top] = {_listed(area)}"
                f". It is {table.values['start']}",
            )
    formation = table.word("formation", FORMATIONS) if "formation" in table.values else "scattered"
    return _scattering(table, Placing(start, formation), area)


def _scattering(table: Table, placing: Placing, area: Area) -> Placing:
    """`placing`, with the distances that the table gives."""
    if placing.formation != "scattered":
        return placing
    given: dict[str, Any] = {
        key: table.number(key, 0, _FARTHEST) for key in _DISTANCES if key in table.values
    }
    placing = placing._replace(**given, rings=_rings(table))
    left, bottom, right, top = placing.start
    x, y = (area.left + area.right) / 2, (area.bottom + area.top) / 2
    across, up = max(x - left, right - x), max(y - bottom, top - y)
    if 2 * placing.margin > min(right - left, top - bottom):
        raise table.refusal("margin", f"is {placing.margin:g}, which leaves no room. Lower it")
    if placing.from_middle > math.hypot(across - placing.margin, up - placing.margin):
        raise table.refusal(
            "from_middle", f"is {placing.from_middle:g}, which leaves no room. Lower it"
        )
    return placing


def _rings(table: Table) -> tuple[tuple[float, float], ...]:
    rings = table.values.get("rings", [])
    is_list = isinstance(rings, list) and len(rings) <= MOST_RINGS
    if not is_list or not all(isinstance(ring, list) and len(ring) == 2 for ring in rings):
        raise table.refusal("rings", f"must list up to {MOST_RINGS} pairs, such as [[8, 9]]")
    name = f"{table.name('rings')}: each distance"
    return tuple(
        (check_number(name, near, 0, _FARTHEST), check_number(name, far, near, _FARTHEST))
        for near, far in rings
    )


def _names(types: Iterable[UnitType]) -> list[str]:
    return [each.name for each in types]


def _roll(parent: Table, key: str, types: Iterable[UnitType]) -> Roll:
    table, roll = parent.table(key, _names(types)), {}
    for unit, count in table.values.items():
        low, high = count if isinstance(count, list) and len(count) == 2 else (count, count)
        name = f"{table.name(unit)}, a count or [fewest, most],"
        low = check_count(name, low, 0, MOST_UNITS)
        if high := check_count(name, high, low, MOST_UNITS):
            roll[UnitType[unit]] = low, high
    if roll and key == "units" and not any(low for low, _ in roll.values()):
        raise parent.refusal(key, "could come to no units at all. Let a range begin at 1")
    return roll


def _waves(table: Table, first: Placing, area: Area) -> Waves:
    return Waves(
        total=table.whole("count", 0, _MOST_WAVES),
        recruits=_roll(table, "recruits", FIGHTERS),
        more=_roll(table, "more", FIGHTERS),
        regroup=table.switch("regroup"),
        placing=_scattering(table, first, area),
    )


def _figures(units: Table) -> dict[UnitType, dict[str, float]]:
    def figure(table: Table, key: str) -> float:
        if key in _FIGURE_LIMITS:
            return table.number(key, *_FIGURE_LIMITS[key])
        return table.whole(key, 1, 20) if key == "hits" else table.switch(key)

    tables = {UnitType[unit]: units.table(unit, _FIGURES) for unit in sorted(units.values)}
    return {
        unit: {key: figure(table, key) for key in sorted(table.values)}
        for unit, table in tables.items()
    }


def _check_armies(scenario: Scenario, top: Table) -> None:
    own, others = most(scenario.player.units), most(scenario.enemy.units)
    others += most(scenario.pickups.units)
    if not own:
        raise top.refusal("player.units", "names no units. Write units = { Marine = 4 }, or a base")
    if not others:
        raise top.refusal("enemy.units", "and pickups.units name no units. Add some, or a base")
    for key, count in (("player.units", own), ("enemy.units, with any pickups,", others)):
        if count > MOST_UNITS:
            raise top.refusal(key, f"can come to {count} units, and the most is {MOST_UNITS}")
