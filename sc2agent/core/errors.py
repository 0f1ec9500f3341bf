"""The errors that users can cure, and the checks that raise them."""

import difflib
import math
from collections.abc import Iterable
from numbers import Real


class UsageError(ValueError):
    """Bad input. The message names the cause and the cure, and needs no traceback."""


class RunError(RuntimeError):
    """A run cannot go on, through no bug of ours: a lost game, a full disk, a NaN."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence offering the known name nearest to a misspelt one, or nothing."""
    by_lower_case = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""


def check_choice(name: str, value: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    if value not in choices:
        raise UsageError(
            f"{name} must be one of {', '.join(choices)}, not {value!r}."
            + suggestion(str(value), choices)
        )
    return value


def _bounds(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,} to {high:,}"
    return f" of at least {low:,}" if low > -math.inf else ""


def check_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not low <= float(value) <= high:
        raise UsageError(f"{name} must be a number{_bounds(low, high)}, not {value!r}.")
    return float(value)


def check_count(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    """A whole number in range. Floats such as 1e5 count."""
    whole = isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer()
    if not whole or not low <= value <= high:  # type: ignore[operator]
        raise UsageError(f"{name} must be a whole number{_bounds(low, high)}, not {value!r}.")
    return int(value)  # type: ignore[call-overload]
