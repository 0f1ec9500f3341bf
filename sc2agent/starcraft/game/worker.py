"""The process that holds one game: pickled requests in, pickled frames out."""

import os
import pickle
import shutil
import sys
import threading
from contextlib import ExitStack
from io import BufferedReader
from typing import Any, BinaryIO

from sc2agent.starcraft.game.lifetime import kill_family, wait_for_exit
from sc2agent.starcraft.game.messages import Failure, Frame, Setup


def main(parent: int, scratch: str) -> None:
    # Private copies of the pipes, which neither the game nor a stray print can reach.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_die_with, args=[parent, scratch], daemon=True).start()
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        _serve(requests, replies, cleanup)


def _serve(requests: BufferedReader, replies: BinaryIO, cleanup: ExitStack) -> None:
    def reply(message: Frame | Failure) -> None:
        replies.write(pickle.dumps(message))
        replies.flush()

    setup: Setup = pickle.load(requests)
    os.environ["SC2PATH"] = str(setup.install_root)
    from pysc2.lib.remote_controller import RequestError

    from sc2agent.starcraft.game.client import Client

    try:
        client = Client(setup, cleanup)
        while requests.peek(1):
            method, arguments = pickle.load(requests)
            reply(getattr(client, method)(*arguments))
        client.finish_episode()
    except Exception as error:
        unplayable = isinstance(error, RequestError) and _is_final(error.res)
        reply(Failure(f"{type(error).__name__}: {error}", refused=unplayable))


def _is_final(response: Any) -> bool:
    """InvalidMapData can come of a spoilt temporary folder, and a new game gets a new folder."""
    name = response.DESCRIPTOR.name
    if name == "ResponseCreateGame":
        return bool(response.error != response.InvalidMapData)
    return bool(name == "ResponseJoinGame")


def _die_with(parent: int, scratch: str) -> None:
    wait_for_exit(parent)
    shutil.rmtree(scratch, ignore_errors=True)
    kill_family(os.getpid())


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
