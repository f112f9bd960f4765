"""Which index definitions MongoDB accepts, and when two of them clash."""

from collections.abc import Callable, Iterable
from typing import Any

from docstore.crud import declared_indexes
from docstore.crud.index import Index
from docstore.errors import Code, failure, unsupported
from docstore.expressions import is_true
from docstore.query import Filter
from docstore.query.text.fields import WILDCARD
from docstore.values.codec import Document
from docstore.values.collation import SIMPLE, Collation, locale_defaults, parse_collation
from docstore.values.numbers import is_number, to_float, whole_number
from docstore.values.order import equal, sort_key

_MOST_FIELDS = 32
_UNSUPPORTED_OPTIONS = {
    "prepareUnique": "prepareUnique",
    "clustered": "clustered collections",
    "storageEngine": "storage engine options",
}
_FLAGS = ("unique", "sparse", "hidden", "background")
_OPTIONS: dict[str, Callable[[Any], Any]] = {  # In the order and with the types that MongoDB lists them.
    "v": whole_number,
    "key": dict,
    "name": str,
    "background": is_true,
    "unique": is_true,
    "hidden": is_true,
    "partialFilterExpression": dict,
    "sparse": is_true,
    "expireAfterSeconds": lambda seconds: int(to_float(seconds)),
    **dict.fromkeys(["weights", "wildcardProjection", "collation"], dict),
    **dict.fromkeys(["default_language", "language_override"], str),
    **dict.fromkeys(["textIndexVersion", "2dsphereIndexVersion", "bits"], whole_number),
    **dict.fromkeys(["min", "max"], to_float),
}
_OBSOLETE = ("ns", "dropDups")  # MongoDB takes these and drops them.
_MUST_AGREE = ("name", "expireAfterSeconds", "hidden", "weights", "default_language", "language_override")
_PARTIAL_OPERATORS = (
    *("$eq", "$in", "$gt", "$gte", "$lt", "$lte", "$type", "$all", "$exists", "$or"),
    *("$geoWithin", "$geoIntersects"),
)


def checked_spec(spec: Document, ignore_unknown: bool = False, default: Collation = SIMPLE) -> Document:
    """The definition as `listIndexes` shows it. `default` is the collation of its collection."""
    if ignore_unknown:
        spec = {
            name: value for name, value in spec.items() if name in _OPTIONS or name in _UNSUPPORTED_OPTIONS
        }
    _check_options(spec)
    _check_key(spec["key"])
    spec = _collated(spec, default)
    _check_name(spec)
    _check_hashed(spec)
    if "partialFilterExpression" in spec:
        _check_partial(spec)
    if "expireAfterSeconds" in spec:
        check_expiry(spec, Code.CannotCreateIndex)
    spec = declared_indexes.completed(spec)
    shown = {"v": 2, **{name: convert(spec[name]) for name, convert in _OPTIONS.items() if name in spec}}
    return {name: value for name, value in shown.items() if value or name not in ("unique", "hidden")}


def _collated(spec: Document, default: Collation) -> Document:
    if spec.get("collation") == {}:
        raise failure(Code.BadValue, "the collation of an index cannot be empty")
    collation = parse_collation(spec["collation"]) if "collation" in spec else default
    if is_on_id(spec) and collation != default:
        raise failure(Code.BadValue, "the index on _id must have the collation of its collection")
    others = {name: value for name, value in spec.items() if name != "collation"}
    return others if collation.is_simple else {**others, "collation": collation.spec}


def _check_name(spec: Document) -> None:
    name = spec["name"]
    if is_on_id(spec):
        if extra := spec.keys() - {"v", "key", "name", "ns", "collation"}:
            message = f"The field '{min(extra)}' is not valid for an _id index specification"
            raise failure(Code.InvalidIndexSpecificationOption, message)
        if not equal(spec["key"]["_id"], 1):
            raise failure(Code.BadValue, "an index on _id alone must be ascending")
    elif name in ("*", "_id_"):
        raise failure(Code.BadValue, f"the index name {name!r} is reserved")
    elif not name or "\0" in name:
        raise failure(Code.CannotCreateIndex, f"{name!r} cannot name an index")


def _check_hashed(spec: Document) -> None:
    hashed = list(spec["key"].values()).count("hashed")
    if hashed > 1:
        raise failure(31303, "an index can have only one hashed field")
    if hashed and spec.get("unique"):
        raise failure(16764, "a hashed index cannot be unique")


def is_on_id(spec: Document) -> bool:
    return list(spec["key"]) == ["_id"] and is_number(spec["key"]["_id"])


def _check_options(spec: Document) -> None:
    for name, value in spec.items():
        if name in _UNSUPPORTED_OPTIONS:
            raise unsupported(_UNSUPPORTED_OPTIONS[name])
        if name not in _OPTIONS and name not in _OBSOLETE:
            raise failure(Code.InvalidIndexSpecificationOption, f"an index has no option {name!r}")
        if name in _FLAGS and not (isinstance(value, bool) or is_number(value)):
            raise failure(Code.TypeMismatch, f"the index option {name} must be true or false, not {value!r}")
        if not _fits(_OPTIONS.get(name), value):
            raise failure(Code.TypeMismatch, f"an index's {name} cannot be {value!r}")
    for name in ("key", "name"):
        if name not in spec:
            raise failure(Code.FailedToParse, f"an index needs a {name}")
    if whole_number(spec.get("v", 2)) not in (1, 2):
        raise failure(Code.CannotCreateIndex, f"there is no index version {spec['v']!r}")


def _fits(convert: object, value: Any) -> bool:
    if isinstance(convert, type):
        return isinstance(value, convert)
    return convert not in (whole_number, to_float) or is_number(value)


def _check_key(key: Document) -> None:
    if not key:
        raise failure(Code.CannotCreateIndex, "an index needs at least one field")
    if len(key) > _MOST_FIELDS:
        raise failure(13103, f"an index can have at most {_MOST_FIELDS} fields")
    for path, kind in key.items():
        parts = path.split(".")
        if kind not in ("hashed", *declared_indexes.KINDS) and not (
            is_number(kind) and abs(to_float(kind)) > 0
        ):
            raise failure(Code.CannotCreateIndex, f"the direction of {path!r} must be 1 or -1, not {kind!r}")
        names = [parts[0], *(part for part in parts[1:] if part not in ("$ref", "$id", "$db"))]
        if parts[-1] == WILDCARD:
            names.pop()
        if any(not name or name.startswith("$") for name in names):
            raise failure(Code.CannotCreateIndex, f"cannot index {path!r}: a part is empty or starts with $")


def _check_partial(spec: Document) -> None:
    filter = Filter(spec["partialFilterExpression"])
    if spec.get("sparse"):
        raise failure(Code.CannotCreateIndex, "an index can be sparse or partial, but not both")
    for clause in filter.walk():
        if clause.operator not in _PARTIAL_OPERATORS:
            code = {
                "$expr": Code.QueryFeatureNotAllowed,
                "$where": Code.BadValue,
                "$text": Code.BadValue,
                "$near": 5626500,
            }.get(clause.operator)
            message = f"a partial index cannot choose documents by {clause.operator}, as {filter.spec!r} does"
            raise failure(code or Code.CannotCreateIndex, message)


def check_expiry(spec: Document, code: int) -> None:
    seconds: Any = spec["expireAfterSeconds"]
    if not is_number(seconds) or not 0 <= to_float(seconds) < 2**31:
        raise failure(code, f"expireAfterSeconds must be 0 or more, not {seconds!r}")
    if len(spec["key"]) > 1:
        raise failure(code, "expireAfterSeconds needs an index on a single field")


def same_index(spec: Document, existing: Iterable[Index]) -> Index | None:
    """The index with just this definition, if there is one. Raises if the definition clashes with another."""
    for index in sorted(existing, key=lambda index: index.name != spec["name"]):
        is_same_name = index.name == spec["name"]
        is_same_index = _identity(index.spec) == _identity(spec) and _has_collation_of(spec, index)
        if is_same_name and not is_same_index:
            raise failure(Code.IndexKeySpecsConflict, f"a different index has that name: {index.spec}")
        if is_same_index:
            if any(spec.get(name) != index.spec.get(name) for name in _MUST_AGREE):
                message = f"that index exists with another name or other options: {index.spec}"
                raise failure(Code.IndexOptionsConflict, message)
            return index
        if "weights" in spec and "weights" in index.spec:
            raise failure(Code.IndexOptionsConflict, f"a collection has one text index: {index.spec}")
    return None


def _identity(spec: Document) -> tuple[object, ...]:
    flags = (bool(spec.get(name)) for name in ("unique", "sparse"))
    parts = ("key", "partialFilterExpression", "wildcardProjection")
    return *(sort_key(spec.get(name)) for name in parts), *flags


def _has_collation_of(spec: Document, index: Index) -> bool:
    """Whether the definition asks for the index's collation.

    An index that was declared without ICU lacks the defaults of its locale, so those do not count.
    """
    wanted, stored = spec.get("collation", {}), index.collation.spec
    defaults = locale_defaults(wanted["locale"]) if wanted and index.is_declared_only else {}
    return bool(wanted in (stored, stored | defaults))
