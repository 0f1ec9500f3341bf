"""Trains with the documented commands, and prints the rows of docs/results.md.

    python benchmarks/scores.py [NAME ...]

Each run is a process of its own with an empty Numba cache, timed from start to exit. Its best
agent then plays 100 episodes that neither training nor its evaluations saw. Run nothing else
meanwhile. All of it takes about 40 minutes on two cores.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sc2agent.starcraft.minigames import MINIGAMES

ROOT = Path(__file__).resolve().parent.parent
THREE_SEEDS, ONE_SEED = (1, 2, 3), (1,)
CASES = {
    "beacon": ("--flagfile=flags.cfg", THREE_SEEDS),
    "beacon-lstm": ("--flagfile=flags.cfg --model=cnn_lstm", ONE_SEED),
    "beacon-dense": ("--flagfile=flags.cfg --model=dense", ONE_SEED),
    "cartpole": ("--env=CartPole-v1", THREE_SEEDS),
    "snake": ("--env=Snake", THREE_SEEDS),
    "snake-small": ("--env=Snake --env_option=size=10", ONE_SEED),
    "snake-article": ("--preset=snake-article", ONE_SEED),
    "flappy": ("--env=FlappyBird", THREE_SEEDS),
    "jet": ("--env=Jet", THREE_SEEDS),
    "jet-article": ("--preset=jet-article", ONE_SEED),
    "flappy-article": ("--preset=flappy-article --max_seconds=180", ONE_SEED),
    "snake-pixels": (
        "--env=Snake --env_option=size=10 --env_option=obs=pixels --env_option=width=20 "
        "--env_option=height=20 --max_seconds=90",
        ONE_SEED,
    ),
} | {
    name: (f"--env={name} --max_seconds=90", ONE_SEED)
    for name in MINIGAMES
    if name != "MoveToBeacon"
}


def measure(flags: str, seed: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        command, run = [sys.executable, "-m", "sc2agent"], f"--run_dir={scratch}/run"
        words = flags.replace("flags.cfg", str(ROOT / "flags.cfg")).split()
        options = {"cwd": scratch, "env": os.environ | {"NUMBA_CACHE_DIR": scratch}, "text": True}
        began = time.perf_counter()
        with subprocess.Popen(
            [*command, "train", *words, f"--seed={seed}", run], stdout=subprocess.PIPE, **options
        ) as training:
            log = training.stdout.read()
            _, status, usage = os.wait4(training.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            sys.exit(f"{flags} failed:\n{log}")
        print(log, file=sys.stderr)
        result = json.loads(subprocess.check_output([*command, "test", run, "--json"], **options))
    steps = max(int(step.replace(",", "")) for step in re.findall(r"step ([\d,]*\d)", log))
    cells = (
        f"`{flags}`", seed, f"{result['mean']:,.2f} ± {result['std']:,.2f}",
        f"{max(result['scores']):,.0f}", result["capped"], f"{steps:,}", f"{seconds:.0f}",
        f"{usage.ru_maxrss / 1e6:.2f}",
    )  # fmt: skip
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    print("| `sc2agent train` with | Seed | Score | Best | Capped | Steps | Seconds | Peak GB |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or CASES:
        flags, seeds = CASES[name]
        for seed in seeds:
            print(measure(flags, seed), flush=True)
