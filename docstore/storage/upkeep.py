"""Copying a whole store, and giving its free space back."""

import glob
import os
import uuid
from contextlib import closing, suppress
from pathlib import Path

import apsw

from docstore.errors import Code, StoreError, failure
from docstore.runtime import deadline
from docstore.storage.access import Access
from docstore.storage.connection import (
    FAILED_WRITE,
    begin_reading,
    connect,
    create_file,
    execute_waiting,
    fetch,
    is_failed_write,
)
from docstore.storage.connections import Connections
from docstore.storage.schema import PAGE_BYTES, lay_out_pages

PAGES_BETWEEN_CHECKS = 1_000
_STEPS_BETWEEN_CHECKS = 100_000


def back_up(connections: Connections, path: Path) -> None:
    """Copy the store to a new file. It has another name until it is complete.

    If the process is killed, that file stays in plain sight, until the next backup to the same path."""
    for taken in path, Path(f"{path}-wal"):  # SQLite would apply another store's log to the copy.
        if os.path.lexists(taken):
            raise _backup_error(path, f"{taken} exists, and a backup never replaces a file")
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        for abandoned in path.parent.glob(f"{glob.escape(path.name)}.{'[0-9a-f]' * 8}.partial"):
            abandoned.unlink(missing_ok=True)
        create_file(partial)
        with Access(connections, None if connections.path else connections.lock):
            _copy(connections, partial)
        partial.rename(path)
    except OSError as error:
        raise _backup_error(path, error.strerror or str(error)) from error
    except StoreError as error:
        cause = FAILED_WRITE if is_failed_write(error.__cause__) else str(error)
        raise _backup_error(path, cause, error.code) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _copy(connections: Connections, path: Path) -> None:
    with closing(connect(path)) as target:
        lay_out_pages(target)
        fetch(target, "PRAGMA journal_mode = OFF; PRAGMA user_version = 0")  # This writes the first page.
        if connections.path is None:
            _vacuum(connections.writer())  # In memory, deleted text stays in free space.
            _copy_pages(connections.writer(), target)
        else:
            with closing(connect(connections.path)) as reader:
                begin_reading(reader)
                _copy_pages(reader, target)
    with closing(connect(path)) as target:  # Having no log is what marks it as a backup.
        fetch(target, "PRAGMA journal_mode = DELETE")


def _copy_pages(source: apsw.Connection, target: apsw.Connection) -> None:
    with target.backup("main", source, "main") as backup:
        while not backup.step(PAGES_BETWEEN_CHECKS):
            deadline.check()


def _backup_error(path: Path, cause: str, code: int | None = None) -> Exception:
    return failure(code or Code.IllegalOperation, f"cannot back up to {path}: {cause}", StoreError)


def free_bytes(connections: Connections) -> int:
    with Access(connections, connections.lock):
        return int(execute_waiting(connections.writer(), "PRAGMA freelist_count")) * PAGE_BYTES


def size(connections: Connections) -> int:
    with Access(connections, connections.lock):
        return int(execute_waiting(connections.writer(), "PRAGMA page_count")) * PAGE_BYTES


def shrink(connections: Connections) -> None:
    with Access(connections, connections.lock):
        _vacuum(connections.writer())
        execute_waiting(connections.writer(), "PRAGMA wal_checkpoint(TRUNCATE)")


def _vacuum(connection: apsw.Connection) -> None:
    """Calling into Python now and then lets Ctrl-C and `maxTimeMS` stop the statement."""
    try:
        connection.set_progress_handler(_should_stop, _STEPS_BETWEEN_CHECKS)
        execute_waiting(connection, "VACUUM")
    finally:
        connection.set_progress_handler(None)


def _should_stop() -> bool:
    deadline.check()
    return False
