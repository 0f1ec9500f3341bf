"""How much memory this process may still take, and the refusal of a job that needs more."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from sc2agent.core.errors import UsageError

type Needs = dict[str, tuple[float, str]]
"""By the name of each part of a job: its bytes, and the way to shrink it."""

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
_FILES = {  # By controller: the limit, the use, and the part of it that is only a file cache.
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_bytes() -> int:
    """The least that the machine and each control group round us, such as a container, leave."""
    return max(0, min([psutil.virtual_memory().available, *_free_in_groups()]))


def _free_in_groups() -> Iterator[int]:
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, own = line.split(":", 2)
        if controller not in _FILES:
            continue
        limit, use, cache = _FILES[controller]
        for group in (Path(own), *Path(own).parents):
            folder = _GROUPS / controller / group.relative_to("/")
            with suppress(OSError, ValueError):  # It is not mounted here, or its limit is "max".
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                used = int((folder / use).read_text()) - int(counts.get(cache, 0))
                yield int((folder / limit).read_text()) - used


def check_fits_in_memory(what: str, nb_bytes: float, cure: str) -> None:
    check_all_fit({what: (nb_bytes, cure)})


def check_all_fit(needs: Needs) -> None:
    """The refusal names the largest part, and its cure."""
    total, free = sum(size for size, _ in needs.values()), free_bytes()
    if total > free:
        what = max(needs, key=lambda name: needs[name][0])
        size, cure = needs[what]
        rest = f", the rest {(total - size) / 1e9:,.1f} GB," if total - size > 5e7 else ","
        raise UsageError(
            f"{what} needs {size / 1e9:,.1f} GB of memory{rest} "
            f"and {free / 1e9:,.1f} GB is free. {cure}"
        )
