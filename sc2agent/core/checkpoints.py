"""A folder of checkpoint files: finding them, and reading the newest whole one."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sc2agent.core import files
from sc2agent.core.errors import UsageError
from sc2agent.core.ram import check_fits_in_memory


def checkpoint_path(folder: Path, step: int) -> Path:
    return folder / f"step-{step:012d}.npz"


def list_checkpoints(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob(f"step-{'[0-9]' * 12}.npz"))


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.stem.removeprefix("step-"))


def read_checkpoint(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return files.read_state(file, path)


def newest_whole(paths: list[Path]) -> tuple[dict[str, Any], list[Path]]:
    """The state in the newest readable checkpoint, and the damaged ones that came after it."""
    damaged: list[Path] = []
    for path in reversed(paths):
        check_fits_in_memory(f"The checkpoint {path}", path.stat().st_size, "Free some, and retry.")
        try:
            return read_checkpoint(path), damaged
        except files.DamagedFile:
            damaged.append(path)
    raise UsageError(
        f"Every checkpoint in {paths[0].parent} is damaged. Restore one from a copy, "
        "or start again in another folder."
    )


def differences(saved: Mapping[str, Any], wanted: Mapping[str, Any], prefix: str = "") -> list[str]:
    """A line per changed value. A key that only one side has comes from another version."""
    lines = []
    for key, old in saved.items():
        new = wanted.get(key, old)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            lines += differences(old, new, f"{prefix}{key}.")
        elif old != new and not _alike_as_float32(old, new):
            old, new = ("unset" if value in (None, "") else value for value in (old, new))
            lines.append(f"  {prefix}{key}: was {old}, is now {new}")
    return lines


def _alike_as_float32(old: Any, new: Any) -> bool:
    """Format 1 stored some numbers with that precision."""
    return (
        isinstance(old, float) and isinstance(new, float) and math.isclose(old, new, rel_tol=1e-7)
    )
