"""`results.json`: the scores that close a run, kept so that reading them needs no Keras."""

import json
import math
from typing import Any, NamedTuple

from sc2agent.core import files
from sc2agent.experiment.folder import RunFolder


class Baseline(NamedTuple):
    mean: float
    is_lower_bound: bool = False
    """Whether its episodes were still going when the measurement had to end."""
    nb_episodes: int = 0
    """0 if it was not recorded."""

    def __str__(self) -> str:
        count = f" in {self.nb_episodes:,} games" if self.nb_episodes else ""
        return f"{'at least ' if self.is_lower_bound else ''}{self.mean:,.1f}{count}"


class Results(NamedTuple):
    step: int
    """Where training ended. The rest is out of date once the run has gone further."""
    nb_episodes: int
    limits_reached: list[str]
    engine: str
    best_step: int
    scores: list[float]
    """Of the best agent, on episodes that played no part in picking it."""
    capped: int
    baselines: dict[str, Baseline]
    cut_by: str = ""
    """The flag whose limit cut any of those episodes short, as it would be typed."""
    rules_version: int = 1
    rules_changed_at: int = 0
    """The step at which the run went on under newer rules, if it did."""

    @property
    def mean(self) -> float:
        return math.fsum(self.scores) / len(self.scores)

    def ends_a_run_of(self, nb_steps: int) -> bool:
        return self.step >= nb_steps or bool(self.limits_reached)


def caveat(capped: int, nb_episodes: int, cut_by: str) -> str:
    """What must follow a mean score if a limit ended any of its episodes."""
    cause = cut_by or "a limit of the game's"
    return f" ({capped:,} of {nb_episodes:,} ended by {cause})" if capped else ""


def write(folder: RunFolder, results: Results) -> None:
    baselines = {name: each._asdict() for name, each in results.baselines.items()}
    with files.replacing(folder.results) as draft:
        text = json.dumps(results._asdict() | {"baselines": baselines})
        draft.write_text(text + "\n", encoding="utf-8")


def read(folder: RunFolder) -> Results | None:
    """None if the run has never ended, or if its newest checkpoint is of another step."""
    if not folder.results.is_file():
        return None
    with files.reading(folder.results):
        stored = json.loads(folder.results.read_bytes())
        results = Results(
            int(stored["step"]),
            int(stored["nb_episodes"]),
            [str(name) for name in stored["limits_reached"]],
            str(stored["engine"]),
            int(stored["best_step"]),
            [_finite(score) for score in stored["scores"]],
            int(stored["capped"]),
            {
                name: Baseline(
                    _finite(each["mean"]),
                    bool(each["is_lower_bound"]),
                    int(each.get("nb_episodes", 0)),
                )
                for name, each in stored["baselines"].items()
            },
            str(stored.get("cut_by", "")),
            int(stored.get("rules_version", 1)),
            int(stored.get("rules_changed_at", 0)),
        )
        _finite(results.mean)
    return results if folder.saved_step() in (None, results.step) else None


def is_complete(folder: RunFolder, nb_steps: int) -> bool:
    """Whether training for `nb_steps` in this folder would have nothing left to do."""
    try:
        results = read(folder)
    except files.DamagedFile:
        return False
    return results is not None and results.ends_a_run_of(nb_steps)


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{value} is no score.")
    return float(value)
