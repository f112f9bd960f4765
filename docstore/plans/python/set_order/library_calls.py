"""The built-in functions and methods that pass a set on, or use it, without seeing its order."""

import copy
import functools
import operator
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import chain
from types import MethodDescriptorType
from typing import Any

from docstore.plans.library import MUTATORS
from docstore.plans.python.set_order.nodes import (
    ANY,
    EMPTY,
    KEYS,
    OPAQUE,
    RESULT,
    Node,
    Value,
    identifies,
    is_unordered,
    keys_in,
    of_kind,
    union,
    within,
)
from docstore.plans.python.set_order.uses import Arguments, Effect, Uses

_COMBINING = ("copy", "difference", "intersection", "symmetric_difference", "union")
_TESTING = ("__contains__", "isdisjoint", "issubset", "issuperset")
_NARROWING = ("clear", "difference_update", "discard", "intersection_update", "remove")


def call_library(uses: Uses, function: Node, arguments: Arguments) -> Value:
    if type(function.value) is MethodDescriptorType:  # Such as `set.union`.
        return call_method(uses, arguments.at(0), function.value.__name__, arguments.after(1))
    if model := next((model for it, model in _FUNCTIONS if it == function.value), None):
        return model(uses, arguments)
    if getattr(function.value, "__name__", None) in MUTATORS:
        uses.note(Effect("changes", arguments.at(0)))
    return unlisted(uses, frozenset({function}), arguments)


def unlisted(uses: Uses, callee: Value, arguments: Arguments) -> Value:
    """A library may loop over a dict's keys or items, but is not taken to make a set of them."""
    views = of_kind(arguments.all(), "view")
    return uses.lose(callee | arguments.all() - views | uses.in_order(views))


def _rank(uses: Uses, source: Value, items: Value, arguments: Arguments) -> bool:
    """Compare the items as `sorted`, `min` and `max` do. True if a tie would leave some in a set's order."""
    if (key := arguments.named.get("key")) is None:
        uses.compare(items)
        return is_unordered(source) and any(node.is_unordered for node in within(items))
    item = frozenset({uses.new("opaque")})
    ranks = uses.call(key, Arguments([item | items - of_kind(items, "opaque", "literal")]))
    uses.compare(ranks)
    return is_unordered(source) and not identifies(ranks, item)


def _sorted(uses: Uses, arguments: Arguments) -> Value:
    items = uses.items(arguments.at(0))
    return uses.made("list", items, _rank(uses, arguments.at(0), items, arguments))


def _extreme(uses: Uses, arguments: Arguments) -> Value:
    if arguments.spread:
        return uses.lose(arguments.all())
    source = arguments.at(0) if len(arguments.positional) == 1 else EMPTY
    items = uses.items(source) if source else union(arguments.positional)
    uses.refuse_if(_rank(uses, source, items, arguments))
    return items | arguments.named.get("default", EMPTY)


def _sum(uses: Uses, arguments: Arguments) -> Value:
    """With no start it adds numbers, and only the rounding of floats can differ."""
    start = arguments.after(1).all()
    return uses.lose(start | (uses.in_order if start else uses.items)(arguments.at(0)))


def _sequence(uses: Uses, arguments: Arguments) -> Value:
    return uses.made("list", uses.items(arguments.all()), is_unordered(arguments.all()))


def _flattened(uses: Uses, arguments: Arguments) -> Value:
    parts = uses.items(arguments.all())
    return uses.made("list", uses.items(parts), is_unordered(arguments.all() | parts))


def _map(uses: Uses, arguments: Arguments) -> Value:
    sources = arguments.positional[1:]
    read = uses.items if len(sources) == 1 and not arguments.spread else uses.in_order
    results = uses.call(arguments.at(0), Arguments(list(map(read, sources)), spread=read(arguments.spread)))
    return _lazily(uses, union(sources), results)


def _filter(uses: Uses, arguments: Arguments) -> Value:
    items = uses.items(arguments.at(1))
    uses.call(arguments.at(0) - of_kind(arguments.at(0), "literal"), Arguments([items]))
    return _lazily(uses, arguments.at(1), items)


def _lazily(uses: Uses, source: Value, items: Value) -> Value:
    """What `map` or `filter` gives. The function that it calls must do nothing that shows the order."""
    if is_unordered(source):
        uses.refuse_if(bool(uses.effects_of_callees([uses.site])))
    return uses.made("list", items, is_unordered(source))


def _zip(uses: Uses, arguments: Arguments) -> Value:
    (row,) = rows = uses.tuple_of(map(uses.in_order, arguments.positional))
    uses.store(row, ANY, uses.in_order(arguments.spread))
    return uses.made("list", rows)


def _next(uses: Uses, arguments: Arguments) -> Value:
    uses.note(Effect("changes", arguments.at(0)))
    return uses.in_order(arguments.at(0)) | arguments.at(1)


def _dict(uses: Uses, arguments: Arguments, missing: Value = EMPTY) -> Value:
    made = uses.made("dict", missing)
    uses.merge(made, arguments.at(0))
    for name, value in arguments.named.items():
        uses.put(made, [name], value)
    uses.put(made, [ANY], arguments.spread)
    return made


def _from_keys(uses: Uses, arguments: Arguments) -> Value:
    uses.lose(uses.items(arguments.at(0)))
    return uses.made("dict", arguments.at(1) | OPAQUE, is_unordered(arguments.at(0)))


def _reduce(uses: Uses, arguments: Arguments) -> Value:
    items, total = uses.in_order(arguments.at(1)), uses.new("tuple", role=RESULT)
    uses.store(total, ANY, arguments.after(2).all() or items)
    uses.store(total, ANY, uses.call(arguments.at(0), Arguments([total.part(), items])))
    return total.part()


def _operator(sign: str, uses: Uses, arguments: Arguments) -> Value:
    return uses.binary(sign, arguments.at(0), arguments.at(1))


_SIGNS = {"&": "and_", "|": "or_", "-": "sub", "^": "xor"}
_FUNCTIONS: list[tuple[Any, Callable[[Uses, Arguments], Value]]] = [
    *((it, lambda uses, arguments: OPAQUE) for it in (len, bool, isinstance, any, all)),
    *((it, lambda uses, arguments: uses.new_set(uses.items(arguments.all()))) for it in (set, frozenset)),
    *((it, _sequence) for it in (list, tuple, iter, reversed, chain)),
    *((it, _extreme) for it in (min, max)),
    *((it, _dict) for it in (dict, OrderedDict)),
    *((it, lambda uses, arguments: arguments.at(0)) for it in (copy.copy, copy.deepcopy)),
    *((getattr(operator, name), partial(_operator, sign)) for sign, name in _SIGNS.items()),
    (sorted, _sorted),
    (sum, _sum),
    (map, _map),
    (filter, _filter),
    (zip, _zip),
    (next, _next),
    (enumerate, lambda uses, arguments: _zip(uses, Arguments([OPAQUE, arguments.at(0)]))),
    (chain.from_iterable, _flattened),
    (Counter, partial(_dict, missing=OPAQUE)),
    (defaultdict, lambda uses, it: _dict(uses, it.after(1), uses.call(it.at(0), Arguments([])))),
    (dict.fromkeys, _from_keys),
    (functools.reduce, _reduce),
]


def call_method(uses: Uses, owners: Value, name: str, arguments: Arguments) -> Value:
    results = []
    for node in owners:
        owner, method = frozenset({node}), _METHODS.get(node.kind)
        result = method(uses, node, name, arguments) if method else None
        results.append(unlisted(uses, owner, arguments) if result is None else result)
        if name in MUTATORS:
            is_addition = (
                result is not None and name in ("add", "append", "extend", "update") and node.kind != "dict"
            )
            uses.note(Effect("adds" if is_addition else "changes", owner))
    return union(results)


def _set_method(uses: Uses, node: Node, name: str, arguments: Arguments) -> Value | None:
    owner = frozenset({node})
    if name in _COMBINING:
        return uses.new_set(uses.items(owner | arguments.all()))
    if name in ("add", "update", "symmetric_difference_update"):
        uses.add(owner, arguments.all() if name == "add" else uses.items(arguments.all()))
        return OPAQUE
    return OPAQUE if name in _TESTING or name in _NARROWING else None


def _list_method(uses: Uses, node: Node, name: str, arguments: Arguments) -> Value | None:
    owner, given = frozenset({node}), arguments.all()
    if name == "copy":
        return _sequence(uses, Arguments([owner]))
    if name == "append":
        uses.add(owner, given)
    elif name == "extend":
        uses.add(owner, uses.items(given), is_unordered(given))
    elif name == "sort":
        uses.refuse_if(_rank(uses, owner, node.part(), arguments))
    elif name != "count":
        return None
    return OPAQUE


def _dict_method(uses: Uses, node: Node, name: str, arguments: Arguments) -> Value | None:
    owner = frozenset({node})
    if name in ("get", "pop", "setdefault"):
        if name == "setdefault":
            uses.lose(arguments.at(0))
            uses.put(owner, keys_in(arguments.at(0)), arguments.at(1))
        return uses.item(owner, arguments.at(0)) | arguments.at(1)
    if name in ("keys", "values", "items"):
        keys = node.parts.get(KEYS, EMPTY) | OPAQUE
        items = {"keys": keys, "values": node.part()}.get(name) or uses.tuple_of([keys, node.part()])
        return uses.made("list" if name == "values" else "view", items, node.is_unordered)
    if name == "update":
        uses.merge(owner, _dict(uses, arguments))
        return OPAQUE
    return _dict(uses, Arguments([owner])) if name == "copy" else None


def _opaque_method(uses: Uses, node: Node, name: str, arguments: Arguments) -> Value | None:
    if name in ("keys", "items"):
        return uses.made("view", uses.lose(arguments.all()))
    return uses.lose(arguments.at(0)) | arguments.at(1) if name == "get" else None


_METHODS: dict[str, Callable[[Uses, Node, str, Arguments], Value | None]] = {
    "set": _set_method,
    "view": lambda uses, node, name, arguments: OPAQUE if name == "isdisjoint" else None,
    "list": _list_method,
    "dict": _dict_method,
    "opaque": _opaque_method,
}
