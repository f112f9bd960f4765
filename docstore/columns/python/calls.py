"""Calls: Python functions are stepped into, and of the others only the pure ones are allowed."""

import functools
import inspect
import math
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from types import BuiltinFunctionType, CellType, FunctionType, MethodDescriptorType, MethodType
from typing import TYPE_CHECKING, Any

from bson import Int64

from docstore.columns.operations import METHODS
from docstore.columns.plan import Call, Constant, Expression
from docstore.columns.python import containers, prelude, semantics
from docstore.columns.python.symbols import (
    THIS,
    UNBOUND,
    Activation,
    DefaultDict,
    Function,
    Length,
    Method,
    Outside,
    Rest,
    Symbol,
    Tuple,
    Unsupported,
    View,
    describe,
    freeze,
    has_rest,
)

if TYPE_CHECKING:
    from docstore.columns.python.machine import Machine

_NONE = Constant(None)
_PURE = frozenset(
    {abs, all, any, bool, divmod, float, format, int, isinstance, len, max, min, range, repr, round, sorted}
    | {dict, frozenset, list, set, str, sum, tuple, Counter, Int64, date, datetime, time, timedelta}
    | {date.fromisoformat, datetime.combine, datetime.fromisoformat, datetime.strptime}
    | {date.fromtimestamp, datetime.fromtimestamp, datetime.utcfromtimestamp}
    | {math.ceil, math.exp, math.floor, math.isnan, math.log, math.log2, math.log10, math.sqrt, math.trunc}
    | {re.compile, re.findall, re.fullmatch, re.match, re.search, re.split, re.sub}
    | {
        method
        for name, method in vars(str).items()
        if name in METHODS and type(method) is MethodDescriptorType
    }
)


def call_symbol(machine: "Machine", callee: Symbol, /, *arguments: Symbol, **keywords: Symbol) -> Symbol:
    match callee:
        case Function():
            return _step_into(machine, callee, arguments, keywords)
        case Method(owner, name):
            return _call_method(machine, owner, name, arguments, keywords)
        case Outside(value):
            return _call_outside(machine, value, arguments, keywords)
    raise Unsupported(f"calls {describe(callee)}")


def _step_into(machine: "Machine", function: Function, arguments: Any, keywords: Any) -> Symbol:
    code = function.code
    if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise Unsupported("calls an async function")
    names = dict.fromkeys((*code.co_varnames, *code.co_cellvars), UNBOUND) | _bind(
        function, arguments, keywords
    )
    names |= zip(code.co_freevars, function.closure, strict=True)
    activation = Activation(function, names)
    return activation if code.co_flags & inspect.CO_GENERATOR else machine.execute(activation)


def _bind(function: Function, arguments: Any, keywords: Any) -> dict[str, Symbol]:
    code = function.code
    if code.co_varnames[:1] == (".0",):  # A comprehension.
        return {".0": arguments[0]}
    cells = tuple(CellType() for _ in code.co_freevars)
    stand_in = FunctionType(code, {}, None, tuple(function.defaults), cells)
    stand_in.__kwdefaults__ = function.keyword_defaults
    bound = _checked(stand_in, arguments, keywords)
    bound.apply_defaults()
    return {name: Tuple(it) if type(it) is tuple else it for name, it in bound.arguments.items()}


def _checked(function: Callable[..., Any], arguments: Any, keywords: Any) -> inspect.BoundArguments:
    try:
        return inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        raise Unsupported(f"makes a call with arguments that columns cannot take ({error})") from None


def _call_native(native: Callable[..., Symbol], machine: "Machine", arguments: Any, keywords: Any) -> Symbol:
    _checked(native, (machine, *arguments), keywords)
    return native(machine, *arguments, **keywords)


def _call_method(machine: "Machine", owner: Symbol, name: str, arguments: Any, keywords: Any) -> Symbol:
    path, field = semantics.path_of(owner), semantics.text_of(arguments[0]) if arguments else None
    if name == "get" and path is not None and field is not None and len(arguments) <= 2 and not keywords:
        return semantics.get_field(machine, (*path, field), (*arguments, _NONE)[1])
    if isinstance(owner, dict | list):
        native = containers.METHODS.get((containers.python_type(owner), name))
        is_lookup = name == "get" and arguments and not isinstance(arguments[0], Constant)
        if native and not is_lookup:
            return _call_native(native, machine, (owner, *arguments), keywords)
    if name not in METHODS:
        raise Unsupported(f"calls the method {name}")
    return _call_pure(machine, "." + name, (owner, *arguments), keywords)


def _call_outside(machine: "Machine", value: Any, arguments: Any, keywords: Any) -> Symbol:
    if value is machine.emit_function:
        return _call_native(_emit, machine, arguments, keywords)
    if _is_builtin(value):
        result = _call_native(_NATIVE[value], machine, arguments, keywords) if value in _NATIVE else None
        if result is not None:
            return result
        if value in _PURE:
            return _call_pure(machine, value, arguments, keywords)
    if type(value) is FunctionType:
        defaults = list(map(machine.admit, value.__defaults__ or ()))
        named = {name: machine.admit(default) for name, default in (value.__kwdefaults__ or {}).items()}
        function = Function(value.__code__, value, list(value.__closure__ or ()), defaults, named)
        return _step_into(machine, function, arguments, keywords)
    if type(value) is MethodType:
        return _call_outside(machine, value.__func__, (machine.admit(value.__self__), *arguments), keywords)
    if type(value) is functools.partial:
        named = {name: machine.admit(given) for name, given in value.keywords.items()}
        return _call_outside(
            machine, value.func, (*map(machine.admit, value.args), *arguments), named | keywords
        )
    raise Unsupported(f"calls {describe(Outside(value))}")


def _is_builtin(value: Any) -> bool:
    """Whether it is safe to look up: hashing or comparing any other object could run the user's code."""
    return type(value) in (type, FunctionType, BuiltinFunctionType, MethodDescriptorType)


def _call_pure(machine: "Machine", function: Any, arguments: Any, keywords: Any) -> Expression:
    values = tuple(_argument(machine, argument) for argument in (*arguments, *keywords.values()))
    return machine.compute(Call(function, values, tuple(keywords)))


def _argument(machine: "Machine", symbol: Symbol) -> Expression:
    if isinstance(symbol, Outside) and _is_builtin(symbol.value) and symbol.value in _PURE:
        return Constant(symbol.value)
    if isinstance(symbol, Tuple) and any(isinstance(item, Outside) for item in symbol):  # For isinstance.
        return freeze(Tuple(_argument(machine, item) for item in symbol))
    return freeze(containers.items_of(machine, symbol) if isinstance(symbol, Activation) else symbol)


def _emit(machine: "Machine", /, key: Symbol, value: Symbol) -> Constant:
    machine.emit(key, value)
    return _NONE


# The functions below give None to leave the call to the pure built-in.


def _is_own(symbol: Symbol) -> bool:
    return isinstance(symbol, dict | list | View | Activation)


def _prelude(machine: "Machine", function: Callable[..., Any], *arguments: Symbol) -> Symbol:
    return _call_outside(machine, function, arguments, {})


def _sum(machine: "Machine", items: Symbol, /, start: Symbol = Constant(0)) -> Symbol:  # noqa: B008
    return (
        _prelude(machine, prelude.total, containers.items_of(machine, items), start)
        if _is_own(items)
        else None
    )


def _extreme(choose: Any, machine: "Machine", /, *arguments: Symbol, **keywords: Symbol) -> Symbol:
    if len(arguments) != 1 or not _is_own(arguments[0]) or keywords.keys() - {"default"}:
        return None
    return _reduce(machine, Outside(choose), arguments[0])


def _reduce(machine: "Machine", function: Symbol, items: Symbol, start: Symbol = None, /) -> Symbol:
    listed = ([] if start is None else [start]) + containers.items_of(machine, items)
    if not listed or has_rest(listed[:1]):
        raise Unsupported("folds a list that could be empty")
    first = containers.moved(listed[0]) if has_rest(listed) else listed[0]
    return _prelude(machine, prelude.fold, function, first, listed[1:])


def _length(machine: "Machine", items: Symbol, /) -> Symbol:
    if has_rest(items) and items[-1].source is None:
        return Length(len(items) - 1)
    return Constant(len(items)) if isinstance(items, dict | list) and not has_rest(items) else None


def _range(machine: "Machine", /, *ends: Symbol) -> Symbol:
    match (Constant(0), *ends)[-2:]:
        case Constant(int() as start), Length(known) as length if len(ends) <= 2 and 0 <= start <= known:
            return [*map(Constant, range(start, known)), Rest(length.index())]
    return None


def _listed(kind: type, machine: "Machine", items: Symbol = None, /) -> Symbol:
    if items is None:
        return kind()
    return kind(containers.items_of(machine, items)) if _is_own(items) else None


def _zip(machine: "Machine", /, *rows: Symbol, strict: Symbol = None) -> Symbol:
    """With a `Rest` among the rows, this is `zip(*values)`."""
    listed = [row if has_rest([row]) else containers.fixed_items(machine, row) for row in rows]
    widths = {len(row) for row in listed if isinstance(row, list)}
    if len(widths) != 1 or (has_rest(listed) and not all(isinstance(row, list) for row in rows[:-1])):
        raise Unsupported("zips lists of different lengths")
    return _prelude(machine, prelude.zipped, listed, Constant(widths.pop()))


def _isinstance(machine: "Machine", value: Symbol, kinds: Symbol, /) -> Symbol:
    if not isinstance(value, dict | list):
        return None
    return _call_pure(machine, isinstance, (Constant(containers.python_type(value)()), kinds), {})


def _getattr(machine: "Machine", owner: Symbol, name: Symbol, default: Symbol = None, /) -> Symbol:
    text = semantics.text_of(name)
    if text is not None and default is None:
        return semantics.get_attribute(machine, owner, text)
    if owner is not THIS or text is None or text.startswith("__") or hasattr(dict, text):
        raise Unsupported("calls getattr on something other than a field of the document")
    return semantics.get_field(machine, (text,), default)


def _defaultdict(machine: "Machine", factory: Symbol, /) -> Symbol:
    if not isinstance(factory, Outside) or not (factory.value is int or factory.value is float):
        raise Unsupported("makes a defaultdict of something other than int or float")
    totals = DefaultDict()
    totals.default = Constant(factory.value())
    return totals


def _fromkeys(machine: "Machine", names: Symbol, value: Symbol = _NONE, /) -> Symbol:
    return dict.fromkeys(map(containers.key_of, containers.fixed_items(machine, names)), value)


_NATIVE: dict[Any, Callable[..., Symbol]] = {
    sum: _sum,
    min: functools.partial(_extreme, min),
    max: functools.partial(_extreme, max),
    functools.reduce: _reduce,
    len: _length,
    range: _range,
    list: functools.partial(_listed, list),
    tuple: functools.partial(_listed, Tuple),
    dict: containers.make_dict,
    dict.fromkeys: _fromkeys,
    defaultdict: _defaultdict,
    zip: _zip,
    isinstance: _isinstance,
    getattr: _getattr,
    map: lambda machine, function, items, /: _prelude(
        machine, prelude.mapped, function, containers.items_of(machine, items)
    ),
    enumerate: lambda machine, items, *start: _prelude(
        machine, prelude.enumerated, containers.fixed_items(machine, items), *start
    ),
    operator.itemgetter: lambda machine, name, /: _prelude(machine, prelude.item_getter, name),
    operator.add: lambda machine, left, right, /: semantics.binary(machine, "+", left, right),
}
