"""Text, geo, wildcard and collated indexes. Queries read their options, but scan the rows."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

from docstore.errors import Code, failure
from docstore.query.geo.locations import locations
from docstore.query.text.fields import WILDCARD, TextFields, term_scores
from docstore.query.text.languages import language_named
from docstore.values.codec import Document
from docstore.values.numbers import is_number, to_float
from docstore.values.paths import descend, existing_values

KINDS = ("text", "2d", "2dsphere")

_TEXT_KEY = {"_fts": "text", "_ftsx": 1}  # MongoDB lists this in place of the text fields.
_TEXT_DEFAULTS = {"default_language": "english", "language_override": "language", "textIndexVersion": 3}


def is_declared_only(spec: Document) -> bool:
    """Whether the index stores no entries."""
    is_unique = spec.get("unique") or spec["name"] == "_id_"
    return not is_unique and ("collation" in spec or is_special(spec))


def is_special(spec: Document) -> bool:
    """Whether it is a text, geo or wildcard index."""
    return any(kind in KINDS or path.endswith(WILDCARD) for path, kind in spec["key"].items())


def document_checks(spec: Document) -> list[Callable[[Document], object]]:
    """Functions that raise for a document which the index cannot hold, such as one with a malformed point."""
    if "weights" in spec:
        return [partial(_text_passages, spec)]
    return [partial(locations, path=path, index=spec) for path, kind in spec["key"].items() if kind in KINDS]


def _text_passages(spec: Document, document: Document) -> object:
    for path in spec["key"].keys() - _TEXT_KEY:
        if type(descend(document, path.split("."))[0]) is list:
            raise failure(201, f"{path!r} is beside the text fields of an index, so it cannot be an array")
    return TextFields(spec).passages(document)


def special_keys(spec: Document, document: Document) -> Iterator[tuple[Any, ...]]:
    """The keys of a unique text or geo index: one for each term with its score, or for each location."""

    def values(path: str) -> list[Any]:
        if path == "_fts":
            return list(map(list, term_scores(TextFields(spec).passages(document)).items()))
        if spec["key"][path] in KINDS:
            return [list(shape.pair) if shape.pair else it for it, shape in locations(document, path, spec)]
        return [*existing_values(document, path.split("."))] or [None]

    return product(*map(values, spec["key"]))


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
    if "2d" in kinds:
        _check_flat(spec)
    if spec.get("2dsphereIndexVersion", 3) not in (1, 2, 3):
        raise failure(Code.CannotCreateIndex, "2dsphereIndexVersion must be 1, 2 or 3")
    return {"2dsphereIndexVersion": 3, **spec} if "2dsphere" in kinds else spec


def _check_flat(spec: Document) -> None:
    first, *others = spec["key"].values()
    if "2d" in others:
        raise failure(16800 if first == "2d" else 16801, "an index has one 2d field, which must be its first")
    low, high, bits = (to_float(spec.get(*option)) for option in (("min", -180), ("max", 180), ("bits", 26)))
    if not (low < high and 1 <= bits <= 32):
        raise failure(Code.InvalidOptions, "a 2d index needs a min below its max, and bits from 1 to 32")


def _text(spec: Document) -> Document:
    fields = list(spec["key"].items())
    places = [place for place, (_, kind) in enumerate(fields) if kind == "text"]
    first, end = places[0], places[-1] + 1
    if end - first > len(places):
        raise failure(Code.CannotCreateIndex, "the text fields of an index must be next to each other")
    language_named(spec.get("default_language", "english"), Code.CannotCreateIndex)
    if not re.fullmatch(r"[^$.][^.]*", spec.get("language_override", "language")):
        raise failure(Code.CannotCreateIndex, "language_override must be the name of a field, with no dots")
    if spec.get("textIndexVersion", 3) not in (1, 2, 3):
        raise failure(Code.CannotCreateIndex, "textIndexVersion must be 1, 2 or 3")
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
