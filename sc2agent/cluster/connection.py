"""Joining a Ray cluster, or starting a private one that talks to nothing but loopback."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import psutil
import ray
from ray._private.node import Node
from ray._private.resource_and_label_spec import ResourceAndLabelSpec

from sc2agent.core.errors import RunError, UsageError

LOCAL = "local"
_SECONDS_TO_ANSWER = 5
_PRIVATE_OPTIONS = {
    "include_dashboard": False,
    "object_store_memory": 1 << 30,  # It only carries a step's observations.
    "_system_config": {
        "worker_niceness": 0,
        # Records for the dashboard, which cost time on every step of a remote game.
        "enable_metrics_collection": False,
        "enable_timeline": False,
        "event_stats": False,
        "task_events_report_interval_ms": 0,
    },
}


@contextmanager
def without_probes() -> Iterator[None]:
    """For starting nodes. Ray has no settings that switch these off.

    Its API server asks three clouds' metadata services who they are, even with the dashboard and
    usage statistics off. Finding a TPU asks again. The autoscaler has nothing to scale.
    """
    with (
        patch.object(Node, "start_api_server"),
        patch.object(Node, "start_monitor"),
        patch.object(ResourceAndLabelSpec, "_get_current_node_accelerator", return_value=(None, 0)),
    ):
        yield


@contextmanager
def connected(address: str) -> Iterator[None]:
    """`address` is "local", "auto" or HOST:PORT. A private Ray ends with the block."""
    if address not in (LOCAL, "auto"):
        _check_answers(address)
    earlier, services = set(psutil.Process().children()), set[psutil.Process]()
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        _connect(address)
        services = set(psutil.Process().children()) - earlier
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
        yield
    finally:
        _disconnect(services)
        signal.signal(signal.SIGTERM, on_terminate)


def _connect(address: str) -> None:
    options: dict[str, Any] = _PRIVATE_OPTIONS if address == LOCAL else {}
    try:
        # Workers import from the folder where Ray was joined before they look anywhere else, and
        # the working folder may be a stranger's run.
        with without_probes(), chdir(Path(__file__).parents[2]):
            ray.init(address, logging_level=logging.ERROR, **options)
    except (ConnectionError, ray.exceptions.AuthenticationError) as error:
        raise UsageError(
            f"--ray_address={address} cannot be joined: {str(error).rstrip('.')}. Run this "
            "command on one of the cluster's machines, or use --ray_address=local."
        ) from error
    except Exception as error:  # Ray raises a plain one when its processes are too slow to start.
        raise RunError(
            f"Ray did not start: {str(error).rstrip('.')}. If the machine is busy, try again."
        ) from error


def _disconnect(services: set[psutil.Process]) -> None:
    """Ray waits for its own services to end, but not for the workers that they started."""
    workers = []
    for service in services:
        with suppress(psutil.NoSuchProcess):
            workers += service.children(recursive=True)
    ray.shutdown(wait_for_processes=True)
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            worker.kill()


def _check_answers(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port or "/" in address:
        raise UsageError(
            f"--ray_address must be local, auto or the head's HOST:PORT, not {address!r}. "
            "To use a cluster, run this command on one of its machines."
        )
    try:
        socket.create_connection((host, port), _SECONDS_TO_ANSWER).close()
    except OSError as error:
        raise UsageError(
            f"Nothing answers at --ray_address={address}: {error}. Check the address that "
            "`ray start --head` printed, or use --ray_address=local."
        ) from error


def count_cpus() -> int:
    return int(ray.cluster_resources().get("CPU", 0))


def enter(working_folder: Path) -> None:
    """Makes relative paths mean on a worker what they do to the user, if it has that folder."""
    with suppress(OSError):
        os.chdir(working_folder)
