"""How the simulator's functions are compiled, and the constants that keep compiling quick."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import njit

from sc2agent.core.jit import compiled

# Numba's type stubs lack the options that leave out entry points.
_KERNEL: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_RULE: dict[str, Any] = _KERNEL | {"no_cpython_wrapper": True}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compiles, on first use, a function that Python calls."""
    return compiled(function, **_KERNEL)


def rule[F: Callable[..., Any]](function: F) -> F:
    """Compiles a function that only kernels may call, which saves building its Python entry."""
    return cast(F, njit(**_RULE)(function))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A rule pasted into its callers, which saves LLVM a pass over everything that it calls."""
    return cast(F, njit(inline="always", **_RULE)(function))


def code(number: int) -> Any:
    """A constant to pass to rules. Numba would compile a rule again for each plain int."""
    return np.int64(number)
