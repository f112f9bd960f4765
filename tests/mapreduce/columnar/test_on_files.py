"""Jobs on the columns of files give the row engine's rows."""

import json
import subprocess
import sys
import warnings
from datetime import timezone
from zoneinfo import ZoneInfo

import pytest

import docstore
from docstore import FileError, MapReduceError, emit
from docstore.formats.frames import record_frames
from tests import seams

ODD = (
    '192.0.2.9 - build bot [06/Mar/2024:00:30:00 +0100] "-" 408 5000000000\n'
    "\n"
    "not a hit\n"
    '192.0.2.1 - - [31/Feb/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 1 "-" "a"\n'
    '192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET /caf\\xc3\\xa9 HTTP/1.1" 200 1 "-" "a" 0.5\n'
)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    seams.frames_from(monkeypatch, 0)
    monkeypatch.setattr(record_frames, "FRAME_BLOCK_LENGTH", 9000)
    seams.row_groups_of(monkeypatch, 200)


def total(key, values):
    return sum(values)


def outcome(files, map, reduce, engine, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)  # Earlier tests leave garbage.
        result = files.mapReduce(map, reduce, engine=engine, **options)
    assert result.plan.engine == engine
    return repr(list(result)), result.counts["input"], [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("map", "reduce", "options"),
    [
        (lambda this: emit(this.date.date(), this.bytes), total, {}),
        (lambda this: emit(None, 1), total, {"workers": 1}),
        (lambda this: emit(this.get("extra", "none"), "agent" in this), total, {}),
        (lambda this: emit(this.get("absent"), 1), total, {"query": {"status": 200, "bytes": {"$gt": 9}}}),
        (lambda this: emit(this.file[-4:], this.resource), lambda key, values: values[::50], {"limit": 300}),
    ],
)
def test_logs(write, log, map, reduce, options):
    paths = [write("a.log", log(0, 150) + ODD + log(150, 260)), write("b.log.gz", ODD + log(0, 120))]
    files = docstore.files(paths, file_field="file")
    assert (
        outcome(files, map, reduce, "columns", **options)[:2]
        == outcome(files, map, reduce, "rows", **options)[:2]
    )


def test_bad_lines_are_reported_alike(write, log):
    path = write("a.log", log(0, 150) + ODD)
    job = (lambda this: emit(this.status, 1), total)
    assert outcome(docstore.files(path), *job, "columns") == outcome(docstore.files(path), *job, "rows")
    with pytest.raises(FileError, match="line 153"):
        docstore.files(path, on_error="raise").mapReduce(*job, engine="columns")


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.json"])
def test_other_formats(write, name):
    rows = [{"k": "ab"[n % 2], "n": n} for n in range(999)] + [{"k": "'=1", "n": 0.5}]
    texts = {
        "a.jsonl": "\n".join(map(json.dumps, rows)),
        "a.json": json.dumps(rows),
        "a.csv": "k,n\n" + "".join(f"{row['k']},{row['n']}\n" for row in rows),
    }
    files, job = docstore.files(write(name, texts[name])), (lambda this: emit(this.k, this.n), total)
    assert outcome(files, *job, "columns") == outcome(files, *job, "rows")


@pytest.mark.parametrize("zone", [timezone.utc, ZoneInfo("Asia/Tokyo")])
def test_a_client_s_zone_means_the_same(write, log, zone):
    files = docstore.files(
        write("a.log", log(0, 9)), db=docstore.MongoClient(tz_aware=True, tzinfo=zone).test
    )
    job = (lambda this: emit(this.date.hour, 1), total)
    assert outcome(files, *job, "columns") == outcome(files, *job, "rows")


def test_by_default_a_large_log_runs_as_columns_and_a_failing_map_as_rows(write, log, monkeypatch):
    seams.columns_from(monkeypatch, 10)
    files = docstore.files(write("a.log", log(0, 300)))
    assert files.mapReduce(lambda this: emit(this.status, 1), total).plan.engine == "columns"
    with pytest.raises(MapReduceError, match="ZeroDivisionError"):
        files.mapReduce(lambda this: emit(1 // (this.bytes - 299), 1), total)


@pytest.mark.filterwarnings("ignore")
def test_javascript_sees_the_same_documents_in_large_files(write, log, monkeypatch):
    files = docstore.files([write("a.log", log(0, 600) + ODD), write("b.jsonl", '{"bytes": {"a": [1]}}\n')])
    job = ("function () { emit(this.bytes, this) }", "function (key, values) { return {values: values} }")
    expected = repr(list(files.mapReduce(*job, workers=1)))
    monkeypatch.setattr("docstore.mapreduce.files.LARGE_BYTES", 0)
    assert repr(list(files.mapReduce(*job, workers=1))) == expected


def test_small_files_do_not_import_polars(write, log):
    paths = [
        str(write("a.log", log(0, 999))),
        str(write("a.csv", "a,b\nx,1\n")),
        str(write("a.jsonl", "{}\n")),
    ]
    code = f"""
import sys, docstore
for path in {paths!r}:
    docstore.connect().hits.load(path)
    docstore.files(path).mapReduce(lambda this: docstore.emit(1, 1), lambda key, values: sum(values))
assert "polars" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
