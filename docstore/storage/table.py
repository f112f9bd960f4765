"""One collection inside a transaction. Every read or write of its rows and keys goes through here."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, repeat
from typing import Any

from apsw import Connection

from docstore.storage import departures, schema, seals, shelves
from docstore.storage.anchors import Anchors
from docstore.storage.catalog import CatalogRecord, Namespace
from docstore.storage.connection import damaged
from docstore.storage.derived import WHOLE_DOCUMENT, DerivedData, FieldPath
from docstore.storage.keys import EVERY_KEY, OWN_KEYS, Entry, KeyRange, Keys
from docstore.storage.keys.collection import LONGEST_IN_PLACE
from docstore.storage.notes import Notes
from docstore.storage.packing import PACKING
from docstore.storage.rows import Chunk, Numbers, Revised, Rows, is_span
from docstore.storage.segments import SEGMENT_ROWS, Segment, Segments

_ROWS_PER_PAGE = 400


class KeyConflict(Exception):
    """The key at `position` of an insert is taken. The rows before it were inserted."""

    def __init__(self, position: int) -> None:
        self.position = position


class Table:
    """A collection's rows, its indexes and what is derived from them.

    Each row has a number, which gives the natural order and is never reused; its own key, which is the sort
    key of its `_id`; and a body, which is the document as BSON.
    """

    def __init__(
        self, connection: Connection, record: Sequence[Any], before_change: Callable[["Table"], None]
    ) -> None:
        self.connection = connection
        self._before_change = before_change
        self._read(CatalogRecord(*record))

    def _read(self, record: CatalogRecord) -> None:
        self.id, self.shelf = record.id, record.shelf
        self.namespace = Namespace(record.db, record.name)
        self.settings = record.settings  # BSON: the collection's options and indexes.
        self.version = record.version  # Grows with every transaction that changes the table.
        self.count = record.documents
        self._segments = Segments(record.segments, record.steady_since)
        self._next_row = record.next_row if record.next_row and record.seal else damaged()
        self._departures = record.departures
        self._open(record.largest, range(record.packed_start, record.packed_stop))
        self._is_changed = False
        self._may_have_derived = self.version > 0  # If false, `flush` need not look for blobs to delete.
        # By segment, since the last `flush`: the change in its number of rows, and the fields that changed.
        self._growth: dict[int, int] = {}
        self._rewritten: dict[int, set[FieldPath]] = {}

    def _open(self, largest: int, packed: range) -> None:
        self._rows = Rows(self.connection, self.id, self.shelf, largest, packed)
        self._keys = Keys(self.connection, self.id, self.shelf, has_runs=packed.start > 0)

    def record(self) -> CatalogRecord:
        """The catalog's record for a copy of the table, whose rows are loose."""
        return CatalogRecord(
            id=self.id,
            db=self.namespace.db,
            name=self.namespace.name,
            shelf=self.shelf,
            settings=self.settings,
            version=self.version,
            documents=self.count,
            largest=self.largest,
            segments=self._segments.packed,
            next_row=self._next_row,
        )

    def _rows_for(self, wanted: Numbers) -> Rows:
        """The rows, ready to give the `wanted` ones. A workspace overrides this, to copy those in first."""
        return self._rows

    def _keys_for(
        self, index: int, keys: Iterable[KeyRange], most: int = -1, descending: bool = False
    ) -> Keys:
        """The keys, ready to give those in the ranges or, with `most`, the first so many of each range."""
        return self._keys

    @property
    def largest(self) -> int:
        """No body is longer than this."""
        return self._rows.loose.largest

    @property
    def is_large(self) -> bool:
        """Whether it has enough documents to be packed."""
        return self.count >= PACKING.fewest_documents

    @property
    def all_rows(self) -> range:
        """Every number that a row of this table has had."""
        return range(self.id << schema.ROW_BITS, self._next_row)

    def next_row(self) -> int:
        """The number that the next inserted row gets. The rows of one insert are numbered in sequence."""
        return self._next_row

    def most_at_once(self, most: int) -> int:
        """As many as `most`, or fewer if so many bodies might pass 16 MiB."""
        return self._rows.most_at_once(most)

    def _own(self, rows: range | None) -> range:
        """The part of the range that is this table's, since other tables may be on its shelf."""
        own = self.all_rows
        return own if rows is None else range(max(rows.start, own.start), min(rows.stop, own.stop))

    # Reading rows

    def get(self, key: bytes) -> tuple[int, bytes] | None:
        """The row with this own key, and its body."""
        if self._keys.runs or len(key) > LONGEST_IN_PLACE:
            return self._get_in_two_steps(key)
        return self._rows.loose.by_own_key(self.id, key)

    def _get_in_two_steps(self, key: bytes) -> tuple[int, bytes] | None:
        if (row := self.row_of(key)) is None:
            return None
        found = self._rows_for([row]).page([row], 1)[0]
        return found[0] if found else damaged("a document is not where its _id says")

    def row_of(self, key: bytes) -> int | None:
        return self._keys_for(OWN_KEYS, [KeyRange.of(key)]).row_of(key)

    def rows(self, numbers: Iterable[int] | None = None) -> Iterator[tuple[int, bytes]]:
        """All rows, or those of the ascending `numbers`. The table may be changed between two of them."""
        return chain.from_iterable(self.pages(numbers))

    def pages(
        self, numbers: Iterable[int] | None = None, expect_few: bool = False, holding: Sequence[bytes] = ()
    ) -> Iterator[list[tuple[int, bytes]]]:
        """What `rows` gives, in lists. `expect_few` makes the first lists short, for a reader that may stop.

        With `holding`, only bodies that contain one of those byte strings are given.
        """
        most = self._rows.most_at_once(_ROWS_PER_PAGE)
        sizes = chain((min(4, most), min(32, most)) if expect_few else (), repeat(most))
        if numbers is None or (isinstance(numbers, range) and numbers.step == 1):
            # A scan of everything goes on to the rows that are inserted meanwhile.
            whole = range(self.id << schema.ROW_BITS, (self.id + 1) << schema.ROW_BITS)
            return self._pages(whole if numbers is None else self._own(numbers), sizes, holding)
        lists = map(list, map(islice, repeat(iter(numbers)), sizes))
        return chain.from_iterable(
            self._pages(own, repeat(most), holding) for own in iter(lists.__next__, [])
        )

    def _pages(self, wanted: Numbers, sizes: Iterator[int], holding: Sequence[bytes]) -> Iterator[list[Any]]:
        while wanted:
            found, wanted = self._rows_for(wanted).page(wanted, next(sizes), holding)
            if found:
                yield found

    def chunk(self, spans: Sequence[Numbers], most: int) -> tuple[Chunk, int]:
        """The first `most` of these rows' bodies, or fewer if they pass 16 MiB, and the row to go on from."""
        own = self._needed(spans)
        return self._rows.chunk(own, most)

    def _needed(self, spans: Sequence[Numbers]) -> list[Numbers]:
        own = [self._own(range(span[0], span[-1] + 1)) if is_span(span) else span for span in spans]
        for span in own:
            self._rows_for(span)
        return own

    def revised(self, wanted: Numbers) -> Iterator[Revised]:
        """Rows with their bodies and revisions."""
        return chain.from_iterable(self._rows_for(wanted).revised(wanted))

    def numbers(self, rows: range) -> list[int]:
        """The row numbers in the range that are in use."""
        return self._rows_for(rows).numbers(self._own(rows))

    def data_size(self, rows: range | None = None) -> int:
        """The length of the bodies, packed or not."""
        return self._rows_for(self.all_rows).size(self._own(rows))

    def copy_to(self, connection: Connection, spans: Sequence[Numbers]) -> "Table":
        """Copy these rows, without their keys, to an empty database, and give the table that they make."""
        own = self._needed(spans)
        copy = Table(connection, self.record(), self._before_change)
        with connection:
            copy._rows = self._rows.copy_to(connection, self.id, self.shelf, own)
        return copy

    def deleted_since(self, row: int) -> Callable[[bytes], bool]:
        """Gives a function that says whether a key may belong to a deleted row numbered `row` or higher."""
        later = range(row, self._next_row)
        return departures.since(self._departures, row, len(later) - len(self.numbers(later)))

    def verify(self) -> None:
        """Fail if a page is out of place, or if the rows are not those that the catalog counts."""
        own = schema.packed_tables(self.id) if self._keys.runs else []
        for name in "collections", "anchors", *schema.shelf_tables(self.shelf), *own:
            if self.connection.execute(f"PRAGMA integrity_check({name})").get != "ok":
                damaged(f"the pages of its table {name} do not fit together")
        for name in f"documents_{self.shelf}", f"notes_{self.shelf}":
            if self.connection.execute(f"SELECT 1 FROM {name} WHERE {seals.IS_BROKEN} LIMIT 1").get:
                damaged()
        counted = Counter(row // SEGMENT_ROWS for row, _ in self.rows())
        if counted != {segment.number: segment.documents for segment in self.segments()}:
            damaged(f"{self.namespace} does not have the documents that it counts")

    # Reading keys

    def lookup(self, index: int, ranges: Sequence[KeyRange]) -> list[int]:
        """The ascending numbers of the rows with a key in the ranges."""
        return self._keys_for(index, ranges).lookup(index, ranges)

    def entries(self, index: int, keys: KeyRange, most: int = -1, descending: bool = False) -> list[Entry]:
        """The first so many keys in the range, or all of them, with their rows."""
        return self._keys_for(index, [keys], most, descending).entries(index, keys, most, descending)

    def rows_in_order(self, index: int, keys: KeyRange, most: int, descending: bool) -> list[int]:
        """The rows of the first so many keys in the range."""
        return [row or damaged() for _, row in self.entries(index, keys, most, descending)]

    def seek(self, index: int, key: bytes) -> Iterator[int]:
        """The ascending numbers of the rows with just this key, read as they are asked for."""
        last, most = 0, 4
        while True:
            rows = self.rows_in_order(index, KeyRange.of(key), most, False)
            yield from (row for row in rows if row > last)
            if len(rows) < most:
                return
            last, most = max(last, rows[-1]), 8 * most

    def has_entry(self, index: int, key: bytes, row: int | None = None) -> bool:
        return self._keys_for(index, [KeyRange.of(key)], 1 if row is None else -1).has(index, key, row)

    def count_keys(self, index: int, ranges: Sequence[KeyRange], most: int) -> int:
        """How many keys lie in the ranges, counting no further than `most`."""
        count = 0
        for keys in ranges:
            count += self._keys_for(index, [keys], most - count).count(index, keys, most - count)
            if count == most:
                break
        return count

    def index_size(self, index: int) -> int:
        return self._keys_for(index, [EVERY_KEY]).size(index)

    def indexes(self) -> list[int]:
        """The numbers of the indexes that have keys."""
        return self._keys.indexes()

    # What is kept beside the rows

    def segments(self) -> list[Segment]:
        """The segments in order, as they are after the changes so far."""
        self.flush()
        return self._segments.listed()

    def anchors(self) -> Anchors:
        return Anchors(self.connection, self.id)

    def notes(self, topic: str) -> Notes:
        return Notes(self.connection, f"notes_{self.shelf}", self.id, topic)

    @property
    def derived(self) -> DerivedData:
        self._may_have_derived = True
        return DerivedData(self.connection, f"notes_{self.shelf}", self.id)

    def current(self, name: str, segment: Segment) -> bytes | None:
        """The segment's derived blob of this name, unless it is missing or rows have come or gone since."""
        blob = self.derived.get(name, segment.number)
        return blob.data if blob and self._segments.has_same_rows(segment, blob.version) else None

    # Writing

    def insert(self, keys: Sequence[bytes], bodies: Sequence[bytes]) -> None:
        self._change()
        if not self._keys.runs and self.count + len(keys) >= PACKING.fewest_documents:
            self._begin_packing()
        count = self._keys.claim(keys, self._next_row)
        if count:
            self._append(bodies if count == len(bodies) else bodies[:count])
        if count < len(keys):
            raise KeyConflict(count)

    def _append(self, bodies: Sequence[bytes]) -> None:
        rows, first, count = self._rows, self._next_row, len(bodies)
        longest = len(bodies[0]) if count == 1 else max(map(len, bodies))
        if longest > rows.loose.largest:
            rows.loose.largest = longest
        if self._keys.runs and 2 * count >= PACKING.block_rows:
            self._pack_newest()
            rows.packed.add(range(first, first + count), bodies, [0] * count)
            rows.span = range(rows.span.start, first + count)
        else:
            rows.loose.append(first, bodies)
        self.count += count
        self._next_row += count
        segment, offset = divmod(first, SEGMENT_ROWS)
        while offset + count > SEGMENT_ROWS:
            self._growth[segment] = self._growth.get(segment, 0) + SEGMENT_ROWS - offset
            segment, offset, count = segment + 1, 0, count - (SEGMENT_ROWS - offset)
        self._growth[segment] = self._growth.get(segment, 0) + count
        if self._keys.runs and self._next_row - rows.span.stop >= PACKING.block_rows:
            self._pack_newest()

    def replace(self, row: int, body: bytes, changed: Collection[FieldPath] = (WHOLE_DOCUMENT,)) -> None:
        """The new body must differ from the old only within the `changed` fields."""
        self._change()
        rows = self._rows_for([row])
        rows.loose.largest = max(rows.loose.largest, len(body))
        rows.replace(row, body)
        self._rewritten.setdefault(row // SEGMENT_ROWS, set()).update(changed)

    def delete(self, rows: Sequence[int], keys: Sequence[bytes]) -> None:
        """Delete ascending rows, which have these own keys. The caller removes their index entries."""
        self._change()
        if not self._keys_for(OWN_KEYS, map(KeyRange.of, keys)).release(keys, rows):
            # A decoded _id can differ from the value that was inserted, so its key was not found.
            self._keys_for(OWN_KEYS, [EVERY_KEY]).release_by_row(rows)
        self._departures = departures.add(self._departures, rows, keys)
        for segment, own in groupby(rows, SEGMENT_ROWS.__rfloordiv__):
            self._delete_rows(segment, list(own))
        if not self.count:
            self.clear()

    def delete_segments(self, chosen: Sequence[Segment]) -> None:
        """Delete all their rows and index entries, without unpacking them. This reads every index."""
        self._change()
        self._keys.remove_segments([segment.number for segment in chosen])
        for segment in chosen:
            self._delete_rows(segment.number, segment.rows)
        if not self.count:
            self.clear()

    def _delete_rows(self, segment: int, wanted: Numbers) -> None:
        if deleted := self._rows_for(wanted).delete(wanted):
            self.count -= deleted
            self._growth[segment] = self._growth.get(segment, 0) - deleted
            self._rewritten[segment] = {WHOLE_DOCUMENT}

    def clear(self) -> None:
        """Remove every row and index entry, and the data derived from them. The notes stay."""
        self._change()
        self.derived.clear_all()
        shelves.remove_rows(self.connection, self.shelf, self.id)
        if self._keys.runs:
            schema.drop_packed(self.connection, self.id)
        self._open(0, range(0))
        self._segments, self._growth, self._rewritten = Segments(), {}, {}
        self.count = 0

    def forget(self) -> None:
        """Remove the notes and anchors, such as the record of what the collection has loaded."""
        self._change()
        self.connection.execute(f"DELETE FROM notes_{self.shelf} WHERE collection = ?", (self.id,))
        self.connection.execute("DELETE FROM anchors WHERE collection = ?", (self.id,))

    def add_entries(self, index: int, entries: Iterable[Entry]) -> None:
        self._change()
        self._keys.add(index, entries)

    def remove_entries(self, index: int, entries: Sequence[Entry] | None = None) -> None:
        """Remove these entries, or all of the index's."""
        self._change()
        self._keys.remove(index, entries)

    def configure(self, settings: bytes) -> None:
        self._change()
        self.settings = settings

    def rename(self, namespace: Namespace) -> None:
        self._change()
        self.connection.execute("UPDATE collections SET db = ?, name = ? WHERE id = ?", (*namespace, self.id))
        self.namespace = namespace

    # Packing

    def _begin_packing(self) -> None:
        """Create the tables for blocks and runs.

        A collection that is large already comes from an older format. Only its new rows will be packed.
        """
        start = self._next_row if self.is_large else self.all_rows.start
        schema.create_packed(self.connection, self.id)
        self._open(self.largest, range(start, start))

    def _pack_newest(self) -> None:
        self._pack(range(self._rows.span.stop, self._next_row))
        self._rows.span = range(self._rows.span.start, self._next_row)

    def _pack(self, rows: range) -> None:
        """Write the rows as new blocks, and their own keys as runs. No block may reach outside the range."""
        for page in filter(None, self._rows.revised(rows)):
            numbers, bodies, revisions = zip(*page, strict=True)
            self._rows.delete(range(numbers[0], numbers[-1] + 1))
            self._rows.packed.add(numbers, bodies, revisions)
            self._keys.gather(numbers, bodies)

    def pack_some(self) -> bool:
        """Pack up to a segment of the loose rows that an older format has left. Returns whether it did."""
        if not self._keys.runs and self.is_large:
            self._change()
            self._begin_packing()
        packed = self._rows.span
        earlier = [segment.rows for segment in self.segments() if segment.rows.start < packed.start]
        if earlier:
            self._change()
            self._pack(range(earlier[-1].start, min(earlier[-1].stop, packed.start)))
            self._rows.span = range(earlier[-1].start, packed.stop)
        return bool(earlier)

    # Ending

    def _change(self) -> None:
        if not self._is_changed:
            self._before_change(self)
            self._is_changed = True

    def flush(self) -> None:
        """Write the changed blocks, delete outdated derived data, and put a new version in the catalog."""
        if not self._is_changed:
            return
        self.version += 1
        if self._keys.runs:
            self._rows.packed.flush()
        for segment in self._growth | self._rewritten:
            changed = self._rewritten.get(segment)
            is_rewritten = changed is not None
            keeps_blobs = (
                is_rewritten and self._may_have_derived and self.derived.outdate(segment, changed or ())
            )
            self._segments.note_write(
                segment, self.version, self._growth.get(segment), is_rewritten, keeps_blobs
            )
        self._growth.clear()
        self._rewritten.clear()
        packed = self._rows.span
        figures = (
            self.settings,
            self.version,
            self.count,
            self.largest,
            self._segments.packed,
            self._next_row,
        )
        self.connection.execute(
            "UPDATE collections SET (settings, version, count, largest, segments, next_row, steady_since,"
            " departures, packed_start, packed_stop) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            (*figures, self._segments.steady_since, self._departures, packed.start, packed.stop, self.id),
        )
        self._is_changed = False

    def reload(self) -> bool:
        """Read the catalog again after a partial rollback. Returns whether the table still exists."""
        self._is_changed = False
        if record := self.connection.execute("SELECT * FROM collections WHERE id = ?", (self.id,)).get:
            self._read(CatalogRecord(*record))
        return bool(record)
