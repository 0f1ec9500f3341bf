"""Every real figure beside the simulator's, as the Markdown tables of docs/simulator.md.

    python benchmarks/calibration.py
    python benchmarks/calibration.py --direct   # far quicker: leaves out the protocol server

Exits with status 1 if a figure leaves its accepted range.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import calibration_players as players
import numpy as np
from numpy.typing import ArrayLike

from sc2agent.starcraft import MINIGAMES
from sc2agent.starcraft.engine import PLAYER_FIELDS
from sc2agent.starcraft.layers import HOSTILE, SELF
from sc2agent.starcraft.server.stand_in import create_stand_in
from sc2agent.starcraft.sim.simulator import Simulator
from sc2agent.starcraft.unit_types import UnitType

EPISODES, ECONOMY_EPISODES = 300, 30
ECONOMY_MAPS = ("CollectMineralsAndGas", "BuildMarines")
ROACHES, SWARM, HUNT = "DefeatRoaches", "DefeatZerglingsAndBanelings", "FindAndDefeatZerglings"
MOVE, BUILD_DEPOT, BUILD_BARRACKS, TRAIN_SCV, TRAIN_MARINE = 16, 319, 321, 524, 560

type Range = tuple[float, float]

RANDOM: dict[str, tuple[str, str, Range]] = {
    "MoveToBeacon": ("1; 1; 1.2", "A, B, C", (0.5, 2)),
    "CollectMineralShards": ("17; 17; 18.5", "A, B, C", (14, 22)),
    ROACHES: ("1; 2; 1.8 and -4; 2.3 ± 1.9", "A, B, C, D", (-2, 6)),
    SWARM: ("23; 21; 18.1", "A, B, C", (13, 30)),
    HUNT: ("4; 3; 5", "A, B, C", (2, 8)),
    "CollectMineralsAndGas": ("12", "A", (0, 60)),
    "BuildMarines": ("under 1", "A", (0, 3)),
}
BANKS = {
    "west": (245, 490, 735, 985, 1215, 1460, 1710, 1955, 2200, 2445),
    "east": (225, 460),
}
"""The minerals in hand every 480 loops, by the side of the base on which the SCVs start."""


class Figure(NamedTuple):
    """The mean of `samples` agrees with the real game if it lies in the accepted range."""

    name: str
    real: str
    sources: str
    accepted: Range
    samples: ArrayLike


def episodes_of(name: str) -> int:
    return ECONOMY_EPISODES if name in ECONOMY_MAPS else EPISODES


@cache
def our_script(name: str, actions: str) -> np.ndarray:
    return players.play_our_script(name, episodes_of(name), actions)


def scripts() -> Iterator[Figure]:
    for name, episodes, real, accepted in (
        (ROACHES, 1000, "108; 97", (88, 125)),
        ("CollectMineralShards", EPISODES, "94", (90, 98)),
        ("MoveToBeacon", EPISODES, "24", (22, 27)),
    ):
        scores = players.play(name, players.pysc2_script, episodes, 64).scores
        yield Figure(f"PySC2's script: {name}, 64 px", real, "B", accepted, scores)
    scores = players.play(SWARM, players.baneling_hunter, 1000, 64).scores
    yield Figure("Attacking the southernmost Baneling, 64 px", "36", "B", (29, 43), scores)
    scores = players.play("BuildMarines", players.marine_farmer, ECONOMY_EPISODES, 84).scores
    yield Figure("BuildMarines with ten Barracks, 84 px", "about 160", "E", (150, 170), scores)
    for name, real, sources, accepted in (
        ("MoveToBeacon", "26.05 ± 0.05, by the same policy", "F", (25.55, 26.55)),
        (
            "CollectMineralsAndGas",
            "agents 3,351 to 3,978; people 6,880 to 7,566",
            "A",
            (4500, 7900),
        ),
        ("BuildMarines", "people 133 to 138", "A", (110, 150)),
    ):
        yield Figure(f"Our script: {name}", real, sources, accepted, our_script(name, "spatial"))


def random_play(through_server: bool) -> Iterator[Figure]:
    for name, (real, sources, accepted) in RANDOM.items():
        if through_server:
            label, results = "`RandomAgent`", players.play_random_agent(name, episodes_of(name))
        else:
            episodes = episodes_of(name) * 3
            label, results = "Random", players.play(name, players.random_player, episodes, 84)
        yield Figure(f"{label}: {name}", real, sources, accepted, results.scores)
        if name == ROACHES:
            yield Figure(f"{label}: {name}, loops", "634 ± 35", "D", (476, 794), results.loops)


def units_of(sim: Simulator, unit_type: UnitType) -> list:
    return [unit for unit in sim.units() if unit.unit_type == unit_type]


def minerals(sim: Simulator) -> int:
    return sim.player()[PLAYER_FIELDS.index("minerals")]


def mining() -> Iterator[Figure]:
    games = [Simulator("BuildMarines", seed) for seed in range(20)]
    by_side = {"east" if units_of(sim, UnitType.SCV)[0].x > 30 else "west": sim for sim in games}
    for side, banks in BANKS.items():
        sim = by_side[side]
        for bank in banks:
            sim.advance(480)
            margin = bank * (0.03 if side == "west" else 0.05)
            name = f"Minerals with no orders, {side} start, loop {sim.game_loop:,}"
            accepted = np.ceil(bank - margin), np.floor(bank + margin)
            yield Figure(name, f"{bank:,}", "G", accepted, minerals(sim))


def queues() -> Iterator[Figure]:
    sim = Simulator("BuildMarines", 0)
    builder = [units_of(sim, UnitType.SCV)[0].tag]
    for ability, site in ((BUILD_DEPOT, (35, 22)), (BUILD_BARRACKS, (38.5, 28.5))):
        sim.advance(800)
        sim.command_units(ability, builder, point=site)
    sim.advance(1200)
    for unit, structure, ability, loops in (
        (UnitType.Marine, UnitType.Barracks, TRAIN_MARINE, 399),
        (UnitType.SCV, UnitType.CommandCenter, TRAIN_SCV, 271),
    ):
        times = []
        for _ in range(2):
            sim.command_units(ability, [units_of(sim, structure)[0].tag])
        for _ in range(2):
            before = len(units_of(sim, unit))
            while len(units_of(sim, unit)) == before and not sim.ended:
                sim.advance(1)
            times.append(sim.game_loop)
        name = f"Loops for a queued {unit.name}"
        yield Figure(name, str(loops), "G", (loops, loops), times[1] - times[0])


def roach_rhythm() -> Iterator[Figure]:
    """A Roach's cooldown starts again with each attack."""
    intervals = []
    for seed in range(20):
        sim = Simulator(ROACHES, seed)
        sim.advance(1)
        roach = sim.world.games[0]["units"][9]
        sim.command_units(
            MOVE, [unit.tag for unit in sim.selection()], point=(roach["x"], roach["y"])
        )
        attacks = []
        for _ in range(240):
            before = roach["cooldown"]
            sim.advance(1)
            attacks += [sim.game_loop] * bool(roach["cooldown"] > max(before, 0))
        intervals += [each for each in np.diff(attacks) if 26 < each < 36]
    yield Figure("Loops between a Roach's attacks", "32.4 ± 0.2", "D", (31.9, 32.9), intervals)


def layers() -> Iterator[Figure]:
    def exactly(name: str, real: int, sources: str, samples: ArrayLike) -> Figure:
        return Figure(name, f"{real:,}", sources, (real, real), samples)

    def count(sim: Simulator, surface: str, layer: str, value: int) -> int:
        return int((sim.layers(surface, [layer]) == value).sum())

    small = Simulator("MoveToBeacon", 0, (32, 32), (32, 32))
    yield exactly("Lit pixels, 32 px screen", 660, "H", count(small, "screen", "visibility_map", 2))
    yield exactly(
        "Lit pixels, 32 px minimap", 88, "H", count(small, "minimap", "visibility_map", 2)
    )
    yield exactly("Camera pixels, 32 px minimap", 144, "H", count(small, "minimap", "camera", 1))
    yield exactly("Beacon pixels, 32 px screen", 21, "H", count(small, "screen", "unit_type", 317))
    yield exactly("Beacon pixels, 32 px minimap", 4, "H", count(small, "minimap", "player_id", 16))
    yield exactly("Greatest `height_map`", 0, "H, I", small.layers("screen", ["height_map"]).max())

    hunts = [Simulator(HUNT, seed, (64, 64)) for seed in range(100)]
    hunt = hunts[0]
    yield exactly("Camera pixels, 64 px minimap", 576, "I", count(hunt, "minimap", "camera", 1))
    yield exactly("Pathable pixels, 64 px screen", 4096, "I", count(hunt, "screen", "pathable", 1))
    marine = count(hunt, "screen", "player_relative", SELF) / 3
    yield exactly("A Marine's pixels, 64 px screen", 4, "I", marine)
    yield exactly(f"{HUNT} opens with: orders on offer", 0, "I", len(hunt.abilities()))
    sights = [sim.layers("minimap", ["visibility_map", "player_relative"]) for sim in hunts]
    cells = [sight.any(0).sum() for sight in sights]
    yield Figure(f"{HUNT} opens with: cells shown", "346, in one game", "I", (340, 350), cells)
    zerglings = [(sides == HOSTILE).sum() for _, sides in sights]
    yield Figure(f"{HUNT} opens with: Zerglings", "5, in one game", "I", (2, 6), zerglings)


def describe(samples: ArrayLike) -> str:
    """The mean, and its standard error if it varies."""
    values = np.atleast_1d(samples)
    error = values.std() / np.sqrt(max(len(values) - 1, 1))
    if not error:
        return f"{values.mean():,g}"
    decimals = 2 if error < 0.2 else 1 if error < 5 else 0
    return f"{values.mean():,.{decimals}f} ± {error:,.{decimals}f}"


def report(figure: Figure) -> bool:
    low, high = figure.accepted
    agrees = bool(low <= np.mean(figure.samples) <= high)
    accepted = "exactly" if low == high else f"{low:,g} to {high:,g}"
    cells = [figure.name, figure.real, figure.sources, describe(figure.samples), accepted]
    print(f"| {' | '.join(cells)}{'' if agrees else ' MISSED'} |", flush=True)
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--direct", action="store_true", help="leave out the protocol server")
    groups = [scripts(), random_play(through_server=False)]
    if not parser.parse_args().direct:
        groups.append(random_play(through_server=True))
    groups += [roach_rhythm(), mining(), queues(), layers()]

    print("| Figure | Real game | Source | Simulator | Accepted |\n|---|---|---|---|---|")
    agreements = [report(figure) for group in groups for figure in group]

    print("\n| Map | Spatial, simulator | Compact, simulator |\n|---|---|---|")
    for name in MINIGAMES:
        cells = [describe(our_script(name, actions)) for actions in ("spatial", "compact")]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SC2PATH"] = str(create_stand_in(Path(folder)).root)
        sys.exit(main())
