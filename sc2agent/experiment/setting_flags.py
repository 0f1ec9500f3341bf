"""Settings as absl flags: defining them, reading them back, and writing them as a flag file."""

import ast
import dataclasses
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from absl import flags

from sc2agent.core.errors import UsageError, check_choice, check_count, check_number
from sc2agent.experiment.flagfiles import quote, unquote
from sc2agent.experiment.settings import (
    ADJUSTABLE,
    USED_BY,
    Convolutions,
    Counts,
    Names,
    Options,
    Settings,
    is_used,
)

FIELDS = {field.name: field for field in dataclasses.fields(Settings)}
_LARGEST_COUNT = 10**18
_WORDS = {"true": True, "false": False, "none": None}


class _Parser(flags.ArgumentParser):
    def __init__(self, convert: Callable[[str], Any], optional: bool) -> None:
        self._convert, self._optional = convert, optional

    def parse(self, argument: Any) -> Any:
        if not isinstance(argument, str):
            return argument
        return None if self._optional and not argument else self._convert(argument)


def _number(text: str) -> Any:
    """A number if the text is one, such as 5, 1e6 or 1_000; otherwise the text."""
    with suppress(ValueError):
        number = float(text)
        with suppress(ValueError):
            return int(text) if math.isfinite(number) else number
        return number
    return text


def whole_number(text: str, low: int = 0, high: float = math.inf) -> int:
    if re.fullmatch(r"\d{1,3}([.,' ]\d{3})+", text.strip()):  # 100.000 would be read as 100.
        digits = re.sub(r"\D", "", text)
        raise UsageError(f"Write a whole number with no separators, such as {digits}.")
    count = check_count("It", _number(text), low, high)
    return check_count("It", count, low, _LARGEST_COUNT)


def real_number(text: str, low: float, high: float, may_be_infinite: bool = False) -> float:
    number = check_number("It", _number(text), low, high)
    if math.isinf(number) and not may_be_infinite:
        raise UsageError("It must be finite.")
    return number


def _switch(text: str) -> bool:
    answers = dict.fromkeys(("true", "yes", "on", "1"), True)
    answers |= dict.fromkeys(("false", "no", "off", "0"), False)
    return answers[check_choice("It", text.lower(), answers)]


_THOUSANDS = re.compile(r"\s*[1-9](,\d{3})+\s*|.*,0\d.*")


def _counts(text: str, low: int, high: float) -> Counts:
    if _THOUSANDS.fullmatch(text):
        raise UsageError(
            f"A comma separates two layers. For one layer write {text.replace(',', '')}, "
            "and for several put a space after each comma."
        )
    return tuple(whole_number(part, low, high) for part in text.split(","))


def spaced(text: str) -> str:
    """Sizes that we wrote ourselves, so that they cannot pass for one large number."""
    return text.replace(",", ", ") if _THOUSANDS.fullmatch(text) else text


def _convolutions(text: str) -> Convolutions:
    layers = [re.fullmatch(r"\s*(\d+)x(\d+)(?:/(\d+))?\s*", part) for part in text.split(",")]
    numbers = [
        [whole_number(part, 1, 4096) for part in layer.groups("1")] for layer in layers if layer
    ]
    if len(numbers) < len(layers):
        raise UsageError("Write convolutions as FILTERSxKERNEL/STRIDE, such as 32x8/4,64x4/2.")
    return tuple((filters, kernel, stride) for filters, kernel, stride in numbers)


def _option(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if key.endswith(":") and key[:-1].isidentifier():
        try:
            return key[:-1], ast.literal_eval(value)
        except (SyntaxError, ValueError) as error:
            raise UsageError("After KEY:= write a Python literal, such as [1, 2].") from error
    if not equals or not key.isidentifier():
        raise UsageError("Write an option of the game as KEY=VALUE, such as size=10.")
    is_quoted = unquote(value) != value
    return key, unquote(value) if is_quoted else _WORDS.get(value.lower(), _number(value))


def parse_options(texts: Iterable[str]) -> Options:
    """A game's options from KEY=VALUE texts. Values that read as numbers or truths become so."""
    return dict(map(_option, texts))


def _converter(field: dataclasses.Field[Any]) -> Callable[[str], Any]:
    low, high, choices = (
        field.metadata["low"],
        field.metadata["high"],
        field.metadata.get("choices"),
    )
    converters: dict[Any, Callable[[str], Any]] = {
        int: partial(whole_number, low=low, high=high),
        float: lambda text: real_number(text, low, high, field.default == math.inf),
        bool: _switch,
        str: (lambda text: check_choice("It", text.lower(), choices)) if choices else str,
        Counts: partial(_counts, low=low, high=high),
        Names: str,
        Convolutions: _convolutions,
        Options: _option,
    }
    return next(each for kind, each in converters.items() if field.type in (kind, kind | None))


def define(
    flag_values: flags.FlagValues, name: str, default: Any, text: str, convert: Callable[[str], Any]
) -> None:
    """A flag that is not a setting."""
    flags.DEFINE(_Parser(convert, False), name, default, text, flag_values)


def define_settings(flag_values: flags.FlagValues, names: Iterable[str] = FIELDS) -> None:
    for name in names:
        field = FIELDS[name]
        text = field.metadata["help"]
        if choices := field.metadata.get("choices"):
            text += f" One of {', '.join(choices)}."
        if users := USED_BY.get(name):
            text += f" For {' and '.join(users)}."
        repeats = field.type in (Options, Names)
        parser = _Parser(_converter(field), optional=field.default is None or repeats)
        flag: flags.Flag[Any]
        if repeats:
            flag = flags.MultiFlag(parser, None, name, [], text)
        else:
            is_switch = field.type in (bool, bool | None)
            flag = flags.Flag(parser, None, name, field.default, text, boolean=is_switch)
        flags.DEFINE_flag(flag, flag_values)


def to_flag_file(settings: Settings) -> str:
    lines = ["# Every setting of this run. Pass it as --flagfile to make the same run again."]
    for name in (name for name in FIELDS if is_used(name, settings.algorithm)):
        value = getattr(settings, name)
        if isinstance(value, dict):
            lines.append(f"--{name}=")  # Or a recipe would add options of its own.
            texts = [option_text(*each) for each in value.items()]
            lines += [f"--{name}={quote(t) if re.match(r'\w+:=', t) else t}" for t in texts]
        elif FIELDS[name].type == Names:
            lines += [f"--{name}={quote(each)}" for each in ("", *value)]
        else:
            lines.append(f"--{name}={quote(spaced(to_text(value)))}")
    return "\n".join(lines) + "\n"


def fixed_flags(settings: Settings) -> dict[str, str]:
    """The settings that a run must keep to its end, as they would be typed."""
    options = " ".join(option_text(*each) for each in sorted(settings.rule_options.items()))
    texts = {name: to_text(getattr(settings, name)) for name in FIELDS} | {"env_option": options}
    return {
        f"--{name}": text
        for name, text in texts.items()
        if name not in ADJUSTABLE and is_used(name, settings.algorithm)
    }


def option_text(key: str, value: Any) -> str:
    """An option of the game, as it will be read back."""
    if isinstance(value, list | tuple | dict):
        return f"{key}:={value!r}"
    text = quote(str(value))
    reads_as_other = isinstance(value, str) and _option(f"key={text}")[1] != value
    return f'{key}="{value}"' if reads_as_other else f"{key}={text}"


def to_text(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join("{}x{}/{}".format(*v) if isinstance(v, tuple) else str(v) for v in value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
