"""`out={"reduce": name}`: each inserted document is folded into the target once, in the order of insertion.

Row numbers rise and are never reused, so a high-water mark for each source says what has been counted.
"""

from array import array
from dataclasses import dataclass, replace

from docstore.crud.write import Writer
from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.driver import run_in_full
from docstore.mapreduce.incremental.overlap import Overtaken
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.output import Publisher
from docstore.mapreduce.sources import CollectionSource
from docstore.mapreduce.spec import Spec
from docstore.storage import Snapshot, Table

_TOPIC = _NAME = "folded"

Marks = dict[str, int]
"""The number of the first row that is not yet counted, by the id of its collection."""


def fold_new_documents(
    spec: Spec, program: Program, source: CollectionSource, publisher: Publisher
) -> Outcome:
    with publisher.store.read() as transaction:
        marks = _read_marks(transaction.table(publisher.target))
    with source.take_snapshot(spec) as snapshot:
        name = str(snapshot.table_id)
        mark = marks.get(name, 0)
        new = snapshot.narrowed(_rows_from(snapshot, mark)) if mark else snapshot
        last_rows = snapshot.numbers(_from(snapshot.segments()[-1].rows, mark)) if new.count else []
        publisher.bookkeeper = _MarkKeeper(marks, {**marks, name: last_rows[-1] + 1} if last_rows else marks)
        publisher.preface = (
            "it read the documents inserted since the last run"
            if mark
            else "it started from the first document"
        )
        return run_in_full(spec, program, replace(source, snapshot=new), publisher)


def _from(rows: range, mark: int) -> range:
    return range(max(rows.start, mark), rows.stop)


def _rows_from(snapshot: Snapshot, mark: int) -> "array[int]":
    rows = array("q")
    for segment in snapshot.segments():
        if unread := _from(segment.rows, mark):
            rows.extend(snapshot.numbers(unread))
    return rows


def _read_marks(target: Table | None) -> Marks:
    if target is None or not target.count:
        return {}
    record = target.notes(_TOPIC).get(_NAME)
    if record is None or target.numbers(range(record["nextRow"], target.next_row())):
        which = "rows" if record is None else "some rows, inserted since its last run,"
        message = (
            f"{target.namespace} holds {which} that incremental=True has no record of, so it cannot tell "
            "which documents they count. Nothing was written. Delete those rows, or give out another name"
        )
        raise failure(Code.IllegalOperation, message, MapReduceError)
    return dict(record["marks"])


@dataclass(frozen=True)
class _MarkKeeper:
    """The marks are a note of the target. Unlike derived data, a note goes only with the target's rows."""

    before: Marks
    after: Marks

    def check(self, writer: Writer) -> None:
        if _read_marks(writer.table) != self.before:
            raise Overtaken

    def record(self, writer: Writer) -> None:
        target = writer.ensure()
        target.notes(_TOPIC).put(_NAME, {"marks": self.after, "nextRow": target.next_row()})
