"""The first connection to a file. It creates a new store, migrates an old one, and refuses anything else."""

import os
import random
import struct
import time
from contextlib import closing, suppress
from pathlib import Path

import apsw

from docstore.errors import Code, StoreError, failure
from docstore.storage import schema
from docstore.storage.connection import OWNER_ONLY, connect, create_file, execute_waiting
from docstore.storage.migration import IsInUse, migrate

_MIGRATION_ATTEMPTS = 100
_HEADER = struct.Struct(">16s44xi4xi")  # SQLite's mark, `user_version` and `application_id`.


def open_file(path: Path) -> apsw.Connection:
    with suppress(FileExistsError):
        create_file(path)
    for _ in range(_MIGRATION_ATTEMPTS):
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
                with suppress(apsw.ReadOnlyError):
                    execute_waiting(connection, "PRAGMA journal_mode = WAL")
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
        schema.create_catalog(connection)
    execute_waiting(connection, "COMMIT")


def _check_checksums(connection: apsw.Connection) -> None:
    """One byte of the header turns them on, so they cannot protect that byte."""
    if connection.execute("PRAGMA checksum_verification").get != "1":
        raise apsw.CorruptError("its checksums are turned off")


def _format(path: Path) -> int:
    """0 stands for an empty file. This only looks, where a connection would apply another program's journal.

    It looks through SQLite, since closing a file of Python's would drop this process's locks on it."""
    if not path.stat().st_size:
        return 0
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with closing(apsw.Connection(f"{path.as_uri()}?immutable=1", flags)) as connection:
        mark, version, application = _HEADER.unpack(connection.read("main", 0, 0, _HEADER.size)[1])
    is_ours = mark == b"SQLite format 3\0" and application == schema.APPLICATION_ID
    _check_format(version if is_ours else 0, path)
    return int(version)


def _check_format(version: int, path: Path) -> None:
    if version < 1:
        message = f"{path} is not a docstore file. To read documents from it, use collection.load()"
        raise failure(Code.IllegalOperation, message, StoreError)
    if version > schema.FORMAT_VERSION:
        message = f"{path} has format {version}, and this docstore reads up to {schema.FORMAT_VERSION}"
        raise failure(Code.IllegalOperation, f"{message}: upgrade it", StoreError)
