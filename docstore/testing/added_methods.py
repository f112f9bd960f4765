"""docstore's methods for jobs and files, on the collections of patched clients.

They run on the store itself, since Python functions and files cannot cross the wire.
"""

import asyncio
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from pymongo.asynchronous.collection import AsyncCollection
from pymongo.collection import Collection as SyncCollection

from docstore.api.client import MongoClient
from docstore.api.collection import Collection
from docstore.errors import Code, failure
from docstore.storage import Store

_NAMES = ("mapReduce", "map_reduce", "inline_map_reduce", "start_map_reduce", "load", "export")
_STORE = "_docstore_store"


def attach(client: Any, store: Store) -> None:
    """Give the collections of this patched client docstore's methods, which run on `store`."""
    setattr(client, _STORE, store)
    motor = sys.modules.get("motor.motor_asyncio")
    for kind in (SyncCollection, AsyncCollection, *([motor.AsyncIOMotorCollection] if motor else ())):
        for name in _NAMES:
            if name not in vars(kind):
                setattr(kind, name, _AddedMethod(name))


class _AddedMethod:
    """A method on PyMongo's collection class that only the collections of patched clients can see.

    It is never removed, because a client may outlive its patch."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, collection: Any, kind: type) -> Callable[..., Any]:
        inner = collection if collection is None else vars(collection).get("delegate", collection)  # Motor's.
        store = None if inner is None else vars(inner.database.client).get(_STORE)
        if store is None:
            raise AttributeError(self._name)
        call = partial(self._call, store, collection)
        return call if isinstance(collection, SyncCollection) else partial(asyncio.to_thread, call)

    def _call(self, store: Store, collection: Any, /, *args: Any, session: Any = None, **options: Any) -> Any:
        if session is not None and session.in_transaction:
            message = f"{self._name} cannot run in a transaction"
            raise failure(Code.OperationNotSupportedInTransaction, message)
        database = MongoClient(path=store)[collection.database.name]
        own = database.get_collection(collection.name, collection.codec_options)
        result = getattr(own, self._name)(*args, **options)
        if not isinstance(result, Collection):
            return result
        database = collection.database.client[result.database.name]
        return database.get_collection(result.name, collection.codec_options)
