"""Which set of SQLite's tables holds each collection's loose rows, keys and notes.

SQLite slows down with every table that it has, so small collections share shelves once `SHELVES` are taken.
A drop writes its shelf afresh, so a large collection keeps a shelf to itself.
"""

from apsw import Connection

from docstore.storage import schema

SHELVES = 64
LARGE_BYTES = 8 * 2**20
"""A collection is large if it may hold this much, going by its longest document."""


def is_shared(connection: Connection, shelf: int) -> bool:
    return bool(
        connection.execute("SELECT 1 FROM collections WHERE shelf = ? LIMIT 1 OFFSET 1", (shelf,)).get
    )


def take(connection: Connection, collection: int) -> int:
    """Choose a new collection's shelf: an empty one or, past `SHELVES`, one with no large collection."""
    empty = _first_empty(connection)
    if empty >= SHELVES:
        query = "SELECT 1 FROM collections WHERE shelf = ? AND count * largest > ? LIMIT 1"
        for shelf in ((collection + step) % empty for step in range(empty)):
            if not connection.execute(query, (shelf, LARGE_BYTES)).get:
                return shelf
    schema.create_shelf(connection, empty)
    return empty


def _first_empty(connection: Connection) -> int:
    query = """
        WITH shelves (shelf) AS (VALUES (0) UNION ALL SELECT shelf + 1 FROM shelves
            WHERE EXISTS (SELECT 1 FROM collections WHERE shelf = shelves.shelf))
        SELECT max(shelf) FROM shelves"""
    return int(connection.execute(query).get)


def move_out(connection: Connection, shelf: int, collection: int) -> None:
    """Give a collection a shelf of its own. The old one is left for the caller to `scrub`."""
    new = _first_empty(connection)
    schema.create_shelf(connection, new)
    for kind in schema.SHELF_TABLES:
        own = f"FROM {kind}_{shelf} WHERE {_owned(kind, collection)}"
        connection.execute(f"INSERT INTO {kind}_{new} SELECT * {own}; DELETE {own}")
    connection.execute("UPDATE collections SET shelf = ? WHERE id = ?", (new, collection))


def remove_rows(connection: Connection, shelf: int, collection: int) -> None:
    """Delete a collection's loose rows and its keys."""
    is_alone = not is_shared(connection, shelf)
    for kind in "documents", "keys", "entries":
        test = "" if is_alone else f"WHERE {_owned(kind, collection)}"  # Without one, whole pages are freed.
        connection.execute(f"DELETE FROM {kind}_{shelf} {test}")


def _owned(kind: str, collection: int) -> str:
    start, stop = collection << schema.ROW_BITS, (collection + 1) << schema.ROW_BITS
    return f"row >= {start} AND row < {stop}" if kind == "documents" else f"collection = {collection}"


def scrub(connection: Connection, table: str) -> None:
    """Write a table afresh. SQLite zeroes what it deletes, but not the copies that moving a row leaves."""
    if not connection.execute(f"SELECT 1 FROM {table} LIMIT 1").get:
        connection.execute(f"DELETE FROM {table}")
        return
    connection.execute(
        f"""CREATE TEMP TABLE kept AS SELECT * FROM {table}; DELETE FROM {table};
        INSERT INTO {table} SELECT * FROM kept; DROP TABLE kept"""
    )
