"""A target's record of which documents its totals count.

Row numbers rise and are never reused, so one number for each source, its mark, says how far it has been read.
The record is a note of the target. It outlives a rewrite of the rows, and goes with a drop or an emptying.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from docstore.crud.rewrites import rewrites_of
from docstore.storage import Namespace, Table, Transaction

_TOPIC = _NAME = "folded"


@dataclass(frozen=True)
class Mark:
    """How far one source has been read. A store of format 2 has only `next_row`."""

    next_row: int  # The first row that no run has come to.
    waiting: Sequence[int] = ()  # Earlier rows that are not counted yet, as they came from half a line.
    source: str | None = None  # The source's name. The same name with a new id shows that it was dropped.
    fresh_starts: int = 0  # How often the source had been replaced or emptied. See `crud/rewrites.py`.
    maps: Mapping[str, bytes] = field(default_factory=dict)  # Digests of the map. See `job_digest.py`.
    query: bytes | None = None
    # Whether the target was rewritten, and this source's job has not been resumed since.
    is_stale: bool = False


@dataclass(frozen=True)
class Marks:
    by_source: Mapping[str, Mark] = field(default_factory=dict)  # By the id of the collection.
    # Whether the rows were taken over with resume="now", and so may count sources that have no mark.
    is_taken_over: bool = False
    is_rewritten: bool = False  # Whether something else has written rows since the last run.
    has_no_record: bool = False  # Whether there are rows, and no run has ever recorded a mark.

    def named(self, source: str) -> Mark | None:
        """The mark of the collection that last had this name."""
        return next((mark for mark in self.by_source.values() if mark.source == source), None)


def read_marks(target: Table | None) -> Marks:
    """The target's marks. One that is missing or empty has none, so it starts from the first document."""
    if target is None or not target.count:
        return Marks()
    record = target.notes(_TOPIC).get(_NAME)
    if record is None:
        return Marks(has_no_record=True)
    marks = {id: Mark(it) if isinstance(it, int) else Mark(**it) for id, it in record["marks"].items()}
    has_inserts = bool(target.numbers(range(record["nextRow"], target.next_row())))
    has_outputs = rewrites_of(target).outputs != record.get("outputs", 0)
    return Marks(marks, record.get("isTakenOver", False), has_inserts or has_outputs)


def marks_of_dropped(transaction: Transaction, marks: Marks, name: Namespace) -> dict[str, Mark]:
    """The marks of dropped collections that had this name, or may have: format 2 recorded no names."""
    source = transaction.table(name)
    found = {id: it for id, it in marks.by_source.items() if it.source == str(name) or it.query is None}
    found.pop(str(source and source.id), None)
    for table in map(transaction.table, transaction.namespaces() if found else ()):
        found.pop(str(table and table.id), None)
    return found


def write_marks(target: Table, marks: Marks) -> None:
    """Store the marks. Call this last in the transaction that writes the rows."""
    record = {
        "marks": {id: asdict(mark) for id, mark in marks.by_source.items()},
        "isTakenOver": marks.is_taken_over,
        "nextRow": target.next_row(),
        "outputs": rewrites_of(target).outputs,
    }
    target.notes(_TOPIC).put(_NAME, record)
