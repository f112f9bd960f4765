"""Running summaries of a series of values, shared by `$group` and by the expressions of the same names."""

import math
from bisect import insort
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from operator import itemgetter
from typing import Any, Protocol

from docstore.errors import Code, failure
from docstore.expressions.arguments import as_int, as_long, read_fields, wrong
from docstore.expressions.compiler import Variables, compile_expression, is_constant
from docstore.expressions.sums import Total
from docstore.values.codec import Document
from docstore.values.collation import SIMPLE, Collation
from docstore.values.numbers import is_number, to_float
from docstore.values.order import descending
from docstore.values.types import INT64, MISSING, as_document, is_null, or_null


class Summary(Protocol):
    def add(self, value: Any) -> None: ...

    def result(self) -> Any: ...


def summarise(summary: Summary, values: Iterable[Any]) -> Any:
    for value in values:
        summary.add(value)
    return summary.result()


class SumAccumulator(Total):
    __slots__ = ()
    result = Total.sum


class Average(Total):
    __slots__ = ()
    result = Total.mean


class Deviation:
    """A running standard deviation of a sample or a population, by Welford's method."""

    def __init__(self, is_sample: bool) -> None:
        self.is_sample = is_sample
        self.count = 0
        self.mean = self.squares = 0.0

    def add(self, value: Any) -> None:
        if is_number(value):
            number = to_float(value)
            self.count += 1
            if delta := number - self.mean:
                self.mean += delta / self.count
                self.squares += delta * (number - self.mean)

    def result(self) -> float | None:
        freedom = self.count - self.is_sample
        if freedom <= 0:
            return None
        return math.sqrt(self.squares / freedom) if self.squares >= 0 else math.nan


class ExtremeAccumulator:
    """The least or greatest value that is not null."""

    def __init__(self, beats: Callable[[bytes, bytes], bool], collation: Collation = SIMPLE) -> None:
        self.beats = beats
        self.key_of = collation.key
        self.key = b""
        self.value = None

    def add(self, value: Any) -> None:
        if value is not None and value is not MISSING:
            key = self.key_of(value)
            if not self.key or self.beats(key, self.key):
                self.key, self.value = key, value

    def result(self) -> Any:
        return self.value


class Last:
    value: Any = MISSING

    def add(self, value: Any) -> None:
        self.value = value

    def result(self) -> Any:
        return or_null(self.value)


class First(Last):
    def add(self, value: Any) -> None:
        if self.value is MISSING:
            self.value = or_null(value)


class Push:
    def __init__(self) -> None:
        self.values: list[Any] = []

    def add(self, value: Any) -> None:
        if value is not MISSING:
            self.values.append(value)

    def result(self) -> Any:
        return self.values


class AddToSet:
    def __init__(self, collation: Collation = SIMPLE) -> None:
        self.key_of = collation.key
        self.members: dict[bytes, Any] = {}

    def add(self, value: Any) -> None:
        if value is not MISSING:
            self.members.setdefault(self.key_of(value), value)

    def result(self) -> list[Any]:
        return list(self.members.values())


class MergeObjects:
    def __init__(self) -> None:
        self.merged: Document = {}

    def add(self, value: Any) -> None:
        if (fields := as_document(value)) is not None:
            self.merged.update(fields)
        elif not is_null(value):
            raise wrong(40400, "an input of $mergeObjects", "a document", value)

    def result(self) -> Document:
        return self.merged


class LastN:
    def __init__(self, count: int) -> None:
        self.values: deque[Any] = deque(maxlen=count)

    def add(self, value: Any) -> None:
        self.values.append(or_null(value))

    def result(self) -> list[Any]:
        return list(self.values)


class FirstN(LastN):
    def add(self, value: Any) -> None:
        if len(self.values) != self.values.maxlen:
            super().add(value)


class Ranking:
    """Keeps the `count` values with the lowest or the highest keys, in key order. Add (key, value) pairs."""

    def __init__(self, count: int, keeps_lowest: bool = True) -> None:
        self.count = count
        self.keeps_lowest = keeps_lowest
        self.pairs: list[tuple[bytes, Any]] = []

    def add(self, value: Any) -> None:
        pairs = self.pairs
        if len(pairs) == self.count:
            if value[0] >= pairs[-1][0] if self.keeps_lowest else value[0] <= pairs[0][0]:
                return
            del pairs[-1 if self.keeps_lowest else 0]
        insort(pairs, value, key=itemgetter(0))

    def result(self) -> Any:
        return [or_null(value) for _, value in self.pairs]


class MinN(Ranking):
    def __init__(self, count: int, collation: Collation = SIMPLE) -> None:
        super().__init__(count)
        self.key_of = collation.key

    def add(self, value: Any) -> None:
        if not is_null(value):
            super().add((self.key_of(value), value))


class MaxN(MinN):
    def __init__(self, count: int, collation: Collation = SIMPLE) -> None:
        super().__init__(count)
        self.key_of = lambda value: descending(collation.key(value))


class Percentiles:
    """Exact percentiles, by nearest rank. Given no fractions, it gives the median."""

    def __init__(self, fractions: list[float] | None) -> None:
        self.fractions = fractions
        self.numbers: list[float] = []

    def add(self, value: Any) -> None:
        if is_number(value) and not math.isnan(number := to_float(value)):
            self.numbers.append(number)

    def result(self) -> Any:
        numbers = sorted(self.numbers)
        return self.among(len(numbers), lambda rank: numbers[rank - 1])

    def among(self, count: int, at_rank: Callable[[int], Any]) -> Any:
        """The result for `count` numbers, whose ranks start at 1."""
        ranks = (max(1, math.ceil(fraction * count)) for fraction in self.fractions or [0.5])
        found = [at_rank(rank) if count else None for rank in ranks]
        return found if self.fractions else found[0]


NUMERIC_SUMMARIES: dict[str, Callable[[], Summary]] = {
    "$sum": SumAccumulator,
    "$avg": Average,
    "$min": partial(ExtremeAccumulator, bytes.__lt__),
    "$max": partial(ExtremeAccumulator, bytes.__gt__),
    "$stdDevPop": lambda: Deviation(is_sample=False),
    "$stdDevSamp": lambda: Deviation(is_sample=True),
}
COUNTED_SUMMARIES: dict[str, Callable[[int], Summary]] = {
    "$firstN": FirstN,
    "$lastN": LastN,
    "$minN": MinN,
    "$maxN": MaxN,
}


def read_counted(name: str, spec: Any) -> Document:
    not_document = 5787801 if name in ("$firstN", "$lastN") else 5787900
    return read_fields(
        name, spec, {"n": 5787906, "input": 5787907}, not_document=not_document, unknown=5787901
    )


def as_count(value: Any, name: str) -> int:
    subject = f"n of {name}"
    count = as_long(value, 5787903 if is_number(value) else 5787902, subject)
    return as_int(count, 5787908, subject, range(1, INT64.stop))


def read_percentiles(name: str, spec: Any, variables: Variables) -> tuple[Any, Callable[[], Summary]]:
    """The input expression of `$median` or `$percentile`, and its summary."""
    is_median = name == "$median"
    required = dict.fromkeys(["input", "method", *["p"] * (not is_median)], Code.IDLFailedToParse)
    fields = read_fields(name, spec, required, not_document=7436100 if is_median else 7429703)
    if fields["method"] != "approximate":
        raise wrong(Code.BadValue, f"the method of {name}", "'approximate'", fields["method"])
    fractions = None if is_median else _fractions(fields["p"], variables)
    return fields["input"], lambda: Percentiles(fractions)


def _fractions(spec: Any, variables: Variables) -> list[float]:
    evaluate = compile_expression(spec, variables)
    if not is_constant(evaluate):
        raise failure(7750300, "p of $percentile must be a constant")
    values, wanted = evaluate({}), "an array of numbers from 0 to 1"
    if not isinstance(values, list) or not values:
        raise wrong(7750301, "p of $percentile", wanted, values)
    for value in values:
        if not is_number(value) or not 0 <= to_float(value) <= 1:
            raise wrong(7750303 if is_number(value) else 7750302, "p of $percentile", wanted, values)
    return [to_float(value) for value in values]
