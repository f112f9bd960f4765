"""The history of loads: what it adds to a load, and a nightly load of a log that has grown."""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import docstore
from benchmarks.harness import HITS, Timing, heading, report_cost
from docstore.transfer.history import LoadHistory
from examples.hit_log import write_log

NIGHTLY = "import docstore, sys; print(docstore.connect(sys.argv[1]).hits.load(sys.argv[2]).inserted)"


def main() -> None:
    heading(f"Counting each of {HITS:,} lines once")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = write_log(folder / "all", 2 * HITS + 3000).read_bytes().splitlines(keepends=True)
        with docstore.connect(folder / "parts.db") as db:
            for title, part in (
                ("a first log", lines[:HITS]),
                ("one that overlaps it", lines[HITS - 1000 : 2 * HITS]),
            ):
                (log := folder / f"{len(part)}.log").write_bytes(b"".join(part))
                report_cost(
                    f"CPU of the check against the rest of the load: {title}", *load(db, log), at_most=0.1
                )
        short, long = (
            nightly(folder / str(size), lines[:size], lines[-3000:]) for size in (HITS // 10, HITS)
        )
        report_cost(
            "a new process loads 1,000 more lines, against a tenth of the log", long, short, at_most=2
        )


def load(db: Any, log: Path) -> tuple[Timing, Timing]:
    """The CPU time that one load spends in the history, and elsewhere."""
    spent = []

    def timed(method: Callable[..., None]) -> Callable[..., None]:
        def run(*arguments: Any) -> None:
            start = time.process_time()
            method(*arguments)
            spent.append(time.process_time() - start)

        return run

    start = time.process_time()
    warnings.simplefilter("ignore", docstore.LoadWarning)  # The overlap is meant.
    with mock.patch.multiple(
        LoadHistory,
        **{name: timed(getattr(LoadHistory, name)) for name in ("__init__", "mark_loaded", "remember")},
    ):
        check_count(db.hits.load(log, workers=1, progress=False).inserted, HITS)
    return Timing(sum(spent), None), Timing(time.process_time() - start - sum(spent), None)


def nightly(folder: Path, loaded: list[bytes], later: list[bytes]) -> Timing:
    folder.mkdir()
    (log := folder / "access.log").write_bytes(b"".join(loaded))
    with docstore.connect(folder / "hits.db") as db:
        db.hits.load(log, progress=False)
    times = []
    for night in range(0, len(later), 1000):
        with log.open("ab") as file:
            file.writelines(later[night : night + 1000])
        start = time.perf_counter()
        check_count(
            int(subprocess.check_output([sys.executable, "-c", NIGHTLY, folder / "hits.db", log])), 1000
        )
        times.append(time.perf_counter() - start)
    return Timing(min(times), None)


def check_count(inserted: int, expected: int) -> None:
    if inserted != expected:
        raise SystemExit(f"the load inserted {inserted:,} hits, not {expected:,}")
