"""Taking checked values from a TOML file, so that each refusal names the file and the key."""

import math
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

from sc2agent.core.errors import UsageError, check_count, check_number, suggestion


def parse_toml(text: str, file: str) -> dict[str, Any]:
    try:
        return _bounded(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1].strip()
        raise UsageError(
            f"{file}, line {error.lineno}: {line!r} is not TOML. {error.msg}. Write key = value, "
            'with words in "straight quotes", and true or false in lower case.'
        ) from error
    except (RecursionError, ValueError) as error:
        raise UsageError(f"{file} holds a value too long or too deep to read.") from error


def _bounded(value: Any) -> Any:
    """Python's integers have no limit, and one that no float can hold would defeat the checks."""
    if isinstance(value, dict):
        return {key: _bounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_bounded, value)]
    return math.inf if isinstance(value, int) and value.bit_length() > 64 else value


class Table:
    """Keys and words may be in any letter case. They are handed on as `known` spells them."""

    def __init__(self, values: Any, known: Iterable[str], file: str, path: str = "") -> None:
        self._file, self._path = file, path
        known = list(known)
        if not isinstance(values, Mapping):
            example = f"{{ {known[0]} = ... }}"
            raise UsageError(f"{file}: {path} must be a table, such as {example}, not {values!r}.")
        self.values: dict[str, Any] = {}
        for written, value in values.items():
            key = _spelt(written, known)
            if key is None:
                raise self.refusal(
                    written,
                    f"is unknown.{suggestion(written, known)} "
                    f"{path or 'The top of the file'} takes {', '.join(known)}",
                )
            if key in self.values:
                raise self.refusal(key, "is given twice. Remove one")
            self.values[key] = value

    def name(self, key: str) -> str:
        return f"{self._file}: {self._below(key)}"

    def refusal(self, key: str, cause: str) -> UsageError:
        return UsageError(f"{self.name(key)} {cause}.")

    def table(self, key: str, known: Iterable[str]) -> Table:
        return Table(self.values.get(key, {}), known, self._file, self._below(key))

    def whole(self, key: str, low: int, high: int) -> int:
        return check_count(self.name(key), self.values[key], low, high)

    def number(self, key: str, low: float, high: float) -> float:
        return check_number(self.name(key), self.values[key], low, high)

    def switch(self, key: str) -> bool:
        if not isinstance(value := self.values[key], bool):
            raise self.refusal(key, f"must be true or false, with no quotes, not {value!r}")
        return value

    def word(self, key: str, known: Iterable[str]) -> str:
        value, known = self.values[key], list(known)
        if word := _spelt(str(value), known):
            return word
        raise UsageError(
            f"{self.name(key)} must be one of {', '.join(known)}, not {value!r}."
            + suggestion(str(value), known)
        )

    def _below(self, key: str) -> str:
        return f"{self._path}.{key}" if self._path else key


def _spelt(written: str, known: Iterable[str]) -> str | None:
    return next((each for each in known if each.lower() == written.strip().lower()), None)
