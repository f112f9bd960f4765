"""Some rows of a step's output, as the columns that later steps have asked for."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from docstore.columns.calls.budget import Budget
from docstore.columns.forms.building import interleave
from docstore.columns.forms.codes import count_of, row_numbers
from docstore.columns.forms.column import Column, Containers, Dictionary, Mixed, holds
from docstore.columns.forms.tidying import appended, pieces, shared_values
from docstore.columns.kernels.aggregation.documents import document_of, field_of
from docstore.columns.mapping.selection import Selection
from docstore.columns.ordering import Order
from docstore.pipeline.columnar.documents import Edit, Merge, Only, Stored
from docstore.pipeline.columnar.execution.fetching import fetch
from docstore.pipeline.columnar.steps import Key, Step, ThroughArray
from docstore.plans.plan import Call, Declined, Expression, Field, Path
from docstore.runtime import deadline
from docstore.values.types import Missing


@dataclass(frozen=True)
class Batch:
    """Columns of `size` rows, by path. `runner.batches` drops empty batches, so no step is given one."""

    size: int
    columns: dict[Path, Column]

    def column(self, path: Path) -> Column:
        """One of its columns, or a field inside one."""
        known = next(length for length in range(len(path), 0, -1) if path[:length] in self.columns)
        column = self.columns[path[:known]]
        for length in range(known, len(path)):
            if (child := field_of(column, path[length])) is None:
                raise ThroughArray(path[:length])
            column = child
        return column

    def only(self, paths: Iterable[Path]) -> "Batch":
        return Batch(self.size, {path: self.column(path) for path in paths})

    def plus(self, columns: dict[Path, Column]) -> "Batch":
        return Batch(self.size, self.columns | columns)

    def take(self, rows: pl.Series) -> "Batch":
        """`rows` is row numbers, or a flag for each row."""
        size = count_of(rows)
        if rows.dtype == pl.Boolean and size == self.size:
            return self
        return Batch(size, {path: column.take(rows) for path, column in self.columns.items()})

    def slice(self, start: int, length: int) -> "Batch":
        stop = min(start + length, self.size)
        return (
            self
            if stop - start == self.size
            else self.take(pl.int_range(start, stop, dtype=pl.UInt32, eager=True))
        )

    def evaluate(self, expression: Expression) -> Column:
        deadline.check()
        if isinstance(expression, Field):
            return self.column(expression.path)
        known: dict[Expression, Column] = {}
        for node in dict.fromkeys(_inputs(expression)):
            known[node] = self.column(node.path) if isinstance(node, Field) else self._documents(node)
        return Selection(self.size, known, Budget()).evaluate(expression)

    def orders(self, keys: Sequence[Key]) -> list[Order]:
        orders = [(self.evaluate(value), is_descending) for value, is_descending in keys]
        if any(holds(column, list) for column, _ in orders):
            raise Declined("it sorts by a field that holds arrays")
        return orders

    def _documents(self, call: Call) -> Column:
        function, (base, *values) = call.function, list(map(self.evaluate, call.arguments))
        if isinstance(function, Stored):
            return fetch(function, base)
        if isinstance(function, Merge):
            return _for_each_row(function, [base, *values])
        assert isinstance(function, Edit | Only)
        if not isinstance(base, Mixed):
            return _reshaped(function, base, values)
        return interleave(
            [
                (rows, _reshaped(function, part, [it.take(rows) for it in values]))
                for rows, part in pieces(base)
            ]
        )


def _reshaped(function: Edit | Only, base: Column, values: list[Column]) -> Column:
    if isinstance(base, Containers) and base.function == "{}":
        fields = dict(zip(base.keywords, base.arguments, strict=True))
        if isinstance(function, Only):
            fields = {name: column for name, column in fields.items() if name in function.names}
        else:
            fields |= zip(function.names, values, strict=True)
        if fields := {name: column for name, column in fields.items() if column.kinds != {Missing}}:
            return document_of(list(fields), list(fields.values()))
    return _for_each_row(function, [base, *values])


def _for_each_row(function: Callable[..., object], columns: list[Column]) -> Column:
    return Dictionary(row_numbers(len(columns[0])), list(map(function, *map(shared_values, columns))))


Run = Callable[[Step, Collection[Path]], Iterator[Batch]]
"""Gives the batches of a step, with the columns of the given paths."""


def _inputs(expression: Expression) -> Iterator[Field | Call]:
    """The parts that a `Selection` is handed: columns, and documents that are made of others."""
    match expression:
        case Field() | Call(Stored() | Edit() | Merge() | Only()):
            yield expression
        case Call(_, arguments):
            for argument in arguments:
                yield from _inputs(argument)


def joined(batches: Sequence[Batch]) -> Batch:
    columns = {path: appended([batch.columns[path] for batch in batches]) for path in batches[0].columns}
    return Batch(sum(batch.size for batch in batches), columns)


def split_paths(wanted: Collection[Path], name: str) -> tuple[set[Path], set[Path]]:
    """The paths that the step of this name gives, and those that it passes on from its source."""
    own = {path for path in wanted if path[0] == name}
    return own, set(wanted) - own
