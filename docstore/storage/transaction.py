"""The catalog of collections, as one transaction sees it."""

import sqlite3
from collections.abc import Callable

from docstore.storage.connection import create_documents
from docstore.storage.notes import Notes
from docstore.storage.table import Namespace, Table

_NO_SETTINGS = b"\x05\x00\x00\x00\x00"
_NO_COLLECTION = 0


class Transaction:
    def __init__(self, connection: sqlite3.Connection, before_change: Callable[[int], None]) -> None:
        self.connection = connection
        self._before_change = before_change
        self._tables: dict[Namespace, Table] = {}
        self._changed: set[Table] = set()

    def table(self, namespace: Namespace) -> Table | None:
        if namespace not in self._tables:
            query = "SELECT * FROM collections WHERE db = ? AND name = ?"
            record = self.connection.execute(query, namespace).fetchone()
            if record is None:
                return None
            self._tables[namespace] = Table(self.connection, record, self._changing)
        return self._tables[namespace]

    def namespaces(self) -> list[Namespace]:
        query = "SELECT db, name FROM collections ORDER BY db, name"
        return [Namespace(*record) for record in self.connection.execute(query)]

    def create(self, namespace: Namespace, settings: bytes = _NO_SETTINGS) -> Table:
        record = (*namespace, settings, 0, 0, 0)
        cursor = self.connection.execute("INSERT INTO collections VALUES (NULL, ?, ?, ?, ?, ?, ?)", record)
        table = self._tables[namespace] = Table(self.connection, (cursor.lastrowid, *record), self._changing)
        create_documents(self.connection, table.sql_name)
        return table

    def drop(self, table: Table) -> None:
        table.clear()
        self.connection.execute(f"DROP TABLE {table.sql_name}")
        self.connection.execute("DELETE FROM collections WHERE id = ?", (table.id,))
        del self._tables[table.namespace]

    def rename(self, table: Table, namespace: Namespace) -> None:
        self.connection.execute(
            "UPDATE collections SET db = ?, name = ? WHERE id = ?", (*namespace, table.id)
        )
        self._tables[namespace] = self._tables.pop(table.namespace)
        table.namespace = namespace

    def notes(self, topic: str) -> Notes:
        """Notes that belong to the whole store."""
        return Notes(self.connection, _NO_COLLECTION, topic)

    def _changing(self, table: Table) -> None:
        if table not in self._changed:
            self._before_change(table.id)
            self._changed.add(table)

    def flush(self) -> None:
        """Write the figures of changed tables to the catalog."""
        query = "UPDATE collections SET settings = ?, version = ?, count = ?, largest = ? WHERE id = ?"
        for table in self._changed:
            table.version += 1
            self.connection.execute(
                query, (table.settings, table.version, table.count, table.largest, table.id)
            )
        self._changed.clear()

    def forget(self) -> None:
        """After a rollback: the tables that were read may no longer be true."""
        self._changed.clear()
        self._tables.clear()

    def reload(self) -> None:
        """Bring the tables back in line with the catalog, after a partial rollback."""
        self._changed.clear()
        tables, self._tables = self._tables.values(), {}
        for table in tables:
            if record := self.connection.execute(
                "SELECT * FROM collections WHERE id = ?", (table.id,)
            ).fetchone():
                table.namespace = Namespace(*record[1:3])
                table.settings, table.version, table.count, table.largest = record[3:]
                self._tables[table.namespace] = table
