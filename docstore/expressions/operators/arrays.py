"""Arrays: reading, cutting, joining, sorting and looping over them."""

from collections.abc import Callable
from itertools import chain, islice
from typing import Any

from docstore.errors import Code, failure
from docstore.expressions.arguments import as_array, as_int, read_fields, wrong
from docstore.expressions.compiler import (
    Evaluate,
    Slot,
    Variables,
    check_variable_name,
    collation_of,
    compile_expression,
    is_true,
)
from docstore.expressions.define import (
    ABSENT,
    apply,
    compile_operands,
    operator,
    series_operator,
    special_form,
)
from docstore.expressions.operators.arithmetic import as_number
from docstore.expressions.operators.strings import search_range
from docstore.runtime import deadline
from docstore.values.codec import Document, check_depth
from docstore.values.collation import SIMPLE, Collation
from docstore.values.numbers import whole_number
from docstore.values.order import descending
from docstore.values.types import INT32, MISSING, as_document, is_null

_POSITIVE = range(1, INT32.stop)
_LONGEST = 100 * 2**20 // 16  # MongoDB allows 100 MiB, at 16 bytes an element.


def _check_length(name: str, length: int) -> None:
    deadline.check()  # Even a length within the limit takes a while, and a loop may ask for many.
    if length > _LONGEST:
        message = f"{name} would give {length:,} elements, and the limit is {_LONGEST:,}"
        raise failure(Code.ExceededMemoryLimit, message)


def _position(value: Any, codes: tuple[int, int], subject: str) -> int:
    return as_int(as_number(value, codes[0], subject), codes[1], subject)


@operator("$isArray", pure=True)
def _is_array(value: Any) -> bool:
    return type(value) is list


@operator("$size", pure=True)
def _size(array: Any) -> int:
    return len(as_array(array, 17124, "the argument of $size"))


@operator("$arrayElemAt", pure=True)
def _element_at(array: Any, index: Any, /) -> Any:
    if is_null(array) or is_null(index):
        return None
    items = as_array(array, 28689, "the array of $arrayElemAt, $first or $last")
    index = _position(index, (28690, 28691), "the index of $arrayElemAt")
    return items[index] if -len(items) <= index < len(items) else MISSING


operator("$first", pure=True)(lambda array: _element_at(array, 0))
operator("$last", pure=True)(lambda array: _element_at(array, -1))


@operator("$in", pure=True)
def _in(value: Any, array: Any, collation: Collation = SIMPLE) -> bool:
    return collation.key(value) in map(collation.key, as_array(array, 40081, "the second argument of $in"))


@operator("$indexOfArray", pure=True)
def _index_of(
    array: Any, value: Any, start: Any = 0, end: Any = ABSENT, collation: Collation = SIMPLE
) -> int | None:
    if is_null(array):
        return None
    items, key = as_array(array, 40090, "the first argument of $indexOfArray"), collation.key(value)
    indexes = range(*search_range("$indexOfArray", start, end, len(items)))
    return next((index for index in indexes if collation.key(items[index]) == key), -1)


@series_operator("$concatArrays", pure=True)
def _concat_arrays(*arrays: Any) -> list[Any]:
    for array in arrays:
        as_array(array, 28664, "an argument of $concatArrays")
    _check_length("$concatArrays", sum(map(len, arrays)))
    return list(chain.from_iterable(arrays))


@operator("$reverseArray", pure=True)
def _reverse(array: Any) -> list[Any] | None:
    return None if is_null(array) else as_array(array, 34435, "the argument of $reverseArray")[::-1]


@operator("$slice", pure=True)
def _slice(array: Any, position: Any, count: Any = ABSENT) -> list[Any] | None:
    if is_null(array) or is_null(position):
        return None
    items = as_array(array, 28724, "the first argument of $slice")
    start = _position(position, (28725, 28726), "the second argument of $slice")
    if count is ABSENT:
        return items[start:] if start < 0 else items[:start]
    if is_null(count):
        return None
    subject = "the third argument of $slice"
    return items[start:][: as_int(_position(count, (28727, 28728), subject), 28729, subject, _POSITIVE)]


@operator("$range", pure=True)
def _range(start: Any, end: Any, step: Any = 1) -> list[int]:
    start = _position(start, (34443, 34444), "the start of $range")
    end = _position(end, (34445, 34446), "the end of $range")
    if not (step := _position(step, (34447, 34448), "the step of $range")):
        raise failure(34449, "the step of $range cannot be zero")
    numbers = range(start, end, step)
    _check_length("$range", len(numbers))
    return list(numbers)


@special_form("$zip", pure=True)
def _zip(spec: Any, variables: Variables) -> Evaluate:
    optional = ["useLongestLength", "defaults"]
    fields = read_fields("$zip", spec, {"inputs": 34465}, optional, not_document=34460, unknown=34464)
    inputs = compile_operands(as_array(fields["inputs"], 34461, "the inputs of $zip"), variables)
    defaults = as_array(fields.get("defaults", []), 34463, "the defaults of $zip")
    if not isinstance(longest := fields.get("useLongestLength", False), bool):
        raise wrong(34463, "useLongestLength of $zip", "a boolean", longest)
    if not inputs:
        raise failure(34465, "$zip needs at least one input")
    if defaults and not longest:
        raise failure(34466, "the defaults of $zip need useLongestLength: true")
    if defaults and len(defaults) != len(inputs):
        raise failure(34467, "$zip needs as many defaults as inputs")

    def zipped(fillers: list[Any], *arrays: Any) -> list[Any] | None:
        for array in arrays:
            if is_null(array):
                return None
            as_array(array, 34468, "an input of $zip")
        return [
            [array[at] if at < len(array) else filler for array, filler in zip(arrays, fillers, strict=True)]
            for at in range((max if longest else min)(map(len, arrays)))
        ]

    return apply(zipped, [compile_expression(defaults or [None] * len(inputs), variables), *inputs])


@special_form("$sortArray", pure=True)
def _sort_array(spec: Any, variables: Variables) -> Evaluate:
    required = {"input": 2942502, "sortBy": 2942503}
    fields = read_fields("$sortArray", spec, required, not_document=2942500, unknown=2942501)
    key = _element_order(fields["sortBy"], collation_of(variables))

    def sort(array: Any) -> list[Any] | None:
        return (
            None if is_null(array) else sorted(as_array(array, 2942504, "the input of $sortArray"), key=key)
        )

    return apply(sort, [compile_expression(fields["input"], variables)])


def _element_order(spec: Any, collation: Collation) -> Callable[[Any], bytes]:
    """The sort key for `$sortArray`. Unlike `$sort`, it compares an array as a whole."""
    pattern = spec if isinstance(spec, dict) else {None: spec}
    if not pattern or any(whole_number(way) not in (1, -1) for way in pattern.values()):
        code = 2942505 if pattern is spec else 2942506 if whole_number(spec) is not None else 2942507
        raise wrong(code, "sortBy of $sortArray", "1, -1 or a document of these", spec)
    orders = [([] if path is None else path.split("."), whole_number(way)) for path, way in pattern.items()]
    if any("" in parts for parts, _ in orders):
        raise failure(2942505, f"a path in sortBy of $sortArray has an empty part: {spec}")

    def key(element: Any) -> bytes:
        keys = ((collation.key(_element_field(element, parts)), way) for parts, way in orders)
        return b"".join(part if way == 1 else descending(part) for part, way in keys)

    return key


def _element_field(value: Any, parts: list[str]) -> Any:
    for depth, part in enumerate(parts):
        if depth and type(value) is list:
            value = {str(index): item for index, item in enumerate(value)}
        value = (as_document(value) or {}).get(part)
    return value


def _loop_body(fields: Document, body: str, variables: Variables) -> Callable[[Document, Any], Any]:
    """The body of `$map` or `$filter`, as a function of the document and one element."""
    name, slot = fields.get("as", "this"), Slot()
    check_variable_name(name if isinstance(name, str) else "")
    evaluate = compile_expression(fields[body], {**variables, name: slot})

    def run(document: Document, element: Any) -> Any:
        slot.value = element
        return evaluate(document)

    return run


def _over_input(
    name: str, code: int, source: Evaluate, loop: Callable[[Document, list[Any]], Any]
) -> Evaluate:
    def evaluate(document: Document) -> Any:
        deadline.check()  # Nested loops can make one document take any time.
        array = source(document)
        return None if is_null(array) else loop(document, as_array(array, code, f"the input of {name}"))

    return evaluate


@special_form("$map", pure=True)
def _map(spec: Any, variables: Variables) -> Evaluate:
    fields = read_fields(
        "$map", spec, {"input": 16880, "in": 16882}, ["as"], not_document=16878, unknown=16879
    )
    source, body = compile_expression(fields["input"], variables), _loop_body(fields, "in", variables)

    def loop(document: Document, items: list[Any]) -> list[Any]:
        return [None if (value := body(document, item)) is MISSING else value for item in items]

    return _over_input("$map", 16883, source, loop)


@special_form("$filter", pure=True)
def _filter(spec: Any, variables: Variables) -> Evaluate:
    required = {"input": 28648, "cond": 28650}
    fields = read_fields("$filter", spec, required, ["as", "limit"], not_document=28646, unknown=28647)
    source, test = compile_expression(fields["input"], variables), _loop_body(fields, "cond", variables)
    limit, subject = compile_expression(fields.get("limit"), variables), "the limit of $filter"

    def loop(document: Document, items: list[Any]) -> list[Any]:
        most = limit(document) if items else None
        most = None if is_null(most) else as_int(as_int(most, 327391, subject), 327392, subject, _POSITIVE)
        return list(islice((item for item in items if is_true(test(document, item))), most))

    return _over_input("$filter", 28651, source, loop)


@special_form("$reduce", pure=True)
def _reduce(spec: Any, variables: Variables) -> Evaluate:
    required = {"input": 40077, "initialValue": 40078, "in": 40079}
    fields = read_fields("$reduce", spec, required, not_document=40075, unknown=40076)
    source, initial = (compile_expression(fields[name], variables) for name in ("input", "initialValue"))
    this, value = Slot(), Slot()
    body = compile_expression(fields["in"], {**variables, "this": this, "value": value})

    def loop(document: Document, items: list[Any]) -> Any:
        value.value = initial(document)
        for this.value in items:
            value.value = body(document)
        check_depth(value.value)  # Each step may have nested the value one level deeper.
        return value.value

    return _over_input("$reduce", 40080, source, loop)
