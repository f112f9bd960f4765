"""Data that is worked out from documents, such as columns and partial results. It may be dropped."""

import json
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from apsw import Connection

from docstore.storage.connection import fetch
from docstore.storage.seals import CHECKED_BODY, seal
from docstore.storage.segments import Segment

FieldPath = tuple[str, ...]
WHOLE_DOCUMENT: FieldPath = ()
FIELD_NAMES = "\0"
"""No field has this name. At the end of a path it stands for a subdocument's names, in their order."""

_NO_SEGMENT = 1  # No collection has so low a segment, and 0 marks a note.


@lru_cache(maxsize=1024)
def field_blob(kind: str, path: FieldPath) -> str:
    """The name for a blob that is made from one field alone, and so outlasts changes to the others."""
    return f"{kind} {json.dumps(path)}"


@lru_cache(maxsize=1024)
def _path_in(name: str) -> FieldPath:
    """The field that the blob was made from."""
    path = name.partition(" ")[2]
    parts = json.loads(path) if path.startswith("[") else WHOLE_DOCUMENT
    return tuple(part for part in parts if part != FIELD_NAMES)


class Derived(NamedTuple):
    version: int  # The segment's version when this was made from it.
    data: bytes


class DerivedData:
    """One collection's blobs, each under a name and a segment.

    A blob goes when a row of its segment is deleted, or changes in what the blob was made from. It stays
    when the segment grows, and then covers only the earlier rows.
    """

    def __init__(self, connection: Connection, table: str, collection: int) -> None:
        self._connection = connection
        self._table = table
        self._collection = collection
        self._of_segment = f"FROM {table} WHERE collection = {collection} AND segment = ? AND topic = ''"

    def get(self, name: str, segment: int) -> Derived | None:
        query = f"SELECT version, {CHECKED_BODY} {self._of_segment} AND name = ?"
        found = self._connection.execute(query, (segment, name)).get
        return Derived(*found) if found else None

    def sizes(self, segment: int) -> dict[str, int]:
        """The length of each of the segment's blobs, by name."""
        return dict(fetch(self._connection, f"SELECT name, length(body) {self._of_segment}", (segment,)))

    def put(self, name: str, segment: Segment, data: bytes) -> None:
        self._connection.execute(
            f"REPLACE INTO {self._table} VALUES (?, ?, '', ?, ?, ?, ?)",
            (self._collection, segment.number, name, segment.version, data, seal(data)),
        )

    def delete(self, name: str, segment: int) -> None:
        self._connection.execute(f"DELETE {self._of_segment} AND name = ?", (segment, name))

    def find(self, name: str) -> bytes | None:
        """A blob that belongs to no one segment."""
        found = self.get(name, _NO_SEGMENT)
        return found.data if found else None

    def put_all(self, blobs: Iterable[tuple[str, bytes | None]]) -> None:
        """Store named blobs that belong to no one segment, in order. None in place of a blob deletes it."""
        query = f"INSERT INTO {self._table} VALUES ({self._collection}, {_NO_SEGMENT}, '', ?, NULL, ?, ?)"
        query += " ON CONFLICT DO UPDATE SET body = excluded.body, seal = excluded.seal"
        for is_kept, run in groupby(blobs, lambda blob: blob[1] is not None):
            if is_kept:
                self._connection.executemany(query, ((name, data, seal(data or b"")) for name, data in run))
            else:
                for name, _ in run:
                    self.delete(name, _NO_SEGMENT)

    def clear_all(self) -> None:
        query = f"DELETE FROM {self._table} WHERE collection = {self._collection} AND segment > 0"
        self._connection.execute(query)

    def outdate(self, segment: int, changed: Collection[FieldPath]) -> bool:
        """Delete the blobs made from these fields, or their parents or children. Returns if any are left."""
        has_others = False
        for (name,) in fetch(self._connection, f"SELECT name {self._of_segment}", (segment,)):
            own = _path_in(name)
            if any(own[: len(path)] == path[: len(own)] for path in changed):
                self.delete(name, segment)
            else:
                has_others = True
        return has_others
