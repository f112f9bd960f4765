"""Pipelines against the same SQL in DuckDB, on second runs, with the rows checked equal."""

import math
import tempfile
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

import duckdb

import docstore
from benchmarks.analyst.stores import load_both, make_log
from benchmarks.events import shop_event, write_records
from benchmarks.harness import HITS, Timing, best_of, heading, peak_memory, report, report_cost, report_score
from benchmarks.pipeline import analyst, daily_hits, events, hits, wide

PAGES = "create table pages as select distinct resource _id, 'team ' || length(resource) % 7 team from h where resource is not null"  # noqa: E501
IN_A_NEW_PROCESS = """
import docstore
from benchmarks.pipeline.analyst import QUESTIONS
list(docstore.connect({!r}).hits.aggregate(next(it for name, it, _ in QUESTIONS if name == {!r})))
"""
SUITES = (
    ("The analyst's pipelines", "hits", analyst.QUESTIONS),
    ("Further pipelines on hits", "hits", hits.QUESTIONS),
    ("Pipelines on wide documents", "wide", wide.QUESTIONS),
    ("Pipelines on nested documents", "events", events.QUESTIONS),
)


def make_stores(folder: Path) -> tuple[Path, Path]:
    ours, theirs = load_both(folder, make_log(folder, HITS))
    lines, table = write_records(folder / "events.jsonl", shop_event, HITS), folder / "wide.parquet"
    with docstore.connect(ours) as db, duckdb.connect(theirs) as peer:
        db.pages.insert_many(
            {"_id": id, "team": team} for id, team in peer.execute(f"{PAGES}; from pages").fetchall()
        )
        peer.execute(f"{wide.TABLE.format(HITS, wide.FILLERS)}; copy w to '{table}'")
        db.wide.load(table)
        peer.execute("create table e as from read_json(?)", [str(lines)])
        db.events.load(lines)
    return ours, theirs


def cells(value: Any) -> Iterator[Any]:
    """The values in a document or a row, at any depth."""
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from cells(part)
    else:
        yield datetime(value.year, value.month, value.day) if type(value) is date else value


def check_same(name: str, ours: list[Any], theirs: list[Any]) -> None:
    def rough(row: list[Any]) -> str:
        return str([f"{it:.6e}" if isinstance(it, int | float) else it for it in row])

    def agree(one: Any, other: Any) -> bool:
        return one == other or (type(one) is float and other is not None and math.isclose(one, other))

    own, other = (list(cells(sorted((list(cells(row)) for row in it), key=rough))) for it in (ours, theirs))
    if not other or len(own) != len(other) or not all(map(agree, own, other)):
        raise SystemExit(f"the rows of {name} differ from DuckDB's")


def second_run(work: Any) -> Timing:
    work()
    return best_of(work, 1)


def compare(collection: Any, peer: Any, questions: list[Any], has_targets: bool) -> None:
    pairs = []
    for name, pipeline, sql in questions:
        theirs = second_run(lambda: peer.execute(sql).fetchall())  # noqa: B023
        ours = second_run(lambda: list(collection.aggregate(pipeline)))  # noqa: B023
        check_same(name, ours.result, theirs.result)
        report_cost(name, ours, theirs, at_most=20 if has_targets else 0)
        pairs.append((ours, theirs))
    report_score("score", pairs, at_most=3)


def compare_memory(folder: Path) -> None:
    heading(f"Peak memory of a new process on {10 * HITS:,} hits, against that on a tenth of them")
    logs, file = make_log(folder, HITS), str(folder / "hits.db")
    peaks: dict[str, list[float]] = {}
    for loads in (1, 9):
        with docstore.connect(file) as db:
            for _ in range(loads):
                db.hits.load(logs, again=True)
        for name in ("daily_hits", "project_then_group", "visitors_by_two_groups", "path_parts"):
            peaks.setdefault(name, []).append(peak_memory(IN_A_NEW_PROCESS.format(file, name))[0])
    for name, (small, large) in peaks.items():
        report(name, large / small, at_most=2, detail=f"{large:.0f} MiB against {small:.0f} MiB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = make_stores(Path(folder))
        with docstore.connect(ours) as db, duckdb.connect(theirs) as peer:
            for title, name, questions in SUITES:
                heading(f"{title}, {HITS:,} documents: second run, time against DuckDB")
                compare(db[name], peer, questions, has_targets=questions is analyst.QUESTIONS)
    with tempfile.TemporaryDirectory() as folder:
        compare_memory(Path(folder))
    daily_hits.main()
