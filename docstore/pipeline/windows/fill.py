"""`$fill`, as a rewrite to other stages."""

from typing import Any

from docstore.errors import Code, failure
from docstore.expressions.arguments import as_array, as_string, read_fields, wrong
from docstore.expressions.fields import split_path
from docstore.pipeline.stage import Spec
from docstore.pipeline.windows.spec import as_options
from docstore.values.codec import Document

_FILL_METHODS = {"locf": "$locf", "linear": "$linearFill"}


def rewrite_fill(spec: Any) -> list[Spec]:
    """The stages that `$fill` stands for: `$setWindowFields` for its methods, then `$set` for its values."""
    optional = ["partitionBy", "partitionByFields", "sortBy"]
    fields = read_fields("$fill", spec, {"output": Code.IDLFailedToParse}, optional)
    if not as_options(fields["output"], "output of $fill"):
        raise failure(6050203, "the output of $fill needs at least one field")
    methods, values = {}, {}
    for path, output in fields["output"].items():
        way = read_fields(
            f"the output {path!r} of $fill", output, {}, ["method", "value"], not_document=6050200
        )
        if len(way) > 1:
            raise failure(6050201, f"the output {path!r} of $fill takes a method or a value, not both")
        if "value" in way:
            values[path] = {"$ifNull": [f"${path}", way["value"]]}
        elif way:
            if as_string(way["method"], Code.TypeMismatch, "a method of $fill") not in _FILL_METHODS:
                raise wrong(6050202, "a method of $fill", "'locf' or 'linear'", way["method"])
            methods[path] = {_FILL_METHODS[way["method"]]: f"${path}"}
    sort_by = as_options(fields.get("sortBy", {}), "sortBy of $fill")
    windows = {"partitionBy": _fill_partition(fields), "sortBy": sort_by, "output": methods}
    return [("$setWindowFields", windows)] * bool(methods) + [("$set", values)] * bool(values)


def _fill_partition(fields: Document) -> Any:
    if "partitionByFields" not in fields:
        if not isinstance(expression := fields.get("partitionBy", ""), str | dict):
            raise wrong(Code.TypeMismatch, "partitionBy of $fill", "a $path or a document", expression)
        return expression
    if "partitionBy" in fields:
        raise failure(6050204, "$fill takes partitionBy or partitionByFields, not both")
    paths = read_partition_fields(fields["partitionByFields"], "$fill")
    return {f"field{number}": f"${path}" for number, path in enumerate(paths)}


def read_partition_fields(spec: Any, name: str) -> list[str]:
    subject = f"partitionByFields of {name}"
    for path in as_array(spec, Code.TypeMismatch, subject):
        split_path(as_string(path, Code.TypeMismatch, f"each of {subject}"))
    return list(spec)
