"""Stored files: written whole or not at all, versioned, and free of pickles."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from arcade_envs.errors import UsageError

FORMAT = 1


def check_format(found: Any, path: Path) -> None:
    if found != FORMAT:
        raise UsageError(
            f"{path} has format {found}, and this sc2agent reads format {FORMAT}. "
            "It was written by a newer version: upgrade sc2agent to open it."
        )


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


def lock(folder: Path) -> FileLock:
    """Takes a folder for this process. The system frees it however the process ends."""
    held = FileLock(folder / ".lock")
    try:
        held.acquire(timeout=0)
    except Timeout as error:
        raise UsageError(
            f"Another process is training in {folder}. Wait for it, or use another folder."
        ) from error
    return held


def write_state(path: Path, state: Mapping[str, Any]) -> None:
    """Nested dicts and tuples of arrays, numbers and text, as one checksummed `.npz` file."""
    arrays: dict[str, Any] = {}

    def outline(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {"dict": [[key, outline(part)] for key, part in value.items()]}
        if isinstance(value, tuple | list):
            kind = "tuple" if isinstance(value, tuple) else "list"
            return {kind: [outline(part) for part in value]}
        if isinstance(value, np.ndarray):
            arrays[name := f"array_{len(arrays)}"] = value
            return {"array": name}
        return value.item() if isinstance(value, np.generic) else value

    manifest = json.dumps({"format": FORMAT, "state": outline(state)})
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, manifest=np.frombuffer(manifest.encode(), np.uint8), **arrays)


def read_state(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as archive:

        def fill(value: Any) -> Any:
            if not isinstance(value, dict):
                return value
            ((kind, parts),) = value.items()
            if kind == "array":
                return archive[parts]
            if kind == "dict":
                return {key: fill(part) for key, part in parts}
            return (tuple if kind == "tuple" else list)(map(fill, parts))

        manifest = json.loads(archive["manifest"].tobytes())
        check_format(manifest["format"], path)
        return fill(manifest["state"])
