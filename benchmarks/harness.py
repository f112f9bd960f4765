"""Timing and reporting, and the jobs and the plain loop that several benchmarks share."""

import gc
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import bson
import psutil

import docstore
from docstore import emit
from examples.hit_log import hits

HITS = int(os.environ.get("HITS", 1_000_000))


class Timing(NamedTuple):
    seconds: float
    result: Any


def best_of(work: Callable[[], Any], repeats: int = 3) -> Timing:
    """The shortest wall time, since noise only adds."""
    times = []
    for _ in range(repeats):
        result = None
        gc.collect()
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return Timing(min(times), result)


def heading(title: str) -> None:
    print(f"\n{title}", flush=True)


def report(measure: str, value: float, *, at_least: float = 0, at_most: float = 0, detail: str = "") -> None:
    target = f">= {at_least:g}" if at_least else f"<= {at_most:g}" if at_most else ""
    is_met = value >= at_least and (not at_most or value <= at_most)
    verdict = ("met" if is_met else "MISSED") if target else ""
    print(f"  {measure:<62} {value:>8.2f}  {target:<8} {verdict:<6} {detail}", flush=True)


def report_speedup(measure: str, ours: Timing, peer: Timing, at_least: float = 0) -> None:
    report(measure, peer.seconds / ours.seconds, at_least=at_least, detail=_both(ours, peer))


def report_cost(measure: str, ours: Timing, peer: Timing, at_most: float = 0) -> None:
    report(measure, ours.seconds / peer.seconds, at_most=at_most, detail=_both(ours, peer))


def report_score(measure: str, pairs: Iterable[tuple[Timing, Timing]], at_most: float = 0) -> None:
    """Report the geometric mean of our time over the peer's, with 10 ms added to each, as ClickBench does."""
    ratios = [(ours.seconds + 0.01) / (peer.seconds + 0.01) for ours, peer in pairs]
    report(measure, statistics.geometric_mean(ratios), at_most=at_most)


def _both(ours: Timing, peer: Timing) -> str:
    return f"{ours.seconds:.3g} s against {peer.seconds:.3g} s"


def check_same_rows(ours: Iterable[dict[str, Any]], theirs: Iterable[dict[str, Any]]) -> None:
    def by_key(rows: Iterable[dict[str, Any]]) -> dict[Any, Any]:
        return {
            tuple(row["_id"].items()) if isinstance(row["_id"], dict) else row["_id"]: row["value"]
            for row in rows
        }

    expected = by_key(theirs)
    if not expected or by_key(ours) != expected:
        raise SystemExit("the rows differ from the peer's")


def peak_memory(code: str) -> tuple[float, str]:
    """Run code in a new interpreter: the most MiB that it and its workers held together, and its output."""
    process = psutil.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(it.memory_info().rss for it in [process, *process.children(recursive=True)]))
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit("the measured process failed")
    return peak / 2**20, process.stdout.read()


def daily_map(this: Any) -> None:
    date = this["date"]
    emit(
        {"resource": this["resource"], "year": date.year, "month": date.month, "day": date.day}, {"count": 1}
    )


def daily_reduce(key: Any, values: list[Any]) -> Any:
    return {"count": sum(value["count"] for value in values)}


@cache
def hit_chunks(count: int = HITS) -> list[bytes]:
    """The generated hits as stored, with an `_id`, in chunks of BSON."""
    return chunks_of(hits(count))


def chunks_of(documents: Iterable[dict[str, Any]]) -> list[bytes]:
    bodies = [bson.encode({"_id": bson.ObjectId(), **document}) for document in documents]
    return [b"".join(bodies[start : start + 500]) for start in range(0, len(bodies), 500)]


def collection_of(chunks: list[bytes], path: Any = None) -> Any:
    collection = docstore.connect(path).hits
    for start in range(0, len(chunks), 100):
        collection.insert_many(bson.decode_all(b"".join(chunks[start : start + 100])))
    return collection


def plain_loop(
    chunks: list[bytes], map: Any = daily_map, reduce: Any = daily_reduce, compound_keys: bool = True
) -> list[dict[str, Any]]:
    """What a user would write by hand, with the same map and reduce."""
    groups = defaultdict(list)

    def emit_compound(key: Any, value: Any) -> None:
        groups[tuple(key.items())].append(value)

    def emit_simple(key: Any, value: Any) -> None:
        groups[key].append(value)

    map = FunctionType(map.__code__, {"emit": emit_compound if compound_keys else emit_simple})
    for chunk in chunks:
        for document in bson.decode_all(chunk):
            map(document)
    keys = [dict(key) for key in groups] if compound_keys else groups
    return [
        {"_id": key, "value": reduce(key, values)} for key, values in zip(keys, groups.values(), strict=True)
    ]
