"""Trains with the documented commands, and prints the rows of docs/results.md.

    python benchmarks/scores.py [--keep=DIR] [--seeds=1,2,3] [NAME ...]

Each run is a process of its own, timed from start to exit. Its best agent then plays 100 episodes
that neither training nor its evaluations saw, and so does random play on the same actions.
`--keep` saves what it takes to play each agent, as sc2agent/presets/agents holds it.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sc2agent.experiment import results
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.layering import stored_settings
from sc2agent.experiment.scoring import play
from sc2agent.starcraft.minigames import MINIGAMES

ROOT = Path(__file__).resolve().parent.parent
THREE_SEEDS, ONE_SEED = (1, 2, 3), (1,)
TEST_SEED = 7  # Recipes were compared on the episodes of seed 0.
BY_UNIT = "--env_option=interface=units --algorithm=ppo"
NO_AIMS = "--env_option=actions=spatial"
BY_BUILDER = "--env=MoveToBeacon --algorithm=ppo --num_envs=32 --nb_epochs=2"
SMALL_SNAKE = "--env=Snake --env_option=size=10 --algorithm=ppo"
GENTLY = "--learning_rate=7e-4 --entropy_bonus=0.003"
BY_CLICK = "--algorithm=ppo"
WITH_AIMS = ("CollectMineralShards", "FindAndDefeatZerglings", "BuildMarines")


def steps(count: float) -> str:
    return f"--nb_steps={count:.0f} --learning_rate_steps={count:.0f}"


CASES = {
    "beacon": ("--flagfile=flags.cfg", (1, 2, 3, 4, 5)),
    "beacon-long": ("--preset=beacon-long", THREE_SEEDS),
    **{name: (f"--env={name}", ONE_SEED) for name in WITH_AIMS},
    **{f"{name}-units": (f"--env={name} {BY_UNIT}", ONE_SEED) for name in MINIGAMES},
    **{f"{name}-screen": (f"--env={name} {BY_CLICK}", ONE_SEED) for name in MINIGAMES},
    **{f"{name}-dqn": (f"--env={name} {NO_AIMS}", ONE_SEED) for name in MINIGAMES},
    "beacon-dense": (
        f"{BY_BUILDER} --model=dense {GENTLY} {steps(1.2e6)}",
        ONE_SEED,
    ),
    "beacon-cnn": (f"{BY_BUILDER} --model=cnn", ONE_SEED),
    "beacon-cnn_lstm": (
        f"{BY_BUILDER} --model=cnn_lstm --sequence_length=4 {GENTLY} {steps(7e5)}",
        ONE_SEED,
    ),
    "hallucinice-cnn_lstm": (
        f"--env=HallucinIce {NO_AIMS} --model=cnn_lstm --sequence_length=4 --burn_in=1",
        ONE_SEED,
    ),
    "snake": ("--env=Snake", THREE_SEEDS),
    "snake-long": ("--preset=snake-long", ONE_SEED),
    "snake-small": ("--env=Snake --env_option=size=10", ONE_SEED),
    "flappy": ("--env=FlappyBird", THREE_SEEDS),
    "jet": ("--env=Jet", THREE_SEEDS),
    "snake-grid": (f"{SMALL_SNAKE} --env_option=obs=grid", ONE_SEED),
    "snake-pixels": (f"{SMALL_SNAKE} --env_option=obs=pixels", ONE_SEED),
    "flappy-pixels": ("--preset=flappy-pixels", ONE_SEED),
    "jet-classic": ("--env=Jet --env_option=obs=classic", ONE_SEED),
    "kiting": (f"--env=Kiting {BY_UNIT}", ONE_SEED),
    "minatar": ("--env=MinAtar/Breakout-v1 --max_seconds=300", ONE_SEED),
    "minigrid": ("--env=MiniGrid-DoorKey-5x5-v0 --max_seconds=180", ONE_SEED),
    "snake-article": ("--preset=snake-article", ONE_SEED),
    "jet-article": ("--preset=jet-article", ONE_SEED),
    "flappy-article": ("--preset=flappy-article --nb_steps=200000", ONE_SEED),
    "cartpole": ("--env=CartPole-v1 --hidden_units=64,64", THREE_SEEDS),
    "lander": ("--env=LunarLander-v3", ONE_SEED),
}


def measure(flags: str, seed: int, keep: Path | None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch, "run"))
        command, run = [sys.executable, "-m", "sc2agent"], f"--run_dir={folder.path}"
        words = flags.replace("flags.cfg", str(ROOT / "flags.cfg")).split()
        options = {"cwd": scratch, "text": True}
        began = time.perf_counter()
        subprocess.run(
            [*command, "train", *words, f"--seed={seed}", run], stdout=sys.stderr, check=True,
            **options,
        )  # fmt: skip
        seconds = time.perf_counter() - began
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
            for path in (folder.marker, folder.flags, folder.best):
                shutil.copy(path, keep)
        result = json.loads(
            subprocess.check_output(
                [*command, "test", run, "--json", f"--seed={TEST_SEED}"], **options
            )
        )
        settings, nb_steps = stored_settings(folder), results.read(folder).step
    random = play("random", make_games(settings, 100), settings, 100, TEST_SEED)
    cells = (
        f"`{flags}`", seed, f"{result['mean']:,.2f} ± {result['std']:,.2f}",
        f"{max(result['scores']):,.0f}", result["capped"],
        f"{random.mean:,.1f}", f"{nb_steps:,}", f"{seconds:.0f}",
    )  # fmt: skip
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--seeds", type=lambda text: [int(seed) for seed in text.split(",")])
    arguments = parser.parse_args()
    print("| `sc2agent train` with | Seed | Score | Best | Capped | Random | Steps | Seconds |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in arguments.names:
        flags, seeds = CASES[name]
        for seed in arguments.seeds or seeds:
            keep = arguments.keep and arguments.keep / f"{name}-{seed}"
            print(measure(flags, seed, keep), flush=True)


if __name__ == "__main__":
    main()
