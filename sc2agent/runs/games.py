"""From the name of a game to a batch of it, and to the processor that goes with it."""

import pkgutil
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import psutil

from arcade_envs import GAMES
from sc2agent.core.errors import UsageError, suggestion
from sc2agent.core.from_gymnasium import SerialGames, as_games
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.processor import Processor
from sc2agent.core.ram import check_fits_in_memory
from sc2agent.core.spaces import is_picture
from sc2agent.processors.feature_layers import FeatureLayerProcessor
from sc2agent.processors.pixels import PixelProcessor
from sc2agent.runs.settings import Settings
from sc2agent.starcraft.minigames import CUSTOM_MAP, MINIGAMES

MINIGAME_IDS = {name: f"sc2/{name}-v0" for name in (*MINIGAMES, CUSTOM_MAP.name)}
BUILT_IN_IDS = MINIGAME_IDS | {name: game.id for name, game in GAMES.items()}
_GYMNASIUM_ARGUMENTS = {
    "id", "num_envs", "vectorization_mode", "vector_kwargs", "wrappers", "render_mode", "game",
    "name", "num_games",
}  # fmt: skip
_BYTES_TO_JUDGE_BY = 50e6

type GameMaker = Callable[[Settings, int], GameBatch]
"""`make_games`, or one that puts the games elsewhere."""


def canonical_name(env: str) -> str:
    """The short name of a built-in game, however it was spelt; the latest id of a Gymnasium one."""
    for name, env_id in BUILT_IN_IDS.items():
        if env.lower() in (name.lower(), env_id.lower()):
            return name
    versions = [
        spec for spec in gymnasium.registry.values() if spec.name == env and not spec.namespace
    ]
    return max(versions, key=lambda spec: spec.version or 0).id if versions else env


def runs_on_kernels(settings: Settings) -> bool:
    """Whether these are our own games, cheap to make and to play, and not the real StarCraft II."""
    return settings.env in BUILT_IN_IDS and settings.engine == "sim"


def names_a_module(value: str) -> bool:
    return ":" in value


def search_working_folder() -> None:
    """Lets imports find modules there, after all the installed ones."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def import_named(flag: str, name: str) -> Any:
    """The object that `module:name` stands for. The working folder is searched too."""
    if not names_a_module(name):  # Only this form is checked before a stored run's flags are used.
        raise UsageError(f"--{flag}={name} names no module. Write it as module:name.")
    search_working_folder()
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(
            f"--{flag}={name} cannot be loaded: {error}. Write it as module:name, with the module "
            "installed or in the working folder."
        ) from error


def make_games(settings: Settings, count: int) -> GameBatch:
    name, options = settings.env, dict(settings.env_option)
    if "engine" in options:
        raise UsageError("Choose the engine with --engine, not with --env_option.")
    if name in MINIGAME_IDS:
        options["engine"] = settings.engine
    elif settings.engine != "sim":
        raise UsageError(f"--engine is for StarCraft II minigames, and {name} is not one.")
    if name in BUILT_IN_IDS:
        if clash := options.keys() & _GYMNASIUM_ARGUMENTS:
            raise UsageError(f"{name} has no option {clash.pop()!r}. Remove that --env_option.")
        return as_games(gymnasium.make_vec(BUILT_IN_IDS[name], count, **options))
    return SerialGames(_make_many_foreign(name, options, count))


def _make_many_foreign(name: str, options: dict[str, Any], count: int) -> list[Any]:
    """Their size is unknown until some have been made. The first also pays for imports."""
    envs, process = [_make_foreign(name, options)], psutil.Process()
    before = process.memory_info().rss
    for made in range(1, count):
        envs.append(_make_foreign(name, options))
        if (grown := process.memory_info().rss - before) > _BYTES_TO_JUDGE_BY:
            rest = count - len(envs)
            check_fits_in_memory(
                f"Making {count:,} games", grown / made * rest, "Lower --num_envs."
            )
    return envs


def _make_foreign(name: str, options: dict[str, Any]) -> Any:
    module, _, rest = name.rpartition(":")
    is_callable = bool(module) and all(part.isidentifier() for part in rest.split("."))
    imported = module and import_named("env", name if is_callable else f"{module}:")
    try:
        if is_callable:
            return imported(**options)  # type: ignore[operator]
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return gymnasium.make(name, **options)
    except (gymnasium.error.UnregisteredEnv, gymnasium.error.DeprecatedEnv) as error:
        raise UsageError(
            f"There is no game {name!r}.{suggestion(name, [*BUILT_IN_IDS, *gymnasium.registry])} "
            "`sc2agent list` shows the built-in ones; any Gymnasium id works too."
        ) from error
    except (
        gymnasium.error.Error,
        ImportError,
        TypeError,
        KeyError,
        ValueError,
        AssertionError,
    ) as error:
        raise UsageError(
            f"{name} cannot be made: {str(error).rstrip('.')}. Check --env and --env_option."
        ) from error


def make_processor(settings: Settings, games: GameBatch) -> Processor | None:
    if settings.processor:
        make = import_named("processor", settings.processor)
        if not callable(make) or not isinstance(processor := make(), Processor):
            raise UsageError(
                f"--processor={settings.processor} makes no Processor. "
                "Name a subclass of sc2agent.Processor, or a function that returns one."
            )
        return processor
    if games.feature_layers:
        return FeatureLayerProcessor(games.feature_layers)
    space: Any = games.observation_space
    is_brightness = isinstance(space, gymnasium.spaces.Box) and np.all(space.high == 255)
    if is_brightness and is_picture(space.shape, space.dtype):
        size = tuple(min(side, settings.frame_size or side) for side in space.shape[:2])
        if settings.grey or size != space.shape[:2]:
            return PixelProcessor((size[0], size[1]), settings.grey)
    elif settings.grey:
        raise UsageError(f"--grey needs a picture, and {settings.env} shows {space}.")
    return None


def engine_of(games: GameBatch) -> str:
    """What produced a score, as one word for files and tags."""
    name = games.engine_name
    if not name:
        return "gymnasium" if isinstance(games, SerialGames) else "arcade"
    return "sim_via_pysc2" if name == "pysc2" and "simulator" in games.engine_label else name


def title_of(settings: Settings, games: GameBatch) -> str:
    """The game's name for people, with the engine if it is a minigame."""
    return f"{settings.env} ({games.engine_label})" if games.engine_label else settings.env
