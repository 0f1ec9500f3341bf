"""Websocket framing for one client, on one thread."""

import socket
from collections.abc import Iterator

from websockets.frames import DATA_OPCODES, Frame
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol
from websockets.typing import Origin

_LARGEST_REQUEST = 256 << 20  # create_game carries a whole map file


class Connection:
    """Messages are never decoded as text, because PySC2 sends binary data in text frames."""

    def __init__(self, client: socket.socket) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host, port = client.getsockname()[:2]
        own = Origin(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        self._client = client
        # Any other origin is a web page in the user's browser.
        self._protocol = ServerProtocol(origins=[None, own], max_size=_LARGEST_REQUEST)

    def __iter__(self) -> Iterator[bytes]:
        """The client's messages, until it leaves."""
        protocol = self._protocol
        message = bytearray()
        while data := self._client.recv(1 << 16):
            protocol.receive_data(data)
            for event in protocol.events_received():
                if isinstance(event, Request):
                    protocol.send_response(protocol.accept(event))
                elif isinstance(event, Frame) and event.opcode in DATA_OPCODES:
                    message += event.data
                    if event.fin and protocol.state is State.OPEN:
                        yield bytes(message)
                        message.clear()
            self._flush()
            if protocol.close_expected():
                return

    def send(self, message: bytes) -> None:
        self._protocol.send_binary(message)
        self._flush()

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            self._client.sendall(data)
