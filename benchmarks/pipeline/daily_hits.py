"""Daily hits as a `$group`, against the plain loop."""

from collections.abc import Iterable
from typing import Any

from benchmarks.harness import (
    HITS,
    best_of,
    check_same_rows,
    collection_of,
    heading,
    hit_chunks,
    plain_loop,
    report_speedup,
)

DAY = {"year": {"$year": "$date"}, "month": {"$month": "$date"}, "day": {"$dayOfMonth": "$date"}}
DAILY_HITS = [{"$group": {"_id": {"resource": "$resource", **DAY}, "count": {"$sum": 1}}}]
# A stage that has no plan shows what rows cost.
ON_ROWS = [{"$match": {"$sampleRate": 1}}, *DAILY_HITS]


def as_rows(groups: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"_id": group["_id"], "value": {"count": group["count"]}} for group in groups]


def main() -> None:
    heading(f"The pipeline: daily hits as a $group on {HITS:,} hits")
    chunks = hit_chunks()
    hits, loop = collection_of(chunks), best_of(lambda: plain_loop(chunks))

    def measure(name: str, pipeline: list[dict[str, Any]], repeats: int, at_least: float = 0) -> None:
        timing = best_of(lambda: list(hits.aggregate(pipeline)), repeats)
        check_same_rows(as_rows(timing.result), loop.result)
        report_speedup(f"{name}, times as fast as the plain loop", timing, loop, at_least)

    measure("first run", DAILY_HITS, repeats=1, at_least=1)
    measure("with cached columns", DAILY_HITS, repeats=3, at_least=1)
    measure("on rows", ON_ROWS, repeats=1)
