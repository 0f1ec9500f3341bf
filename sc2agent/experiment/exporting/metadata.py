"""What an exported file says of itself: its game, and what is left for the caller to do."""

from typing import Any

from sc2agent.experiment.environments import BUILT_IN_IDS, MINIGAME_IDS, engine_of
from sc2agent.experiment.exporting.graph import Decision
from sc2agent.experiment.settings import Settings


def describe(decision: Decision, settings: Settings) -> dict[str, Any]:
    engine = {"engine": settings.engine} if settings.env in MINIGAME_IDS else {}
    return {
        "env": BUILT_IN_IDS.get(settings.env, settings.env),
        "env_options": settings.env_option | engine,
        "engine": engine_of(decision.games),
        "wrappers": settings.wrapper,
        "processor": settings.processor,
        "algorithm": settings.algorithm,
        "step": decision.agent.step,
        "action_repetition": settings.action_repetition,
        "nb_max_episode_steps": settings.nb_max_episode_steps,
        "caller_must": _duties(decision, settings),
    }


def _duties(decision: Decision, settings: Settings) -> list[str]:
    inputs, names = decision.inputs, ", ".join(f"`{each}`" for each in decision.observation_names)
    duties = [
        (settings.wrapper, f"Wrap the game in {', then '.join(settings.wrapper)}."),
        (
            decision.has_own("process_observation", "process_step"),
            f"Pass each observation through the processor {settings.processor} first.",
        ),
        (
            decision.takes_windows,
            f"Make {names} yourself: the latest {settings.window_length} observations, packed or "
            "shrunk as in training, oldest first and with zeros before the episode's start, "
            f"after process_state_batch of {settings.processor}.",
        ),
        (
            not decision.takes_windows,
            f"Give the observation as {names}, with a first axis of games.",
        ),
        ("action_mask" in inputs, "Give the legal actions as `action_mask`: a flag per action."),
        (
            "memory" in inputs,
            "Give zeros as `memory` when an episode begins, and then each step's `next_memory`.",
        ),
        (
            "random" in inputs,
            "Fill `random` with new uniform numbers from 0 to 1 on every step. The agent draws "
            "its action by them.",
        ),
        (
            decision.has_own("process_action"),
            f"Pass `action` through process_action of {settings.processor}.",
        ),
        (settings.action_repetition == 1, "Step the game with `action`."),
        (
            settings.action_repetition > 1,
            f"Step the game with `action` {settings.action_repetition} times, or until the "
            "episode ends or that action becomes illegal.",
        ),
    ]
    return [duty for applies, duty in duties if applies]
