"""Examining a game before training on it: random play, replays of that, and Gymnasium's checks.

Problems, and after each semicolon the notes that a sound game may earn too:
- Observations outside their space, NaN, constant or reused; single constant numbers, another dtype.
- No action has an effect, or several do the same; one leaves the observation as it is. Actions are
  compared in pairs only if there are at most 32.
- No reward comes, or one is 1,000 or more once scaled; all are tiny, every episode earns the same.
- No episode ends in 5,000 steps, and the user set no lower limit; all end on their first step.
- One seed gives two results, or `reset` drops its seed; every seed gives the same game.
- A step takes 4 ms or more, resets included; it takes 1 ms or more.
- The game raises an error.
"""

import traceback
import warnings
from collections.abc import Iterator
from contextlib import closing

from sc2agent.core.errors import RunError, UsageError, check_number
from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.game_batch import GameBatch
from sc2agent.experiment.checking import conformance, observations, pace, replays, rewards
from sc2agent.experiment.checking.findings import Checkup, Finding, problem
from sc2agent.experiment.checking.playing import Trial
from sc2agent.experiment.environments import make_games, title_of
from sc2agent.experiment.settings import Settings

SETTINGS = (
    "env", "env_option", "engine", "wrapper", "nb_max_episode_steps", "reward_scale", "seed"
)  # fmt: skip
SECONDS = 10.0


def check(settings: Settings, seconds: float = SECONDS) -> Checkup:
    """Half of the time is for random play, and half for replaying it with changes."""
    seconds, findings = check_number("seconds", seconds, 0), []
    with closing(make_games(settings, 1)) as games, warnings.catch_warnings():
        # Those that `gymnasium.make` arranges would only repeat the findings.
        warnings.filterwarnings("ignore", module="gymnasium")
        count_actions(games.action_space)
        trial = Trial(games, settings)
        try:
            for finding in _examine(games, trial, seconds / 2):
                findings.append(finding)
        except Exception as error:  # The game is anyone's code.
            findings.append(_crash(error, trial))
        title = title_of(settings, games)
    findings.sort(key=lambda each: not each.is_problem)
    return Checkup(title, len(trial.moves), [each.score for each in trial.episodes], findings)


def _examine(games: GameBatch, trial: Trial, seconds: float) -> Iterator[Finding]:
    trial.play(seconds)
    yield from observations.examine(trial)
    yield from rewards.examine(trial, seconds)
    yield from pace.examine(trial)
    yield from replays.examine(trial, seconds, conformance.takes_a_seed(games))
    yield from conformance.examine(games)


def _crash(error: Exception, trial: Trial) -> Finding:
    if isinstance(error, UsageError | RunError):
        return problem(f"Play stopped after {len(trial.moves):,} steps.", str(error))
    frame = traceback.extract_tb(error.__traceback__)[-1]
    action = "" if trial.action is None else f" The latest action was number {trial.action}."
    return problem(
        f"The game raised {error!r} in {frame.name}, at {frame.filename}:{frame.lineno}.{action}",
        'Mend that line. If the action is not always allowed, give info["action_mask"].',
    )
