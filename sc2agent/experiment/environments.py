"""From settings to a batch of games, and to the task that a model builder is given."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np
import psutil

from arcade_envs import GAMES
from sc2agent.core.errors import UsageError, suggestion
from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.from_gymnasium import Scorekeeper, SerialGames, as_games, is_old_style
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.packing import Packing
from sc2agent.core.processor import Processor
from sc2agent.core.ram import check_fits_in_memory
from sc2agent.core.spaces import Orders, is_picture, parts_of, spatial_commands
from sc2agent.core.to_gymnasium import GameEnv
from sc2agent.core.trees import Tree, named_leaves
from sc2agent.experiment.imports import import_named
from sc2agent.experiment.settings import Settings
from sc2agent.experiment.suites import suite_of
from sc2agent.models.task import Task
from sc2agent.processors.pixels import PixelProcessor
from sc2agent.starcraft.custom import minigame_from
from sc2agent.starcraft.map_files import EXAMPLE_FILES, MapFile, names_a_map_file, read_map_file
from sc2agent.starcraft.minigames import CUSTOM, CUSTOM_MAP, MINIGAMES

CUSTOM_ID = f"sc2/{CUSTOM}-v0"


class _Ids(dict[str, str]):
    """Gymnasium ids by name. Every map's file counts as one of the names."""

    def __contains__(self, name: object) -> bool:
        return isinstance(name, MapFile) or super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        return CUSTOM_ID if isinstance(name, MapFile) else super().__getitem__(name)


MINIGAME_IDS = _Ids({name: f"sc2/{name}-v0" for name in (*MINIGAMES, CUSTOM_MAP.name)})
BUILT_IN_IDS = _Ids(MINIGAME_IDS | {name: game.id for name, game in GAMES.items()})
_GYMNASIUM_ARGUMENTS = {
    "id", "num_envs", "vectorization_mode", "vector_kwargs", "wrappers", "render_mode", "game",
    "name", "num_games", "file",
}  # fmt: skip
_BYTES_TO_JUDGE_BY = 50e6

type GameMaker = Callable[[Settings, int], GameBatch]
"""`make_games`, or one that puts the games elsewhere."""


def canonical_name(env: str) -> str:
    """The short name of a built-in game, however it was spelt; the latest id of a Gymnasium one.

    A map's file is read and checked here. From then on, its name carries its text.
    """
    if names_a_map_file(env):
        minigame_from(file := read_map_file(env))
        return file
    for name, env_id in BUILT_IN_IDS.items():
        if env.lower() in (name.lower(), env_id.lower()):
            return name
    versions = [
        spec for spec in gymnasium.registry.values() if spec.name == env and not spec.namespace
    ]
    return max(versions, key=lambda spec: spec.version or 0).id if versions else env


def kin_of(env: str) -> str:
    """For a map's file, its base or the minigame that is most like it. For others, the game."""
    return minigame_from(env).kin if isinstance(env, MapFile) else env


def game_key(env: str) -> str:
    """Equal for two names that are one game. A map's comments and spelling are no part of it."""
    return repr(minigame_from(env).scenario) if isinstance(env, MapFile) else env


def runs_on_kernels(settings: Settings) -> bool:
    """Whether these are our own games, cheap to make and to play, and not the real StarCraft II."""
    return settings.env in BUILT_IN_IDS and settings.engine == "sim" and not settings.wrapper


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
        if isinstance(name, MapFile):
            options["file"] = name
        if not settings.wrapper:
            return as_games(gymnasium.make_vec(BUILT_IN_IDS[name], count, **options))
    elif (suite := suite_of(name)) and suite.batch and not settings.wrapper:
        with _naming_faults(name):
            return suite.batch(name, count, **options)
    return SerialGames(_make_many(lambda: _wrapped(_make_one(name, options), settings), count))


def _wrapped(env: Any, settings: Settings) -> Any:
    if settings.wrapper:
        if not isinstance(env, gymnasium.Env) or is_old_style(env):
            env = GameEnv(SerialGames([env]))
        if not isinstance(env.unwrapped, GameEnv) or env.unwrapped.games.scores() is None:
            env = Scorekeeper(env)
    for name in settings.wrapper:
        if not isinstance(env := import_named("wrapper", name)(env), gymnasium.Env):
            raise UsageError(
                f"--wrapper={name} gave {type(env).__name__}. It must take one Gymnasium Env, "
                "and return one."
            )
    return env


def _make_many(make: Callable[[], Any], count: int) -> list[Any]:
    """Their size is unknown until some have been made. The first also pays for imports."""
    envs, process = [make()], psutil.Process()
    before = process.memory_info().rss
    for made in range(1, count):
        envs.append(make())
        if (grown := process.memory_info().rss - before) > _BYTES_TO_JUDGE_BY:
            rest = count - len(envs)
            check_fits_in_memory(
                f"Making {count:,} games", grown / made * rest, "Lower --num_envs."
            )
    return envs


def _make_one(name: str, options: dict[str, Any]) -> Any:
    if name in BUILT_IN_IDS:
        return gymnasium.make(BUILT_IN_IDS[name], **options)
    module, _, rest = name.rpartition(":")
    is_callable = bool(module) and all(p.isidentifier() or "<" in p for p in rest.split("."))
    imported = module and import_named("env", name if is_callable else f"{module}:")
    with _naming_faults(name):
        if is_callable:
            return imported(**options)  # type: ignore[operator]
        if (old := sys.modules.get("gym")) and rest not in gymnasium.registry:
            registry = old.envs.registry
            if rest in getattr(registry, "env_specs", registry):
                return old.make(rest, **options)
        if (suite := suite_of(name)) and suite.batch:
            return GameEnv(suite.batch(name, 1, **options))
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            # The checker would warn our users of faults in a collection, which they cannot mend.
            env = gymnasium.make(name, **{"disable_env_checker": bool(suite) or None} | options)
        return suite.wrap(env) if suite and suite.wrap else env


@contextmanager
def _naming_faults(name: str) -> Iterator[None]:
    try:
        yield
    except (gymnasium.error.UnregisteredEnv, gymnasium.error.DeprecatedEnv) as error:
        known = [*BUILT_IN_IDS, *EXAMPLE_FILES, *gymnasium.registry]
        raise UsageError(
            f"There is no game {name!r}.{suggestion(name, known)} "
            "`sc2agent list` shows the built-in ones; any Gymnasium id or FILE.toml works too. "
            "For a class Game in my_game.py, write --env=my_game:Game."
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


def make_processor(settings: Settings) -> Processor | None:
    if not settings.processor:
        return None
    make = import_named("processor", settings.processor)
    if not callable(make) or not isinstance(processor := make(), Processor):
        raise UsageError(
            f"--processor={settings.processor} makes no Processor. "
            "Name a subclass of sc2agent.Processor, or a function that returns one."
        )
    return processor


def task_for(
    settings: Settings,
    games: GameBatch,
    samples: Tree = None,
    saved_inputs: dict[str, tuple[int, ...]] | None = None,
) -> Task:
    """After the user's processor, feature layers are packed and pictures are shrunk.

    `saved_inputs` are the shapes that a stored model takes. If it was trained without those
    steps, they are left out.
    """
    processor, packing = make_processor(settings), None
    space: Any = games.observation_space
    space = processor.process_space(space) if processor else space
    takes_it_raw = _fits(saved_inputs, space)
    if takes_it_raw and not _fits(saved_inputs, Packing(space).space):
        packing = _unchanged
    elif np.all(getattr(space, "high", 0) == 255) and is_picture(space.shape, space.dtype):
        is_users = space is not games.observation_space and not settings.grey
        size = tuple(min(side, settings.frame_size or side) for side in space.shape[:2])
        if not is_users and not takes_it_raw and (settings.grey or size != space.shape[:2]):
            shrink = PixelProcessor(size, settings.grey)
            space, packing = shrink.process_space(space), shrink.process_observations
    elif settings.grey:
        raise UsageError(f"--grey needs a picture, and {settings.env} shows {space}.")
    if packing and samples is not None:
        samples = packing(samples)
    commands, nb_actions = spatial_commands(games.action_space), count_actions(games.action_space)
    orders = games.action_space if isinstance(games.action_space, Orders) else None
    nb_actions *= orders.nb_units if orders else 1
    return Task(space, nb_actions, settings.window_length, commands, orders, samples, packing)


def _fits(inputs: dict[str, tuple[int, ...]] | None, space: Any) -> bool:
    """A model's only input may have any name."""
    shapes = {name: part.shape for name, part in named_leaves(parts_of(space)).items()}
    if inputs and len(inputs) == 1:
        return [*inputs.values()] == [*shapes.values()]
    return inputs == shapes


def _unchanged(observations: Tree) -> Tree:
    return observations


def engine_of(games: GameBatch) -> str:
    """What produced a score, as one word for files and tags."""
    name = games.engine_name
    return "sim_via_pysc2" if name == "pysc2" and "simulator" in games.engine_label else name


def title_of(settings: Settings, games: GameBatch) -> str:
    """The game's name for people, with the engine if it is a minigame."""
    return f"{settings.env} ({games.engine_label})" if games.engine_label else settings.env
