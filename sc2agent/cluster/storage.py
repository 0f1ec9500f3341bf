"""Whether the cluster's machines share a folder: each must see a file that was just made in it."""

import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sc2agent.core.errors import UsageError

_SECONDS_TO_APPEAR = 3  # A network file system may list a new file late.


@contextmanager
def marked(folder: Path) -> Iterator[Path]:
    """A file with a new name, which no copy of the folder can hold."""
    mark = folder.absolute() / f".shared-{secrets.token_hex(8)}"
    mark.touch()
    try:
        yield mark
    finally:
        mark.unlink(missing_ok=True)


def check_seen_here(mark: Path) -> None:
    deadline = time.monotonic() + _SECONDS_TO_APPEAR
    while mark not in mark.parent.glob(".shared-*"):
        if time.monotonic() > deadline:
            raise UsageError(
                f"The machine {socket.gethostname()} does not share {mark.parent}. Put --run_dir "
                "on a file system that every machine mounts at the same path, such as NFS."
            )
        time.sleep(0.2)


def check_seen_everywhere(mark: Path) -> None:
    probe = ray.remote(num_cpus=0)(check_seen_here)
    probes = [
        probe.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
        ).remote(mark)
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU")
    ]
    try:
        ray.get(probes)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, UsageError):
            raise error.cause from None
        raise UsageError(
            f"A worker cannot run sc2agent: {error.cause}. Install it on every machine."
        ) from error
