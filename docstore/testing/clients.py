"""Connecting new PyMongo clients to stores in this process.

The client classes' `__init__` is replaced, not their names, so that earlier imports and subclasses are
covered too.
"""

import re
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial, wraps
from typing import Any

import pymongo
from pymongo.asynchronous import uri_parser as async_uri_parser
from pymongo.synchronous import uri_parser

from docstore.api.client_options import DEFAULT_PORT
from docstore.errors import unsupported
from docstore.storage import Store
from docstore.testing import added_methods

Stores = dict[tuple[str, int], Store]
"""The store for each host and port. A store lasts as long as this mapping, or any client of it."""

_THIS_MACHINE = ("127.0.0.1", "::1")
_URI = re.compile(r"mongodb(?:\+srv)?://(?:[^?]*@)?([^/?,]*)[^/?]*/?([^?]*)\??(.*)", re.DOTALL)
# These options ask for a login, encryption or a cluster, and some would read files or call a cloud service.
_LEFT_OUT = ("username", "password", "auth", "tls", "ssl", "srv", "replicaset", "loadbalanced")

_lock = threading.RLock()
_active: dict[object, Stores] = {}  # The latest wins. Threads and tasks may leave in any order.
_undo = ExitStack()


def redirect(stores: Stores) -> Callable[[], None]:
    """Connect each new PyMongo client, on every thread, to one of `stores`, until the result is called.

    This is not a context manager, because a forgotten one would end when it is garbage collected, and
    later clients would then reach a real server.
    """
    from docstore.testing.pools import AsyncPool, SyncPool  # Only a test needs the server's modules.

    token = object()
    with _lock:
        if not _active:
            for kind, pool in ((pymongo.MongoClient, SyncPool), (pymongo.AsyncMongoClient, AsyncPool)):
                _replace(kind, "__init__", _connecting_here(kind.__init__, pool))
            # Libraries such as MongoEngine parse a URI themselves, which would look a mongodb+srv name up.
            _replace(uri_parser, "_SrvResolver", _Resolver)
            _replace(async_uri_parser, "_SrvResolver", _AsyncResolver)
        _active[token] = stores
    return partial(_restore, token)


def _restore(token: object) -> None:
    with _lock:
        del _active[token]
        if not _active:
            _undo.close()


def _replace(owner: object, name: str, value: object) -> None:
    _undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def _connecting_here(initialize: Callable[..., None], pool: type) -> Callable[..., None]:
    @wraps(initialize)
    def __init__(self: Any, host: Any = None, *args: Any, **options: Any) -> None:
        if options.get("auto_encryption_opts"):
            raise unsupported("encrypted fields")
        with _lock:
            store_at = partial(_store_at, next(reversed(_active.values()), {}))
        options = {name: value for name, value in options.items() if _is_kept(name)}
        options["_pool_class"] = partial(pool, store_at)
        initialize(self, _first_host(self.HOST if host is None else host), *args, **options)
        (address,) = self._topology_settings.seeds
        added_methods.attach(self, store_at(address))

    return __init__


def _is_kept(option: str) -> bool:
    return not option.lower().startswith(_LEFT_OUT)


def _first_host(host: Any) -> Any:
    """The `host` argument for one plain server. PyMongo itself refuses one that is malformed."""
    if not isinstance(host, str):
        return [_first_host(first) for first in list(host)[:1]]
    if not (uri := _URI.fullmatch(host)):
        return host.partition(",")[0]
    return f"mongodb://{uri[1]}/{uri[2]}?{'&'.join(filter(_is_kept, re.split('[&;]', uri[3])))}"


def _store_at(stores: Stores, address: tuple[str, int | None]) -> Store:
    key = ("localhost" if address[0] in _THIS_MACHINE else address[0], address[1] or DEFAULT_PORT)
    with _lock:
        if key not in stores:
            stores[key] = Store()
        return stores[key]


class _Resolver:
    """A mongodb+srv name stands for itself."""

    def __init__(self, name: str, *args: Any, **options: Any) -> None:
        self._name = name

    def get_hosts(self) -> Any:
        return [(self._name, DEFAULT_PORT)]

    def get_options(self) -> Any:
        return None


class _AsyncResolver(_Resolver):
    async def get_hosts(self) -> Any:
        return super().get_hosts()

    async def get_options(self) -> Any:
        return None
