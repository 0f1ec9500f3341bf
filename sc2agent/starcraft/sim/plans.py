"""From a map's `Scenario` to the records that kernels read, so that a new map compiles nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sc2agent.starcraft.minigames import LOOPS_PER_SECOND, Minigame
from sc2agent.starcraft.scenario import FORMATIONS, MOST_UNITS, Placing, Roll, Scenario, most
from sc2agent.starcraft.sim.jit import code
from sc2agent.starcraft.sim.kinds import KINDS, Kind, kind_of
from sc2agent.starcraft.sim.state import FEW_MISSILES, MAX_MISSILES, PLAN
from sc2agent.starcraft.unit_types import UnitType

# Places in a plan's `rolls`. The first four are also those in its `placings`.
ARMY, ENEMIES, PICKUPS, LATER_ENEMIES, RECRUITS = map(code, range(5))
LINE, BLOCK, RING, SCATTERED = map(code, range(len(FORMATIONS)))
_NEVER = 1 << 62


def kinds_on(scenario: Scenario, cards: Mapping[int, int]) -> list[Kind]:
    """`KINDS`, with the map's figures and command cards."""
    changes: dict[int, Any] = {kind: {"card": card} for kind, card in cards.items()}
    for unit, figures in scenario.figures.items():
        changes.setdefault(kind_of(unit), {}).update(figures)
    return [kind._replace(**changes.get(index, {})) for index, kind in enumerate(KINDS)]


def write_plan(minigame: Minigame, kinds: Sequence[Kind]) -> Any:
    assert minigame.scenario
    scenario, plans = minigame.scenario, np.zeros(1, PLAN)
    plan = plans[0]
    player, enemy, pickups, waves = (
        scenario.player,
        scenario.enemy,
        scenario.pickups,
        scenario.waves,
    )
    enemies_end = not enemy.units or waves.total > 0
    pickups_end = not pickups.units or not scenario.pickups_return
    values = {
        "camera_moves": minigame.camera_moves,
        "swap_sides": scenario.swap_sides,
        "regroup": waves.regroup,
        "charges": scenario.enemy_charges,
        "pickups_return": scenario.pickups_return,
        "has_enemies": bool(enemy.units),
        "has_pickups": bool(pickups.units),
        "has_sentries": UnitType.Sentry in scenario.player_types,
        "can_feud": most(player.units) > 1,
        "can_win": enemies_end and pickups_end and not scenario.triggers,
        "pickup_reward": scenario.rewards.pickup,
        "wave_reward": scenario.rewards.wave,
        "win_reward": scenario.rewards.win,
        "last_wave": (waves.total or _NEVER) * bool(enemy.units),
        "most_enemies": MOST_UNITS - most(pickups.units),
        "nb_missiles": _room_for_missiles(scenario, kinds),
        "fastest_approach": 2 * max(kind.speed for kind in kinds) / LOOPS_PER_SECOND,
    }
    for name, value in values.items():
        plan[name] = value
    rolls = player.units, enemy.units, pickups.units, waves.more, waves.recruits
    for record, roll in zip(plan["rolls"], rolls, strict=True):
        _write_roll(record, roll)
    placings = player.placing, enemy.placing, pickups.placing, waves.placing
    for record, placing in zip(plan["placings"], placings, strict=True):
        _write_placing(record, placing)
    return plans  # Assigning a bare record would fill the gaps between its fields with litter.


def _room_for_missiles(scenario: Scenario, kinds: Sequence[Kind]) -> int:
    """One for each unit that fires them. Every place costs a look in every loop."""

    def shooters(roll: Roll) -> int:
        return most({unit: roll[unit] for unit in roll if kinds[kind_of(unit)].missile_speed})

    if shooters(scenario.waves.recruits) or shooters(scenario.waves.more):
        return MAX_MISSILES
    count = shooters(scenario.player.units) + shooters(scenario.enemy.units)
    return min(max(count, FEW_MISSILES), MAX_MISSILES)


def _write_roll(record: Any, roll: Roll) -> None:
    record["size"] = len(roll)
    for place, (unit, (low, high)) in enumerate(roll.items()):
        record["kinds"][place] = kind_of(unit)
        record["fewest"][place], record["most"][place] = low, high


def _write_placing(record: Any, placing: Placing) -> None:
    record["formation"], record["nb_rings"] = (
        FORMATIONS.index(placing.formation),
        len(placing.rings),
    )
    record["left"], record["bottom"], record["right"], record["top"] = placing.start
    for name in ("margin", "apart", "from_middle", "from_player"):
        record[name] = getattr(placing, name)
    for place, ring in enumerate(placing.rings):
        record["rings"][place] = ring
