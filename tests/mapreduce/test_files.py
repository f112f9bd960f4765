import gzip

import pytest
from pymongo.errors import OperationFailure

import docstore
from docstore import emit
from examples.hit_log import write_log
from tests import seams


def whole(this):
    this.pop("_id", None)
    emit(this.date.day, [this])


def concatenate(key, lists):
    return [item for part in lists for item in part]


@pytest.fixture
def logs(tmp_path, monkeypatch):
    seams.splits_of(monkeypatch, 20_000)
    lines = write_log(tmp_path / "a.log", 1999).read_bytes().splitlines(keepends=True)
    (tmp_path / "a.log").write_bytes(b"".join(lines[:1000]))
    (tmp_path / "b.log.gz").write_bytes(gzip.compress(b"".join(lines[1000:])))
    return str(tmp_path / "*.log*")


@pytest.mark.parametrize(
    "options", [{}, {"workers": 2}, {"query": {"status": 404}}, {"sort": {"bytes": -1}, "limit": 50}], ids=str
)
def test_a_job_on_files_sees_what_load_gives(memory_db, logs, options):
    assert memory_db.hits.load(logs).inserted == 1999
    expected = memory_db.hits.mapReduce(whole, concatenate, **options)
    result = docstore.files(logs).mapReduce(whole, concatenate, **options)
    assert (result.results, result.counts.input) == (expected.results, expected.counts.input)


@pytest.mark.parametrize("workers", [1, 2])
def test_malformed_lines_are_reported_once(tmp_path, monkeypatch, workers):
    seams.splits_of(monkeypatch, 300)
    log = write_log(tmp_path / "access.log", 10)
    log.write_text(log.read_text() + "garbage\n")
    with pytest.warns(docstore.LoadWarning, match="line 11") as caught:
        result = docstore.files(log).mapReduce(whole, concatenate, workers=workers)
    assert (result.counts.input, len(caught)) == (10, 1)


def test_output_to_a_collection_needs_a_database(memory_db, logs):
    with pytest.raises(OperationFailure, match="db=db"):
        docstore.files(logs).mapReduce(whole, concatenate, out="days")
    job = docstore.files(logs, db=memory_db).start_map_reduce(whole, concatenate, out="days")
    assert len(job.result(60)) == memory_db.days.count_documents({}) == 30
    assert [it.id for it in memory_db.list_jobs()] == [job.id]


def test_a_compressed_file_too_heavy_for_a_worker_comes_back_in_several_pickles(tmp_path, monkeypatch):
    monkeypatch.setattr("docstore.mapreduce.files.LARGE_BYTES", 0)
    seams.cores(monkeypatch, 2)
    for name in "ab":
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(b"{}\n" * 300))
    heavy = "x" * 10**6
    result = docstore.files(tmp_path / "*.gz").mapReduce(
        lambda this: emit(0, heavy), lambda key, values: len(values), batchSize=10, combine=False
    )
    assert (result[0]["value"], result.plan.workers) == (600, 2)
