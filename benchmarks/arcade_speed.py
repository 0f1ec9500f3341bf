"""Steps a second of the arcade games alone, on one core, beside flappy-bird-gymnasium.

    python benchmarks/arcade_speed.py [--baselines]

Games are built by `gymnasium.make` and `gymnasium.make_vec` and take random actions, restarts
included. The steps that a vector env spends on restarting are not counted. Prints Markdown.
"""

import argparse
import itertools
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from arcade_envs import GAMES
from arcade_envs.envs import make_games

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

SECONDS, REPEATS = 0.2, 5
CASES = {
    "Snake": ("classic", "features", "grid", "pixels"),
    "FlappyBird": ("classic", "features", "pixels"),
    "Jet": ("classic", "features", "pixels"),
}
BATCHES = (128, 2048)


def rate(work: Callable[[], int]) -> float:
    """The median steps a second of `work`, which returns the steps it made."""
    work()
    rates = []
    for _ in range(REPEATS):
        start, steps = time.process_time(), 0
        while (seconds := time.process_time() - start) < SECONDS:
            steps += work()
        rates.append(steps / seconds)
    return statistics.median(rates)


def random_actions(env_id: str, nb_actions: int, shape: tuple[int, ...]) -> Any:
    """Uniform, except that a bird flaps about as often as one that stays in the air."""
    chances = [0.94, 0.06] if "Flappy" in env_id else None
    return np.random.default_rng(0).choice(nb_actions, shape, p=chances)


def single_rate(env_id: str, **options: Any) -> float:
    env: Any = gymnasium.make(env_id, **options)
    env.reset(seed=0)
    actions = random_actions(env_id, env.action_space.n, (1000,)).tolist()

    def work() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return rate(work)


def vector_rate(env_id: str, num_envs: int, **options: Any) -> float:
    envs: Any = gymnasium.make_vec(env_id, num_envs, **options)
    envs.reset(seed=0)
    actions = itertools.cycle(random_actions(env_id, envs.single_action_space.n, (101, num_envs)))

    def work() -> int:
        _, _, terminated, truncated, _ = envs.step(next(actions))
        return num_envs - np.count_nonzero(terminated | truncated)

    return rate(work)


def long_snake_rate(num_envs: int, food: int) -> float:
    """Replays scripted play from the moment when the snakes have eaten `food` on average."""
    envs: Any = gymnasium.make_vec(GAMES["Snake"].id, num_envs)
    script = envs.games.scripted_policy()
    envs.reset(seed=0)
    while envs.games.scores().mean() < food:
        envs.step(script(None, None, None))
    state, moves = envs.games.get_state(), []
    for _ in range(100):
        moves.append(script(None, None, None))
        envs.step(moves[-1])

    def work() -> int:
        envs.games.set_state(state)
        for actions in moves:
            envs.step(actions)
        return len(moves) * num_envs

    return rate(work)


def baseline(name: str, agent: str, episodes: int = 100, **options: Any) -> str:
    """The mean and standard deviation of the scores of seeds 0, 1, 2, ..."""
    games, playing = make_games(name, episodes, **options), np.ones(episodes, bool)
    games.reset(playing, range(episodes))
    script, rng = games.scripted_policy(), np.random.default_rng(0)
    while playing.any():
        guesses = rng.integers(games.action_space.n, size=episodes)
        outcome = games.step(guesses if agent == "random" else script(None, None, playing), playing)
        playing &= ~(outcome.terminated | outcome.truncated)
    return f"{games.scores().mean():,.1f} ± {games.scores().std():,.1f}"


def print_baselines() -> None:
    print("| Game | `random` | `scripted` |\n|---|--:|--:|")
    for name, options in [("Snake", {"size": 10}), *((name, {}) for name in GAMES)]:
        scores = (baseline(name, agent, **options) for agent in ("random", "scripted"))
        print("|", name, options or "", "|", " | ".join(scores), "|", flush=True)


def print_speeds() -> None:
    print("| Game | `obs` | Single env |", " | ".join(f"{n:,} games" for n in BATCHES), "|")
    print("|---|---|" + "--:|" * (1 + len(BATCHES)))
    rates = {}
    for name, observations in CASES.items():
        for obs in observations:
            row = [single_rate(GAMES[name].id, obs=obs)]
            row += [vector_rate(GAMES[name].id, n, obs=obs) for n in BATCHES]
            rates[name, obs] = row
            print(f"| {name} | `{obs}` |", " | ".join(f"{r:,.0f}" for r in row), "|", flush=True)

    print(f"\nSnake `features` at 200 food, 128 games: {long_snake_rate(128, 200):,.0f}")
    peer = single_rate("flappy_bird_gymnasium:FlappyBird-v0", use_lidar=False)
    single, *_, vector = rates["FlappyBird", "features"]
    print(
        f"flappy-bird-gymnasium without lidar: {peer:,.0f}. Ours is {single / peer:.1f}x that as a"
        f" single env, and {vector / peer:.0f}x as a vector env of {BATCHES[-1]:,}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baselines", action="store_true", help="print baseline scores instead")
    print_baselines() if parser.parse_args().baselines else print_speeds()
