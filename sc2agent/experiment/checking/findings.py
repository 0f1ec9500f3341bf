"""What a check finds, and how it reads."""

import statistics
import textwrap
from typing import NamedTuple

_WIDTH = 100


class Finding(NamedTuple):
    is_problem: bool
    """Or else a note, on something that a sound game may do too."""
    what: str
    cure: str

    def __str__(self) -> str:
        lines = f"{'Problem' if self.is_problem else 'Note'}: {self.what}", f"  Cure: {self.cure}"
        whole = {"break_long_words": False, "break_on_hyphens": False}
        return "\n".join(textwrap.fill(x, _WIDTH, subsequent_indent="  ", **whole) for x in lines)  # type: ignore[arg-type]


def problem(what: str, cure: str) -> Finding:
    return Finding(True, what, cure)


def note(what: str, cure: str) -> Finding:
    return Finding(False, what, cure)


class Checkup(NamedTuple):
    title: str
    nb_steps: int
    scores: list[float]
    """Of the episodes of random play."""
    findings: list[Finding]

    @property
    def problems(self) -> list[Finding]:
        return [each for each in self.findings if each.is_problem]

    @property
    def is_sound(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        played = f"Played {self.title} at random for {self.nb_steps:,} steps"
        if self.scores:
            mean = statistics.fmean(self.scores)
            played += f". Episodes: {len(self.scores):,}, with mean score {mean:,.2f}"
        count = len(self.problems)
        verdict = f"Found {count} problem{'s' * (count > 1)}." if count else "The game is sound."
        return "\n\n".join([f"{played}.", *map(str, self.findings), verdict])
