"""Compiling with Numba, with a cache on disk wherever one can be written."""

import ast
import hashlib
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, overload

from numba import njit


@overload
def compiled[F: Callable[..., Any]](function: F, /, **options: Any) -> F: ...
@overload
def compiled[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """A decorator like `njit`. It compiles on first use, and again once its sources change."""
    if function is None:
        return partial(compiled, **options)
    try:
        dispatcher: Any = njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the install nor the home folder can be written.
        return njit(**options)(function)
    if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
        # Numba stamps the cache with the function's own file, yet builds in what it imports.
        index = dispatcher._cache._cache_file
        index._source_stamp = index._source_stamp, _digest_of_sources(function.__module__)
    return dispatcher


@cache
def _digest_of_sources(module: str) -> bytes:
    """Covers a module and all that it imports, at any remove, from its own package or ours."""
    packages = {module.partition(".")[0], __name__.partition(".")[0]}
    digests: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in digests and name.partition(".")[0] in packages:
            digests[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(b"".join(digests[name] for name in sorted(digests))).digest()


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A source's digest and the names that it imports. Both are empty if there is no source."""
    top, *inner = module.split(".")
    for folder in getattr(sys.modules.get(top), "__path__", ()):
        stem = Path(folder, *inner)
        for path, package in (
            (stem / "__init__.py", module),
            (stem.with_suffix(".py"), module.rpartition(".")[0]),
        ):
            if path.is_file():
                source = path.read_bytes()
                return hashlib.sha256(source).digest(), _imports(source, package)
    return b"", []


def _imports(source: bytes, package: str) -> list[str]:
    """Only those at the top level, since compiled code sees no others."""
    names = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            origin = resolve_name("." * statement.level + (statement.module or ""), package)
            names += [origin, *(f"{origin}.{alias.name}" for alias in statement.names)]
    return names
