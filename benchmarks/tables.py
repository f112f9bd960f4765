"""Parquet and Polars frames, out and in, beside DuckDB."""

import tempfile
from pathlib import Path

import duckdb
import polars as pl

import docstore
from benchmarks.files import LOAD, SQL_HITS, check, timed_load
from benchmarks.harness import HITS, best_of, heading, report_cost
from examples.hit_log import write_log

PEER_LOAD = """
import duckdb, sys
with duckdb.connect(sys.argv[2]) as peer:
    peer.execute("SET enable_progress_bar = false")
    print(peer.execute("CREATE TABLE t AS FROM read_parquet(?)", [sys.argv[1]]).fetchone()[0])
"""
# Each is used five times, with another number for {n}.
WIDE_COLUMNS = (
    "(hash(i, {n}) % 10 ** {n})::BIGINT",
    "(hash(i, {n}, 1) % 100000) / 100",
    "'word ' || hash(i, {n}, 2) % (10 ** {n})::BIGINT",
    "TIMESTAMP '2024-03-01' + to_seconds(i * {n})",
    "if(hash(i, {n}, 3) % 4 = 0, NULL, ['tea', 'coffee', 'water'][1 + (hash(i, {n}, 4) % 3)::INT])",
)


def main() -> None:
    heading(f"Tables, {HITS:,} rows")
    with tempfile.TemporaryDirectory() as name:
        hits_out(Path(name))
        wide = write_wide(Path(name, "wide.parquet"), HITS)
        ours, peer = timed_load(LOAD, wide), timed_load(PEER_LOAD, wide)
        check(int(ours.result) == int(peer.result) == HITS)
        report_cost("load of 25 columns of Parquet, whole process, against DuckDB", ours, peer, at_most=5)


def hits_out(folder: Path) -> None:
    log, own_file, peer_file = (
        write_log(folder / "access.log", HITS),
        folder / "a.parquet",
        folder / "b.parquet",
    )
    with docstore.connect(folder / "hits.db") as db, duckdb.connect(folder / "hits.duckdb") as peer:
        db.hits.load(log, progress=False)
        peer.execute(f"CREATE TABLE hits AS {SQL_HITS}", [str(log)])
        peer.execute("CHECKPOINT")
        ours = best_of(lambda: db.hits.export(own_file))
        theirs = best_of(lambda: peer.sql("FROM hits").write_parquet(str(peer_file)))
        check_same(pl.read_parquet(own_file), pl.read_parquet(peer_file))
        report_cost("export of hits to Parquet, time against DuckDB", ours, theirs, at_most=3)
        ours, theirs = best_of(db.hits.to_polars), best_of(lambda: peer.sql("FROM hits").pl())
        check_same(ours.result, theirs.result)
        report_cost("to_polars() of hits, time against DuckDB", ours, theirs, at_most=3)


def check_same(ours: pl.DataFrame, theirs: pl.DataFrame) -> None:
    check(ours.select(theirs.columns).equals(theirs.cast(dict(ours.select(theirs.columns).schema))))


def write_wide(path: Path, rows: int) -> Path:
    columns = [
        f"{sql.format(n=n)} AS c{n}_{kind}" for n in range(1, 6) for kind, sql in enumerate(WIDE_COLUMNS)
    ]
    duckdb.sql(f"SELECT {', '.join(columns)} FROM range({rows}) AS rows(i)").write_parquet(str(path))
    return path
