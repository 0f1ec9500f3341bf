"""Which recipe a task gets. The task is the game, its options and its engine, and nothing else."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from sc2agent.core.errors import UsageError, suggestion
from sc2agent.core.spaces import is_image, is_picture, parts_of
from sc2agent.core.trees import named_leaves
from sc2agent.experiment.environments import BUILT_IN_IDS, MINIGAME_IDS, kin_of, make_games
from sc2agent.experiment.settings import Settings

PRESETS = Path(__file__).parent.parent / "presets"
_PICTURES = {("FlappyBird", "classic"), ("FlappyBird", "pixels"), ("Jet", "pixels")}
_SMALLEST_PICTURE = 32


def recipe_files(task: Settings) -> list[Path]:
    """One file; and for the real game a second, which takes fewer games."""
    if not task.env:
        raise UsageError("Name a game, such as --env=MoveToBeacon. `sc2agent list` shows them.")
    folder = PRESETS / "recipes"
    known = {path.stem: path for path in (folder / task.algorithm).glob("*.cfg")}
    names = chain(_names(task), _names_by_spaces(task), ["default"])
    recipe = [known[name] for name in islice(filter(known.get, names), 1)]
    return recipe + [*folder.glob("real-game.cfg")] * (task.engine == "pysc2")


def _names(task: Settings) -> list[str]:
    """From the recipe that would suit the task best to the most general one."""
    game, options = kin_of(task.env), task.env_option
    if game in MINIGAME_IDS:
        if options.get("interface") == "units":
            return [f"{task.env}-units", f"{game}-units", "minigame-units"]
        if "actions" not in options and game == task.env:  # Its aims suit no map but its own.
            return [game, f"{game}-spatial", "minigame-spatial"]
        if options.get("actions") in ("compact", "article"):
            return [f"{game}-compact", "minigame-compact"]
        return [f"{game}-spatial", game * (game == "MoveToBeacon"), "minigame-spatial"]
    view = "pixels" if (game, str(options.get("obs"))) in _PICTURES else options.get("obs")
    return [f"{game}-{view}", game]


def _names_by_spaces(task: Settings) -> Iterator[str]:
    """For someone else's game with no recipe of its own. It makes one, to see what it shows."""
    if task.env in BUILT_IN_IDS:
        return
    try:
        games = make_games(Settings(task.env, task.env_option), 1)
    except UsageError:  # Whatever goes on to play it will say why.
        return
    with closing(games):
        parts = named_leaves(parts_of(games.observation_space)).values()
    images = [part for part in parts if getattr(part, "shape", None) and is_image(part)]
    if any(sorted(image.shape)[-2] >= _SMALLEST_PICTURE for image in images):
        if all(is_picture(image.shape, image.dtype) for image in images):
            yield "frames"  # and no stack of them, which is left as it is
    elif images:
        yield "grids"


def preset_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.cfg"))}


def preset_file(name: str) -> Path:
    known = preset_files()
    if name.lower() not in known:
        raise UsageError(
            f"There is no preset {name!r}.{suggestion(name, known)} Pick one of "
            f"{', '.join(known)}, or pass a file of your own as --flagfile."
        )
    return known[name.lower()]
