"""`insert_many` of a Polars frame or an Arrow stream."""

from datetime import date, datetime, time
from decimal import Decimal

import polars as pl
import pytest
from bson import Decimal128, ObjectId


class Stream:
    def __init__(self, frame):
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema=None):
        return self._frame.__arrow_c_stream__(requested_schema)


@pytest.mark.parametrize("wrap", [lambda frame: frame, Stream])
def test_structs_and_lists_become_subdocuments_and_arrays(memory_db, wrap):
    item = {"day": date(2024, 3, 5), "price": Decimal("1.50"), "kind": "tea", "at": time(9, 30)}
    item_type = pl.Struct({"day": pl.Date, "price": pl.Decimal(5, 2), "kind": pl.Categorical, "at": pl.Time})
    frame = pl.DataFrame({"_id": [1, 2], "items": [[item, None], None], "user": [{"n": 1.0}, {"n": None}]})
    result = memory_db.a.insert_many(wrap(frame.cast({"items": pl.List(item_type)})))
    stored = {"day": datetime(2024, 3, 5), "price": Decimal128("1.50"), "kind": "tea", "at": "09:30:00"}
    assert result.inserted_ids == [1, 2]
    assert list(memory_db.a.find()) == [
        {"_id": 1, "items": [stored, None], "user": {"n": 1.0}},
        {"_id": 2, "items": None, "user": {"n": None}},
    ]


@pytest.mark.parametrize("read", [lambda it: it, lambda it: it.find(), lambda it: it.aggregate([])])
def test_our_own_documents_do_not_go_through_arrow(memory_db, read):
    documents = [{"_id": ObjectId(), "n": 1}, {"_id": ObjectId(), "other": 1}]
    memory_db.a.insert_many(documents)
    memory_db.b.insert_many(read(memory_db.a))
    assert list(memory_db.b.find()) == documents


def test_a_stream_that_is_no_table_is_refused(memory_db):
    with pytest.raises(ValueError, match="cannot be read as a table"):
        memory_db.a.insert_many(Stream(pl.Series([1])))


@pytest.mark.parametrize("name", ["", "*", "^a$"])
def test_a_column_keeps_any_name(memory_db, tmp_path, name):
    frame = pl.DataFrame({name: [1], "b": [2]})
    frame.write_parquet(tmp_path / "a.parquet")
    memory_db.a.insert_many(frame)
    memory_db.a.insert_many(Stream(frame))
    memory_db.a.load(tmp_path / "a.parquet")
    assert list(memory_db.a.find({}, {"_id": 0})) == [{name: 1, "b": 2}] * 3
