"""Holding back Ctrl-C, SIGTERM and a closed terminal until the work in hand is saved."""

import signal
import threading
import time
from typing import Any, Self

_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # No system has both of the last two.
_SECONDS_OF_ECHOES = 1


class HeldSignals:
    """Within this context a signal only sets `waiting`. `obey` then lets it take its course."""

    def __init__(self) -> None:
        self.waiting: int | None = None
        self.is_forced = False
        """Whether a second Ctrl-C has asked to stop without saving."""
        self._usual: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name) for name in _ENDING if hasattr(signal, name)):
                # nohup ignores SIGHUP so that the run goes on.
                if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
                    self._usual[number] = signal.signal(number, self._hold)
        return self

    def __exit__(self, error_type: Any, error: Any, traceback: Any) -> None:
        for number, handler in self._usual.items():
            signal.signal(number, handler)
        if error is None:
            self.obey()

    def obey(self) -> None:
        if self.waiting == signal.SIGINT:
            raise KeyboardInterrupt
        if self.waiting:
            raise SystemExit(128 + self.waiting)

    def _hold(self, number: int, frame: Any) -> None:
        """A second Ctrl-C stops at once, unless it is a launcher's echo of the first."""
        if not self.waiting:
            self.waiting, self._echoes_end = number, time.monotonic() + _SECONDS_OF_ECHOES
        elif number == signal.SIGINT and time.monotonic() > self._echoes_end:
            self.is_forced = True
            raise KeyboardInterrupt
