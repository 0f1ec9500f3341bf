"""What seeds and actions do, told by playing the same steps again with one thing changed."""

import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any

from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.game_batch import Flags
from sc2agent.experiment.checking.findings import Finding, note, problem
from sc2agent.experiment.checking.playing import Trial

_MOST_STEPS = 3000
_MOST_PAIRED_ACTIONS = 32
_LEAST_SWAPS = 30
_SEEDING = (
    "Call super().reset(seed=seed) in reset, and draw every random number from self.np_random."
)


class _Tape:
    """The first steps of a trial: as many as can be replayed several times in the time given."""

    def __init__(self, trial: Trial, seconds: float) -> None:
        self._trial = trial
        spent = sum(trial.step_seconds) + sum(trial.reset_seconds)
        affordable = int(len(trial.moves) * seconds / 4 / spent)
        self.moves = trial.moves[: max(1, min(_MOST_STEPS, affordable))]

    def first_difference(
        self, swap: Callable[[Any, Flags | None], Any] | None = None, other_seeds: bool = False
    ) -> int | None:
        """`swap` is given each recorded action and the mask. None stands for a random action."""

        def choose(number: int, mask: Flags | None) -> Any:
            action = self.moves[number].action
            action = swap(action, mask) if swap else action
            is_single = mask is not None and mask.ndim == 1 and action is not None
            return None if is_single and not mask[action] else action  # type: ignore[index]

        pairs = zip(self.moves, self._trial.moving(choose, other_seeds), strict=False)
        return next((at for at, (old, new) in enumerate(pairs) if old.effect != new.effect), None)


def examine(trial: Trial, seconds: float, takes_a_seed: bool) -> Iterator[Finding]:
    tape = _Tape(trial, seconds)
    if (step := tape.first_difference()) is not None:
        yield problem(
            f"The seed is ignored: the same seed and actions gave another result on step "
            f"{step + 1:,}. Runs cannot be repeated, and the actions could not be examined.",
            f"{_SEEDING} Leave nothing over from the episode before.",
        )
        return
    if len(tape.moves) < _LEAST_SWAPS:
        yield note("There was no time to examine seeds and actions.", "Raise --seconds.")
        return
    until = time.monotonic() + seconds
    if tape.first_difference(other_seeds=True) is None:
        what = "Every seed gives the same game, so an agent can learn one path by heart."
        if takes_a_seed:
            yield note(what, "None, if it has no chance in it. Otherwise draw from self.np_random.")
        else:
            yield problem(f"The seed is ignored. {what}", _SEEDING)
    yield from _actions(trial, tape, until)


def _actions(trial: Trial, tape: _Tape, until: float) -> Iterator[Finding]:
    space, played = trial.games.action_space, f"{len(tape.moves):,} steps"
    if tape.first_difference(lambda action, mask: None) is None:
        yield problem(
            f"The actions do nothing: others gave the same observations and rewards for {played}.",
            "See that step uses its action, and compares it with numbers from action_space.",
        )
        return
    if space.shape or count_actions(space) > _MOST_PAIRED_ACTIONS:
        return
    first, alike = int(getattr(space, "start", 0)), _alike(tape, count_actions(space), until)
    for group in alike:
        yield Finding(
            trial.games.engine_name == "gymnasium",  # In our games, each has a branch.
            f"The actions {[first + action for action in group]} did the same for {played}, so all "
            "but one do nothing of their own.",
            "Give each a branch in step, or take the spare ones out of action_space. Leave them "
            "if they differ only where random play never gets.",
        )
    for action in sorted(set(range(count_actions(space))).difference(*alike)):
        moves = [move for move in trial.moves if move.action == action and not move.is_last]
        is_still = all(move.before == move.after for move in moves)
        if len(moves) >= _LEAST_SWAPS and is_still and len({move.reward for move in moves}) == 1:
            yield note(
                f"Action {first + action} did nothing to the observation in {len(moves):,} tries.",
                "None, if it is meant to wait. Otherwise give it a branch in step.",
            )


def _alike(tape: _Tape, nb_actions: int, until: float) -> list[list[int]]:
    """Groups of actions that can stand for one another. Most pairs differ within a few steps."""
    groups = {action: [action] for action in range(nb_actions)}
    for kept, spare in itertools.combinations(range(nb_actions), 2):
        is_open = kept in groups and spare in groups and time.monotonic() < until
        if is_open and _stands_for(tape, kept, spare):
            groups[kept] += groups.pop(spare)
    return [group for group in groups.values() if len(group) > 1]


def _stands_for(tape: _Tape, one: int, other: int) -> bool:
    """Exchanges the two wherever both are legal."""
    nb_swaps = 0

    def swap(action: int, mask: Flags | None) -> int:
        nonlocal nb_swaps
        if action not in (one, other) or (mask is not None and not (mask[one] and mask[other])):
            return action
        nb_swaps += 1
        return one + other - action

    return tape.first_difference(swap) is None and nb_swaps >= _LEAST_SWAPS
