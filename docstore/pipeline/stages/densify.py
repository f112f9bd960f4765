"""`$densify`: a document for each step of a range that no document has."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from docstore.errors import Code, failure
from docstore.expressions import compile_expression
from docstore.expressions.arguments import as_long, as_string, read_fields, wrong
from docstore.expressions.fields import follow, split_path, with_nested
from docstore.expressions.instants import DATE_TYPES
from docstore.pipeline.stage import Context, Documents, Stage, stage, watched
from docstore.pipeline.windows.fill import read_partition_fields
from docstore.pipeline.windows.spec import as_unit
from docstore.query import compile_sort
from docstore.values.codec import Document
from docstore.values.numbers import is_number, to_float
from docstore.values.order import sort_key
from docstore.values.types import is_null, type_name

MOST_GENERATED = 500_000


@dataclass
class _Partition:
    fields: Document  # What its new documents share.
    next_step: Any


@stage("$densify")
def _densify(spec: Any, context: Context) -> Stage:
    required = dict.fromkeys(("field", "range"), Code.IDLFailedToParse)
    fields = read_fields("$densify", spec, required, ["partitionByFields"])
    field = as_string(fields["field"], Code.TypeMismatch, "the field of $densify")
    step, unit, bounds = _read_range(fields["range"])
    parts, partition_by = (
        split_path(field),
        read_partition_fields(fields.get("partitionByFields", []), "$densify"),
    )
    if field in partition_by:
        raise failure(8993000, f"$densify cannot both fill and partition by {field!r}")
    if bounds == "partition" and not partition_by:
        raise failure(5733408, "the bounds 'partition' of $densify need partitionByFields")
    order = compile_sort(
        dict.fromkeys([field] if bounds == "full" else [*partition_by, field], 1), context.variables
    )
    partition_paths = list(map(split_path, partition_by))
    advance = compile_expression(
        {"$dateAdd": {"startDate": "$at", "unit": unit, "amount": step}} if unit else {"$add": ["$at", step]}
    )

    def densified(documents: Documents) -> Iterator[Document]:
        lowest, highest = bounds if isinstance(bounds, list) else (None, None)
        ceiling = None if highest is None else sort_key(highest)
        partitions: dict[bytes, _Partition] = {}
        if ceiling and not partition_by:
            partitions[sort_key({})] = _Partition({}, lowest)
        generated = count(1)

        def steps_below(partition: _Partition, limit: bytes) -> Iterator[Document]:
            while sort_key(partition.next_step) < limit:
                if next(generated) > MOST_GENERATED:
                    message = f"$densify can add at most {MOST_GENERATED:,} documents; use a longer step"
                    raise failure(5897900, message)
                yield with_nested(partition.fields, parts, partition.next_step)
                partition.next_step = advance({"at": partition.next_step})

        for document in sorted(documents, key=order):
            if not is_null(value := follow(document, parts)):
                _check_value(value, unit)
                key = sort_key(value)
                if bounds == "full":
                    lowest, highest = value if lowest is None else lowest, value
                shared: Document = {}
                for path in partition_paths:
                    shared = with_nested(shared, path, follow(document, path))
                partition = partitions.setdefault(
                    context.collation.key(shared), _Partition(shared, value if lowest is None else lowest)
                )
                yield from steps_below(partition, min(key, ceiling or key))
                if sort_key(partition.next_step) == key:
                    partition.next_step = advance({"at": value})
            yield document
        if highest is not None:
            for partition in partitions.values():
                # Given bounds leave their upper end out, but the full range includes its own.
                yield from steps_below(partition, ceiling or sort_key(highest) + b"\0")

    return lambda documents: watched(densified(documents))


def _check_value(value: Any, unit: str | None) -> None:
    is_date = isinstance(value, DATE_TYPES)
    if not is_date and not is_number(value):
        raise wrong(5733201, "the field of $densify", "a number or a date", value)
    if is_date != bool(unit):
        raise failure(
            6053600, f"the range of $densify needs a unit for dates alone, and got {type_name(value)}"
        )


def _read_range(spec: Any) -> tuple[Any, str | None, Any]:
    """The step, its unit and the bounds."""
    required = dict.fromkeys(("step", "bounds"), Code.IDLFailedToParse)
    fields = read_fields("the range of $densify", spec, required, ["unit"], not_document=Code.TypeMismatch)
    step, bounds, subject = fields["step"], fields["bounds"], "the step of $densify"
    if not is_number(step) or not to_float(step) > 0:
        raise wrong(5733401 if is_number(step) else Code.TypeMismatch, subject, "a number above 0", step)
    unit = as_unit(fields["unit"], "the unit of $densify") if "unit" in fields else None
    if unit:
        as_long(step, 6586400, f"with a unit, {subject}")
    if isinstance(bounds, list):
        _check_bounds(bounds, step, unit)
    elif bounds not in ("full", "partition"):
        code = 5946802 if isinstance(bounds, str) else 5733404
        raise wrong(code, "the bounds of $densify", "'full', 'partition' or an array", bounds)
    return step, unit, bounds


def _check_bounds(bounds: list[Any], step: Any, unit: str | None) -> None:
    subject = "the bounds of $densify"
    if len(bounds) != 2:
        raise wrong(5733403, subject, "two values", bounds)
    lower, upper = bounds
    are_dates = isinstance(lower, DATE_TYPES)
    for is_bad, code, wanted in (
        (sort_key(lower) > sort_key(upper), 5733402, "in ascending order"),
        (not are_dates and not is_number(lower), 5946800, "numbers or dates"),
        (are_dates and not unit, 5733410, "numbers, since there is no unit"),
        (not are_dates and unit, 5733409, "dates, since there is a unit"),
        (are_dates and not isinstance(upper, DATE_TYPES), 5733405, "both dates"),
        (not are_dates and not is_number(upper), 5733406, "both numbers"),
        (not are_dates and len({*map(type_name, (lower, upper, step))}) > 1, 5876900, "of the step's type"),
    ):
        if is_bad:
            raise wrong(code, subject, wanted, bounds)
