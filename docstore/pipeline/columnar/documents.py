"""Documents as expressions, so that stages can reshape them and read their fields without making dicts.

After `{"$set": {"kb": ...}}` a document is `Edit(("kb",))(Stored(row), kb)`. Its field `kb` is the second
argument, and its field `ip` is the stored column. Only a stage that needs it whole makes it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from docstore.expressions.fields import follow
from docstore.pipeline.columnar.steps import ROW_NUMBER, Reached, field
from docstore.plans.aggregation import ABSENT_VALUE, NULL, PATH, Operator, literal
from docstore.plans.plan import Call, Constant, Declined, Expression, Field, Path, call, walk
from docstore.storage import Snapshot, Store
from docstore.values import codec
from docstore.values.types import MISSING, as_document


@dataclass(frozen=True)
class Stored:
    """Gives the document of a row number. `execution/fetching.py` does that for many at once."""

    store: Store
    snapshot: Snapshot
    needed: frozenset[str] | None = None  # If given, the other fields may be left out.
    __name__ = "stored"

    def __call__(self, row: int) -> Any:
        return codec.decode(next(self.snapshot.narrowed([row]).chunks(1)).data)


@dataclass(frozen=True)
class Edit:
    """Sets fields in turn, and removes one for MISSING. If it `creates`, it takes a non-document for `{}`."""

    names: tuple[str, ...]
    creates: bool = True
    __name__ = "edit"

    def __call__(self, base: Any, *values: Any) -> Any:
        if (fields := as_document(base)) is None and not self.creates:
            return base
        edited = dict(fields or ())
        for name, value in zip(self.names, values, strict=True):
            if value is MISSING:
                edited.pop(name, None)
            else:
                edited[name] = value
        return edited


@dataclass(frozen=True)
class Only:
    """Keeps some fields, in the document's order. It gives MISSING for anything but a document."""

    names: frozenset[str]
    __name__ = "only"

    def __call__(self, base: Any) -> Any:
        if (fields := as_document(base)) is None:
            return MISSING
        return {name: value for name, value in fields.items() if name in self.names}


@dataclass(frozen=True)
class Merge:
    """Gives the fields of some documents as one. Of fields with the same name, the last wins."""

    __name__ = "merge"

    def __call__(self, *documents: Any) -> Any:
        return {name: value for document in documents for name, value in document.items()}


def stored(name: str, store: Store, snapshot: Snapshot) -> Expression:
    return call(Stored(store, snapshot), field(name, ROW_NUMBER))


def new_document(fields: Mapping[str, Expression]) -> Expression:
    """A document of these fields, without those that are MISSING."""
    return Call("{?}", tuple(fields.values()), tuple(fields)) if fields else literal({})


def edited(base: Expression, fields: Mapping[str, Expression], creates: bool = True) -> Expression:
    match base:
        case _ if not fields:
            return base
        case Call("{?}", values, names) if fields.keys().isdisjoint(names):
            return new_document({**dict(zip(names, values, strict=True)), **fields})
        case Call("{?}", values, names) if all(value == ABSENT_VALUE for value in fields.values()):
            return new_document(
                {name: it for name, it in zip(names, values, strict=True) if name not in fields}
            )
    return call(Edit(tuple(fields), creates), base, *fields.values())


def only(base: Expression, names: Collection[str], arrays: Collection[Path]) -> Expression:
    if isinstance(base, Call) and base.function == "{?}":
        fields = zip(base.keywords, base.arguments, strict=True)
        return new_document({name: value for name, value in fields if name in names})
    if len(names) <= 1 and is_document(base):  # There is no order to keep.
        return new_document({name: value_at(base, (name,), arrays) for name in names})
    return call(Only(frozenset(names)), _needing(base, frozenset(names)))


def _needing(document: Expression, names: frozenset[str]) -> Expression:
    match document:
        case Call(Stored() as whole, arguments):
            return call(
                replace(whole, needed=names if whole.needed is None else names & whole.needed), *arguments
            )
        case Call(Edit() | Only() as function, (base, *values)):
            return call(function, _needing(base, names), *values)
        case Call(Merge() as function, documents):
            return call(function, *(_needing(it, names) for it in documents))
    return document


def is_document(value: Expression) -> bool:
    """Whether it is sure to be a document in every row."""
    match value:
        case Call(Stored() | Merge() | "{?}") | Call(Edit(creates=True)) | Constant(dict()):
            return True
        case Call(Edit() | Only(), (base, *_)):
            return is_document(base)
    return False


def reads_whole(document: Expression) -> bool:
    """Whether making this document reads all the fields of stored documents."""
    functions = (node.function for node in walk(document) if isinstance(node, Call))
    return any(isinstance(it, Stored) and it.needed is None for it in functions)


def or_null(value: Expression) -> Expression:
    if isinstance(value, Constant):
        return NULL if value.value is MISSING else value
    return value if is_document(value) else call("default", value, NULL)


def is_column_name(name: Any) -> bool:
    """The other names are kept for columns that hold no field, such as `ROW_NUMBER` and `SIZE`."""
    return type(name) is str and name != "" and "\0" not in name and not name.startswith("$")


def reach(value: Expression, parts: Path, arrays: Collection[Path] = ()) -> Reached:
    """Follow a path as far as is known to lead through no array. `arrays` lists the columns that hold one."""
    if not all(map(is_column_name, parts)):
        raise Declined(f"columns cannot name the path {'.'.join(parts)!r}")
    for depth, name in enumerate(parts):
        if (child := _child(value, name, arrays)) is None:
            return Reached(value, parts[depth:])
        value = child
    return Reached(value, ())


def value_at(value: Expression, parts: Path, arrays: Collection[Path] = ()) -> Expression:
    """What `$a.b` gives."""
    value, rest = reach(value, parts, arrays)
    if rest and isinstance(value, Constant):
        return literal(follow(value.value, rest))
    return call(Operator(PATH, ".".join(rest), {}), value) if rest else value


def _child(value: Expression, name: str, arrays: Collection[Path]) -> Expression | None:
    match value:
        case Field(path):
            # A pick puts its own name before the paths of its source.
            is_array = any(path[-len(known) :] == known for known in arrays)
            return None if is_array else field(*path, name)
        case Constant(held) if type(held) is not list:
            return literal(follow(held, [name]))
        case Call(Stored(), (Field(path),)):
            return field(*path[:-1], name)
        case Call("{?}", values, names):
            return values[names.index(name)] if name in names else ABSENT_VALUE
        case Call(Edit(names), (base, *values)):
            return values[names.index(name)] if name in names else _child(base, name, arrays)
        case Call(Only(names), (base,)):
            return _child(base, name, arrays) if name in names else ABSENT_VALUE
        case Call(Merge(), documents):
            children = [child for it in documents if (child := _child(it, name, arrays))]
            if len(children) == len(documents):
                present = [child for child in children if child != ABSENT_VALUE] or [ABSENT_VALUE]
                return reduce(lambda earlier, later: call("default", later, earlier), present)
        case Call("default", (inner, Constant(None))):
            return _child(inner, name, arrays)
    return None
