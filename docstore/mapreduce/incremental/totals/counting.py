"""One run of kept totals: reduce the documents inserted since the last run onto the target's rows."""

from array import array
from dataclasses import dataclass, replace
from typing import NamedTuple

from docstore.crud.rewrites import Rewrites, rewrites_of
from docstore.crud.write import Writer
from docstore.errors import TotalsWarning, warn
from docstore.mapreduce.driver import run_in_full
from docstore.mapreduce.incremental.overtaken import Overtaken
from docstore.mapreduce.incremental.totals.job_digest import is_same_map, map_digest, query_digest
from docstore.mapreduce.incremental.totals.marks import Mark, Marks, marks_of_dropped, read_marks, write_marks
from docstore.mapreduce.incremental.totals.refusals import find_doubts, refuse_unsettled, require_fold
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.output import Publisher
from docstore.mapreduce.sources import CollectionSource
from docstore.mapreduce.spec import Spec
from docstore.storage import Segment, Snapshot, Table
from docstore.transfer.history.half_lines import waiting_keys


class _SourceState(NamedTuple):
    """The source just before the run takes its snapshot. A missing collection has the defaults."""

    id: int | None = None
    rows: range = range(0)  # The row numbers that it has given out since it was last replaced or emptied.
    rewrites: Rewrites = Rewrites()
    half_lines: frozenset[int] = frozenset()  # The rows whose documents a later load may change.
    segments: tuple[Segment, ...] = ()

    @classmethod
    def of(cls, table: Table | None) -> "_SourceState":
        if table is None:
            return cls()
        rewrites = rewrites_of(table)
        rows = range(max(rewrites.first_row, table.all_rows.start), table.next_row())
        half_lines = frozenset(filter(None, map(table.row_of, waiting_keys(table))))
        return cls(table.id, rows, rewrites, half_lines, tuple(table.segments()))


class _Unread(NamedTuple):
    """The documents that no earlier run has counted."""

    to_count: Snapshot
    waiting: list[int]  # The rows that are left for a later run.
    deleted: int


def count_new_documents(
    spec: Spec, program: Program, source: CollectionSource, publisher: Publisher
) -> Outcome:
    require_fold(spec, program)
    name = str(source.namespace)
    with publisher.store.read() as transaction:
        marks = read_marks(transaction.table(publisher.target))
        state = _SourceState.of(transaction.table(source.namespace))
        dropped = marks_of_dropped(transaction, marks, source.namespace)
    own = marks.by_source.get(str(state.id))
    last = own or marks.named(name) or next(iter(dropped.values()), None)
    mark = Mark(
        state.rows.stop, (), name, state.rewrites.fresh_starts, map_digest(spec.map), query_digest(spec)
    )
    refuse_unsettled(find_doubts(marks, last, mark, own is not None), spec.resume, publisher.target)
    if last and is_same_map(last.maps, mark.maps):
        mark = replace(mark, maps={**last.maps, **mark.maps})

    with source.take_snapshot(spec) as snapshot:
        # A background job took its snapshot earlier, and what is known of half lines may not hold for it.
        if snapshot.table_id != state.id or (
            source.snapshot and tuple(snapshot.segments()) != state.segments
        ):
            raise Overtaken
        if "now" in spec.resume:
            unread, publisher.preface = _Unread(snapshot.narrowed([]), [], 0), "it took the rows as they are"
        else:
            unread = _unread(snapshot, state, own)
            publisher.preface = (
                "it read the documents inserted since the last run"
                if own
                else "it started from the first document"
            )
        after = _with_mark(marks, state.id, replace(mark, waiting=unread.waiting), dropped, spec)
        publisher.bookkeeper = _MarkKeeper(marks, after)
        outcome = run_in_full(spec, program, replace(source, snapshot=unread.to_count), publisher)
    _warn_of_uncounted(unread, name)
    return outcome


def _unread(snapshot: Snapshot, state: _SourceState, last: Mark | None) -> _Unread:
    start, earlier = (last.next_row, last.waiting) if last else (0, ())
    if not (last or state.half_lines) and tuple(snapshot.segments()) == state.segments:
        return _Unread(snapshot, [], max(0, len(state.rows) - snapshot.count))
    rows = array("q", [row for row in earlier if snapshot.numbers(range(row, row + 1))])
    for segment in snapshot.segments():
        if unread := range(max(segment.rows.start, start), min(segment.rows.stop, state.rows.stop)):
            rows.extend(snapshot.numbers(unread))
    deleted = max(0, len(earlier) + state.rows.stop - (start if last else state.rows.start) - len(rows))
    waiting = sorted(state.half_lines.intersection(rows)) if state.half_lines else []
    for row in waiting:
        rows.remove(row)
    return _Unread(snapshot.narrowed(rows), waiting, deleted)


def _with_mark(marks: Marks, id: int | None, mark: Mark, dropped: dict[str, Mark], spec: Spec) -> Marks:
    """The record after this run. `id` is the source's, if that exists."""
    # resume="now" covers only this source, so the marks of the others become stale.
    takes_over = "now" in spec.resume and (marks.is_rewritten or marks.has_no_record)
    after = {key: replace(it, is_stale=it.is_stale or takes_over) for key, it in marks.by_source.items()}
    if id is not None:
        # A collection that had this name and was renamed keeps its mark, in case it is read again.
        after = {
            key: replace(it, source=None) if it.source == mark.source else it
            for key, it in after.items()
            if key not in dropped
        }
        after[str(id)] = mark
    return Marks(after, marks.is_taken_over or takes_over)


@dataclass(frozen=True)
class _MarkKeeper:
    """Writes the marks in the transaction that writes the rows, unless another run has come first."""

    before: Marks
    after: Marks

    def check(self, writer: Writer) -> None:
        if read_marks(writer.table) != self.before:
            raise Overtaken

    def record(self, writer: Writer) -> None:
        write_marks(writer.ensure(), self.after)


def _warn_of_uncounted(unread: _Unread, source: str) -> None:
    if count := unread.deleted:
        documents, they = (f"{count:,} documents were", "they") if count > 1 else ("1 document was", "it")
        advice = (
            "Run the job after each load, and before a TTL index or a retention filter takes its documents"
        )
        warn(f"{documents} deleted from {source} before {they} could be counted. {advice}", TotalsWarning)
    if count := len(unread.waiting):
        lines = f"{count:,} last lines of logs" if count > 1 else "the last line of a log"
        until = "Such a line waits to be counted until a later load finds it whole, or unchanged"
        warn(f"{lines} in {source} had no line end. {until}", TotalsWarning)
