"""A search's books, kept by Optuna: which settings to try, and which trials deserve to go on.

A trial is an ordinary run, trained in legs. Runs continue exactly, so a leg costs no learning, and
the workers need know nothing of the search.

The first five trials are drawn at random, and later ones near those that did well. A trial that
fails is named and the search goes on; repeating the command tries a new one in its place.
"""

import csv
import dataclasses
import math
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from sc2agent.core import files
from sc2agent.core.checkpoints import differences
from sc2agent.core.errors import UsageError
from sc2agent.core.seeds import Purpose, derive
from sc2agent.experiment.settings import Settings

_QUARTERS = (1, 2, 4)
"""Of a whole run, at the end of each leg. The better half of the trials goes on to the next."""
_RANDOM_TRIALS = 5  # After so many, the sampler goes by the scores.
_WORDS = {"RUNNING": "unfinished", "COMPLETE": "finished", "PRUNED": "stopped", "FAIL": "failed"}

type Values = dict[str, Any]


class Space(NamedTuple):
    distributions: Mapping[str, BaseDistribution]
    settle: Callable[[Values], Settings]
    """The settings that a value from each distribution gives."""
    describe: Callable[[Values], Mapping[str, str]]
    """Those values as they would be typed."""
    identity: Mapping[str, str]
    """All that must stay the same for scores to compare, as flags."""


class Leg(NamedTuple):
    number: int
    """The trial's."""
    quarters: int
    settings: Settings


def trial_name(number: int) -> str:
    return f"trial-{number:03}"


class Search:
    def __init__(self, storage: Any, space: Space, nb_trials: int, seed: int) -> None:
        self._space, self._seed = space, seed
        pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2)
        self._study = study = optuna.create_study(
            storage=storage, pruner=pruner, study_name="search", direction="maximize",
            load_if_exists=True,
        )  # fmt: skip
        self._check_unchanged()
        study_id = storage.get_study_id_from_name(study.study_name)
        self._open = {
            each.number: optuna.Trial(
                study, storage.get_trial_id_from_study_id_trial_number(study_id, each.number)
            )
            for each in self._trials(TrialState.RUNNING)
        }
        self._waiting = list(self._open)
        self.nb_ended = len(self._trials(TrialState.COMPLETE, TrialState.PRUNED))
        """Trials that failed under an earlier command do not count, so others take their place."""
        self._nb_to_begin = nb_trials - self.nb_ended - len(self._open)

    @property
    def is_over(self) -> bool:
        return not self._open and self._nb_to_begin <= 0

    def next_leg(self) -> Leg | None:
        """A trial under way comes before a new one. None if all that are left are being trained."""
        while self._waiting or self._nb_to_begin > 0:
            number = self._waiting.pop(0) if self._waiting else self._begin()
            try:
                return self._leg_of(number)
            except UsageError:  # Each range is sound, but these values do not go together.
                self.fail(number)
        return None

    def record(self, leg: Leg, score: float) -> str:
        """Returns what becomes of the trial."""
        trial = self._open[leg.number]
        if leg.quarters == _QUARTERS[-1]:
            self._end(leg.number, score)
            return "finished"
        trial.report(score, leg.quarters)
        if trial.should_prune():
            self._end(leg.number, state=TrialState.PRUNED)
            return "stopped early"
        self._waiting.append(leg.number)
        return "goes on"

    def fail(self, number: int) -> None:
        self._end(number, state=TrialState.FAIL)

    @property
    def winner(self) -> FrozenTrial | None:
        """The first of the best that went the whole way."""
        finished = self._trials(TrialState.COMPLETE)
        return max(finished, key=lambda each: each.value or 0.0, default=None)

    def describe(self, number: int) -> str:
        values = self._space.describe(self._trials()[number].params)
        return " ".join(f"--{name}={text}" for name, text in values.items())

    def write_table(self, path: Path, engine: str) -> None:
        """A row for each trial. A score is that of its latest leg."""
        with files.replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow(
                ["trial", "state", "share", "score", "engine", *self._space.distributions]
            )
            for each in self._trials():
                is_whole = each.state == TrialState.COMPLETE
                share = 1 if is_whole else (each.last_step or 0) / _QUARTERS[-1]
                texts = map(_as_text, self._space.describe(each.params).values())
                row = [each.number, _WORDS[each.state.name], share, each.value, engine, *texts]
                table.writerow(row)

    def _trials(self, *states: TrialState) -> list[FrozenTrial]:
        return self._study.get_trials(deepcopy=False, states=states or None)

    def _begin(self) -> int:
        trial = self._study.ask()
        self._open[trial.number], self._nb_to_begin = trial, self._nb_to_begin - 1
        return trial.number

    def _end(self, number: int, score: float | None = None, **state: Any) -> None:
        self._study.tell(self._open.pop(number), score, **state)
        self.nb_ended += 1

    def _leg_of(self, number: int) -> Leg:
        # With one seed for all, a search that continues would draw its first trials again.
        seed = derive(self._seed, Purpose.SAMPLING, number) % 2**32
        self._study.sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
        trial, distributions = self._open[number], self._space.distributions
        whole = self._space.settle({n: _suggest(trial, n, d) for n, d in distributions.items()})
        done = self._trials()[number].last_step or 0
        quarters = next(each for each in _QUARTERS if each > done)
        share = quarters / _QUARTERS[-1]
        return Leg(number, quarters, dataclasses.replace(
            whole,
            nb_steps=math.ceil(whole.nb_steps * share),
            max_episodes=math.ceil(whole.max_episodes * share),
            max_seconds=whole.max_seconds * (quarters - done) / _QUARTERS[-1],
        ))  # fmt: skip

    def _check_unchanged(self) -> None:
        stored = self._study.user_attrs.get("identity", {})
        if changes := differences(stored, self._space.identity):
            raise UsageError(
                "That folder holds a search with other settings:\n"
                + "\n".join(changes)
                + "\nChange them back to continue it, or name a new --run_dir."
            )
        self._study.set_user_attr("identity", dict(self._space.identity))


@contextmanager
def opened(path: Path, space: Space, nb_trials: int, seed: int) -> Iterator[Search]:
    """The search in an SQLite file, which a kill at any moment leaves whole."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with files.reading(path):
        # A path may hold characters that mean something in a URL.
        options = {"creator": lambda: sqlite3.connect(path)}
        storage = optuna.storages.RDBStorage("sqlite:///search", options)
    try:
        yield Search(storage, space, nb_trials, seed)
    finally:
        storage.remove_session()
        storage.engine.dispose()


def _suggest(trial: optuna.Trial, name: str, distribution: Any) -> Any:
    """A trial that has the value already gives it again."""
    if isinstance(choices := getattr(distribution, "choices", None), Sequence):
        return trial.suggest_categorical(name, choices)
    is_whole = isinstance(distribution, optuna.distributions.IntDistribution)
    suggest: Any = trial.suggest_int if is_whole else trial.suggest_float
    return suggest(name, distribution.low, distribution.high, log=distribution.log)


def _as_text(cell: str) -> str:
    """A spreadsheet must not take a value for a formula."""
    try:
        float(cell)
    except ValueError:
        return f"'{cell}" if cell.startswith(tuple("=+-@")) else cell
    return cell
