"""The tables of format 3.

A collection's loose rows, keys and notes are on a shelf, which is a set of tables that it may share. Once it
is packed, it also has tables of its own. Each record that can be long ends in something that shows
whether it is whole: its `seal`, a row number, or a checksum.
"""

from apsw import Connection

APPLICATION_ID = int.from_bytes(b"dcst", "big")
FORMAT_VERSION = 3
PAGE_BYTES = 8192
CHECKSUM_BYTES = 8
SHELF_TABLES = ("documents", "keys", "entries", "notes")

ROW_BITS = 36
"""Collection N numbers its rows from N << ROW_BITS, so no two rows of a store ever have the same number."""

NEW_IN_FORMAT_3 = (
    "steady_since BLOB NOT NULL DEFAULT x''",
    "departures BLOB NOT NULL DEFAULT x''",
    "packed_start INTEGER NOT NULL DEFAULT 0",
    "packed_stop INTEGER NOT NULL DEFAULT 0",
    "seal INTEGER DEFAULT 2",
)
"""The last columns of `collections`."""

_NOTES = """
    CREATE TABLE IF NOT EXISTS {name} (
        collection INTEGER, segment INTEGER, topic TEXT, name TEXT, version INTEGER, body BLOB NOT NULL,
        seal INTEGER DEFAULT 2, UNIQUE (collection, segment, topic, name));"""

_CATALOG = f"""
    CREATE TABLE collections (
        id INTEGER PRIMARY KEY AUTOINCREMENT, db TEXT NOT NULL, name TEXT NOT NULL, shelf INTEGER NOT NULL,
        settings BLOB NOT NULL, version INTEGER NOT NULL, count INTEGER NOT NULL, largest INTEGER NOT NULL,
        segments BLOB NOT NULL, next_row INTEGER NOT NULL, {", ".join(NEW_IN_FORMAT_3)}, UNIQUE (db, name));
    CREATE INDEX tenants ON collections (shelf);
    CREATE TABLE anchors (
        collection INTEGER, anchor INTEGER, place INTEGER,
        PRIMARY KEY (collection, anchor, place)) WITHOUT ROWID;"""

_DOCUMENTS = """
    CREATE TABLE IF NOT EXISTS documents_{shelf} (
        row INTEGER PRIMARY KEY, body BLOB, seal INTEGER DEFAULT 2);"""

_INDEXES = """
    CREATE TABLE IF NOT EXISTS keys_{shelf} (
        collection INTEGER, key BLOB, row INTEGER, PRIMARY KEY (collection, key)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS entries_{shelf} (
        collection INTEGER, number INTEGER, key BLOB, row INTEGER,
        PRIMARY KEY (collection, number, key, row)) WITHOUT ROWID;"""

_PACKED = """
    CREATE TABLE blocks_{collection} (
        last INTEGER PRIMARY KEY, rows INTEGER, size INTEGER, details BLOB, bodies BLOB);
    CREATE TABLE pieces_{collection} (place INTEGER PRIMARY KEY, piece BLOB);
    CREATE TABLE runs_{collection} (
        last BLOB PRIMARY KEY, first BLOB, row INTEGER, count INTEGER) WITHOUT ROWID;"""


def lay_out_pages(connection: Connection) -> None:
    """Set up a new database. Checksums start once page 1 is written, which a large write does last."""
    connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")
    connection.reserve_bytes("main", CHECKSUM_BYTES)


def create_catalog(connection: Connection) -> None:
    connection.execute(_CATALOG + _NOTES.format(name="notes"))
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}")


def create_documents(connection: Connection, shelf: int) -> None:
    connection.execute(_DOCUMENTS.format(shelf=shelf))


def create_shelf(connection: Connection, shelf: int) -> None:
    create_documents(connection, shelf)
    connection.execute(_INDEXES.format(shelf=shelf) + _NOTES.format(name=f"notes_{shelf}"))


def shelf_tables(shelf: int) -> list[str]:
    return [f"{kind}_{shelf}" for kind in SHELF_TABLES]


def packed_tables(collection: int) -> list[str]:
    return [f"{kind}_{collection}" for kind in ("blocks", "pieces", "runs")]


def create_packed(connection: Connection, collection: int) -> None:
    connection.execute(_PACKED.format(collection=collection))


def drop_packed(connection: Connection, collection: int) -> None:
    connection.execute("".join(f"DROP TABLE {name};" for name in packed_tables(collection)))
