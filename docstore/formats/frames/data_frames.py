"""A DataFrame or an Arrow stream as documents. pandas is used only if the caller has already imported it."""

import sys
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from bson import Decimal128

from docstore.runtime.polars import why_unusable
from docstore.values.codec import Document

_ROWS_AT_A_TIME = 10_000
_READY = frozenset({str, int, bool, type(None)})


def is_frame(value: Any) -> bool:
    """A Series of pandas or Polars is an Arrow stream too, but its items are taken for documents."""
    kind = type(value)
    return _is_pandas(value) or (hasattr(kind, "__arrow_c_stream__") and not hasattr(kind, "dtype"))


def frame_documents(frame: Any) -> Iterator[Document]:
    if _is_pandas(frame):
        return _pandas_documents(frame)
    if reason := why_unusable():
        raise RuntimeError(reason)
    from docstore.formats.frames.arrow_values import arrow_documents

    return arrow_documents(frame)


def _is_pandas(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _pandas_documents(frame: Any) -> Iterator[Document]:
    """One document a row. An index is kept if it has a name or holds more than row numbers."""
    index = frame.index
    if any(name is not None and name not in frame.columns for name in index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif not any(index.names) and len(index) and index.dtype.kind not in "iu":
        frame = frame.reset_index()
    names = [_name(label) for label in frame.columns]
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise ValueError(f"the DataFrame has more than one column named {repeated[0]!r}")
    for start in range(0, len(frame), _ROWS_AT_A_TIME):
        page = frame.iloc[start : start + _ROWS_AT_A_TIME]
        columns = [list(map(_value, page.iloc[:, place].tolist())) for place in range(len(names))]
        yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _name(label: Any) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def _value(value: Any) -> Any:
    if type(value) in _READY:
        return value
    if isinstance(value, float):
        return None if value != value else float(value)
    pandas, numpy = sys.modules["pandas"], sys.modules["numpy"]
    if value is pandas.NA or value is pandas.NaT:
        return None
    if isinstance(value, datetime):
        return value.to_pydatetime(warn=False) if isinstance(value, pandas.Timestamp) else value
    if isinstance(value, dict):
        return {name: _value(item) for name, item in value.items()}
    if isinstance(value, list | tuple | numpy.ndarray):
        return [_value(item) for item in value]
    if isinstance(value, numpy.datetime64):
        return _value(pandas.Timestamp(value))
    if isinstance(value, timedelta | numpy.timedelta64):
        # Milliseconds, which is what subtracting two dates gives in MongoDB.
        return None if pandas.isna(value) else pandas.Timedelta(value) // pandas.Timedelta(milliseconds=1)
    if isinstance(value, numpy.generic):
        return _value(float(value) if isinstance(value, numpy.floating) else value.item())
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, Decimal):
        return None if value.is_nan() else Decimal128(value)
    if isinstance(value, pandas.Period):
        return _value(value.start_time)
    return str(value) if isinstance(value, pandas.Interval | time) else value
