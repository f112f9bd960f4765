"""Small named documents kept beside the data, such as job records and the content a collection has loaded."""

import sqlite3

from docstore.values import codec
from docstore.values.codec import Document


class Notes:
    def __init__(self, connection: sqlite3.Connection, collection: int, topic: str) -> None:
        self._execute = connection.execute
        self._shelf = (collection, topic)

    def get(self, name: str) -> Document | None:
        query = "SELECT body FROM notes WHERE collection = ? AND topic = ? AND name = ?"
        found = self._execute(query, (*self._shelf, name)).fetchone()
        return codec.decode(found[0]) if found else None

    def all(self) -> dict[str, Document]:
        query = "SELECT name, body FROM notes WHERE collection = ? AND topic = ?"
        return {name: codec.decode(body) for name, body in self._execute(query, self._shelf)}

    def put(self, name: str, note: Document) -> None:
        self._execute("REPLACE INTO notes VALUES (?, ?, ?, ?)", (*self._shelf, name, codec.encode(note)))

    def delete(self, name: str) -> None:
        query = "DELETE FROM notes WHERE collection = ? AND topic = ? AND name = ?"
        self._execute(query, (*self._shelf, name))
