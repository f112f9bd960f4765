"""The other collections that a pipeline names, found without compiling it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from docstore.values.types import as_document

_READING = ("$lookup", "$graphLookup", "$unionWith")
WRITING_STAGES = ("$out", "$merge")
_FIELDS = {"$merge": "into", "$lookup": "from", "$graphLookup": "from"}


class StageTarget(NamedTuple):
    db: Any
    name: Any
    is_written: bool


def nested_stages(stages: Any) -> Iterator[tuple[str, Any]]:
    """The name and argument of each stage, with those of the pipelines inside it.

    A malformed stage is passed over, since the compiler refuses it.
    """
    for stage in stages if isinstance(stages, list) else ():
        for name, argument in (as_document(stage) or {}).items():
            yield name, argument
            fields = as_document(argument) or {}
            for inner in fields.values() if name == "$facet" else [fields.get("pipeline")]:
                yield from nested_stages(inner)


def targets(db: str, stages: Any) -> Iterator[StageTarget]:
    """The collections that the stages name."""
    for name, argument in nested_stages(stages):
        if name in _READING or name in WRITING_STAGES:
            fields = as_document(argument) or {}
            target = fields.get(_FIELDS[name], argument) if name in _FIELDS else argument
            parts = as_document(target) or {"coll": target}
            yield StageTarget(parts.get("db") or db, parts.get("coll"), name in WRITING_STAGES)
