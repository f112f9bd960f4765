"""The forms of a column. Each gives back exactly the Python values that it stands for.

`take` accepts row numbers or a flag for each row. `to_list` shares no mutable value between two rows."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cached_property
from itertools import accumulate, chain, count, repeat
from operator import attrgetter, floordiv, mul, sub
from typing import Any

import polars as pl
from bson import Int64, ObjectId

from docstore.columns.forms.codes import (
    Codes,
    as_rows,
    bounds,
    chosen,
    combine,
    count_of,
    examples,
    join,
    pick,
    rank,
    renumber,
    row_numbers,
    rows_where,
    zeros,
)
from docstore.columns.forms.objects import (
    MICROSECOND,
    SAME_IF_EQUAL,
    SCALARS,
    TYPE_OF_CONTAINER,
    WHOLE,
    build,
    naive_dates,
    object_bytes,
)
from docstore.plans.sharing import Survey, copied, survey
from docstore.values.order import EPOCH
from docstore.values.types import MISSING, Missing


@dataclass(frozen=True, eq=False)
class Vector:
    """Values of one type in a Polars series: numbers (floats are finite), flags or the bytes of ObjectIds.

    Dates and timedeltas are microseconds. With a `zone`, the dates are aware, and counted in UTC."""

    kind: type
    data: pl.Series
    zone: tzinfo | None = None

    def __len__(self) -> int:
        return len(self.data)

    @property
    def kinds(self) -> frozenset[type]:
        return frozenset({self.kind})

    @cached_property
    def bounds(self) -> tuple[Any, Any]:
        return bounds(self.data)

    def magnitude(self) -> Any:
        """The largest absolute value."""
        return max(-self.bounds[0], self.bounds[1])

    def take(self, rows: pl.Series) -> "Vector":
        return Vector(self.kind, chosen(self.data, rows), self.zone)

    def dictionary(self) -> "Dictionary":
        if self.kind is bool:
            low, high = self.bounds
            is_both = low != high
            return (
                Dictionary(self.data.cast(pl.UInt32), [False, True]) if is_both else constant(low, len(self))
            )
        is_float = self.kind is float  # By their bits, 0.0 and -0.0 stay apart.
        codes, used = rank(self.data.reinterpret(dtype=pl.Int64) if is_float else self.data)
        distinct = replace(self, data=used.reinterpret(dtype=pl.Float64) if is_float else used)
        return Dictionary(codes, distinct.to_list(), is_sorted=not is_float)

    def truth(self) -> pl.Series:
        if self.kind in (datetime, ObjectId):
            return self.data.is_not_null()
        return self.data if self.kind is bool else self.data != 0

    def to_list(self) -> list[Any]:
        if self.kind is timedelta:
            return list(map(mul, repeat(MICROSECOND), self.data.to_list()))
        if self.kind is not datetime:
            values = self.data.to_list()
            return list(map(self.kind, values)) if self.kind in (Int64, ObjectId) else values
        dates = naive_dates(self.data)
        if self.zone is None:
            return dates
        return [moment.replace(tzinfo=timezone.utc).astimezone(self.zone) for moment in dates]

    def size(self) -> int:
        return int(self.data.estimated_size())


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Dictionary encoding: row `i` holds `values[codes[i]]`.

    `is_sorted` says that the values are distinct and in BSON order. Some row holds each of the values, unless
    the rows were taken from a `whole` column."""

    codes: pl.Series
    values: list[Any]
    is_sorted: bool = False
    whole: "Dictionary | None" = None
    known_contents: Survey | None = None  # What `contents` would find, if that is known without a look.

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def kinds(self) -> frozenset[type]:
        if self.whole is None:
            return frozenset(map(type, self.values))
        return self.whole.kinds if len(self.whole.kinds) == 1 else self._compacted.kinds

    def take(self, rows: pl.Series) -> "Dictionary":
        if len(self.values) == 1:
            return constant(self.values[0], count_of(rows))
        return Dictionary(chosen(self.codes, rows), self.values, self.is_sorted, self.whole or self)

    def dictionary(self) -> "Dictionary":
        """Every column has this form, in which it is compact."""
        return self if self.whole is None else self._compacted

    @cached_property
    def _compacted(self) -> "Dictionary":
        codes, used = renumber(Codes(self.codes, len(self.values)))
        values = self.values if len(used) == len(self.values) else pick(self.values, used)
        whole = self.whole or self
        known = (it := whole.known_contents) and it._replace(size=it.size * len(values) // len(whole.values))
        return Dictionary(codes, values, self.is_sorted, known_contents=known)

    @property
    def distinct(self) -> "Dictionary":
        """The same column, in which values that nothing tells apart share one code."""
        return self.dictionary() if self._merged is None else self._merged

    @cached_property
    def _merged(self) -> "Dictionary | None":
        """None if there is nothing to merge. A column that held itself would wait for the cycle collector."""
        compact = self.dictionary()
        if compact.is_sorted or len(compact.values) == 1:
            return None
        encoded = dictionary_encode(compact.values, compact.kinds)
        is_same = len(encoded.values) == len(compact.values)
        return None if is_same else Dictionary(encoded.codes.gather(compact.codes), encoded.values)

    @cached_property
    def vector(self) -> Vector | None:
        compact = self.dictionary()
        distinct = vector_of(compact.values, compact.kinds)
        if distinct and len(distinct) == 1:
            return replace(distinct, data=distinct.data.new_from_index(0, len(self)))
        return distinct and distinct.take(compact.codes)

    @cached_property
    def texts(self) -> pl.Series | None:
        """`values` as a series, if they are all text, None or MISSING. The last two become null."""
        if self.whole is not None:
            return self.whole.texts
        if not self.kinds <= {str, type(None), Missing}:
            return None
        values = (
            [None if it is MISSING else it for it in self.values] if Missing in self.kinds else self.values
        )
        try:
            return pl.Series(values, dtype=pl.String)
        except UnicodeEncodeError:  # Polars cannot hold half of a surrogate pair.
            return None

    def truth(self) -> pl.Series:
        truths = pl.Series(list(map(bool, self.values)), dtype=pl.Boolean)
        if truths.all() or not truths.any():
            return truths.new_from_index(0, len(self))
        for truth, codes in ((True, rows_where(truths)), (False, rows_where(~truths))):
            if len(codes) == 1:  # Comparing is much quicker than looking up.
                return self.codes.eq(int(codes[0])) if truth else self.codes.ne(int(codes[0]))
        return truths.gather(self.codes)

    def to_list(self) -> list[Any]:
        values = self.values * len(self) if len(self.values) == 1 else pick(self.values, self.codes)
        return values if self.contents.is_frozen else list(map(copied, values))

    @cached_property
    def contents(self) -> Survey:
        """What `values` hold, those that no row has included."""
        if self.whole is not None:
            return self.whole.contents
        if self.known_contents is not None:
            return self.known_contents
        is_flat = float not in self.kinds and self.kinds <= SCALARS
        return Survey(self.kinds, False, len(self.values)) if is_flat else survey(self.values)

    def size(self) -> int:
        return 4 * len(self) + object_bytes(self.values)


@dataclass(frozen=True, eq=False)
class Lists:
    """Row `i` holds the list of `lengths[i]` items from `starts[i]`."""

    starts: pl.Series
    lengths: pl.Series
    items: "Column"
    kinds = frozenset({list})

    @staticmethod
    def of(lengths: pl.Series, items: "Column") -> "Lists":
        lengths = lengths.cast(pl.Int64)
        return Lists(lengths.cum_sum() - lengths, lengths, items)

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: pl.Series) -> "Lists":
        return Lists(chosen(self.starts, rows), chosen(self.lengths, rows), self.items)

    def flatten(self) -> tuple[pl.Series, "Column"]:
        """The row of each item, and the items."""
        return self.owners(), self.in_turn()

    @cached_property
    def _are_short(self) -> bool:
        return not (self.lengths > 1).any()

    def owners(self) -> pl.Series:
        """The row of each item."""
        if self._are_short:
            return rows_where(self.truth())
        rows = pl.DataFrame({"length": self.lengths}).with_row_index().filter(pl.col("length") > 0)
        return as_rows(rows.select(pl.col("index").repeat_by("length").explode()).to_series()).drop_nulls()

    def in_turn(self) -> "Column":
        """The items of each row, end to end."""
        total = int(self.lengths.sum())
        if total == len(self.items) and self.starts.equals(self.lengths.cum_sum() - self.lengths):
            return self.items
        if self._are_short:
            return self.items.take(self.starts.filter(self.truth()))
        rows = pl.DataFrame({"start": self.starts, "stop": self.starts + self.lengths}).filter(self.truth())
        places = rows.select(pl.int_ranges("start", "stop", dtype=pl.UInt32).explode()).to_series()
        return self.items.take(places.drop_nulls())

    def dictionary(self) -> Dictionary:
        # Rows that were taken from the same list still share its start.
        codes, used = rank((self.starts + 1) * self.truth())
        return Dictionary(codes, self.take(examples(codes, len(used))).to_list())

    def truth(self) -> pl.Series:
        return self.lengths > 0

    def to_list(self) -> list[Any]:
        ends = self.lengths.cum_sum().to_list()
        flat = self.in_turn().to_list() if ends and ends[-1] else []
        return list(map(flat.__getitem__, map(slice, [0, *ends], ends)))

    def size(self) -> int:
        return 16 * len(self) + self.items.size()


@dataclass(frozen=True, eq=False)
class Containers:
    """The dict, tuple, list, set or Counter that a plan's call makes of its arguments, not yet made."""

    function: Any
    keywords: tuple[str, ...]
    arguments: tuple["Column", ...]

    def __len__(self) -> int:
        return len(self.arguments[0])

    @property
    def kinds(self) -> frozenset[type]:
        return frozenset({TYPE_OF_CONTAINER.get(self.function, self.function)})

    @property
    def shape(self) -> Hashable:
        return self.function, self.keywords, len(self.arguments)

    def take(self, rows: pl.Series) -> "Containers":
        return replace(self, arguments=tuple(argument.take(rows) for argument in self.arguments))

    def dictionary(self) -> Dictionary:
        parts = [argument.dictionary() for argument in self.arguments]
        codes, used = renumber(combine([Codes(part.codes, len(part.values)) for part in parts]))
        return Dictionary(codes, self.take(examples(codes, len(used))).to_list())

    def truth(self) -> pl.Series:
        is_conversion = not isinstance(self.function, str) and len(self.arguments) == 1
        return self.arguments[0].truth() if is_conversion else pl.repeat(True, len(self), eager=True)

    def to_list(self) -> list[Any]:
        return build(self.function, self.keywords, [argument.to_list() for argument in self.arguments])

    def size(self) -> int:
        return sum(argument.size() for argument in self.arguments)


@dataclass(frozen=True, eq=False)
class Mixed:
    """Several forms, such as dates with gaps. Row `i` is row `places[i]` of the parts, end to end."""

    places: pl.Series
    parts: tuple["Column", ...]

    def __len__(self) -> int:
        return len(self.places)

    @property
    def kinds(self) -> frozenset[type]:
        return frozenset().union(*(part.kinds for _, part in self.split))

    @cached_property
    def split(self) -> list[tuple[pl.Series, "Column"]]:
        """Each form that is in use: the numbers of its rows, and their values."""
        found, starts = [], accumulate(map(len, self.parts), initial=0)
        for start, part in zip(starts, self.parts, strict=False):
            is_own = (self.places >= start) & (self.places < start + len(part))
            if is_own.any():
                found.append((rows_where(is_own), part.take(self.places.filter(is_own) - start)))
        return found

    def take(self, rows: pl.Series) -> "Mixed":
        return Mixed(chosen(self.places, rows), self.parts)

    def dictionary(self) -> Dictionary:
        parts = [part.dictionary() for _, part in self.split]
        joined = join_dictionaries(parts)
        return Dictionary(joined.codes.gather(places_of([rows for rows, _ in self.split])), joined.values)

    def truth(self) -> pl.Series:
        return join([part.truth() for part in self.parts]).gather(self.places)

    def to_list(self) -> list[Any]:
        values = list(chain.from_iterable(part.to_list() for _, part in self.split))
        return pick(values, places_of([rows for rows, _ in self.split])) if values else []

    def size(self) -> int:
        return 8 * len(self) + 2 * sum(part.size() for part in self.parts)


Column = Vector | Dictionary | Lists | Containers | Mixed


def constant(value: Any, rows: int) -> Dictionary:
    return Dictionary(zeros(rows), [value], is_sorted=True)


def is_constant(column: Column) -> bool:
    return isinstance(column, Dictionary) and len(column.values) == 1


def possible_kinds(column: Column) -> frozenset[type]:
    """Its types, and perhaps others. It takes no pass over the rows."""
    if isinstance(column, Mixed):
        return frozenset().union(*map(possible_kinds, column.parts))
    return (column.whole or column).kinds if isinstance(column, Dictionary) else column.kinds


def holds(column: Column, *kinds: type) -> bool:
    return not possible_kinds(column).isdisjoint(kinds) and not column.kinds.isdisjoint(kinds)


def vector_of(values: list[Any], kinds: frozenset[type]) -> Vector | None:
    kind = next(iter(kinds)) if len(kinds) == 1 else None
    if kind is bool:
        return Vector(kind, pl.Series(values, dtype=pl.Boolean))
    if kind is float and math.isfinite(sum(values)):
        return Vector(kind, pl.Series(values, dtype=pl.Float64))
    if kind is ObjectId:
        return Vector(kind, pl.Series(list(map(attrgetter("binary"), values)), dtype=pl.Binary))
    if (
        kind is datetime
        and not any(map(attrgetter("tzinfo"), values))
        and not any(map(attrgetter("fold"), values))
    ):
        values = list(map(floordiv, map(sub, values, repeat(EPOCH)), repeat(MICROSECOND)))
    elif kind is timedelta:
        values = list(map(floordiv, values, repeat(MICROSECOND)))
    elif kind not in (int, Int64):
        return None
    data = pl.Series(values, dtype=pl.Int64, strict=False)  # A number beyond 64 bits becomes null.
    return None if data.has_nulls() or kind is None else Vector(kind, data)


def as_vector(column: Column) -> Vector | None:
    if isinstance(column, Mixed) and len(column.split) == 1:
        return as_vector(column.split[0][1])
    return column.vector if isinstance(column, Dictionary) else column if isinstance(column, Vector) else None


def dictionary_encode(values: list[Any], kinds: frozenset[type]) -> Dictionary:
    """Values share a code only if nothing tells them apart, as something does 1, 1.0 and True."""
    others = kinds - SAME_IF_EQUAL
    if not others <= WHOLE:
        return Dictionary(row_numbers(len(values)), values)
    identities = values if len(others) <= 1 else list(zip(map(type, values), values, strict=True))
    code_of: defaultdict[Hashable, int] = defaultdict(count().__next__)
    codes = pl.Series(list(map(code_of.__getitem__, identities)), dtype=pl.UInt32)
    return Dictionary(codes, list(code_of) if identities is values else [it[1] for it in code_of])  # type: ignore[index]


def places_of(rows: Sequence[pl.Series]) -> pl.Series:
    joined = join(rows)
    return examples(joined, len(joined))


def join_dictionaries(parts: Sequence[Dictionary]) -> Dictionary:
    starts = accumulate((len(part.values) for part in parts), initial=0)
    codes = join([part.codes + start for part, start in zip(parts, starts, strict=False)])
    return Dictionary(codes, list(chain.from_iterable(part.values for part in parts)))


def leaves(column: Column) -> Iterator[Column]:
    """What its dicts, tuples and lists of fixed shape hold."""
    if isinstance(column, Containers) and column.function in ("{}", "()", "[]"):
        for argument in column.arguments:
            yield from leaves(argument)
    else:
        yield column
