"""Launching the jobs in turn, and deciding how long each may run."""

import argparse
import dataclasses
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import medians
from plan import CONTENDERS, GAMES, MODERN_PEERS, WORKLOADS, ZOO, Job
from tables import median_of, times_of

import sc2agent
from sc2agent.experiment.settings import Settings

Result = dict[str, Any]
_TORCH_THREADS = (1, 2)


class JobFailed(Exception):
    pass


def _launch(job: Job, python: str) -> Result:
    backend = CONTENDERS[job.contender].backend
    environment = os.environ | ({"KERAS_BACKEND": backend} if backend else {})
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "result.json"
        command = [python, str(Path(__file__).with_name("worker.py")), str(output)]
        job.launched = time.time()
        done = subprocess.run(
            command, input=pickle.dumps(job), capture_output=True, env=environment, cwd=scratch
        )
        if done.returncode:
            raise JobFailed(done.stderr.decode(errors="replace")[-3000:])
        return json.loads(output.read_text())


def race_settings(game: str) -> Settings:
    """What `sc2agent train --env=GAME` would use."""
    settings = sc2agent.train(env=game, dry_run=True, **GAMES[game].changes)
    if settings.window_length > 1 or settings.processor or settings.model not in ("auto", "dense"):
        sys.exit(f"The settings of {game} must give single observations to the dense model.")
    return settings


class Session:
    """Fills `results`, and calls `save` after each run."""

    def __init__(self, options: argparse.Namespace, results: Result, save: Callable[[], None]):
        self._options, self._results, self._save = options, results, save
        self._warm: set[str] = set()

    def _launch(self, job: Job) -> Result:
        peer_python = str(Path(self._options.peer_python).absolute())
        result = _launch(job, peer_python if job.contender in MODERN_PEERS else sys.executable)
        self._results.setdefault("versions", {}).update(result.pop("versions"))
        return result

    def time_work(self, workload: str, name: str) -> None:
        options, settings = self._options, WORKLOADS[workload].settings
        row = self._results["work"].setdefault(workload, {})
        if (settings.num_envs > 1 and name == "keras-rl2") or (options.resume and name in row):
            return
        trials = []
        for threads in _TORCH_THREADS if name == "sb3" else (1,):
            job = Job(name, settings, options.stretch, options.clock, False, torch_threads=threads)
            trials.append(self._launch(job) | ({"torch_threads": threads} if name == "sb3" else {}))
        self._warm.add(name)
        best = max(trials, key=lambda trial: trial["speed"])
        if (
            abs(best["updates"] - best["steps"] / settings.train_interval)
            > 1 + best["updates"] / 50
        ):
            raise JobFailed(f"{best['updates']} updates in {best['steps']} steps is other work.")
        others = {other: row[other]["parameters"] for other in row if other != name}
        if set(others.values()) - {best["parameters"]}:
            raise JobFailed(f"The network has {best['parameters']} weights, against {others}.")
        row[name] = best
        self._save()
        print(f"{workload}, {name}: {best['speed']:,.1f} steps a second", flush=True)

    def race(self, game: str, name: str, recipe: str) -> None:
        """All of our seeds, or as much of a peer's as can change the result."""
        options, contender = self._options, CONTENDERS[name]
        settings, train_freq = race_settings(game), 0
        if recipe == "zoo":
            settings, train_freq = ZOO[game]
        threads = self._results["work"].get("vector", {}).get("sb3", {}).get("torch_threads", 1)
        row, entry = self._results["races"].setdefault(game, {}), f"{name}/{recipe}"
        earlier = row.pop(entry, []) if options.resume else []
        row.pop(entry, None)
        longest = options.max_seconds if contender.backend else self._peer_limit(row, recipe)
        runs: list[Result] = []
        for index in range(options.seeds):
            limit: float | None = longest
            if not contender.backend:
                limit = medians.next_limit(times_of(runs), options.seeds, longest)
            run = earlier[index] if index < len(earlier) else None
            if limit is not None and not (run and (run["reached"] or run["seconds"] >= limit)):
                seeded = dataclasses.replace(settings, seed=index + 1)
                job = Job(name, seeded, limit, options.clock, True, train_freq, threads)
                self._warm_up(job)
                run = self._launch(job)
                print(
                    f"{game}, {entry}, seed {index + 1}: {'' if run['reached'] else '>'}"
                    f"{run['seconds']:.1f} s, {run['steps']:,} steps; start-up "
                    f"{run['start_up']:.1f} s, evaluations {run['evaluation_seconds']:.1f} s",
                    flush=True,
                )
            if run is None:
                break
            runs.append(run | {"nb_seeds": options.seeds})
            row[entry] = runs + earlier[len(runs) :]
            self._save()

    def _peer_limit(self, row: Result, recipe: str) -> float:
        """A multiple of our median, or less if another peer did better with the same recipe."""
        limits, ours = [], []
        for entry, runs in row.items():
            contender, median = CONTENDERS[entry.partition("/")[0]], median_of(runs)
            if contender.backend:
                ours.append(median.seconds * (self._options.stop_at if median.reached else 1))
            elif not contender.backend and median.reached and entry.endswith(f"/{recipe}"):
                limits.append(median.seconds)
        return min(limits + (ours or [self._options.max_seconds]))

    def _warm_up(self, job: Job) -> None:
        """An untimed run to the first update fills the caches of Numba, Python and the disk."""
        needs = {job.contender, job.settings.env}
        if not needs <= self._warm:
            self._launch(dataclasses.replace(job, seconds=0))
            self._warm |= needs


def entries(game: str, names: list[str]) -> list[tuple[str, str]]:
    """The contenders and recipes of a race. We go first, since our time limits the peers'."""
    ours = [(name, "ours") for name in names if CONTENDERS[name].backend]
    recipes = ("ours", "zoo") if game in ZOO else ("ours",)
    return ours + [(name, recipe) for recipe in recipes for name in names if name in MODERN_PEERS]
