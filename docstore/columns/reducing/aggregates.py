"""Proven folds, run on whole columns. Where one gives None, reduce is called on the values instead."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, count, islice, repeat, takewhile
from typing import Any, NamedTuple

import polars as pl

from docstore.columns.calls.budget import Budget
from docstore.columns.forms.building import column_of, concatenate
from docstore.columns.forms.codes import Codes, as_rows, combine, row_numbers, zeros
from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Lists,
    Vector,
    as_vector,
    constant,
    holds,
    leaves,
    possible_kinds,
)
from docstore.columns.forms.objects import NUMBERS, SCALARS, WHOLE, build
from docstore.columns.kernels.dates import is_fixed
from docstore.columns.kernels.table import is_hashable
from docstore.columns.mapping.selection import Selection
from docstore.columns.reducing.grouping import Grouping, ranks
from docstore.columns.reducing.javascript import allows, as_whole
from docstore.columns.reducing.sums import sum_numbers
from docstore.plans import folds
from docstore.plans.folds import Fold
from docstore.plans.javascript.folds import ORDERED, GuardedFold
from docstore.plans.plan import Declined

GROUPS_AT_ONCE = 10_000

Results = Callable[[], Iterable[Any]]
"""Gives each group's result. It waits, so that a record's aggregates can share one pass over the rows."""


class SizedUnion(folds.Union):
    """A union of which only the size will be read. A `range` of that length stands for each set."""


class _FoldInput(NamedTuple):
    """`part` is the piece of each `whole` value that a fold reads."""

    part: Column
    whole: Column
    grouping: Grouping


def aggregate(fold: Fold, values: Column, grouping: Grouping) -> Results | None:
    """What reduce would return for each group."""
    is_uniform = len(values.kinds) == 1 or values.kinds <= SCALARS
    if not is_uniform or not fold.accepts(first_of(values)):
        return None
    return _aggregate(fold, _FoldInput(values, values, grouping))


def first_of(column: Column) -> list[Any]:
    return column.take(row_numbers(1)).to_list()


def ignores_order(fold: Fold | None, values: Column) -> bool:
    match fold:
        case folds.Sum() | folds.Truth():
            return True
        case folds.Extreme(key=None):  # Unless equal values can differ.
            return all(possible_kinds(leaf) <= {int, str, datetime} for leaf in leaves(values))
        case folds.ByField(fields=fields, others="dropped" | "refused"):
            return all(ignores_order(inner, values) for _, inner in fields)
        case folds.EachField(fold=inner) | GuardedFold(fold=inner):
            return ignores_order(inner, values)
    return False


def _aggregate(fold: Fold, input: _FoldInput) -> Results | None:
    run = _AGGREGATES.get(type(fold))
    return run(fold, input) if run else None


def _either(fold: folds.Either, input: _FoldInput) -> Results | None:
    first = first_of(input.part)
    return next((_aggregate(one, input) for one in fold.folds if one.accepts(first)), None)


def _guarded(fold: GuardedFold, input: _FoldInput) -> Results | None:
    if isinstance(inner := fold.fold, folds.Extreme):
        keys = _keys_compared(inner, input)
        if keys is None or not keys.kinds <= ORDERED:
            return None
    if not allows(fold, input.part):
        return None
    return _aggregate(inner, input._replace(part=as_whole(input.part)) if inner == folds.Sum(0.0) else input)


def _sum(fold: folds.Sum, input: _FoldInput) -> Results | None:
    column, start = input.part, fold.start
    if column.kinds == {timedelta}:
        vector = as_vector(column)
        durations = sum_numbers(Vector(int, vector.data), input.grouping) if vector else None
        return durations and (lambda: [timedelta(microseconds=total) for total in durations()])
    # With no start, a lone True, Int64 or -0.0 would stay as it is.
    if not column.kinds <= ({int, float} if start is None else NUMBERS):
        return None
    if start is None and float in column.kinds and not column.truth().all():
        return None
    totals = sum_numbers(column, input.grouping)
    return totals and (lambda: list(map(float, totals()))) if type(start) is float else totals


def _truth(fold: folds.Truth, input: _FoldInput) -> Results | None:
    column = input.part
    if not isinstance(column, Vector) and not fold.accepts(column.dictionary().values):
        return None
    verdicts = input.grouping.aggregate(column.truth(), fold.function)
    return lambda: verdicts().to_list()


def _pick(fold: folds.Pick, input: _FoldInput) -> Results:
    grouping = input.grouping
    rows = (
        grouping.firsts if fold.which == "first" else grouping.aggregate(row_numbers(len(input.part)), "max")
    )
    return lambda: input.part.take(rows()).to_list()


def _keys_compared(fold: folds.Extreme, input: _FoldInput) -> Column | None:
    if fold.key is None:
        return input.part
    try:
        return Selection(len(input.part), {folds.VALUE: input.whole}, Budget()).evaluate(fold.key)
    except Declined:
        return None


def _extreme(fold: folds.Extreme, input: _FoldInput) -> Results | None:
    column, grouping, keys = input.part, input.grouping, _keys_compared(fold, input)
    if keys is None or (orders := _orders(keys)) is None or not _beats_start(fold, keys):
        return None
    if fold.key is None and isinstance(column, Vector) and column.kind in WHOLE | {datetime, timedelta}:
        found = grouping.aggregate(column.data, fold.function)
        return lambda: replace(column, data=found()).to_list()
    return lambda: column.take(winners(grouping, orders, fold.function, fold.ties)).to_list()


def winners(grouping: Grouping, orders: Sequence[pl.Series], function: str, ties: str) -> pl.Series:
    """The row in each group that is least, or greatest, by each of the `orders` in turn."""
    table = pl.DataFrame({"code": grouping.codes.numbers} | {str(n): it for n, it in enumerate(orders)})
    rows = table.lazy().with_row_index("row")
    for order in map(pl.col, table.columns[1:]):
        rows = rows.filter(order == getattr(order, function)().over("code"))
    best = pl.col("row").min() if ties == "first" else pl.col("row").max()
    return as_rows(rows.group_by("code").agg(best).sort("code").collect(engine="in-memory")["row"])


def _orders(keys: Column) -> list[pl.Series] | None:
    """Series that sort in turn as Python sorts the keys, if it can."""
    if isinstance(keys, Containers) and keys.function in ("()", "[]"):
        parts = list(map(_orders, keys.arguments))
        return None if any(part is None for part in parts) else [it for part in parts for it in part or ()]
    if isinstance(keys, Vector):
        return [keys.data] if is_fixed(keys.zone) else None
    is_ordered = keys.kinds == {str} or folds.Extreme("min").accepts(keys.dictionary().values)
    return [ranks(keys).numbers] if is_ordered and keys.kinds <= SCALARS else None


def _beats_start(fold: folds.Extreme, keys: Column) -> bool:
    if fold.start is None:
        return True
    if isinstance(keys, Vector) and (keys.kind is not float or keys.truth().all()):
        keys = replace(keys, data=pl.Series(keys.bounds, dtype=keys.data.dtype))
    return replace(fold, key=None if fold.key is None else folds.VALUE).accepts(keys.dictionary().values)


def _fields_of(column: Column) -> dict[Any, Column] | None:
    """None unless every row has the same fields, or the same length."""
    if isinstance(column, Dictionary) and len(column.kinds) == 1 and column.kinds <= {dict, list, tuple}:
        distinct, is_named = column.dictionary(), column.kinds == {dict}
        names, *others = {tuple(it) if is_named else range(len(it)) for it in distinct.values}
        if others or (is_named and not all(type(name) is str for name in names)):
            return None
        return {name: Dictionary(distinct.codes, [it[name] for it in distinct.values]) for name in names}
    if not isinstance(column, Containers) or column.function not in ("{}", "()", "[]"):
        return None
    return dict(zip(column.keywords or range(len(column.arguments)), column.arguments, strict=True))


def _named_fields(fold: folds.ByField, input: _FoldInput) -> Results | None:
    if (fields := _fields_of(input.part)) is None:
        return None
    kept: dict[Any, Fold] = dict.fromkeys(fields, folds.Pick("first")) if fold.others == "kept" else {}
    return _by_field(kept | dict(fold.fields), fold.kind, fields, input)


def _each_field(fold: folds.EachField, input: _FoldInput) -> Results | None:
    fields = _fields_of(input.part)
    return _by_field(dict.fromkeys(fields, fold.fold), fold.kind, fields, input) if fields else None


def _by_field(
    by_name: dict[Any, Fold], kind: Any, fields: dict[Any, Column], input: _FoldInput
) -> Results | None:
    if not by_name or not by_name.keys() <= fields.keys():
        return None
    parts = [_aggregate(fold, input._replace(part=fields[name])) for name, fold in by_name.items()]
    if not all(parts):
        return None

    def results() -> Iterable[Any]:
        function, plain = ("{}", dict) if input.part.kinds == {dict} else ("[]", list)
        columns = [iter(part()) for part in parts if part]
        pages = (
            build(function, tuple(by_name), [list(islice(it, GROUPS_AT_ONCE)) for it in columns])
            for _ in count()
        )
        built = chain.from_iterable(takewhile(bool, pages))
        return built if kind is plain else map(kind, built)

    return results


class _Members(NamedTuple):
    """The items, or keys, of containers. `owners` has the row of each, unless every row has just one."""

    owners: pl.Series | None
    items: Column


def _members(column: Column) -> _Members | None:
    """In order, but for those of a set. An item of a set or a Counter may be repeated."""
    if isinstance(column, Lists):
        return _Members(*column.flatten())
    if isinstance(column, Containers) and column.function in ("[]", "()", "{,}"):
        return _side_by_side(column.arguments)
    if isinstance(column, Containers) and column.function in (set, frozenset, list, tuple):
        return _members(column.arguments[0])
    if len(column.kinds) > 1 or not column.kinds <= {list, tuple, set, frozenset}:
        return None
    distinct = column.dictionary()
    return _members(column_of(list(map(list, distinct.values))).take(distinct.codes))


def _side_by_side(columns: Sequence[Column]) -> _Members:
    if len(columns) == 1:
        return _Members(None, columns[0])
    rows, positions = len(columns[0]), row_numbers(len(columns[0]) * len(columns))
    owners = positions // len(columns)
    return _Members(owners, concatenate(columns).take(positions % len(columns) * rows + owners))


def _entries(column: Column, adds: bool) -> tuple[_Members, Column] | None:
    """The keys of dicts, and their values. If they are to be added up, a count may be given as ones."""
    if isinstance(column, Containers):
        arguments = column.arguments
        if column.function == "{:}" and len(arguments) == 2:
            return _Members(None, arguments[0]), arguments[1]
        if column.function == "{}":
            names = [constant(name, len(column)) for name in column.keywords]
            return _side_by_side(names), _side_by_side(arguments).items
        if column.function is Counter and arguments[0].kinds == {dict}:
            return _entries(arguments[0], adds)
        if column.function is Counter and adds and (counted := _members(arguments[0])):
            return counted, constant(1, len(counted.items))
    if len(column.kinds) > 1 or not column.kinds <= {dict, Counter}:
        return None
    distinct = column.dictionary()
    keys, values = (
        _members(Dictionary(distinct.codes, [list(view(entries)) for entries in distinct.values]))
        for view in (dict.keys, dict.values)
    )
    return keys and values and (keys, values.items)


def _equality_codes(column: Column) -> Codes | None:
    """Codes that are equal where a set or a dict takes two values for one."""
    if not len(column) or not is_hashable(column):
        return None
    if isinstance(column, Containers):
        parts = list(map(_equality_codes, column.arguments))
        return combine(list(filter(None, parts))) if all(parts) else None
    if isinstance(column, Vector):
        return ranks(column) if is_fixed(column.zone) else None
    if isinstance(column, Dictionary) and column.is_sorted and not holds(column, datetime):
        return Codes(column.codes, len(column.values))
    distinct, code_of = column.dictionary(), dict[Any, int]()
    if float in distinct.kinds and not all(map(operator.eq, distinct.values, distinct.values)):
        return None  # Each NaN is an item of its own.
    table = pl.Series([code_of.setdefault(value, len(code_of)) for value in distinct.values], dtype=pl.UInt32)
    return Codes(table.gather(distinct.codes), len(code_of))


def _owners_of(members: _Members, positions: pl.Series) -> pl.Series:
    return positions if members.owners is None else members.owners.gather(positions)


def _concatenation(fold: folds.Concatenation, input: _FoldInput) -> Results | None:
    members = _members(input.part) if input.part.kinds <= {list, tuple} and fold.kind is not str else None
    if members is None or not len(members.items):
        return None

    def results() -> Iterable[Any]:
        lists = input.grouping.lists(members.items, members.owners)
        return lists if fold.kind is list else map(fold.kind, lists)

    return results


def _union(fold: folds.Union, input: _FoldInput) -> Results | None:
    members = _members(input.part)
    if members is None or (codes := _equality_codes(members.items)) is None:
        return None
    firsts = as_rows(combine([input.grouping.within(members.owners), codes]).numbers.arg_unique())
    if isinstance(fold, SizedUnion) and members.owners is None:
        sizes = input.grouping.aggregate(zeros(len(members.items)).scatter(firsts, 1), "sum")
        return lambda: map(range, sizes().to_list())
    return lambda: map(
        fold.kind, input.grouping.lists(members.items.take(firsts), _owners_of(members, firsts))
    )


def _by_key(fold: folds.ByKey, input: _FoldInput) -> Results | None:
    found = _entries(input.part, adds=isinstance(fold.fold, folds.Sum))
    if found is None or (codes := _equality_codes(found[0].items)) is None:
        return None
    keys, values = found
    if fold.positive and not _are_positive(values):
        return None
    pairs = Grouping(combine([input.grouping.within(keys.owners), codes]))
    if (folded := aggregate(fold.fold, values, pairs)) is None:
        return None

    def results() -> Iterable[Any]:
        entries, order = list(folded()), as_rows(pairs.firsts().arg_sort())
        firsts = pairs.firsts().gather(order)
        owners = _owners_of(keys, firsts)
        names = input.grouping.lists(keys.items.take(firsts), owners)
        places = input.grouping.lists(Vector(int, order), owners)
        merged = map(dict, map(zip, names, map(map, repeat(entries.__getitem__), places)))
        return merged if fold.kind is dict else map(fold.kind, merged)

    return results


def _are_positive(column: Column) -> bool:
    if isinstance(column, Vector):
        return column.kind in NUMBERS and column.bounds[0] > 0
    return column.kinds <= NUMBERS and all(value > 0 for value in column.dictionary().values)


_AGGREGATES: dict[type, Callable[[Any, _FoldInput], Results | None]] = {
    folds.Sum: _sum,
    folds.Extreme: _extreme,
    folds.Pick: _pick,
    folds.Truth: _truth,
    folds.Union: _union,
    SizedUnion: _union,
    folds.Concatenation: _concatenation,
    folds.ByKey: _by_key,
    folds.EachField: _each_field,
    folds.ByField: _named_fields,
    folds.Either: _either,
    GuardedFold: _guarded,
}
