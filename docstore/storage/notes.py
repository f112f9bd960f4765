"""Facts that are kept beside the documents, and cannot be worked out from them."""

from apsw import Connection

from docstore.storage.connection import fetch
from docstore.storage.seals import CHECKED_BODY, seal
from docstore.values import codec
from docstore.values.codec import Document


class Notes:
    """Small named documents on one topic, such as job records or the content that a collection has loaded."""

    def __init__(self, connection: Connection, table: str, collection: int, topic: str) -> None:
        self._connection = connection
        self._table = table
        self._place = (collection, topic)
        self._all = f"FROM {table} WHERE collection = ? AND segment = 0 AND topic = ?"

    def get(self, name: str) -> Document | None:
        body = self._connection.execute(
            f"SELECT {CHECKED_BODY} {self._all} AND name = ?", (*self._place, name)
        ).get
        return codec.decode(body) if body else None

    def all(self) -> dict[str, Document]:
        found = fetch(self._connection, f"SELECT name, {CHECKED_BODY} {self._all} ORDER BY name", self._place)
        return {name: codec.decode(body) for name, body in found}

    def exist(self) -> bool:
        return bool(self._connection.execute(f"SELECT 1 {self._all} LIMIT 1", self._place).get)

    def put(self, name: str, note: Document) -> None:
        query = f"REPLACE INTO {self._table} (collection, topic, name, body, seal, segment)"
        body = codec.encode(note)
        self._connection.execute(f"{query} VALUES (?, ?, ?, ?, ?, 0)", (*self._place, name, body, seal(body)))

    def delete(self, name: str) -> None:
        self._connection.execute(f"DELETE {self._all} AND name = ?", (*self._place, name))
