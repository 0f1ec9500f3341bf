"""The engine's handle on one worker and its game: requests, timeouts and an end to both."""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from typing import IO, Any, cast

import psutil

from sc2agent.starcraft.game.lifetime import kill_family
from sc2agent.starcraft.game.messages import Failure, Frame, Setup

_TICK_SECONDS = 0.1
_CLOSE_SECONDS = 5
_DYING_SECONDS = 1
_LOG_TAIL_BYTES = 600


class GameProcess:
    """Call `send`, then `receive`. After a `Failure`, only `close` is of use."""

    def __init__(self, setup: Setup) -> None:
        self._scratch = tempfile.mkdtemp(prefix="sc2agent-game-")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        module = "sc2agent.starcraft.game.worker"
        # In a group of its own, so that Ctrl-C in the terminal reaches only our process.
        self._worker = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(os.getpid()), self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # On Windows the game ignores -tempDir, and games would share one temporary map file.
            env=os.environ | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), self._scratch),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._requests = cast(IO[bytes], self._worker.stdin)
        self._replies = cast(IO[bytes], self._worker.stdout)
        self._family = psutil.Process(self._worker.pid)
        self._games: list[psutil.Process] = []
        self._timeout: float | None = None
        self._waited = 0.0
        self._hung = False
        self.idle = True
        """False while a request is unanswered, and for good after a failure."""
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()
        self._write(setup)

    def send(self, method: str, *arguments: Any) -> None:
        self.idle = False
        self._write((method, arguments))

    def receive(self, timeout: float) -> Frame | Failure:
        self._waited, self._timeout = 0.0, timeout
        try:
            reply: Frame | Failure = pickle.load(self._replies)
        except EOFError, pickle.UnpicklingError:
            reply = Failure("Its worker process died.")
        finally:
            self._timeout = None
        if self._hung:
            return Failure(f"It gave no answer for {timeout:g} seconds.")
        if isinstance(reply, Frame):
            self._games = self._games or self._children()
            self.idle = True
        return reply

    def last_output(self) -> str:
        """The end of what the game and its worker printed."""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        return self._log.read().decode(errors="replace").strip()

    def close(self) -> None:
        self._closed.set()
        with contextlib.suppress(OSError):
            self._requests.close()
        if self.idle:
            self._wait(_CLOSE_SECONDS)
        self._kill()
        self._replies.close()
        self._log.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _write(self, message: object) -> None:
        with contextlib.suppress(OSError):  # a dead worker shows itself in `receive`
            self._requests.write(pickle.dumps(message))
            self._requests.flush()

    def _watch(self) -> None:
        """Counts ticks, not the clock, so that a suspended program is not taken for a hang."""
        while not self._closed.wait(_TICK_SECONDS):
            timeout = self._timeout
            if timeout is not None:
                self._waited += _TICK_SECONDS
                if self._waited > timeout:
                    self._hung = True
                    self._kill()
                    return

    def _kill(self) -> None:
        """The game goes first, so that a worker still able to can collect it and exit."""
        for game in self._games + self._children():
            with contextlib.suppress(psutil.NoSuchProcess):
                game.kill()
        self._wait(_DYING_SECONDS)
        kill_family(self._worker.pid)
        self._worker.wait()

    def _children(self) -> list[psutil.Process]:
        try:
            return self._family.children(recursive=True)
        except psutil.NoSuchProcess:
            return []

    def _wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._worker.wait(seconds)
