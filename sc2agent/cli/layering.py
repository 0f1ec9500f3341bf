"""Where settings come from, lowest first: a game's defaults or a stored run, a preset, the user."""

import re
from pathlib import Path

from absl import flags

from arcade_envs import GAMES
from sc2agent.cli.flagfiles import Assignment, apply, read_file, read_lines
from sc2agent.cli.setting_flags import FIELDS, define_settings, fixed_flags, settings_from
from sc2agent.core.errors import UsageError, suggestion
from sc2agent.replay.limits import check_long_enough
from sc2agent.runs.checkpoints import differences
from sc2agent.runs.folder import RunFolder
from sc2agent.runs.games import MINIGAME_IDS, names_a_module
from sc2agent.runs.settings import MODEL_SIZES, Settings, idle_settings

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
    return [
        each for each in assignments if {each.name, each.name.removeprefix("no")} & FIELDS.keys()
    ]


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


def new_settings(preset: list[Assignment], given: list[Assignment]) -> tuple[Settings, list[str]]:
    """A new run's settings, and a note on each given flag that has no effect."""
    defaults = game_defaults(resolve(preset + given)) + preset
    settings, usual = resolve(defaults + given), resolve(defaults)
    return settings, [
        f"Note: --{name} has no effect without {needs}."
        for name, needs in idle_settings(settings).items()
        if getattr(settings, name) != getattr(usual, name)
    ]


def stored_settings(folder: RunFolder) -> Settings:
    """As a run last trained. It may be a stranger's, so it can name no other file of flags."""
    return resolve(list(read_lines(folder.flags)))


def stored_flags(folder: RunFolder) -> list[Assignment]:
    """What the next command inherits: all but `max_seconds`, which limits one command alone."""
    return [each for each in read_lines(folder.flags) if each.name != "max_seconds"]


def check_unchanged(folder: RunFolder, wanted: Settings) -> None:
    stored = stored_settings(folder)
    changes = differences(fixed_flags(stored), fixed_flags(wanted))
    if wanted.nb_steps < min(stored.nb_steps, step := folder.saved_step() or 0):
        changes.append(
            f"  --nb_steps: was {stored.nb_steps}, is now {wanted.nb_steps}, "
            f"and the run has passed that, at step {step}"
        )
    if changes:
        raise UsageError(
            f"{folder.path} holds a run with other settings:\n"
            + "\n".join(changes)
            + "\nChange them back to continue it, or name a new --run_dir."
        )


def check_replay(settings: Settings) -> None:
    """The replay checks this too, but only once the games are made, which can take minutes."""
    check_long_enough(
        settings.memory_limit, settings.num_envs, settings.window_length, settings.n_step
    )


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
