"""The instructions that neither jump nor return. Each method takes the instruction's argument."""

import sys
from types import CellType, CodeType
from typing import Any

from docstore.plans.plan import Constant
from docstore.plans.python.bytecode.versions import Opaque
from docstore.plans.python.symbolic.semantics import Semantics
from docstore.plans.python.symbolic.symbols import (
    NONE,
    NULL,
    UNBOUND,
    Activation,
    Cell,
    FunctionSymbol,
    Marker,
    Outside,
    Symbol,
    Thrown,
    Tuple,
    Unsupported,
    text_of,
)

_DEFAULTS, _KEYWORD_DEFAULTS, _CLOSURE = 1, 2, 8


class Instructions:
    def __init__(self, interpreter: Semantics, activation: Activation) -> None:
        self._interpreter = interpreter
        self._activation = activation
        self._locals = activation.locals
        self._stack = activation.stack
        self._push = activation.stack.append
        self._pop = activation.stack.pop

    def _take(self, count: int) -> list[Symbol]:
        return [self._pop() for _ in range(count)][::-1]

    def refuse(self, feature: str) -> None:
        raise Unsupported(feature)

    def opaque(self, argument: Opaque) -> None:
        raise Unsupported(argument.feature)

    def store_global(self, _: str) -> None:
        raise Unsupported("assigns to a global", "use a local variable, or increment_counter")

    def delete_item(self, _: object) -> None:
        raise Unsupported("deletes or replaces items")

    delete_global = store_global
    delete_attribute = delete_cell = set_slice = delete_item

    def throw(self, _: int) -> None:
        self._interpreter.fail()

    def rethrow(self, _: None) -> None:
        thrown: Thrown = self._pop()
        raise thrown

    # The stack

    def constant(self, value: Any) -> None:
        self._push(self._interpreter.admit(value))

    def push_null(self, _: None) -> None:
        self._push(NULL)

    def push_unknown(self, description: str) -> None:
        self._push(Marker(description))

    def pop(self, _: None) -> None:
        self._pop()

    def copy(self, depth: int) -> None:
        self._push(self._stack[-depth])

    def swap(self, depth: int) -> None:
        self._stack[-1], self._stack[-depth] = self._stack[-depth], self._stack[-1]

    # Names

    def load(self, name: str) -> None:
        self._push(_bound(self._locals[name], name))

    def store(self, name: str) -> None:
        self._locals[name] = self._pop()

    def delete(self, name: str) -> None:
        _bound(self._locals[name], name)
        self._locals[name] = UNBOUND

    def set_aside(self, name: str) -> None:
        self._push(self._locals[name])
        self._locals[name] = UNBOUND

    def make_cell(self, name: str) -> None:
        value = self._locals[name]
        self._locals[name] = Cell() if value is UNBOUND else Cell(value=value)

    def load_cell(self, name: str) -> None:
        cell = self._locals[name]
        if isinstance(cell, CellType):
            try:
                self._push(self._interpreter.admit(cell.cell_contents, name))
            except ValueError:
                _bound(UNBOUND, name)
        else:
            self._push(_bound(_bound(cell, name).get("value", UNBOUND), name))

    def store_cell(self, name: str) -> None:
        if not isinstance(self._locals[name], Cell):
            raise Unsupported(f"assigns to {name}, which outlives the call")
        self._locals[name]["value"] = self._pop()

    def load_global(self, name: str) -> None:
        home: Any = self._activation.function.home
        for names in (home.__globals__, home.__builtins__, self._interpreter.extra_builtins):
            if name in names:
                return self._push(self._interpreter.admit(names[name], name))
        if name == "emit":  # It is a built-in while a job runs, and only map is given it here.
            raise Unsupported("emits", "return the value")
        raise Unsupported(f"uses the name {name}, which is not defined", "define it, or pass it in scope")

    def load_module(self, name: str) -> None:
        """A module can be imported only if it is loaded already, since importing runs code."""
        level, wanted = self._take(2)
        if level.value or name not in sys.modules:
            raise Unsupported(f"imports {name}", "import it outside the function too")
        self.constant(sys.modules[name if wanted.value else name.partition(".")[0]])

    # Operators

    def unary(self, operation: Any) -> None:
        self._push(self._interpreter.unary(operation, self._pop()))

    def binary(self, operation: Any) -> None:
        self._push(self._interpreter.binary(operation, *self._take(2)))

    def in_place(self, operation: str) -> None:
        self._push(self._interpreter.in_place(operation, *self._take(2)))

    def get_attribute(self, name: str) -> None:
        self._push(self._interpreter.get_attribute(self._pop(), name))

    def get_method(self, name: str) -> None:
        self._push(self._interpreter.get_method(self._pop(), name))

    def set_attribute(self, name: str) -> None:
        value, owner = self._take(2)
        self._interpreter.set_attribute(owner, name, value)

    def get_item(self, _: None) -> None:
        self._push(self._interpreter.get_item(*self._take(2)))

    def set_item(self, _: None) -> None:
        value, owner, index = self._take(3)
        self._interpreter.set_item(owner, index, value)

    # Containers

    def build_string(self, count: int) -> None:
        self._push(self._interpreter.apply("concatenate", *self._take(count)))

    def build_slice(self, count: int) -> None:
        self._push(self._interpreter.apply(slice, *self._take(count)))

    def build_set(self, count: int) -> None:
        self._push(self._interpreter.new_set(self._take(count)))

    def build_list(self, count: int) -> None:
        self._push(self._take(count))

    def build_tuple(self, count: int) -> None:
        self._push(Tuple(self._take(count)))

    def list_to_tuple(self, _: None) -> None:
        self._push(Tuple(self._pop()))

    def build_map(self, count: int) -> None:
        items = self._take(2 * count)
        self._push(self._interpreter.dict_of(zip(items[::2], items[1::2], strict=True)))

    def build_const_key_map(self, count: int) -> None:
        names = self._interpreter.fixed_items(self._pop())
        self._push(self._interpreter.dict_of(zip(names, self._take(count), strict=True)))

    def add_to(self, argument: tuple[str, int]) -> None:
        method, depth = argument
        added = self._pop()
        self._interpreter.call_method(self._stack[-depth], method, [added], {})

    def map_add(self, depth: int) -> None:
        name, value = self._take(2)
        self._interpreter.set_item(self._stack[-depth], name, value)

    def merge_keywords(self, depth: int) -> None:
        added = self._keywords(self._pop())
        if not added.keys().isdisjoint(self._keywords(self._stack[-depth])):
            raise Unsupported("gives a keyword argument twice")
        for name, value in added.items():
            self._interpreter.set_item(self._stack[-depth], Constant(name), value)

    def _keywords(self, source: Symbol) -> dict[str, Symbol]:
        interpreter = self._interpreter
        pairs = interpreter.fixed_items(interpreter.call_method(source, "items", [], {}))
        keywords = [interpreter.fixed_items(pair) for pair in pairs]
        if not all(text_of(name) for name, _ in keywords):
            raise Unsupported("unpacks arguments that are not known in advance")
        return {name.value: value for name, value in keywords}

    def unpack(self, count: int) -> None:
        self._stack += reversed(self._interpreter.unpack(self._pop(), count))

    def unpack_starred(self, counts: tuple[int, int]) -> None:
        self._stack += reversed(self._interpreter.unpack_starred(self._pop(), *counts))

    def get_iterator(self, _: None) -> None:
        self._push(self._interpreter.iterate(self._pop()))

    # Functions

    def make_function(self, _: None) -> None:
        code: Outside = self._pop()
        assert isinstance(code.value, CodeType)
        self._push(FunctionSymbol(code.value, self._activation.function.home))

    def set_function_attribute(self, part: int) -> None:
        value, function = self._take(2)
        if part == _CLOSURE:
            function.closure = list(value)
        elif part == _DEFAULTS:
            function.defaults = self._interpreter.fixed_items(value)
        elif part == _KEYWORD_DEFAULTS:
            function.keyword_defaults = self._keywords(value)
        self._push(function)

    def name_keywords(self, _: None) -> None:
        self._activation.keywords = self._pop().value

    def call(self, slots: int) -> None:
        names, self._activation.keywords = self._activation.keywords, ()
        keywords = dict(zip(names, self._take(len(names)), strict=True))
        callee, *arguments = (slot for slot in self._take(slots - len(names)) if slot is not NULL)
        self._push(self._interpreter.call(callee, *arguments, **keywords))

    def call_unpacking(self, slots: int) -> None:
        arguments, keywords = self._take(2)
        (callee,) = (slot for slot in self._take(slots) if slot is not NULL)
        named = {} if keywords is NULL else self._keywords(keywords)
        self._push(self._interpreter.call_unpacking(callee, self._interpreter.items_of(arguments), named))

    def yield_value(self, _: None) -> None:
        self._interpreter.yield_value(self._activation, self._pop())
        self._push(NONE)


def _bound(symbol: Symbol, name: str) -> Symbol:
    if symbol is UNBOUND:
        raise Unsupported(f"reads {name}, which is not set yet or was last set in a loop")
    return symbol
