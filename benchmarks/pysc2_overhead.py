"""Time per step of PySC2's own SC2Env and of our wrapper, on the same game and actions.

    sc2agent pysc2 --engine=sim -- benchmarks/pysc2_overhead.py    # against the stand-in
    sc2agent pysc2 -- benchmarks/pysc2_overhead.py                 # against the real game

The two take turns, an episode each, so that a noisy machine slows both alike.
"""

import argparse
import statistics
import time

import gymnasium
import numpy as np
from pysc2.env import sc2_env
from pysc2.lib.actions import FUNCTIONS

import sc2agent  # noqa: F401

STEPS = 230  # within one episode of MoveToBeacon


def time_pysc2(env: sc2_env.SC2Env, clicks: list[list[int]]) -> float:
    env.reset()
    env.step([FUNCTIONS.select_army("select")])
    calls = [FUNCTIONS.Move_screen("now", click) for click in clicks]
    start = time.perf_counter()
    for call in calls:
        env.step([call])
    return (time.perf_counter() - start) / len(clicks)


def time_wrapper(env: gymnasium.Env, clicks: list[list[int]], screen: int) -> float:
    env.reset()
    env.step(0)
    actions = [1 + y * screen + x for x, y in clicks]
    start = time.perf_counter()
    for action in actions:
        env.step(action)
    return (time.perf_counter() - start) / len(clicks)


def compare(screen: int, minimap: int, episodes: int) -> None:
    rng = np.random.default_rng(0)
    theirs, ours = [], []
    with (
        sc2_env.SC2Env(
            map_name="MoveToBeacon",
            players=[sc2_env.Agent(sc2_env.Race.terran)],
            agent_interface_format=sc2_env.parse_agent_interface_format(screen, minimap),
        ) as bare,
        gymnasium.make(
            "sc2/MoveToBeacon-v0",
            engine="pysc2",
            screen=screen,
            minimap=minimap,
            actions="select_army,Move_screen",
        ) as wrapped,
    ):
        for _ in range(episodes):
            clicks = rng.integers(screen, size=(STEPS, 2)).tolist()
            theirs.append(time_pysc2(bare, clicks))
            ours.append(time_wrapper(wrapped, clicks, screen))
    their_ms, our_ms = 1e3 * statistics.median(theirs), 1e3 * statistics.median(ours)
    print(f"| {screen} px | {their_ms:.2f} | {our_ms:.2f} | {our_ms / their_ms - 1:+.0%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=9)
    nb_episodes = parser.parse_args().episodes
    print("| Screen | SC2Env, ms | Our wrapper, ms | Change |\n|---|---|---|---|")
    for sizes in ((32, 32), (64, 64), (84, 64)):
        compare(*sizes, nb_episodes)
