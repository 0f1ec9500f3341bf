"""Playing the games: the one evaluation that every library gets."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from plan import GAMES

import arcade_envs
from sc2agent.core.from_gymnasium import SerialGames
from sc2agent.core.game_batch import Actions, Flags, GameBatch, Outcome
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.settings import Settings

SEEDS = range(1_000_000, 1_000_020)
FEW = 4
Policy = Callable[[Any], Any]


def repeat_step(games: GameBatch, actions: Actions, active: Flags, repetition: int) -> Outcome:
    """One decision, held for `repetition` steps or until the episode ends."""
    reward, terminated, truncated, _ = games.step(actions, active)
    for _ in range(repetition - 1):
        more = games.step(actions, active & ~terminated & ~truncated)
        reward += more.reward
        terminated |= more.terminated
        truncated |= more.truncated
    return Outcome(reward, terminated, truncated)


class Examiner:
    """Plays the same episodes each time, and only until their mean is known to pass or fail."""

    def __init__(self, settings: Settings) -> None:
        self._repetition = settings.action_repetition
        target, self._highest, _ = GAMES[settings.env]
        self._rounds: list[tuple[GameBatch, float]]
        if settings.env in arcade_envs.GAMES:
            self._rounds = [(make_games(settings, len(SEEDS)), target)]
        else:  # Each episode has its price here, so a few must first get half way.
            envs = [gymnasium.make(settings.env) for _ in SEEDS]
            self._rounds = [(SerialGames(envs[:FEW]), target / 2), (SerialGames(envs), target)]

    def examine(self, act: Policy) -> tuple[bool, float]:
        """Whether the greedy policy reaches the target, and its mean score when play stopped."""
        for games, target in self._rounds:
            if (mean := self._play(act, games, target)) < target:
                return False, mean
        return True, mean

    def _play(self, act: Policy, games: GameBatch, target: float) -> float:
        count, never_falls = games.num_games, np.isfinite(self._highest)
        active, returns = np.ones(count, bool), np.zeros(count)
        games.reset(active, SEEDS[:count])
        while True:
            actions = np.asarray(act(games.observe()), np.int64)
            outcome = repeat_step(games, actions, active, self._repetition)
            active &= ~(outcome.terminated | outcome.truncated)
            returns += outcome.reward
            scores = returns if (own := games.scores()) is None else own
            mean = float(scores.sum()) / count
            at_best = np.where(active, self._highest, scores).sum() / count
            if at_best < target or (never_falls and mean >= target) or not active.any():
                return mean
