"""Writes the files in this folder, which have types that Polars does not write. It needs pyarrow."""

from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

DATES = [datetime(9999, 12, 31), datetime(1600, 1, 1), datetime(2024, 3, 5)]
AS_SPARK = {"use_deprecated_int96_timestamps": True, "store_schema": False}


def write(name, columns, **options):
    pq.write_table(pa.table(columns), Path(__file__).with_name(f"{name}.parquet"), **options)


write("int96", {"until": DATES, "all": [[{"at": it}] for it in DATES]}, **AS_SPARK)
times = pa.array([[("until", DATES[0])]], pa.map_(pa.string(), pa.timestamp("us")))
write("int96_in_a_map", {"times": times}, **AS_SPARK)
at = pa.array([1_700_000_000_000], pa.timestamp("ms", "+05:30"))
write("offset_and_map", {"at": at, "codes": pa.array([[(404, 7)]], pa.map_(pa.int32(), pa.int32()))})
write("decimal_of_50_digits", {"price": pa.array([1], pa.decimal256(50, 2))})
