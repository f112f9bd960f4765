"""What operations mean in a map function. Each one that could fail becomes a step of the plan."""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import Enum, EnumMeta
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType
from typing import Any, NoReturn

from docstore.plans.library import CACHED_FUNCTION
from docstore.plans.operations import is_pure_method
from docstore.plans.plan import (
    Call,
    Compute,
    Constant,
    Emit,
    Expression,
    Field,
    Increment,
    Variable,
    call,
    walk,
)
from docstore.plans.python.bytecode import control_flow
from docstore.plans.python.maps.aliases import Aliases
from docstore.plans.python.maps.containers import (
    THIS,
    Changeable,
    OwnDict,
    OwnPath,
    OwnSet,
    frozen,
    path_of,
    python_type,
    spelt_out,
)
from docstore.plans.python.maps.helpers import Helpers
from docstore.plans.python.maps.library_calls import is_from_library, is_pure_call
from docstore.plans.python.maps.plan_calls import AbsentField, AfterChange, ErrorOf, Helper, is_caught, raises
from docstore.plans.python.promises import is_promised, pure
from docstore.plans.python.symbolic import prelude
from docstore.plans.python.symbolic.interpreter import Interpreter, LeavesLoop
from docstore.plans.python.symbolic.paths import is_truth_test
from docstore.plans.python.symbolic.semantics import Arguments, Keywords, evaluate
from docstore.plans.python.symbolic.symbols import (
    NONE,
    Activation,
    DictView,
    FunctionSymbol,
    Iteration,
    Method,
    Outside,
    Rest,
    Symbol,
    Thrown,
    Tuple,
    Unsupported,
    describe,
    has_rest,
    is_fixed_key,
    text_of,
)
from docstore.plans.sharing import survey

_MOST_NODES, _MOST_DEPTH = 1000, 100
_MOST_COPIED_ITEMS = 100
_ITEM, _ONE = Variable("item"), Constant(1)
# With these names, `this.date.day` is read from the column of `date`, whatever that turns out to hold.
_PARTS_OF_SCALARS = ("year", "month", "day", "hour", "minute", "second", "microsecond", "generation_time")
_PARTS_OF_PATHS = ("name", "parts", "stem", "suffix", "suffixes")
# What these give is part of their arguments, and never a new dict.
_SELECTIONS = ("field", "item", "default", "unpack", ".get", ".items", ".values", "()", "[]", list, sorted)
_REARRANGEMENTS = (enumerate, reversed, zip, itertools.combinations, itertools.islice, itertools.pairwise)
# Inside `try`, testing these for errors would be slow. Should one fail, the plan declines as it runs.
_SELDOM_FAIL = (
    *("()", "[]", "{}", "==", "!=", "is", "default", "immutable", "concatenate", slice, str, isinstance),
    *(".date", ".weekday", ".isoweekday", ".isocalendar", ".strftime", ".astimezone"),
)
# What these make of a generator is what they make of a list of its items.
_CONSUMERS = (
    *(all, any, dict, frozenset, max, min, set, sorted, sum, Counter, math.fsum, math.prod),
    *(str.join, ".join", "listed"),
)
_FUNCTION_TYPES = (FunctionType, MethodType, CACHED_FUNCTION, partial, pure)


class Fails(Exception):
    """The path ends in an error, and a step that fails has been recorded."""


class FirstItem(LeavesLoop):
    """A generator has yielded the one item that `next` wants."""


class MapSemantics(Interpreter):
    phase = "map"
    advice = "move that part into a pure helper that takes fields and returns a value"

    def __init__(
        self, function: Callable[[Any], Any], emit: object, increment_counter: object = None
    ) -> None:
        super().__init__(function, {"emit": emit})
        self.open_loops: dict[Expression, Expression] = {}  # The source of each one's item.
        self.wanted_once: list[Activation] = []  # Generators that `next` is running.
        self.helpers, self.aliases = Helpers(), Aliases()
        self._emit, self._increment_counter = emit, increment_counter
        self._precomputed: dict[Expression, Constant | None] = {}

    def emit(self, key: Symbol, value: Symbol) -> Constant:
        self._check_outside_generators("emits")
        key, value = (self.bounded(spelt_out(self.freeze(it))) for it in (key, value))
        for name in (name for node in walk(key) if isinstance(node, Call) for name in node.keywords):
            if name.startswith("$") or not name.isprintable():
                raise Unsupported(f"emits a key with the unusual field name {name!r}", "rename it")
        self.record(Emit(key, value))
        return NONE

    def increment_counter(self, name: Symbol, amount: Symbol = _ONE) -> Constant:
        self._check_outside_generators("counts")
        self.record(Increment(self.freeze(name), self.freeze(amount)))
        return NONE

    def _check_outside_generators(self, deed: str) -> None:
        """A generator is run to its end at once, which would put its effects in the wrong place."""
        if any(activation.yielded is not None for activation in self.activations):
            raise Unsupported(f"{deed} inside a generator", "use a plain loop")

    def yield_value(self, generator: Activation, value: Symbol) -> None:
        if generator in self.wanted_once:
            raise FirstItem(value)
        if generator.yielded is not None:
            generator.yielded.append(value)
        elif value != NONE:
            if not isinstance(value.value if isinstance(value, Constant) else value, list | tuple):
                raise Unsupported("yields something other than a key and a value", "yield key, value")
            self.emit(*self.fixed_items(value, 2))

    def fail(self, cause: Expression | None = None) -> NoReturn:
        self.record(Compute(cause or call(raises)))
        raise Fails

    # Expressions

    def freeze(self, symbol: Symbol) -> Expression:
        return frozen(self._member_as_constant(symbol), self._note_frozen)

    def _member_as_constant(self, symbol: Symbol) -> Symbol:
        """An enum's member is data, provided that its class's own methods are pure."""
        if (
            isinstance(symbol, Outside)
            and isinstance(symbol.value, Enum)
            and self.helpers.if_pure(type(symbol.value))
        ):
            return Constant(symbol.value, f"{type(symbol.value).__name__}.{symbol.value.name}")
        return symbol

    def _note_frozen(self, items: list[Symbol]) -> None:
        self.spend(len(items))
        self.note_read(items)

    def apply(self, function: Any, /, *arguments: Symbol, **keywords: Symbol) -> Symbol:
        given = (*arguments, *keywords.values())
        self.aliases.note_arguments(function, given)
        expression = Call(function, tuple(map(self.freeze, given)), tuple(keywords))
        return self.aliases.symbol_for_result(expression, self.compute(expression))

    def change(self, owner: Symbol, method: str, arguments: Arguments, keywords: Keywords) -> Expression:
        """Only a new container can be changed, since the columns and constants outlive the call."""
        if not isinstance(owner, Changeable):
            raise Unsupported(f"changes {describe(owner)}", "build a new value instead")
        outcome = self.call_pure(AfterChange(method), (owner, *arguments), keywords)
        owner.value, result = _items(outcome, range(2))
        return result

    def compute(self, expression: Field | Call) -> Expression:
        """Work it out now if it is constant. Otherwise note that it is worked out here."""
        if all(map(_can_be_precomputed, walk(self.bounded(expression)))):
            if expression not in self._precomputed:
                self._precomputed[expression] = _precomputed(expression)
            if precomputed := self._precomputed[expression]:
                return replace(
                    precomputed
                )  # Each call makes a container of its own, which `aliases` knows by id.
        if isinstance(expression, Call) and is_truth_test(expression):
            return expression  # Nothing's truth can fail.
        if self.is_in_try():
            self._throw_where_it_fails(expression)
        self.record(Compute(expression))
        return expression

    def bounded(self, expression: Expression) -> Expression:
        """The same expression, unless it is too large to run. Its size counts as effort."""
        if isinstance(expression, Call):
            if expression.size > _MOST_NODES or expression.depth > _MOST_DEPTH:
                raise Unsupported("builds too large an expression")
            self.spend(3 + expression.size // 2)
        return expression

    def _throw_where_it_fails(self, expression: Field | Call) -> None:
        if isinstance(expression, Field):
            if not self.decide(call("exists", Field(expression.path, "last"))):
                raise Thrown(expression, Constant(AbsentField))
        elif not _seldom_fails(expression):
            error = Call(ErrorOf(Call(expression.function, (), expression.keywords)), expression.arguments)
            if not self.decide(call("is", error, NONE)):
                raise Thrown(expression, error)

    # Operators

    def is_true(self, value: Symbol) -> bool:
        truth = self._truth(value)
        if not isinstance(truth, Constant):
            self.helpers.note_branch()
        return self.decide(truth)

    def binary(self, operation: Any, left: Symbol, right: Symbol) -> Symbol:
        if _is_type(left) and operation in ("is", "==", "!=", "in"):
            return self.apply(operation, left, self.classes(right))
        if operation == "is":
            return self._is(*((right, left) if _is_singleton(left) else (left, right)))
        if operation == "is caught by":
            if (caught := self.freeze(self.argument(right))) == Constant(Exception):
                return Constant(True)
            test = call(is_caught, left.kind, caught)
            return evaluate(test) if isinstance(left.kind, Constant) else test
        if operation == "in" and right is THIS and (name := text_of(left)) is not None:
            return call("exists", Field((name,), "last"))
        if operation == "in" and (entries := self.known_entries(right)) is not None and is_fixed_key(left):
            return Constant(left in entries)
        return self.apply(operation, left, right)

    def _is(self, value: Symbol, other: Symbol) -> Expression:
        if isinstance(value, Outside) and isinstance(other, Outside):
            return Constant(value.value is other.value)
        if isinstance(value, Expression) and (member := self._member_as_constant(other)) is not other:
            return self.compute(call("is", value, member))
        if not _is_singleton(other):
            raise Unsupported("uses `is` with something other than None, True or False", "use ==")
        return self.compute(call("is", value, other)) if isinstance(value, Expression) else Constant(False)

    def in_place(self, operation: str, left: Symbol, right: Symbol) -> Symbol:
        if type(left) is list and operation == "+":
            self.extend(left, right)
            return left
        is_changeable = isinstance(left, Constant) and isinstance(left.value, list | dict | set)
        if is_changeable or isinstance(left, Changeable) or python_type(left) not in (None, tuple):
            raise Unsupported(f"changes {describe(left)} in place", "build a new one instead")
        if not isinstance(left, Tuple):
            self.apply("immutable", left)
        return self.binary(operation, left, right)

    # Attributes and items

    def get_attribute(self, owner: Symbol, name: str) -> Symbol:
        if isinstance(owner, Outside):
            return self.outside_attribute(owner.value, name)
        if name == "__name__" and _is_type(owner):
            return self.apply("type name", owner)
        if name.startswith("__"):
            raise Unsupported(f"reads the attribute {name}")
        if isinstance(owner, OwnPath) and name in _PARTS_OF_PATHS:
            return self.apply("attribute", owner.pure, Constant(name))
        if python_type(owner) or (isinstance(owner, Constant) and callable(getattr(owner.value, name, None))):
            return self.get_method(owner, name)
        if (path := path_of(owner)) is not None and (owner is THIS or name not in _PARTS_OF_SCALARS):
            return self.compute(Field((*path, name)))
        # Only the document's own dicts have their fields as attributes.
        reader = "field" if self._is_from_document(self.freeze(owner)) else "attribute"
        return self.apply(reader, owner, Constant(name))

    def _is_from_document(self, expression: Expression) -> bool:
        match expression:
            case Call("listed", (Constant(iterator), *arguments)) if iterator in _REARRANGEMENTS:
                return all(map(self._is_from_document, arguments))
            case Call(function, arguments):
                return not arguments or (
                    function in _SELECTIONS and all(map(self._is_from_document, arguments))
                )
            case Constant(value):
                return not isinstance(value, dict | list | tuple) or not value
        return expression not in self.open_loops or self._is_from_document(self.open_loops[expression])

    def get_method(self, owner: Symbol, name: str) -> Symbol:
        if isinstance(owner, Outside):
            return self.outside_attribute(owner.value, name)
        if (kind := python_type(owner)) and not hasattr(kind, name):
            raise Unsupported(f"reads .{name}, which a {kind.__name__} does not have", "correct it")
        return Method(owner, name)

    def known_entries(self, owner: Symbol) -> dict[Expression, Symbol] | None:
        """The entries of a dict that the function made, if none of its keys is computed."""
        if not isinstance(owner, OwnDict):
            return None
        self.note_read(owner.later_pairs)
        return None if owner.later_pairs else owner.entries

    def get_item(self, owner: Symbol, index: Symbol) -> Symbol:
        if (path := path_of(owner)) is not None and (name := text_of(index)) is not None:
            return self.compute(Field((*path, name)))
        is_outside_dict = isinstance(owner, Outside) and type(owner.value) is dict
        if is_outside_dict and is_fixed_key(index) and index.value in owner.value:
            return self.admit(owner.value[index.value], f"{owner.name}[{index}]")
        if is_fixed_key(index) and index in (entries := self.known_entries(owner) or {}):
            return entries[index]
        if isinstance(owner, list) and not has_rest(owner) and isinstance(index, Constant):
            self.note_read(owner)
            with suppress(IndexError, TypeError, ValueError):  # The plan is left to fail, if it gets here.
                found = owner[index.value]
                return type(owner)(found) if isinstance(index.value, slice) else found
        return self.apply("item", owner, index)

    def set_item(self, owner: Symbol, index: Symbol, value: Symbol) -> None:
        self.aliases.check_can_change(owner)
        if isinstance(owner, OwnDict):
            if is_fixed_key(index) and self.known_entries(owner) is not None:
                owner.entries[index] = value
            else:
                self.apply("{,}", index)  # It has to be hashable.
                owner.later_pairs.append(Tuple([index, value]))
        elif type(owner) is list and _has_position(owner, index):
            self.note_read(owner)
            owner[index.value] = value
        else:
            self.change(owner, "__setitem__", (index, value), {})

    # Containers

    def new_dict(self) -> OwnDict:
        return OwnDict()

    def new_set(self, items: list[Symbol]) -> OwnSet:
        if items:
            self.apply("{,}", *items)  # They have to be hashable.
        return OwnSet(items)

    def unpack(self, source: Symbol, count: int) -> list[Symbol]:
        if isinstance(source, list | Outside) and not has_rest(source):
            return self.fixed_items(source, count)
        whole = self.apply("unpack", self.listed(source), Constant(count))
        return [evaluate(it) if isinstance(whole, Constant) else it for it in _items(whole, range(count))]

    def unpack_starred(self, source: Symbol, before: int, after: int) -> list[Symbol]:
        if isinstance(source, list) and not has_rest(source):
            return super().unpack_starred(source, before, after)
        whole = self.freeze(self.apply(list, self.listed(source)))
        self.unpack(self.get_item(whole, Constant(slice(before + after))), before + after)
        middle = self.get_item(whole, Constant(slice(before, -after or None)))
        return [*_items(whole, range(before)), middle, *_items(whole, range(-after, 0))]

    def iterate(self, source: Symbol) -> Iteration:
        """Calls and searches read an iterator to its end, where map may have stopped. So it has one use."""
        if isinstance(source, Iteration) and source.position:
            raise Unsupported("uses an iterator twice", "make it a list")
        return super().iterate(source)

    def iterable(self, source: Symbol) -> list[Symbol] | DictView:
        if isinstance(source, list):
            return source
        owner, name = (source.owner, source.name) if isinstance(source, DictView) else (source, "keys")
        if (entries := self.known_entries(owner)) is not None:
            return DictView(entries, name)
        return [Rest(_ITEM, _ITEM, self.freeze(source))]

    # Calls

    def call_outside(self, value: Any, arguments: Arguments, keywords: Keywords) -> Symbol:
        if value is self._emit:
            return self.call_model(MapSemantics.emit, arguments, keywords)
        if value is self._increment_counter is not None:
            return self.call_model(MapSemantics.increment_counter, arguments, keywords)
        takes_data = all(
            isinstance(it, Expression | Changeable | OwnSet | list) for it in (*arguments, *keywords.values())
        )
        if not (takes_data and self.is_helper(value)):
            return super().call_outside(value, arguments, keywords)
        if helper := self.helpers.if_opaque(value):
            return self.call_pure(helper, arguments, keywords)
        with self.helpers.stepping_into(value):
            return super().call_outside(value, arguments, keywords)

    def is_helper(self, value: Any) -> bool:
        """A generator function is not a helper, since its result can be read only once."""
        if not isinstance(value, FunctionType):
            return is_promised(value) or (
                callable(value) and value is not pure and not is_from_library(value)
            )
        return (
            self.is_users(value) and not prelude.owns(value) and not control_flow.is_generator(value.__code__)
        )

    def call_pure(self, function: Any, arguments: Arguments, keywords: Keywords) -> Symbol:
        if any(function is it or (type(function) is str and function == it) for it in _CONSUMERS):
            arguments = [self.listed(it) for it in arguments]
        for table in (*arguments, *keywords.values()) if isinstance(function, Helper) else ():
            if _is_large_table(table):  # It would be copied for each call.
                raise Unsupported(f"passes {table} to {function.__name__}", "have that read it as a global")
        if function is isinstance or function is issubclass:
            arguments = [*arguments[:1], *map(self.classes, arguments[1:])]
        named = {name: self.argument(it, is_called=name == "key") for name, it in keywords.items()}
        return self.apply(function, *(self.argument(it) for it in arguments), **named)

    def listed(self, symbol: Symbol) -> Symbol:
        return self.items_of(symbol) if isinstance(symbol, Activation | Iteration) else symbol

    def classes(self, symbol: Symbol) -> Symbol:
        """The class, or tuple of classes, that `isinstance(x, ...)` or `type(x) is ...` compares with."""
        match symbol:
            case Outside(kind) if type(kind) in (type, EnumMeta):  # Another metaclass could run any code.
                return Constant(kind)
            case Outside(tuple() as kinds):
                return self.classes(Tuple(map(self.admit, kinds)))
            case Tuple() if not has_rest(symbol):
                return self.apply("()", *map(self.classes, symbol))
        return self.argument(symbol)

    def argument(self, symbol: Symbol, is_called: bool = False) -> Symbol:
        """Unlike other values, an argument may be a library's class, or a function to call.

        The user's function is wrapped in a `Helper`, which can only be called. So the user's class or
        callable object is wrapped only if it `is_called`, as a `key=` is, and not in `len(Color)`."""
        match symbol:
            case Outside(type() as kind) if issubclass(kind, BaseException):
                return Constant(kind)
            case Outside(value) if is_pure_call(value):
                return Constant(value)
            case Outside(tuple() as values):
                return self.argument(Tuple(map(self.admit, values)))
            case Outside(value) if (is_called or type(value) in _FUNCTION_TYPES) and self.is_helper(value):
                if helper := self.helpers.if_pure(value):
                    return Constant(helper)
            case FunctionSymbol(code, home, [], [], keyword_defaults) if not keyword_defaults:
                return self.argument(Outside(_inner_function(code, home)))
            case Method(Constant(owner), name) if is_pure_method(type(owner), name):
                return self.compute(call(getattr, Constant(owner), Constant(name)))
            case Tuple() if any(isinstance(item, Outside) for item in symbol):
                return self.apply("()", *(self.argument(item) for item in symbol))
        return symbol


@lru_cache(maxsize=64)
def _inner_function(code: CodeType, home: FunctionType) -> FunctionType:
    return FunctionType(code, home.__globals__)


def _items(whole: Expression, positions: range) -> list[Expression]:
    return [call("item", whole, Constant(position)) for position in positions]


def _has_position(items: list[Symbol], index: Symbol) -> bool:
    return not has_rest(items) and is_fixed_key(index) and index.value in range(-len(items), len(items))


def _is_type(symbol: Symbol) -> bool:
    return isinstance(symbol, Call) and symbol.function == "type"


def _is_singleton(symbol: Symbol) -> bool:
    return isinstance(symbol, Constant) and (symbol.value is None or type(symbol.value) is bool)


def _can_be_precomputed(node: Expression) -> bool:
    """Whether a call of constants can be made now. The user's code runs only for real documents."""
    if isinstance(node, Constant):
        return not isinstance(node.value, Helper)
    return isinstance(node, Call) and not isinstance(node.function, Helper)


def _precomputed(expression: Expression) -> Constant | None:
    """The value of a call of constants, if all documents can share it. One made from a table is named so."""
    try:
        value = evaluate(expression).value
    except Unsupported:  # No document may take this path.
        return None
    contents = survey([value])
    if contents.has_nan or not contents.is_data:
        return None
    is_from_table = any(isinstance(node, Constant) and node.name for node in walk(expression))
    return Constant(value, str(expression) if is_from_table and contents.size > 1 else "")


def _is_large_table(symbol: Symbol) -> bool:
    return (
        isinstance(symbol, Constant)
        and bool(symbol.name)
        and survey([symbol.value]).size > _MOST_COPIED_ITEMS
    )


def _seldom_fails(expression: Call) -> bool:
    if expression.function == "field":
        return text_of(expression.arguments[1]) in _PARTS_OF_SCALARS
    return expression.function in _SELDOM_FAIL
