"""Connections for stores in memory. A test suite opens one for each test, so they have to be cheap."""

import threading
from collections import deque
from functools import cache

import apsw

from docstore.storage import schema
from docstore.storage.connection import connect_private

MEMORY_LOCK = threading.RLock()
"""Hold this around `open_memory`, since APSW lets one thread at a time copy from a connection."""

MOST_SPARE_PAGES = 32
_TABLES = ["collections", "sqlite_sequence", "anchors", "notes", *schema.shelf_tables(0)]
_EMPTY_EVERY_TABLE = "; ".join(f"DELETE FROM {table}" for table in _TABLES)

_spares: deque[apsw.Connection] = deque(maxlen=2)


def open_memory() -> apsw.Connection:
    if _spares and not (spare := _spares.pop()).in_transaction:
        spare.execute(_EMPTY_EVERY_TABLE)
        return spare
    connection = connect_private()
    schema.lay_out_pages(connection)
    with connection.backup("main", _empty_store(), "main") as backup:
        backup.step()
    return connection


def close_memory(connection: apsw.Connection) -> None:
    """A small store's connection is kept for the next one, since its statements are compiled already."""
    is_idle_store = not connection.in_transaction and connection.execute("PRAGMA application_id").get
    is_small = is_idle_store and connection.execute("PRAGMA page_count").get <= MOST_SPARE_PAGES
    if is_small and not connection.execute("SELECT max(packed_start) FROM collections").get:
        _spares.append(connection)
    else:
        connection.close()


@cache
def _empty_store() -> apsw.Connection:
    """Copying this is faster than creating the tables."""
    connection = connect_private()
    schema.lay_out_pages(connection)
    schema.create_catalog(connection)
    schema.create_shelf(connection, 0)
    return connection
