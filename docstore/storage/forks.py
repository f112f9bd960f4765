"""What a fork does to open stores.

A child inherits SQLite's record of the file locks, but not the locks. It is safe again once it has closed
every connection that it inherited, which it can do only if none was in use. So a fork waits for other threads
to leave SQLite, for about a second. The child then closes what it can, and refuses any file that it finds
still open, whatever holds it.
"""

import os
import time
import weakref
from contextlib import suppress
from pathlib import Path
from threading import get_ident

from docstore.storage import presence
from docstore.storage.admission import FORKING, IN_PROGRESS, PAUSE_SECONDS
from docstore.storage.connections import Connections

PAUSES = 1_000

_stores: weakref.WeakSet[Connections] = weakref.WeakSet()
_unsafe: set[Path | None] = set()  # The files that this process cannot use. None stands for every store.


def watch(connections: Connections) -> None:
    _stores.add(connections)
    connections.is_unsafe = not _unsafe.isdisjoint((None, connections.path))


def _is_another_thread_at_work() -> bool:
    return bool(set(IN_PROGRESS.values()) - {get_ident()})


def _before_fork() -> None:
    FORKING.add(get_ident())
    for _ in range(PAUSES):
        if not _is_another_thread_at_work():
            return
        time.sleep(PAUSE_SECONDS)


def _in_parent() -> None:
    FORKING.discard(get_ident())


def _in_child() -> None:
    FORKING.clear()
    if _is_another_thread_at_work():
        _unsafe.add(None)  # That thread may hold one of the mutexes that all of SQLite shares.
    _unsafe.update(use.path for use in IN_PROGRESS if use.path)
    IN_PROGRESS.clear()
    files, stores = presence.after_fork(), list(_stores)
    for connections in stores:
        watch(connections)
        if connections.path and not connections.is_unsafe:
            connections.disconnect()
    still_open = _open_files() if files else ()
    _unsafe.update(file.path for file in files if file.identity in still_open)
    for connections in stores:
        watch(connections)
        if connections.is_unsafe:
            _never_free(connections, *connections.opened)
    for connections in stores:  # These name the parent's threads, and locks that those may hold.
        connections.before_close.clear()
        connections.local.clear()


def _open_files() -> set[presence.Identity]:
    found = set()
    for descriptor in os.listdir("/dev/fd") if os.path.isdir("/dev/fd") else ():
        with suppress(OSError):  # One was the listing's own.
            found.add(presence.identity_of(int(descriptor)))
    return found


def _never_free(*objects: object) -> None:
    """Keep Python from ever closing these connections, even at exit.

    Closing one that a fork caught in use would roll back the parent's write in their shared memory.
    """
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(objects))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
