"""One client's conversation, on a thread of its own."""

import logging
import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from docstore.commands import cursors
from docstore.runtime import deadline
from docstore.server import wire
from docstore.server.caller import Caller
from docstore.server.replies import Abandoned, answer
from docstore.storage import Store

_LOOK_SECONDS = 0.1

_log = logging.getLogger("docstore.server")


class Connection(threading.Thread):
    """Reads one client's requests and answers them.

    `is_trusted` says whether the peer has full access without logging in.
    """

    def __init__(
        self, store: Store, client: socket.socket, peer: str, is_trusted: Callable[[socket.socket], bool]
    ) -> None:
        super().__init__(name=f"docstore connection {peer}", daemon=True)
        self._store = store
        self._socket = client
        self._peer = peer
        self._is_trusted = is_trusted
        self._is_abandoned = False
        self._next_look = 0.0

    def run(self) -> None:
        with self._socket, self._socket.makefile("rb") as stream, suppress(OSError, Abandoned):
            self._socket.settimeout(None)
            caller = Caller(self._store, self._peer, self._is_trusted(self._socket))
            try:
                while not self._is_abandoned and (
                    request := wire.read_request(stream.read, caller.is_admitted)
                ):
                    self._serve(caller, request)
            except wire.Malformed as error:
                _log.warning("closed the connection from %s after a bad message: %s", self._peer, error)
            finally:
                cursors.leave_behind()

    def hang_up(self) -> None:
        """End the connection. Any thread may call this. A command in progress ends at its next check."""
        self._is_abandoned = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _serve(self, caller: Caller, request: wire.Request) -> None:
        # The sender of an unacknowledged write may leave at once, and the write must still be made.
        self._next_look = time.monotonic() + _LOOK_SECONDS if request.wants_reply else float("inf")
        with deadline.watching(self._check_wanted):
            body = answer(caller, request.command)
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
        with selectors.DefaultSelector() as selector:
            try:
                selector.register(self._socket, selectors.EVENT_READ)
                return bool(selector.select(0)) and not self._socket.recv(1, socket.MSG_PEEK)
            except (OSError, ValueError):
                return True
