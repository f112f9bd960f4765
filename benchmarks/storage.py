"""A store's size beside DuckDB's, and what packed rows cost to load, change and reach."""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import duckdb

import docstore
from benchmarks.analyst import stores
from benchmarks.events import caddy_hit, shop_event, write_records
from benchmarks.harness import (
    HITS,
    Timing,
    best_of,
    check_same_rows,
    daily_map,
    daily_reduce,
    heading,
    report,
    report_cost,
)
from docstore.storage.packing import PACKING

LOAD = """
import docstore, sys
with docstore.connect(sys.argv[2]) as db:
    print(db.hits.load(sys.argv[1]).inserted)
"""
ONE_DAY = """
import docstore, sys
from datetime import datetime
hits = docstore.connect(sys.argv[1]).hits
day = {"date": {"$gte": datetime(2024, 3, 10), "$lt": datetime(2024, 3, 11)}}
"""
DAY_JOB = (
    "print(list(hits.mapReduce(lambda this: docstore.emit(this.status, 1), lambda k, v: sum(v), query=day)))"
)
DAY_FIND = "print(sum(hit['bytes'] for hit in hits.find(day)))"
QUIET = "set enable_progress_bar = false"
DAYS = 14
MIDDLE = datetime(2024, 3, 10)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        heading(f"The store, {HITS:,} hits")
        logs = stores.make_log(folder, HITS)
        load = compare_sizes(folder, logs)
        compare_writes(folder, load)
        compare_lookups(folder)
        compare_scans(folder)
        compare_one_day(folder)
        heading(f"The store, {HITS:,} lines of nested JSON")
        compare_nested(folder)


def run(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def check(is_right: bool) -> None:
    if not is_right:
        raise SystemExit("the results differ")


def best_after(prepare: Callable[[], object], work: Callable[[], Any]) -> Timing:
    timings = []
    for _ in range(3):
        prepare()
        timings.append(best_of(work, repeats=1))
    return min(timings, key=lambda timing: timing.seconds)


def report_size(measure: str, ours: Path, theirs: Path, at_most: float) -> None:
    own, other = (path.stat().st_size / 2**20 for path in (ours, theirs))
    report(measure, own / other, at_most=at_most, detail=f"{own:.1f} MiB against {other:.1f} MiB")


def compare_sizes(folder: Path, logs: str) -> Timing:
    """Gives the time of the load, as a whole process. `files.py` compares that with DuckDB's."""
    ours, theirs = folder / "hits.db", folder / "hits.duckdb"
    load = best_after(lambda: ours.unlink(missing_ok=True), lambda: run("-c", LOAD, logs, ours))
    with duckdb.connect(theirs) as peer:
        peer.execute(QUIET)
        check(peer.execute(stores.LOAD, [logs]).fetchall() == [(int(load.result),)])
    report_size("the file, with columns and what was loaded, against DuckDB's", ours, theirs, at_most=3)
    return load


def compare_writes(folder: Path, load: Timing) -> None:
    copy = folder / "copy.db"

    def restore() -> None:
        shutil.copy(folder / "hits.db", copy)

    def delete() -> tuple[int, int]:
        with docstore.connect(copy) as db:
            return db.hits.delete_many({"date": {"$lt": MIDDLE}}).deleted_count, db.hits.count_documents({})

    deletion = best_after(restore, delete)
    with duckdb.connect(folder / "hits.duckdb") as peer:
        ((older,),) = peer.execute("select count(*) from h where date < ?", [MIDDLE]).fetchall()
    check(deletion.result == (older, HITS - older))
    report_cost("deleting the older half by date, against the load", deletion, load, at_most=0.2)

    restore()
    with docstore.connect(copy) as db:
        before = list(db.hits.mapReduce(daily_map, daily_reduce))
        job = best_after(
            lambda: db.hits.update_many({"status": 404}, {"$set": {"seen": time.time()}}),
            lambda: db.hits.mapReduce(daily_map, daily_reduce),
        )
        check_same_rows(job.result, before)
    report_cost("a job after an update of another field, against the load", job, load, at_most=0.1)


def compare_lookups(folder: Path) -> None:
    with docstore.connect(folder / "hits.db") as db, docstore.connect(folder / "small.db") as small:
        small.hits.insert_many(db.hits.find().limit(5_000))
        timings = []
        for hits in db.hits, small.hits:
            ids = random.Random(1).choices([hit["_id"] for hit in hits.find({}, {"_id": 1})], k=2_000)
            timings.append(best_of(lambda hits=hits, ids=ids: [hits.find_one(id)["_id"] for id in ids]))
            check(timings[-1].result == ids)
    report_cost("find_one by a random _id, against a small collection", *timings, at_most=10)


def compare_scans(folder: Path) -> None:
    with docstore.connect(folder / "hits.db") as db, docstore.connect(folder / "loose.db") as loose:
        with patch.object(PACKING, "fewest_documents", 10 * HITS):
            loose.hits.insert_many(db.hits.find())
        scans = {
            "a scan": lambda hits: hits.count_documents({"bytes": {"$mod": [7, 0]}}, hint={"$natural": 1}),
            "a job on rows": lambda hits: list(hits.mapReduce(daily_map, daily_reduce, engine="rows")),
        }
        for name, scan in scans.items():
            packed, unpacked = (best_of(partial(scan, hits)) for hits in (db.hits, loose.hits))
            check(packed.result == unpacked.result)
            report_cost(f"{name}, against rows that are not packed", packed, unpacked, at_most=1.1)
    (folder / "loose.db").unlink()


def compare_one_day(folder: Path) -> None:
    """The longer store has the same two weeks, and nine more that repeat them under later dates."""
    longer = folder / "longer.db"
    shutil.copy(folder / "hits.db", longer)
    with docstore.connect(longer) as db, duckdb.connect(folder / "hits.duckdb") as peer:
        peer.execute(QUIET)
        for period in range(1, 10):
            later = f"select * replace (date + interval {DAYS * period} days as date) from h order by date"
            peer.execute(f"copy ({later}) to '{folder / 'later.parquet'}'")
            db.hits.load(folder / "later.parquet", again=True, progress=False)
        check(db.hits.count_documents({}) == 10 * HITS)
    for name, code in ("job", DAY_JOB), ("find", DAY_FIND):
        long, short = (
            best_of(partial(run, "-c", ONE_DAY + code, path)) for path in (longer, folder / "hits.db")
        )
        check(long.result == short.result)
        report_cost(f"one day's {name} in a new process, on ten times the days", long, short, at_most=1.5)
    longer.unlink()


def compare_nested(folder: Path) -> None:
    for name, make in ("caddy.log", caddy_hit), ("events.jsonl", shop_event):
        write_records(folder / name, make, HITS)
        ours, theirs = folder / f"{name}.db", folder / f"{name}.duckdb"
        with docstore.connect(ours) as db, duckdb.connect(theirs) as peer:
            loaded = db.events.load(folder / name, progress=False).inserted
            peer.execute(QUIET)
            query = "create table events as select * from read_json(?, format = 'newline_delimited')"
            check(peer.execute(query, [str(folder / name)]).fetchall() == [(loaded,)])
        report_size(f"the file of {name}, against DuckDB's", ours, theirs, at_most=3.5)
