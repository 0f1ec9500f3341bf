"""Scoring an agent or a baseline on fresh episodes."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sc2agent.core.from_gymnasium import count_actions
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.seeds import Purpose, streams_for_testing
from sc2agent.dqn.actor import RandomActor, ScriptedActor
from sc2agent.dqn.callbacks import Callback, CallbackList, Episode, History
from sc2agent.dqn.driver import Driver, PlayRules
from sc2agent.dqn.loop import Loop
from sc2agent.dqn.ports import open_port
from sc2agent.runs.games import runs_on_kernels
from sc2agent.runs.settings import Settings

BASELINES = ("random", "scripted")
_MOST_GAMES_AT_ONCE = 100


class Scores(NamedTuple):
    scores: list[float]
    """One per episode, in the order of their seeds."""
    capped: int
    """How many episodes a limit cut short."""

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> Scores:
        return cls([each.score for each in sorted(episodes)], sum(each.capped for each in episodes))

    @property
    def mean(self) -> float:
        return float(np.mean(self.scores))

    @property
    def std(self) -> float:
        return float(np.std(self.scores))


def games_for_scoring(settings: Settings, nb_episodes: int) -> int:
    """Our own kernels play many episodes at once; other games may each be a heavy process."""
    return min(nb_episodes, _MOST_GAMES_AT_ONCE if runs_on_kernels(settings) else settings.num_envs)


def play_options(settings: Settings) -> dict[str, Any]:
    names = ("action_repetition", "nb_max_episode_steps", "nb_max_start_steps")
    return {name: getattr(settings, name) for name in names}


def score_agent(
    agent: Any, games: GameBatch, settings: Settings, nb_episodes: int, **options: Any
) -> Scores:
    options |= play_options(settings)
    return Scores.of(agent.test(games, nb_episodes, visualize=False, verbose=0, **options).episodes)


def score_baseline(
    name: str,
    games: GameBatch,
    settings: Settings,
    nb_episodes: int,
    seed: int,
    purpose: Purpose = Purpose.TESTING,
    observers: Sequence[Callback] = (),
) -> Scores:
    """On the same episodes that an agent gets for this seed."""
    rng, seed_of = streams_for_testing(seed, purpose)
    rules = PlayRules(count_actions(games), nb_episodes=nb_episodes, **play_options(settings))
    if name == "scripted":  # A script decides on every step, so its limit is in game steps.
        limit = settings.nb_max_episode_steps * settings.action_repetition
        rules = dataclasses.replace(rules, action_repetition=1, nb_max_episode_steps=limit)
    callbacks = CallbackList([*observers, history := History()])
    actor = RandomActor(games, rng) if name == "random" else ScriptedActor(games)
    driver = Driver(open_port(games, None, callbacks), rules, callbacks, rng, seed_of)
    Loop(driver, actor, callbacks).run()
    return Scores.of(history.episodes)


def score_player(
    player: Any,
    games: GameBatch,
    settings: Settings,
    nb_episodes: int,
    seed: int,
    observers: Sequence[Callback] = (),
) -> Scores:
    """`player` is an agent, or the name of a baseline."""
    if isinstance(player, str):
        return score_baseline(player, games, settings, nb_episodes, seed, observers=observers)
    return score_agent(player, games, settings, nb_episodes, seed=seed, callbacks=observers)
