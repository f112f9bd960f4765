"""A collection's record of the writes that replaced or emptied it wholesale.

Kept totals (`mapreduce/incremental/totals/`) compare it from run to run. Without it, the documents that
`$out` writes back into a source would look like new ones, and be counted twice.
"""

from typing import NamedTuple

from docstore.storage import Table

_TOPIC = _NAME = "rewrites"
_LOAD_TOPICS = ("lineages", "loaded")  # The notes of `transfer/history/`, today's and format 1's.


class Rewrites(NamedTuple):
    outputs: int = 0  # How often a job, `$out` or `$merge` has written to it.
    fresh_starts: int = 0  # How often it was replaced, or emptied in a way that made it forget its loads.
    first_row: int = 0  # The first row number that was given out since it was last replaced or emptied.


def rewrites_of(table: Table) -> Rewrites:
    return Rewrites(**table.notes(_TOPIC).get(_NAME) or {})


def note_merged(table: Table) -> None:
    """Record that a job or `$merge` writes into the collection."""
    before = rewrites_of(table)
    _save(table, before._replace(outputs=before.outputs + 1))


def note_replaced(table: Table) -> None:
    """Record that a job or `$out` replaces all of the collection's documents."""
    before = rewrites_of(table)
    _save(table, Rewrites(before.outputs + 1, before.fresh_starts + 1, table.next_row()))


def note_emptied(table: Table) -> None:
    """After a delete with an empty filter, make the collection forget its loads and its kept totals."""
    before = rewrites_of(table)
    had_loads = any(table.notes(topic).exist() for topic in _LOAD_TOPICS)
    table.forget()
    _save(table, Rewrites(before.outputs, before.fresh_starts + had_loads, table.next_row()))


def _save(table: Table, rewrites: Rewrites) -> None:
    table.notes(_TOPIC).put(_NAME, rewrites._asdict())
