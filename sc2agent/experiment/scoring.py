"""Scoring an agent or a baseline on fresh episodes."""

import dataclasses
import math
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from sc2agent.agent.callbacks import Callback, CallbackList, History
from sc2agent.agent.hooks import CallbackLoop, open_port
from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.game_batch import Actions, Flags, GameBatch
from sc2agent.core.seeds import Purpose, streams_for_testing
from sc2agent.core.step import Episode
from sc2agent.experiment.environments import runs_on_kernels
from sc2agent.experiment.results import caveat
from sc2agent.experiment.settings import Settings
from sc2agent.learning.actor import Actor, RandomActor, ScriptedActor
from sc2agent.learning.driver import Driver, PlayOptions

BASELINES = ("random", "scripted")
BY_THE_CLOCK = "--max_seconds"
_MOST_GAMES_AT_ONCE = 100
_QUIET_SECONDS = 3.0
_LEAST_SECONDS = 1.0  # of play after the first step, however little time is left


class Scores(NamedTuple):
    scores: list[float]
    """One per episode, in the order of their seeds."""
    capped: int
    """How many episodes a limit cut short."""
    cut_by: str = ""
    """The flag that set such a limit, if one did."""

    @classmethod
    def of(cls, episodes: Sequence[Episode], settings: Settings) -> Scores:
        limit, capped = settings.nb_max_episode_steps, [each for each in episodes if each.capped]
        is_ours = limit and any(each.length >= limit for each in capped)
        cut_by = f"--nb_max_episode_steps={limit}" if is_ours else ""
        return cls([each.score for each in sorted(episodes)], len(capped), cut_by)

    @property
    def mean(self) -> float:
        return float(np.mean(self.scores))

    @property
    def std(self) -> float:
        return float(np.std(self.scores))

    def __str__(self) -> str:
        return f"{self.mean:,.2f}{caveat(self.capped, len(self.scores), self.cut_by)}"


class ProgressLines(Callback):
    """Says how far a test has come, every few seconds. A short one stays silent."""

    def __init__(self, title: str, nb_episodes: int) -> None:
        self._title, self._wanted, self._due = title, nb_episodes, math.inf
        self._nb_episodes = self._nb_steps = 0

    def on_score(self, episode: Episode) -> None:
        self._nb_episodes += 1

    def on_move(self, actions: Actions, moved: Flags) -> None:
        self._nb_steps += int(np.count_nonzero(moved))
        self._due = min(self._due, time.monotonic() + _QUIET_SECONDS)
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _QUIET_SECONDS
            done = f"{self._nb_episodes:,} of {self._wanted:,} episodes, {self._nb_steps:,} steps"
            print(f"{self._title}: {done}", file=sys.stderr, flush=True)


def games_for_scoring(settings: Settings, nb_episodes: int) -> int:
    """Our own kernels play many episodes at once; other games may each be a heavy process."""
    return min(nb_episodes, _MOST_GAMES_AT_ONCE if runs_on_kernels(settings) else settings.num_envs)


def play_flags(settings: Settings) -> dict[str, Any]:
    names = ("action_repetition", "nb_max_episode_steps", "nb_max_start_steps")
    return {name: getattr(settings, name) for name in names}


def play_options(player: Any, games: GameBatch, settings: Settings) -> PlayOptions:
    options = PlayOptions(count_actions(games.action_space), **play_flags(settings))
    if player != "scripted":
        return options
    # A script decides on every step, so its limit is in game steps.
    limit = settings.nb_max_episode_steps * settings.action_repetition
    return dataclasses.replace(options, action_repetition=1, nb_max_episode_steps=limit)


def baseline_actor(name: str, games: GameBatch, rng: np.random.Generator) -> Actor:
    return RandomActor(games, rng) if name == "random" else ScriptedActor(games)


def play(
    player: Any,
    games: GameBatch,
    settings: Settings,
    nb_episodes: int,
    seed: int,
    purpose: Purpose = Purpose.TESTING,
    observers: Sequence[Callback] = (),
    until: float = math.inf,
) -> Scores:
    """`player` is an agent, or the name of a baseline. A seed gives each the same episodes.

    At the time `until`, open episodes count as they stand, and the rest are not played.
    """
    options = dataclasses.replace(play_options(player, games, settings), nb_episodes=nb_episodes)
    callbacks: list[Callback] = [*observers, history := History()]
    if isinstance(player, str):
        (rng, seed_of), hooks = streams_for_testing(seed, purpose), CallbackList(callbacks)
        driver = Driver(open_port(games, None, hooks), options, rng, seed_of)
        playing: Any = nullcontext(CallbackLoop(driver, baseline_actor(player, games, rng), hooks))
    else:
        playing = player.testing_loop(games, options, callbacks, seed, purpose)
    with playing as loop, loop.running():
        loop.tick()
        until = max(until, time.time() + _LEAST_SECONDS)
        while not loop.driver.finished:
            if time.time() >= until and (cut := loop.driver.cut_short() or history.episodes):
                episodes = sorted({*history.episodes, *cut})
                return Scores.of(episodes, settings)._replace(cut_by=BY_THE_CLOCK)
            loop.tick()
    return Scores.of(history.episodes, settings)
