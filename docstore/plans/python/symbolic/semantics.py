"""What calls and iteration do to symbols, in any function. Subclasses say what operations on data mean."""

import inspect
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum, EnumMeta
from functools import lru_cache, partial, reduce
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NoReturn

from docstore.plans import library
from docstore.plans.operations import python_function
from docstore.plans.plan import Call, Constant, Declined, Expression
from docstore.plans.python.bytecode import control_flow, versions
from docstore.plans.python.promises import is_promised, pure
from docstore.plans.python.symbolic import prelude
from docstore.plans.python.symbolic.paths import Explorer
from docstore.plans.python.symbolic.state import State
from docstore.plans.python.symbolic.symbols import (
    UNBOUND,
    Activation,
    DictView,
    FunctionSymbol,
    Intrinsic,
    Iteration,
    Method,
    Outside,
    Symbol,
    Thrown,
    Tuple,
    Unsupported,
    describe,
    has_rest,
    is_fixed_key,
    symbol_for,
    text_of,
)

Arguments = Sequence[Symbol]
Keywords = dict[str, Symbol]

_MOST_ITEMS = 1000
_PLAIN_LOOKUPS: tuple[object, ...] = (
    object.__getattribute__,
    type.__getattribute__,
    SimpleNamespace.__getattribute__,
)
_signature = lru_cache(maxsize=256)(inspect.signature)


class Restart(Exception):
    """The interpreter has learnt something that it needs to know from the start of the function."""


class Semantics(Explorer, ABC):
    """What calls, loops and operators do to symbols. Map and reduce each fill in the abstract methods."""

    def __init__(self, function: Callable[..., Any], extra_builtins: Mapping[str, Any]) -> None:
        if reason := versions.why_unreadable():
            raise Declined(f"{reason}: use one of those")
        super().__init__()
        self.function = function
        self.extra_builtins = extra_builtins
        self.activations: list[Activation] = []
        self._homes = library.homes_of([function])
        self._admitted: dict[int, Symbol] = {}
        self._lists_read: set[int] = set()

    @abstractmethod
    def execute(self, activation: Activation) -> Symbol:
        """Run a call of a function to its end, and give its result."""

    @abstractmethod
    def apply(self, function: Any, /, *arguments: Symbol) -> Symbol:
        """The result of a pure operation or function."""

    @abstractmethod
    def freeze(self, symbol: Symbol) -> Expression:
        """An expression for the symbol's present value."""

    def unary(self, operation: Any, value: Symbol) -> Symbol:
        return self.apply(operation, self._truth(value) if operation in ("not", bool) else value)

    def _truth(self, value: Symbol) -> Expression:
        if isinstance(value, list) and not has_rest(value[:1]):
            self.note_read(value)
            return Constant(bool(value))
        return self.freeze(value)

    @abstractmethod
    def binary(self, operation: Any, left: Symbol, right: Symbol) -> Symbol: ...

    @abstractmethod
    def in_place(self, operation: str, left: Symbol, right: Symbol) -> Symbol: ...

    @abstractmethod
    def is_true(self, value: Symbol) -> bool: ...

    @abstractmethod
    def get_attribute(self, owner: Symbol, name: str) -> Symbol: ...

    @abstractmethod
    def get_method(self, owner: Symbol, name: str) -> Symbol: ...

    @abstractmethod
    def get_item(self, owner: Symbol, index: Symbol) -> Symbol: ...

    @abstractmethod
    def set_item(self, owner: Symbol, index: Symbol, value: Symbol) -> None: ...

    @abstractmethod
    def new_dict(self) -> Symbol: ...

    @abstractmethod
    def new_set(self, items: list[Symbol]) -> Symbol: ...

    @abstractmethod
    def unpack(self, source: Symbol, count: int) -> list[Symbol]: ...

    @abstractmethod
    def iterable(self, source: Symbol) -> list[Symbol] | DictView:
        """What a loop over data goes through. The owner of a `DictView` is a dict of symbols."""

    @abstractmethod
    def call_method(self, owner: Symbol, name: str, arguments: Arguments, keywords: Keywords) -> Symbol: ...

    @abstractmethod
    def call_library(self, function: Any, arguments: Arguments, keywords: Keywords) -> Symbol:
        """Call anything that is not stepped into."""

    def set_attribute(self, owner: Symbol, name: str, value: Symbol) -> None:
        raise Unsupported("assigns to an attribute", "use a variable or a dict")

    def fail(self, cause: Expression | None = None) -> NoReturn:
        """The path ends in an exception that is not followed to a handler. Working out `cause` raises it."""
        raise Unsupported("raises an exception")

    def admit(self, value: Any, name: str = "") -> Symbol:
        """The symbol for a value from outside. It is kept, since checking a large table takes a while."""
        if id(value) not in self._admitted:
            self._admitted[id(value)] = symbol_for(value, name)
        return self._admitted[id(value)]

    def outside_attribute(self, owner: Any, name: str) -> Symbol:
        """Read an attribute, provided that it exists and that reading it runs none of the user's code."""
        if type(owner) is ModuleType or (type(owner) is type and library.is_known_module(owner.__module__)):
            is_fixed = hasattr(owner, name)
        else:
            found = inspect.getattr_static(owner, name, UNBOUND)
            is_data = found is not UNBOUND and not hasattr(type(found), "__get__")
            is_method = type(getattr(found, "__func__", found)) is FunctionType or is_promised(found)
            is_of_enum = isinstance(owner, Enum | EnumMeta) and type(found).__module__ in ("enum", "types")
            is_fixed = (is_data or is_method or is_of_enum) and type(owner).__getattribute__ in _PLAIN_LOOKUPS
        if not is_fixed or name.startswith("__"):
            raise Unsupported(f"reads {name} from {describe(Outside(owner))}")
        return self.admit(getattr(owner, name), name)

    def dict_of(self, pairs: Iterable[tuple[Symbol, Symbol]]) -> Symbol:
        made = self.new_dict()
        for name, value in pairs:
            self.set_item(made, name, value)
        return made

    def unpack_starred(self, source: Symbol, before: int, after: int) -> list[Symbol]:
        items = self.items_of(source)
        end = len(items) - after
        if end < before or has_rest(items[:before]) or has_rest(items[end:]):
            raise Unsupported("unpacks a list that could be too short")
        return [*items[:before], items[before:end], *items[end:]]

    def yield_value(self, generator: Activation, value: Symbol) -> None:
        self.call_method(generator.yielded, "append", [value], {})

    # Calls

    def call(self, callee: Symbol, /, *arguments: Symbol, **keywords: Symbol) -> Symbol:
        match callee:
            case FunctionSymbol():
                return self._step_into(callee, arguments, keywords)
            case Method(owner, name):
                return self.call_method(owner, name, arguments, keywords)
            case Outside(Intrinsic(model)):
                return model(self, *arguments)
            case Outside(value):
                return self.call_outside(value, arguments, keywords)
        raise Unsupported(f"calls {describe(callee)}")

    def call_unpacking(self, callee: Symbol, arguments: list[Symbol], keywords: Keywords) -> Symbol:
        if has_rest(arguments):
            raise Unsupported("unpacks arguments that are not known in advance")
        return self.call(callee, *arguments, **keywords)

    def call_outside(self, value: Any, arguments: Arguments, keywords: Keywords) -> Symbol:
        if type(value) is FunctionType and self.is_users(value):
            code, given = value.__code__, value.__defaults__ or ()
            defaults = list(map(self.admit, given, code.co_varnames[code.co_argcount - len(given) :]))
            named = {
                name: self.admit(default, name) for name, default in (value.__kwdefaults__ or {}).items()
            }
            function = FunctionSymbol(code, value, list(value.__closure__ or ()), defaults, named)
            return self._step_into(function, arguments, keywords)
        if (
            type(value) is MethodType
            and type(value.__func__) is FunctionType
            and self.is_users(value.__func__)
        ):
            return self.call_outside(value.__func__, (self.admit(value.__self__), *arguments), keywords)
        if type(value) is partial:
            named = {name: self.admit(it, name) for name, it in value.keywords.items()}
            first = [self.admit(it, f"argument {n} of a partial") for n, it in enumerate(value.args, 1)]
            return self.call_outside(value.func, (*first, *arguments), named | keywords)
        if type(value) is pure:
            return self.call_outside(value.__wrapped__, arguments, keywords)
        if type(value) in (operator.itemgetter, operator.attrgetter) and len(arguments) == 1 and not keywords:
            parts = [self._part(value, arguments[0], name) for name in value.__reduce__()[1]]
            return parts[0] if len(parts) == 1 else Tuple(parts)
        return self.call_library(value, arguments, keywords)

    def _part(self, getter: object, owner: Symbol, name: Any) -> Symbol:
        if type(getter) is operator.itemgetter:
            return self.get_item(owner, self.admit(name))
        return reduce(self.get_attribute, name.split("."), owner)

    def is_users(self, function: FunctionType) -> bool:
        """The prelude counts too, and so does a lambda that adapts a function's parameters."""
        module = function.__globals__.get("__name__")
        return (
            prelude.owns(function)
            or function.__name__ == "<lambda>"
            or library.is_users_module(module, self._homes)
        )

    def call_prelude(self, function: Callable[..., Any], *arguments: Symbol) -> Symbol:
        return self.call_outside(function, arguments, {})

    def call_model(self, model: Callable[..., Symbol], arguments: Arguments, keywords: Keywords) -> Symbol:
        """A model does a built-in's work on symbols. It takes the interpreter, then the call's arguments."""
        _bind(_signature(model), (self, *arguments), keywords)
        return model(self, *arguments, **keywords)

    def _step_into(self, function: FunctionSymbol, arguments: Arguments, keywords: Keywords) -> Symbol:
        code = function.code
        if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
            raise Unsupported("calls an async function")
        names: dict[str, Symbol] = dict.fromkeys((*code.co_varnames, *code.co_cellvars), UNBOUND)
        names |= self._parameters(function, arguments, keywords)
        names |= zip(code.co_freevars, function.closure, strict=True)
        if ".0" in names:  # A generator expression takes its iterator at once, whichever side asks for it.
            names[".0"] = self.iterate(names[".0"])
        activation = Activation(function, names)
        return activation if control_flow.is_generator(code) else self.execute(activation)

    def _parameters(
        self, function: FunctionSymbol, arguments: Arguments, keywords: Keywords
    ) -> dict[str, Symbol]:
        code = function.code
        has_others = code.co_kwonlyargcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        if len(arguments) == code.co_argcount and not keywords and not has_others:
            return dict(zip(code.co_varnames, arguments, strict=False))
        cells = tuple(CellType() for _ in code.co_freevars)
        stand_in = FunctionType(code, {}, None, tuple(function.defaults), cells)
        stand_in.__kwdefaults__ = function.keyword_defaults
        bound = _bind(inspect.signature(stand_in), arguments, keywords)
        bound.apply_defaults()
        for name, given in bound.arguments.items():
            if bound.signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL:
                bound.arguments[name] = Tuple(given)
            elif bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                bound.arguments[name] = self.dict_of((Constant(key), it) for key, it in given.items())
        return bound.arguments

    # Iterating

    def iterate(self, source: Symbol) -> Iteration:
        if isinstance(source, Iteration):
            return source
        if isinstance(source, Activation):
            return self._run_generator(source)
        if isinstance(source, Constant) or (
            isinstance(source, Outside) and type(source.value) in (list, tuple)
        ):
            if not hasattr(source.value, "__len__") or len(source.value) > _MOST_ITEMS:
                raise Unsupported(f"loops over {describe(source)}")
            self.spend(len(source.value))
            name = source.name
            return Iteration([self.admit(it, name and f"{name}[{n}]") for n, it in enumerate(source.value)])
        items = self.iterable(source)
        if isinstance(items, DictView):
            return Iteration(items, check=_unchanged(lambda: list(items.owner), "the keys of a dict"))
        return Iteration(items)

    def next_item(self, iteration: Iteration) -> Symbol | None:
        if iteration.check:
            iteration.check()
        self.note_read(iteration.source)
        items = _viewed(iteration.source) if isinstance(iteration.source, DictView) else iteration.source
        if iteration.position >= len(items):
            return None
        iteration.position += 1
        return items[iteration.position - 1]

    def state_of(self, roots: Symbol, earlier: State | None = None) -> State:
        state = State(roots, earlier)
        self.spend(len(state.skeleton) // 2)
        return state

    def note_read(self, items: list[Symbol]) -> None:
        self._lists_read.add(id(items))

    @contextmanager
    def noting_lists_read(self) -> Iterator[set[int]]:
        """A pass is explored on lists as they were before its loop, so it must not read one that grows."""
        outer, self._lists_read = self._lists_read, set()
        try:
            yield self._lists_read
        finally:
            outer |= self._lists_read
            self._lists_read = outer

    def items_of(self, source: Symbol) -> list[Symbol]:
        """What `list(source)` holds."""
        return list(iter(partial(self.next_item, self.iterate(source)), None))

    def fixed_items(self, source: Symbol, count: int | None = None) -> list[Symbol]:
        items = self.items_of(source)
        if has_rest(items):
            raise Unsupported(f"needs to know the length of {describe(source)}")
        if count not in (None, len(items)):
            raise Unsupported(f"unpacks {len(items)} values into {count}")
        return items

    def extend(self, target: list[Symbol], source: Symbol) -> None:
        iteration = self.iterate(source)
        for item in self.items_of(iteration):
            self.call_method(target, "append", [item], {})
        if iteration.check:  # A generator that reads the list would have seen it grow.
            iteration.check()

    def _run_generator(self, generator: Activation) -> Iteration:
        """Run a generator to its end, which is exact if nothing that it can see changes meanwhile."""
        if generator.yielded is not None:
            raise Unsupported("uses a generator twice")
        arguments = [generator.locals[name] for name in generator.function.code.co_varnames]
        seen = [generator.function, *(it.source if isinstance(it, Iteration) else it for it in arguments)]
        check = _unchanged(partial(self.state_of, seen), "what a generator reads")
        generator.yielded = []
        try:
            self.execute(generator)
        except Thrown as thrown:
            self.fail(thrown.cause)
        return Iteration(generator.yielded, check=check)


def evaluate(expression: Expression) -> Constant:
    """Work out a call of constants now."""
    if not isinstance(expression, Call):
        assert isinstance(expression, Constant)
        return expression
    values = [evaluate(argument).value for argument in expression.arguments]
    try:
        return Constant(python_function(expression, [[value] for value in values])(*values))
    except Exception as error:
        raise Unsupported(f"fails at {expression} ({type(error).__name__}: {error})", "correct it") from None


def make_getter(kind: type, interpreter: Semantics, /, *names: Symbol) -> Outside:
    """The model of `itemgetter` and `attrgetter`."""
    if not names or not all(
        text_of(it) or (kind is operator.itemgetter and is_fixed_key(it)) for it in names
    ):
        raise Unsupported(f"makes an {kind.__name__} of a computed name")
    return Outside(kind(*(name.value for name in names)))


def is_hashable_callable(value: Any) -> bool:
    """Whether it is safe to look up in a table: hashing any other object could run the user's code."""
    return type(value) in (type, FunctionType, BuiltinFunctionType, MethodDescriptorType)


def _bind(signature: inspect.Signature, arguments: Arguments, keywords: Keywords) -> inspect.BoundArguments:
    try:
        return signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise Unsupported(f"makes a call with unexpected arguments ({error})") from None


def _viewed(view: DictView) -> list[Symbol]:
    owner: dict[Expression, Symbol] = view.owner
    if view.name == "items":
        return [Tuple(pair) for pair in owner.items()]
    return list(owner if view.name == "keys" else owner.values())


def _unchanged(observe: Callable[[], object], what: str) -> Callable[[], None]:
    before = observe()

    def check() -> None:
        if observe() != before:
            raise Unsupported(f"changes {what} while looping over it")

    return check
