"""A store written in format 1 must open in every later version. Never regenerate the fixture."""

import shutil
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


@pytest.fixture
def old(tmp_path):
    path = shutil.copy(Path(__file__).with_name("fixtures") / "format-1.db", tmp_path)
    with docstore.MongoClient(path=path) as client:
        yield client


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
