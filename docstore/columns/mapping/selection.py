"""Working out a plan's expressions for a selection of rows."""

from collections.abc import Iterator, Mapping
from itertools import combinations, permutations, product
from typing import Any

import polars as pl

from docstore.columns.cache import check_fits
from docstore.columns.calls.budget import Budget
from docstore.columns.calls.python import call_python
from docstore.columns.forms.building import concatenate, interleave
from docstore.columns.forms.codes import as_rows, count_of, join, row_numbers
from docstore.columns.forms.column import Column, Dictionary, Lists, Mixed, Vector, constant, holds
from docstore.columns.forms.contents import has_nan, with_own_nans
from docstore.columns.forms.objects import Unreached
from docstore.columns.forms.tidying import as_lists
from docstore.columns.kernels import conditions, rounding, words
from docstore.columns.kernels.table import as_containers, vectorised
from docstore.plans.plan import (
    NOTHING,
    Call,
    Constant,
    Declined,
    Expression,
    Field,
    Path,
    Variable,
    call,
    walk,
)
from docstore.runtime import deadline
from docstore.values.types import MISSING, Missing

_WORKING_BYTES_PER_ITEM = 32
_BYTES_PER_VALUE = 6
_COMBINATORICS = [(Constant(it),) for it in (combinations, permutations, product)]
_SOURCE = Variable("source")


class Selection:
    """The rows that reach a step of a plan, with the columns that have been worked out for them.

    The first selection is all the documents. An `if` makes a child of the rows that pass, and a loop makes a
    child with a row for each item. An expression is worked out only for the rows that reach it, so it fails
    only where the row engine's would.
    """

    def __init__(self, size: int, known: Mapping[Any, Column], budget: Budget) -> None:
        self.size = size
        self._known: dict[Expression | Path, Column] = dict(known)
        self._budget = budget
        self._parent: tuple[Selection, pl.Series] | None = None
        self._dictionaries: dict[tuple[Column, int], Dictionary] = {}

    def select(self, rows: pl.Series) -> "Selection":
        """A child of these rows, given as row numbers or as a flag for each row."""
        child = Selection(count_of(rows), {}, self._budget)
        child._parent = self, rows
        return self if rows.dtype == pl.Boolean and child.size == self.size else child

    def evaluate(self, expression: Expression) -> Column:
        """The expression's value in each row. It is worked out once, and then reused."""
        if isinstance(expression, Constant):
            return constant(expression.value, self.size)
        column = self._recall(expression)
        if column is None:
            assert not isinstance(expression, Variable)
            column = self._field(expression) if isinstance(expression, Field) else self._call(expression)
            self._known[expression] = column
            check_fits(self._held() * _BYTES_PER_VALUE, "the values that map works out")
        return column

    def _held(self) -> int:
        """The number of values that it and its parents keep."""
        return self.size * len(self._known) + (self._parent[0]._held() if self._parent else 0)

    def each(
        self, item: Expression, source: Expression, emits: bool = False
    ) -> tuple[pl.Series, "Selection"]:
        """Unroll `for item in source`: the row that owns each item, and a child with a row for each item.

        For the lists `[a, b]`, `[]` and `[c]`, the owners are 0, 0 and 2. If the loop `emits`, the row engine
        would do work for every item too, so the budget grows.
        """
        lists = self._items(source)
        count = int(lists.lengths.sum())
        if emits:
            self._budget.earn(count)
        elif any(map(_makes_items, walk(source))):
            self._budget.spend_on_items(source, count)
        check_fits(count * _WORKING_BYTES_PER_ITEM, f"the items of {source}")
        owners, items = lists.flatten()
        inner = self.select(owners)
        inner._known[item] = items
        return owners, inner

    def _items(self, source: Expression) -> Lists:
        """What a loop over the expression meets in each row."""
        match source:
            case Call(".split", arguments, ()) if self._recall(source) is None:
                if lists := words.split(*map(self.evaluate, arguments)):
                    return lists
        column = self.evaluate(source)
        if isinstance(column, Lists):
            return column
        if column.kinds != {list}:
            column = self.evaluate(
                call("listed", Constant(iter), source) if range in column.kinds else call(list, source)
            )
        return as_lists(column)

    def _recall(self, name: Expression | Path) -> Column | None:
        """A column that this selection or a parent has worked out already, or None."""
        if name not in self._known and self._parent and (column := self._parent[0]._recall(name)):
            self._known[name] = column.take(self._parent[1])
        return self._known.get(name)

    def _field(self, field: Field) -> Column:
        column = self._recall(field.path)
        assert column is not None
        if field.may_lack != "any" and has_nan(column):  # Only map's fields can be told apart by identity.
            column = self._with_own_nans(field.path)
        for path in field.paths()[1:]:
            if self.evaluate(call("exists", Field(path, "any"))).truth().any():
                raise Declined(f"a field named {'.'.join(path)!r} hides the method of that name: rename it")
        return _without_markers(column, field)

    def _with_own_nans(self, path: Path) -> Column:
        """The field's column, with a NaN object of its own for each document that holds a NaN.

        The first selection makes them, so that all the passes of a loop see their document's.
        """
        name = Variable(f"{path} with its own NaNs")
        if self._parent:
            self._parent[0]._with_own_nans(path)
        elif name not in self._known:
            self._known[name] = with_own_nans(self._known[path])
        return self.evaluate(name)

    def _call(self, expression: Call) -> Column:
        deadline.check()
        if expression.function == "collect":
            return self._collect(*expression.arguments)
        if expression.function == "choice":
            return interleave(list(self._chosen(expression, row_numbers(self.size))))
        if rounded := rounding.with_rounded_text(expression):
            return self.evaluate(rounded)
        arguments = [self.evaluate(argument) for argument in expression.arguments]
        return as_containers(expression, arguments) or self._apply(expression, arguments)

    def _apply(self, expression: Call, arguments: list[Column]) -> Column:
        """Make a call on whole columns if a kernel can, and otherwise in Python for each distinct value."""
        for argument in arguments:
            if isinstance(argument, Mixed):  # Each form may have a kernel of its own.
                parts = [
                    (
                        rows,
                        self._apply(
                            expression, [part if it is argument else it.take(rows) for it in arguments]
                        ),
                    )
                    for rows, part in argument.split
                ]
                return interleave(parts)
        if expression.function == "matches" and (verdicts := conditions.matches(*arguments)):
            return verdicts
        if column := vectorised(expression, arguments):
            return column
        units = [rounding.unit_read(expression, arguments), *[0] * len(arguments)]
        return call_python(expression, list(map(self._dictionary, arguments, units)), self.size, self._budget)

    def _dictionary(self, column: Column, unit: int) -> Dictionary:
        """The column, dictionary-encoded. With a `unit`, its dates are first rounded down to that."""
        if (known := self._dictionaries.get((column, unit))) is None:
            known = (
                rounding.rounded(column, unit) if unit and isinstance(column, Vector) else column.dictionary()
            )
            self._dictionaries[column, unit] = known
        return known

    def _collect(self, source: Expression, item: Expression, element: Expression) -> Column:
        """Work out `[element for item in source]`, once for each distinct source if that is all it reads."""
        column = self.evaluate(source)
        reads = {node for node in walk(element) if isinstance(node, Field | Variable)}
        if not isinstance(column, Dictionary) or not reads <= {item, NOTHING}:
            return self._collect_rows(source, item, element)
        column = column.dictionary()
        count = len(column.values)
        distinct = Selection(count, {_SOURCE: Dictionary(row_numbers(count), column.values)}, self._budget)
        shared = distinct._collect_rows(_SOURCE, item, element)
        return self._collect_rows(source, item, element) if has_nan(shared) else shared.take(column.codes)

    def _collect_rows(self, source: Expression, item: Expression, element: Expression) -> Column:
        owners, inner = self.each(item, source)
        if not (parts := list(inner._chosen(element, row_numbers(inner.size)))):
            return constant([], self.size)
        rows = join([rows for rows, _ in parts])
        owners, starts = owners.gather(rows.sort()), row_numbers(self.size)
        lengths = as_rows(owners.search_sorted(starts, "right")) - as_rows(
            owners.search_sorted(starts, "left")
        )
        items = concatenate([column for _, column in parts])
        return Lists.of(lengths, items if len(parts) == 1 else items.take(as_rows(rows.arg_sort())))

    def _chosen(self, element: Expression, rows: pl.Series) -> Iterator[tuple[pl.Series, Column]]:
        """Split `rows` by the branch of `a if test else b` that each takes, and give each branch's values.

        The rows that a comprehension's `if` rejects are left out.
        """
        if not self.size or element == NOTHING:
            return
        if not (isinstance(element, Call) and element.function == "choice"):
            yield rows, self.evaluate(element)
            return
        condition, then, otherwise = element.arguments
        truth = self.evaluate(condition).truth()
        for side, taken in ((then, truth), (otherwise, ~truth)):
            yield from self.select(taken)._chosen(side, rows.filter(taken))


def _makes_items(node: Expression) -> bool:
    """Whether it may give far more items than the document holds."""
    return isinstance(node, Call) and (node.function is range or node.arguments[:1] in _COMBINATORICS)


def _without_markers(column: Column, field: Field) -> Column:
    """Check the rows that lack the field. They get MISSING if map allows for that, and otherwise decline.

    `this.get("a")` allows for it, and `this.a` does not.
    """
    if not holds(column, Missing, Unreached):
        return column
    if isinstance(column, Mixed):
        if Unreached not in column.kinds and field.may_lack != "nothing":
            return column
        return interleave([(rows, _without_markers(part, field)) for rows, part in column.split])
    column, name = column.dictionary(), ".".join(field.path)
    if Unreached in column.kinds and any(value is Unreached.BLOCKED for value in column.values):
        raise Declined(f"in some documents the path {name!r} leads through an array: loop over that in map")
    if field.may_lack == "member" and Unreached in column.kinds:
        raise Declined(f"in some documents {'.'.join(field.path[:-1])!r} is missing or is not an object")
    if field.may_lack == "nothing" or (field.may_lack == "last" and Unreached in column.kinds):
        raise Declined(f"some documents lack the field {name!r}: read it with get, or leave them out")
    return Dictionary(column.codes, [MISSING if type(it) is Unreached else it for it in column.values])
