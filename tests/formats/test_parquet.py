from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import polars as pl
import pytest
from bson import Decimal128, ObjectId, Regex

from docstore import FileError, transfer


def test_other_programs_types_load_as_bsons(memory_db, tmp_path):
    row = {
        "day": date(2024, 3, 5),
        "at": datetime(2024, 3, 5, 11, tzinfo=timezone(timedelta(hours=1))),
        "took": timedelta(seconds=2),
        "price": Decimal("1.50"),
        "tags": [{"name": "a"}],
        "none": None,
    }
    pl.DataFrame([row]).write_parquet(tmp_path / "a[1]")
    memory_db.a.load(tmp_path / "a[1]")
    changed = {
        "day": datetime(2024, 3, 5),
        "at": datetime(2024, 3, 5, 10),
        "took": 2000,
        "price": Decimal128("1.50"),
    }
    assert memory_db.a.find_one({}, {"_id": 0}) == row | changed


def test_an_export_has_typed_columns_and_loads_back(memory_db, tmp_path, monkeypatch):
    monkeypatch.setattr("docstore.formats.parquet.files._ROWS_AT_A_TIME", 1)
    at = datetime(2024, 3, 5, 10)
    documents = [
        {
            "_id": ObjectId(),
            "n": 1,
            "at": at,
            "sub": {"ids": [ObjectId()]},
            "mixed": "1",
            "rare": None,
            "no": {},
        },
        {
            "_id": ObjectId(),
            "n": 2.5,
            "at": None,
            "sub": {"ids": []},
            "mixed": 1,
            "rare": Regex("a"),
            "no": {},
        },
    ]
    path = tmp_path / "a.parquet"
    assert transfer.export(documents, path) == 2
    table = pl.read_parquet(path)
    assert table.select("n", "at").rows() == [(1.0, at), (2.5, None)]
    assert table.schema["sub"] == pl.Struct({"ids": pl.List(pl.String)})
    memory_db.a.load(path)
    assert list(memory_db.a.find()) == documents


def test_a_jobs_rows_are_flat(tmp_path):
    transfer.export([{"_id": {"page": "/"}, "value": {"count": 3}}], path := tmp_path / "a.parquet")
    assert pl.read_parquet(path).to_dicts() == [{"page": "/", "count": 3}]


def test_no_documents_make_a_file_of_no_rows(tmp_path):
    path = tmp_path / "a.parquet"
    assert transfer.export([], path) == 0
    assert pl.read_parquet(path).is_empty()


def test_a_grown_file_adds_its_new_rows(memory_db, tmp_path):
    for count in 3, 5:
        pl.DataFrame({"n": range(count)}).write_parquet(tmp_path / "a.parquet")
        memory_db.a.load(tmp_path / "a.parquet")
    assert [row["n"] for row in memory_db.a.find()] == [0, 1, 2, 3, 4]


def test_a_damaged_file_is_refused(loaded):
    with pytest.raises(FileError, match="not Parquet, or it is damaged"):
        loaded("a.parquet", "n\n1\n")
