"""Turns a map function or a `$where` into a plan. For example, `emit(this.date.getFullYear(), 1)` becomes:

emit emitted_key(floor_date(this.date?, 86400000).getFullYear()) -> 1.0
"""

from docstore.javascript import Where
from docstore.plans.javascript import calls, operations
from docstore.plans.javascript.analysis import Analysis, analyse, without_place
from docstore.plans.javascript.code import JobCode
from docstore.plans.javascript.maps import MapMeaning, Setting
from docstore.plans.javascript.operations import Operation
from docstore.plans.javascript.translation.translator import translate
from docstore.plans.plan import (
    Branch,
    Compute,
    Constant,
    Declined,
    Each,
    Emit,
    Expression,
    Field,
    Step,
    Variable,
    all_steps,
    call,
    collect,
)
from docstore.plans.python import lower_map
from docstore.plans.python.symbolic.symbols import NONE, Unsupported
from docstore.values import codec

_ITEM = Variable("item")


def lower(analysis: Analysis, fields: list[str] | None, setting: Setting) -> tuple[Step, ...]:
    """The plan of the analysed map. A `$where` is treated as a map that emits true or false as its key.

    If the function cannot be translated, the plan has V8 run all of it, once for each distinct combination of
    the `fields` that it reads. Raises `Declined` if it is impure, or if those fields are not known either."""
    if impurity := analysis.why_impure_in("map"):
        raise Declined(impurity)
    try:
        return _translated(analysis.code_of("map"), setting)
    except Declined as why:
        if fields is None:
            raise Declined(without_place(why)) from None
    whole = call(
        Operation(setting.kind, tuple(fields), setting.context), *(Field((it,), "any") for it in fields)
    )
    if setting.kind == "where":
        return (Emit(whole, NONE),)
    key, value = (call("item", _ITEM, Constant(position)) for position in (0, 1))
    emit = Emit(call(operations.emitted_key, key), call(operations.emitted, value, Constant(setting.reader)))
    return (Each(_ITEM, whole, (emit,)),)


def lower_where(where: Where) -> Expression:
    """An expression that is true for the documents that the `$where` matches."""
    scope = {**codec.decode(codec.encode(where.saved)), "obj": {}}
    try:
        return _verdict(
            lower(analyse({"map": where.text}, scope), where.fields, Setting("where", scope, where.context))
        )
    except Declined as why:
        raise Declined(str(why).replace("map", "$where", 1)) from None


def _verdict(steps: tuple[Step, ...]) -> Expression:
    """Rewrite the steps of a `$where` as one expression, whose value is the key that they emit.

    Steps whose results are unused stay in the expression, because V8 would throw where one of them fails."""
    match steps[:1]:
        case (Emit(key),):
            return key
        case (Branch(condition, then, otherwise),) if any(
            isinstance(it, Emit) for it in all_steps(steps[:1])
        ):
            return call("choice", condition, _verdict(then + steps[1:]), _verdict(otherwise + steps[1:]))
        case (Branch(condition, then, otherwise),):
            work: Expression = call("choice", condition, _verdict(then), _verdict(otherwise))
        case (Each(item, source, body),):
            work = collect(source, item, _verdict(body))
        case (Compute(work),):
            pass
        case _:
            return Constant(False)
    return call("item", call("()", work, _verdict(steps[1:])), Constant(1))


def _translated(code: JobCode, setting: Setting) -> tuple[Step, ...]:
    """Translate map into Python, and lower that. Raises `Declined` if either step cannot be done."""
    names = {calls.read_call(code, node).name or "" for node in code.nodes if node.callee}
    lists_names = any(node.type == "ForInStatement" or node.operator == "in" for node in code.nodes)
    if names & {".match", ".exec"} and (
        lists_names or any(it.startswith(("Object.", ".hasOwn")) for it in names)
    ):
        raise Declined("map could list the index and the input of a match")
    try:
        function = translate(code, "map", MapMeaning(setting).js)
    except (Unsupported, RecursionError) as why:
        raise Declined(f"map {why}") from None
    return lower_map(function, emit=None)  # It emits through `js`.
