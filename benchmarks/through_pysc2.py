"""Plays each shipped minigame agent directly, and through PySC2 against the simulator's stand-in.

    python benchmarks/through_pysc2.py [SEED]

Both play the same episode, so the scores should be equal.
"""

import os
import sys
import tempfile
from pathlib import Path

import sc2agent
from sc2agent.starcraft.minigames import MINIGAMES
from sc2agent.starcraft.server.stand_in import create_stand_in


def main() -> int:
    seed, differing = int(sys.argv[1]) if sys.argv[1:] else 0, 0
    with tempfile.TemporaryDirectory() as folder:
        create_stand_in(Path(folder))
        os.environ["SC2PATH"] = folder
        for name in MINIGAMES:
            for interface in ("screen", "units"):
                task = {"env": name, "env_option": {"interface": interface}}
                players = (sc2agent.load(**task, engine=engine) for engine in ("sim", "pysc2"))
                direct, routed = (each.test(1, seed).mean for each in players)
                differing += direct != routed
                print(f"{name}, {interface}: {direct} directly, {routed} through PySC2", flush=True)
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
