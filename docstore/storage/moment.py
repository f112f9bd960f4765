"""How a snapshot keeps its moment while the collection changes."""

import threading
import weakref
from collections.abc import Callable, Sequence
from functools import partial

import apsw

from docstore.storage.access import Access
from docstore.storage.admission import run_admitted
from docstore.storage.connection import connect_private
from docstore.storage.connections import Connections, forked
from docstore.storage.segments import Segment, SomeSegments
from docstore.storage.table import Table

Chosen = Sequence[int] | SomeSegments | None
"""Ascending row numbers, whole segments, or None for every row."""


class Moment:
    """A table as it was at one moment.

    In a file, it holds a read transaction. SQLite in memory has none that outlasts a write, so there it
    reads the live table. Either way, `detach` moves it to a private copy of its rows."""

    def __init__(self, connections: Connections) -> None:
        self.table: Table | None = None
        self.original: Table | None = None  # The same table, until it is detached.
        self.rows: Chosen = None
        self.commits = 0  # How many this process has made to the file since.
        self._connections = connections
        self._lock = threading.RLock() if connections.path else connections.lock
        self._segments: list[Segment] | None = None
        self._release: Callable[[], object] = lambda: None
        self._source: apsw.Connection | None = None  # Its own connection, if it has one.
        self._is_closed = False

    def hold(self, reader: apsw.Connection) -> None:
        self._source = reader
        self._release = self._when_dropped(partial(self._connections.return_reader, reader))

    def _when_dropped(self, work: Callable[[], None]) -> Callable[[], object]:
        """Gives a function that does the work sooner."""
        finalizer = weakref.finalize(self, run_admitted, self._connections.path, work)
        finalizer.atexit = False
        return finalizer

    def show(self, table: Table | None, select: Callable[[Table], Chosen]) -> None:
        if table:
            table.flush()
            self.rows = select(table)
            self.table = self.original = table

    def access(self) -> Access:
        self._connections.check()
        if self._is_closed:
            raise ValueError("the snapshot is closed")
        if self._source is not None and self._source not in self._connections.opened:
            raise forked("a cursor or a transaction", "after it was opened")
        return Access(self._connections, self._lock)

    def segments(self) -> list[Segment]:
        if self._segments is None:
            self._segments = self.original.segments() if self.original else []
        return self._segments

    def before_change(self, table: Table) -> None:
        """In memory, a writer calls this first."""
        if self.original and self.original.id == table.id:
            self.detach()

    def detach(self) -> None:
        with Access(self._connections, self._lock):
            table = self.original
            if table is None or table.connection not in self._connections.opened:
                return
            self.segments()
            private = self._connections.keep(connect_private(on_disk=self._connections.path is not None))
            self._when_dropped(partial(self._connections.discard, private))
            rows = table.all_rows if self.rows is None else self.rows
            self.table = table.copy_to(private, rows.spans if isinstance(rows, SomeSegments) else [rows])
            self._source = private
            self.original = None
            self._release()

    def close(self) -> None:
        if self._is_closed or self._connections.is_closed or self._connections.is_unsafe:
            return
        with Access(self._connections, self._lock if self._connections.path else None):
            self._is_closed = True
            self.table = self.original = None
            self._release()
