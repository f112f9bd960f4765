"""Opening a connection to SQLite, and putting its errors into docstore's words."""

import os
import time
from collections.abc import Sequence
from functools import cache
from math import inf
from pathlib import Path
from typing import Any, NoReturn

import apsw

from docstore.errors import Code, StoreError, failure
from docstore.runtime import deadline
from docstore.storage import seals
from docstore.storage.schema import PAGE_BYTES

OWNER_ONLY = 0o600
"""The permissions of a new store. SQLite gives its side files the same."""

LOG_BYTES = 16 * 2**20
"""The write-ahead log is cut back to this size whenever it starts again."""

FAILED_WRITE = "a write failed: the disk is full or faulty, or the file has reached a limit on its size"

_FILE_SETTINGS = f"""
    PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = {LOG_BYTES}"""


@cache
def checksum_vfs() -> str:
    """The name of SQLite's file layer that checksums each page. Other users of APSW keep their default."""
    from apsw import sqlite_extra

    default = apsw.vfs_names()[0]
    sqlite_extra.load(apsw.Connection(":memory:"), "cksumvfs")
    apsw.set_default_vfs(default)
    return "cksmvfs"


def connect_private(on_disk: bool = False) -> apsw.Connection:
    """A new database that goes with its connection. On disk, it is a temporary file."""
    connection = apsw.Connection("" if on_disk else ":memory:")
    _define_functions(connection)
    return connection


def connect(path: Path) -> apsw.Connection:
    """The file must exist, so that SQLite never creates one that others can read."""
    connection = apsw.Connection(str(path), apsw.SQLITE_OPEN_READWRITE, checksum_vfs())
    _define_functions(connection)
    # If the file was empty a moment ago, SQLite would read half of a page, which fails its checksum.
    connection.pragma("page_size", PAGE_BYTES)
    try:
        execute_waiting(connection, _FILE_SETTINGS)
    except apsw.IOError:  # The first read is outside the log's locks, so it can meet a page half written.
        time.sleep(0.05)
        execute_waiting(connection, _FILE_SETTINGS)
    return connection


def _define_functions(connection: apsw.Connection) -> None:
    connection.create_scalar_function("damaged", _broken_seal, 0)
    connection.create_scalar_function("checksum", seals.checksum, 1)  # type: ignore[arg-type]


def create_file(path: Path) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, OWNER_ONLY))


def execute_waiting(connection: apsw.Connection, statement: str, seconds: float = inf) -> Any:
    """Wait while another connection holds the lock. SQLite's own waiting would not hear Ctrl-C."""
    pause = 0.0001
    while True:
        try:
            return connection.execute(statement).get
        except apsw.BusyError:
            if (seconds := seconds - pause) < 0:
                raise
            deadline.check()
            time.sleep(pause)
            pause = min(2 * pause, 0.005)


def begin_reading(connection: apsw.Connection) -> None:
    connection.execute("BEGIN")
    execute_waiting(connection, "PRAGMA schema_version")  # The first read fixes what the transaction sees.


def fetch(connection: apsw.Connection, query: str, values: Sequence[Any] = ()) -> list[Any]:
    """All the rows at once. An unfinished query would keep seeing the old data after its transaction."""
    return connection.execute(query, values).fetchall()


def damaged(what: str = "a record is not whole") -> NoReturn:
    raise apsw.CorruptError(what)


def _broken_seal(*unused: object) -> NoReturn:
    damaged()


def is_failed_write(error: BaseException | None) -> bool:
    code = getattr(error, "extendedresult", None)
    return code in (
        apsw.SQLITE_FULL,
        apsw.SQLITE_IOERR_WRITE,
        apsw.SQLITE_IOERR_FSYNC,
        apsw.SQLITE_IOERR_SHMSIZE,
    )


def store_error(error: Exception, path: Path | None) -> Exception:
    code = Code.OutOfDiskSpace if is_failed_write(error) else Code.InternalError
    cause = str(error)
    if path and path.is_dir():
        cause = "it is a folder, and a store is one file"
    elif path and not path.parent.is_dir():
        cause = f"there is no folder {path.parent}"
    elif path and not os.access(path.parent, os.W_OK):
        cause = "its folder is read-only, and even to read a store, SQLite keeps a log beside it"
    elif isinstance(error, apsw.CorruptError | apsw.NotADBError):
        cause = f"the file is damaged ({error}): restore a backup"
    elif getattr(error, "extendedresult", None) == apsw.SQLITE_IOERR_DATA:
        cause = "the file is damaged (a page fails its checksum): restore a backup"
    elif is_failed_write(error):
        cause = FAILED_WRITE
    return failure(code, f"cannot use the store {path or 'in memory'}: {cause}", StoreError)
