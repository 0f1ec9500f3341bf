"""Measures the scripted baselines under the usual rules, for the pictures that end runs.

python benchmarks/scripted_scores.py [GAME...]

It rewrites sc2agent/experiment/scripted_scores.json. Run it after changing a script or a game.
"""

import json
import sys
from contextlib import closing

from arcade_envs.flappy.rules import GAPS
from sc2agent.experiment import scripted
from sc2agent.experiment.settings import Settings
from sc2agent.starcraft.minigames import MINIGAMES

USUAL = [
    *(("Snake", {"size": size}) for size in (5, 6, 7, 8, 9, 10, 12, 15, 20)),
    *(("FlappyBird", {"difficulty": difficulty}) for difficulty in GAPS),
    ("Jet", {}),
    *((name, {}) for name in MINIGAMES),
]

if __name__ == "__main__":
    chosen = set(sys.argv[1:]) or {name for name, _ in USUAL}
    stored = json.loads(scripted.MEASURED.read_bytes())
    entries = [entry for entry in stored if entry["conditions"]["env"] not in chosen]
    for name, options in USUAL:
        if name in chosen:
            settings = Settings(env=name, env_option=options, nb_max_episode_steps=0)
            conditions = scripted.conditions_of(settings)
            with closing(scripted.make_script_games(conditions)) as games:
                entries.append(scripted.measure(conditions, games, precision=0.01))
            print(name, options, entries[-1]["mean"], flush=True)
    entries.sort(key=lambda entry: entry["conditions"]["env"])
    lines = ",\n".join(map(json.dumps, entries))
    scripted.MEASURED.write_text(f"[\n{lines}\n]\n", encoding="utf-8")
