"""Which fields a write changes, so that the columns of the others can stay. Naming too many is safe."""

from collections.abc import Iterator
from datetime import datetime
from types import NoneType
from typing import Any

from bson import Int64, ObjectId

from docstore.storage import FIELD_NAMES, FieldPath
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.types import as_document

_SAME_IF_EQUAL = (str, int, Int64, bool, NoneType, datetime, ObjectId)


def named_by(operators: Document) -> list[list[str]]:
    """The parts of each path in a valid update such as `{"$set": {"a.b": 1}}`."""
    paths = [path for changes in operators.values() for path in as_document(changes) or ()]
    new_names = as_document(operators.get("$rename")) or {}
    return [path.split(".") for path in [*paths, *new_names.values()]]


def reached(parts: list[str], document: Document) -> FieldPath:
    """The part of a path that an update may change: up to its first value that is not a subdocument.

    Setting `a.b.c` changes only that field if `a.b` is a subdocument already, and all of `a` if `a` is
    missing.
    """
    value: Any = document
    for depth, part in enumerate(parts[:-1], 1):
        value = value.get(part)
        if type(value) is not dict or parts[depth].startswith("$"):
            return tuple(parts[:depth])
    return tuple(parts)


def differing(old: Document, new: Document, path: FieldPath = ()) -> Iterator[FieldPath]:
    if list(old) != list(new):
        yield from ((*path, name) for name in (FIELD_NAMES, *(old.keys() ^ new.keys())))
    for name in old.keys() & new.keys():
        before, after = old[name], new[name]
        if type(before) is type(after) is dict:
            yield from differing(before, after, (*path, name))
        elif not _is_same(before, after):
            yield (*path, name)


def _is_same(before: Any, after: Any) -> bool:
    if type(before) in _SAME_IF_EQUAL:
        return type(before) is type(after) and before == after
    return codec.encode_in_order({"": before}) == codec.encode_in_order({"": after})
