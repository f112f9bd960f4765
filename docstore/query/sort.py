"""Sort specifications, compiled to a key."""

from collections.abc import Callable
from typing import Any

from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.expressions import Variables, collation_of, compile_expression
from docstore.expressions.fields import split_path
from docstore.query.filters.numeric import truncated
from docstore.values.codec import Document
from docstore.values.numbers import is_number
from docstore.values.order import NULL, UNDEFINED, descending, sort_key
from docstore.values.paths import EMPTY, descend, key_tuples
from docstore.values.types import MISSING

MAX_SORT_FIELDS = 32


def compile_sort(spec: Document, variables: Variables | None = None) -> Callable[[Document], bytes]:
    """A function that gives a document's sort key. Ascending keys give the order that was asked for."""
    if dict in map(type, spec.values()):
        return _with_metadata(spec, variables)
    fields = [(_is_descending(path, direction), split_path(path)) for path, direction in spec.items()]
    if len(fields) > MAX_SORT_FIELDS:
        raise failure(13103, f"a sort has more than {MAX_SORT_FIELDS} fields")
    directions = [reverse for reverse, _ in fields]
    paths = [parts for _, parts in fields]
    key_of = collation_of(variables).key

    def part(value: Any, reverse: bool) -> bytes:
        key = NULL if value is MISSING else UNDEFINED if value is EMPTY else key_of(value)
        return descending(key) if reverse else key

    def key(document: Document) -> bytes:
        joined = b""
        for reverse, parts in fields:
            value, _ = descend(document, parts)
            if type(value) is list:
                return first_key(document)
            joined += part(value, reverse)
        return joined

    def first_key(document: Document) -> bytes:
        """Of the keys that its arrays give a document, the one that comes first."""
        try:
            return min(b"".join(map(part, values, directions)) for values in key_tuples(document, paths))
        except OperationFailure as error:
            if error.code == Code.CannotIndexParallelArrays:
                raise failure(Code.BadValue, "cannot sort by fields in two parallel arrays") from None
            raise

    return key


def _with_metadata(spec: Document, variables: Variables | None) -> Callable[[Document], bytes]:
    """A sort with some `{"$meta": name}`, whose field name means nothing. The highest value comes first."""
    keys = [
        _metadata_key(path, way, variables) if type(way) is dict else compile_sort({path: way}, variables)
        for path, way in spec.items()
    ]
    return lambda document: b"".join(key(document) for key in keys)


def _metadata_key(path: str, way: Document, variables: Variables | None) -> Callable[[Document], bytes]:
    if list(way) != ["$meta"]:
        code = Code.FailedToParse if "$meta" in way else 17312
        raise failure(code, f"the sort direction of {path!r} is a document; use 1, -1 or a $meta")
    if way["$meta"] not in ("textScore", "randVal", "geoNearDistance"):
        raise failure(31138, f"cannot sort by the $meta {way['$meta']!r}")
    value = compile_expression(way, variables)
    return lambda document: descending(sort_key(value(document)))


def _is_descending(path: str, direction: Any) -> bool:
    if not is_number(direction):
        raise failure(15974, f"the sort direction of {path!r} is {direction!r}; use 1 or -1")
    if truncated(direction) not in (1, -1):
        raise failure(15975, f"the sort direction of {path!r} is {direction}; use 1 or -1")
    return truncated(direction) == -1
