import random
import zlib
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from bson import DatetimeMS, Decimal128, ObjectId, Regex

import docstore
from docstore import FileError, LoadWarning, transfer
from docstore.formats.detect import input_files
from docstore.values import codec

INPUTS = Path(__file__).with_name("parquet_files")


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
    monkeypatch.setattr("docstore.columns.tables.table.PAGE_DOCUMENTS", 1)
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


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(columns).write_parquet(path)
    return path


def stored(collection):
    return list(collection.with_options(codec.OPTIONS).find({}, {"_id": 0}))


FLAT = {
    "small": pl.Series([1, None, -128, 0], dtype=pl.Int8),
    "big": pl.Series([2**31, 2**63 - 1, None, 0], dtype=pl.UInt64),
    "float": [1e-5, float("nan"), -0.0, 0.1 + 0.2],
    "more": [1e16, None, 123456789012345.6, float("-inf")],
    "single": pl.Series([0.1, 1, None, 3e38], dtype=pl.Float32),
    "text": ["it's", "", 'é\\"\n', None],
    "kind": pl.Series(["a", None, "b", "a"], dtype=pl.Categorical),
    "flag": [True, False, None, True],
    "at": pl.Series([-1, None, 0, 2**62]).cast(pl.Datetime("us", "Europe/Berlin")),
    "day": [date(1, 1, 1), None, date(9999, 12, 31), date(2024, 3, 5)],
    "took": pl.Series([-1, 10**9, None, 2**62]).cast(pl.Duration("ns")),
    "none": [None] * 4,
}


@pytest.mark.parametrize("columns", [FLAT, {"one": [1]}, {"nested": [[{"at": datetime(2024, 3, 5)}], None]}])
def test_the_fingerprints_of_rows_are_those_of_format_2(tmp_path, columns):
    frame = pl.read_parquet(path := write(tmp_path / "a.parquet", **columns))
    mark = b"%08x" % zlib.crc32(ascii(frame.columns).encode())
    values = [(it.to_physical() if it.dtype.is_temporal() else it).to_list() for it in frame]
    (file,) = input_files(path, {})
    with file.open() as reading:
        found = list(file.format.raw_records(reading))
    assert found == [[b"%b%a" % (mark, row) for row in zip(*values, strict=True)]]


def test_a_large_flat_file_loads_as_a_small_one_does(memory_db, tmp_path):
    memory_db.small.load(write(tmp_path / "part=1" / "small.parquet", **FLAT), file_field="file")
    rows = pl.DataFrame(FLAT)[[0, 1, 2, 3] + [0] * 12_000]
    rows.write_parquet(path := tmp_path / "part=1" / "small.parquet")
    assert memory_db.large.load(path, file_field="file").inserted == rows.height
    assert repr(stored(memory_db.large)[:4]) == repr(stored(memory_db.small))
    memory_db.large.export(copy := tmp_path / "copy.parquet", fields=["_id", "big", "text"])
    memory_db.copy.load(copy)
    assert list(memory_db.copy.find()) == list(memory_db.large.find({}, ["big", "text"]))


def test_a_job_reads_the_columns_of_a_large_file(tmp_path):
    chance = random.Random(0)
    path = write(tmp_path / "a.parquet", n=[1, 2] * 40_000, x=[chance.random() for _ in range(80_000)])
    result = docstore.files(path).mapReduce(
        lambda this: docstore.emit(this.n, 1), lambda key, values: sum(values), engine="columns"
    )
    assert list(result) == [{"_id": 1, "value": 40_000}, {"_id": 2, "value": 40_000}]


def test_dates_beyond_pythons_load_as_they_are(memory_db, tmp_path):
    far = pl.Series([253_402_300_799_000, 253_402_300_800_000]).cast(pl.Datetime("ms", "Europe/Berlin"))
    memory_db.a.load(write(tmp_path / "a.parquet", at=far, within=far.to_frame("at").to_struct()))
    expected = [datetime(9999, 12, 31, 23, 59, 59), DatetimeMS(253_402_300_800_000)]
    assert stored(memory_db.a) == [{"at": it, "within": {"at": it}} for it in expected]


def test_what_spark_and_pandas_write(memory_db):
    """pyarrow wrote these: see parquet_files/make.py."""
    memory_db.a.load(INPUTS / "int96.parquet")
    dates = [datetime(9999, 12, 31), datetime(1600, 1, 1), datetime(2024, 3, 5)]
    assert stored(memory_db.a) == [{"until": it, "all": [{"at": it}]} for it in dates]
    memory_db.b.load(INPUTS / "offset_and_map.parquet")
    assert stored(memory_db.b) == [{"at": datetime(2023, 11, 14, 22, 13, 20), "codes": {"404": 7}}]
    with pytest.raises(FileError, match="row 1: a time in a map is outside the years"):
        memory_db.c.load(INPUTS / "int96_in_a_map.parquet")
    with pytest.raises(FileError, match=r"a column that Polars cannot read \(precision"):
        memory_db.d.load(INPUTS / "decimal_of_50_digits.parquet")


def test_a_partitioned_folder_keeps_its_columns(memory_db, tmp_path):
    partitions = {
        "day=2024-03-05/hour=07/zip=00501": {"day": datetime(2024, 3, 5), "hour": 7, "zip": "00501"},
        "day=2024-03-06/hour=12/zip=10001": {"day": datetime(2024, 3, 6), "hour": 12, "zip": "10001"},
        "day=__HIVE_DEFAULT_PARTITION__/hour=0/zip=a%2Fb": {"day": None, "hour": 0, "zip": "a/b"},
    }
    for folder in partitions:
        write(tmp_path / folder / "part-0.parquet", n=range(60))
    for name in "_metadata", "_common_metadata", "_SUCCESS":
        (tmp_path / name).write_bytes(b"PAR1")
    memory_db.a.load(tmp_path)
    assert stored(memory_db.a) == [{"n": n, **fields} for fields in partitions.values() for n in range(60)]
    with pytest.warns(LoadWarning, match="already loaded"):
        memory_db.a.load(tmp_path / "day=2024-03-06")
