"""The documents that were made from an access log's last line while it had no line end.

The server may still have been writing it: `200 12` can become `200 123456`. Kept totals cannot take a value
back, so they wait for such a document until a later load finds its line whole, or unchanged.
"""

from docstore.storage import Table

_TOPIC = "half lines"


def waiting_keys(table: Table) -> list[bytes]:
    """The sort keys of the `_id`s of the documents that may still change."""
    return list(map(bytes.fromhex, table.notes(_TOPIC).all()))


class HalfLines:
    """Keeps the list of such documents up to date during one load."""

    def __init__(self, table: Table) -> None:
        self._notes = table.notes(_TOPIC)
        self.earlier = set(waiting_keys(table))  # The half lines of earlier loads, which this one may finish.

    def add(self, key: bytes) -> None:
        self.earlier.discard(key)
        self._notes.put(key.hex(), {})

    def note_whole(self, key: bytes) -> None:
        self._notes.delete(key.hex())

    def note_unchanged(self, key: bytes | None) -> None:
        """Stop waiting for a line that has not grown, if it was an earlier load that met it."""
        if key and key in self.earlier:
            self.note_whole(key)
