"""Compiling with Numba, with a cache on disk wherever one can be written."""

from collections.abc import Callable
from functools import partial
from typing import Any, overload

from numba import njit


@overload
def compiled[F: Callable[..., Any]](function: F, /, **options: Any) -> F: ...
@overload
def compiled[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """A decorator like `njit`. The function is compiled on first use."""
    if function is None:
        return partial(compiled, **options)
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the install nor the home folder can be written.
        return njit(**options)(function)
