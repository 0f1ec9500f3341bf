"""From --vary and --seeds to a sweep's runs, each with its settings and its folder's name."""

import dataclasses
import hashlib
import itertools
import re
from typing import NamedTuple

from sc2agent.core.errors import UsageError, check_count, suggestion
from sc2agent.experiment import layering, pretrained
from sc2agent.experiment.flagfiles import Assignment
from sc2agent.experiment.launch import check_replay
from sc2agent.experiment.layering import Changes
from sc2agent.experiment.setting_flags import FIELDS, parse_options, to_text
from sc2agent.experiment.settings import Settings

MOST_RUNS = 10_000
_VARIABLE = [*(name for name in FIELDS if name != "seed"), "preset"]
_VALUE = re.compile(r"\s*(?:\[([^\[\]]*)\]\s*|([^,\[\]]*)),")
_LONGEST_NAME = 120


class Variant(NamedTuple):
    name: str
    """One safe part of a path, or nothing if the sweep varies only the seed."""
    settings: Settings
    notes: list[str]

    def seeded(self, count: int) -> list[Settings]:
        first = self.settings.seed
        check_count("The last seed", first + count - 1, 0, FIELDS["seed"].metadata["high"])
        return [dataclasses.replace(self.settings, seed=first + each) for each in range(count)]


def list_variants(vary: list[str], preset: str, given: Changes, nb_seeds: int) -> list[Variant]:
    """Every combination of the varied values. Each is layered as `train` would layer it alone."""
    axes: dict[str, list[Assignment]] = {}
    nb_runs = nb_seeds
    for values in map(read_values, vary):
        if axes.setdefault(values[0].target, values) is not values:
            raise UsageError(
                f"--vary={values[0].target} is given twice. List all of its values in one."
            )
        nb_runs *= len(values)
    if nb_runs > MOST_RUNS:
        raise UsageError(f"That is {nb_runs:,} runs, and a sweep takes {MOST_RUNS:,}. Vary less.")
    combinations = itertools.product(*(axes[target] for target in sorted(axes)))
    variants = [variant_of(preset, given, list(chosen)) for chosen in combinations]
    # Letter case is no difference on some file systems.
    for _, alike in itertools.groupby(sorted(each.name.lower() for each in variants)):
        if len(names := list(alike)) > 1:
            raise UsageError(f"Two values of --vary both mean {names[0]}. Remove one.")
    return variants


def read_values(vary: str) -> list[Assignment]:
    name, equals, text = vary.partition("=")
    name, prefix = name.strip().lstrip("-").replace("-", "_"), ""
    if name == "seed":
        raise UsageError("To vary the seed, write --seeds=N. They count up from --seed.")
    if name not in _VARIABLE:
        raise UsageError(
            f"--vary cannot vary {name!r}.{suggestion(name, _VARIABLE)} It takes a "
            "setting of `train`, preset, or a game's option, as in --vary=env_option=size=10,20."
        )
    if name == "env_option":
        key, equals, text = text.partition("=")
        prefix = f"{key.strip()}="
    if not equals or not text or _VALUE.sub("", f"{text},") or re.search(r"\d,0\d\d\b", text):
        raise UsageError(
            f"--vary={vary} lists no values that can be read. Write them as in "
            "--vary=gamma=0.9,0.99, --vary=env_option=size=10,20, or, for values that hold "
            "commas, '--vary=hidden_units=[64,64],[256]'."
        )
    values = [(listed or plain).strip() for listed, plain in _VALUE.findall(f"{text},")]
    return [Assignment(name, prefix + value.removeprefix(prefix)) for value in values]


def variant_of(preset: str, given: Changes, chosen: list[Assignment]) -> Variant:
    presets = [preset, *(each.value for each in chosen if each.name == "preset")]
    varied = layering.parse(each for each in chosen if each.name != "preset")
    named = pretrained.beneath(layering.preset(presets[-1]), given, varied)
    settings, notes = layering.new_settings(named, given, varied)
    name = _safe("+".join(_describe(each, settings) for each in chosen))
    try:
        check_replay(settings)
    except UsageError as error:
        raise refusal(name, error) from error
    return Variant(name, settings, notes)


def refusal(name: str, error: Exception) -> UsageError:
    return UsageError(f"{name}: {error}" if name else str(error))


def _describe(choice: Assignment, settings: Settings) -> str:
    """However a value is spelt, its runs have one folder."""
    if choice.name == "preset":
        return f"preset={choice.value}".lower()
    if choice.name == "env_option":
        ((key, value),) = parse_options([choice.value or ""]).items()
        return f"env_option.{key}={to_text(value)}"
    return f"{choice.name}={to_text(getattr(settings, choice.name))}"


def _safe(name: str) -> str:
    """A name that had to be changed or cut is told from its like by a digest."""
    safe = re.sub(r"[^A-Za-z0-9_=+,.-]|\.$", "_", name)[:_LONGEST_NAME]
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return name if safe == name else f"{safe}-{digest}"
