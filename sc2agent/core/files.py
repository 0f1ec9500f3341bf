"""Stored files: written whole or not at all, versioned, and free of pickles.

A state is a NumPy `.npz` archive. Its `manifest` array is JSON that gives the format and the
nesting of the state, and names the other arrays. Checksums are verified on reading, and a newer
format is refused with a request to upgrade. The tests open and continue tests/experiment/format-1,
which is never made again.
"""

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock, Timeout

from sc2agent.core.errors import UsageError

FORMAT = 2
"""Format 1 has fewer keys and flags. Each reader gives the missing ones their old meaning."""


class DamagedFile(UsageError):
    pass


def check_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise UsageError(
            f"{path} has format {found}, and this sc2agent reads format {FORMAT}. "
            "It was written by a newer version: upgrade sc2agent to open it."
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a damaged file raises, from a bad checksum to a bad header, into one error."""
    try:
        yield
    except UsageError, MemoryError, PermissionError:
        raise
    except Exception as error:
        raise DamagedFile(f"{path} is damaged. Restore it from a copy.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the path's place only once it is whole and on the disk."""
    draft = path.with_name(f".partial-{path.name}")
    try:
        draft.unlink(missing_ok=True)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def lock(folder: Path, wait_seconds: float = 0) -> FileLock:
    """Takes a folder for this process. The system frees it however the process ends."""
    held = FileLock(folder / ".lock")
    try:
        held.acquire(timeout=wait_seconds)
    except Timeout as error:
        raise UsageError(
            f"Another process is training in {folder}. Wait for it, or use another folder."
        ) from error
    return held


def write_state(file: IO[bytes], state: Mapping[str, Any]) -> None:
    """Nested dicts and tuples of arrays, numbers and text, as one checksummed `.npz` archive."""
    arrays: dict[str, Any] = {}

    def outline(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {"dict": [[outline(key), outline(part)] for key, part in value.items()]}
        if isinstance(value, tuple | list):
            kind = "tuple" if isinstance(value, tuple) else "list"
            return {kind: [outline(part) for part in value]}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            arrays[name := f"array_{len(arrays)}"] = value
            return {"array": name}
        return value.item() if isinstance(value, np.generic) else value

    manifest = json.dumps({"format": FORMAT, "state": outline(state)}, default=_refuse).encode()
    np.savez(file, manifest=np.frombuffer(manifest, np.uint8), **arrays)


def _refuse(value: Any) -> None:
    raise UsageError(
        f"A checkpoint cannot hold {type(value).__name__} values. Have get_state return only "
        "numeric arrays, numbers and text, in dicts, lists and tuples."
    )


def check_sums(archive: zipfile.ZipFile) -> None:
    if name := archive.testzip():
        raise zipfile.BadZipFile(f"The checksum of {name} is wrong.")


def read_state(file: IO[bytes], path: Path) -> dict[str, Any]:
    """`path` is for messages."""
    with reading(path), np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        check_sums(zipfile.ZipFile(file))

        def fill(value: Any) -> Any:
            if not isinstance(value, dict):
                return value
            ((kind, parts),) = value.items()
            if kind == "array":
                return archive[parts]
            if kind == "dict":
                return {fill(key): fill(part) for key, part in parts}
            return (tuple if kind == "tuple" else list)(map(fill, parts))

        manifest = json.loads(archive["manifest"].tobytes())
        check_format(manifest["format"], path)
        return fill(manifest["state"])
