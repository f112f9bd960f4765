"""Finding the documents of another collection by value, without reading all of it for each document."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pymongo.errors import OperationFailure

from docstore.crud.query import Query
from docstore.crud.read import candidates, documents
from docstore.expressions import compile_expression
from docstore.expressions.arguments import as_array
from docstore.expressions.references import References
from docstore.pipeline.compiler import Pipeline
from docstore.pipeline.stage import Context, Documents
from docstore.query import Filter, Scope
from docstore.values import order
from docstore.values.codec import Document
from docstore.values.paths import values_at
from docstore.values.types import or_null

_QUERY_COST = 20  # Starting a query takes about as long as hashing this many documents.
# Hashing a collection of this size takes much memory, so it is scanned this many times first.
_LARGE_BYTES, _LARGE_SCANS = 2 * 2**20, 10
_NOT_IN_FILTERS = (order.ARRAY, order.REGEX, order.UNDEFINED)  # `$in` gives these another meaning.


class JoinTarget:
    """The collection that a join searches.

    Each search is a query, through an index if there is one, until the queries have cost as much as reading
    the whole collection. It is then read into a hash table, so neither few nor many searches are slow.
    """

    def __init__(
        self, context: Context, values_of: Callable[[Document], Iterable[Any]], path: str | None
    ) -> None:
        """`values_of` gives a document's join values.

        A filter on `path`, if there is one, finds every document that has a given value.
        """
        self._context, self._values_of, self._path = context, values_of, path
        self._spent = 0
        self._table: dict[bytes, dict[int, Document]] | None = None
        with context.store.read() as transaction:
            table = transaction.table(context.namespace)
            self._size = table.count if table else 0
            self._is_large = bool(table and table.count * table.largest > _LARGE_BYTES)

    @classmethod
    def by_field(cls, context: Context, path: str) -> "JoinTarget":
        """A join that compares a field as a filter does: an array offers each element, and a missing field is
        null.
        """
        parts = path.split(".")
        return cls(context, lambda document: map(or_null, values_at(document, parts)), path)

    def find(self, values: list[Any]) -> list[Document]:
        """The documents that have any of the values, in natural order."""
        keys = set(map(self._context.collation.key, values))
        if self._table is None:
            if self._spent < self._size:
                return self._query(values, keys)
            self._table = self._hashed()
        found: dict[int, Document] = {}
        for key in keys:
            found.update(self._table.get(key, ()))
        return [found[position] for position in sorted(found)]

    def _query(self, values: list[Any], keys: set[bytes]) -> list[Document]:
        is_plain = not any(key.startswith(_NOT_IN_FILTERS) for key in keys)
        filter = {self._path: {"$in": values}} if self._path and is_plain else {}
        query = Query(filter, collation=self._context.collation)
        with candidates(self._context.store, self._context.namespace, query.parsed) as snapshot:
            self._spent += _QUERY_COST + snapshot.count // (_LARGE_SCANS if self._is_large else 1)
            return [each for each in documents(snapshot, query) if not keys.isdisjoint(self._keys(each))]

    def _hashed(self) -> dict[bytes, dict[int, Document]]:
        table: dict[bytes, dict[int, Document]] = defaultdict(dict)
        for position, document in enumerate(Pipeline([], self._context).run()):
            for key in self._keys(document):
                table[key][position] = document
        return table

    def _keys(self, document: Document) -> Iterator[bytes]:
        return map(self._context.collation.key, self._values_of(document))


def is_repeatable(stages: list[Document], context: Context) -> bool:
    """Whether the pipeline of a `$lookup` gives the same results for every document."""
    reads = References(stages)
    return not reads.is_volatile and not reads.reads_slots(context.variables)


def correlated_candidates(stages: list[Document], context: Context) -> Callable[[], Documents] | None:
    """For a pipeline whose first `$match` ties a field to a variable with `$eq` or `$in`: a function that
    gives at least the documents that pass, for the variables as they are then."""
    first = Filter(stages[0].get("$match", {}) if stages else {}, Scope(context.variables))
    for name, operands in _required_tests([it.operand for it in first.clauses if it.operator == "$expr"]):
        for left, right in (operands, operands[::-1]):
            foreign, local = References(left), References(right)
            if (
                foreign.is_volatile
                or local.is_volatile
                or local.fields
                or not local.reads_slots(context.variables)
            ):
                continue
            if foreign.fields and not foreign.reads_slots(context.variables):
                is_in = name == "$in"
                return _candidates(
                    context, left, right, (is_in and left is operands[1], is_in and right is operands[1])
                )
    return None


def _required_tests(expressions: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    """The `$eq` and `$in` expressions that must all hold for these to be true."""
    for expression in expressions:
        for name, operand in expression.items() if isinstance(expression, dict) else ():
            if name == "$and":
                yield from _required_tests(operand if isinstance(operand, list) else [operand])
            elif name in ("$eq", "$in"):
                yield name, operand


def _candidates(
    context: Context, foreign: Any, local: Any, are_arrays: tuple[bool, bool]
) -> Callable[[], Documents]:
    def values_of(spec: Any, is_array: bool) -> Callable[[Document], Any]:
        evaluate = compile_expression(spec, context.variables)
        if is_array:
            return lambda document: as_array(evaluate(document), 40081, "the second argument of $in")
        return lambda document: [evaluate(document)]

    is_path = type(foreign) is str and not foreign.startswith("$$")
    index = JoinTarget(
        context, values_of(foreign, are_arrays[0]), foreign[1:] if is_path and not are_arrays[0] else None
    )
    wanted = values_of(local, are_arrays[1])

    def find() -> Documents:
        try:
            return index.find(wanted({}))
        except OperationFailure:  # The pipeline raises it too, unless an earlier test guards against it.
            return Pipeline([], context).run()

    return find
