"""Whether episodes end, and whether the game's own time would dominate a run."""

import statistics
from collections.abc import Iterator
from datetime import timedelta

from sc2agent.experiment.checking.findings import Finding, note
from sc2agent.experiment.checking.playing import USUAL_LIMIT, Trial

# An agent with a small network needs a fraction of a millisecond a step.
_SLOW, _VERY_SLOW = 1e-3, 4e-3


def examine(trial: Trial) -> Iterator[Finding]:
    yield from _endings(trial)
    yield from _speed(trial)


def _endings(trial: Trial) -> Iterator[Finding]:
    """A limit that the user has lowered is an ending like any other."""
    limit, longest = trial.settings.nb_max_episode_steps, max(m.age for m in trial.moves) + 1
    is_chosen = 0 < limit < USUAL_LIMIT
    if not any(is_chosen or not each.capped or each.length != limit for each in trial.episodes):
        is_certain = longest >= USUAL_LIMIT / 2
        yield Finding(
            is_certain,
            f"No episode ended in {longest:,} steps"
            + (", so they may never end." if is_certain else ", which is all there was time for."),
            "Have step return terminated or truncated, or train with a limit such as "
            "--nb_max_episode_steps=500.",
        )
    elif longest == 1 and len(trial.episodes) > 1:
        yield note(
            "Every episode ended on its first step.",
            "None, if that is the game. Otherwise see that reset clears whatever ends it.",
        )


def _speed(trial: Trial) -> Iterator[Finding]:
    """By medians, so that compiling and a busy machine do not count."""
    step, resets = statistics.median(trial.step_seconds), trial.reset_seconds
    share = statistics.median(resets) * len(resets) / len(trial.moves) if resets else 0.0
    if (seconds := step + share) >= _SLOW:
        nb_steps, culprit = trial.settings.nb_steps, "step" if step >= share else "reset"
        wait = timedelta(seconds=round(seconds * nb_steps))
        yield Finding(
            seconds >= _VERY_SLOW,
            f"The game is slow: {1000 * seconds:,.1f} ms a step, most of it in {culprit}. A run "
            f"of {nb_steps:,} steps would wait {wait} for it.",
            f"Take any drawing, printing and waiting out of {culprit}, or play the games side by "
            "side with --ray_address=local.",
        )
