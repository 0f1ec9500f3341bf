"""Keeps helper processes from outliving the process that needs them."""

import contextlib
import os
import signal
import time

import psutil

_POLL_SECONDS = 0.25


def wait_for_exit(pid: int) -> None:
    """Returns once a process has ended, even if nobody has collected its exit status."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)


def kill_family(leader: int) -> None:
    """Kills a process that leads its own group, and everything that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError, psutil.NoSuchProcess):
        if os.name == "posix":
            os.killpg(leader, signal.SIGKILL)
        else:
            process = psutil.Process(leader)
            for member in [*process.children(recursive=True), process]:
                member.kill()
