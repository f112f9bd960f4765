"""A store of each format must open in every later version. Never regenerate a fixture.

To add those of a new format N: `python -m tests.storage.test_format N`.
"""

import io
import json
import shutil
import sys
import warnings
from datetime import datetime
from pathlib import Path

import pytest
from bson import Binary, Code, DBRef, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp, encode
from pymongo.errors import DuplicateKeyError, WriteError

import docstore

VALUES = [
    *(MinKey(), None, float("nan"), float("-inf"), -2.5, 0, Decimal128("0.1"), 7, Int64(2**53 + 1)),
    *("", "é\0text", {"a": {"b": 1}}, DBRef("c", 1), [1, [2], {"a": 3}], [], b"\0\1", Binary(b"u" * 16, 4)),
    *(ObjectId("65" * 12), False, True, datetime(1960, 1, 2), datetime(2024, 3, 4, 5, 6, 7, 8000)),
    *(Timestamp(5, 1), Regex("^a", "im"), Code("f()"), Code("f(x)", {"x": 1}), MaxKey()),
]
DOCUMENTS = [
    {"_id": n, "value": value, "n": n, "sub": {"odd": n % 2}, **({"rare": n} if n < 3 else {})}
    for n, value in enumerate(VALUES)
]
IDS = [{"_id": value} for value in VALUES if not isinstance(value, list | Regex)]
INDEXES = [  # Each with a filter that it serves, and the documents that this finds.
    ({"key": {"value": 1}, "name": "multikey"}, {"value": {"$gt": 0}}, [6, 7, 8, 13]),
    ({"key": {"n": -1}, "name": "unique", "unique": True}, {"n": 4}, [4]),
    ({"key": {"sub.odd": 1, "n": -1}, "name": "compound"}, {"sub.odd": 1, "n": {"$lt": 4}}, [1, 3]),
    ({"key": {"rare": 1}, "name": "sparse", "sparse": True}, {}, [0, 1, 2]),
    ({"key": {"n": 1}, "name": "partial", "partialFilterExpression": {"n": {"$gt": 24}}}, {}, [25, 26]),
    ({"key": {"at": 1}, "name": "ttl", "expireAfterSeconds": 60}, {"at": None, "n": 0}, [0]),
    ({"key": {"sub": "hashed"}, "name": "hashed"}, {"sub": {"odd": 0}, "n": 2}, [2]),
]


FIXTURES = Path(__file__).with_name("fixtures")
FORMATS = sorted(path.stem.removeprefix("format-") for path in FIXTURES.glob("format-?.db"))
LINES = "".join(f'{{"n": {n}}}\n' for n in range(3))
EVENTS = [{"n": n, "request": {"path": f"/{n % 2}"}, "tags": ["a"] * (n % 2)} for n in range(10_100)]


def write_fixtures(format):
    with docstore.MongoClient() as client:
        client.test.create_collection("values", validator={"n": {"$gte": 0}})
        client.test.values.insert_many(DOCUMENTS)
        client.test.command("createIndexes", "values", indexes=[spec for spec, _, _ in INDEXES])
        client.other.ids.insert_many(IDS)
        client.create_backup(FIXTURES / f"format-{format}.db")
    with docstore.connect() as db:
        db.loaded.load(io.StringIO(LINES), format="jsonl")
        parity, total = lambda this: docstore.emit(this.n % 2, 1), lambda key, values: sum(values)
        db.loaded.start_map_reduce(parity, total, scope={"salt": "pepper"}).result()
        db.empty.create_index("a")
        db.client.create_backup(FIXTURES / f"format-{format}-jobs.db")
    with docstore.connect() as db:
        db.hits.insert_many({"n": n} for n in range(5))
        update_reports(db)
        db.hits.delete_one({"n": 0})
        db.hits.insert_one({"n": 5})
        db.client.create_backup(FIXTURES / f"format-{format}-reports.db")
    with docstore.connect() as db:
        db.events.load(io.StringIO(json_lines(EVENTS)), format="jsonl", origin="web1")
        db.events.update_one({"n": 7}, {"$set": {"seen": True}})
        db.events.delete_many({"n": {"$in": [3, 600]}})
        tags_of(db.events)
        db.names.create_index("name", unique=True, collation={"locale": "en", "strength": 2})
        db.names.insert_one({"name": "Ada"})
        db.client.create_backup(FIXTURES / f"format-{format}-packed.db")


def json_lines(documents):
    return "".join(f"{json.dumps(document)}\n" for document in documents)


def tags_of(events):
    job = lambda this: docstore.emit(this.request.path, len(this.tags)), lambda key, values: sum(values)
    return [row["value"] for row in events.mapReduce(*job, query={"n": {"$gte": 1000}}, engine="columns")]


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format-?-packed.db")), ids=lambda path: path.stem)
def test_packed_rows_with_their_columns_loads_and_collated_keys(path, tmp_path):
    expected = [
        each | {"seen": True} if each["n"] == 7 else each for each in EVENTS if each["n"] not in (3, 600)
    ]
    with docstore.connect(shutil.copy(path, tmp_path)) as db:
        assert list(db.events.find({}, {"_id": 0})) == expected
        assert db.events.find_one(db.events.find_one({"n": 9000})["_id"])["n"] == 9000
        assert tags_of(db.events) == [0, 4550]
        assert db.validate_collection("events")["nrecords"] == len(expected)
        grown = io.StringIO(json_lines([*EVENTS, {"n": -1}]))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", docstore.LoadWarning)  # A stream has no name to know it by.
            assert db.events.load(grown, format="jsonl", origin="web1").inserted == 1
        with pytest.raises(DuplicateKeyError):
            db.names.insert_one({"name": "ADA"})


def update_reports(db):
    job = lambda this: docstore.emit(this.n % 2, 1), lambda key, values: sum(values)
    reports = [
        db.hits.mapReduce(*job, out, incremental=True, engine="columns")
        for out in ("all", {"reduce": "totals"})
    ]
    return [[row["value"] for row in report] for report in reports]


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format-?-reports.db")), ids=lambda path: path.stem)
def test_reports_carry_on(path, tmp_path, packed):
    with docstore.connect(shutil.copy(path, tmp_path)) as db:
        assert update_reports(db) == [[2, 3], [3, 3]]


@pytest.fixture(params=FORMATS)
def old(request, tmp_path, packed):
    with docstore.MongoClient(path=shutil.copy(FIXTURES / f"format-{request.param}.db", tmp_path)) as client:
        yield client


@pytest.mark.parametrize("format", FORMATS)
def test_jobs_and_the_history_of_loads(format, tmp_path):
    with docstore.connect(shutil.copy(FIXTURES / f"format-{format}-jobs.db", tmp_path)) as db:
        (job,) = db.list_jobs()
        assert list(job.result()) == [{"_id": 0, "value": 2}, {"_id": 1, "value": 1}]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", docstore.LoadWarning)  # The file has moved.
            for text, new in (LINES, 0), (LINES + '{"n": 3}\n', 1):
                (tmp_path / "lines.jsonl").write_text(text)
                assert db.loaded.load(tmp_path / "lines.jsonl").inserted == new
        assert [document["n"] for document in db.loaded.find()] == [0, 1, 2, 3]
        assert list(db.empty.index_information()) == ["_id_", "a_1"]
        db.loaded.drop()
        assert db.list_jobs() == []


def test_every_document(old):
    assert list(map(encode, old.test.values.find())) == list(map(encode, DOCUMENTS))
    for document in IDS:
        assert encode(old.other.ids.find_one({"_id": {"$eq": document["_id"]}})) == encode(document)
    assert old.other.validate_collection("ids")["nrecords"] == len(IDS)


@pytest.mark.parametrize(("spec", "filter", "found"), INDEXES)
def test_every_index(old, spec, filter, found):
    assert {"v": 2, **spec} in old.test.values.getIndexes()
    assert sorted(each["_id"] for each in old.test.values.find(filter, hint=spec["name"])) == found


def test_it_takes_writes_and_keeps_its_rules(old):
    with pytest.raises(DuplicateKeyError):
        old.test.values.insert_one({"n": 4.0})
    with pytest.raises(WriteError, match="validator"):
        old.test.values.insert_one({"n": -1})
    old.test.values.update_many({"sub.odd": 1}, {"$inc": {"n": 100}})
    assert old.test.validate_collection("values")["nIndexes"] == len(INDEXES) + 1


if __name__ == "__main__":
    write_fixtures(sys.argv[1])
