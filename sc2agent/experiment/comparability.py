"""Which settings decide what a score means, and so which scores may be set side by side."""

import hashlib
import inspect
import pkgutil

from arcade_envs import GAMES
from sc2agent.experiment.environments import BUILT_IN_IDS, game_key
from sc2agent.experiment.settings import Options, Settings
from sc2agent.starcraft.map_files import MapFile

_ARCADE_VIEW = ("obs", "view", "camera", "lanes", "width", "height", "grey")
_MINIGAME_INTERFACE = (
    "interface", "screen", "minimap", "step_mul", "actions", "layers", "view", "nb_units",
    "nb_rows", "orders", "reach", "like",
)  # fmt: skip
_ENGINE_LABELS = {
    "sim": "simulator",
    "sim_via_pysc2": "simulator through PySC2",
    "pysc2": "StarCraft II through PySC2",
    "arcade": "",
    "gymnasium": "",
}
ENGINES = tuple(_ENGINE_LABELS)


def play_rules(settings: Settings) -> Options:
    """The game's options that bear on random play's score, less those left at their defaults.

    A built-in game keeps its own score, whatever the rewards. Nothing is known of another's.
    """
    options = settings.rule_options
    if settings.env not in BUILT_IN_IDS:
        return options
    game = GAMES.get(settings.env)
    batch = pkgutil.resolve_name(game.batch if game else "sc2agent.starcraft.env:Minigames")
    defaults = {name: each.default for name, each in inspect.signature(batch).parameters.items()}
    defaults["max_episode_steps"] = game and game.max_episode_steps
    return {
        name: value
        for name, value in options.items()
        if value != defaults.get(name, inspect.Parameter.empty)
        and not (name.endswith("_reward") or (game and name in _ARCADE_VIEW))
    }


def game_rules(settings: Settings) -> Options:
    """Those of `play_rules` that make it another game, and not another way to play a minigame."""
    interface = _MINIGAME_INTERFACE if settings.env in BUILT_IN_IDS else ()
    return {name: value for name, value in play_rules(settings).items() if name not in interface}


def game_title(settings: Settings, engine: str) -> str:
    """Such as "Snake, size=10" or "MoveToBeacon (simulator)". One title, one scale of scores."""
    rules = [f"{name}={value}" for name, value in sorted(game_rules(settings).items())]
    if isinstance(settings.env, MapFile):  # A file may be edited between two runs.
        rules.insert(
            0, f"version {hashlib.sha256(game_key(settings.env).encode()).hexdigest()[:6]}"
        )
    label = _ENGINE_LABELS[engine]
    return ", ".join([f"{settings.env} ({label})" if label else settings.env, *rules])
