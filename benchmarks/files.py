"""From a log to a store or an answer, as a whole new process, beside DuckDB cutting the lines at spaces."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import docstore
from benchmarks.harness import HITS, Timing, best_of, heading, peak_memory, report, report_cost
from examples.hit_log import write_log

SQL_HITS = """
    SELECT ip, nullif("user", '-') AS "user", strptime(time, '[%d/%b/%Y:%H:%M:%S') AS date,
        split_part(request, ' ', 1) AS method, split_part(split_part(request, ' ', 2), '?', 1) AS resource,
        nullif(split_part(split_part(request, ' ', 2), '?', 2), '') AS query,
        split_part(request, ' ', 3) AS protocol, status::INT AS status,
        coalesce(try_cast(bytes AS BIGINT), 0) AS bytes, nullif(referrer, '-') AS referrer, agent
    FROM read_csv(?, delim=' ', quote='"', header=false, all_varchar=true,
        names=['ip', 'ident', 'user', 'time', 'zone', 'request', 'status', 'bytes', 'referrer', 'agent'])
"""
SQL_DAILY = "SELECT resource, year(date), month(date), day(date), count(*) FROM ({}) GROUP BY ALL"
PEER_LOAD = f"""
import duckdb, sys
with duckdb.connect(sys.argv[2]) as peer:
    print(peer.execute({"CREATE TABLE hits AS" + SQL_HITS!r}, [sys.argv[1]]).fetchone()[0])
"""
PEER_DAILY = f"""
import duckdb, json, sys
print(json.dumps(duckdb.execute({SQL_DAILY.format(SQL_HITS)!r}, [sys.argv[1]]).fetchall()))
"""
LOAD = """
import docstore, sys
with docstore.connect(sys.argv[2]) as db:
    print(db.hits.load(sys.argv[1], log_format=sys.argv[3] or None).inserted)
"""
JOB = """
from docstore import emit

def map(this):
    day = this.date
    emit({"resource": this.resource, "year": day.year, "month": day.month, "day": day.day}, {"count": 1})

def reduce(key, values):
    return {"count": sum(value["count"] for value in values)}
"""
DAILY = f"""{JOB}
import docstore, json, sys
rows = docstore.files(sys.argv[1]).mapReduce(map, reduce)
print(json.dumps([[*row["_id"].values(), row["value"]["count"]] for row in rows]))
"""
CUSTOM = (
    '$remote_addr - $remote_user [$time_local] "$host" "$request" $status $body_bytes_sent'
    ' "$http_referer" "$http_user_agent" $request_time'
)


def main() -> None:
    heading(f"A log of {HITS:,} lines, whole process")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log = write_log(folder / "access.log", HITS)
        peer = timed(PEER_DAILY, log)
        expected = sorted(json.loads(peer.result))

        ours = timed(DAILY, log)
        check(sorted(json.loads(ours.result)) == expected)
        report_cost("daily hits with docstore.files, time against DuckDB", ours, peer, at_most=3)
        (folder / "job.py").write_text(JOB)
        ours = best_of(lambda: run("-m", "docstore", "map-reduce", folder / "job.py", log))
        rows = map(json.loads, ours.result.splitlines())
        check(sorted([*row["_id"].values(), row["value"]["count"]] for row in rows) == expected)
        report_cost("  and with docstore map-reduce", ours, peer, at_most=3)

        ours, peer = timed_load(LOAD, log), timed_load(PEER_LOAD, log)
        check(int(ours.result) == int(peer.result) == HITS)
        report_cost("load into a file with its columns, time against DuckDB", ours, peer, at_most=2.5)
        custom = timed_load(LOAD, with_host_and_time(log, folder / "custom.log"), CUSTOM)
        check(int(custom.result) == HITS and stored_daily_hits(folder / "stores" / "hits.db") == expected)
        report_cost("load of a custom layout, time against combined", custom, ours, at_most=1.3)

        larger = ten_times(log, folder / "larger.log")
        for measure, code in ("load", LOAD), ("daily hits", DAILY):
            small, large = (memory(code, path) for path in (log, larger))
            detail = f"{large:.0f} MiB against {small:.0f} MiB"
            report(
                f"peak memory of {measure}, at ten times the lines", large / small, at_most=1.5, detail=detail
            )


def run(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def timed(code: str, log: Path) -> Timing:
    return best_of(lambda: run("-c", code, log))


def new_store(log: Path) -> Path:
    folder = log.with_name("stores")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder / "hits.db"


def timed_load(code: str, log: Path, log_format: str = "") -> Timing:
    timings = []
    for _ in range(3):
        store = new_store(log)
        timings.append(best_of(lambda: run("-c", code, log, store, log_format), repeats=1))  # noqa: B023
    return min(timings)


def memory(code: str, log: Path) -> float:
    arguments = ["", str(log), str(new_store(log)), ""]
    return peak_memory(f"import io, sys; sys.argv, sys.stdout = {arguments!r}, io.StringIO()\n{code}")[0]


def stored_daily_hits(store: Path) -> list[list[object]]:
    job: dict[str, object] = {}
    exec(JOB, job)
    with docstore.connect(store) as db:
        rows = db.hits.mapReduce(job["map"], job["reduce"])
        return sorted([*row["_id"].values(), row["value"]["count"]] for row in rows)


def with_host_and_time(log: Path, path: Path) -> Path:
    with open(log) as lines, open(path, "w") as custom:
        for number, line in enumerate(lines):
            custom.write(line[:-1].replace("] ", '] "shop.example" ', 1) + f" 0.{number % 997:03}\n")
    return path


def ten_times(log: Path, path: Path) -> Path:
    with open(path, "wb") as larger:
        for _ in range(10):
            with open(log, "rb") as part:
                shutil.copyfileobj(part, larger)
    return path


def check(is_right: bool) -> None:
    if not is_right:
        raise SystemExit("the result differs from the peer's")
