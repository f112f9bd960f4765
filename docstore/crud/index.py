"""An index: its definition, and the keys that it gives a document."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from bson import ObjectId
from pymongo.errors import OperationFailure

from docstore.crud.declared_indexes import document_checks, is_declared_only, is_special, special_keys
from docstore.errors import Code, failure
from docstore.query import Filter, Scope
from docstore.storage import OWN_KEYS, Namespace
from docstore.values import order
from docstore.values.codec import Document
from docstore.values.collation import SIMPLE, Collation
from docstore.values.numbers import is_number, to_float
from docstore.values.paths import EMPTY, descend, key_tuples
from docstore.values.types import MISSING
from docstore.values.wording import spelt

_SCALARS = {int, float, bool, str, datetime, ObjectId}


class IndexKeys(NamedTuple):
    values: dict[bytes, Sequence[Any]]  # Each key, and the fields' values in it.
    arrays: Sequence[str] = ()  # The paths that met an array.


@dataclass(frozen=True)
class Index:
    """One index of a collection.

    Keys are stored ascending whatever their direction, since an index only finds rows.
    """

    number: int
    spec: Document  # As `listIndexes` shows it.
    multikey: frozenset[str] = frozenset()  # The paths that have met an array, in any document so far.
    is_dormant: bool = False  # A TTL index from format 1 deletes nothing until it is asked for again.

    @property
    def name(self) -> str:
        return str(self.spec["name"])

    @property
    def is_unique(self) -> bool:
        return self.name == "_id_" or bool(self.spec.get("unique"))

    @cached_property
    def is_declared_only(self) -> bool:
        return is_declared_only(self.spec)

    @cached_property
    def collation(self) -> Collation:
        return Collation(self.spec.get("collation"))

    @cached_property
    def finds_rows(self) -> bool:
        """Whether a query can search its entries. Collated, text and geo entries only keep keys unique."""
        return self.collation.is_simple and not is_special(self.spec)

    @cached_property
    def paths(self) -> list[str]:
        return list(self.spec["key"])

    @property
    def sort(self) -> Document | None:
        """The order of its keys. A text, geo or wildcard index has none that a sort could spell."""
        if is_special(self.spec):
            return None
        return {
            path: -1 if is_number(way) and to_float(way) < 0 else 1 for path, way in self.spec["key"].items()
        }

    def is_called(self, name_or_key: str | Document) -> bool:
        if isinstance(name_or_key, str):
            return name_or_key == self.name
        return order.equal(name_or_key, self.spec["key"])

    @cached_property
    def _parts(self) -> list[list[str]]:
        return [path.split(".") for path in self.paths]

    @cached_property
    def partial(self) -> Filter | None:
        """The filter that chooses the documents of a partial index."""
        spec = self.spec.get("partialFilterExpression")
        return Filter(spec, Scope().comparing_by(self.collation)) if spec else None

    def keys(self, document: Document) -> IndexKeys:
        if self.is_declared_only or (self.partial and not self.partial.matches(document)):
            return IndexKeys({})
        values = [descend(document, parts)[0] for parts in self._parts]
        rows: list[Sequence[Any]] = [values]
        arrays = []
        if self.checks:
            rows = list(special_keys(self.spec, document))
        elif list in map(type, values):
            arrays = [path for path, value in zip(self.paths, values, strict=True) if type(value) is list]
            if any(self.spec["key"][path] == "hashed" for path in arrays):
                raise failure(16766, f"the hashed index {self.name} cannot hold an array")
            rows = list(key_tuples(document, self._parts))
        if self.spec.get("sparse"):
            rows = [row for row in rows if any(value is not MISSING for value in row)]
        return IndexKeys({b"".join(map(self._key_part, row)): row for row in rows}, arrays)

    @cached_property
    def _key_part(self) -> Callable[[Any], bytes]:
        return self.collation.bind(key_part)

    @cached_property
    def checks(self) -> list[Callable[[Document], object]]:
        return document_checks(self.spec)

    def refusal(self, document: Document) -> OperationFailure | None:
        """The reason why this text or geo index cannot hold the document, if there is one."""
        try:
            for check in self.checks if not self.partial or self.partial.matches(document) else ():
                check(document)
        except OperationFailure as error:
            return error
        return None

    def covers(self, document: Document) -> bool:
        """Whether MongoDB would hold the document in this index, which may be sparse or partial."""
        if self.spec.get("sparse") and all(descend(document, parts)[0] is MISSING for parts in self._parts):
            return False
        if self.checks and (self.refusal(document) or not any(check(document) for check in self.checks)):
            return False
        return not self.partial or self.partial.matches(document)

    def is_untouched(self, old: Document, new: Document) -> bool:
        """Whether an update certainly leaves the document's keys as they were. False means "not known"."""
        for parts in self._parts:
            before, after = old.get(parts[0]), new.get(parts[0])
            if type(before) not in _SCALARS or type(after) is not type(before) or after != before:
                return False
        return not (self.partial or self.checks)

    def duplicate(self, namespace: Namespace, values: Sequence[Any]) -> OperationFailure:
        shown = (None if value is MISSING or value is EMPTY else value for value in values)
        key = dict(zip(self.paths, shown, strict=True))
        # Libraries such as MongoEngine, and many tests, recognise the error by MongoDB's own wording.
        message = f"E11000 duplicate key error collection: {namespace} index: {self.name} dup key: "
        message += spelt(key)[:500]
        return failure(Code.DuplicateKey, message, keyPattern=self.spec["key"], keyValue=key)


def key_part(value: Any, collation: Collation = SIMPLE) -> bytes:
    return order.NULL if value is MISSING else order.UNDEFINED if value is EMPTY else collation.key(value)


ID_INDEX = Index(OWN_KEYS, {"v": 2, "key": {"_id": 1}, "name": "_id_"})
