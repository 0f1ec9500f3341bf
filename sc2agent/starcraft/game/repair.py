"""Makes PySC2 4.0.0 importable on current Python and protobuf, editing no file.

Three things are broken as released, and each is mended as its module is imported:
the protocol bindings come from a compiler that protobuf no longer accepts, one palette calls
`random.shuffle` with an argument that Python 3.11 removed, and settings are read from absl flags
that only an absl program parses. This module imports only the standard library until then.
"""

import ast
import importlib
import re
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType, SimpleNamespace
from typing import Any

_STALE_DESCRIPTOR = re.compile(r"^\s*serialized_pb=_b\(('.*')\)", re.MULTILINE)
_FLAG_READERS = {
    "pysc2.lib.protocol",
    "pysc2.lib.remote_controller",
    "pysc2.lib.sc_process",
    "pysc2.run_configs",
    "pysc2.run_configs.platforms",
}


def register_minigames(names: list[str]) -> None:
    """Lets PySC2 find these maps by name, as files beside its own minigames."""
    for name in names:
        from pysc2.maps import get_maps, mini_games

        if name not in get_maps():  # PySC2 looks for subclasses, which must be kept alive.
            setattr(mini_games, f"_{name}", type(name, (mini_games.MiniGame,), {"filename": name}))


def repair_pysc2() -> None:
    """Call before the first import of PySC2. Calling it again does nothing."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_binding = name.startswith("s2clientprotocol.") and name.endswith("_pb2")
        if not (is_binding or name == "pysc2.lib.colors" or name in _FLAG_READERS):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            spec.loader = (_BindingLoader if is_binding else _PySC2Loader)(name, spec.origin)
        return spec


class _BindingLoader(SourceFileLoader):
    """Builds a stale module's classes from the descriptor that its source embeds."""

    def exec_module(self, module: ModuleType) -> None:
        from google.protobuf import descriptor_pb2, descriptor_pool
        from google.protobuf.internal import builder

        stale = _STALE_DESCRIPTOR.search(self.get_source(self.name) or "")
        if stale is None:
            super().exec_module(module)
            return
        serialized = ast.literal_eval(stale[1]).encode("latin-1")
        for dependency in descriptor_pb2.FileDescriptorProto.FromString(serialized).dependency:
            importlib.import_module(dependency.removesuffix(".proto").replace("/", ".") + "_pb2")
        names = vars(module)
        names["DESCRIPTOR"] = descriptor = descriptor_pool.Default().AddSerializedFile(serialized)
        builder.BuildMessageAndEnumDescriptors(descriptor, names)
        builder.BuildTopDescriptorsAndMessages(descriptor, self.name, names)


class _PySC2Loader(SourceFileLoader):
    """Swaps one name inside a PySC2 module, so that nothing shared is touched."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if self.name in _FLAG_READERS:
            vars(module)["FLAGS"] = _FlagsParsedOrNot(module.FLAGS)
        else:
            vars(module)["random"] = SimpleNamespace(shuffle=_shuffle)


class _FlagsParsedOrNot:
    """Reads absl's flags without insisting that the program has parsed its command line."""

    def __init__(self, flag_values: Any) -> None:
        self._flag_values = flag_values

    def __getattr__(self, name: str) -> Any:
        if name not in self._flag_values:
            raise AttributeError(name)
        return self._flag_values[name].value


def _shuffle(items: list[Any], uniform: Callable[[], float]) -> None:
    """Fisher-Yates with the caller's source of numbers, as `random.shuffle` once offered."""
    for last in range(len(items) - 1, 0, -1):
        other = int(uniform() * (last + 1))
        items[last], items[other] = items[other], items[last]
