"""Collections, cursors and results as Polars frames, Arrow streams and Parquet files."""

import io
import random
import subprocess
import sys
from datetime import datetime

import polars as pl
import pytest
from bson import Decimal128, Int64, ObjectId
from pymongo.errors import OperationFailure

from docstore import FileError, emit
from docstore.columns import reads
from docstore.columns.stored.outlines import find_shreds, split_by_path
from docstore.columns.stored.shredding import join_shreds, shred, shred_documents, to_parquet, unshred
from docstore.columns.tables import table
from docstore.values import codec
from tests.columns.awkward import ODDITIES

NAMES = ["a", "b", "", "a.b", "^a$", "*", "names"]


def any_value(chance, levels=3):
    kind = chance.choice(["odd", "plain", "array", "document", "document"][: 5 if levels else 2])
    if kind == "array":
        return [any_value(chance, levels - 1) for _ in range(chance.randrange(3))]
    if kind == "document":
        return {name: any_value(chance, levels - 1) for name in chance.sample(NAMES, chance.randrange(3))}
    return chance.choice(ODDITIES if kind == "odd" else [1, 2.5, None])


def any_documents(seed):
    chance = random.Random(seed)
    count = chance.choice([2, 4, 12])
    return [codec.decode(codec.encode({"_id": n, "a": any_value(chance)})) for n in range(count)]


def without_nulls(value):
    """What a table cannot tell apart is made alike: null and missing, and the types of numbers."""
    if isinstance(value, dict):
        return {name: without_nulls(it) for name, it in sorted(value.items()) if it is not None}
    if isinstance(value, list):
        return list(map(without_nulls, value))
    return float(value) if type(value) in (int, Int64) and abs(value) <= 2**53 else value


@pytest.mark.parametrize("seed", range(12))
def test_stored_paths_give_back_every_value(seed):
    documents = any_documents(seed)
    halves = [shred([it["a"] for it in own], seed % 4) for own in (documents[:1], documents[1:])]
    blobs = {path: to_parquet(shreds) for path, shreds in split_by_path(("a",), join_shreds(halves))}
    paths = [("a",), ("a", "a"), ("a", ""), ("a", "absent"), ("a", "b", "a"), ("a", "absent", "a")]
    for path, expected in shred_documents(documents, paths).fields.items():
        assert repr(unshred(find_shreds(blobs.get, path)()).to_list()) == repr(unshred(expected).to_list())
    assert repr(unshred(join_shreds(halves)).to_list()) == repr([it["a"] for it in documents])


@pytest.mark.parametrize("seed", range(12))
def test_every_way_gives_the_table_that_loads_back(memory_db, tmp_path, monkeypatch, seed):
    things = memory_db.things
    things.insert_many(documents := any_documents(seed))
    expected = things.to_polars()
    monkeypatch.setattr(table, "PAGE_DOCUMENTS", 3)
    monkeypatch.setattr(table, "MEMORY_BYTES", 1)
    path = tmp_path / "things.parquet"
    assert things.export(path) == len(documents)
    monkeypatch.setattr(reads, "is_worthwhile", lambda documents: True)
    for found in pl.read_parquet(path), things.to_polars():
        assert (found.schema, repr(found.rows())) == (expected.schema, repr(expected.rows()))
    memory_db.again.load(path)
    loaded = list(memory_db.again.with_options(codec.OPTIONS).find())
    assert repr(without_nulls(loaded)) == repr(without_nulls(documents))


@pytest.mark.parametrize(
    ("values", "dtype", "cells"),
    [
        ([1, Int64(2**60), None], pl.Int64, [1, 2**60, None]),
        ([1, float("inf"), 2.5], pl.Float64, [1.0, float("inf"), 2.5]),
        ([2**60, 2.5], pl.String, ['{"$numberLong": "1152921504606846976"}', "2.5"]),
        ([datetime(1969, 1, 1, 0, 0, 0, 1000)], pl.Datetime("ms"), [datetime(1969, 1, 1, 0, 0, 0, 1000)]),
        ([ObjectId("0" * 24)], pl.String, ["0" * 24]),
        ([b"a", None], pl.Binary, [b"a", None]),
        ([Decimal128("1.5")], pl.String, ['{"$numberDecimal": "1.5"}']),
        ([[], [1], [2.5, None], None], pl.List(pl.Float64), [[], [1.0], [2.5, None], None]),
        ([{}, {"a": True}, None], pl.Struct({"a": pl.Boolean}), [{"a": None}, {"a": True}, None]),
        ([[{"a": "x"}], []], pl.List(pl.Struct({"a": pl.String})), [[{"a": "x"}], []]),
    ],
)
def test_types(memory_db, values, dtype, cells):
    memory_db.a.insert_many({"field": value} for value in values)
    column = memory_db.a.to_polars()["field"]
    assert (column.dtype, column.to_list()) == (dtype, cells)


@pytest.fixture
def hits(memory_db):
    memory_db.hits.insert_many({"_id": n, "page": f"/{n % 2}", "geo": {"x": n}} for n in range(250))
    return memory_db.hits


@pytest.mark.parametrize("out", [None, "report"])
def test_a_result_has_the_fields_of_its_key_and_value(hits, out):
    result = hits.mapReduce(
        lambda this: emit({"page": this.page}, {"n": 1}), lambda key, values: {"n": len(values)}, out
    )
    assert pl.DataFrame(result).to_dicts() == [{"page": "/0", "n": 125}, {"page": "/1", "n": 125}]


@pytest.mark.parametrize("already_read", [0, 3])
@pytest.mark.parametrize("read", [lambda hits: hits.find(), lambda hits: hits.aggregate([])])
def test_a_cursor_is_not_used_up(hits, read, already_read):
    cursor, rest = read(hits), list(range(already_read, 250))
    for _ in range(already_read):
        next(cursor)
    assert cursor.export(io.StringIO()) == len(rest)
    assert cursor.to_polars()["_id"].to_list() == rest == [it["_id"] for it in cursor]
    assert cursor.to_polars().is_empty()


def test_a_cursor_that_failed_does_not_pass_for_a_short_one(hits):
    hits.insert_many({"_id": n} for n in range(250, 5001))
    cursor = hits.aggregate([{"$set": {"share": {"$divide": [1, {"$subtract": ["$_id", 5000]}]}}}])
    for read in cursor.to_polars, cursor.to_polars, cursor.to_list:
        with pytest.raises(OperationFailure, match="zero"):
            read()


def test_parquet_takes_fields(hits, tmp_path):
    path = tmp_path / "hits.parquet"
    assert hits.find({"_id": {"$lt": 2}}).sort("_id", -1).export(path, fields=["geo.x", "page"]) == 2
    assert pl.read_parquet(path).to_dicts() == [{"geo.x": 1, "page": "/1"}, {"geo.x": 0, "page": "/0"}]
    with pytest.raises(FileError, match=r"no document has the column 'geo\.y'"):
        hits.export(path, fields="page,geo.y")
    assert hits.export(path, query={"page": ""}, fields=["page"]) == 0
    assert pl.read_parquet(path).columns == ["page"]


def test_arrow_needs_no_pyarrow():
    code = (
        "import sys; sys.modules['pyarrow'] = None; import docstore, polars; db = docstore.connect();"
        "db.a.insert_one({'_id': 1}); assert polars.DataFrame(db.a).rows() == [(1,)]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_pandas_gets_the_fields_of_subdocuments_that_are_stored_as_bson(memory_db, monkeypatch):
    deep = {"leaf": 1}
    for _ in range(9):
        deep = {"a": deep}
    memory_db.things.insert_one({"_id": 1, **deep})
    monkeypatch.setattr(reads, "is_worthwhile", lambda documents: True)
    assert memory_db.things.to_pandas().to_dict("records") == [{"_id": 1, "a." * 9 + "leaf": 1}]
