"""Where settings come from, lowest first: a task's recipe or a stored run, a preset, the user."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import Any

from absl import flags

from sc2agent.core.checkpoints import differences
from sc2agent.core.errors import UsageError
from sc2agent.experiment import flagfiles, recipes
from sc2agent.experiment.environments import CUSTOM_ID, canonical_name, game_key
from sc2agent.experiment.flagfiles import Assignment
from sc2agent.experiment.folder import RunFolder
from sc2agent.experiment.imports import name_for, names_a_module
from sc2agent.experiment.setting_flags import (
    FIELDS,
    define_settings,
    fixed_flags,
    option_text,
    spaced,
    to_text,
)
from sc2agent.experiment.settings import CODE, USED_BY, Settings, idle_settings, is_used
from sc2agent.starcraft.map_files import MapFile, names_a_map_file, read_map_file

type Changes = dict[str, Any]
"""Parsed values, by setting. Those of a flag that repeats are a list, in which None clears."""

_REPEATING = ("env_option", "wrapper")


def changes_in(flag_values: flags.FlagValues) -> Changes:
    """The settings that were given."""
    given = (flag_values[name] for name in FIELDS if name in flag_values)
    return {flag.name: flag.value for flag in given if flag.present}


def parse(lines: Iterable[Assignment]) -> Changes:
    define_settings(flag_values := flags.FlagValues())
    flagfiles.apply(flag_values, lines)
    return changes_in(flag_values)


def from_keywords(keywords: Mapping[str, Any]) -> Changes:
    """Python's values go by way of text, so they get the checks of flags, and can be stored."""
    lines: list[Assignment] = []
    code: Changes = {}
    for name, value in keywords.items():
        value = fspath(value) if isinstance(value, PathLike) else value
        several = value if isinstance(value, list | tuple) else [value]
        if name == "env_option":
            pairs = value.items() if isinstance(value, Mapping) else several
            texts = [_option_text(*each) if isinstance(each, tuple) else each for each in pairs]
        elif name in CODE:
            texts = [name_for(each) for each in several]
            if any(map(callable, several)):  # Parsing would part a name from its callable.
                code[name] = texts if name in _REPEATING else texts[-1]
        elif isinstance(value, list | tuple):
            texts = [spaced(to_text(tuple(tuple(v) if isinstance(v, list) else v for v in value)))]
        else:
            texts = [to_text(value)]
        if not all(isinstance(text, str | None) for text in texts):
            raise UsageError(f"{name} must be a name or something to call, not {value!r}.")
        lines += [Assignment(name, text or "") for text in texts]
    if isinstance(file := keywords.get("env"), MapFile):  # Nor may its name lose its text.
        code["env"] = file
    return parse(lines) | code


def _option_text(key: str, value: Any) -> str:
    value = value.item() if hasattr(value, "item") else value
    value = fspath(value) if isinstance(value, PathLike) else value
    if not isinstance(value, str | int | float | list | tuple | dict | None):
        raise UsageError(
            f"The option {key} is a {type(value).__name__}, which a run cannot store. "
            "Pass env=FUNCTION, and have that function make the game with it."
        )
    return option_text(key, value)


def changed(settings: Settings, *layers: Changes) -> Settings:
    values: dict[str, Any] = {}
    repeats: dict[str, list[Any]] = {
        "env_option": [*settings.env_option.items()],
        "wrapper": [*settings.wrapper],
    }
    for layer in layers:
        values |= layer
        for name in _REPEATING:
            repeats[name] += layer.get(name, ())
    options, wrappers = ([*itertools.takewhile(bool, repeats[n][::-1])][::-1] for n in _REPEATING)
    values |= {"env_option": dict(options), "wrapper": tuple(wrappers)}
    env = values.get("env", settings.env)
    if env.lower() == CUSTOM_ID.lower():
        env = read_map_file(values["env_option"].pop("file", None))
    values["env"] = canonical_name(env)
    return dataclasses.replace(settings, **values)


def preset(name: str | None) -> Changes:
    return parse(flagfiles.read_file(recipes.preset_file(name))) if name else {}


def recipe(task: Settings) -> Settings:
    paths = recipes.recipe_files(task)
    return changed(Settings(), *(parse(flagfiles.read_file(path)) for path in paths))


def new_settings(named: Changes, *given: Changes) -> tuple[Settings, list[str]]:
    """A new run's settings, and a note on each flag given that has no effect."""
    usual = changed(recipe(changed(Settings(), named, *given)), named)
    settings = changed(usual, *given)
    _check_all_used(settings, named, *given)
    return settings, [
        f"Note: --{name} has no effect without {needs}."
        for name, needs in idle_settings(settings).items()
        if getattr(settings, name) != getattr(usual, name)
    ]


def _check_all_used(settings: Settings, *layers: Changes) -> None:
    for name in (name for layer in layers for name in layer):
        if not is_used(name, settings.algorithm):
            raise UsageError(
                f"--{name} is for --algorithm={' or '.join(USED_BY[name])}, and the algorithm is "
                f"{settings.algorithm}. Leave it out."
            )


def stored_settings(folder: RunFolder) -> Settings:
    """As a run last trained. It may be a stranger's, so it can name no file outside its folder."""
    lines = (
        line._replace(value=spaced(line.value or "")) if line.name == "hidden_units" else line
        for line in flagfiles.read_lines(folder.flags)
    )
    stored = parse(lines)
    if names_a_map_file(env := stored.get("env", "")):
        stored["env"] = read_map_file(folder.map_copy(env))
    return changed(Settings(), stored)


def inherited_settings(folder: RunFolder, *layers: Changes, code: tuple[str, ...]) -> Settings:
    """A stored run's, for the next command. `max_seconds` limited one command alone.

    Any of the `code` settings that names a module must be given again, or the folder could make
    us import anything.
    """
    stored = dataclasses.replace(stored_settings(folder), max_seconds=0.0)
    given = {name for layer in layers for name in layer}
    # Wrappers that are given again take the place of the stored ones, and do not add to them.
    settings = changed(stored, {"wrapper": [None]} if "wrapper" in given else {}, *layers)
    _check_all_used(settings, *layers)
    for name in code:
        if name not in given and (flags_needed := code_flags(settings, name)):
            raise UsageError(
                f"This run uses {' '.join(flags_needed)}, which would import and run that code. "
                "If you trust it, add the same flag to the command."
            )
    return settings


def code_flags(settings: Settings, *names: str) -> list[str]:
    """Those of the named settings that name a module, as flags."""
    values = {name: getattr(settings, name) for name in names}
    return [
        f"--{name}={each}"
        for name, value in values.items()
        for each in (value if isinstance(value, tuple) else [value])
        if names_a_module(each)
    ]


def check_unchanged(folder: RunFolder, wanted: Settings) -> None:
    stored = stored_settings(folder)
    changes = differences(fixed_flags(stored), fixed_flags(wanted))
    if stored.env == wanted.env and game_key(stored.env) != game_key(wanted.env):
        changes.append(
            f"  --env: {wanted.env} differs from the run's {folder.map_copy(stored.env)}"
        )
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
