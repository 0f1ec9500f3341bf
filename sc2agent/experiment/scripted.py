"""The scripted baseline's score, without making a run wait for it.

A good script plays episodes of tens of thousands of steps, and Numba must compile it first. So the
usual rules are measured once, by `benchmarks/scripted_scores.py`. Under other rules the script
plays while the agent trains, in a process of the lowest priority.

Play goes on for 100 to 2,000 episodes, until the mean's standard error is 1% of it, or 2% under
other rules, which get a minute of CPU at most. If that cuts it short, an arcade game shows "at
least" the score so far, and a minigame shows none. A run with a wrapper has no scripted baseline.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from arcade_envs import GAMES
from sc2agent.agent.callbacks import Callback, History
from sc2agent.core.game_batch import GameBatch
from sc2agent.experiment.comparability import game_rules
from sc2agent.experiment.environments import make_games, runs_on_kernels
from sc2agent.experiment.results import Baseline
from sc2agent.experiment.scoring import play
from sc2agent.experiment.settings import Settings
from sc2agent.starcraft.map_files import MapFile

MEASURED = Path(__file__).with_name("scripted_scores.json")
_AT_ONCE, _MOST_EPISODES = 100, 2000
_PRECISION = 0.02  # The standard error of the mean, as a share of it, at which play stops.
_MOST_CPU_SECONDS = 60
_SECONDS_OF_GRACE = 0.3
_SECONDS_BETWEEN_REPORTS = 0.2

type Conditions = dict[str, Any]
"""The fields of Settings that a script's score depends on."""


def conditions_of(settings: Settings) -> Conditions:
    """A minigame's script keeps the default layers and actions, whatever the agent has."""
    return {
        "env": settings.env,
        "env_option": game_rules(settings),
        "nb_max_episode_steps": settings.nb_max_episode_steps * settings.action_repetition,
        "nb_max_start_steps": settings.nb_max_start_steps,
    }


def look_up(conditions: Conditions) -> Baseline | None:
    """The table was measured with no limit on steps. One that no episode reached does not count."""
    limit, unlimited = conditions["nb_max_episode_steps"], conditions | {"nb_max_episode_steps": 0}
    for entry in json.loads(MEASURED.read_bytes()):
        if entry["conditions"] == unlimited and not 0 < limit < entry["longest"]:
            return Baseline(entry["mean"], nb_episodes=entry["nb_episodes"])
    return None


def make_script_games(conditions: Conditions) -> GameBatch:
    """An arcade script reads the game's state, so it gets the cheapest observation."""
    view = {"obs": "classic"} if conditions["env"] in GAMES else {}
    options = conditions["env_option"] | view
    return make_games(Settings(**conditions | {"env_option": options}), _AT_ONCE)


def measure(
    conditions: Conditions,
    games: GameBatch,
    observers: Sequence[Callback] = (),
    precision: float = _PRECISION,
) -> dict[str, Any]:
    """Plays the script until its mean is known well. Returns an entry for the table."""
    settings, history, scores = Settings(**conditions), History(), list[float]()
    for seed in range(_MOST_EPISODES // _AT_ONCE):
        played = play("scripted", games, settings, _AT_ONCE, seed, observers=[*observers, history])
        scores += played.scores
        if statistics.stdev(scores) / len(scores) ** 0.5 <= precision * abs(
            statistics.mean(scores)
        ):
            break
    longest = max(episode.length for episode in history.episodes)
    found = {"mean": statistics.mean(scores), "nb_episodes": len(scores), "longest": longest}
    return {"conditions": conditions} | found


class ScriptedScore(Callback):
    """Knows the score by the time that training ends, if it can be known. It must be closed."""

    def __init__(self, settings: Settings, earlier: Baseline | None = None) -> None:
        """`earlier` is what the run measured before it was continued."""
        self.exists = runs_on_kernels(settings)
        """An episode of the real game is too dear to spend on a script."""
        self._conditions = conditions_of(settings)
        self._known = (look_up(self._conditions) or earlier) if self.exists else None
        self._is_due = self.exists and (not self._known or self._known.is_lower_bound)
        self._child: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None

    def on_progress(self) -> None:
        """By the first step the game's kernels are in Numba's cache, where the child finds them."""
        if not self._is_due:
            return
        self._is_due = False
        # -P keeps the working folder, which may be a stranger's run, off the module path.
        command = [sys.executable, "-P", "-m", __name__, json.dumps(self._conditions)]
        if isinstance(env := self._conditions["env"], MapFile):
            command.append(env.text)
        with suppress(OSError, psutil.Error):  # A baseline is not worth a run.
            reports = tempfile.TemporaryFile()  # noqa: SIM115
            process = subprocess.Popen(command, stdout=reports, stderr=subprocess.DEVNULL)
            self._child = process, reports
            psutil.Process(process.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))

    def result(self, grace: float = _SECONDS_OF_GRACE) -> Baseline | None:
        if self._child:
            process, reports = self._child
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace)
            process.kill()
            process.wait()
            reports.seek(0)
            if lines := [line for line in reports if line.startswith(b"[") and b"]" in line]:
                latest = Baseline(*json.loads(lines[-1]))
                if not (self._known and latest.is_lower_bound and latest.mean < self._known.mean):
                    self._known = latest
            reports.close()
            self._child = None
        return self._known

    def close(self) -> None:
        self.result(grace=0)


class _Reporter(Callback):
    """In the child: prints how far the script has come, and ends one that is no longer wanted."""

    def __init__(self, games: GameBatch, scores_only_rise: bool, parent: int) -> None:
        self._games, self._scores_only_rise, self._parent = games, scores_only_rise, parent
        self._due = 0.0

    def on_progress(self) -> None:
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + _SECONDS_BETWEEN_REPORTS
        scores = self._games.scores()
        if self._scores_only_rise and scores is not None and scores.any():
            print(json.dumps(Baseline(scores.mean(), is_lower_bound=True)), flush=True)
        if time.process_time() > _MOST_CPU_SECONDS or os.getppid() != self._parent:
            raise SystemExit


def _play_for_parent(conditions: Conditions, map_text: str = "") -> None:
    parent = os.getppid()
    if map_text:
        conditions["env"] = MapFile.of(conditions["env"], map_text)
    with closing(make_script_games(conditions)) as games:
        # What random first steps earn is taken off at the end, so it is no bound.
        scores_only_rise = conditions["env"] in GAMES and not conditions["nb_max_start_steps"]
        entry = measure(conditions, games, [_Reporter(games, scores_only_rise, parent)])
    print(json.dumps(Baseline(entry["mean"], nb_episodes=entry["nb_episodes"])), flush=True)


if __name__ == "__main__":
    _play_for_parent(json.loads(sys.argv[1]), *sys.argv[2:])
