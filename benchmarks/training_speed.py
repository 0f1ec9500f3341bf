"""Training steps a second of every builder, kind of observation and engine, by both interfaces.

    python benchmarks/training_speed.py [NAME ...]

Each case trains the agent of its `sc2agent train` flags in four ways: by the command and by
`agent.fit` on a Gymnasium environment, with one game and with the usual number. The steps per
update stay the same. Compiling and evaluations are left out, and the simulator stands in for
StarCraft II. All of it takes about 3 minutes on two cores.
"""

import argparse
import io
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium

import sc2agent
from sc2agent import api, cli
from sc2agent.core.from_gymnasium import as_games
from sc2agent.experiment import framework, layering
from sc2agent.experiment.environments import BUILT_IN_IDS, MINIGAME_IDS
from sc2agent.experiment.flagfiles import Assignment
from sc2agent.experiment.settings import Settings
from sc2agent.starcraft.game.repair import repair_pysc2

_COMPACT = "--env=MoveToBeacon --env_option=actions=compact"
CASES = {
    "cartpole": "--env=CartPole-v1",
    "booleans": "--env=Snake --env_option=obs=classic",
    "features": "--env=Snake",
    "grid": "--env=Snake --env_option=obs=grid --env_option=size=10",
    "pixels": "--env=FlappyBird --env_option=obs=pixels",
    "dense": f"{_COMPACT} --model=dense",
    "cnn": f"{_COMPACT} --model=cnn",
    "cnn_lstm": f"{_COMPACT} --model=cnn_lstm",
    "fully_conv": "--env=MoveToBeacon --model=fully_conv",
    "pysc2": "--env=MoveToBeacon --model=fully_conv --engine=pysc2",
}
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
_WARM_UPDATES = 3


class Finished(Exception):
    pass


class Stopwatch(sc2agent.Callback):
    """Times whole rounds of steps and an update, and then ends the run."""

    def __init__(self, seconds: float, clock: Callable[[], float]) -> None:
        self._seconds, self._clock, self._updates = seconds, clock, _WARM_UPDATES - 1
        self._start: tuple[float, int] | None = None
        self.speed = 0.0

    def on_progress(self) -> None:
        if (updates := self.model.learner.nb_updates) <= self._updates:
            return
        self._updates, now = updates, self._clock()
        began, step = self._start = self._start or (now, self.model.step)
        if now - began >= self._seconds:
            self.speed = (self.model.step - step) / (now - began)
            raise Finished


def resolve(words: list[str]) -> Settings:
    given = [Assignment(*word.removeprefix("--").split("=", 1)) for word in words]
    return layering.new_settings({}, layering.parse(given))[0]


def by_command(words: list[str], stopwatch: Stopwatch) -> None:
    timed = partial(api.train, callbacks=[stopwatch])
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(api, "train", timed),
        redirect_stdout(io.StringIO()),
    ):
        raise SystemExit(cli.main(["train", *words, f"--run_dir={folder}/run"]))


def by_python(words: list[str], stopwatch: Stopwatch) -> None:
    from sc2agent.experiment.build import agent_to_train

    settings = resolve(words)
    env_id = BUILT_IN_IDS.get(settings.env, settings.env)
    options = settings.env_option | (
        {"engine": settings.engine} if settings.env in MINIGAME_IDS else {}
    )
    env: Any = (
        gymnasium.make_vec(env_id, settings.num_envs, **options)
        if settings.num_envs > 1
        else gymnasium.make(env_id, **options)
    )
    with closing(env):
        agent = agent_to_train(settings, getattr(env.unwrapped, "games", None) or as_games(env))
        agent.fit(env, settings.nb_steps, callbacks=[stopwatch], verbose=0)


def measure(flags: str, seconds: float, clock: Callable[[], float]) -> str:
    usual, speeds = resolve(flags.split()), []
    for games in (1, usual.num_envs):
        words = [
            *flags.split(), f"--num_envs={games}", f"--nb_steps_warmup={32 * games}",
            "--anneal_steps=1", "--eval_interval=0", "--eval_episodes=1", "--nb_steps=1000000000",
        ]  # fmt: skip
        for train in (by_command, by_python):
            stopwatch = Stopwatch(seconds, clock)
            with suppress(Finished):
                train(words, stopwatch)
            speeds.append(f"{stopwatch.speed:,.0f}")
    cells = (f"`{flags}`", usual.train_interval, *speeds[:2], usual.num_envs, *speeds[2:])
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--seconds", type=float, default=1.0, help="timed in each run")
    parser.add_argument("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine")
    options = parser.parse_args()
    if unknown := set(options.names) - set(CASES):
        parser.error(f"There is no case {unknown.pop()!r}. Pick from {', '.join(CASES)}.")

    framework.load_quietly()
    repair_pysc2()
    from sc2agent.starcraft.server.stand_in import create_stand_in

    print(
        "| `sc2agent train` with | Steps per update | One game: command | Python "
        "| Games | Many games: command | Python |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SC2PATH"] = str(create_stand_in(Path(folder) / "StarCraftII").root)
        for name in options.names or CASES:
            print(measure(CASES[name], options.seconds, CLOCKS[options.clock]), flush=True)


if __name__ == "__main__":
    main()
