import contextlib
import socket
import threading

import pytest

from sc2agent.starcraft.server.__main__ import _serve

# isort: split
from pysc2.lib.sc_process import StarcraftProcess


class ServerThread(threading.Thread):
    """The stand-in's server, with as much of `Popen` as PySC2 uses."""

    pid = 0

    def __init__(self, port):
        super().__init__(daemon=True)
        self._listener = socket.create_server(("127.0.0.1", port))
        self.start()

    def run(self):
        with self._listener, contextlib.suppress(OSError):
            _serve(self._listener)

    def poll(self):
        return None if self.is_alive() else 0

    def terminate(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self.join(5)


@pytest.fixture
def threaded_server(monkeypatch):
    """Saves the seconds that a process takes to start, where the process is not under test."""
    monkeypatch.setattr(StarcraftProcess, "_launch", lambda self, *_, **__: ServerThread(self.port))
