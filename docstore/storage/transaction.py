"""The catalog of collections, as one transaction sees it."""

from collections.abc import Callable, Sequence
from typing import Any

import apsw

from docstore.storage import schema, shelves
from docstore.storage.catalog import CatalogRecord, Namespace
from docstore.storage.connection import fetch
from docstore.storage.notes import Notes
from docstore.storage.table import Table

_NO_SETTINGS = b"\x05\x00\x00\x00\x00"
_NO_COLLECTION = 0


class Transaction:
    def __init__(
        self, connection: apsw.Connection, before_change: Callable[[Table], None], in_memory: bool = False
    ) -> None:
        self.connection = connection
        self.changed: set[Table] = set()  # The tables that this transaction has changed.
        self.erased: set[str] = set()  # SQLite's tables that have held text of which no trace may stay.
        self._before_change = before_change
        self._in_memory = in_memory
        self._tables: dict[Namespace, Table] = {}
        self._has_every_table = in_memory  # A store in memory starts empty, and nobody else changes it.

    def table(self, namespace: Namespace) -> Table | None:
        table = self._tables.get(namespace)
        if table is None and not self._has_every_table:
            query = "SELECT * FROM collections WHERE db = ? AND name = ?"
            if record := self.connection.execute(query, namespace).get:
                table = self._tables[namespace] = self._open(record)
        return table

    def _open(self, record: Sequence[Any]) -> Table:
        return Table(self.connection, record, self._changing)

    def namespaces(self) -> list[Namespace]:
        query = "SELECT db, name FROM collections ORDER BY db, name"
        return list(map(Namespace._make, fetch(self.connection, query)))

    def create(self, namespace: Namespace, settings: bytes = _NO_SETTINGS) -> Table:
        connection = self.connection
        id = 1 + (connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'collections'").get or 0)
        # In memory there is no file to scrub, and creating tables would slow down every test.
        shelf = 0 if self._in_memory else shelves.take(connection, id)
        record = CatalogRecord(id, *namespace, shelf, settings, 0, 0, 0, b"", id << schema.ROW_BITS)
        table = self._open(record)
        self._changing(table)
        record.insert(connection)
        self._tables[namespace] = table
        return table

    def drop(self, table: Table) -> None:
        table.clear()
        table.forget()
        self.connection.execute("DELETE FROM collections WHERE id = ?", (table.id,))
        del self._tables[table.namespace]
        self.erased.update(schema.shelf_tables(table.shelf))

    def rename(self, table: Table, namespace: Namespace) -> None:
        old = table.namespace
        table.rename(namespace)
        self._tables[namespace] = self._tables.pop(old)

    def notes(self, topic: str) -> Notes:
        """Notes that belong to the whole store."""
        return Notes(self.connection, "notes", _NO_COLLECTION, topic)

    def erase_deleted_notes(self) -> None:
        """Leave no trace in the file of the store's notes that were deleted."""
        self.erased.add("notes")

    def _changing(self, table: Table) -> None:
        if not self.connection.in_transaction:
            raise apsw.AbortError("an earlier failure undid the transaction")
        self._before_change(table)
        self.changed.add(table)

    def flush(self) -> None:
        for table in self.changed:
            table.flush()

    def commit(self) -> None:
        self.flush()
        if not self._in_memory:
            for table in self.changed:
                is_large = table.count * table.largest > shelves.LARGE_BYTES
                if is_large and shelves.is_shared(self.connection, table.shelf):
                    shelves.move_out(self.connection, table.shelf, table.id)
                    self.erased.update(schema.shelf_tables(table.shelf))
            for name in self.erased:
                shelves.scrub(self.connection, name)
        self.connection.execute("COMMIT")

    def end(self, is_committed: bool) -> None:
        """In memory, the next transaction uses this object again, with the tables that are still true."""
        if not is_committed:
            self._has_every_table = False
            self._tables.clear()
        self.changed.clear()
        self.erased.clear()

    def reload(self) -> None:
        """Read the catalog again, after a partial rollback."""
        self._has_every_table = False
        tables = {*self._tables.values(), *self.changed}
        self._tables = {table.namespace: table for table in tables if table.reload()}
        self.changed.intersection_update(self._tables.values())
