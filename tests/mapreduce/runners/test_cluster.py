import os
import signal
import time

import pytest
from distributed import Client, LocalCluster
from pymongo.errors import ExecutionTimeout

import docstore
from docstore import MapReduceError, emit
from examples.hit_log import hits, write_log
from tests import seams


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def collection():
    collection = docstore.connect().hits
    collection.insert_many({"_id": number, **hit} for number, hit in enumerate(hits(4000)))
    return collection


def sizes(this):
    docstore.increment_counter("hits")
    emit({"status": this.status, "day": this.date.date()}, [this.bytes])


def concatenate(key, lists):
    return [item for part in lists for item in part]


PYTHON = sizes, concatenate
JAVASCRIPT = (
    "function () { emit(this.resource, this.bytes) }",
    "function (key, sizes) { return Array.sum(sizes) }",
)


@pytest.mark.parametrize("functions", [PYTHON, JAVASCRIPT], ids=["python", "javascript"])
@pytest.mark.parametrize("source", ["collection", "files"])
def test_the_rows_are_those_of_one_process(executor, collection, functions, source, tmp_path, monkeypatch):
    seams.splits_of(monkeypatch, 30_000)
    input = collection if source == "collection" else docstore.files(write_log(tmp_path / "access.log", 4000))
    expected = input.mapReduce(*functions, workers=1)
    result = input.mapReduce(*functions, executor=executor)
    assert (result.results, result.counters) == (expected.results, expected.counters)
    assert (result.counts.input, result.plan.workers) == (4000, 2)


def test_keys_are_reduced_on_the_workers(executor, collection):
    result = collection.mapReduce(
        *PYTHON, finalize=lambda key, value: os.getpid(), executor=executor, out="pids"
    )
    assert {row["value"] for row in result} <= set(executor.run(os.getpid).values())


def test_a_reduce_that_cannot_take_its_output(executor, collection):
    result = collection.mapReduce(lambda this: emit(0, 1), lambda key, it: len(it), executor=executor)
    assert result.results == [{"_id": 0, "value": 4000}]


@pytest.mark.parametrize("is_pure", [True, False])
def test_combining_stops_at_a_value_that_the_proof_does_not_cover(executor, collection, is_pure):
    def run(odd):
        def pure(this):
            return emit(0, float("nan") if this._id == odd else (this._id + 7) % 4000)

        map = pure if is_pure else lambda this: print(end="") or pure(this)
        result = collection.mapReduce(map, lambda key, it: min(it), executor=executor, batchSize=500)
        return result[0]["value"], result.plan.combine

    assert (run(odd=None), run(odd=3500)) == ((0, True), (0, False))


def test_workers_take_the_jobs_time_zone(executor, collection, time_zone):
    time_zone("Asia/Tokyo")
    result = collection.mapReduce(
        lambda this: emit(time.localtime(0).tm_hour, []), concatenate, executor=executor
    )
    assert result[0]["_id"] == 9


def test_errors_effects_and_time_limits(executor, collection):
    seen = []
    with pytest.raises(MapReduceError, match="_id 2500: ZeroDivisionError"):
        collection.mapReduce(lambda this: 1 / (this._id - 2500), concatenate, executor=executor)
    with pytest.raises(MapReduceError, match="cannot use an executor"):
        collection.mapReduce(lambda this: seen.append(1), concatenate, executor=executor)
    with pytest.raises(ExecutionTimeout):
        collection.mapReduce(*PYTHON, executor=executor, maxTimeMS=1)


def test_a_worker_killed_mid_job_changes_nothing(executor, collection, tmp_path):
    def map(this):
        if this._id == 3000 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        sizes(this)

    result = collection.start_map_reduce(map, concatenate, executor=executor, batchSize=500).result(120)
    assert (tmp_path / "died").exists()
    assert (result.results, result.counters) == (collection.mapReduce(*PYTHON).results, {"hits": 4000})
    executor.wait_for_workers(2)


def test_splits_of_a_log_run_as_columns_where_they_can(executor, tmp_path, monkeypatch):
    seams.splits_of(monkeypatch, 400_000)
    seams.columns_from(monkeypatch, 0)
    path = write_log(tmp_path / "access.log", 9000)
    with open(path, "a") as log:
        log.write('::1 - - [05/Mar/2024:10:00:00 +0000] "-" 408 7\nnot a hit\n')
    run, query = docstore.files(path).mapReduce, {"status": {"$ne": 404}}
    job = (lambda this: emit(this.resource, this.bytes), lambda key, values: sum(values))
    with pytest.warns(docstore.LoadWarning, match="line 9002"):
        result = run(*job, executor=executor, query=query)
    with pytest.warns(docstore.LoadWarning):
        assert (result.plan.engine, list(result)) == ("columns", list(run(*job, engine="rows", query=query)))
    script = ("function () { emit(this.status, this.bytes) }", "function (k, v) { return Array.sum(v) }")
    with pytest.warns(docstore.LoadWarning):
        result, expected = run(*script, executor=executor), run(*script, engine="rows")
    assert (result.plan.engine, list(result)) == ("columns", list(expected))
    with pytest.raises(MapReduceError, match="ZeroDivisionError"):
        run(lambda this: emit(1 // (this.status - 408), 1), job[1], executor=executor)
