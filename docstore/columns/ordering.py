"""BSON's order and equality for whole columns, as integer codes. They agree with `values.order.sort_key`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate
from math import prod
from types import NoneType
from weakref import WeakKeyDictionary

import polars as pl
from bson import Int64, ObjectId

from docstore.columns.forms.codes import (
    MANY_VALUES,
    Codes,
    as_rows,
    combine,
    join,
    offsets_of,
    rank,
    row_numbers,
    rows_where,
    stable_sort,
    zeros,
)
from docstore.columns.forms.column import (
    Column,
    Containers,
    Dictionary,
    Mixed,
    Vector,
    as_vector,
    holds,
    is_constant,
    places_of,
    possible_kinds,
    vector_of,
)
from docstore.columns.forms.tidying import pieces
from docstore.values import order
from docstore.values.order import sort_key
from docstore.values.types import MISSING, Missing

Order = tuple[Column, bool]
"""A column to sort by, and whether to do so descending. A missing value counts as null."""

BRACKETS: dict[type, bytes] = {
    Missing: order.UNDEFINED,
    NoneType: order.NULL,
    **dict.fromkeys([int, Int64, float], order.NUMBER),
    str: order.STRING,
    dict: order.OBJECT,
    list: order.ARRAY,
    ObjectId: order.OBJECT_ID,
    bool: order.BOOLEAN,
    datetime: order.DATE,
}
"""The usual types, each with the byte that orders it among the others."""

_EXACT_IN_A_FLOAT = 2**53
FEW_VALUES = 1000  # Python ranks so many quickly, and its ranks leave no gaps.
_TEXT = frozenset({str, NoneType})
_TEXT_RANKS: WeakKeyDictionary[Dictionary, Codes] = WeakKeyDictionary()


def bson_codes(column: Column, missing_is_null: bool = False) -> Codes:
    """A code for each row. Codes sort and are equal as the values do: `["b", 1, 1.0]` may give 1, 0, 0."""
    if is_constant(column) or not len(column):
        return Codes(zeros(len(column)), 1)
    if isinstance(column, Vector):
        return _vector_codes(column.data)
    if isinstance(column, Dictionary):
        return _dictionary_codes(column, missing_is_null)
    if (leaves := _sort_leaves(column))[0] is not column:
        return _compound_codes(leaves)
    if isinstance(column, Mixed):
        if (wholes := _as_wholes(column)) is not None:
            return _vector_codes(wholes)
        rows, parts = zip(*pieces(column), strict=True)
        numbers, span = shared_codes(parts, missing_is_null)
        return Codes(join(numbers).gather(places_of(rows)), span)
    return _key_codes([column], missing_is_null)


def _compound_codes(leaves: list[Column]) -> Codes:
    codes = bson_codes(leaves[0])
    for leaf in leaves[1:]:
        if codes.span == len(leaf) > MANY_VALUES and codes.numbers.n_unique() == len(leaf):
            break  # Nothing is left to tell apart.
        codes = combine([codes, bson_codes(leaf)])
    return codes


def shared_codes(columns: Sequence[Column], missing_is_null: bool = False) -> tuple[list[pl.Series], int]:
    """Each column's codes on one scale, so that they can be compared between columns, and their span."""
    starts = list(accumulate(map(len, columns), initial=0))
    if all(possible_kinds(it) <= BRACKETS.keys() for it in columns):
        brackets: defaultdict[bytes, list[tuple[pl.Series, Column]]] = defaultdict(list)
        for start, column in zip(starts, columns, strict=False):
            for bracket, rows, piece in _by_bracket(column):
                brackets[max(bracket, order.NULL) if missing_is_null else bracket].append(
                    (rows + start, piece)
                )
        parts, span = [], 0
        for bracket in sorted(brackets):
            own = [piece for _, piece in brackets[bracket]]
            numbers, size = _codes_within(bracket, own)
            if size > 2**56:  # Ten brackets have to fit in one code.
                numbers, used = rank(numbers)
                size = len(used)
            parts.append(numbers.cast(pl.Int64) + span)
            span += size
        places = places_of([rows for bracket in sorted(brackets) for rows, _ in brackets[bracket]])
        whole = join(parts).cast(pl.UInt32 if span < 2**32 else pl.Int64).gather(places)
    else:
        whole, span = _key_codes(columns, missing_is_null)
    return [whole.slice(start, len(it)) for start, it in zip(starts, columns, strict=False)], span


def _by_bracket(column: Column) -> Iterator[tuple[bytes, pl.Series, Column]]:
    for rows, piece in pieces(column) if len(column) else ():
        brackets = sorted({BRACKETS[kind] for kind in possible_kinds(piece)})
        if len(brackets) == 1:
            yield brackets[0], rows, piece
            continue
        assert isinstance(piece, Dictionary)
        numbers = {kind: brackets.index(BRACKETS[kind]) for kind in possible_kinds(piece)}
        labels = pl.Series(list(map(numbers.get, map(type, piece.values))), dtype=pl.UInt8).gather(
            piece.codes
        )
        for number, bracket in enumerate(brackets):
            if (is_own := labels == number).any():
                yield bracket, rows.filter(is_own), piece.take(is_own)


def _codes_within(bracket: bytes, columns: list[Column]) -> Codes:
    """The codes of columns of one bracket, end to end."""
    if bracket <= order.NULL:
        return Codes(zeros(sum(map(len, columns))), 1)
    if bracket == order.STRING:
        dictionaries = [it for it in columns if isinstance(it, Dictionary)]
        dictionaries = [it if it.texts is not None else it.dictionary() for it in dictionaries]
        if len(texts := [it.texts for it in dictionaries if it.texts is not None]) == len(columns):
            ranks, span = _rank_texts(join(texts))
            starts = accumulate(map(len, texts), initial=0)
            return Codes(
                ranks.gather(join([it.codes + n for it, n in zip(dictionaries, starts, strict=False)])), span
            )
    elif len(vectors := list(filter(None, map(as_vector, columns)))) == len(columns):
        if len({it.data.dtype for it in vectors}) == 1:
            return _vector_codes(join([it.data for it in vectors]))
        if all(it.kind is float or it.magnitude() <= _EXACT_IN_A_FLOAT for it in vectors):
            return _vector_codes(join([it.data.cast(pl.Float64) for it in vectors]))
    elif len(columns) == 1 and isinstance(columns[0], Containers):
        return bson_codes(columns[0])
    return _key_codes(columns, False)


def _vector_codes(data: pl.Series) -> Codes:
    if data.dtype not in (pl.Float64, pl.Binary):
        return offsets_of(data.cast(pl.Int64))
    numbers, distinct = rank(data)
    return Codes(numbers, len(distinct))


def _rank_texts(texts: pl.Series) -> Codes:
    """Null has the code 1, which leaves 0 for a missing value."""
    ranks = (texts.rank("dense").cast(pl.UInt32) + 1).fill_null(1)
    return Codes(ranks, len(texts) + 2)


def _dictionary_codes(column: Dictionary, missing_is_null: bool) -> Codes:
    if column.is_sorted and possible_kinds(column) <= _TEXT:
        return Codes(column.codes, len(column.values))
    whole = column.whole or column
    if len(whole.values) > FEW_VALUES and (texts := whole.texts) is not None:
        if (known := _TEXT_RANKS.get(whole)) is None:
            known = _TEXT_RANKS[whole] = _rank_texts(texts)
        table = known.numbers
        if Missing in whole.kinds and not missing_is_null:
            gaps = [code for code in rows_where(texts.is_null()) if whole.values[code] is MISSING]
            table = table.clone().scatter(gaps, 0)
        return Codes(table.gather(column.codes), known.span)
    if len(column.values) <= FEW_VALUES:
        keys = _key_codes([Dictionary(row_numbers(len(column.values)), column.values)], missing_is_null)
        is_in_order = keys.numbers.equals(row_numbers(len(column.values)))
        return Codes(column.codes if is_in_order else keys.numbers.gather(column.codes), keys.span)
    column = column.dictionary()
    if len(column.values) > FEW_VALUES and (vector := vector_of(column.values, column.kinds)):
        numbers, span = _vector_codes(vector.data)
        return Codes(numbers.gather(column.codes), span)
    return _key_codes([column], missing_is_null)


def _key_codes(columns: Sequence[Column], missing_is_null: bool) -> Codes:
    """The codes of columns of any kind, end to end, from the sort key of each distinct value."""
    dictionaries = [column.dictionary() for column in columns if len(column)]
    keys = [list(map(sort_key, it.values)) for it in dictionaries]
    if missing_is_null:
        keys = [[order.NULL if key == order.UNDEFINED else key for key in own] for own in keys]
    rank_of = {key: position for position, key in enumerate(sorted(set().union(*keys)))}
    tables = [pl.Series(list(map(rank_of.__getitem__, own)), dtype=pl.UInt32) for own in keys]
    return Codes(
        join([table.gather(it.codes) for table, it in zip(tables, dictionaries, strict=True)]), len(rank_of)
    )


def bson_order(column: Column) -> pl.Series:
    """A series that sorts, and is equal, as a field's values do. A missing one counts as null."""
    if isinstance(column, Vector) and column.kind is not bool:
        return column.data
    wholes = _as_wholes(column)
    return bson_codes(column, missing_is_null=True).numbers if wholes is None else wholes


def _as_wholes(column: Column) -> pl.Series | None:
    """The numbers of a column of both ints and longs."""
    if not isinstance(column, Mixed) or not possible_kinds(column) <= {int, Int64}:
        return None
    vectors = [part.data.cast(pl.Int64) for part in column.parts if isinstance(part, Vector)]
    return join(vectors).gather(column.places) if len(vectors) == len(column.parts) else None


def inverted(codes: Codes) -> Codes:
    return Codes((codes.span - 1) - codes.numbers, codes.span)


def order_codes(orders: Sequence[Order]) -> list[Codes]:
    codes = [bson_codes(column, missing_is_null=True) for column, _ in orders]
    return [
        inverted(it) if is_descending else it for it, (_, is_descending) in zip(codes, orders, strict=True)
    ]


def stable_order(parts: Sequence[Codes]) -> pl.Series:
    """The rows in the order of each of the codes in turn. Ties keep their order."""
    if (span := prod(part.span for part in parts)) == 1:
        return row_numbers(len(parts[0].numbers))
    if span < 2**62:
        return stable_sort(combine(parts).numbers)
    table = pl.DataFrame({str(position): part.numbers for position, part in enumerate(parts)})
    return as_rows(table.select(pl.arg_sort_by(table.columns, maintain_order=True)).to_series())


def sorted_rows(orders: Sequence[Order], most: int | None = None) -> pl.Series:
    """The rows in order, or the first so many. Ties keep their order."""
    orders = [(leaf, is_descending) for column, is_descending in orders for leaf in _sort_leaves(column)]
    if most is None or most * 4 >= len(orders[0][0]):
        return stable_order(order_codes(orders))[:most]
    # Key by key, rows are found to be in or out, and only those that tie at the edge need the next key.
    tied, chosen = row_numbers(len(orders[0][0])), list[pl.Series]()
    for column, is_descending in orders:
        values = bson_order(column.take(tied) if chosen else column)
        room = most - sum(map(len, chosen))
        edge = (values.top_k(room) if is_descending else values.bottom_k(room)).sort(
            descending=is_descending
        )[-1:]
        chosen.append(tied.filter(values > edge if is_descending else values < edge))
        if len(tied := tied.filter(values == edge)) <= room:
            break
    else:
        tied = tied.head(most)
    rows = join([*chosen, tied]).sort()
    return rows.gather(stable_order(order_codes([(it.take(rows), way) for it, way in orders]))).head(most)


def _sort_leaves(column: Column) -> list[Column]:
    """Documents with the same fields sort as their values do in turn."""
    if isinstance(column, Containers) and not any(holds(it, Missing) for it in column.arguments):
        return [leaf for argument in column.arguments for leaf in _sort_leaves(argument)]
    return [column]
