"""The columnar engine against SQL, pandas, the plain loop and the row engine."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bson

from benchmarks.harness import (
    HITS,
    Timing,
    best_of,
    check_same_rows,
    collection_of,
    daily_map,
    daily_reduce,
    heading,
    hit_chunks,
    plain_loop,
    report_cost,
    report_speedup,
)
from docstore import emit, increment_counter

DAILY_SQL = """
    SELECT resource, year(date), month(date), day(date), count(*) FROM hits GROUP BY ALL ORDER BY ALL
"""

FIRST_RUN = """
import sys, time, docstore
from benchmarks.harness import daily_map, daily_reduce
hits = docstore.connect(sys.argv[1]).hits
start = time.perf_counter()
result = hits.mapReduce(daily_map, daily_reduce, engine=sys.argv[2])
print(time.perf_counter() - start, result.plan.engine, len(result))
"""


def weighted_map(this: Any) -> None:
    weight = 5 if this.resource == "/" and this.date.hour == 4 else 1
    emit({"resource": this.resource, "day": this.date.date()}, {"count": weight})


def traffic_map(this: Any) -> None:
    errors = 1 if this.status >= 400 else 0
    emit({"status": this.status, "hour": this.date.hour}, {"bytes": this.bytes, "errors": errors})


def mean_map(this: Any) -> None:
    emit(this.resource, {"sum": this.bytes, "count": 1})


def words_map(this: Any) -> None:
    for word in this.resource.split("/"):
        emit(word, {"count": 1})


def sum_fields(key: Any, values: list[Any]) -> Any:
    return {name: sum(value[name] for value in values) for name in values[0]}


def as_rows(groups: Any) -> list[dict[str, Any]]:
    return [
        {"_id": {"resource": resource, "year": year, "month": month, "day": day}, "value": {"count": count}}
        for resource, year, month, day, count in groups
    ]


def time_peers(chunks: list[bytes]) -> tuple[Timing, Timing]:
    """DuckDB and pandas, each with the data already in its own table."""
    import duckdb
    import pandas

    pairs = [(hit["resource"], hit["date"]) for chunk in chunks for hit in bson.decode_all(chunk)]
    frame = pandas.DataFrame(pairs, columns=["resource", "date"])
    del pairs
    connection = duckdb.connect()
    connection.register("frame", frame)
    connection.execute("CREATE TABLE hits AS SELECT * FROM frame")

    def with_pandas() -> list[dict[str, Any]]:
        date = frame["date"].dt
        sizes = frame.groupby([frame["resource"], date.year, date.month, date.day]).size()
        levels = [sizes.index.get_level_values(level).tolist() for level in range(4)]
        return as_rows(zip(*levels, sizes.tolist(), strict=True))

    return best_of(lambda: as_rows(connection.execute(DAILY_SQL).fetchall()), 9), best_of(with_pandas, 9)


def first_run(path: Path, engine: str) -> Timing:
    """In a new process, on a new copy of a store that has no columns yet, so that all start-up counts."""
    command, runs = [sys.executable, "-c", FIRST_RUN, str(copy := path.with_name("copy.db")), engine], []
    for _ in range(3):
        shutil.copy(path, copy)
        runs.append(subprocess.check_output(command, text=True).split())
    return Timing(min(float(run[0]) for run in runs), runs[0][1:])


def counting_map(this: Any) -> None:
    increment_counter("errors" if this.status >= 400 else "others")
    daily_map(this)


def time_options(hits: Any) -> None:
    heading("Columns: daily hits with an option, cached, time against the job without it")
    plain = best_of(lambda: hits.mapReduce(daily_map, daily_reduce).results, 5)
    whole_jobs: dict[str, dict[str, Any]] = {
        "sort": {"map": daily_map, "sort": {"resource": 1}},
        "increment_counter": {"map": counting_map},
    }
    for name, job in whole_jobs.items():
        timing = best_of(lambda: hits.mapReduce(reduce=daily_reduce, **job).results, 5)  # noqa: B023
        check_same_rows(timing.result, plain.result)
        report_cost(name, timing, plain, at_most=4)
    sample = best_of(lambda: hits.mapReduce(daily_map, daily_reduce, query={"$sampleRate": 0.01}).results, 5)
    report_cost("a sample of 1%", sample, plain, at_most=1)


def main() -> None:
    heading(f"Columns: daily hits on {HITS:,} documents")
    chunks = hit_chunks()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hits.db")
        hits = collection_of(chunks, path)
        hits.database.client.create_backup(untouched := Path(folder, "untouched.db"))
        cached = best_of(lambda: hits.mapReduce(daily_map, daily_reduce, engine="columns").results, 9)
        sql, frames = time_peers(chunks)
        loop = best_of(lambda: plain_loop(chunks))
        for peer in (sql, frames, loop):
            check_same_rows(cached.result, peer.result)
        report_cost("cached, time against DuckDB's GROUP BY", cached, sql, at_most=2)
        report_speedup("cached, speed against pandas groupby", cached, frames, at_least=1)
        report_speedup("cached, speed against the plain loop", cached, loop, at_least=15)

        first, rows = first_run(untouched, "auto"), first_run(untouched, "rows")
        if first.result[1] != rows.result[1]:
            raise SystemExit("the engines gave different numbers of rows")
        report_cost(f"first run (auto chose {first.result[0]}), time against rows", first, rows, at_most=1)

        time_options(hits)

        heading("Columns: other jobs, cached, speed against the row engine")
        jobs = {"weighted hits": weighted_map, "traffic": traffic_map, "mean": mean_map, "words": words_map}
        for name, map in jobs.items():
            ours, theirs = (
                best_of(lambda: hits.mapReduce(map, sum_fields, engine=engine).results, 2)  # noqa: B023
                for engine in ("columns", "rows")
            )
            check_same_rows(ours.result, theirs.result)
            report_speedup(name, ours, theirs)
        hits.database.client.close()
