"""Listening on a port, and stopping."""

import ipaddress
import os
import signal
import socket
import socketserver
import threading
from contextlib import closing, suppress
from typing import Any

from docstore.commands.cursors import expire_idle
from docstore.server.connection import Connection
from docstore.storage import Store

LOOPBACK = "127.0.0.1"

_POLL_SECONDS = 0.05


def serve(
    path: str | os.PathLike[str] | None = None,
    *,
    host: str = LOOPBACK,
    port: int = 27017,
    expose: bool = False,
) -> None:
    """Serve the store at `path`, or a new one in memory, until SIGTERM or Ctrl-C. Prints its URI."""
    _check_exposure(host, expose)  # Before a file is created.
    # A background process starts with Ctrl-C ignored, so both signals need the handler.
    stops = (signal.SIGTERM, signal.SIGINT)
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in stops}
    try:
        with closing(Store(path)) as store, Server(store, host, port, expose) as server:
            with suppress(KeyboardInterrupt):
                print(server.uri, flush=True)
                while True:  # A signal that lands on another thread is handled only once this one wakes.
                    threading.Event().wait(_POLL_SECONDS)
            for number in stops:  # A second signal does not wait for work that is slow to end.
                signal.signal(number, signal.SIG_DFL)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


class Server:
    """Serves an open store on background threads, from now until `close`. Port 0 is any free one."""

    def __init__(self, store: Store, host: str = LOOPBACK, port: int = 0, expose: bool = False) -> None:
        _check_exposure(host, expose)
        self._listener = _Listener(store, LOOPBACK if host == "localhost" else host, port)
        address = self._listener.socket.getsockname()
        self.port: int = address[1]
        self.uri = f"mongodb://{_spelt(address)}"
        threading.Thread(
            target=self._listener.serve_forever, args=[_POLL_SECONDS], name="docstore server", daemon=True
        ).start()

    def close(self) -> None:
        """Ends every connection and its work. The store stays open."""
        self._listener.shutdown()
        self._listener.server_close()
        for connection in self._listener.connections:
            connection.hang_up()
        for connection in self._listener.connections:
            connection.join()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Listener(socketserver.TCPServer):
    allow_reuse_address = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, store: Store, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.connections: list[Connection] = []
        self._store = store
        super().__init__((host, port), socketserver.BaseRequestHandler)

    def process_request(self, request: Any, client_address: Any) -> None:
        connection = Connection(self._store, request, _spelt(client_address))
        connection.start()
        self.connections = [*filter(Connection.is_alive, self.connections), connection]

    def service_actions(self) -> None:
        expire_idle()


def _check_exposure(host: str, expose: bool) -> None:
    if not expose and not _is_loopback(host):
        raise ValueError(
            f"{host!r} is not a loopback address, and docstore has no authentication: anyone who can reach "
            "the port could read, change and delete all the data. To accept that, pass "
            "--expose-without-authentication"
        )


def _is_loopback(host: str) -> bool:
    """Other names are not looked up, since what they point to can change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _spelt(address: tuple[Any, ...]) -> str:
    host, port = address[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
