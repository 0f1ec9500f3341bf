import contextlib
import time

import psutil
import pytest

from sc2agent.starcraft.game.client import Client
from sc2agent.starcraft.server.stand_in import create_stand_in


class StandIn:
    """A stand-in install, and the live processes that were started with it."""

    def __init__(self, root):
        self.install = create_stand_in(root)
        self.root = root

    def processes(self, module="sc2agent.starcraft."):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                named = any(word.startswith(module) for word in process.cmdline())
                if named and process.environ().get("SC2PATH") == str(self.root):
                    found.append(process)
        return found

    def games(self):
        return self.processes("sc2agent.starcraft.server")

    def workers(self):
        return self.processes("sc2agent.starcraft.game.worker")

    def strays(self):
        deadline = time.monotonic() + 10
        while self.processes() and time.monotonic() < deadline:
            time.sleep(0.05)
        return self.processes()

    def refuse_to_start(self):
        self.install.executable.write_text("#!/bin/sh\necho 'libSDL is missing' >&2\nexit 1\n")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(tmp_path / "Star Craft"))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    stand_in = StandIn(tmp_path / "Star Craft")
    yield stand_in
    strays = stand_in.strays()
    for process in strays:
        process.kill()
    assert not strays


class InlineWorker:
    """A `GameProcess` whose client runs in this process."""

    idle = True

    def __init__(self, setup):
        self._cleanup = contextlib.ExitStack()
        self._client = Client(setup, self._cleanup)

    def send(self, method, *arguments):
        self._reply = getattr(self._client, method)(*arguments)

    def receive(self, timeout):
        return self._reply

    def close(self):
        self._cleanup.close()


@pytest.fixture
def inline_stand_in(stand_in, threaded_server, monkeypatch):
    """The whole of PySC2 and the protocol, with no new process."""
    monkeypatch.setattr("sc2agent.starcraft.game.engine.GameProcess", InlineWorker)
    return stand_in
