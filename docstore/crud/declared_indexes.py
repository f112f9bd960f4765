"""Text, geo, wildcard and collated indexes. Queries read their options, but scan the rows."""

from typing import Any

from docstore.errors import Code, failure, unsupported
from docstore.values.codec import Document
from docstore.values.numbers import is_number, to_float

KINDS = ("text", "2d", "2dsphere")
WILDCARD = "$**"

_TEXT_KEY = {"_fts": "text", "_ftsx": 1}  # MongoDB lists this in place of the text fields.
_TEXT_DEFAULTS = {"default_language": "english", "language_override": "language", "textIndexVersion": 3}


def is_declared_only(spec: Document) -> bool:
    """Whether the index stores no entries."""
    is_unique = spec.get("unique") or spec["name"] == "_id_"
    return not is_unique and ("collation" in spec or is_special(spec))


def is_special(spec: Document) -> bool:
    return any(kind in KINDS or path.endswith(WILDCARD) for path, kind in spec["key"].items())


def completed(spec: Document) -> Document:
    """The definition with the defaults that MongoDB fills in."""
    kinds = {kind for kind in spec["key"].values() if isinstance(kind, str)}
    if len(kinds) > 1:
        raise failure(Code.CannotCreateIndex, f"an index cannot mix {' and '.join(sorted(kinds))} fields")
    if "collation" in spec and kinds & {"text", "2d"}:
        message = f"a {kinds.pop()} index cannot have a collation: give it {{'locale': 'simple'}}"
        raise failure(Code.CannotCreateIndex, message)
    if "text" in kinds:
        spec = _text(spec)
    elif "weights" in spec:
        raise failure(Code.CannotCreateIndex, "only a text index has weights")
    else:
        _check_wildcard(spec)
    if "2d" in list(spec["key"].values())[1:]:
        raise failure(16801, "the 2d field must be an index's first")
    if spec.get("unique") and is_special(spec):
        raise unsupported("unique indexes on text or geo fields")
    return {"2dsphereIndexVersion": 3, **spec} if "2dsphere" in kinds else spec


def _text(spec: Document) -> Document:
    fields = list(spec["key"].items())
    places = [place for place, (_, kind) in enumerate(fields) if kind == "text"]
    first, end = places[0], places[-1] + 1
    if end - first > len(places):
        raise failure(Code.CannotCreateIndex, "the text fields of an index must be next to each other")
    weights = {path: 1 for path, _ in fields[first:end] if path not in _TEXT_KEY} | spec.get("weights", {})
    return {
        **_TEXT_DEFAULTS,
        **spec,
        "key": {**dict(fields[:first]), **_TEXT_KEY, **dict(fields[end:])},
        "weights": {path: _weight(weights[path]) for path in sorted(weights)},
    }


def _weight(value: Any) -> int:
    if not is_number(value) or not 1 <= to_float(value) < 100_000:
        raise failure(Code.CannotCreateIndex, f"a text weight must be from 1 to 99,999, not {value!r}")
    return int(to_float(value))


def _check_wildcard(spec: Document) -> None:
    is_wildcard = any(path.endswith(WILDCARD) for path in spec["key"])
    if is_wildcard and (spec.get("unique") or spec.get("sparse") or "expireAfterSeconds" in spec):
        raise failure(Code.CannotCreateIndex, "a wildcard index cannot be unique or sparse, or expire")
    if "wildcardProjection" in spec and WILDCARD not in spec["key"]:
        code = Code.FailedToParse if is_wildcard else Code.BadValue
        raise failure(code, f"only an index on {WILDCARD} takes wildcardProjection")
