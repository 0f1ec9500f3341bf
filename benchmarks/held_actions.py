"""What one held action scores, on the actions of each shipped minigame agent, in the simulator.

    python benchmarks/held_actions.py

Every command is tried on a few episodes, at every fourth pixel each way. With orders by unit, all
units hold the same order. The best then plays 100 other episodes. An agent has learned something
only if it beats that score, and random play's.
"""

from typing import Any

import numpy as np

import sc2agent
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.settings import Settings
from sc2agent.starcraft.minigames import MINIGAMES

TRIES, EPISODES, STRIDE = 3, 100, 4


def held_scores(settings: Settings, actions: Any, seeds: Any) -> Any:
    """Each action on its own seed's episode. One that is not legal does nothing."""
    games, active = make_games(settings, len(actions)), np.ones(len(actions), bool)
    games.reset(active, seeds.tolist())
    held = np.add.outer(actions, np.zeros(games.action_space.shape, np.int64))
    while active.any():
        outcome = games.step(held, active)
        active = active & ~(outcome.terminated | outcome.truncated)
    return games.scores()


def candidates(games: Any) -> dict[int, str]:
    if games.units:
        starts, orders = games.action_space.starts, range(len(games.action_space.weights))
        return {i: games.action_names[np.searchsorted(starts, i, "right") - 1] for i in orders}
    found, known = {}, games.action_set
    for command, start, side in zip(known.commands, known.starts, known.sides, strict=True):
        steps = np.arange(STRIDE // 2, side, STRIDE) if command.is_spatial else np.zeros(1, int)
        found |= dict.fromkeys((start + np.add.outer(side * steps, steps)).flat, command.name)
    return found


def main() -> None:
    print("| Map | Interface | Best action to hold | Score |\n|---|---|---|--:|")
    for name in MINIGAMES:
        for interface in ("screen", "units"):
            settings = sc2agent.load(env=name, env_option={"interface": interface}).settings
            names = candidates(make_games(settings, 1))
            actions, seeds = np.array([*names]), EPISODES + np.tile(np.arange(TRIES), len(names))
            tried = held_scores(settings, actions.repeat(TRIES), seeds)
            best = actions[tried.reshape(-1, TRIES).mean(axis=1).argmax()]
            score = held_scores(settings, np.full(EPISODES, best), np.arange(EPISODES)).mean()
            print(f"| {name} | {interface} | `{names[best]}` | {score:,.1f} |", flush=True)


if __name__ == "__main__":
    main()
