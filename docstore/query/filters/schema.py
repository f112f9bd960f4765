"""`$jsonSchema`: draft 4 of JSON Schema, with MongoDB's `bsonType` and without references."""

import operator
from collections.abc import Callable
from decimal import localcontext
from typing import Any

from docstore.errors import Code, failure
from docstore.query.filters.comparison import ordering
from docstore.query.filters.conditions import ArrayCondition, Test, all_of, always, any_of, negate, never
from docstore.query.filters.elements import exists, type_names
from docstore.query.filters.strings import regex_operator
from docstore.values.codec import Document
from docstore.values.collation import SIMPLE
from docstore.values.numbers import DECIMAL_CONTEXT, is_number, to_decimal, whole_number
from docstore.values.order import sort_key
from docstore.values.types import MISSING, as_document, type_name

Keyword = Callable[[Any, Document], Test]
"""Builds a test from a keyword's operand and the schema around it."""

_JSON_TYPES = {"boolean": "bool"} | {name: name for name in ("object", "array", "number", "string", "null")}


def compile_schema(schema: Any) -> Test:
    _expect(schema, "object", "a schema")
    if unknown := schema.keys() - SCHEMA_KEYWORDS.keys():
        raise failure(Code.FailedToParse, f"$jsonSchema has no keyword {min(unknown)!r}")
    tests = []
    for name, operand in schema.items():
        operand_kind, value_kind, build = SCHEMA_KEYWORDS[name]
        if operand_kind:
            _expect(operand, operand_kind, name)
        test = build(operand, schema)
        tests.append(_only_for(value_kind, test) if value_kind else test)
    return all_of(tests)


def _kind(value: Any) -> str:
    return "number" if is_number(value) else type_name(value)


def _expect(value: Any, kinds: str, what: str) -> None:
    if _kind(value) not in kinds.split(" or "):
        raise failure(
            Code.TypeMismatch, f"in $jsonSchema, {what} must be of type {kinds}, not {_kind(value)}"
        )


def _invalid(problem: str) -> Exception:
    return failure(Code.FailedToParse, f"in $jsonSchema, {problem}")


def _only_for(kind: str, test: Test) -> Test:
    """Apply the test only to values of one kind. Others pass, as a number passes `maxLength`."""
    if kind == "object":
        return lambda value: (fields := as_document(value)) is None or test(fields)
    return lambda value: _kind(value) != kind or test(value)


def _names(operand: Any, what: str) -> list[str]:
    for name in operand:
        _expect(name, "string", f"each of {what}")
    if not operand or len(set(operand)) < len(operand):
        raise _invalid(f"{what} must be one or more different names")
    return list(operand)


def _types(operand: Any) -> list[str]:
    names = _names([operand] if type(operand) is str else operand, "the types")
    if "integer" in names:
        raise _invalid("there is no type 'integer': use the bsonType 'int' or 'long'")
    return names


def _bson_type(operand: Any, schema: Document) -> Test:
    names = type_names(_types(operand))
    return lambda value: type_name(value) in names


def _json_type(operand: Any, schema: Document) -> Test:
    names = _types(operand)
    if "bsonType" in schema:
        raise _invalid("type cannot go with bsonType")
    if unknown := set(names) - _JSON_TYPES.keys():
        raise failure(Code.BadValue, f"{min(unknown)!r} is not a JSON type")
    return _bson_type([_JSON_TYPES[name] for name in names], schema)


def _unordered_key(value: Any) -> Any:
    """A key that is equal for values that JSON calls equal, whatever the order of their fields."""
    if (fields := as_document(value)) is not None:
        return frozenset((name, _unordered_key(field)) for name, field in fields.items())
    return tuple(map(_unordered_key, value)) if type(value) is list else sort_key(value)


def _is_unique(items: list[Any]) -> bool:
    return len(set(map(_unordered_key, items))) == len(items)


def _enum(operand: Any, schema: Document) -> Test:
    if not operand or not _is_unique(operand):
        raise _invalid("enum must be one or more different values")
    keys = set(map(_unordered_key, operand))
    return lambda value: _unordered_key(value) in keys


def _combination(combine: Callable[[list[Test]], Test]) -> Keyword:
    def build(operand: Any, schema: Document) -> Test:
        if not operand:
            raise failure(Code.BadValue, "in $jsonSchema, allOf, anyOf and oneOf need at least one schema")
        return combine([*map(compile_schema, operand)])

    return build


def _one_of(tests: list[Test]) -> Test:
    return lambda value: sum(test(value) for test in tests) == 1


def _bound(
    flag: str, inclusive: Callable[[Any, Any], bool], exclusive: Callable[[Any, Any], bool]
) -> Keyword:
    return lambda operand, schema: (
        ordering(flag, exclusive if schema.get(flag) else inclusive)(operand, SIMPLE).test
    )


def _flag_of(keyword: str) -> Keyword:
    def build(operand: Any, schema: Document) -> Test:
        if keyword not in schema:
            raise _invalid(f"exclusive{keyword.title()} needs {keyword}")
        return always

    return build


def _multiple_of(operand: Any, schema: Document) -> Test:
    divisor = to_decimal(operand)
    if divisor.is_nan() or divisor <= 0:
        raise _invalid("multipleOf must be positive")

    def test(value: Any) -> bool:
        with localcontext(DECIMAL_CONTEXT) as context:
            context.prec = context.Emax - context.Etiny()  # Room for any quotient.
            return (to_decimal(value) % divisor).is_zero()

    return test


def _length(compare: Callable[[int, int], bool]) -> Keyword:
    def build(operand: Any, schema: Document) -> Test:
        limit = whole_number(operand)
        if limit is None or not 0 <= limit < 2**63:
            raise _invalid(f"a length or a count must be a whole number from 0, not {operand!r}")
        return lambda value: compare(len(value), limit)

    return build


def _pattern(operand: Any, schema: Document) -> Test:
    return regex_operator(operand, {}, SIMPLE)[0].test


def _schema_or_flag(operand: Any) -> Test:
    return (always if operand else never) if type(operand) is bool else compile_schema(operand)


def _items(operand: Any, schema: Document) -> Test:
    if type(operand) is list:
        tests = [*map(compile_schema, operand)]
        return lambda array: all(test(item) for test, item in zip(tests, array, strict=False))
    test = compile_schema(operand)
    return lambda array: all(map(test, array))


def _additional_items(operand: Any, schema: Document) -> Test:
    test, items = _schema_or_flag(operand), schema.get("items")
    return (lambda array: all(map(test, array[len(items) :]))) if type(items) is list else always


def _required(operand: Any, schema: Document) -> Test:
    return all_of([exists(True).on(path.split(".")) for path in _names(operand, "the required fields")])


def _properties(operand: Any, schema: Document) -> Test:
    return all_of([_property(path.split("."), compile_schema(inner)) for path, inner in operand.items()])


def _property(parts: list[str], test: Test) -> Test:
    fits = ArrayCondition("properties", lambda value: value is not MISSING and test(value), None)
    return any_of([fits.on(parts), exists(False).on(parts)])


def _pattern_properties(operand: Any, schema: Document) -> Test:
    rules = [(_pattern(pattern, schema), compile_schema(inner)) for pattern, inner in operand.items()]
    return lambda fields: all(test(fields[name]) for fits, test in rules for name in fields if fits(name))


def _additional_properties(operand: Any, schema: Document) -> Test:
    test, named = _schema_or_flag(operand), as_document(schema.get("properties")) or {}
    fits = any_of([_pattern(text, schema) for text in as_document(schema.get("patternProperties")) or {}])
    return lambda fields: all(name in named or fits(name) or test(fields[name]) for name in fields)


def _dependencies(operand: Any, schema: Document) -> Test:
    tests = {
        name: _required(needs, schema) if type(needs) is list else compile_schema(needs)
        for name, needs in operand.items()
    }
    return lambda fields: all(test(fields) for name, test in tests.items() if name in fields)


# For each keyword: the kind of its operand, the kind of value that it restricts, and its test.
SCHEMA_KEYWORDS: dict[str, tuple[str | None, str | None, Keyword]] = {
    "bsonType": ("string or array", None, _bson_type),
    "type": ("string or array", None, _json_type),
    "enum": ("array", None, _enum),
    "allOf": ("array", None, _combination(all_of)),
    "anyOf": ("array", None, _combination(any_of)),
    "oneOf": ("array", None, _combination(_one_of)),
    "not": ("object", None, lambda operand, schema: negate(compile_schema(operand))),
    "title": ("string", None, lambda operand, schema: always),
    "description": ("string", None, lambda operand, schema: always),
    "minimum": ("number", "number", _bound("exclusiveMinimum", operator.ge, operator.gt)),
    "maximum": ("number", "number", _bound("exclusiveMaximum", operator.le, operator.lt)),
    "exclusiveMinimum": ("bool", None, _flag_of("minimum")),
    "exclusiveMaximum": ("bool", None, _flag_of("maximum")),
    "multipleOf": ("number", "number", _multiple_of),
    "minLength": (None, "string", _length(operator.ge)),
    "maxLength": (None, "string", _length(operator.le)),
    "pattern": ("string", "string", _pattern),
    "items": ("object or array", "array", _items),
    "additionalItems": ("bool or object", "array", _additional_items),
    "minItems": (None, "array", _length(operator.ge)),
    "maxItems": (None, "array", _length(operator.le)),
    "uniqueItems": ("bool", "array", lambda operand, schema: _is_unique if operand else always),
    "required": ("array", "object", _required),
    "properties": ("object", "object", _properties),
    "patternProperties": ("object", "object", _pattern_properties),
    "additionalProperties": ("bool or object", "object", _additional_properties),
    "minProperties": (None, "object", _length(operator.ge)),
    "maxProperties": (None, "object", _length(operator.le)),
    "dependencies": ("object", "object", _dependencies),
}
