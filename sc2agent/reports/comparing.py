"""From runs to games, each with its variants: their seeds, final scores and curves."""

import itertools
import posixpath
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sc2agent.experiment.comparability import play_rules
from sc2agent.experiment.results import Baseline
from sc2agent.experiment.scoring import play_flags
from sc2agent.reports import intervals
from sc2agent.reports.intervals import Estimate
from sc2agent.reports.reading import Run

_LONGEST_LABEL = 80


@dataclass(eq=False)
class Variant:
    """Runs whose settings differ only in the seed."""

    key: str
    label: str
    runs: list[Run]
    counted: list[Run]
    """The runs in its means: one per seed, and the finished ones if there are any."""

    @property
    def flags(self) -> dict[str, str]:
        return self.runs[0].flags

    @property
    def is_finished(self) -> bool:
        return self.counted[0].is_finished

    @property
    def finals(self) -> list[float]:
        """Each finished seed's mean on fresh games."""
        return [run.results.mean for run in self.counted if run.results and run.is_finished]

    @cached_property
    def final(self) -> Estimate | None:
        return intervals.estimate(self.finals) if self.finals else None

    @property
    def seconds(self) -> float | None:
        times = [run.seconds for run in self.counted if run.seconds is not None]
        return float(np.mean(times)) if times else None

    @property
    def steps(self) -> int:
        return round(np.mean([run.step for run in self.counted]))


@dataclass
class Game:
    """Everything that may share an axis: one game, under one set of rules, on one engine."""

    title: str
    variants: list[Variant]
    differing: list[str]
    """The settings that are not the same in all variants."""

    @property
    def runs(self) -> list[Run]:
        return [run for variant in self.variants for run in variant.runs]

    @property
    def engine(self) -> str:
        return self.runs[0].engine

    @property
    def has_evaluation_curves(self) -> bool:
        return any(len(run.evaluations.steps) > 1 for run in self.runs)

    @cached_property
    def leader(self) -> Variant | None:
        scored = [variant for variant in self.variants if variant.finals]
        return max(scored, key=lambda variant: np.mean(variant.finals), default=None)

    def gap(self, variant: Variant) -> Estimate | None:
        """Its final score less the leader's."""
        if not self.leader or variant is self.leader or not variant.finals:
            return None
        return intervals.difference(variant.finals, self.leader.finals)

    @cached_property
    def shares_baselines(self) -> bool:
        """Another action set or step limit, for one, gives random play another score."""
        ways = [(play_rules(run.settings), play_flags(run.settings)) for run in self.runs]
        return all(way == ways[0] for way in ways)

    @cached_property
    def baselines(self) -> dict[str, Baseline]:
        if not self.shares_baselines:
            return {}
        stored = [run.results.baselines for run in self.runs if run.results]
        found = {}
        if means := [each["random"].mean for each in stored if "random" in each]:
            found["random"] = Baseline(float(np.mean(means)))
        if scripts := [each["scripted"] for each in stored if "scripted" in each]:
            found["scripted"] = max(scripts, key=lambda each: (not each.is_lower_bound, each.mean))
        return found


def compare(runs: Sequence[Run]) -> list[Game]:
    by_title: dict[str, dict[frozenset[tuple[str, str]], list[Run]]] = defaultdict(dict)
    for run in runs:
        by_title[run.title].setdefault(frozenset(run.flags.items()), []).append(run)
    return [_game(title, list(groups.values())) for title, groups in sorted(by_title.items())]


def _game(title: str, groups: list[list[Run]]) -> Game:
    all_flags = [runs[0].flags for runs in groups]
    names = dict.fromkeys(name for flags in all_flags for name in flags)
    differing = [name for name in names if len({flags.get(name) for flags in all_flags}) > 1]
    groups.sort(key=lambda runs: [_order(runs[0].flags.get(name, "")) for name in differing])
    labels = [
        ", ".join(f"{name}={runs[0].flags.get(name) or '(default)'}" for name in differing)
        for runs in groups
    ]
    if not differing or max(map(len, labels)) > _LONGEST_LABEL:
        labels = [posixpath.commonpath([run.name for run in runs]) for runs in groups]
    if not all(labels) or len(set(labels)) < len(labels):
        labels = [runs[0].name + f" and {len(runs) - 1} more" * (len(runs) > 1) for runs in groups]
    variants = []
    for key, label, runs in zip(_keys(), labels, groups, strict=False):
        runs.sort(key=lambda run: (run.settings.seed, not run.is_finished, not run.results))
        variants.append(Variant(key, label, runs, _counted(runs)))
    return Game(title, variants, differing)


def _order(value: str) -> tuple[float, str]:
    """Numbers by their size, then words."""
    try:
        return float(value), ""
    except ValueError:
        return np.inf, value


def _keys() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=length))


def _counted(runs: list[Run]) -> list[Run]:
    """A repeated seed is no new evidence, and counting it would narrow the interval."""
    by_seed: dict[int, Run] = {}
    for run in runs:
        if (first := by_seed.setdefault(run.settings.seed, run)) is not run:
            run.remarks.append(f"not counted: it repeats the seed of {first.name}")
    return [run for run in by_seed.values() if run.is_finished] or list(by_seed.values())
