"""Random play of one game through training's own driver, with a record that can be replayed."""

import hashlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from sc2agent.agent.hooks import open_port
from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.game_batch import Flags, GameBatch
from sc2agent.core.seeds import Purpose, streams_for_testing
from sc2agent.core.step import Episode, Step
from sc2agent.core.trees import Tree, named_leaves, unlike_shapes
from sc2agent.experiment.settings import Settings
from sc2agent.learning.actor import RandomActor
from sc2agent.learning.driver import Driver, PlayOptions

USUAL_LIMIT = Settings.nb_max_episode_steps
_ENOUGH_STEPS, _ENOUGH_EPISODES, _MOST_STEPS = 3000, 5, 100_000


class Move(NamedTuple):
    """One step. Observations are kept as digests."""

    age: int
    before: bytes
    action: Any
    reward: float
    after: bytes
    is_last: bool

    @property
    def effect(self) -> tuple[Any, ...]:
        return self.before, self.reward, self.after, self.is_last


class Extremes:
    """Of each number in one part of the observation."""

    def __init__(self, first: Any) -> None:
        if first.dtype.kind not in "biuf":
            first = np.full(first.shape, np.nan)
        self.low, self.high, self.has_fractions = first, first, False

    def add(self, values: Any) -> None:
        if values.shape != self.low.shape:
            raise unlike_shapes(self.low.shape, values.shape)
        if values.dtype.kind not in "biuf":
            values = np.full(values.shape, np.nan)
        self.low, self.high = np.minimum(self.low, values), np.maximum(self.high, values)
        if values.dtype.kind == "f" and not self.has_fractions:
            self.has_fractions = bool((np.floor(values) < values).any())


class Trial:
    def __init__(self, games: GameBatch, settings: Settings) -> None:
        self.games, self.settings = games, settings
        self.moves: list[Move] = []
        self.episodes: list[Episode] = []
        self.extremes: dict[str, Extremes] = {}
        self.step_seconds: list[float] = []
        self.reset_seconds: list[float] = []
        self.action: Any = None
        """The latest that the game was given."""

    def play(self, seconds: float) -> None:
        """Plays on past the usual count while no reward, or too few endings, have been seen."""
        until, is_paid = None, False
        for move in self.moving(is_recorded=True):
            self.moves.append(move)
            until = until or time.monotonic() + seconds  # The first step may have had to compile.
            count, is_paid = len(self.moves), is_paid or bool(move.reward)
            has_endings = len(self.episodes) >= _ENOUGH_EPISODES or count >= 2 * USUAL_LIMIT
            is_enough = count >= _ENOUGH_STEPS and is_paid and has_endings
            if is_enough or count >= _MOST_STEPS or time.monotonic() > until:
                return

    def moving(
        self,
        choose: Callable[[int, Flags | None], Any] | None = None,
        other_seeds: bool = False,
        is_recorded: bool = False,
    ) -> Iterator[Move]:
        """Plays the same episodes on each call, for as long as the caller goes on.

        `choose` is given the step's number and mask. Where it gives None, the action is random.
        """
        seed, limit = self.settings.seed + other_seeds, self.settings.nb_max_episode_steps
        rng, seed_of = streams_for_testing(seed, Purpose.SAMPLING)
        options = PlayOptions(
            count_actions(self.games.action_space), 1, limit, 0, None, sys.maxsize
        )
        driver = Driver(open_port(self.games, None), options, rng, seed_of)
        # A replay's random actions must not be the recorded ones again.
        actor = RandomActor(self.games, rng if is_recorded else rng.spawn(1)[0])
        step = driver.look()
        for number in range(sys.maxsize):
            if not step.active[0]:
                began = time.perf_counter()
                driver.restart(~step.active)
                step = driver.look()
                self.reset_seconds += [time.perf_counter() - began] * is_recorded
            chosen = choose and choose(number, None if step.masks is None else step.masks[0])
            if chosen is None:
                actor.act(step)
            else:
                step.actions = np.array([chosen], np.int64)
            self.action, began = step.actions[0].tolist(), time.perf_counter()
            driver.play(step)
            after = driver.look()
            if is_recorded:
                self.step_seconds.append(time.perf_counter() - began)
                self._record(step, after)
            yield Move(
                int(step.ages[0]), _digest(step.observations), self.action, float(step.rewards[0]),
                _digest(after.observations), not after.active[0],
            )  # fmt: skip
            step = after

    def _record(self, step: Step, after: Step) -> None:
        self.episodes += step.episodes
        for each in (after,) if step.ages[0] else (step, after):
            for name, rows in named_leaves(each.observations).items():
                values = np.asarray(rows[0])
                self.extremes.setdefault(name, Extremes(values)).add(values)


def _digest(observations: Tree) -> bytes:
    digest = hashlib.sha256()
    for part in named_leaves(observations).values():
        digest.update(part.tobytes())
    return digest.digest()[:12]
