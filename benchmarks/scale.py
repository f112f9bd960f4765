"""Jobs past memory, straight on files, and on Dask."""

import tempfile
import time
from pathlib import Path

import dask.bag
from distributed import Client, LocalCluster, wait

import docstore
from benchmarks import peers
from benchmarks.harness import (
    HITS,
    best_of,
    check_same_rows,
    daily_map,
    daily_reduce,
    heading,
    peak_memory,
    report,
    report_speedup,
)
from examples.hit_log import write_log


def many_keys(folder: Path) -> None:
    keys = 5 * HITS
    heading(f"Scale: {keys:,} distinct keys, from a file store into a collection")
    with docstore.connect(folder / "keys.db") as db:
        for start in range(0, keys, 100_000):
            db.visits.insert_many({"visitor": f"v{n * 7919 % keys}"} for n in range(start, start + 100_000))
    memory, output = peak_memory(
        f"import docstore; visits = docstore.connect({str(folder / 'keys.db')!r}).visits;"
        "result = visits.mapReduce(lambda this: emit(this.visitor, {'count': 1}),"
        " lambda key, values: {'count': sum(value['count'] for value in values)}, out='visitors');"
        "print(len(result), result.timeMillis)"
    )
    rows, milliseconds = map(int, output.split())
    if rows != keys:
        raise SystemExit(f"{rows} rows for {keys} keys")
    report("peak MiB, all processes", memory, at_most=1024, detail=f"in {milliseconds / 1000:.0f} s")


def scheduler_seconds(client: Client, tasks: int) -> float:
    """For each task. A local cluster's scheduler and client run in this process."""
    start = time.process_time()
    wait(client.map(abs, range(tasks)))
    return (time.process_time() - start) / tasks


def on_files(folder: Path) -> None:
    heading(f"Scale: daily hits straight on a log of {HITS:,} lines (times as fast)")
    log = write_log(folder / "access.log", HITS)
    ours = best_of(lambda: docstore.files(log).mapReduce(daily_map, daily_reduce))
    mrjob = best_of(lambda: peers.with_mrjob(log), repeats=1)
    check_same_rows(ours.result, mrjob.result)
    report_speedup("against mrjob's local runner", ours, mrjob, 3)

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": folder}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        ours = best_of(lambda: docstore.files(log).mapReduce(daily_map, daily_reduce, executor=client))
        foldby = best_of(
            lambda: peers.with_foldby(dask.bag.read_text(log, blocksize=2**24), peers.day_of_line)
        )
        scheduling = scheduler_seconds(client, tasks=5_000)
    check_same_rows(ours.result, foldby.result)
    report_speedup("on two Dask workers, against dask.bag foldby there", ours, foldby, 1)
    shuffled = ours.result.plan["shuffledBytes"]
    report("bytes shuffled for each line", shuffled / HITS, detail=f"of {log.stat().st_size / HITS:.0f} read")
    report("milliseconds of the scheduler's CPU for each task", 1000 * scheduling)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        many_keys(Path(folder))
        on_files(Path(folder))
