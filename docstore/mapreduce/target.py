"""Finding and writing the rows of a job's output collection, by the sort keys of the job."""

from docstore.crud.write import Writer
from docstore.storage import Table
from docstore.values import codec
from docstore.values.collation import Collation
from docstore.values.order import sort_key

EncodedRow = tuple[bytes, bytes]
"""A sort key, and the BSON of `{"_id": key, "value": value}`."""


class TargetRows:
    """Finds and writes the target's rows by the job's sort keys.

    A table knows each `_id` by its uncollated sort key, so a collated job's keys are translated."""

    def __init__(self, collation: Collation) -> None:
        self._collation = collation
        self._own_keys: dict[bytes, bytes] = {}
        self._read_up_to = 0  # Row numbers only rise, so each row is read once.

    def find(self, table: Table | None, keys: list[bytes]) -> list[tuple[int, bytes] | None]:
        """For each key, the number and the body of its row, if it has one."""
        if table is None:
            return [None] * len(keys)
        if self._collation.is_simple:
            return list(map(table.get, keys))
        for _, body in table.rows(table.numbers(range(self._read_up_to, table.next_row()))):
            key = codec.decode(body)["_id"]
            self._own_keys[self._collation.key(key)] = sort_key(key)
        self._read_up_to = table.next_row()
        return [table.get(self._own_keys[key]) if key in self._own_keys else None for key in keys]

    def write(self, writer: Writer, rows: list[EncodedRow], may_exist: bool = True) -> int:
        """Insert the rows, or replace the documents that have their keys. Returns their number."""
        is_simple, new = self._collation.is_simple, rows
        if may_exist:
            new = []
            stored = self.find(writer.table, [key for key, _ in rows])
            for (key, body), found in zip(rows, stored, strict=True):
                if found and (is_simple or _own_key(found[1]) == _own_key(body)):
                    writer.replace(*found, body)
                    continue
                if found:  # Its `_id` is spelt otherwise, and a row's `_id` cannot change.
                    writer.delete(*found)
                new.append((key, body))
        keys = [key if is_simple else _own_key(body) for key, body in new]
        writer.insert_encoded(keys, [body for _, body in new])
        return len(rows)


def _own_key(body: bytes) -> bytes:
    return sort_key(codec.decode(body)["_id"])
