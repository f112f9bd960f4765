"""`$setWindowFields`."""

from datetime import datetime
from typing import Any, cast

from bson import Int64

from docstore.pipeline.columnar.documents import or_null
from docstore.pipeline.columnar.lowering.builder import Builder
from docstore.pipeline.columnar.lowering.reshaping import set_fields
from docstore.pipeline.columnar.steps import Frame, Window, WindowOutput, field
from docstore.pipeline.windows import spec as parsed
from docstore.plans.aggregation import NULL
from docstore.plans.plan import Constant, Declined, Expression, call
from docstore.values.numbers import whole_number

_RANKS = ("$rank", "$denseRank", "$documentNumber")
_OF_VALUES = ("$sum", "$avg", "$min", "$max", "$first", "$last", "$locf")


def set_window_fields(plan: Builder, spec: Any) -> None:
    fields = parsed.read_window_fields(spec, plan.surroundings.variables)
    name, keys = plan.new_name(), plan.sort_keys(fields.sort_by)
    outputs = {str(number): _output(plan, it) for number, it in enumerate(fields.outputs.values())}
    key_types = None
    for window in (it.window for it in fields.outputs.values() if it.window and it.window.kind == "range"):
        measured = frozenset({datetime} if window.unit else {int, Int64, float})
        key_types = measured if key_types is None else key_types & measured
    plan.add(Window, name, plan.scope.lower(fields.partition_by), keys, outputs, key_types)
    values: dict[str, Expression] = {}
    for number, (path, own) in enumerate(fields.outputs.items()):
        value: Expression = field(name, str(number))
        if own.function == "$shift":
            value = plan.bound(call("default", value, or_null(plan.scope.lower(own.argument.get("default")))))
        values[path] = value
    set_fields(plan, values)


def _output(plan: Builder, own: parsed.WindowCall) -> WindowOutput:
    if own.function in _RANKS:
        return WindowOutput(own.function, NULL)
    if own.function == "$shift":
        offset = whole_number(own.argument["by"])
        return WindowOutput(own.function, plan.scope.lower(own.argument["output"]), Frame(offset, offset))
    if own.function == "$count":
        return WindowOutput("$sum", Constant(1), _frame(plan, own))
    if own.function not in _OF_VALUES:
        raise Declined(f"columns have no window function {own.function}")
    return WindowOutput(own.function, plan.scope.lower(own.argument), _frame(plan, own))


def _frame(plan: Builder, own: parsed.WindowCall) -> Frame:
    window = own.window or parsed.Window()
    if window.kind == "documents":
        return Frame(cast(int | None, window.lower), cast(int | None, window.upper))
    place = f"${next(iter(own.sort_by))}"

    def moved(offset: Any) -> Expression:
        by_unit = {"$dateAdd": {"startDate": place, "unit": window.unit, "amount": offset}}
        return plan.scope.lower(by_unit if window.unit else {"$add": [place, offset]})

    return Frame(*(None if offset is None else moved(offset) for offset in (window.lower, window.upper)))
