"""`$meta`: what a search has found out about a document, such as its text score or its distance."""

import random
from collections.abc import Mapping
from typing import Any

from docstore.errors import failure, unsupported
from docstore.expressions.compiler import Evaluate, Variables
from docstore.expressions.define import special_form

_METADATA = "$meta"  # No variable can have this name.
_SOURCES = {"textScore": "$text", "geoNearDistance": "$geoNear", "geoNearPoint": "$geoNear"}
_UNSUPPORTED = ("indexKey", "recordId", "sortKey", "searchScore", "searchHighlights", "vectorSearchScore")


def with_metadata(variables: Variables | None, metadata: Mapping[str, Evaluate]) -> Variables:
    """`metadata` has a function of the document for each name that `$meta` may ask for."""
    return {**(variables or {}), _METADATA: metadata}


def metadata_of(variables: Variables | None) -> Mapping[str, Evaluate]:
    metadata: Mapping[str, Evaluate] = (variables or {}).get(_METADATA, {})
    return metadata


@special_form("$meta")
def compile_meta(name: Any, variables: Variables) -> Evaluate:
    if type(name) is not str:
        raise failure(17307, f"$meta takes a name, such as 'textScore', and not {name!r}")
    if name == "randVal":
        return lambda document: random.random()
    if name in _UNSUPPORTED:
        raise unsupported(f"the $meta {name!r}")
    if name not in _SOURCES:
        raise failure(17308, f"there is no $meta {name!r}")
    if name not in metadata_of(variables):
        raise failure(40218, f"the $meta {name!r} is not available: it needs {_SOURCES[name]}")
    return metadata_of(variables)[name]
