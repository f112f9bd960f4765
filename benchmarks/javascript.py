"""mapReduce in JavaScript, against DuckDB, the Python job, the plain loop and mongomock.

mongomock's map_reduce needs PyMongo 3.13, PyExecJS and Node.js, so it runs in an environment of its own:

    python -m venv peer && peer/bin/pip install mongomock pymongo==3.13 PyExecJS setuptools
    MONGOMOCK_PYTHON=peer/bin/python python -m benchmarks javascript
"""

import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

import docstore
from benchmarks.analyst import check_same, javascript_jobs, two_runs
from benchmarks.analyst.stores import load_both, make_log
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
    report,
    report_cost,
    report_score,
    report_speedup,
)

MAP = """function () {
  var date = this.date;
  emit({resource: this.resource, year: date.getFullYear(), month: date.getMonth() + 1, day: date.getDate()},
       {count: 1});
}"""

# mongomock needs a string key, and hands dates to JavaScript as {$date: milliseconds}.
STRING_KEY_MAP = """function () {
  var date = new Date(this.date.$date || this.date);
  emit(this.resource + " " + date.toISOString().slice(0, 10), {count: 1});
}"""

REDUCE = """function (key, values) {
  var count = 0;
  values.forEach(function (value) { count += value.count; });
  return {count: count};
}"""

PEER = """
import json, sys, time
import bson, mongomock

map, reduce, repeats = sys.argv[1:]
hits = mongomock.MongoClient().db.hits
hits.insert_many(bson.decode_all(sys.stdin.buffer.read()))
times = []
for _ in range(int(repeats)):
    start = time.perf_counter()
    rows = hits.inline_map_reduce(bson.Code(map), bson.Code(reduce))
    times.append(time.perf_counter() - start)
print(json.dumps([min(times), rows]))
"""


def against_mongomock(python: str, measure: str, count: int, repeats: int, at_least: float) -> None:
    chunks = hit_chunks(count)
    command = [python, "-c", PEER, STRING_KEY_MAP, REDUCE, str(repeats)]
    printed = subprocess.run(command, input=b"".join(chunks), stdout=subprocess.PIPE, check=True).stdout
    peer = Timing(*json.loads(printed))
    hits = collection_of(chunks)
    ours = best_of(lambda: hits.mapReduce(STRING_KEY_MAP, REDUCE).results, repeats)
    check_same_rows(ours.result, peer.result)
    report_speedup(measure, ours, peer, at_least)


def daily_hits() -> None:
    chunks = hit_chunks()
    hits = collection_of(chunks)
    ours = best_of(lambda: hits.mapReduce(MAP, REDUCE).results, 9)
    python = best_of(lambda: hits.mapReduce(daily_map, daily_reduce).results, 9)
    check_same_rows(ours.result, python.result)
    report_cost(f"daily hits, {HITS:,}, time against the Python job", ours, python, at_most=2)
    peer = best_of(lambda: plain_loop(chunks))
    for workers, at_least in (2, 1.8), (1, 0):
        ours = best_of(partial(hits.mapReduce, MAP, REDUCE, workers=workers, engine="rows"))
        check_same_rows(ours.result, peer.result)
        report_speedup(f"the same on rows, workers={workers}, against the plain loop", ours, peer, at_least)


def against_duckdb(title: str, hits: Any, peer: Any, jobs: list[Any]) -> None:
    heading(f"{title}: second run, time against DuckDB")
    pairs, on_columns = [], 0
    for name, map, reduce, finalize, sql in jobs:
        _, theirs = two_runs(lambda: [{"_id": k, "value": v} for k, v in peer.execute(sql).fetchall()])  # noqa: B023
        _, ours = two_runs(partial(hits.mapReduce, map, reduce, finalize=finalize))
        check_same(name, ours.result, theirs.result)
        report_cost(name, ours, theirs)
        pairs.append((ours, theirs))
        on_columns += ours.result.plan.engine == "columns"
    report_score("score", pairs, at_most=8)
    report(f"jobs of the {len(jobs)} that ran on columns", on_columns, at_least=6)


def main() -> None:
    heading("JavaScript")
    if python := os.environ.get("MONGOMOCK_PYTHON"):
        against_mongomock(python, "daily hits, 30,000, against mongomock", 30_000, repeats=3, at_least=20)
        against_mongomock(python, "a job on 10 documents, against mongomock", 10, repeats=10, at_least=10)
    else:
        print("  mongomock is skipped: set MONGOMOCK_PYTHON (see benchmarks/javascript.py)")
    daily_hits()
    with tempfile.TemporaryDirectory() as name:
        ours, theirs = load_both(Path(name), make_log(Path(name), HITS))
        with docstore.connect(ours) as db, duckdb.connect(theirs) as peer:
            against_duckdb(f"The analyst's JavaScript on {HITS:,} hits", db.hits, peer, javascript_jobs.JOBS)
            against_duckdb("JavaScript in other styles", db.hits, peer, javascript_jobs.FURTHER_JOBS)
