"""Models of the built-ins and methods that reduce may call.

A model does to symbols what the real function does to values. It takes the interpreter, as `run`, and then
the call's own arguments. Many hand over to a plain Python loop in `prelude`, so that `sum(values)` gives the
same term as a loop that is written by hand. To support another call, add its model to a table at the end.
"""

import copy
import functools
import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from docstore.plans.folds import DEFAULT_FACTORIES, DefaultDictOf
from docstore.plans.plan import Call, Constant, Expression, Variable, call
from docstore.plans.python.reduces.semantics import ReduceSemantics
from docstore.plans.python.reduces.terms import Container, Length, NotAFold, length_of, sorts_values
from docstore.plans.python.symbolic import prelude
from docstore.plans.python.symbolic.semantics import (
    Arguments,
    Keywords,
    evaluate,
    is_hashable_callable,
    make_getter,
)
from docstore.plans.python.symbolic.symbols import (
    NONE,
    DictView,
    Method,
    Outside,
    Rest,
    Symbol,
    Tuple,
    Unsupported,
    describe,
    has_rest,
    text_of,
)

_ZERO = Constant(0)
_OF_CONSTANTS = (int, float, str, timedelta)  # They make the start of a fold, such as `float("inf")`.


def call_library(run: ReduceSemantics, function: Any, arguments: Arguments, keywords: Keywords) -> Symbol:
    """Call the function's model. A function that has none ends the proof."""
    if is_hashable_callable(function) and function in _FUNCTIONS:
        return run.call_model(_FUNCTIONS[function], arguments, keywords)
    given = (*arguments, *keywords.values())
    if any(function is it for it in _OF_CONSTANTS) and all(isinstance(it, Constant) for it in given):
        return evaluate(Call(function, given, tuple(keywords)))
    for argument in filter(lambda it: isinstance(it, Length), given):
        run.freeze(argument)  # If this raises, its message is the clearer one.
    package = str(getattr(function, "__module__", None) or "builtins").partition(".")[0].lstrip("_")
    raise Unsupported(f"calls {package}.{describe(Outside(function))}".replace("builtins.", ""))


def takes_any_number(callee: Symbol) -> bool:
    """Whether its model can take a `Rest` among its arguments, as in `zip(*values)`."""
    if isinstance(callee, Method):
        return callee.name in ("union", "update")
    unbound = (zip, itertools.chain, set.union, frozenset.union)
    return isinstance(callee, Outside) and any(callee.value is it for it in unbound)


def _is_value(symbol: Symbol) -> bool:
    """Whether its items are unknown, as those of a value are. A list that reduce builds has known items."""
    return isinstance(symbol, Variable | Call) or (isinstance(symbol, Container) and not symbol.started_empty)


# Folding


def _first_and_others(run: ReduceSemantics, items: list[Symbol]) -> tuple[Symbol, list[Symbol]]:
    if not items or has_rest(items[:1]):
        raise NotAFold
    return items[0], items[1:]


def _sum(run: ReduceSemantics, items: Symbol, /, start: Symbol = _ZERO) -> Symbol:
    if text_of(start) is not None:
        raise Unsupported("sums text", "use join")
    return run.call_prelude(prelude.total, run.items_of(items), start)


def _extreme(
    sign: str, run: ReduceSemantics, /, *arguments: Symbol, key: Symbol = NONE, default: Symbol = None
) -> Symbol:
    """`min`, if `sign` is "<", or `max`."""
    if len(arguments) > 1 and key == NONE and all(isinstance(it, Expression) for it in arguments):
        best = arguments[0]
        for other in arguments[1:]:
            is_better = run.apply(sign, other, best)
            best = best if other == best else call("choice", is_better, other, best)
        return best
    items = run.items_of(arguments[0]) if len(arguments) == 1 else list(arguments)
    search = prelude.least if sign == "<" else prelude.greatest
    return run.call_prelude(search, *_first_and_others(run, items), key)


def _reduce(run: ReduceSemantics, function: Symbol, items: Symbol, /, initial: Symbol = None) -> Symbol:
    listed = run.items_of(items)
    start = _first_and_others(run, listed) if initial is None else (initial, listed)
    return run.call_prelude(prelude.fold, function, *start)


def _join(run: ReduceSemantics, separator: Symbol, items: Symbol, /) -> Symbol:
    if text_of(separator) is None:
        raise NotAFold
    return run.combine("join", separator, run.items_of(items))


# Iterating


def _length(run: ReduceSemantics, items: Symbol, /) -> Symbol:
    if not isinstance(items, list):
        return run.apply(len, items)
    listed = run.items_of(items)
    return (length_of(listed) or run.apply(len, items)) if has_rest(listed) else Constant(len(listed))


def _range(run: ReduceSemantics, /, *ends: Symbol) -> Symbol:
    """A `range` of constants, over the positions of the values, or over those within one value."""
    match ends:
        case (Length(),):
            return _range(run, _ZERO, *ends)
        case Constant(int() as start), Length(known) as length if 0 <= start <= known:
            return Tuple([*map(Constant, range(start, known)), Rest(length.index())])
        case (Call(function) as length,) if function is len:
            position = run.new_variable("item")
            return Tuple([Rest(position, position, run.apply("positions of", length))])
    return run.apply(range, *ends)


def _zip(run: ReduceSemantics, /, *rows: Symbol, strict: Symbol = None) -> Symbol:
    """Lists of known items are zipped now. Otherwise, as in `zip(*values)`, it is a loop over positions."""
    if not has_rest(list(rows)) and not any(map(_is_value, rows)):
        listed = [run.fixed_items(row) for row in rows]
        if len(set(map(len, listed))) != 1:
            raise NotAFold
        return run.iterate([Tuple(column) for column in zip(*listed, strict=True)])
    position = run.new_variable("item")
    frozen = [row if isinstance(row, Rest) else run.freeze(row) for row in rows]
    column = Tuple(
        Rest(call("item", row.element, position), row.item, row.source)
        if isinstance(row, Rest)
        else call("item", row, position)
        for row in frozen
    )
    return run.iterate([Rest(run.freeze(column), position, run.apply("positions of", *rows))])


def _enumerate(run: ReduceSemantics, items: Symbol, /, start: Symbol = _ZERO) -> Symbol:
    if not _is_value(items):
        return run.call_prelude(prelude.enumerated, run.items_of(items), start)
    if start != _ZERO:
        raise NotAFold
    whole, position = run.freeze(items), run.new_variable("item")
    pair = call("()", position, call("item", whole, position))
    return run.iterate([Rest(pair, position, run.apply("positions of", whole))])


def _next(run: ReduceSemantics, iteration: Symbol, default: Symbol = None, /) -> Symbol:
    if (
        run.iterate(iteration) is not iteration
        or (item := run.next_item(iteration)) is None
        or has_rest([item])
    ):
        raise Unsupported("picks from its values by position")
    return item


def _islice(run: ReduceSemantics, items: Symbol, /, *ends: Symbol) -> Symbol:
    if not isinstance(items, list):
        raise NotAFold
    return run.iterate(run.get_item(items, run.apply(slice, *ends)))


def _pop(run: ReduceSemantics, items: Symbol, index: Symbol = None, /) -> Symbol:
    """Only `values.pop(0)`, which takes the first value as a start."""
    if type(items) is not list or index != _ZERO:
        raise Unsupported("takes items out of a container")
    first = run.get_item(items, index)
    del items[0]
    return first


# Making containers


def _converted(run: ReduceSemantics, kind: Any, source: Symbol) -> Container:
    """A shallow copy of `source` in a container of this kind, as `dict(source)` makes."""
    if not isinstance(source, Container):
        return Container(kind, run.combine("as", Constant(kind), source))
    if source.entries and kind is set:
        raise NotAFold
    if source.started_empty:
        return Container(kind, Container.empty(kind).contents, dict(source.entries))
    return Container(kind, run.combine("as", Constant(kind), source.contents), dict(source.entries))


def _list(run: ReduceSemantics, items: Symbol = None, /) -> Symbol:
    if items is None:
        return []
    return _converted(run, list, items) if _is_value(items) else run.items_of(items)


def _tuple(run: ReduceSemantics, items: Symbol = None, /) -> Symbol:
    if _is_value(items):
        return run.combine("as", Constant(tuple), items)
    return Tuple([] if items is None else run.items_of(items))


def _set(run: ReduceSemantics, items: Symbol = None, /) -> Symbol:
    if _is_value(items):
        return _converted(run, set, items)
    made = Container.empty(set)
    return made if items is None else run.call_prelude(prelude.add_all, made, run.items_of(items))


def _frozenset(run: ReduceSemantics, items: Symbol = None, /) -> Symbol:
    if items is None:
        return Constant(frozenset())
    return run.combine("as", Constant(frozenset), items if _is_value(items) else _set(run, items))


def _sorted(run: ReduceSemantics, items: Symbol, /, **options: Symbol) -> Symbol:
    if options or not _is_value(items):
        raise sorts_values()
    return run.apply("sorted", items)


def _dict(kind: Any, run: ReduceSemantics, source: Symbol = None, /, **fields: Symbol) -> Symbol:
    if isinstance(source, Container | Variable | Call):
        made = _converted(run, kind, source)
    else:
        made = Container.empty(kind)
        if source is not None and kind is Counter:
            raise NotAFold
        if source is not None:
            _put_all(run, made, source)
    if kind is Counter and fields and source is not None:
        raise NotAFold
    for name, value in fields.items():
        run.set_item(made, Constant(name), value)
    return made


def _put_all(run: ReduceSemantics, target: Container, source: Symbol) -> None:
    """`target.update(source)`, for a dict."""
    if isinstance(source, Constant) and type(source.value) is dict:
        source = run.admit(list(source.value.items()))
    if _is_value(source) and target.started_empty and not target.entries:
        made = _converted(run, target.kind, source)
        target.contents, target.entries = made.contents, made.entries
        return
    pairs = DictView(source, "items") if isinstance(source, Container | Variable | Call) else source
    run.call_prelude(prelude.put_all, target, run.items_of(pairs))


def _defaultdict(run: ReduceSemantics, factory: Symbol, source: Symbol = None, /) -> Symbol:
    if not (isinstance(factory, Outside) and any(factory.value is it for it in DEFAULT_FACTORIES)):
        raise Unsupported("makes a defaultdict of something other than int, float, list or set")
    return _dict(DefaultDictOf(factory.value), run, source)


def _copy(run: ReduceSemantics, source: Symbol, /) -> Symbol:
    if type(source) is list:
        return run.items_of(source)
    if isinstance(source, Constant) and type(source.value) is dict:
        return _dict(dict, run, source)
    return _converted(run, getattr(source, "kind", None), source)


def _deep_copy(run: ReduceSemantics, source: Symbol, /) -> Symbol:
    """A term is its own copy, since nothing can change it. A container is copied at every depth."""
    if not isinstance(source, Container):
        if isinstance(source, Variable | Call):
            return source  # Changing a term makes it a `Container`, and starts again.
        raise NotAFold
    made = _converted(run, source.kind, source)
    made.entries = {name: _deep_copy(run, entry) for name, entry in made.entries.items()}
    return made


# Methods


def _get(run: ReduceSemantics, owner: Symbol, name: Symbol, default: Symbol = NONE, /) -> Symbol:
    if isinstance(owner, Container) and owner.kind not in (None, list):
        return run.entry(owner, name, default)
    # A number could be a position in a tuple, which has no `get`.
    if text_of(name) is None and not run.is_loop_item(name):
        raise NotAFold
    if isinstance(owner, Container) and owner.kind is None:
        return run.entry(owner, name, default)
    if not isinstance(owner, Variable | Call):
        raise NotAFold
    return run.item_or_default(owner, name, default)


def _set_default(run: ReduceSemantics, owner: Symbol, name: Symbol, default: Symbol = NONE, /) -> Symbol:
    if _changeable(run, owner).kind is list:
        raise NotAFold
    return run.set_default(owner, name, default)


def _changeable(run: ReduceSemantics, owner: Symbol) -> Container:
    """The owner as a `Container`. If it is still a term, the run starts again with it as one."""
    if not isinstance(owner, Container):
        run.make_changeable(owner)
    return owner


def _change(run: ReduceSemantics, owner: Symbol, kinds: tuple[Any, ...], change: str, by: Symbol) -> Symbol:
    """Record a call such as `owner.extend(by)` in the term of a container of one of these `kinds`."""
    container = _changeable(run, owner)
    if container.kind not in kinds or container.entries:
        raise NotAFold
    if change in ("add", "append"):  # The loop over an item's source makes one operation of them all.
        if not run.is_loop_item(by):
            raise NotAFold("collects its values, where it would have to merge them")
        container.contents = call(change, container.contents, by)
    else:
        container.contents = run.combine(change, container.contents, by)
    return NONE


def _append(run: ReduceSemantics, owner: Symbol, item: Symbol, /) -> Symbol:
    if type(owner) is not list:
        return _change(run, owner, (list, None), "append", item)
    owner.append(item)
    return NONE


def _extend(run: ReduceSemantics, owner: Symbol, items: Symbol, /) -> Symbol:
    if type(owner) is not list:
        return _change(run, owner, (list, None), "extend", items)
    run.extend(owner, items)
    return NONE


def _update(run: ReduceSemantics, owner: Symbol, /, *sources: Symbol, **fields: Symbol) -> Symbol:
    kind = _changeable(run, owner).kind
    if kind is set and len(sources) != 1 and not fields:
        run.call_prelude(prelude.update_from_all, owner, list(sources))
    elif len(sources) > 1 or has_rest(list(sources)) or kind is list:
        raise NotAFold
    elif kind in (set, Counter, None):
        if fields or not sources:
            raise NotAFold
        if kind is set and not _is_value(sources[0]):
            run.call_prelude(prelude.add_all, owner, run.items_of(sources[0]))
        else:
            _change(run, owner, (kind,), {set: "union", Counter: "count", None: "update"}[kind], sources[0])
    else:
        for source in sources:
            _put_all(run, owner, source)
        for name, value in fields.items():
            run.set_item(owner, Constant(name), value)
    return NONE


def _union(run: ReduceSemantics, owner: Symbol, /, *others: Symbol) -> Symbol:
    if owner == Constant(frozenset()):
        return _frozenset(run, _union(run, Container.empty(set), *others))
    if getattr(owner, "kind", None) is set:
        return run.call_prelude(prelude.update_from_all, Container(set, run.freeze(owner)), list(others))
    if not others or not _is_value(owner):
        raise NotAFold
    if len(others) == 1 and not has_rest(list(others)):
        return run.combine("union", run.freeze(owner), others[0])
    return run.call_prelude(prelude.fold, Outside(prelude.union), owner, list(others))


def _union_of_type(kind: type, run: ReduceSemantics, owner: Symbol, /, *others: Symbol) -> Symbol:
    """`set.union(a, b)`. It fails unless `a` is a set, so the term marks `a` with `only`."""
    if has_rest([owner]):
        raise NotAFold
    is_known = getattr(owner, "kind", None) is kind
    return _union(run, owner if is_known else run.combine("only", Constant(kind), owner), *others)


def _view(name: str, run: ReduceSemantics, owner: Symbol, /) -> Symbol:
    if isinstance(owner, Constant) and type(owner.value) is dict:
        owner = _dict(dict, run, owner)
    if not isinstance(owner, Container | Variable | Call) or getattr(owner, "kind", None) in (set, list):
        raise NotAFold
    return DictView(owner, name)


def _operator(sign: str, run: ReduceSemantics, left: Symbol, right: Symbol, /) -> Symbol:
    return run.in_place(sign[:-1], left, right) if sign[-1] == "=" else run.binary(sign, left, right)


def _to_prelude(function: Callable[..., Any]) -> Callable[..., Symbol]:
    return lambda run, items, /: run.call_prelude(function, run.items_of(items))


METHODS: dict[str, Callable[..., Symbol]] = {
    **{name: partial(_view, name) for name in ("keys", "values", "items")},
    "add": lambda run, owner, item, /: _change(run, owner, (set, None), "add", item),
    "append": _append,
    "copy": _copy,
    "extend": _extend,
    "get": _get,
    "join": _join,
    "pop": _pop,
    "setdefault": _set_default,
    "union": _union,
    "update": _update,
}

_OPERATORS = {
    "+": operator.add,
    "+=": operator.iadd,
    "|": operator.or_,
    "|=": operator.ior,
    "&": operator.and_,
}

_FUNCTIONS: dict[Any, Callable[..., Symbol]] = {
    sum: _sum,
    min: partial(_extreme, "<"),
    max: partial(_extreme, ">"),
    any: _to_prelude(prelude.any_true),
    all: _to_prelude(prelude.all_true),
    functools.reduce: _reduce,
    abs: lambda run, value, /: run.apply(abs, value),
    len: _length,
    range: _range,
    zip: _zip,
    enumerate: _enumerate,
    iter: lambda run, items, /: run.iterate(items),
    next: _next,
    map: lambda run, function, items, /: run.call_prelude(prelude.mapped, function, run.items_of(items)),
    itertools.chain: lambda run, /, *parts: run.call_prelude(prelude.chained, list(parts)),
    itertools.chain.from_iterable: _to_prelude(prelude.chained),
    itertools.islice: _islice,
    list: _list,
    tuple: _tuple,
    set: _set,
    frozenset: _frozenset,
    sorted: _sorted,
    set.union: partial(_union_of_type, set),
    frozenset.union: partial(_union_of_type, frozenset),
    dict: partial(_dict, dict),
    Counter: partial(_dict, Counter),
    defaultdict: _defaultdict,
    dict.fromkeys: lambda run, names, value=NONE, /: run.call_prelude(prelude.from_keys, names, value),
    copy.copy: _copy,
    copy.deepcopy: _deep_copy,
    **{kind: partial(make_getter, kind) for kind in (operator.itemgetter, operator.attrgetter)},
    **{function: partial(_operator, sign) for sign, function in _OPERATORS.items()},
}
