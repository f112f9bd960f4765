"""Opening SQLite connections, and the format of a store."""

import os
import sqlite3
import time
from contextlib import closing
from functools import cache
from pathlib import Path

from docstore.errors import Code, StoreError, failure
from docstore.runtime import deadline

APPLICATION_ID = int.from_bytes(b"dcst", "big")
FORMAT_VERSION = 1

_SCHEMA = (
    # AUTOINCREMENT, so that (id, version) never names two different contents.
    """CREATE TABLE collections (
        id INTEGER PRIMARY KEY AUTOINCREMENT, db TEXT NOT NULL, name TEXT NOT NULL, settings BLOB NOT NULL,
        version INTEGER NOT NULL, count INTEGER NOT NULL, largest INTEGER NOT NULL, UNIQUE (db, name))""",
    """CREATE TABLE entries (
        collection INTEGER, number INTEGER, key BLOB, row INTEGER,
        PRIMARY KEY (collection, number, key, row)) WITHOUT ROWID""",
    """CREATE TABLE notes (
        collection INTEGER, topic TEXT, name TEXT, body BLOB NOT NULL,
        PRIMARY KEY (collection, topic, name)) WITHOUT ROWID""",
)


def connect(path: Path | None) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path or ":memory:", timeout=0.05, isolation_level=None, check_same_thread=False
    )
    if path:
        # With WAL, a commit then survives the death of the process without waiting for the disk.
        execute_waiting(connection, "PRAGMA synchronous = NORMAL")
        connection.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")
    return connection


def execute_waiting(connection: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    """Wait as long as another process holds the lock. SQLite's own waiting would not hear Ctrl-C."""
    while True:
        try:
            return connection.execute(statement)
        except sqlite3.OperationalError as error:
            if "database is locked" not in str(error):
                raise
            deadline.check()
            time.sleep(0.001)


def open_store(path: Path | None) -> sqlite3.Connection:
    """The first connection to a store. It creates a new one, and refuses a file that it cannot own."""
    if path and path.is_file():
        _inspect(path)
    connection = connect(path)
    try:
        if path is None:
            _empty_store().backup(connection)
            return connection
        if _is_blank(connection, path):
            connection.execute("PRAGMA page_size = 8192")
            execute_waiting(connection, "BEGIN IMMEDIATE")
            if _is_blank(connection, path):
                _create_schema(connection)
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            execute_waiting(connection, "COMMIT")
        execute_waiting(connection, "PRAGMA journal_mode = WAL")
    except BaseException:
        connection.close()
        raise
    return connection


@cache
def _empty_store() -> sqlite3.Connection:
    """Copying this is three times as fast as creating the tables, and a test suite opens a store per test."""
    connection = connect(None)
    _create_schema(connection)
    create_documents(connection, "documents_1")  # For the first collection.
    return connection


def _create_schema(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)


def create_documents(connection: sqlite3.Connection, name: str) -> None:
    columns = "row INTEGER PRIMARY KEY, key BLOB UNIQUE, body BLOB"
    connection.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")


def _inspect(path: Path) -> None:
    """Look without touching: an ordinary connection would fold another program's journal into its file."""
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        try:
            # SQLite takes a file of one byte for an empty database.
            if _is_blank(connection, path) and path.stat().st_size == 1:
                raise _foreign(path)
        except sqlite3.DatabaseError as error:
            # Any other error may come from a write in progress, which only a locking connection can tell.
            if "not a database" in str(error):
                raise _foreign(path) from None


def _is_blank(connection: sqlite3.Connection, path: Path | None) -> bool:
    query = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_schema_version"
    application, version, schema = execute_waiting(connection, query).fetchone()
    if (
        not (application or version or schema)
        and connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal"
    ):
        return True
    if application != APPLICATION_ID:
        raise _foreign(path)
    if version > FORMAT_VERSION:
        message = f"{path} has format {version}, and this docstore reads up to {FORMAT_VERSION}: upgrade it"
        raise failure(Code.IllegalOperation, message, StoreError)
    return False


def _foreign(path: Path | None) -> Exception:
    message = f"{path} is not a docstore file. To read documents from it, use collection.load()"
    return failure(Code.IllegalOperation, message, StoreError)


def store_error(error: sqlite3.Error, path: Path | None) -> Exception:
    code = Code.OutOfDiskSpace if "is full" in str(error) else Code.InternalError
    cause = str(error)
    if path and path.is_dir():
        cause = "it is a folder, and a store is one file"
    elif path and not path.parent.is_dir():
        cause = f"there is no folder {path.parent}"
    elif path and not os.access(path.parent, os.W_OK):
        cause = "its folder is read-only, and even to read a store, SQLite keeps a log beside it"
    return failure(code, f"cannot use the store {path or 'in memory'}: {cause}", StoreError)
