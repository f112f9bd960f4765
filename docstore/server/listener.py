"""Listening on a port, and stopping."""

import ipaddress
import os
import selectors
import signal
import socket
import threading
from contextlib import closing, suppress
from typing import Any

from docstore.commands.cursors import expire_idle
from docstore.commands.users import has_users
from docstore.server.connection import Connection
from docstore.server.peers import is_own_user
from docstore.storage import Store

LOOPBACK = "127.0.0.1"

_POLL_SECONDS = 0.05
_IDLE_SECONDS = 1


def serve(
    path: str | os.PathLike[str] | None = None,
    *,
    host: str = LOOPBACK,
    port: int = 27017,
    expose: bool = False,
) -> None:
    """Serve the store at `path`, or a new one in memory, until SIGTERM or Ctrl-C. Prints its URI."""
    if path is None or not os.path.exists(os.path.expanduser(path)):
        _check_exposure(None, host, expose)  # A refusal must leave no new file behind.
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
    """Serves an open store on background threads, from now until `close`. Port 0 is any free one.

    This process's operating-system user has full access, and with `expose` so has everyone. Others log in.
    """

    def __init__(self, store: Store, host: str = LOOPBACK, port: int = 0, expose: bool = False) -> None:
        _check_exposure(store, host, expose)
        self._store = store
        self._is_trusted = (lambda link: True) if expose else is_own_user
        self._connections: list[Connection] = []
        self._listener = _listen(LOOPBACK if host == "localhost" else host, port)
        address = self._listener.getsockname()
        self.port: int = address[1]
        self.uri = f"mongodb://{_spelt(address)}"
        self._stop, self._stopped = socket.socketpair()  # Closing the first wakes the thread at once.
        self._thread = threading.Thread(target=self._run, name="docstore server", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """End every connection and its work. The store stays open."""
        with suppress(OSError), self._stop:
            self._stop.shutdown(socket.SHUT_RDWR)  # A forked child may hold a copy of the socket.
        self._thread.join()
        for connection in self._connections:
            connection.hang_up()
        for connection in self._connections:
            connection.join()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _run(self) -> None:
        with self._listener, self._stopped, selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._stopped, selectors.EVENT_READ)
            while self._stopped not in (ready := [key.fileobj for key, _ in selector.select(_IDLE_SECONDS)]):
                if ready:
                    self._accept()
                expire_idle()

    def _accept(self) -> None:
        try:
            link, address = self._listener.accept()
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            connection = Connection(self._store, link, _spelt(address), self._is_trusted)
            connection.start()
        except (OSError, RuntimeError):  # The client has gone, or there is no descriptor or thread to spare.
            threading.Event().wait(_POLL_SECONDS)
        else:
            self._connections = [*filter(Connection.is_alive, self._connections), connection]


def _listen(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        if os.name != "nt":  # On Windows this option would let another program take the port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        listener.bind((host, port))
        listener.listen(socket.SOMAXCONN)
        listener.setblocking(False)
    except BaseException:
        listener.close()
        raise
    return listener


def _check_exposure(store: Store | None, host: str, expose: bool) -> None:
    if not (expose or _is_loopback(host) or (store and has_users(store))):
        raise ValueError(
            f"{host!r} is not a loopback address, and the store has no user, so there is no authentication "
            "for other hosts. Add a user with the command createUser, or let anyone who can reach the port "
            "read, change and delete all the data with --expose-without-authentication"
        )


def _is_loopback(host: str) -> bool:
    """Whether the host is a loopback address or `localhost`.

    No other name counts, since the address behind a name can change.
    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _spelt(address: tuple[Any, ...]) -> str:
    host, port = address[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
