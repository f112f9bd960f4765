"""`find`, `count` and `distinct` on columns. Each gives None where rows have to answer."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from docstore.columns.threshold import is_worthwhile, require_polars
from docstore.crud.query import Query
from docstore.plans.plan import Declined
from docstore.storage import Snapshot, Store

if TYPE_CHECKING:
    from docstore.columns.scan import Scan

Answer = TypeVar("Answer")

_SCAN_COST = 0.5  # Scanning a document as a row takes this share of the time that a job on rows takes.


def find(store: Store, snapshot: Snapshot, query: Query) -> Iterator[bytes] | None:
    is_selective = query.filter or (query.sort and query.end)
    return on_columns(store, snapshot, query, lambda scan: scan.find()) if is_selective else None


def count(store: Store, snapshot: Snapshot, query: Query) -> int | None:
    is_scan = query.filter and not query.limit
    total = on_columns(store, snapshot, query, lambda scan: scan.count()) if is_scan else None
    return None if total is None else max(0, total - query.skip)


def distinct(store: Store, snapshot: Snapshot, path: str, query: Query) -> list[Any] | None:
    return on_columns(store, snapshot, query, lambda scan: scan.distinct(path))


def on_columns(
    store: Store, snapshot: Snapshot, query: Query, ask: "Callable[[Scan], Answer]", cost: float = _SCAN_COST
) -> Answer | None:
    """None if rows have to answer, or would do so sooner."""
    if not snapshot.is_whole or query.hint or not is_worthwhile(snapshot.count * cost):
        return None
    from docstore.plans.filters import lower_filter

    try:
        filter = lower_filter(query.parsed)
        require_polars()
        from docstore.columns.scan import Scan

        return ask(Scan(store, snapshot, query, filter))
    except Declined:
        return None
