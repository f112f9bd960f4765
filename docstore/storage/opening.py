"""The first connection to a file. It creates a new store, migrates an old one, and refuses anything else."""

import os
import random
import struct
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import apsw

from docstore.errors import Code, StoreError, failure
from docstore.storage import schema
from docstore.storage.connection import OWNER_ONLY, connect, execute_waiting
from docstore.storage.migration import IsInUse, migrate

MIGRATION_ATTEMPTS = 100
CREATION_SECONDS = 5.0  # Others who are creating the same store hold its lock only for a moment.
_HEADER = struct.Struct(">16s2xB41xi4xi")
_WITHOUT_LOG = 1


class _Header(NamedTuple):
    mark: bytes
    journal: int  # SQLite's "write version", which says whether the file keeps a write-ahead log.
    format: int
    application: int


def open_file(path: Path) -> apsw.Connection:
    _refuse_foreign_log(path)
    for _ in range(MIGRATION_ATTEMPTS):
        found = _format(path)
        is_read_as_it_is = found == 2 and not os.access(path, os.W_OK)  # Format 3 only adds to it.
        if 0 < found < schema.FORMAT_VERSION and not is_read_as_it_is:
            _try_to_migrate(path, found)
            continue
        connection = connect(path)
        try:
            # It differs if another process has just created it, or a killed one's work has been undone.
            version = execute_waiting(connection, "PRAGMA user_version")
            if version == found != 0:
                _check_checksums(connection)
                return connection
            if version:
                _check_format(version, path)
            else:
                _create(connection, path)
        except BaseException:
            connection.close()
            raise
        connection.close()  # A connection learns of checksums from the header that it finds when it opens.
    raise _cannot_upgrade(path, "another program has it open")


def start_log(connection: apsw.Connection) -> None:
    with suppress(apsw.ReadOnlyError):
        execute_waiting(connection, "PRAGMA journal_mode = WAL")
    execute_waiting(connection, "PRAGMA schema_version")  # The first read makes the side files.


def stop_log(connection: apsw.Connection) -> None:
    """Mark the file as one that has no log. This does nothing while another connection has it open."""
    with suppress(apsw.Error):
        connection.execute("PRAGMA journal_mode = DELETE").fetchall()


def is_backup(path: Path) -> bool:
    """A backup's header says that it has no log. Every other store's says that it may have one."""
    header = _header(path)
    return bool(header and header.application == schema.APPLICATION_ID and header.journal == _WITHOUT_LOG)


def _refuse_foreign_log(path: Path) -> None:
    """SQLite would apply the log of the store that a backup has replaced, and so mix the two."""
    log = Path(f"{path}-wal")
    # Another process may start or stop the file's own log between a look at one and a look at the other.
    if all(log.exists() and is_backup(path) for _ in range(4)):
        message = (
            f"{path} is a backup, and {log} is the log of the store that it has replaced. Close any client "
            f"of that store, delete {log.name} and {path.name}-shm, and connect again"
        )
        raise failure(Code.IllegalOperation, message, StoreError)


def _try_to_migrate(path: Path, format: int) -> None:
    if not os.access(path, os.W_OK):
        raise _cannot_upgrade(path, "it is read-only")
    while True:
        try:
            migrate(path, format)
        except (IsInUse, apsw.BusyError) as error:
            # Processes that open it together each need it alone, so they try again at different times.
            time.sleep(random.SystemRandom().uniform(0, 0.05))
            if isinstance(error, IsInUse):
                return
        else:
            return


def _cannot_upgrade(path: Path, cause: str) -> Exception:
    return failure(
        Code.IllegalOperation, f"{path} has an older format, and cannot be upgraded: {cause}", StoreError
    )


def _create(connection: apsw.Connection, path: Path) -> None:
    with suppress(PermissionError):  # The empty file may have been there before, and may be another user's.
        path.chmod(OWNER_ONLY)
    schema.lay_out_pages(connection)
    execute_waiting(connection, "BEGIN IMMEDIATE")
    if not connection.pragma("user_version"):  # Another process may have been first.
        for suffix in "-wal", "-shm":  # A deleted store has left them, and its client may still be open.
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        schema.create_catalog(connection)
    try:
        execute_waiting(connection, "COMMIT", CREATION_SECONDS)
    except apsw.BusyError as error:
        message = f"{path} has been emptied while a client has it open: close that client, and connect again"
        raise failure(Code.IllegalOperation, message, StoreError) from error


def _check_checksums(connection: apsw.Connection) -> None:
    """Fail if checksums are off. One byte of the header turns them on, so they cannot protect that byte."""
    if connection.execute("PRAGMA checksum_verification").get != "1":
        raise apsw.CorruptError("its checksums are turned off")


def _format(path: Path) -> int:
    """The file's format, or 0 if it is empty. Fails if it is no store, or of a newer format."""
    if (header := _header(path)) is None:
        return 0
    is_ours = header.mark == b"SQLite format 3\0" and header.application == schema.APPLICATION_ID
    _check_format(header.format if is_ours else 0, path)
    return header.format


def _header(path: Path) -> _Header | None:
    """The file's header, or None if it is empty. Unlike an ordinary connection, this applies no journal.

    It reads through SQLite, since closing a file of Python's would drop this process's locks on it."""
    if not path.stat().st_size:
        return None
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with closing(apsw.Connection(f"{path.as_uri()}?immutable=1", flags)) as connection:
        return _Header(*_HEADER.unpack(connection.read("main", 0, 0, _HEADER.size)[1]))


def _check_format(version: int, path: Path) -> None:
    if version < 1:
        message = f"{path} is not a docstore file. To read documents from it, use collection.load()"
        raise failure(Code.IllegalOperation, message, StoreError)
    if version > schema.FORMAT_VERSION:
        message = f"{path} has format {version}, and this docstore reads up to {schema.FORMAT_VERSION}"
        raise failure(Code.IllegalOperation, f"{message}: upgrade it", StoreError)
