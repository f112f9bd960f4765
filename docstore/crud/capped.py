"""Keeping a capped collection within its limits.

Its size is kept in a note, so that no write has to measure it.
"""

from collections.abc import Iterator
from itertools import chain

from docstore.storage import Table
from docstore.values.codec import Document

_TOPIC = "capped"


def note_growth(table: Table, length: int) -> None:
    """Add `length` bytes, which may be negative, to the collection's noted size."""
    notes = table.notes(_TOPIC)
    known = notes.get("size")
    notes.put("size", {"bytes": known["bytes"] + length if known else table.data_size()})


def overflow(table: Table, options: Document) -> Iterator[tuple[int, bytes]]:
    """The oldest rows, for the caller to delete one by one until the rest fit. The newest always stays."""
    rows = chain.from_iterable(table.pages(expect_few=True))
    while table.count > 1 and (
        table.count > options.get("max", table.count) or _size(table) > options["size"]
    ):
        yield next(rows)


def _size(table: Table) -> int:
    known = table.notes(_TOPIC).get("size")
    return int(known["bytes"]) if known else table.data_size()
