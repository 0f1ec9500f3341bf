"""Memory, open files and speed over twenty times the replay's capacity; and the cost of frames.

python benchmarks/soak.py [frames] [saving] [default] [tenfold] [endless]

Each soak is a real `sc2agent train`, watched from outside. A lap is one capacity's worth of steps.
The first lap fills the replay, and the twenty after it are compared with the second.
"""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import psutil
from kill_and_resume import read_events

from sc2agent import SequentialMemory
from sc2agent.core import files
from sc2agent.core.checkpoints import read_checkpoint
from sc2agent.core.step import Step
from sc2agent.experiment.folder import RunFolder

_LAPS = 21
_HEADER = (
    "| Soak | Replay | MB, lap 2 | MB, lap 21 | Largest change | Open files | "
    f"Steps per CPU second, laps 2-6 | Laps 17-21 |\n{'|---' * 8}|"
)
_FLAPPY = "--env=FlappyBird --env_option=obs=features --env_option=max_pipes=5 --batch_size=64"
# Many games per network call and per update, so that 21 million steps take under a minute.
SOAKS = {
    "default": (100_000, f"{_FLAPPY} --num_envs=256 --train_interval=256 --prioritized_replay"),
    "tenfold": (1_000_000, f"{_FLAPPY} --num_envs=1024 --train_interval=1024"),
    "endless": (
        2_000,
        "--env=soak:Endless --num_envs=1 --nb_max_episode_steps=0 --train_interval=16 "
        "--batch_size=16",
    ),
}


class Endless(gymnasium.Env[Any, Any]):
    """The first one made, which trains, has one endless episode. Those that evaluate end."""

    observation_space = gymnasium.spaces.Box(0, 255, (32, 32), np.uint8)
    action_space = gymnasium.spaces.Discrete(2)
    made = 0

    def __init__(self) -> None:
        self._ends, Endless.made = Endless.made > 0, Endless.made + 1

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        super().reset(**options)
        return self.step(0)[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        frame = self.np_random.integers(256, size=(32, 32), dtype=np.uint8)
        return frame, float(action), self._ends, False, {}


def soak(name: str, folder: RunFolder) -> str:
    capacity, flags = SOAKS[name]
    flags += (
        f" --model=dense --hidden_units=32 --n_step=3 --nb_steps_warmup=1000 --eval_episodes=2"
        f" --target_score= --memory_limit={capacity} --log_interval={capacity}"
        f" --eval_interval={capacity} --anneal_steps={capacity // 2} --nb_steps={_LAPS * capacity}"
        f" --checkpoint_interval={capacity}"
    )
    times, memory, open_files, cpu, _ = _watch(flags, folder).T
    lap_ends = [
        event.wall_time
        for event in read_events(folder.tensorboard)
        if any(value.tag == "train/steps_per_second" for value in event.summary.value)
    ][:_LAPS]
    lap_of = np.searchsorted(lap_ends, times)
    levels, counts = (
        np.array([np.median(series[lap_of == lap]) for lap in range(1, _LAPS)])
        for series in (memory, open_files)
    )
    # By CPU time, which other programs on the machine disturb less.
    speeds = capacity / np.diff(np.interp(lap_ends, times, cpu))
    return (
        f"| {name} | {capacity:,} | {levels[0] / 1e6:,.0f} | {levels[-1] / 1e6:,.0f} | "
        f"{np.abs(levels / levels[0] - 1).max():.1%} | {counts.min():.0f} to {counts.max():.0f} | "
        f"{np.median(speeds[:5]):,.0f} | {np.median(speeds[-5:]):,.0f} |"
    )


def saving(folder: RunFolder) -> None:
    """The main job with its default checkpoints, for long enough to include a periodic one."""
    times, *_, is_saving = _watch(
        "--env=MoveToBeacon --nb_steps=1e9 --target_score= --max_seconds=75", folder
    ).T
    spent, whole = np.diff(times) @ is_saving[1:], times[-1] - times[0]
    print(f"MoveToBeacon: {spent:.2f} s of {whole:.0f} s spent saving, or {spent / whole:.1%}")


def _watch(flags: str, folder: RunFolder) -> Any:
    """Rows of time, resident bytes, open files, CPU seconds, and whether it is saving."""
    command = [
        sys.executable,
        "-m",
        "sc2agent",
        "train",
        f"--run_dir={folder.path}",
        *flags.split(),
    ]
    process = psutil.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.DEVNULL)
    rows = []
    while process.poll() is None:
        with process.oneshot():
            usage = process.memory_info().rss, process.num_fds(), sum(process.cpu_times()[:2])
        rows.append((time.time(), *usage, any(folder.path.rglob(".partial-*"))))
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"Training ended with status {process.returncode}.")
    return np.array(rows)


def _peak_growth(path: Path, filling: bool) -> float:
    """Of a fresh process, in GB: filling a replay and saving it, or else loading it."""
    memory, rng = SequentialMemory(100_000, window_length=4), np.random.default_rng(0)
    before, ones = psutil.Process().memory_info().rss, np.ones(10, bool)
    if filling:
        for age in range(11_000):
            frames = rng.integers(256, size=(10, 84, 84), dtype=np.uint8)
            memory.add_step(
                Step(frames, None, ones * age, ones, ones, None, None, ones, ones, ~ones)
            )
        with path.open("wb") as file:
            files.write_state(file, memory.get_state())
    else:
        memory.set_state(read_checkpoint(path))
    assert memory.nb_entries == 100_000
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before) / 1e9


def frames(path: Path) -> None:
    for label, filling in (("filled and saved", True), ("loaded again", False)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            growth = fresh.submit(_peak_growth, path, filling).result()
        print(f"100,000 frames of 84x84, window 4, {label}: {growth:.3f} GB at the peak")


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["frames", "saving", *SOAKS]
    if unknown := set(chosen) - {"frames", "saving", *SOAKS}:
        sys.exit(f"Unknown: {', '.join(unknown)}.\n{__doc__}")
    with tempfile.TemporaryDirectory() as scratch:
        if "frames" in chosen:
            frames(Path(scratch, "replay.npz"))
        if "saving" in chosen:
            saving(RunFolder(Path(scratch, "saving")))
        if soaks := [name for name in chosen if name in SOAKS]:
            print(_HEADER)
        for name in soaks:
            print(soak(name, RunFolder(Path(scratch, name))), flush=True)
