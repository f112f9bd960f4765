"""What library calls and methods do to a map function's symbols."""

import copy
import itertools
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from docstore.plans import library
from docstore.plans.plan import Call, Constant, Expression, Field
from docstore.plans.python.maps.containers import (
    THIS,
    Changeable,
    OwnCounter,
    OwnDict,
    OwnPath,
    OwnSet,
    path_of,
    python_type,
    spelt_out,
    thaw,
)
from docstore.plans.python.maps.helpers import UnknownCall
from docstore.plans.python.maps.library_calls import is_pure_call
from docstore.plans.python.maps.semantics import FirstItem, MapSemantics
from docstore.plans.python.symbolic import prelude
from docstore.plans.python.symbolic.semantics import Arguments, Keywords, is_hashable_callable, make_getter
from docstore.plans.python.symbolic.symbols import (
    NONE,
    Activation,
    DictView,
    Iteration,
    Outside,
    Symbol,
    Tuple,
    Unsupported,
    has_rest,
    is_fixed_key,
    text_of,
)

_ZERO = Constant(0)
# These give iterators that end.
_ITERATORS = (
    *(enumerate, reversed, zip, re.finditer, itertools.chain, itertools.chain.from_iterable),
    *(itertools.combinations, itertools.islice, itertools.pairwise, itertools.permutations),
    *(itertools.product, itertools.zip_longest, itertools.accumulate, itertools.compress),
    *(itertools.dropwhile, itertools.filterfalse, itertools.starmap, itertools.takewhile),
)


def call_library(run: MapSemantics, function: Any, arguments: Arguments, keywords: Keywords) -> Symbol:
    if is_hashable_callable(function) and function in _FUNCTIONS:
        result = run.call_model(_FUNCTIONS[function], arguments, keywords)
        if result is not None:
            return result
    if is_hashable_callable(function) and function in _ITERATORS:
        return _iterator(run, function, *arguments, **keywords)
    if any(function is it for it in (itertools.count, itertools.cycle, itertools.repeat)):
        raise Unsupported(f"makes an iterator with {function.__name__}, which may not end")
    if function is defaultdict:  # Even reading one changes it.
        raise Unsupported("makes a defaultdict", "use a dict or a Counter")
    if not is_pure_call(function, len(arguments)):
        raise UnknownCall(function)
    return run.call_pure(function, arguments, keywords)


def _is_own(symbol: Symbol) -> bool:
    return isinstance(symbol, list | OwnDict | DictView | Activation | Iteration)


def _iterator(run: MapSemantics, function: Any, /, *arguments: Symbol, **keywords: Symbol) -> Symbol:
    """Compute all of a call's items at once, and wrap them so that they can be read only once."""
    if function is reversed and not all(isinstance(it, list | Expression) for it in arguments):
        raise Unsupported("reverses something other than a list or text")
    items = run.call_pure("listed", (Constant(function), *arguments), keywords)
    return run.iterate(items)


def _sequence(kind: type, run: MapSemantics, items: Symbol = None, /) -> Symbol:
    if items is None:
        return kind()
    return kind(run.items_of(items)) if _is_own(items) else None


def _dict(run: MapSemantics, source: Symbol = None, /, **fields: Symbol) -> Symbol:
    if isinstance(source, Expression) and not isinstance(source, Constant) and not fields:
        return None
    made = OwnDict()
    _update(run, made, *([] if source is None else [source]), **fields)
    return made


def _deep_copy(value: Symbol) -> Symbol:
    """A template such as `{"hits": 0, "pages": []}` becomes containers that map can change."""
    return thaw(spelt_out(value)) if isinstance(value, Constant) else None


def _length(run: MapSemantics, items: Symbol, /) -> Symbol:
    return Constant(len(run.items_of(items))) if isinstance(items, list) and not has_rest(items) else None


def _zip(run: MapSemantics, /, *rows: Symbol, strict: Symbol = None) -> Symbol:
    if strict is not None or not all(_has_known_items(row) for row in rows):
        return None
    return run.iterate([Tuple(column) for column in zip(*map(run.items_of, rows), strict=False)])


def _enumerate(run: MapSemantics, items: Symbol, /, start: Symbol = _ZERO) -> Symbol:
    return (
        run.call_prelude(prelude.enumerated, run.items_of(items), start) if _has_known_items(items) else None
    )


def _has_known_items(symbol: Symbol) -> bool:
    return isinstance(symbol, Constant | Outside) or (isinstance(symbol, Tuple) and not has_rest(symbol))


def _filter(run: MapSemantics, function: Symbol, items: Symbol, /) -> Symbol:
    return run.call_prelude(
        prelude.filtered, Outside(bool) if function == NONE else function, run.iterate(items)
    )


def _next(run: MapSemantics, items: Symbol, default: Symbol = None, /) -> Symbol:
    """A generator is run only as far as its first item, and cannot be used again."""
    if not isinstance(items, Activation) or items.yielded is not None:
        raise Unsupported("calls next on something other than a new generator")
    items.yielded = []
    run.wanted_once.append(items)
    try:
        run.execute(items)
    except FirstItem as first:
        return first.result
    finally:
        run.wanted_once.pop()
    return run.fail() if default is None else default


def _field_name(function: str, owner: Symbol, name: Symbol) -> str:
    text = text_of(name)
    if owner is not THIS or text is None or text.startswith("__") or hasattr(dict, text):
        raise Unsupported(f"calls {function} on something other than a field of the document", "use get")
    return text


def _hasattr(run: MapSemantics, owner: Symbol, name: Symbol, /) -> Symbol:
    return run.binary("in", Constant(_field_name("hasattr", owner, name)), owner)


def _getattr(run: MapSemantics, owner: Symbol, name: Symbol, default: Symbol = None, /) -> Symbol:
    if (text := text_of(name)) is not None and default is None:
        return run.get_attribute(owner, text)
    return run.apply("default", Field((_field_name("getattr", owner, name),), "last"), default)


def _isinstance(run: MapSemantics, value: Symbol, kinds: Symbol, /) -> Symbol:
    kind = python_type(value)
    return kind and run.call_pure(isinstance, (Constant(kind()), kinds), {})


_FUNCTIONS: dict[Any, Callable[..., Symbol]] = {
    list: partial(_sequence, list),
    tuple: partial(_sequence, Tuple),
    set: lambda run, items=None, /: OwnSet([]) if items is None else None,
    dict: _dict,
    copy.deepcopy: lambda run, value, /: _deep_copy(value),
    Counter: lambda run, /, *sources, **counts: None if sources or counts else OwnCounter(),
    dict.fromkeys: lambda run, names, value=NONE, /: run.call_prelude(prelude.from_keys, names, value),
    Path: lambda run, /, *parts: OwnPath(run.apply(PurePath, *parts)),
    type: lambda run, value, /: run.apply("type", value) if isinstance(value, Field | Call) else None,
    len: _length,
    zip: _zip,
    enumerate: _enumerate,
    map: lambda run, function, items, /: run.call_prelude(prelude.mapped, function, run.iterate(items)),
    filter: _filter,
    iter: lambda run, items, /: run.call_prelude(prelude.each, items),
    next: _next,
    hasattr: _hasattr,
    getattr: _getattr,
    isinstance: _isinstance,
    **{kind: partial(make_getter, kind) for kind in (operator.itemgetter, operator.attrgetter)},
}
"""A model may give None, to leave the call to the function itself."""


def call_method(
    run: MapSemantics, owner: Symbol, name: str, arguments: Arguments, keywords: Keywords
) -> Symbol:
    path, field = path_of(owner), text_of(arguments[0]) if arguments else None
    if name == "get" and path is not None and field is not None and len(arguments) <= 2 and not keywords:
        return run.apply("default", Field((*path, field), "last"), (*arguments, NONE)[1])
    if name in library.MUTATORS:
        run.aliases.check_can_change(owner)
    if model := _METHODS.get((type(owner), name)):
        result = run.call_model(model, (owner, *arguments), keywords)
        if result is not None:
            return result
    if name in library.MUTATORS:
        return run.change(owner, name, arguments, keywords)
    if name == "finditer":
        return _iterator(run, re.Pattern.finditer, owner, *arguments, **keywords)
    return run.call_pure("." + name, (owner, *arguments), keywords)


def _append(run: MapSemantics, owner: list[Symbol], item: Symbol, /) -> Symbol:
    owner.append(item)
    return NONE


def _extend(run: MapSemantics, owner: list[Symbol], items: Symbol, /) -> Symbol:
    run.extend(owner, items)
    return NONE


def _add(run: MapSemantics, owner: OwnSet, item: Symbol, /) -> Symbol:
    run.apply("{,}", item)  # It has to be hashable.
    return _append(run, owner.added, item)


def _add_all(run: MapSemantics, owner: OwnSet, items: Symbol, /) -> Symbol:
    run.call_prelude(prelude.add_all, owner, items)
    return NONE


def _update(run: MapSemantics, owner: OwnDict, source: Symbol = None, /, **fields: Symbol) -> Symbol:
    if isinstance(source, Expression | Changeable):
        source = run.apply(".items", run.apply(dict, source))
        source = run.admit(list(source.value), source.name) if isinstance(source, Constant) else source
    if source is not None:
        run.call_prelude(
            prelude.put_all, owner, DictView(source, "items") if isinstance(source, OwnDict) else source
        )
    for name, value in fields.items():
        run.set_item(owner, Constant(name), value)
    return NONE


def _get(run: MapSemantics, owner: OwnDict, name: Symbol, default: Symbol = NONE, /) -> Symbol:
    entries = run.known_entries(owner)
    return entries.get(name, default) if entries is not None and is_fixed_key(name) else None


def _set_default(run: MapSemantics, owner: OwnDict, name: Symbol, default: Symbol = NONE, /) -> Symbol:
    entries = run.known_entries(owner)
    return entries.setdefault(name, default) if entries is not None and is_fixed_key(name) else None


def _view(name: str, run: MapSemantics, owner: OwnDict, /) -> DictView:
    return DictView(owner, name)


_METHODS: dict[tuple[type, str], Callable[..., Symbol]] = {
    (list, "append"): _append,
    (list, "extend"): _extend,
    (list, "copy"): lambda run, owner, /: run.items_of(owner),
    (OwnSet, "add"): _add,
    (OwnSet, "update"): _add_all,
    (OwnDict, "copy"): lambda run, owner, /: _dict(run, owner),
    (OwnDict, "get"): _get,
    (OwnDict, "setdefault"): _set_default,
    (OwnDict, "update"): _update,
    **{(OwnDict, name): partial(_view, name) for name in ("keys", "values", "items")},
}
