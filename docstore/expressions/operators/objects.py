"""Documents: their fields by any name, their arrays of pairs, and sizes."""

from typing import Any

import bson

from docstore.errors import failure
from docstore.expressions.arguments import as_array, as_string, read_fields, wrong
from docstore.expressions.compiler import Evaluate, Variables, compile_expression, is_constant, is_operator
from docstore.expressions.define import apply, operator, special_form
from docstore.expressions.fields import with_nested
from docstore.values.codec import Document
from docstore.values.types import MISSING, as_document, is_null


def _fields(value: Any, code: int, subject: str) -> Document:
    if (fields := as_document(value)) is None:
        raise wrong(code, subject, "a document", value)
    return fields


def _field_name(name: str, code: int) -> str:
    if "\0" in name:
        raise failure(code, f"the field name {name!r} holds a null character")
    return name


@operator("$objectToArray", pure=True)
def _object_to_array(value: Any) -> list[Document] | None:
    if is_null(value):
        return None
    return [{"k": k, "v": v} for k, v in _fields(value, 40390, "the argument of $objectToArray").items()]


@operator("$arrayToObject", pure=True)
def _array_to_object(array: Any) -> Document | None:
    if is_null(array):
        return None
    items = as_array(array, 40386, "the argument of $arrayToObject")
    if items and not isinstance(items[0], list | dict):
        raise wrong(40398, "an element of $arrayToObject", "[name, value] or {k: name, v: value}", items[0])
    return dict(map(_listed_pair if items and isinstance(items[0], list) else _named_pair, items))


def _listed_pair(item: Any) -> tuple[str, Any]:
    subject = "each element of this $arrayToObject"
    if len(as_array(item, 40396, subject)) != 2:
        raise wrong(40397, subject, "[name, value]", item)
    return _field_name(as_string(item[0], 40395, "a name in $arrayToObject"), 4940400), item[1]


def _named_pair(item: Any) -> tuple[str, Any]:
    subject = "each element of this $arrayToObject"
    if _fields(item, 40391, subject).keys() != {"k", "v"}:
        raise wrong(
            40393 if len(as_document(item) or {}) == 2 else 40392, subject, "{k: name, v: value}", item
        )
    return _field_name(as_string(item["k"], 40394, "a name in $arrayToObject"), 4940401), item["v"]


@special_form("$getField", pure=True)
def _get_field(spec: Any, variables: Variables) -> Evaluate:
    if not isinstance(spec, dict) or is_operator(spec):
        spec = {"field": spec, "input": "$$CURRENT"}
    required = {"field": 3041702, "input": 3041703}
    fields = read_fields("$getField", spec, required, unknown=3041701)
    return apply(_field_of, [compile_expression(fields[name], variables) for name in required])


def _field_of(name: Any, value: Any) -> Any:
    as_string(name, 3041704, "the field of $getField")
    return None if value is None else (as_document(value) or {}).get(name, MISSING)


def _field_setter(operator_name: str, required: dict[str, int]) -> None:
    @special_form(operator_name, pure=True)
    def build(spec: Any, variables: Variables) -> Evaluate:
        fields = read_fields(operator_name, spec, required, not_document=4161100, unknown=4161101)
        field, subject = compile_expression(fields["field"], variables), f"the field of {operator_name}"
        if not is_constant(field):
            code = 4161108 if isinstance(fields["field"], str) else 4161106
            raise wrong(code, subject, "a constant", fields["field"])
        name = _field_name(as_string(field({}), 4161107, subject), 9534700)

        def set_field(target: Any, value: Any) -> Document | None:
            if is_null(target):
                return None
            return with_nested(_fields(target, 4161105, f"the input of {operator_name}"), [name], value)

        specs = fields["input"], fields.get("value", "$$REMOVE")
        return apply(set_field, [compile_expression(part, variables) for part in specs])


_field_setter("$setField", {"field": 4161102, "value": 4161103, "input": 4161109})
_field_setter("$unsetField", {"field": 4161102, "input": 4161109})


@operator("$bsonSize", pure=True)
def _bson_size(value: Any) -> int | None:
    return None if is_null(value) else len(bson.encode(_fields(value, 31393, "the argument of $bsonSize")))


@operator("$binarySize", pure=True)
def _binary_size(value: Any) -> int | None:
    if is_null(value):
        return None
    if isinstance(value, bytes):
        return len(value)
    return len(as_string(value, 51276, "the argument of $binarySize, unless it is binary,").encode())
