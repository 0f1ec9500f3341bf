"""Users' code, which settings name as `module:name`."""

import pkgutil
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from sc2agent.core.errors import UsageError

_given: dict[str, Callable[..., Any]] = {}
"""What Python programs have passed in place of a name. Some of it cannot be imported."""


def names_a_module(value: str) -> bool:
    return ":" in value


def names_for(objects: Sequence[Any]) -> list[str]:
    """Names under which `import_named` gives these callables back. Text stays as it is."""
    names: list[str] = []
    for each in objects:
        name = each
        if callable(each):
            named = each if hasattr(each, "__qualname__") else type(each)
            name = f"{named.__module__}:{named.__qualname__}"
            name += f"<{len(names)}>" * (name in names and _given[name] is not each)
            _given[name] = each
        names.append(name)
    return names


def search_working_folder() -> None:
    """Lets imports find modules there, after all the installed ones."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def import_named(flag: str, name: str) -> Any:
    """The object that `module:name` stands for. A file in the working folder comes first."""
    if name in _given:
        return _given[name]
    if not names_a_module(name):  # Only this form is checked before a stored run's flags are used.
        raise UsageError(f"--{flag}={name} names no module. Write it as module:name.")
    search_working_folder()
    found = PathFinder.find_spec(name.partition(":")[0].partition(".")[0], [str(Path.cwd())])
    usual = sys.path[:]
    if found and found.origin:
        sys.path.insert(0, str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(
            f"--{flag}={name} cannot be loaded: {error}. Write it as module:name, with the module "
            "installed or in the working folder."
        ) from error
    finally:
        if sys.path[0] != usual[0] and sys.path[0] == str(Path.cwd()):
            del sys.path[0]
