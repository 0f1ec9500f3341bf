"""Whether a run ended no better than random play and, from its own curves, the likely cause."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sc2agent.experiment.scoring import BY_THE_CLOCK, Scores
from sc2agent.experiment.settings import Settings
from sc2agent.experiment.tables import Floats

_STANDARD_ERRORS = 2
_LEAST_EPISODES = 20
_LEAST_UPDATES = 1000
_RARE = 0.02  # of episodes
_HUGE_RETURN = 1e4
_OVERSHOOT = 10  # times the largest return
_HIGH_RATE = 0.03
_LEAST_ENTROPY = 0.02


class Evidence(NamedTuple):
    settings: Settings
    step: int
    nb_updates: int
    scores: Floats
    """Of each training episode, as are `returns`."""
    returns: Floats
    metrics: Mapping[str, float]
    """Of the latest updates, if this process made any, and of the policy."""
    dominant: tuple[int, float] | None = None
    """An action that made up most of the latest evaluation, and its share."""


def has_failed(fresh: Scores, random: tuple[float, float], settings: Settings) -> bool:
    """`random` is a mean and a standard deviation. Episodes cut by the clock prove nothing."""
    return fresh.cut_by != BY_THE_CLOCK and not _beats(np.array(fresh.scores), random, settings)


def verdict(fresh: Scores, random: tuple[float, float], evidence: Evidence) -> str:
    doubt = f", which chance can explain in {len(fresh.scores)} episodes" * (fresh.mean > random[0])
    return (
        f"This agent is no better than random play: {fresh.mean:,.2f} against {random[0]:,.2f}"
        f"{doubt}.\nLikely cause: {_cause(random, evidence)}"
    )


def _beats(scores: Floats, random: tuple[float, float], settings: Settings) -> bool:
    mean, deviation = random
    error = math.sqrt(scores.var() / len(scores) + deviation**2 / settings.eval_episodes)
    return bool(scores.mean() > mean + _STANDARD_ERRORS * error)


def _cause(random: tuple[float, float], evidence: Evidence) -> str:
    """The first that fits: faults of the game, then of learning, then a lack of time."""
    settings, step, nb_updates, scores, returns, metrics, dominant = evidence
    is_ppo = settings.algorithm == "ppo"
    explore = "raise --entropy_bonus" if is_ppo else "explore for longer with --anneal_steps"
    slower = f"--learning_rate={min(settings.learning_rate / 10, 1e-3):g}"
    ended_early = settings.max_seconds and step < settings.nb_steps
    limit = "--max_seconds" if ended_early else "--nb_steps"
    largest = float(np.abs(returns).max(initial=0))
    scaled = largest * settings.reward_scale
    if not nb_updates:
        return f"training ended before its first update. Raise {limit}."
    if not len(returns):
        return f"no training episode ended. Raise {limit}, or lower --nb_max_episode_steps."
    values, counts = np.unique(returns.round(9), return_counts=True)
    if len(returns) >= _LEAST_EPISODES and counts.max() >= (1 - _RARE) * len(returns):
        return (
            f"rewards are too rare. {counts.max():,} of {len(returns):,} training episodes earned "
            f"exactly {values[counts.argmax()]:g}. Pay for progress towards the goal, or {explore}."
        )
    if not is_ppo and scaled >= _HUGE_RETURN:
        scale = 10.0 ** (1 - round(math.log10(largest)))
        return f"returns of up to {largest:,.0f} are too large. Try --reward_scale={scale:g}."
    if abs(mean_q := metrics.get("mean_q", 0)) > _OVERSHOOT * max(scaled, 1):
        return (
            f"the Q-values diverged. They average {mean_q:,.0f}, and no episode earned more than "
            f"{scaled:,g} either way. Try {slower}, or a lower --gamma."
        )
    if settings.learning_rate >= _HIGH_RATE and settings.optimizer != "sgd":
        return f"the learning rate is too high for {settings.optimizer}. Try {slower}."
    if (entropy := metrics.get("entropy", math.inf)) < _LEAST_ENTROPY:
        return (
            f"the policy stopped exploring, at entropy {entropy:.3f}. Try {slower}, or {explore}."
        )
    late = scores[-max(_LEAST_EPISODES, len(scores) // 10) :]
    explores_more = settings.value_min > settings.value_test and not is_ppo
    if explores_more and len(late) >= _LEAST_EPISODES and _beats(late, random, settings):
        return (
            f"the agent gets stuck without chance. Its last training episodes, which had some, "
            f"scored {late.mean():,.2f}. Test it with --value_test={settings.value_min:g}."
        )
    if (epsilon := metrics.get("mean_eps", 0)) > max(0.5, settings.value_min):
        return (
            f"the run was too short. It still acted at random on {epsilon:.0%} of its steps. "
            f"Raise {limit} to pass step {settings.anneal_steps:,}, or lower --anneal_steps."
        )
    if nb_updates < _LEAST_UPDATES:
        more = f"{10 * settings.max_seconds:g}" if ended_early else 10 * step
        return f"the run was too short, with {nb_updates:,} updates. Try {limit}={more}."
    if dominant:
        return (
            f"the agent settled on action {dominant[0]}, for {dominant[1]:.0%} of its steps. "
            f"Try {slower}, or {explore}."
        )
    return (
        f"the score stayed flat through {nb_updates:,} updates, so the observation may lack what "
        "the agent needs. Run `sc2agent check` on the game, try --window_length=4, or train longer."
    )
