"""A collection's documents as they were at one moment, to read at leisure and more than once."""

import sqlite3
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from docstore.storage.table import Table

CHUNK_BYTES = 16 * 2**20


class Chunk(NamedTuple):
    """BSON bodies, end to end."""

    data: bytes
    documents: int


class Snapshot:
    """In a file, it holds a read transaction. SQLite in memory has none that outlasts a write, so there it
    reads the live table until a writer calls `detach`, and a copy from then on."""

    def __init__(
        self,
        table: Table | None,
        rows: Sequence[int] | None,
        guard: Callable[[], AbstractContextManager[object]],
        release: Callable[[], None],
    ) -> None:
        self._table = table
        self._rows = rows
        self._guard = guard
        self._copy: dict[int, bytes] | None = None
        self._release = weakref.finalize(self, release)
        self.count = 0 if table is None else table.count if rows is None else len(rows)
        self.is_whole = rows is None
        self.table_id = table.id if table else None
        self.version = table.version if table else None

    def chunks(self, size: int) -> Iterator[Chunk]:
        """The documents in natural order, `size` at a time, or fewer where that would pass 16 MiB."""
        done = last_row = 0
        while done < self.count:
            with self._guard():
                if not self._release.alive:
                    raise sqlite3.ProgrammingError("the snapshot is closed")
                chunk, last_row = self._read(done, last_row, min(size, self.count - done))
            done += chunk.documents
            yield chunk

    def _read(self, done: int, last_row: int, size: int) -> tuple[Chunk, int]:
        table = self._table
        assert table is not None
        if self._rows is not None:
            numbers = self._rows[done : done + size]
            copy = self._copy
            return _join(table.rows(numbers) if copy is None else ((row, copy[row]) for row in numbers))
        page = f"SELECT row, body FROM {table.sql_name} WHERE row > ? ORDER BY row LIMIT ?"
        if size * table.largest <= 4 * CHUNK_BYTES:
            # Joining inside SQLite is over three times as fast as fetching the rows.
            query = f"SELECT CAST(group_concat(body, '') AS BLOB), max(row) FROM ({page})"
            data, last = table.connection.execute(query, (last_row, size)).fetchone()
            if len(data) <= CHUNK_BYTES:
                return Chunk(data, size), last
        cursor = table.connection.execute(page, (last_row, size))
        try:
            return _join(cursor)
        finally:
            cursor.close()

    def detach(self) -> None:
        if self._table and self._copy is None and self._release.alive:
            self._copy = dict(self._table.rows(self._rows))
            self._rows = list(self._copy)

    def close(self) -> None:
        self._release()
        self._copy = None

    def __enter__(self) -> "Snapshot":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _join(rows: Iterator[tuple[int, bytes]]) -> tuple[Chunk, int]:
    bodies: list[bytes] = []
    length = last_row = 0
    for row, body in rows:
        length += len(body)
        if bodies and length > CHUNK_BYTES:
            break
        bodies.append(body)
        last_row = row
    return Chunk(b"".join(bodies), len(bodies)), last_row
