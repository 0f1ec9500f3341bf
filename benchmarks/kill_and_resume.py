"""Kills runs with SIGKILL, repeats their command, and compares them with uninterrupted twins.

python benchmarks/kill_and_resume.py [--runs=50] [--kills=1]
"""

import argparse
import gc
import hashlib
import importlib
import io
import itertools
import multiprocessing
import os
import random
import signal
import struct
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from tensorboard.compat.proto.event_pb2 import Event

from sc2agent.cli import main
from sc2agent.core.checkpoints import list_checkpoints, read_checkpoint
from sc2agent.experiment import recipes
from sc2agent.experiment.folder import RunFolder

_STEPS = 1600
_COMMON = (
    f"--nb_steps={_STEPS} --num_envs=4 --nb_steps_warmup=100 --train_interval=16 --batch_size=16 "
    "--memory_limit=600 --anneal_steps=1000 --learning_rate_steps=1000 --hidden_units=16 "
    "--checkpoint_interval=250 --eval_interval=600 --eval_episodes=2 --log_interval=100"
)
SCENARIOS = {
    "Snake": "--env=Snake --env_option=size=6 --model=dense --dropout=0.1 --window_length=2 "
    "--n_step=1 --noprioritized_replay --target_model_update=300",
    "FlappyBird, prioritized 3-step": "--env=FlappyBird --model=dense --n_step=3 "
    "--prioritized_replay --priority_beta_steps=1000 --env_option=max_pipes=3",
    "MoveToBeacon, cnn_lstm": "--env=MoveToBeacon --env_option=actions=compact "
    "--env_option=screen=16 --env_option=step_mul=32 --model=cnn_lstm --conv_layers=4x4/4 "
    "--lstm_units=8 --sequence_length=2 --burn_in=1 --n_step=1 --max_hold=4",
}
MOMENTS = ("in a save", "between saves", "in a save", "between saves", "at the start")


def fingerprint(path: Path) -> dict[str, Any]:
    """All that must be the same in a run and its twin."""
    folder = RunFolder(path)
    state = read_checkpoint(list_checkpoints(folder.checkpoints)[-1])["loop"]
    return {
        **{f"agent {name}": _digest(part) for name, part in state["agent"].items()},
        "games": _digest(state["driver"]),
        "episodes.csv": folder.episodes.read_text(encoding="utf-8"),
        "model.keras": _digest(_weights(folder.latest)),
        "best.keras": _digest(_weights(folder.best)),
        "curves": [
            (step, tag, value)
            for step, tag, value in read_curves(folder.tensorboard)
            if tag != "train/steps_per_second"
        ],
    }


def read_curves(folder: Path) -> Iterator[tuple[int, str, float]]:
    """Step, tag and value of each point, in the order written."""
    for event in read_events(folder):
        yield from ((event.step, value.tag, value.simple_value) for value in event.summary.value)


def read_events(folder: Path) -> Iterator[Any]:
    """TensorBoard's own reader would start TensorFlow, after which a process cannot fork."""
    for path in sorted(folder.iterdir()):
        file = io.BytesIO(path.read_bytes())
        while header := file.read(12):
            length, _ = struct.unpack("<QI", header)
            yield Event.FromString(file.read(length + 4)[:length])


def _weights(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        packed = io.BytesIO(archive.read("model.weights.h5"))
    with h5py.File(packed) as file:
        names: list[str] = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}


def _digest(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _digest(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_digest(part) for part in value]
    return hashlib.sha256(value.tobytes()).hexdigest() if isinstance(value, np.ndarray) else value


def _train(arguments: list[str]) -> None:
    sys.stdout = sys.stderr = io.StringIO()
    if status := main(["train", *arguments]):
        print(sys.stdout.getvalue(), file=sys.__stderr__)
    sys.exit(status)


def _start(arguments: list[str]) -> Any:
    process = multiprocessing.get_context("fork").Process(target=_train, args=(arguments,))
    process.start()
    return process


def _warm_up() -> None:
    """Loads what every run needs, and computes nothing in TensorFlow, so that forking is safe."""
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    importlib.import_module("sc2agent.experiment.train")
    for flags in SCENARIOS.values():
        game = [flag for flag in flags.split() if flag.startswith("--env")]
        with redirect_stdout(io.StringIO()):
            main(["test", *game, "--agent=random", "--nb_episodes=2"])
    gc.freeze()


def _finish(arguments: list[str]) -> None:
    (process := _start(arguments)).join()
    if process.exitcode:
        raise SystemExit(f"Training ended with status {process.exitcode}: {' '.join(arguments)}")


def _kill(arguments: list[str], folder: RunFolder, moment: str, step: int, delay: float) -> str:
    """Kills once `step` is saved. Returns where the kill fell, or nothing if it came too late."""

    def is_saving() -> bool:
        return any(folder.checkpoints.glob(".partial-*"))

    def wait_for(condition: Any, pause: float) -> None:
        while process.is_alive() and not condition():
            time.sleep(pause)

    before, process = folder.saved_step(), _start(arguments)
    if moment != "at the start":
        wait_for(lambda: (folder.saved_step() or 0) >= max(step, (before or 0) + 1), 0.02)
    if moment == "in a save":
        wait_for(is_saving, 0.001)
    time.sleep(delay * {"in a save": 0.003, "between saves": 0.1, "at the start": 1}[moment])
    if process.is_alive():
        os.kill(process.pid, signal.SIGKILL)
    process.join()
    if process.exitcode != -signal.SIGKILL:
        return ""
    if folder.saved_step() == before:
        return "at the start"
    return "in a save" if is_saving() else "between saves"


def compare(root: Path, runs: int, kills: int, seed: int) -> int:
    """Returns how many killed runs differ from their twins."""
    rng, moments = random.Random(seed), itertools.cycle(MOMENTS)
    twins: dict[tuple[str, int], dict[str, Any]] = {}
    tallies = {name: Counter[str]() for name in SCENARIOS}
    done = 0
    for attempt in itertools.count():
        if done == runs:
            break
        name, run_seed = list(SCENARIOS)[done % len(SCENARIOS)], done // 25
        flags = [*_COMMON.split(), *SCENARIOS[name].split(), f"--seed={run_seed}"]
        if (name, run_seed) not in twins:
            _finish([*flags, f"--run_dir={root / f'twin-{attempt}'}"])
            twins[name, run_seed] = fingerprint(root / f"twin-{attempt}")
        folder = RunFolder(root / f"killed-{attempt}")
        flags.append(f"--run_dir={folder.path}")
        steps = sorted(rng.randrange(_STEPS * 9 // 10) for _ in range(kills))
        fell = [_kill(flags, folder, next(moments), step, rng.random()) for step in steps]
        if not any(fell):
            continue
        _finish(flags)
        found, twin = fingerprint(folder.path), twins[name, run_seed]
        if unlike := [key for key in twin if found[key] != twin[key]]:
            print(f"{name}, killed {fell} after steps {steps}, differs in: {', '.join(unlike)}")
        tallies[name].update(["runs", *fell] + ["identical"] * (not unlike))
        done += 1
    columns = ("runs", "at the start", "between saves", "in a save", "identical")
    print(f"| Scenario | {' | '.join(columns)} |\n{'|---' * (1 + len(columns))}|")
    for name, tally in tallies.items():
        print(f"| {name} | {' | '.join(str(tally[column]) for column in columns)} |")
    return sum(tally["runs"] - tally["identical"] for tally in tallies.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--kills", type=int, default=1, help="per run")
    parser.add_argument("--seed", type=int, default=0, help="picks the moments")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        recipes.PRESETS = Path(scratch)  # none, so that tuning does not change these runs
        _warm_up()
        sys.exit(bool(compare(Path(scratch), options.runs, options.kills, options.seed)))
