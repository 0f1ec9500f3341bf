"""Steps a second of the simulator on one core, with observations and masks, as a Markdown table.

    python benchmarks/simulator_speed.py

Random play keeps armies small, so each map is also timed on a replay of its script's actions.
Choosing the actions and compiling are not timed.
"""

import argparse
import time

import gymnasium
import numpy as np

from sc2agent.starcraft import MINIGAMES


def random_actions(envs, steps: int) -> np.ndarray:
    weights = envs.games.action_weights
    rng = np.random.default_rng(0)
    return rng.choice(len(weights), (steps, envs.num_envs), p=weights / weights.sum())


def scripted_actions(envs, steps: int) -> np.ndarray:
    observations, info = envs.reset(seed=0)
    script, actions = envs.games.scripted_policy(), []
    begun, ended = np.ones(envs.num_envs, bool), np.zeros(envs.num_envs, bool)
    for _ in range(steps):
        actions.append(script(observations, info["action_mask"], begun))
        observations, _, terminated, truncated, info = envs.step(actions[-1])
        begun, ended = ended, terminated | truncated
    return np.array(actions)


def steps_per_second(envs, actions: np.ndarray) -> float:
    envs.reset(seed=0)
    start = time.process_time()
    for row in actions:
        envs.step(row)
    return actions.size / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=64, help="games in the batch")
    games = parser.parse_args().games
    print(f"| Map | {games} games, random | {games} games, scripted | One game, random |")
    print("|---|---|---|---|")
    for name, minigame in MINIGAMES.items():
        steps = max(minigame.loops // 8, 720)
        many, one = (gymnasium.make_vec(f"sc2/{name}-v0", count) for count in (games, 1))
        script = scripted_actions(many, steps)
        runs = [
            (many, random_actions(many, steps)),
            (many, script),
            (one, random_actions(one, 5000)),
        ]
        speeds = " | ".join(f"{round(steps_per_second(*run), -3):,.0f}" for run in runs)
        print(f"| {name} | {speeds} |", flush=True)


if __name__ == "__main__":
    main()
