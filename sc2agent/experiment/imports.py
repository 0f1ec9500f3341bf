"""Users' code, which settings name as `module:name`."""

import pkgutil
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from sc2agent.core.errors import UsageError


class Given(str):
    """The name of what a Python program passed. It carries the thing itself."""

    target: Callable[..., Any]


def names_a_module(value: str) -> bool:
    return ":" in value


def name_for(value: Any) -> Any:
    """A name for which `import_named` gives this callable back. Text stays as it is."""
    if not callable(value):
        return value
    named = value if hasattr(value, "__qualname__") else type(value)
    name = Given(f"{named.__module__}:{named.__qualname__}")
    name.target = value
    return name


def search_working_folder() -> None:
    """Lets imports find modules there, after all the installed ones."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def import_named(flag: str, name: str) -> Any:
    """The object that `module:name` stands for. A file in the working folder comes first."""
    if isinstance(name, Given):
        return name.target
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
