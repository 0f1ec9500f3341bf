"""Finding a map's TOML file, and holding on to its text."""

from os import PathLike
from pathlib import Path
from typing import Any

from sc2agent.core.errors import UsageError, suggestion

SUFFIX = ".toml"
_FOLDER = Path(__file__).with_name("maps")
BUILT_IN_FILES = {path.stem: path for path in sorted(_FOLDER.glob(f"*{SUFFIX}"))}
EXAMPLE_FILES = {path.stem: path for path in sorted(_FOLDER.glob(f"examples/*{SUFFIX}"))}
_MOST_BYTES = 1 << 16
_MARK = b"# A map for sc2agent's simulator.\n"


class MapFile(str):
    """A file's name, which carries the file's text. So the map can go wherever a name can."""

    text: str

    @classmethod
    def of(cls, name: str, text: str) -> MapFile:
        # A colon would make it the name of a module, and a run's folder must be able to hold it.
        file = cls("".join(each if each.isalnum() or each in " ._+-" else "_" for each in name))
        file.text = text
        return file

    @property
    def stem(self) -> str:
        return self[: -len(SUFFIX)]

    def as_map_data(self) -> bytes:
        """What stands for a .SC2Map's contents in the game's protocol."""
        return _MARK + self.text.encode()

    @classmethod
    def from_map_data(cls, stem: str, data: bytes) -> MapFile | None:
        if not data.startswith(_MARK):
            return None
        return cls.of(stem + SUFFIX, _decoded(data.removeprefix(_MARK), stem + SUFFIX))


def names_a_map_file(name: str) -> bool:
    return name.lower().endswith(SUFFIX) or _example(name) is not None


def read_map_file(source: Any) -> MapFile:
    """From a path, or the name of an example."""
    if isinstance(source, MapFile):
        return source
    if not isinstance(source, str | PathLike) or not names_a_map_file(str(source)):
        raise UsageError(
            f"A map's file must be a path that ends in {SUFFIX}, or one of the examples "
            f"{', '.join(EXAMPLE_FILES)}; not {source!r}."
        )
    path = _example(str(source)) or Path(source).expanduser()
    if not path.is_file():
        nearby = [each.name for each in path.parent.glob(f"*{SUFFIX}*")]
        raise UsageError(f"There is no map file {path}.{suggestion(path.name, nearby)}")
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"The map file {path} cannot be read: {error.strerror}.") from error
    return MapFile.of(path.name, _decoded(data, str(path)))


def _example(name: str) -> Path | None:
    return next((v for key, v in EXAMPLE_FILES.items() if key.lower() == name.lower()), None)


def _decoded(data: bytes, file: str) -> str:
    if len(data) > _MOST_BYTES:
        raise UsageError(f"{file} is over {_MOST_BYTES:,} bytes, the most that a map may have.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise UsageError(f"{file}, line {line}: this is not UTF-8. Save it as UTF-8.") from error
