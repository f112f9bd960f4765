"""PyMongo's connection pools, which reach a store in this process where they would open a connection."""

import asyncio
import socket
from collections.abc import Callable
from io import BytesIO
from types import FunctionType
from typing import Any, cast

from pymongo import network_layer
from pymongo.asynchronous import pool as async_pool
from pymongo.errors import ConfigurationError
from pymongo.synchronous import pool as sync_pool

from docstore.server import wire
from docstore.server.caller import Caller
from docstore.server.connection import Connection
from docstore.server.replies import answer
from docstore.storage import Store

Address = tuple[str, int | None]

_PEER = "127.0.0.1:0"


class SyncPool(sync_pool.Pool):
    def __init__(self, store_at: Callable[[Address], Store], *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._check_interval_seconds = None  # type: ignore[assignment]  # There is no socket to check.
        store = store_at(self.address)

        def open_link(*arguments: Any) -> Any:
            return network_layer.NetworkingInterface(cast(socket.socket, _DirectLink(store)))

        self._connect = _calling(sync_pool.Pool.connect, "_configured_socket_interface", open_link)

    def connect(self, *args: Any, **options: Any) -> Any:
        return self._connect(self, *args, **options)


class _DirectLink:
    """Stands in for a socket. A command runs as it is sent, so a forgotten client holds no descriptor."""

    def __init__(self, store: Store) -> None:
        self._caller = Caller(store, _PEER, is_trusted=True)
        self._reply = BytesIO()

    def sendall(self, messages: bytes) -> None:
        read = BytesIO(messages).read
        while request := wire.read_request(read):
            body = answer(self._caller, request.command)
            self._reply = BytesIO(wire.frame_reply(request, body) if request.wants_reply else b"")

    def recv_into(self, buffer: memoryview) -> int:
        return self._reply.readinto(buffer)

    def fileno(self) -> int:
        return -1

    def gettimeout(self) -> None:
        return None

    def settimeout(self, seconds: float | None) -> None:
        """The reply is there before anyone waits for it."""

    def close(self) -> None:
        self._reply = BytesIO()


class AsyncPool(async_pool.Pool):
    def __init__(self, store_at: Callable[[Address], Store], *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        store = store_at(self.address)

        async def open_link(address: Address, options: Any, *more: Any) -> Any:
            return network_layer.AsyncNetworkingInterface(
                await asyncio.get_running_loop().create_connection(
                    lambda: network_layer.PyMongoProtocol(options.socket_timeout), sock=_link_to(store)
                )
            )

        self._connect = _calling(async_pool.Pool.connect, "_configured_protocol_interface", open_link)

    async def connect(self, *args: Any, **options: Any) -> Any:
        return await self._connect(self, *args, **options)


def _link_to(store: Store) -> socket.socket:
    """A socket with the store at its other end. A thread answers there, which keeps the event loop free."""
    ours, theirs = socket.socketpair()
    Connection(store, ours, _PEER, lambda link: True).start()
    return theirs


def _calling(function: Any, name: str, replacement: Callable[..., Any]) -> FunctionType:
    """A copy of the function that calls `replacement` for the global `name`.

    PyMongo's module stays as it is, so other clients stay real and these stay here after the patch ends.
    """
    if name not in function.__code__.co_names:
        raise ConfigurationError("docstore.patch() cannot keep this version of PyMongo off the network")
    names = {**function.__globals__, name: replacement}
    return FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
