"""What each minigame recipe's action set scores with no learning, in the simulator.

    python benchmarks/held_actions.py

Each action in turn is held for 100 whole episodes, and the best mean is printed. An aimed action
is a small script, so a trained agent has shown something only by beating that.
"""

import numpy as np

import sc2agent
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.minigames import MINIGAMES

EPISODES = 100


def held_score(games: Minigames, action: int) -> float:
    active = np.ones(EPISODES, bool)
    games.reset(active, range(EPISODES))
    while active.any():
        outcome = games.step(np.full(EPISODES, action), active)
        active = active & ~(outcome.terminated | outcome.truncated)
    return float(games.scores().mean())


def main() -> None:
    print("| Map | Best action to hold | Score |\n|---|---|--:|")
    for name in MINIGAMES:
        settings = sc2agent.train(env=name, dry_run=True)
        games = Minigames(name, EPISODES, **settings.env_option)
        if not games.spatial_commands:
            scores = {each: held_score(games, i) for i, each in enumerate(games.action_names)}
            best = max(scores, key=scores.__getitem__)
            print(f"| {name} | `{best}` | {scores[best]:,.1f} |", flush=True)


if __name__ == "__main__":
    main()
