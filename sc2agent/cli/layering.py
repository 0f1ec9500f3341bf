"""Where settings come from, lowest first: a game's defaults or a stored run, a preset, the user."""

import re
from pathlib import Path

from absl import flags

from arcade_envs import GAMES
from arcade_envs.errors import UsageError, suggestion
from sc2agent.cli.flagfiles import Assignment, apply, read_file, read_lines
from sc2agent.cli.setting_flags import FIELDS, define_settings, settings_from
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import MINIGAME_IDS, names_a_module
from sc2agent.runs.settings import MODEL_SIZES, Settings

PRESETS = Path(__file__).parent.parent / "presets"


def preset_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.cfg"))}


def named_preset(name: str) -> list[Assignment]:
    known = preset_files()
    if name.lower() not in known:
        raise UsageError(
            f"There is no preset {name!r}.{suggestion(name, known)} Pick one of "
            f"{', '.join(known)}, or pass a file of your own as --flagfile."
        )
    return read_file(known[name.lower()])


def resolve(assignments: list[Assignment]) -> Settings:
    flag_values = flags.FlagValues()
    define_settings(flag_values)
    apply(flag_values, assignments)
    return settings_from(flag_values)


def only_settings(assignments: list[Assignment]) -> list[Assignment]:
    return [each for each in assignments if each.name in FIELDS or each.name[2:] in FIELDS]


def game_defaults(wanted: Settings) -> list[Assignment]:
    """The files FAMILY.cfg and GAME.cfg, then their variants such as GAME.cnn_lstm.cfg.

    A variant is named after the chosen model, `obs` option or engine. GAME.auto.cfg is a
    minigame's recipe, for a user who picks neither model nor actions. The sizes in these files are
    for our builders, so a user's builder gets none of them.
    """
    if not wanted.env:
        raise UsageError("Name a game, such as --env=MoveToBeacon. `sc2agent list` shows them.")
    family = "minigame" if wanted.env in MINIGAME_IDS else "arcade" if wanted.env in GAMES else ""
    owners = [family, re.sub(r"\W", "-", wanted.env)]
    known = {path.stem: path for path in (PRESETS / "defaults").glob("*.cfg")}
    model, actions = wanted.model, wanted.env_option.get("actions")
    if family == "minigame" and model == "auto":
        model = "cnn" if actions in ("compact", "article") else "fully_conv"
        if actions is None and f"{wanted.env.lower()}.auto" in known:
            model = "auto"
    variants = ["", f".{model}", f".{wanted.env_option.get('obs')}", f".{wanted.engine}"]
    names = [f"{owner}{variant}".lower() for variant in variants for owner in owners]
    defaults = [each for name in names if name in known for each in read_file(known[name])]
    foreign = MODEL_SIZES if names_a_module(wanted.model) else ()
    return [each for each in defaults if each.name not in foreign]


def stored_flags(folder: RunFolder) -> list[Assignment]:
    """A run's settings. It may be a stranger's, so it can name no other file of flags."""
    return [each for each in read_lines(folder.flags) if each.name != "max_seconds"]


def check_imports_were_asked_for(
    settings: Settings, given: list[Assignment], names: tuple[str, ...]
) -> None:
    """Refuses to import a module that only a run folder names."""
    for name in names:
        value = getattr(settings, name)
        if names_a_module(value) and not any(each.name == name for each in given):
            raise UsageError(
                f"This run uses --{name}={value}, which would import and run that code. "
                "If you trust it, add the same flag to the command."
            )
