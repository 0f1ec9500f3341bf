"""The stand-in executable: takes the game's command line and serves one client at a time."""

import argparse
import contextlib
import os
import signal
import socket
import sys
import threading

from sc2agent.starcraft.game.lifetime import wait_for_exit

_LOOPBACK = {"127.0.0.1": socket.AF_INET, "::1": socket.AF_INET6}


def main() -> None:
    parser = argparse.ArgumentParser("python -m sc2agent.starcraft.server", allow_abbrev=False)
    parser.add_argument("-listen", choices=_LOOPBACK, default="127.0.0.1")
    parser.add_argument("-port", type=int, required=True)
    parser.add_argument(
        "-parent", type=int, default=os.getppid(), help="end when this process does"
    )
    arguments, _ = parser.parse_known_args()  # the rest concern windows and data folders

    # Ctrl-C is for the program that started us, which may still have requests to make.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=[arguments.parent], daemon=True).start()
    try:
        listener = socket.create_server(
            (arguments.listen, arguments.port), family=_LOOPBACK[arguments.listen]
        )
    except (OSError, OverflowError) as error:
        sys.exit(f"The simulator cannot listen on port {arguments.port}: {error}")
    with listener:
        _serve(listener)


def _serve(listener: socket.socket) -> None:
    # Imported once we listen: PySC2 tries to connect only once a second.
    from sc2agent.starcraft.server.session import Session
    from sc2agent.starcraft.server.transport import Connection

    session = Session()
    while True:
        client, _ = listener.accept()
        with client, contextlib.suppress(ConnectionError):
            connection = Connection(client)
            for request in connection:
                response = session.answer(request)
                if response is None:
                    return
                connection.send(response)


def _exit_with(parent: int) -> None:
    wait_for_exit(parent)
    os._exit(1)


if __name__ == "__main__":
    main()
