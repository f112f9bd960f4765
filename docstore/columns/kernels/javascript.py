"""JavaScript's operations on numbers, dates and arrays. Each gives None unless it is sure to match V8.

Every number is a double, so its arithmetic is Polars' own.
"""

import operator
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from types import NoneType
from typing import Any

import polars as pl
from bson import Int64, ObjectId

from docstore.columns.cache import check_fits
from docstore.columns.forms.building import column_of, concatenate, interleave
from docstore.columns.forms.codes import as_rows, divide, row_numbers, rows_where, zeros
from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Lists,
    Mixed,
    Vector,
    as_vector,
    constant,
    holds,
    is_constant,
    possible_kinds,
)
from docstore.columns.forms.tidying import as_lists
from docstore.columns.kernels import dates, timestamps
from docstore.plans.javascript import operations
from docstore.plans.javascript.operations import INHERITED_NAMES, KEPT_FOR, TYPEOF, Operation
from docstore.plans.operations import OPERATIONS
from docstore.values.types import MISSING, Missing

Kernel = Callable[..., Column | None]

_PLAIN_NUMBERS = (int, float)
_TIME_PARTS = {
    "Hours": (3_600_000, 24),
    "Minutes": (60_000, 60),
    "Seconds": (1000, 60),
    "Milliseconds": (1, 1000),
}
_BYTES_PER_ENTRY = 32
_LATEST_MILLISECOND = 2**48  # Beyond any date that Python has, and far from overflowing as microseconds.


def _numbers(column: Column) -> pl.Series | None:
    """The column converted to doubles, as arithmetic converts it. A constant gives a series of one row."""
    vector = dates.operand(column)
    if vector is None or vector.kind not in (int, float, bool, Int64, datetime):
        return None
    return (vector.data // 1000 if vector.kind is datetime else vector.data).cast(pl.Float64)


def _has_kind(column: Column, *kinds: type) -> bool:
    return column.kinds <= set(kinds)


def _only_value(column: Column) -> Any:
    return column.dictionary().values[0] if is_constant(column) else NotImplemented


def _of_doubles(doubles: pl.Series) -> Column:
    """A column of these doubles. A vector holds only finite ones, so the others go in a dictionary."""
    if (is_finite := doubles.is_finite()).all():
        return Vector(float, doubles)
    odd = doubles.filter(~is_finite)
    codes = odd.is_nan().cast(pl.UInt32) * 2 + (odd == float("inf")).cast(pl.UInt32)
    whole = Dictionary(row_numbers(3), [float("-inf"), float("inf"), float("nan")])
    parts = [
        (rows_where(is_finite), Vector(float, doubles.filter(is_finite))),
        (rows_where(~is_finite), whole.take(codes)),
    ]
    return interleave([part for part in parts if len(part[0])])  # type: ignore[misc]


def has_negative_zero(doubles: pl.Series) -> bool:
    return bool((doubles.reinterpret(dtype=pl.Int64) == -(2**63)).any())


def _arithmetic(work: Callable[..., pl.Series | None], count: int, /, *columns: Column) -> Column | None:
    operands = list(map(_numbers, columns))
    if len(operands) != count or any(it is None for it in operands) or (result := work(*operands)) is None:
        return None
    return Vector(bool, result) if result.dtype == pl.Boolean else _of_doubles(result)


def _add(left: Column, right: Column, /) -> Column | None:
    """`+` on numbers. Dates are left to V8, because `+` joins them as text."""
    return None if datetime in left.kinds | right.kinds else _arithmetic(OPERATIONS["+"], 2, left, right)


def _are_counts(numbers: pl.Series) -> bool:
    return bool(
        ((numbers >= 0) & (numbers < 2**53) & (numbers.floor() == numbers)).all()
    ) and not has_negative_zero(numbers)


def _remainder(left: pl.Series, right: pl.Series) -> pl.Series | None:
    is_plain = _are_counts(left) and _are_counts(right) and (right > 0).all()
    return (left.cast(pl.Int64) % right.cast(pl.Int64)).cast(pl.Float64) if is_plain else None


def _bitwise(work: Callable[[Any, Any], Any], /, *sides: pl.Series) -> pl.Series | None:
    if not all((side.abs() < 2**31).all() for side in sides):
        return None
    result: pl.Series = work(*(side.cast(pl.Int64) for side in sides))
    return result.cast(pl.Float64)


def _round(numbers: pl.Series) -> pl.Series:
    """`Math.round`, which rounds a half upwards: -2.5 gives -2."""
    return numbers.ceil().zip_with(numbers - numbers.floor() >= 0.5, numbers.floor())


def _extreme(function: Callable[..., pl.Expr], left: pl.Series, right: pl.Series) -> pl.Series | None:
    is_plain = not (has_negative_zero(left) or has_negative_zero(right))
    sides = [pl.lit(it) if len(it) > 1 else pl.lit(it).first() for it in (left.alias("a"), right.alias("b"))]
    return pl.select(function(*sides)).to_series() if is_plain else None


def _whole_part(numbers: Column, /) -> Column | None:
    """`parseInt` of numbers. It reads their text, so those that print with an exponent are left to V8."""
    data = _numbers(numbers) if _has_kind(numbers, *_PLAIN_NUMBERS) else None
    is_plain = data is not None and ((data == 0) | data.is_between(1e-6, 1e20)).all()
    return Vector(float, data.abs().floor()) if data is not None and is_plain else None


def _equals(is_strict: bool, left: Column, right: Column, /) -> Column | None:
    sides = (left, right)
    # Loosely, a NumberLong equals a number. Two objects are equal only if they are one.
    numbers = sum(_has_kind(it, *_PLAIN_NUMBERS) for it in sides)
    if numbers == 2 or (numbers and not is_strict and any(_has_kind(it, Int64, bool) for it in sides)):
        return _arithmetic(OPERATIONS["=="], 2, left, right)
    for one, other in (sides, sides[::-1]) if is_strict else ():
        if (kind := type(_only_value(one))) in (str, NoneType, Missing) and not holds(other, kind):
            return constant(False, len(left))
    return None


def _truthy(column: Column, /) -> Column | None:
    if isinstance(column, Dictionary):
        return None
    return (
        Vector(bool, column.truth()) if _has_kind(column, int, float, bool) else constant(True, len(column))
    )


def _or_else(column: Column, default: Column, /) -> Column | None:
    if (verdicts := _truthy(column)) is None:
        return None
    if (truth := verdicts.truth()).all():
        return column
    if isinstance(column, Vector) and column.kind in _PLAIN_NUMBERS and (other := as_vector(default)):
        is_number = other.kind is float
        return Vector(float, column.data.cast(pl.Float64).zip_with(truth, other.data)) if is_number else None
    parts = [
        (rows_where(rows), side.take(rows))
        for side, rows in ((column, truth), (default, ~truth))
        if rows.any()
    ]
    return interleave(parts)


def _by_type(answer: Callable[..., Any], column: Column, /, *options: Column) -> Column | None:
    """A call whose result depends only on the type of its first argument."""
    if isinstance(column, Dictionary) or not all(map(is_constant, options)):
        return None
    found = answer(*column.kinds, *map(_only_value, options))
    return None if found is None else constant(found, len(column))


# Dates


def _date_of(milliseconds: pl.Series | None) -> Vector | None:
    if milliseconds is None or not (milliseconds.abs() < _LATEST_MILLISECOND).all():
        return None
    return dates.checked(Vector(datetime, milliseconds.cast(pl.Int64) * 1000))


def _new_date(moment: Column, /) -> Column | None:
    return _date_of(_numbers(moment)) if _has_kind(moment, int, float, Int64, datetime) else None


def _milliseconds(moment: Column) -> pl.Series | None:
    return moment.data // 1000 if isinstance(moment, Vector) and moment.kind is datetime else None


def _get_time(moment: Column, /) -> Column | None:
    return None if (time := _milliseconds(moment)) is None else Vector(float, time.cast(pl.Float64))


def _get_time_part(part: str, moment: Column, /) -> Column | None:
    unit, count = _TIME_PARTS[part]
    return None if (time := _milliseconds(moment)) is None else Vector(int, time // unit % count)


def _set_time_parts(first: str, moment: Column, /, *amounts: Column) -> Column | None:
    """`setHours(h, m, s)` moves the date by how far each part is from the one that it has."""
    if (time := _milliseconds(moment)) is None or not amounts:
        return None
    moved, names = time, list(_TIME_PARTS)
    units = (
        [(dates.DAY // 1000, 0)]
        if first == "Date"
        else [_TIME_PARTS[it] for it in names[names.index(first) :]]
    )
    for (unit, count), amount in zip(units, amounts, strict=False):
        if (wanted := _numbers(amount)) is None or not (wanted.abs() < 2**24).all():
            return None
        present = time // unit % count if count else time.cast(pl.Datetime("ms")).dt.day().cast(pl.Int64)
        moved = moved - (present - wanted.cast(pl.Int64)) * unit
    return _date_of(moved)


def _get_timestamp(ids: Column, /) -> Column | None:
    found = (
        timestamps.generation_time(ids, constant("generation_time", 1)) if ids.kinds == {ObjectId} else None
    )
    return Vector(datetime, found.data) if isinstance(found, Vector) else None


# Objects and arrays


def _member(owner: Column, names: Column, /) -> Column | None:
    name = _only_value(names)
    if (
        isinstance(owner, Containers)
        and owner.function == "{}"
        and type(name) is str
        and name not in INHERITED_NAMES
    ):
        return dict(zip(owner.keywords, owner.arguments, strict=True)).get(name) or constant(
            MISSING, len(owner)
        )
    if isinstance(owner, Lists) and name == "length":
        return Vector(int, owner.lengths)
    index = as_vector(names)
    if not isinstance(owner, Lists) or index is None or index.kind not in _PLAIN_NUMBERS:
        return None
    has = (
        (index.data >= 0) & (index.data < owner.lengths) & (index.data.cast(pl.Float64).floor() == index.data)
    )
    found = owner.items.take(owner.starts.filter(has) + index.data.filter(has).cast(pl.Int64))
    parts = [(rows_where(has), found), (lacking := rows_where(~has), constant(MISSING, len(lacking)))]
    return interleave([part for part in parts if len(part[0])])


def _with_indexes(as_text: bool, column: Column, /) -> Column | None:
    """Each item of each array, paired with its index."""
    if column.kinds != {list}:
        return None
    distinct = column.dictionary() if isinstance(column, Dictionary) else None
    lists = as_lists(column if distinct is None else column_of(distinct.values))
    if not (total := int(lists.lengths.sum())):
        return constant([], len(column))
    owners, items = lists.flatten()
    packed = Lists.of(lists.lengths, items)
    indexes: Column = Vector(int, row_numbers(total) - packed.starts.gather(owners))
    if as_text:
        numbers = indexes.dictionary()
        indexes = Dictionary(numbers.codes, list(map(str, numbers.values)))
    pairs = replace(packed, items=Containers("()", (), (indexes, items)))
    return pairs if distinct is None else pairs.take(distinct.codes)


def _entries(column: Column, /) -> Column | None:
    if not isinstance(column, Containers) or column.function != "{}":
        return _with_indexes(True, column)
    rows, width = len(column), len(column.keywords)
    check_fits(rows * width * _BYTES_PER_ENTRY, "the fields of the objects that map loops over")
    places = row_numbers(rows * width)
    fields = places % width
    values = concatenate(column.arguments).take(fields * rows + places // width)
    pairs = Containers("()", (), (Dictionary(fields, list(column.keywords)), values))
    return Lists.of(zeros(rows) + width, pairs)


def _index_of(lists: Column, wanted: Column, /) -> Vector | None:
    value = _only_value(wanted)
    if (
        not isinstance(lists, Lists)
        or type(value) not in (str, float)
        or value != value
        or not lists.lengths.sum()
    ):
        return None
    owners, items = lists.flatten()
    distinct = items.dictionary()
    verdicts = [type(it) in (str, int, float) and it == value for it in distinct.values]
    places = rows_where(pl.Series(verdicts).gather(distinct.codes))
    places = places.gather(as_rows(owners.gather(places).arg_unique()))
    rows, starts = owners.gather(places), lists.lengths.cum_sum() - lists.lengths
    return Vector(int, (zeros(len(lists)).cast(pl.Int64) - 1).scatter(rows, places - starts.gather(rows)))


def _includes(lists: Column, wanted: Column, /) -> Column | None:
    return None if (found := _index_of(lists, wanted)) is None else Vector(bool, found.data >= 0)


def _backwards(lists: Column, /) -> Column | None:
    if not isinstance(lists, Lists):
        return None
    count = len(lists.items)
    return Lists(
        count - lists.starts - lists.lengths, lists.lengths, lists.items.take(row_numbers(count).reverse())
    )


def _as_field(column: Column, /) -> Column | None:
    if isinstance(column, Vector) and column.kind is int:
        return Vector(float, column.data.cast(pl.Float64))
    return None if int in possible_kinds(column) else column


def _field_name(names: Column, may_be_index: Column, /) -> Column | None:
    """`field_name` on texts. It checks them and returns the same column, so a sorted one stays sorted."""
    if not isinstance(names, Dictionary) or names.kinds != {str}:
        return None
    operations.check_names(names.dictionary().values, _only_value(may_be_index))
    return names


def _emitted(column: Column, reader: Column, /) -> Column | None:
    if possible_kinds(column) <= KEPT_FOR[_only_value(reader)]:
        return column
    if isinstance(column, Vector):
        return _as_field(column) if column.kind is int else None
    if isinstance(column, Dictionary):
        distinct = column.dictionary()
        return Dictionary(
            distinct.codes, [operations.emitted(it, _only_value(reader)) for it in distinct.values]
        )
    if isinstance(column, Lists):
        items = _emitted(column.items, reader) if len(column.items) else column.items
        return None if items is None else replace(column, items=items)
    if isinstance(column, Mixed):
        parts = [(rows, _emitted(part, reader)) for rows, part in column.split]
        return None if any(part is None for _, part in parts) else interleave(parts)  # type: ignore[arg-type]
    # An int in a field is a stored document's int32, which stays one.
    keeps = column.function != "[]"
    arguments = [_emitted_field(it, reader) if keeps else _emitted(it, reader) for it in column.arguments]
    return None if any(it is None for it in arguments) else replace(column, arguments=tuple(arguments))  # type: ignore[arg-type]


def _emitted_field(column: Column, reader: Column) -> Column | None:
    if int not in column.kinds:
        return _emitted(column, reader)
    return column if column.kinds - {int} <= KEPT_FOR[_only_value(reader)] else None


def _emitted_key(column: Column, /) -> Column | None:
    return None if holds(column, Missing) else _emitted(column, constant("JavaScript", 1))


def _operation(kind: Any, name: str) -> Operation:
    return Operation(kind, (name,))


_ON_NUMBERS: dict[tuple[str, str, int], Callable[..., pl.Series | None]] = {
    **{("operator", sign, 2): OPERATIONS[sign] for sign in ("-", "*", "<", "<=", ">", ">=")},
    ("operator", "/", 2): divide,
    ("operator", "%", 2): _remainder,
    ("operator", "~", 1): lambda numbers: _bitwise(operator.xor, numbers, pl.Series([-1.0])),
    ("operator", "|", 2): partial(_bitwise, operator.or_),
    ("operator", "&", 2): partial(_bitwise, operator.and_),
    ("operator", "negative", 1): lambda numbers: numbers * -1.0,
    ("operator", "positive", 1): lambda numbers: numbers,
    ("function", "Number", 1): lambda numbers: numbers,
    ("function", "isNaN", 1): pl.Series.is_nan,
    ("function", "Math.abs", 1): pl.Series.abs,
    ("function", "Math.floor", 1): pl.Series.floor,
    ("function", "Math.ceil", 1): pl.Series.ceil,
    ("function", "Math.trunc", 1): lambda numbers: numbers.ceil().zip_with(numbers < 0, numbers.floor()),
    ("function", "Math.round", 1): _round,
    ("function", "Math.sqrt", 1): pl.Series.sqrt,
    ("function", "Math.min", 2): partial(_extreme, pl.min_horizontal),
    ("function", "Math.max", 2): partial(_extreme, pl.max_horizontal),
}

FOR_DICTIONARIES = (
    *(operations.as_field, operations.field_name, operations.emitted, operations.emitted_key),
    *(operations.array, operations.indexed, operations.entries, _operation("operator", "===")),
)
"""These are quicker than a call for each value even on a dictionary, whose values they mostly keep."""

KERNELS: dict[object, Kernel] = {
    **{
        _operation(kind, name): partial(_arithmetic, work, count)
        for (kind, name, count), work in _ON_NUMBERS.items()
    },
    _operation("operator", "+"): _add,
    _operation("operator", "=="): partial(_equals, False),
    _operation("operator", "==="): partial(_equals, True),
    _operation("operator", "member"): _member,
    _operation("operator", "typeof"): partial(_by_type, lambda kind: TYPEOF.get(kind, "object")),
    _operation("operator", "instanceof"): partial(
        _by_type, lambda kind, name: {"Date": kind is datetime, "Array": kind is list}.get(name)
    ),
    _operation("function", "Array.isArray"): partial(_by_type, lambda kind, *_: kind is list),
    _operation("function", "parseInt"): _whole_part,
    _operation("new", "Date"): _new_date,
    _operation("method", "getTime"): _get_time,
    _operation("method", "valueOf"): _get_time,
    _operation("method", "getTimestamp"): _get_timestamp,
    **{
        _operation(kind, f"{verb}{zone}{part}"): partial(kernel, part)
        for kind, verb, kernel, parts in (
            ("method", "get", _get_time_part, _TIME_PARTS),
            ("after", "set", _set_time_parts, ("Date", *_TIME_PARTS)),
        )
        for zone in ("", "UTC")
        for part in parts
    },
    operations.truthy: _truthy,
    operations.or_else: _or_else,
    operations.is_null: partial(_by_type, lambda kind: False),
    operations.array: lambda column, /: column if column.kinds == {list} else None,
    operations.addend: lambda column, /: _as_field(column) if _has_kind(column, *_PLAIN_NUMBERS) else None,
    operations.indexed: partial(_with_indexes, False),
    operations.entries: _entries,
    _operation("method", "indexOf"): _index_of,
    _operation("method", "includes"): _includes,
    operations.backwards: _backwards,
    operations.as_field: _as_field,
    operations.field_name: _field_name,
    operations.emitted: _emitted,
    operations.emitted_key: _emitted_key,
}
