"""The Python values that columns stand for: their types, and how they are made and weighed."""

import sys
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from enum import Enum
from functools import cache
from itertools import compress, islice, repeat
from operator import add, is_, mul
from time import struct_time
from types import NoneType
from typing import Any

import polars as pl
from bson import Binary, DatetimeMS, Decimal128, Int64, ObjectId

from docstore.columns.forms.codes import rank
from docstore.plans.operations import OPERATIONS
from docstore.values.order import EPOCH
from docstore.values.types import MISSING, Missing

MICROSECOND = timedelta(microseconds=1)


class Unreached(Enum):
    """Why a path stops before its last name."""

    DEAD_END = "a field on the way is missing, or is not a document"
    BLOCKED = "a field on the way is an array or a reference"


WHOLE = frozenset({int, Int64, bool})
NUMBERS = WHOLE | {float}
# Two equal values of these types, and of one type of whole number, are the same in every way.
SAME_IF_EQUAL = frozenset({str, NoneType, Missing, Unreached, ObjectId, date, timedelta})
SCALARS = SAME_IF_EQUAL | NUMBERS | {datetime, time, bytes, Binary, DatetimeMS, Decimal128}
TYPE_OF_CONTAINER: dict[Any, type] = {"{}": dict, "{:}": dict, "()": tuple, "[]": list, "{,}": set}
TYPE_OF_CONTAINER |= {"{?}": dict}  # As "{}", but a field whose value is MISSING is left out.
TYPE_OF_CONTAINER |= {datetime.timetuple: struct_time, datetime.utctimetuple: struct_time}
_FEW_DATES = 500
_SAMPLE = 100


def naive_dates(microseconds: pl.Series) -> list[datetime]:
    """Adding each date's second to its hour is faster than Polars' conversion, which freezegun also fools."""
    if len(microseconds) < _FEW_DATES:
        return [EPOCH + MICROSECOND * count for count in microseconds.to_list()]
    seconds, fractions = microseconds // 10**6, microseconds % 10**6
    codes, used = rank(seconds // 3600)
    hours = pl.Series([EPOCH + timedelta(hours=hour) for hour in used.to_list()], dtype=pl.Object)
    dates = map(add, hours.gather(codes).to_list(), _seconds_of_an_hour().gather(seconds % 3600).to_list())
    return list(
        map(add, dates, map(mul, repeat(MICROSECOND), fractions.to_list())) if fractions.max() else dates
    )


@cache
def _seconds_of_an_hour() -> pl.Series:
    return pl.Series([timedelta(seconds=second) for second in range(3600)], dtype=pl.Object)


def build(function: Any, keywords: tuple[str, ...], arguments: Sequence[list[Any]]) -> list[Any]:
    """For each row, the container that a plan's call makes of that row's arguments."""
    if function == "()":
        return list(zip(*arguments, strict=True))
    if function in ("[]", "{,}"):
        return list(map(TYPE_OF_CONTAINER[function], zip(*arguments, strict=True)))
    if function not in ("{}", "{?}"):
        return list(map(OPERATIONS.get(function, function), *arguments))
    # Filling copies a field at a time is over twice as fast as making each dict from pairs.
    documents = list(map(dict.copy, repeat(dict.fromkeys(keywords), len(arguments[0]))))
    for name, values in zip(keywords, arguments, strict=True):
        for document, value in zip(documents, values, strict=True):
            document[name] = value
        for document in compress(documents, map(is_, values, repeat(MISSING))) if function == "{?}" else ():
            del document[name]
    return documents


def object_bytes(values: list[Any]) -> int:
    """An estimate, from some of the values."""
    sample = values[:: 1 + len(values) // _SAMPLE]
    return len(values) * (8 + sum(map(_deep_size, sample)) // (len(sample) or 1))


def _deep_size(value: Any) -> int:
    if not isinstance(value, dict | list | tuple | set):
        return sys.getsizeof(value)
    sample = list(islice(value.values() if isinstance(value, dict) else value, _SAMPLE))
    return sys.getsizeof(value) + len(value) * sum(map(_deep_size, sample)) // (len(sample) or 1)
