"""What is kept beside the documents: notes, which are facts of their own, and data derived from segments."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from apsw import Connection

from docstore.storage.connection import fetch
from docstore.storage.schema import SEALED_BODY
from docstore.storage.segments import Segment
from docstore.values import codec
from docstore.values.codec import Document

_NO_SEGMENT = 1  # No collection has so low a segment, and 0 marks a note.


class Notes:
    """Small named documents on one topic, such as job records or the content that a collection has loaded."""

    def __init__(self, connection: Connection, table: str, collection: int, topic: str) -> None:
        self._connection = connection
        self._table = table
        self._place = (collection, topic)
        self._all = f"FROM {table} WHERE collection = ? AND segment = 0 AND topic = ?"

    def get(self, name: str) -> Document | None:
        body = self._connection.execute(
            f"SELECT {SEALED_BODY} {self._all} AND name = ?", (*self._place, name)
        ).get
        return codec.decode(body) if body else None

    def all(self) -> dict[str, Document]:
        found = fetch(self._connection, f"SELECT name, {SEALED_BODY} {self._all} ORDER BY name", self._place)
        return {name: codec.decode(body) for name, body in found}

    def exist(self) -> bool:
        return bool(self._connection.execute(f"SELECT 1 {self._all} LIMIT 1", self._place).get)

    def put(self, name: str, note: Document) -> None:
        query = f"REPLACE INTO {self._table} (collection, topic, segment, name, body) VALUES (?, ?, 0, ?, ?)"
        self._connection.execute(query, (*self._place, name, codec.encode(note)))

    def delete(self, name: str) -> None:
        self._connection.execute(f"DELETE {self._all} AND name = ?", (*self._place, name))


class Derived(NamedTuple):
    version: int  # The segment's version when this was made from it.
    data: bytes


class DerivedData:
    """The blobs that one collection owns, each under a name and a segment, which may be another collection's.

    They can go at any time. Those of the owner's own segment go when it is rewritten, and stay when it grows.
    """

    def __init__(self, connection: Connection, table: str, collection: int) -> None:
        self._connection = connection
        self._table = table
        self._collection = collection
        self._of_segment = f"FROM {table} WHERE collection = {collection} AND segment = ? AND topic = ''"

    def get(self, name: str, segment: int) -> Derived | None:
        query = f"SELECT version, {SEALED_BODY} {self._of_segment} AND name = ?"
        found = self._connection.execute(query, (segment, name)).get
        return Derived(*found) if found else None

    def sizes(self, segment: int) -> dict[str, int]:
        """The length of each of the segment's blobs, by name."""
        return dict(fetch(self._connection, f"SELECT name, length(body) {self._of_segment}", (segment,)))

    def put(self, name: str, segment: Segment, data: bytes) -> None:
        self._connection.execute(
            f"REPLACE INTO {self._table} (collection, segment, topic, name, version, body)"
            " VALUES (?, ?, '', ?, ?, ?)",
            (self._collection, segment.number, name, segment.version, data),
        )

    def delete(self, name: str, segment: int) -> None:
        self._connection.execute(f"DELETE {self._of_segment} AND name = ?", (segment, name))

    def find(self, name: str) -> bytes | None:
        """A blob that belongs to no one segment."""
        found = self.get(name, _NO_SEGMENT)
        return found.data if found else None

    def put_all(self, blobs: Iterable[tuple[str, bytes | None]]) -> None:
        """Blobs that belong to no one segment, in order. None deletes one."""
        insert = f"INSERT INTO {self._table} (collection, segment, topic, name, body) VALUES (?, ?, '', ?, ?)"
        for is_kept, run in groupby(blobs, lambda blob: blob[1] is not None):
            if is_kept:
                query = f"{insert} ON CONFLICT DO UPDATE SET body = excluded.body"
                self._connection.executemany(query, ((self._collection, _NO_SEGMENT, *blob) for blob in run))
            else:
                for name, _ in run:
                    self.delete(name, _NO_SEGMENT)

    def clear_all(self) -> None:
        query = f"DELETE FROM {self._table} WHERE collection = {self._collection} AND segment > 0"
        self._connection.execute(query)

    def clear(self, segment: int) -> None:
        self._connection.execute(f"DELETE {self._of_segment}", (segment,))
