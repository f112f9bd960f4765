"""The result of `find`: a query that can be refined until its first document is read."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

from bson import Code
from pymongo.common import validate_is_mapping
from pymongo.cursor import CursorType
from pymongo.errors import InvalidOperation
from pymongo.write_concern import validate_boolean

from docstore.api.batches import LATER_BATCHES, BatchReader, checked_count
from docstore.api.session import Session
from docstore.api.translate import Fields, Keys, given, key_document
from docstore.columns.table_sources import Found, stored_table
from docstore.commands import ResultStream
from docstore.commands.reads import find_query
from docstore.errors import unsupported
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.api.collection import Collection
    from docstore.columns.tables.table import Table


class Cursor(BatchReader):
    """A cursor reads the collection as it was when the first document was asked for."""

    def __init__(
        self,
        collection: "Collection",
        filter: Fields | None = None,
        projection: Any = None,
        skip: int = 0,
        limit: int = 0,
        no_cursor_timeout: bool = False,
        cursor_type: int = CursorType.NON_TAILABLE,
        sort: Keys | None = None,
        allow_partial_results: bool = False,
        oplog_replay: bool = False,
        batch_size: int = 0,
        collation: Any = None,
        hint: Keys | None = None,
        max_scan: int | None = None,
        max_time_ms: int | None = None,
        max: Keys | None = None,
        min: Keys | None = None,
        return_key: bool | None = None,
        show_record_id: bool | None = None,
        snapshot: bool | None = None,
        comment: Any = None,
        session: Session = None,
        allow_disk_use: bool | None = None,
        let: Fields | None = None,
    ) -> None:
        super().__init__(collection.codec_options, session)
        if filter is not None:
            validate_is_mapping("filter", filter)
        self.collection = collection
        self._is_empty = False  # A slice of no documents, which no limit can express.
        self._fields = given(
            filter=filter,
            limit=0,
            projection=projection or None,
            sort=sort,
            collation=collation,
            hint=hint,
            maxScan=max_scan,
            maxTimeMS=max_time_ms,
            max=max,
            min=min,
            returnKey=return_key,
            showRecordId=show_record_id,
            comment=comment,
            allowDiskUse=allow_disk_use,
            let=let,
        )
        if (skip, limit, batch_size, cursor_type) != (0, 0, 0, 0):
            self.skip(skip).limit(limit).batch_size(batch_size).add_option(cursor_type)

    def _set(self, name: str, value: Any) -> "Cursor":
        if self._stream is not None:
            raise InvalidOperation(f"cannot set {name} on a cursor that has been read: rewind() it first")
        self._fields[name] = value
        return self

    def _open(self) -> ResultStream:
        collection, fields = self.collection, self._fields
        if self._is_empty:
            return ResultStream(collection._namespace, ())
        if self.session is None and fields.keys() <= {"filter", "limit"}:
            return ResultStream(
                collection._namespace, collection._find_plainly(fields.get("filter", {}), fields["limit"])
            )
        return collection._open_cursor("find", self.session, **fields)

    def _peek(self, limit: int | None = None) -> Iterable[Any]:
        if self._stream is not None or self._is_closed:
            return super()._peek(limit)
        twin = self.clone()  # Reading a copy leaves this cursor free to be refined.
        if limit is not None and not self._is_empty:
            twin.limit(min(self._fields["limit"] or limit, limit))
        return list(twin)

    def _documents(self) -> Found:
        if self._stream is not None or self._is_closed:
            return super()._documents()
        return Found(lambda: self.clone()._read_chunks(), self._codec_options, self._stored_table)

    def _read_chunks(self) -> Iterator[bytes]:
        with closing(self._open()) as stream:
            while chunk := stream.batch(LATER_BATCHES):
                yield chunk

    def _stored_table(self) -> "Table | None":
        """The cursor's documents as a table made from stored columns, or None if they cannot give it."""
        is_plain = self.session is None and self._fields.keys() <= {"filter", "projection", "limit"}
        if self._is_empty or not is_plain:
            return None
        collection = self.collection
        query = find_query(collection._prepare("find", None, self._fields))
        return stored_table(collection._store, collection._namespace, query)

    def limit(self, limit: int) -> "Cursor":
        """Give at most this many documents. 0 means no limit."""
        if not isinstance(limit, int):
            raise TypeError(f"limit must be an integer, not {limit!r}")
        self._is_empty = False
        return self._set("limit", abs(limit))

    def skip(self, skip: int) -> "Cursor":
        """Leave out this many documents at the start."""
        return self._set("skip", checked_count("skip", skip))

    def sort(self, key_or_list: Keys, direction: Any = None) -> "Cursor":
        """Order by a field and a direction (1 or -1), or by a list or a mapping of them."""
        keys: Any = key_or_list if direction is None else [(key_or_list, direction)]
        return self._set("sort", {} if keys == {} else key_document(keys))

    def hint(self, index: Keys | None) -> "Cursor":
        """Use the index with this name or these keys."""
        return self._set("hint", index)

    def where(self, code: str | Code) -> "Cursor":
        """Also require that this JavaScript is true of the document, which is `this`."""
        return self._set("filter", {**self._fields.get("filter", {}), "$where": Code(code)})

    def collation(self, collation: Any) -> "Cursor":
        """Compare text by this collation."""
        return self._set("collation", collation)

    def comment(self, comment: Any) -> "Cursor":
        """Label the query. It changes no answer."""
        return self._set("comment", comment)

    def allow_disk_use(self, allow_disk_use: bool) -> "Cursor":
        """It changes no answer, since a sort has no memory limit to lift."""
        return self._set("allowDiskUse", validate_boolean("allow_disk_use", allow_disk_use))

    def max_time_ms(self, max_time_ms: int | None) -> "Cursor":
        """Raise `ExecutionTimeout` if the query takes longer than this."""
        return self._set("maxTimeMS", max_time_ms and checked_count("max_time_ms", max_time_ms))

    maxTimeMS = max_time_ms

    def max_await_time_ms(self, max_await_time_ms: int | None) -> "Cursor":
        """As in PyMongo, it has no effect on a cursor that is not tailable."""
        return self

    def max_scan(self, max_scan: int | None) -> "Cursor":
        """MongoDB has removed it, so reading then fails."""
        return self._set("maxScan", max_scan)

    def max(self, spec: Keys) -> "Cursor":
        """Not supported: reading then fails. Use `$lt` in the filter."""
        return self._set("max", spec)

    def min(self, spec: Keys) -> "Cursor":
        """Not supported: reading then fails. Use `$gte` in the filter."""
        return self._set("min", spec)

    def add_option(self, mask: int) -> "Cursor":
        """Apart from tailing, the flags are about networks and time-outs, which this cursor does not have."""
        if checked_count("a cursor option", mask) & CursorType.TAILABLE:
            raise unsupported("tailable cursors")
        return self

    def remove_option(self, mask: int) -> "Cursor":
        """It has no effect, since `add_option` keeps no flag."""
        checked_count("a cursor option", mask)
        return self

    def rewind(self) -> "Cursor":
        """Start again. The next read sees the collection as it is then."""
        self.close()
        self._buffer.clear()
        self._stream, self._is_closed, self.retrieved = None, False, 0
        return self

    def clone(self) -> "Cursor":
        """The same query, not yet read."""
        twin = Cursor(self.collection, session=self.session, batch_size=self._batch_size)
        twin._fields, twin._is_empty, twin._is_raw = _copied(self._fields), self._is_empty, self._is_raw
        return twin

    __copy__ = clone

    def __deepcopy__(self, memo: Any) -> "Cursor":
        return self.clone()

    def __getitem__(self, index: int | slice) -> Any:
        """A slice replaces the cursor's skip and limit. A number gives that document."""
        if isinstance(index, int):
            if index < 0:
                raise IndexError("a cursor takes no negative index")
            for document in self.clone().skip(self._fields.get("skip", 0) + index).limit(1):
                return document
            raise IndexError(f"the cursor has no document at {index}")
        if not isinstance(index, slice):
            raise TypeError(f"a cursor takes an integer or a slice, not {index!r}")
        start = index.start or 0
        if index.step is not None or start < 0 or (index.stop is not None and index.stop < start):
            raise IndexError("a cursor's slice runs forward from 0 or more, with no step")
        self.skip(start).limit(0 if index.stop is None else index.stop - start)
        self._is_empty = index.stop == start
        return self

    def _chosen(self, *names: str) -> Document:
        """The cursor's options that `count` and `distinct` also take, and those in `names`."""
        return given(
            **{name: self._fields.get(name) or None for name in ("hint", "collation", "maxTimeMS", *names)}
        )

    def distinct(self, key: str) -> list[Any]:
        """The different values of the field `key` among the filter's matches."""
        return self.collection.distinct(key, self._fields.get("filter"), self.session, **self._chosen())

    def count(self, with_limit_and_skip: bool = False) -> int:
        """As in the shell, skip and limit count only when asked to."""
        if with_limit_and_skip and self._is_empty:
            return 0
        options = self._chosen("let", "skip", "limit") if with_limit_and_skip else self._chosen("let")
        return self.collection.count_documents(self._fields.get("filter", {}), self.session, **options)

    def size(self) -> int:
        """The number of matches, after skip and limit."""
        return self.count(True)

    def explain(self, verbosity: str = "allPlansExecution") -> Any:
        """How the query runs: its index, if any, and how much it reads."""
        find = {"find": self.collection.name, **given(**self._fields)}
        options = self._codec_options
        return self.collection.database.command("explain", find, codec_options=options, verbosity=verbosity)


def _copied(value: Any) -> Any:
    """Containers are copied, so that a clone does not follow later changes to a filter."""
    if isinstance(value, Mapping):
        return {name: _copied(field) for name, field in value.items()}
    return [_copied(element) for element in value] if isinstance(value, list) else value
