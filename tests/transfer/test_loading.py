import gzip
import importlib
import tracemalloc

import bson
import pytest
from pymongo.errors import DuplicateKeyError

import docstore
from docstore import FileError, LoadWarning


def test_globs_and_lists_load_in_order(db, write, log, tmp_path):
    second, first = write("b.log.gz", log(2, 4)), write("a.log", log(0, 2))
    odd = write("copy [1]/c[0].txt", log(4, 5))
    assert db.glob.load(tmp_path / "*.log*").inserted == 4
    assert db.list.load([odd, str(second), first]).inserted == 5
    assert [hit["bytes"] for hit in db.glob.find().sort("_id")] == [0, 1, 2, 3]
    assert [hit["bytes"] for hit in db.list.find()] == [4, 2, 3, 0, 1]


def test_workers_change_nothing(memory_db, write, log):
    path = write("a.log", log(0, 9_000) + "hello\n" + log(9_000, 20_000))
    with pytest.warns(LoadWarning, match="line 9001"):
        results = [memory_db[f"by{workers}"].load(path, workers=workers) for workers in (1, 2)]
    assert results[0] == results[1]
    assert list(memory_db.by1.find({}, {"_id": 0})) == list(memory_db.by2.find({}, {"_id": 0}).sort("_id"))
    with pytest.raises(FileError, match="line 9001"):
        memory_db.strict.load(path, workers=2, on_error="raise")


def test_raw_lines_keep_blanks_and_numbers(loaded, tmp_path):
    assert loaded("a.csv", "one\r\n\r\n é\x0c ", format="lines") == [
        {"file": str(tmp_path / "a.csv"), "line": number, "text": text}
        for number, text in enumerate(["one", "", " é\x0c "], 1)
    ]


@pytest.mark.parametrize("name", ["a.bson", "a.bson.gz", "dump"])
def test_a_dump_loads_and_a_cut_one_does_not(loaded, name):
    dump = bson.encode({"n": 1}) + bson.encode({"n": 2})
    assert loaded(name, dump) == [{"n": 1}, {"n": 2}]
    with pytest.raises(FileError, match="document 2: the file ends"):
        loaded(name, dump[:-3])


def test_one_bad_file_undoes_the_whole_load(db, write, log, tmp_path):
    db.hits.insert_one({"_id": "old"})
    good = write("a.log", log(0, 10))
    (tmp_path / "b.log.gz").write_bytes(gzip.compress(log(10, 9_000).encode())[:-20])
    with pytest.raises(FileError, match=r"b\.log\.gz.*truncated"):
        db.hits.load(tmp_path / "*.log*")
    assert list(db.hits.find()) == [{"_id": "old"}]
    assert db.hits.load(good).inserted == 10


def test_a_taken_id_is_named_by_its_line(db, write):
    db.a.insert_one({"_id": 2})
    path = write("a.jsonl", '{"_id": 1}\n\n{"_id": 2}\n{"_id": 3}\n')
    with pytest.raises(DuplicateKeyError, match=r"a\.jsonl, line 3"):
        db.a.load(path)
    assert db.a.count_documents({}) == 1
    with pytest.warns(LoadWarning):
        result = db.a.load(path, on_error="skip")
    assert (result.inserted, result.skipped) == (2, [3])


def test_indexes_follow_a_load(db, write, log):
    db.hits.create_index("resource")
    db.hits.load(write("a.log", log(0, 5)))
    assert [hit["bytes"] for hit in db.hits.find({"resource": "/3"}).hint("resource_1")] == [3]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("error.log", "[Tue Mar 05] [error] oops\n", {}, "no known layout"),
        ("a.jsonl", "hello\n", {"on_error": "skip"}, "nothing in the file"),
        ("notes.txt", "hello\nthere\n", {}, "pass format="),
        ("a.bson", "hello there", {}, "not BSON"),
        ("a.csv", b"PK\x03\x04....", {}, "Excel"),
        ("a.jsonl", '{"a": 1}\n{"a": "é"}'.encode("cp1252"), {}, "line 2.*encoding="),
        ("a.jsonl", '{"a": 1}'.encode("utf-16"), {}, "encoding="),
        ("a.jsonl", '{"a": 1}'.encode("utf-16")[:-1], {"encoding": "utf-16"}, "encoding"),
        ("a.txt", b"ok\n\xff\n", {"format": "lines"}, "line 2.*encoding="),
        ("a.jsonl", '{"a": 1}', {"separator": ";"}, "separator= does not apply"),
        ("a.csv", "a\nx\n", {"types": {"b": str}}, "no such column"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(loaded, name, content, options, message):
    with pytest.raises(FileError, match=message):
        loaded(name, content, **options)


def test_a_record_over_the_size_limit_is_refused(loaded):
    with pytest.raises(FileError, match=r"line 1.*16 MiB"):
        loaded("a.jsonl", '{"a": "' + "x" * 2**24 + '"}')


@pytest.mark.parametrize(
    ("name", "text"), [("a.log", ""), ("a.json", "[]"), ("a.csv", "a,b\n"), ("a.bson", "")]
)
def test_an_empty_file_is_warned_of(loaded, name, text):
    with pytest.warns(LoadWarning, match="no records"):
        assert loaded(name, text) == []


@pytest.mark.parametrize(
    "options",
    [
        {"format": "xml"},
        {"on_error": "ignore"},
        {"workers": 0},
        {"encoding": "x"},
        {"separator": "ab"},
        {"sep": ","},
    ],
)
def test_a_bad_option_is_named(loaded, options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        loaded("a.csv", "a\nx\n", **options)


def test_a_path_that_names_no_file_is_an_error(memory_db, tmp_path):
    for path in "nothing.log", "*.log":
        with pytest.raises(FileNotFoundError, match=r"\.log"):
            memory_db.hits.load(tmp_path / path)
    with pytest.raises(FileNotFoundError, match="folder has no files"):
        memory_db.hits.load(tmp_path)


def test_progress_shows_when_asked_for(loaded, log, capsys):
    loaded("a.log", log(0, 5), progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "start", "record", "end"),
    [
        ("a.json", "[", '{"a": "%s"},', "{}]"),
        ("a.jsonl", "", '{"a": "%s"}\n', ""),
        ("a.csv", "a\n", "%s\n", ""),
    ],
)
def test_memory_does_not_grow_with_the_file(write, tmp_path, name, start, record, end):
    importlib.import_module("docstore.formats.delimited.frames")  # Importing Polars is no part of the load.
    path = write(name, start + record % ("x" * 10_000) * 2_000 + end)
    with docstore.connect(tmp_path / "store.db") as db:
        tracemalloc.start()
        db.a.load(path, workers=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < path.stat().st_size / 2
