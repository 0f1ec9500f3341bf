"""The driver: plays episodes on a batch of games, and keeps their books.

A game whose episode ends rests for one step, showing its final observation, and then restarts.
That gives the final observation a slot of its own in replay.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sc2agent.core.errors import RunError, UsageError, check_count
from sc2agent.core.game_batch import Actions, Flags
from sc2agent.core.spaces import Orders
from sc2agent.core.step import Episode, Step
from sc2agent.core.trees import Tree, row
from sc2agent.learning.policies import Choice
from sc2agent.learning.ports import Port


@dataclass
class PlayOptions:
    nb_actions: int
    action_repetition: int = 1
    nb_max_episode_steps: int | None = None
    nb_max_start_steps: int = 0
    start_step_policy: Callable[[Any], int] | None = None
    nb_episodes: int | None = None
    """With a number, game i of N plays episodes i, i + N, ... so short ones are not favoured."""

    def __post_init__(self) -> None:
        self.action_repetition = check_count("action_repetition", self.action_repetition)
        self.nb_max_start_steps = check_count("nb_max_start_steps", self.nb_max_start_steps, 0)
        limit = check_count("nb_max_episode_steps", self.nb_max_episode_steps or 0, 0)
        self.nb_max_episode_steps = limit or None


def check_masks(masks: Flags | None, nb_actions: int, active: Flags) -> None:
    if masks is None:
        return
    if masks.shape[-1] != nb_actions:
        raise UsageError(
            f"The action_mask has shape {masks.shape[1:]}. "
            f"Give it one entry for each of the {nb_actions} actions."
        )
    if not masks.any(axis=-1)[active].all():
        raise UsageError(
            "The action_mask forbids every action, yet the episode goes on. "
            "Leave one action legal, or end the episode."
        )


class Driver:
    def __init__(
        self,
        port: Port,
        options: PlayOptions,
        rng: np.random.Generator,
        seed_of: Callable[[int], int | None] | None,
        prepare: Callable[[Tree], Tree] | None = None,
    ) -> None:
        """`seed_of` maps an episode's number to its seed.

        With a set number of episodes each is seeded; otherwise only each game's first.
        `prepare` has the last word on what the port shows.
        """
        self.port, self.games, self.options = port, port.games, options
        self._rng, self._seed_of, self._prepare = rng, seed_of, prepare
        needs_pauses = options.action_repetition > 1 or options.nb_max_start_steps > 1
        if needs_pauses and not self.games.can_pause:
            raise UsageError(
                "action_repetition and nb_max_start_steps move games one by one, which this "
                "vector environment cannot do. Make it with vectorization_mode='sync' and no "
                "vector wrappers, or pass a list of environments."
            )
        if needs_pauses and isinstance(self.games.action_space, Orders):
            raise UsageError(
                "Orders by unit last, and cannot be repeated or drawn at random for a start. Raise "
                "--env_option=step_mul in place of action_repetition and nb_max_start_steps."
            )
        count = self.games.num_games
        self.numbers = np.arange(count) - count
        self.nb_begun = 0
        self._ages = np.zeros(count, np.int64)
        self._returns = np.zeros(count)
        self._start_scores = np.zeros(count)
        self._active = np.zeros(count, bool)
        self._seeded = False
        self._next: Step | None = None

    @property
    def finished(self) -> bool:
        """Whether a set number of episodes has been played."""
        return self.options.nb_episodes is not None and not (self._active | self._unplayed()).any()

    def look(self) -> Step:
        """The next step, as far as what the games show."""
        if self._next is None:
            if not self._seeded:
                self.restart(np.ones_like(self._active))
            masks = self.port.action_masks()
            if masks is None and isinstance(space := self.games.action_space, Orders):
                masks = np.ones((len(self._ages), space.nb_units, self.options.nb_actions), bool)
            check_masks(masks, self.options.nb_actions, self._active)
            shown = self._prepare(self.port.observe()) if self._prepare else self.port.observe()
            self._next = Step(shown, masks, self._ages, self._active)
        return self._next

    def play(self, step: Step) -> None:
        """Makes the step's decision in every active game, and fills in what came of it."""
        actions, self._next = step.actions, None
        moved = going = self._active
        if not going.any():
            step.rewards, step.moved, step.terminated = np.zeros(len(going)), going, going
            return
        sent = self.port.translate(actions, going)
        for repeat in range(self.options.action_repetition):
            outcome, reward = self.port.step(sent, going)
            self._returns += outcome.reward
            if repeat == 0:
                rewards, terminated, truncated = reward, outcome.terminated, outcome.truncated
            else:
                rewards = rewards + reward
                terminated = terminated | outcome.terminated
                truncated = truncated | outcome.truncated
            if outcome.broken is not None:
                moved = moved & ~outcome.broken
            if repeat + 1 < self.options.action_repetition:
                going = going & ~(terminated | truncated) & self._still_legal(actions)
                if not going.any():
                    break
        if not np.isfinite(rewards).all():
            raise RunError(f"The game paid a reward of {rewards.sum()}. Rewards must be finite.")
        self._ages = self._ages + self._active
        ended = terminated | truncated
        if self.options.nb_max_episode_steps:
            ended = ended | (self._active & (self._ages >= self.options.nb_max_episode_steps))
        self._next = None
        step.rewards, step.moved, step.terminated = rewards, moved, terminated
        step.episodes = self._close(ended, moved, terminated)

    def cut_short(self) -> list[Episode]:
        """Ends the open episodes where they stand, as a limit would."""
        begun = self._active & (self._ages > 0)
        return self._close(begun, begun, np.zeros_like(begun))

    def scores(self) -> Any:
        """Of each game's latest episode, so far."""
        scores = self.games.scores()
        return self.returns if scores is None else scores - self._start_scores

    @property
    def returns(self) -> Any:
        return self._returns.copy()

    def restart(self, which: Flags) -> None:
        """Begins the next episode in each of the chosen games that has one left."""
        if self.options.nb_episodes is not None and self._seeded:
            which = which & self._unplayed()
        if not which.any():
            return
        self._number(which)
        seeds = None
        if self._seed_of and (self.options.nb_episodes is not None or not self._seeded):
            pairs = zip(self.numbers.tolist(), which, strict=True)
            seeds = [self._seed_of(number) if chosen else None for number, chosen in pairs]
        playing = which & (self.numbers < (self.options.nb_episodes or np.inf))
        self.port.announce(self.numbers[playing].tolist())
        self.port.reset(which, seeds)
        if self.options.nb_max_start_steps > 1:
            self._start_randomly(which)
            scores = self.games.scores()
            self._start_scores[which] = 0 if scores is None else scores[which]
        self._returns[which] = 0
        self._ages = np.where(which, 0, self._ages)
        self._active = self._active | playing
        self._seeded, self._next = True, None

    def abandon(self) -> None:
        """Forgets the open episodes. The next look begins new ones, with new seeds."""
        self._active = np.zeros_like(self._active)
        self._seeded, self._next = False, None

    def _number(self, which: Flags) -> None:
        count = int(np.count_nonzero(which))
        if self.options.nb_episodes is None:
            self.numbers[which] = np.arange(self.nb_begun, self.nb_begun + count)
        else:
            self.numbers[which] += len(which)
        self.nb_begun += count

    def _unplayed(self) -> Flags:
        return self.numbers + len(self.numbers) < (self.options.nb_episodes or 0)

    def _close(self, ended: Flags, moved: Flags, terminated: Flags) -> list[Episode]:
        if not ended.any():
            return []
        self._active = self._active & ~ended
        if self.options.nb_episodes is not None:
            self.numbers[ended & ~moved] -= len(ended)  # A broken episode is played again.
        columns = (self.numbers, self.scores(), self._returns, self._ages, ~terminated)
        scored = ended & moved
        rows = zip(*(column[scored].tolist() for column in columns), strict=True)
        return [Episode(*values) for values in rows]

    def _still_legal(self, actions: Actions) -> Flags | bool:
        masks = self.port.action_masks()
        return True if masks is None else masks[np.arange(len(actions)), actions]

    def _start_randomly(self, which: Flags) -> None:
        """Plays a few steps that are neither stored nor scored."""
        left = which * self._rng.integers(self.options.nb_max_start_steps, size=len(which))
        while (going := left > 0).any():
            actions = np.zeros(len(which), np.int64)
            rows = going.nonzero()[0]
            if policy := self.options.start_step_policy:
                observations = self.port.observe()
                actions[rows] = [policy(row(observations, game)) for game in rows.tolist()]
            else:
                shape = (len(which), self.options.nb_actions)
                choice = Choice(shape, self._rng, self.port.action_masks())
                actions[rows] = choice.random_actions(rows)
            outcome, _ = self.port.step(self.port.translate(actions, going), going)
            ended = outcome.terminated | outcome.truncated
            left = (left - 1) * ~ended
            if ended.any():
                self.port.reset(ended, None)

    def get_state(self) -> dict[str, Any]:
        games = self.games.get_state() if self._seeded else None
        return {
            "games": games,
            "rules_version": self.games.rules_version,
            "observations": games and self.port.observe(),
            "nb_begun": self.nb_begun,
            "books": {name: getattr(self, name) for name in _BOOKS},
        }

    def set_state(self, state: dict[str, Any]) -> bool:
        """Returns whether the open episodes were restored too."""
        self.nb_begun = state["nb_begun"]
        if state["games"] is None or state.get("rules_version", 1) != self.games.rules_version:
            self.abandon()
            return False
        self.games.set_state(state["games"])
        self.port.restore(state["observations"])
        for name in _BOOKS:
            setattr(self, name, state["books"][name].copy())
        self._seeded, self._next = True, None
        return True


_BOOKS = ("numbers", "_ages", "_returns", "_start_scores", "_active")
