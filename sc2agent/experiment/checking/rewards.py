"""Whether rewards come, differ, and are of a size that a network can learn."""

import math
import time
from collections.abc import Iterator

from sc2agent.core.errors import UsageError
from sc2agent.experiment import scoring
from sc2agent.experiment.checking.findings import Finding, note, problem
from sc2agent.experiment.checking.playing import Trial

_HUGE, _TINY = 1000, 1e-3
_LEAST_STEPS, _LEAST_EPISODES = 1000, 5
_SHAPE = "Pay a little for progress towards the goal, or begin with an easier game."


def examine(trial: Trial, seconds: float) -> Iterator[Finding]:
    largest = max(abs(move.reward) for move in trial.moves)
    returns = {round(episode.reward, 9) for episode in trial.episodes}
    if not largest:
        what = f"No reward came in {len(trial.moves):,} steps, so there is nothing to learn from."
        if _pays_its_script(trial, seconds):
            yield note(f"{what} Scripted play does earn one.", f"Expect a slow start. {_SHAPE}")
        elif len(trial.moves) < _LEAST_STEPS and len(trial.episodes) < _LEAST_EPISODES:
            yield note(
                f"No reward came in the {len(trial.moves):,} steps played.", "Raise --seconds."
            )
        else:
            yield problem(what, f"See that step returns the reward. If it is just rare: {_SHAPE}")
        return
    if len(returns) == 1 and len(trial.episodes) >= _LEAST_EPISODES:
        yield note(
            f"Every episode's rewards added up to {returns.pop():g}, so random play gives no hint "
            "of what is better.",
            f"Expect a slow start. {_SHAPE}",
        )
    scaled = largest * trial.settings.reward_scale
    scale = 10.0 ** -round(math.log10(largest))
    cure = f"Train with --reward_scale={scale:g}. Scores stay as they are."
    if scaled >= _HUGE:
        yield problem(
            f"Rewards are huge, up to {largest:,g}. Values near 1 are learned best.", cure
        )
    elif scaled < _TINY:
        yield note(f"Rewards are tiny, at most {largest:g}. Values near 1 are learned best.", cure)


def _pays_its_script(trial: Trial, seconds: float) -> bool:
    try:
        scores = scoring.play(
            "scripted", trial.games, trial.settings, 1, 0, until=time.time() + seconds
        )
    except UsageError:  # It has none.
        return False
    return any(scores.scores)
