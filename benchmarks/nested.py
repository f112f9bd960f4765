"""Nested JSON Lines beside DuckDB: a load, a job straight on the file, and the first jobs after the load."""

import json
import tempfile
from pathlib import Path
from typing import Any

import duckdb

import docstore
from benchmarks.events import caddy_hit, shop_event, write_records
from benchmarks.files import LOAD, check, timed, timed_load
from benchmarks.harness import HITS, Timing, best_of, heading, report_cost, report_score
from docstore import emit

LINES = HITS // 2  # Of each of the two files.
PEER_LOAD = """
import duckdb, sys
with duckdb.connect(sys.argv[2]) as peer:
    peer.execute("SET enable_progress_bar = false")
    print(peer.execute("CREATE TABLE t AS FROM read_json(?)", [sys.argv[1]]).fetchone()[0])
"""
ON_FILE = """
import docstore, json, sys
map = lambda this: docstore.emit({key}, {value})
rows = docstore.files(sys.argv[1]).mapReduce(map, lambda key, values: sum(values))
print(json.dumps([[row["_id"], row["value"]] for row in rows]))
"""
PEER_ON_FILE = """
import duckdb, json, sys
duckdb.execute("SET enable_progress_bar = false")
query = "SELECT {key}, sum({value}) FROM read_json(?) this GROUP BY 1 ORDER BY 1"
print(json.dumps(duckdb.execute(query, [sys.argv[1]]).fetchall()))
"""


def referrers(this: Any) -> None:
    for referrer in this.request.headers.get("Referer", []):
        emit(referrer.split("/")[2], 1)


def tls_versions(this: Any) -> None:
    if tls := this.request.get("tls"):
        emit(tls["version"], 1)


def units_sold(this: Any) -> None:
    if this.type == "purchase":
        for item in this["items"]:
            emit(item["sku"], item["qty"])


def units_by_plan(this: Any) -> None:
    emit(this.user.plan, sum(item.qty for item in this.get("items", [])))


def campaigns(this: Any) -> None:
    if "campaign" in this.context:
        emit(this.context.campaign.id, 1)


def tags(this: Any) -> None:
    for tag in this.tags:
        emit(tag, 1)


def grouped(key: Any, value: Any, *before: Any) -> list[Any]:
    return [*before, {"$group": {"_id": key, "value": {"$sum": value}}}]


# A map or a pipeline, and the SQL's SELECT list and source.
CADDY_JOBS = {
    "bytes by host": (lambda this: emit(this.request.host, this.size), "request.host, sum(size) FROM t"),
    "agents": (
        lambda this: emit(this.request.headers["User-Agent"][0], 1),
        'request.headers."User-Agent"[1], count(*) FROM t',
    ),
    "referrers": (
        referrers,
        "split_part(it, '/', 3), count(*) FROM (SELECT unnest(request.headers.Referer) it FROM t)",
    ),
    "TLS versions": (tls_versions, "request.tls.version, count(*) FROM t WHERE request.tls IS NOT NULL"),
    "errors by client, a pipeline": (
        grouped("$request.remote_ip", 1, {"$match": {"status": {"$gte": 400}}}),
        "request.remote_ip, count(*) FROM t WHERE status >= 400",
    ),
    "content types, a pipeline": (
        grouped({"$first": "$resp_headers.Content-Type"}, "$size"),
        'resp_headers."Content-Type"[1], sum(size) FROM t',
    ),
}
UNITS_SOLD = "it.sku, sum(it.qty) FROM (SELECT unnest(items) it FROM t WHERE type = 'purchase')"
EVENT_JOBS = {
    "pages": (lambda this: emit(this.context.page.path, 1), "context.page.path, count(*) FROM t"),
    "units sold": (units_sold, UNITS_SOLD),
    "units by plan": (units_by_plan, '"user".plan, sum(list_sum([it.qty FOR it IN items])) FROM t'),
    "campaigns": (campaigns, "context.campaign.id, count(*) FROM t WHERE context.campaign IS NOT NULL"),
    "tags": (tags, "it, count(*) FROM (SELECT unnest(tags) it FROM t)"),
    "devices, a pipeline": (grouped("$context.device.os", 1), "context.device.os, count(*) FROM t"),
    "units sold, a pipeline": (
        grouped("$items.sku", "$items.qty", {"$match": {"type": "purchase"}}, {"$unwind": "$items"}),
        UNITS_SOLD,
    ),
}
FILES = {
    "caddy.log": (caddy_hit, {"key": "this.request.host", "value": "this.size"}, CADDY_JOBS),
    "events.jsonl": (shop_event, {"key": "this.context.device.os", "value": "this.user.id"}, EVENT_JOBS),
}


def main() -> None:
    pairs = []
    for name, (make, fields, jobs) in FILES.items():
        heading(f"Nested JSON Lines, {LINES:,} lines of {name}")
        with tempfile.TemporaryDirectory() as folder:
            path = write_records(Path(folder, name), make, LINES)
            ours, peer = timed(ON_FILE.format(**fields), path), timed(PEER_ON_FILE.format(**fields), path)
            check(json.loads(ours.result) == json.loads(peer.result))
            report_cost("a job on the file, whole process, time against DuckDB", ours, peer, at_most=8)
            peer = timed_load(PEER_LOAD, path)
            peer_store = (path.with_name("stores") / "hits.db").rename(path.with_name("peer.duckdb"))
            ours = timed_load(LOAD, path)
            check(int(ours.result) == int(peer.result) == LINES)
            report_cost("load, whole process, time against DuckDB", ours, peer, at_most=8)
            pairs += first_jobs(path.with_name("stores") / "hits.db", peer_store, jobs)
    report_score("first jobs on nested fields, score", pairs, at_most=6)


def first_jobs(store: Path, peer_store: Path, jobs: dict[str, Any]) -> list[tuple[Timing, Timing]]:
    """Our time and the peer's for the first run of each job."""
    pairs = []
    with docstore.connect(store) as db, duckdb.connect(peer_store) as peer:

        def run(job: Any) -> dict[Any, Any]:
            is_map = callable(job)
            rows = db.hits.mapReduce(job, lambda key, all: sum(all)) if is_map else db.hits.aggregate(job)
            return {row["_id"]: row["value"] for row in rows}

        for name, (job, sql) in jobs.items():
            theirs = best_of(lambda: dict(peer.execute(f"SELECT {sql} GROUP BY 1").fetchall()), 1)  # noqa: B023
            ours = best_of(lambda: run(job), 1)  # noqa: B023
            check(ours.result == theirs.result)
            report_cost(f"  {name}", ours, theirs)
            pairs.append((ours, theirs))
    return pairs
