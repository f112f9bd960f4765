"""One client's conversation, on a thread of its own."""

import logging
import socket
import threading
import time
from contextlib import suppress

from docstore.runtime import deadline
from docstore.server import wire
from docstore.server.replies import Abandoned, answer
from docstore.storage import Store

_LOOK_SECONDS = 0.1

_log = logging.getLogger("docstore.server")


class Connection(threading.Thread):
    def __init__(self, store: Store, client: socket.socket, peer: str) -> None:
        super().__init__(name=f"docstore connection {peer}", daemon=True)
        self._store = store
        self._socket = client
        self._peer = peer
        self._is_abandoned = False
        self._next_look = 0.0

    def run(self) -> None:
        with self._socket, self._socket.makefile("rb") as stream, suppress(OSError, Abandoned):
            self._socket.settimeout(None)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            try:
                while not self._is_abandoned and (request := wire.read_request(stream.read)):
                    self._serve(request)
            except wire.Malformed as error:
                _log.warning("closed the connection from %s after a bad message: %s", self._peer, error)

    def hang_up(self) -> None:
        """From any thread. A command in progress ends at its next check."""
        self._is_abandoned = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _serve(self, request: wire.Request) -> None:
        # The sender of an unacknowledged write may leave at once, and the write must still be made.
        self._next_look = time.monotonic() + _LOOK_SECONDS if request.wants_reply else float("inf")
        with deadline.watching(self._check_wanted):
            body = answer(self._store, request.command, self._peer)
        if request.wants_reply:
            self._socket.sendall(wire.frame_reply(request, body))

    def _check_wanted(self) -> None:
        if time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + _LOOK_SECONDS
            if self._client_has_left():
                self._is_abandoned = True
        if self._is_abandoned:
            raise Abandoned

    def _client_has_left(self) -> bool:
        try:
            return not self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
