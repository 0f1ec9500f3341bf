"""How the simulator's functions are compiled, and the constants that keep compiling quick."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiles, on first use, a function that Python calls."""
    return njit(cache=True, error_model="numpy", no_cfunc_wrapper=True)(function)


def rule(function: F) -> F:
    """Compiles a function that only kernels may call, which saves building its Python entry."""
    return njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


def code(number: int) -> Any:
    """A constant to pass to rules. Numba would compile a rule again for each plain int."""
    return np.int64(number)
