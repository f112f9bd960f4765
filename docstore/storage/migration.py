"""From an older format to format 3, in place. Each step is one transaction, and leaves a whole store."""

from contextlib import closing, suppress
from pathlib import Path

import apsw

from docstore.storage import schema, shelves
from docstore.storage.connection import checksum_vfs, fetch
from docstore.storage.segments import SEGMENT_ROWS, with_write
from docstore.values import codec


class IsInUse(Exception):
    """An older docstore has the file open, and would go on to read and write it in its own format."""


def migrate(path: Path, format: int) -> None:
    """Raises BusyError while another process is migrating it."""
    (_from_format_1 if format == 1 else _from_format_2)(path)


def _from_format_2(path: Path) -> None:
    """Only the catalog changes. Its rows stay loose until the store is compacted."""
    with closing(apsw.Connection(str(path), apsw.SQLITE_OPEN_READWRITE, checksum_vfs())) as connection:
        if _take(connection, 2):
            columns = "".join(f"ALTER TABLE collections ADD {column};" for column in schema.NEW_IN_FORMAT_3)
            connection.execute(f"BEGIN; {columns} PRAGMA user_version = {schema.FORMAT_VERSION}; COMMIT")


def _from_format_1(path: Path) -> None:
    # The checksum layer would write over the last bytes of pages that have no room for it yet.
    with closing(apsw.Connection(str(path), apsw.SQLITE_OPEN_READWRITE)) as connection:
        if not _take(connection, 1):
            return
        if connection.reserve_bytes("main") != schema.CHECKSUM_BYTES:
            connection.reserve_bytes("main", schema.CHECKSUM_BYTES)
            connection.execute("VACUUM")
    with closing(apsw.Connection(str(path), apsw.SQLITE_OPEN_READWRITE, checksum_vfs())) as connection:
        connection.pragma("checksum_verification", False)
        if not _take(connection, 1):
            return
        connection.execute("VACUUM")  # This writes every page again, with its checksum.
        connection.execute("PRAGMA secure_delete = ON; BEGIN").fetchall()
        _move_tables(connection)
        connection.execute("COMMIT")
        with suppress(apsw.FullError):
            connection.execute("VACUUM")


def _take(connection: apsw.Connection, format: int) -> bool:
    """Lock the file until the connection closes. Returns whether it still has that format."""
    connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
    if connection.pragma("user_version") != format:
        return False
    connection.pragma("locking_mode", "EXCLUSIVE")
    try:
        connection.execute("BEGIN EXCLUSIVE; COMMIT")
        if connection.pragma("user_version") != format:
            return False
        connection.execute("PRAGMA journal_mode = DELETE; PRAGMA fullfsync = ON").fetchall()
    except apsw.BusyError as error:
        raise IsInUse from error
    return True


def _move_tables(connection: apsw.Connection) -> None:
    for table in "collections", "entries", "notes":
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    old = fetch(connection, "SELECT id, db, name, settings FROM old_collections ORDER BY id")
    # Shelves take the names of these tables. Those with higher numbers are not in their way.
    for id, *_ in old:
        if id < shelves.SHELVES:
            connection.execute(f"ALTER TABLE documents_{id} RENAME TO old_documents_{id}")
    schema.create_catalog(connection)
    for id, db, name, settings in old:
        _move_collection(connection, id, db, name, settings)
    _move_notes(connection, "notes", 0)
    connection.execute("DROP TABLE old_collections; DROP TABLE old_entries; DROP TABLE old_notes")


def _move_collection(connection: apsw.Connection, id: int, db: str, name: str, settings: bytes) -> None:
    documents = f"old_documents_{id}" if id < shelves.SHELVES else f"documents_{id}"
    shelf, first = shelves.take(connection, id), id << schema.ROW_BITS
    row = f"row - 1 + {first}"
    segments = b""
    for number, count in fetch(
        connection, f"SELECT ({row}) / {SEGMENT_ROWS}, count(*) FROM {documents} GROUP BY 1"
    ):
        segments = with_write(segments, number, count, 1, True)
    connection.execute(
        f"""INSERT INTO collections
                (id, db, name, shelf, settings, version, count, largest, segments, next_row)
            SELECT {id}, ?, ?, {shelf}, ?, 1, count(*), ifnull(max(length(body)), 0),
                ?, {first} + ifnull(max(row), 0)
            FROM {documents}""",
        (db, name, _with_dormant_expiry(settings), segments),
    )
    connection.execute(
        f"""INSERT INTO documents_{shelf} (row, body) SELECT {row}, body FROM {documents} ORDER BY row;
        INSERT INTO keys_{shelf} SELECT {id}, key, {row} FROM {documents} ORDER BY key;
        INSERT INTO entries_{shelf} SELECT {id}, number, key, {row} FROM old_entries WHERE collection = {id};
        DROP TABLE {documents}"""
    )
    _move_notes(connection, f"notes_{shelf}", id)


def _move_notes(connection: apsw.Connection, table: str, collection: int) -> None:
    connection.execute(
        f"""INSERT INTO {table} (collection, segment, topic, name, body)
        SELECT collection, 0, topic, name, body FROM old_notes WHERE collection = {collection}"""
    )


def _with_dormant_expiry(settings: bytes) -> bytes:
    """Nothing expired in format 1, and an upgrade must not start deleting documents."""
    record = codec.decode(settings)
    for index in record.get("indexes", ()):
        if "expireAfterSeconds" in index["spec"]:
            index["dormant"] = True
    return codec.encode(record)
