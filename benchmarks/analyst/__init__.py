"""An analyst's questions about an access log, against the same in DuckDB, with the rows checked equal."""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

import docstore
from benchmarks.analyst import further_jobs, jobs
from benchmarks.analyst.reads import READS
from benchmarks.analyst.stores import comparable, load_both, make_log
from benchmarks.harness import HITS, Timing, best_of, heading, peak_memory, report, report_cost, report_score

OPEN = "import docstore; hits = docstore.connect({!r}).hits\n"
OPEN_PEER = "import duckdb; peer = duckdb.connect({!r}, read_only=True)\n"
DAILY_HITS = """
def daily(this, emit): emit((this.resource, this.date.date()), 1)
rows = hits.mapReduce(daily, lambda key, values: sum(values))
print(len(rows), sum(row["value"] for row in rows))
"""
DAILY_HITS_SQL = """
rows = peer.execute("select resource, date::date, count(*) from h group by all").fetchall()
print(len(rows), sum(row[2] for row in rows))
"""
SUMMARY = "print(len(frame), frame['bytes'].sum(), frame['ip'].nunique(), frame['date'].max())"


def check_same(name: str, ours: Any, theirs: Any) -> None:
    if not theirs or Counter(comparable(list(ours))) != Counter(comparable(theirs)):
        raise SystemExit(f"the rows of {name} differ from DuckDB's")


def two_runs(work: Callable[[], Any]) -> tuple[Timing, Timing]:
    return best_of(work, 1), best_of(work, 1)


def compare_jobs(title: str, hits: Any, peer: Any, questions: list[Any]) -> None:
    heading(f"{title}: second run, time against DuckDB")
    times, pairs, on_rows = [], [], 0
    for name, map, reduce, finalize, sql in questions:
        theirs = two_runs(lambda: [{"_id": k, "value": v} for k, v in peer.execute(sql).fetchall()])  # noqa: B023
        ours = two_runs(partial(hits.mapReduce, map, reduce, **({"finalize": finalize} if finalize else {})))
        check_same(name, ours[1].result, theirs[1].result)
        report_cost(name, ours[1], theirs[1])
        times.append([timing.seconds for timing in (*ours, *theirs)])
        pairs.append((ours[1], theirs[1]))
        on_rows += ours[1].result.plan.engine == "rows"
    first, second, their_first, their_second = (Timing(sum(own), None) for own in zip(*times, strict=True))
    report_cost("in all, first runs", first, their_first)
    report_cost("in all, second runs", second, their_second, at_most=4)
    report_score("score", pairs)
    report("jobs that ran as rows", on_rows, at_most=1)


def compare_reads(hits: Any, peer: Any) -> None:
    heading("Other reads: second run, time against DuckDB")
    for name, read, sql in READS:
        ours, theirs = two_runs(partial(read, hits))[1], two_runs(lambda: peer.execute(sql).fetchall())[1]  # noqa: B023
        check_same(name, *([tuple(map(_unordered, row)) for row in it.result] for it in (ours, theirs)))
        report_cost(name, ours, theirs, at_most=5)


def _unordered(value: Any) -> Any:
    """The two stores read the log's files in different orders."""
    return sorted(value) if isinstance(value, list) else value


def whole_process(code: str) -> Timing:
    return best_of(lambda: subprocess.check_output([sys.executable, "-c", code], text=True))


def compare_processes(ours: Path, theirs: Path) -> None:
    heading("A whole new process on a loaded store: time against DuckDB")
    opening, peer = OPEN.format(str(ours)), OPEN_PEER.format(str(theirs))
    frame = f"{opening}frame = hits.to_pandas()\n{SUMMARY}"
    for name, code, peer_code, target in (
        ("daily hits", opening + DAILY_HITS, peer + DAILY_HITS_SQL, 5),
        ("to_pandas()", frame, f"{peer}frame = peer.table('h').df()\n{SUMMARY}", 3),
    ):
        own, other = whole_process(code), whole_process(peer_code)
        check_same(name, [own.result], [other.result])
        report_cost(name, own, other, at_most=target)
    report("to_pandas(): peak MiB", peak_memory(frame)[0], at_most=1050)


def compare_memory(folder: Path) -> None:
    lines = HITS // 4
    heading(f"Peak memory of a new process on {10 * lines:,} hits, against that on a tenth of them")
    logs, file, peaks = make_log(folder, lines), str(folder / "hits.db"), {}
    for loads in (1, 9):
        with docstore.connect(file) as db:
            for _ in range(loads):
                db.hits.load(logs, again=True)
        for job in ("daily_hits, total", "daily_uniques, union, finalize=size", "bytes_by_day, mean"):
            code = f"{OPEN.format(file)}from benchmarks.analyst.jobs import *\nhits.mapReduce({job})"
            peaks.setdefault(job, []).append(peak_memory(code)[0])
    for job, (small, large) in peaks.items():
        report(job, large / small, detail=f"{large:.0f} MiB against {small:.0f} MiB")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        ours, theirs = load_both(Path(name), make_log(Path(name), HITS))
        compare_processes(ours, theirs)
        with docstore.connect(ours) as db, duckdb.connect(theirs) as peer:
            compare_jobs(f"The analyst's jobs on {HITS:,} hits", db.hits, peer, jobs.JOBS)
            compare_jobs("Further jobs", db.hits, peer, further_jobs.JOBS)
            compare_reads(db.hits, peer)
    with tempfile.TemporaryDirectory() as name:
        compare_memory(Path(name))
