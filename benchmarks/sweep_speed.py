"""Times a sweep against the same runs by `train`, one after another, and compares their results.

python benchmarks/sweep_speed.py [--seeds=3] [--nb_steps=300000]

The sweep's time includes starting Ray and writing the report.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kill_and_resume import fingerprint

SWITCHES = ("enable_double_dqn", "enable_dueling_network")


def timed(*arguments: str) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "sc2agent", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def compare(folder: Path, nb_seeds: int, nb_steps: int) -> None:
    timed("train", "--env=Snake", "--nb_steps=1", f"--run_dir={folder}/fills-numba-cache")
    common = ["--env=Snake", f"--nb_steps={nb_steps}"]
    varied = [f"--vary={name}=true,false" for name in SWITCHES]
    swept = timed("sweep", *common, *varied, f"--seeds={nb_seeds}", f"--run_dir={folder}/sweep")
    print(f"sweep: {swept:.1f} s", flush=True)

    seconds, equal = [], []
    for *values, seed in itertools.product(*[("true", "false")] * 2, range(nb_seeds)):
        choices = [f"{name}={value}" for name, value in zip(SWITCHES, values, strict=True)]
        name = f"{'+'.join(choices)}/seed-{seed}"
        flags = [f"--{choice}" for choice in choices]
        seconds.append(
            timed("train", *common, *flags, f"--seed={seed}", f"--run_dir={folder / name}")
        )
        equal.append(fingerprint(folder / name) == fingerprint(folder / "sweep" / name))
    print(f"{len(seconds)} runs one after another: {sum(seconds):.1f} s")
    print(f"The sweep is {sum(seconds) / swept:.2f} times as fast.")
    print(f"{sum(equal)} of its {len(equal)} runs equal those of train, bit for bit.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--nb_steps", type=int, default=300_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), options.seeds, options.nb_steps)
