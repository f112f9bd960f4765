"""Showing other processes that a store is open, even after this one has copied its files.

SQLite shows it with POSIX locks, which all go when a process closes any descriptor of the file. Another
process would then take itself for the last user, and delete the log. SQLite survives that for the main file,
but not for the `-shm` file as well. So on Linux the same bytes get locks that belong to one descriptor.
"""

import atexit
import os
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# For each file's suffix, the start and length of what SQLite locks for as long as a connection is open.
_RANGES = {"": (2**30 + 2, 510), "-shm": (128, 1)}

Identity = tuple[int, int]
"""A file's device and inode, which tell it from another that takes its path."""

_lock = threading.RLock()
_presences: dict[tuple[Path, Identity], "Presence"] = {}


class Presence:
    """A process has one for each file, since closing a descriptor drops its other stores' locks."""

    def __init__(self, path: Path, identity: Identity) -> None:
        self.path = path
        self.identity = identity
        self.was_backup = False  # Whether the file was marked as a backup when this process opened it.
        self._stores = 0
        self._descriptors: list[int] = []

    def is_in_place(self) -> bool:
        try:
            return identity_of(self.path) == self.identity
        except FileNotFoundError:
            return False

    def show(self) -> None:
        """Take the locks. A connection must have read the store first, so that the `-shm` file exists."""
        if sys.platform != "linux" or self._descriptors:
            return
        with _lock, suppress(OSError):  # Some file systems have no such locks.
            for suffix, (start, length) in _RANGES.items():
                self._descriptors.append(os.open(f"{self.path}{suffix}", os.O_RDONLY))
                _set_lock(self._descriptors[-1], "F_RDLCK", start, length)

    def leave(self, close_connections: Callable[[], None]) -> None:
        with _lock:
            self._stores -= 1
            if not self._stores:
                self.unlock()  # The last connection to close must find no lock, or it leaves the log behind.
            close_connections()
            if not self._stores:
                self.forget()
                del _presences[self.path, self.identity]

    def unlock(self) -> None:
        with suppress(OSError):
            for descriptor in self._descriptors:
                _set_lock(descriptor, "F_UNLCK", 0, 0)

    def forget(self) -> None:
        """Drop it without unlocking, since in a forked child the locks are the parent's."""
        while self._descriptors:
            os.close(self._descriptors.pop())


def identity_of(file: Path | int) -> Identity:
    status = os.stat(file)
    return status.st_dev, status.st_ino


def join(path: Path) -> Presence:
    with _lock:
        identity = identity_of(path)
        presence = _presences.setdefault((path, identity), Presence(path, identity))
        presence._stores += 1
        return presence


def _set_lock(descriptor: int, kind: str, start: int, length: int) -> None:
    if sys.platform == "linux":
        import fcntl

        request = struct.pack("hhqqi4x", getattr(fcntl, kind), os.SEEK_SET, start, length, 0)
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, request)


def after_fork() -> list[Presence]:
    """Gives the files that the parent had open."""
    global _lock
    _lock = threading.RLock()
    for presence in _presences.values():
        presence.forget()
    return list(_presences.values())


@atexit.register
def _unlock_all() -> None:
    """Python closes the connections of unclosed stores later."""
    for presence in list(_presences.values()):
        presence.unlock()
