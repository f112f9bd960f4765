"""All of a collection's rows. Those in one span of numbers are packed, and the others are loose.

New rows wait after that span until there are enough for a block. Loose rows before it come from an older
format, and stay until the store is compacted.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from apsw import Connection

from docstore.storage import schema
from docstore.storage.rows.loose import LooseRows
from docstore.storage.rows.numbers import Chunk, Numbers, Revised, is_span, within
from docstore.storage.rows.packed import PackedRows

CHUNK_BYTES = 16 * 2**20
_ROWS_AT_ONCE = 2_000
_END = 2**63 - 1


class Rows:
    def __init__(
        self, connection: Connection, collection: int, shelf: int, largest: int, span: range
    ) -> None:
        self.span = span  # The numbers of the packed rows. It starts at 0 if there is no table of blocks.
        self.loose = LooseRows(connection, shelf, largest)
        self.packed = PackedRows(connection, collection)

    def _parts(self, wanted: Numbers) -> list[tuple[LooseRows | PackedRows, Numbers]]:
        """The numbers, divided by where their rows are."""
        start, stop = self.span.start, self.span.stop
        if not wanted or wanted[0] >= stop:
            return [(self.loose, wanted)] if wanted else []
        if wanted[0] >= start and wanted[-1] < stop:
            return [(self.packed, wanted)]
        parts: list[tuple[LooseRows | PackedRows, Numbers]] = [
            (self.loose, within(wanted, 0, start)),
            (self.packed, within(wanted, start, stop)),
            (self.loose, within(wanted, stop, _END)),
        ]
        return [part for part in parts if part[1]]

    def most_at_once(self, most: int) -> int:
        """As many as `most`, or fewer if so many bodies might not fit in a chunk."""
        return max(1, min(most, CHUNK_BYTES // (self.loose.largest or 1)))

    def page(
        self, wanted: Numbers, most: int, holding: Sequence[bytes] = ()
    ) -> tuple[list[tuple[int, bytes]], Numbers]:
        """Some of the first rows with their bodies, and the numbers that are still to be read.

        With `holding`, only bodies that contain one of those byte strings are given.
        """
        if not self.span:  # Nothing is packed, as in every small collection.
            found, rest = self.loose.page(wanted, most, holding)
            return found, within(wanted, rest, _END)
        part, own = self._parts(wanted)[0]
        found, rest = part.page(own, most, holding)
        return found, within(wanted, min(rest, own[-1] + 1), _END)

    def revised(self, wanted: Numbers) -> Iterator[list[Revised]]:
        """The rows with their revisions, some at a time."""
        most = self.most_at_once(_ROWS_AT_ONCE)
        starts = range(0, len(wanted), most)
        for left in [wanted] if is_span(wanted) else (wanted[start : start + most] for start in starts):
            while left:
                part, own = self._parts(left)[0]
                found, rest = part.revised(own, most)
                yield found
                left = within(left, min(rest, own[-1] + 1), _END)

    def chunk(self, spans: Iterable[Numbers], most: int) -> tuple[Chunk, int]:
        """The first `most` bodies, or fewer if they pass 16 MiB, and the row number to go on from."""
        pieces, count, rest = [], 0, 0
        room = max(CHUNK_BYTES, self.loose.largest)
        for part, wanted in (part for span in spans for part in self._parts(span)):
            while wanted:
                (data, documents), rest = part.chunk(wanted, most - count, room)
                pieces.append(data)
                count, room, rest = count + documents, room - len(data), min(rest, wanted[-1] + 1)
                if count == most or rest == wanted[0]:
                    return Chunk(b"".join(pieces), count), rest
                wanted = within(wanted, rest, _END)
        return Chunk(b"".join(pieces), count), rest

    def numbers(self, span: range) -> list[int]:
        return [row for part, own in self._parts(span) for row in part.numbers(own)]

    def size(self, span: range) -> int:
        return sum(part.size(own) for part, own in self._parts(span))

    def replace(self, row: int, body: bytes) -> None:
        (self.packed if row in self.span else self.loose).replace(row, body)

    def delete(self, wanted: Numbers) -> int:
        """Returns how many rows there were."""
        return sum(part.delete(own) for part, own in self._parts(wanted))

    def copy_to(self, connection: Connection, collection: int, shelf: int, spans: list[Numbers]) -> "Rows":
        """Copy rows to an empty database. If all the spans are ranges, blocks are copied still packed."""
        keeps_blocks = bool(self.span) and all(isinstance(span, range) for span in spans)
        copy = Rows(
            connection, collection, shelf, self.loose.largest, self.span if keeps_blocks else range(0)
        )
        schema.create_documents(connection, shelf)
        if keeps_blocks:
            schema.create_packed(connection, collection)
        for part, own in (part for span in spans for part in self._parts(span)):
            if keeps_blocks and part is self.packed:
                self.packed.copy_to(copy.packed, own)
            else:
                copy.loose.restore(chain.from_iterable(self.revised(own)))
        return copy
