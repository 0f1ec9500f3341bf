"""From --search and --vary to the space that a search samples."""

import math
import re
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from sc2agent.cli import variants
from sc2agent.cli.variants import Variant
from sc2agent.core.errors import UsageError, suggestion
from sc2agent.experiment.flagfiles import Assignment
from sc2agent.experiment.layering import Changes
from sc2agent.experiment.search import Space, Values
from sc2agent.experiment.setting_flags import FIELDS, fixed_flags, to_text
from sc2agent.experiment.settings import LIMITS, Counts, Settings, idle_settings

_FOR_ALL_TRIALS = ("env", "engine", "seed", "eval_episodes", *LIMITS)
_REAL = [name for name, field in FIELDS.items() if field.type in (float, float | None)]
_WHOLE = [name for name, field in FIELDS.items() if field.type in (int, int | None, Counts | None)]
_LEAST_RATIO_FOR_LOG = 10
_DIGITS = 3


def read_space(
    search: list[str], vary: list[str], preset: str, given: Changes
) -> tuple[Space, list[Variant]]:
    """Also gives the space's corners: each choice of --vary, with all ranges low and all high."""
    choices = {values[0].target: values for values in map(variants.read_values, vary)}
    distributions: dict[str, Any] = {
        target: CategoricalDistribution([_bare(each) for each in values])
        for target, values in choices.items()
    }
    for target, distribution in map(_read_range, search):
        if distributions.setdefault(target, distribution) is not distribution:
            raise UsageError(f"--{target} is searched twice. Give it one range, or one --vary.")
    if shared := [name for name in distributions if name in _FOR_ALL_TRIALS]:
        raise UsageError(f"Trials compare only with one --{shared[0]}. Give it a single value.")
    distributions = dict(sorted(distributions.items()))

    def describe(values: Values) -> dict[str, str]:
        return {name: _text(values[name], d) for name, d in distributions.items() if name in values}

    def settle(values: Values) -> Settings:
        chosen = [Assignment(*f"{k}={text}".split("=", 1)) for k, text in describe(values).items()]
        return variants.variant_of(preset, given, chosen).settings

    ranges = {name: each for name, each in distributions.items() if name not in choices}
    corners = [
        corner
        for end in ("low", "high")
        for corner in variants.list_variants(
            [*vary, *(f"{name}={getattr(each, end)}" for name, each in ranges.items())],
            preset, given, 1,
        )
    ]  # fmt: skip
    for name in ranges:
        if all(name in idle_settings(each.settings) for each in corners):
            needs = idle_settings(corners[0].settings)[name]
            raise UsageError(f"--{name} has no effect without {needs}. Add that, or leave it out.")
    first = corners[0].settings
    identity = fixed_flags(first) | {f"--{n}": to_text(getattr(first, n)) for n in LIMITS}
    identity["--search"] = " ".join(f"{n}={_range_text(d)}" for n, d in distributions.items())
    return Space(distributions, settle, describe, identity), corners


def _bare(choice: Assignment) -> str:
    """Its value, without the key of a game's option."""
    value = choice.value or ""
    return value.partition("=")[2] if choice.name == "env_option" else value


def _read_range(search: str) -> tuple[str, Any]:
    parts = re.fullmatch(r"\s*-*([\w-]+)\s*=(?:\s*(\w+)\s*=)?(.+?)\.\.(?!\.)(.+)", search)
    try:
        low, high = (float(parts[3]), float(parts[4])) if parts else (math.nan, math.nan)
    except ValueError:
        low = high = math.nan
    if not parts or "..." in search or not -math.inf < low < high < math.inf:
        raise UsageError(
            f"--search={search} is no range. Write FLAG=LOW..HIGH with the lower number first, as "
            "in --search=learning_rate=1e-4..1e-2. For a list of values, add --vary=FLAG=A,B."
        )
    name, key = parts[1].replace("-", "_"), parts[2]
    if name == "env_option" and key:
        name, is_whole = f"{name}={key}", not re.search(r"[.eE]", parts[3] + parts[4])
    elif key or name not in (*_REAL, *_WHOLE):
        raise UsageError(
            f"--search cannot sample {name!r}.{suggestion(name, [*_REAL, *_WHOLE])} It takes a "
            "setting that is a number, or a game's option, as in --search=env_option=size=8..20."
        )
    else:
        is_whole = name in _WHOLE
    log = low > 0 and high / low > _LEAST_RATIO_FOR_LOG * (1 - 1e-9)
    if not is_whole:
        return name, FloatDistribution(low, high, log=log)
    if low % 1 or high % 1:
        raise UsageError(f"--{name} is a whole number, so both ends of its range must be.")
    return name, IntDistribution(int(low), int(high), log=log)


def _text(value: Any, distribution: Any) -> str:
    """A real number keeps as many digits as tell it from its neighbours in the range."""
    if isinstance(distribution, FloatDistribution):
        low, high = distribution.low, distribution.high
        unit = min(high - low, value) if distribution.log else high - low
        value = min(max(round(value, _DIGITS - 1 - math.floor(math.log10(unit))), low), high)
    return str(value)


def _range_text(distribution: Any) -> str:
    if isinstance(distribution, CategoricalDistribution):
        return ",".join(map(str, distribution.choices))
    return f"{distribution.low}..{distribution.high}"
