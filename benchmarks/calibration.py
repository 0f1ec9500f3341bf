"""The simulator's scores beside the real game's, as the Markdown tables of docs/simulator.md.

    python benchmarks/calibration.py            # several minutes
    python benchmarks/calibration.py --direct   # under one: leaves out PySC2's own agents

Exits with status 1 if a score leaves its accepted range.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sc2agent.starcraft.game  # noqa: F401  (lets PySC2 be imported)
from sc2agent.starcraft import MINIGAMES
from sc2agent.starcraft.engine import Interface
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.random_calls import RandomCalls
from sc2agent.starcraft.server.stand_in import create_stand_in
from sc2agent.starcraft.sim.engine import SimEngine

OUR_DEFAULTS = Interface(screen=32, minimap=32, step_mul=8)
PYSC2_DEFAULTS = Interface(screen=84, minimap=64, step_mul=8)
EPISODES, ECONOMY_EPISODES = 300, 30
ECONOMY_MAPS = ("CollectMineralsAndGas", "BuildMarines")
Results = tuple[np.ndarray, np.ndarray]
"""Each episode's score and its length in loops."""


class Reference(NamedTuple):
    """What is known of the real game, and the range of means that counts as agreeing with it."""

    real: str
    accepted: tuple[float, float] | None = None


UNKNOWN = Reference("none known")
RANDOM = {
    "MoveToBeacon": Reference("1.2", (0.5, 2)),
    "CollectMineralShards": Reference("18.5", (14, 22)),
    "DefeatRoaches": Reference("1 to 2.3", (-2, 6)),
    "DefeatZerglingsAndBanelings": Reference("18 to 23", (13, 30)),
    "FindAndDefeatZerglings": Reference("5", (2, 8)),
    "BuildMarines": Reference("none known", (0, 3)),
}
RANDOM_ROACHES_LOOPS = Reference("635", (476, 794))
PYSC2_SCRIPTS = {"DefeatRoaches": Reference("97, by a script that may be another")}
SCRIPTED = {
    "MoveToBeacon": Reference("26.05 (sd 1.92), by the same policy", (25.55, 26.55)),
    "CollectMineralShards": Reference("a script 113; GrandMaster 177"),
    "DefeatRoaches": Reference("a script 97; GrandMaster 215"),
    "DefeatZerglingsAndBanelings": Reference("FullyConv 62; GrandMaster 727"),
    "FindAndDefeatZerglings": Reference("FullyConv 45; GrandMaster 61"),
    "CollectMineralsAndGas": Reference("a script 4,802; GrandMaster 7,566", (4500, 7900)),
    "BuildMarines": Reference("a script 127; people 133 to 142", (110, 150)),
}


def play_through_pysc2(name: str, episodes: int, agent_name: str = "random") -> Results:
    from absl import flags
    from pysc2.agents import random_agent, scripted_agent
    from pysc2.env import sc2_env
    from pysc2.maps import mini_games

    flags.FLAGS.mark_as_parsed()
    np.random.seed(0)  # RandomAgent draws from NumPy's global stream
    agent = (
        random_agent.RandomAgent if agent_name == "random" else getattr(scripted_agent, name)
    )()
    game_map = mini_games.MiniGame()
    game_map.filename = name
    screen, minimap, step_mul = OUR_DEFAULTS if agent_name == "random" else PYSC2_DEFAULTS
    results = []
    with sc2_env.SC2Env(
        map_name=game_map,
        players=[sc2_env.Agent(sc2_env.Race.terran)],
        agent_interface_format=sc2_env.parse_agent_interface_format(screen, minimap),
        step_mul=step_mul,
        random_seed=0,
    ) as env:
        agent.setup(env.observation_spec()[0], env.action_spec()[0])
        for _ in range(episodes):
            (step,) = env.reset()
            while not step.last():
                (step,) = env.step([agent.step(step)])
            results.append((step.observation.score_cumulative[0], step.observation.game_loop[0]))
    scores, loops = np.array(results).T
    return scores, loops


def play_random_calls(name: str, episodes: int) -> Results:
    engine, playing = SimEngine(MINIGAMES[name], episodes, PYSC2_DEFAULTS), np.ones(episodes, bool)
    engine.reset(playing, range(episodes))
    engine.reset(playing, [None] * episodes)  # through PySC2, all episodes but one are restarts
    random_calls = RandomCalls(engine, seed=0)
    while playing.any():
        engine.step(random_calls(), playing)
        playing &= ~engine.status.ended
    return engine.status.score, engine.status.game_loop


def play_our_script(name: str, episodes: int, actions: str) -> np.ndarray:
    games, playing = Minigames(name, episodes, actions=actions), np.ones(episodes, bool)
    games.reset(playing, range(episodes))
    script, begun = games.scripted_policy(), playing.copy()
    while playing.any():
        outcome = games.step(script(games.observe(), games.action_masks(), begun), playing)
        playing &= ~(outcome.terminated | outcome.truncated)
        begun[:] = False
    return games.scores()


def print_header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} | Real game | Accepted |\n{'|---' * (len(columns) + 2)}|")


def print_row(
    label: str, reference: Reference, samples: list[np.ndarray], checked: int = 2
) -> bool:
    """Returns whether the means of the first `checked` samples are accepted."""
    low, high = reference.accepted or (-np.inf, np.inf)
    agrees = all(low <= each.mean() <= high for each in samples[:checked])
    accepted = f"{low:,} to {high:,}" if reference.accepted else ""
    decimals = 2 if abs(samples[0].mean()) < 30 else 0
    cells = [f"{each.mean():,.{decimals}f} ({each.std():,.{decimals}f})" for each in samples]
    cells += [reference.real, accepted + ("" if agrees else " MISSED")]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--direct", action="store_true", help="leave out PySC2 and the server")
    direct = parser.parse_args().direct
    agreements = []

    columns = ["Direct, 84 px"] + ([] if direct else ["`RandomAgent`, 32 px"])
    print_header("Map", *columns)
    for name in MINIGAMES:
        episodes = ECONOMY_EPISODES if name in ECONOMY_MAPS else EPISODES
        plays = [play_random_calls] + ([] if direct else [play_through_pysc2])
        scores, loops = map(list, zip(*(play(name, episodes) for play in plays), strict=True))
        agreements.append(print_row(name, RANDOM.get(name, UNKNOWN), scores))
        if name == "DefeatRoaches":
            agreements.append(print_row(f"{name}, episode in loops", RANDOM_ROACHES_LOOPS, loops))

    if not direct:
        print_header("Map", "PySC2's script, 84 px")
        for name, reference in PYSC2_SCRIPTS.items():
            print_row(name, reference, [play_through_pysc2(name, 100, "script")[0]])

    print_header("Map", "Spatial", "Compact")
    for name in MINIGAMES:
        episodes = ECONOMY_EPISODES if name in ECONOMY_MAPS else EPISODES
        samples = [play_our_script(name, episodes, actions) for actions in ("spatial", "compact")]
        agreements.append(print_row(name, SCRIPTED.get(name, UNKNOWN), samples, checked=1))
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SC2PATH"] = str(create_stand_in(Path(folder)).root)
        sys.exit(main())
