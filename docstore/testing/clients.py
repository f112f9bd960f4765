"""Making PyMongo's client class build docstore clients.

Its `__init__` is replaced, not its name, so that earlier imports and subclasses are covered too.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NoReturn

import pymongo
from pymongo.common import BaseObject
from pymongo.errors import ConfigurationError

from docstore.api.client import MongoClient
from docstore.api.client_options import parse_target
from docstore.storage import Store

Stores = dict[tuple[str, int], Store]
"""By address. A store lasts as long as this mapping, or any client of it."""

_THIS_MACHINE = ("127.0.0.1", "::1")

_lock = threading.RLock()
_active: dict[object, Stores] = {}  # The latest wins. Threads and tasks may leave in any order.
_originals: dict[type, Any] = {}


@contextmanager
def redirected(stores: Stores) -> Iterator[None]:
    """Inside, on every thread, a new PyMongo client is a docstore client of one of `stores`."""
    token = object()
    with _lock:
        if not _active:
            for kind, replacement in _REPLACEMENTS.items():
                _originals[kind] = vars(kind)["__init__"]
                kind.__init__ = replacement
        _active[token] = stores
    try:
        yield
    finally:
        with _lock:
            del _active[token]
            if not _active:
                for kind in _REPLACEMENTS:
                    kind.__init__ = _originals.pop(kind)


def _become_docstore(self: Any, host: Any = None, port: Any = None, *args: Any, **options: Any) -> None:
    host, port = host or self.HOST, self.PORT if port is None else port
    if isinstance(host, str) and "/" not in host:
        host = f"mongodb://{host}"  # To PyMongo, "orders.db" is a host like any other.
    name, number = parse_target(host, port).address
    address = ("localhost" if name in _THIS_MACHINE else name, number)
    with _lock:
        stores = next(reversed(_active.values()), {})
        if address not in stores:
            stores[address] = Store()
    self.__class__ = _stand_in(self.__class__)
    MongoClient.__init__(self, host, port, *args, path=stores[address], **options)


def _refuse_async(self: Any, *args: Any, **options: Any) -> NoReturn:
    raise ConfigurationError(
        "docstore.patch() has no stand-in for AsyncMongoClient, which would reach a real server. "
        "Outside the patch, connect it to the URI that the docstore_uri fixture gives"
    )


_REPLACEMENTS: dict[Any, Any] = {
    pymongo.MongoClient: _become_docstore,
    pymongo.AsyncMongoClient: _refuse_async,
}


class _Unconnected(pymongo.MongoClient[Any]):
    """PyMongo's class as an ancestor only, for `isinstance`."""

    __init__ = BaseObject.__init__
    address = options = None  # type: ignore[assignment]  # PyMongo's are read-only.


@cache
def _stand_in(kind: type) -> type:
    """A subclass keeps its own methods, and its `super()` now leads to docstore's."""
    client = type("MongoClient", (MongoClient, _Unconnected), {})
    return client if kind is pymongo.MongoClient else type(kind.__name__, (kind, client), {})
