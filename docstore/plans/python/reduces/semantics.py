"""What operators, subscripts and loops do when reduce runs on placeholders.

Nothing is known of the values' types, so most operations only build a term: `a + b` gives the term `a + b`.
Each is also recorded, so that `recognition` can check that reduce does no other work.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, ClassVar, NoReturn

from docstore.plans.folds import DefaultDictOf
from docstore.plans.plan import Call, Compute, Constant, Expression, Variable, call, walk
from docstore.plans.python.bytecode import control_flow
from docstore.plans.python.reduces.terms import (
    FIRST,
    LAST,
    NEXT,
    Container,
    HasFixedEntries,
    Length,
    NotAFold,
    PartPath,
    counts_values,
    is_call,
    length_of,
    on_first,
    place,
    replace,
    root_and_path,
    thaw,
    without_copies,
)
from docstore.plans.python.symbolic.interpreter import Interpreter, LeavesLoop
from docstore.plans.python.symbolic.paths import Tree, is_truth_test
from docstore.plans.python.symbolic.semantics import Restart, evaluate
from docstore.plans.python.symbolic.symbols import (
    NONE,
    Activation,
    DictView,
    Iteration,
    Marker,
    Method,
    Outside,
    Rest,
    Symbol,
    Tuple,
    Unsupported,
    describe,
    has_rest,
    is_fixed_key,
    outlives_the_call,
)

_KEY = Marker("its key")
_ANSWER = "the answer so far"
_MOST_NODES = 1000
_LATER_POSITION_AGAINST_ZERO = {"==": False, "!=": True, ">": True}


class ReduceSemantics(Interpreter):
    phase = "reduce"
    advice = "keep only the folding in reduce, and move other work to map or finalize"
    methods: ClassVar[Mapping[str, Callable[..., Symbol]]]
    """The model of each method that reduce may call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, {})
        self.loops: dict[Expression, Call] = {}  # The `loop` term of each carried variable.
        self.uses_attributes = False
        # The parts of the first value that reduce changes, with the names of the entries that it sets.
        self._changed_parts: dict[PartPath, list[Expression]] = {}
        self._open_loops: list[Variable | None] = []  # The item of each. A loop over the values has none.
        self._variable_count = 0
        self._changed_in_place: frozenset[Expression] = frozenset()
        self._early_answer: Constant | None = None  # What a loop returns, if one does.

    def run(self) -> Tree:
        """Run `reduce(key, [FIRST, *later values])` along every path.

        The tree's result is the term for what reduce returns, and its steps are all the operations that it
        does.
        """

        def once() -> Expression:
            self._variable_count, self._changed_in_place, self._open_loops = 0, frozenset(), []
            return self.freeze(self.call(self.admit(self.function), _KEY, [self._first(()), Rest(NEXT)]))

        return self.trace(once)

    def _first(self, path: PartPath) -> Symbol:
        """The symbol for a part of the first value: a `Container` if reduce changes it, and else a term."""
        if path not in self._changed_parts:
            return place(FIRST, path)
        entries = {name: self._first((*path, name)) for name in self._changed_parts[path]}
        return Container(None, place(FIRST, path), entries)

    def make_changeable(self, term: Symbol, *entries: Expression) -> NoReturn:
        """Start the run again, with this part of the first value as a `Container` that has these entries.

        In `total = values[0]; total["n"] += 1`, the change shows only after `total` was given a term, which
        cannot change. Reduce may not change any other value.
        """
        root, path = root_and_path(term)
        if root != FIRST or not all(map(is_fixed_key, path)):
            raise _changes(root)
        wanted = [*((path[:depth], name) for depth, name in enumerate(path)), *((path, it) for it in entries)]
        added = [(part, name) for part, name in wanted if name not in self._changed_parts.get(part, ())]
        if not added and path in self._changed_parts:
            raise NotAFold
        self._changed_parts.setdefault(path, [])
        for part, name in added:
            self._changed_parts.setdefault(part, []).append(name)
        raise Restart

    def execute(self, activation: Activation) -> Symbol:
        """Run a function's body. If a loop in reduce returns early, the result is the flag of `run_pass`."""
        if control_flow.has_try(activation.function.code):
            raise Unsupported("has a try statement", "clean the values in map")
        if self.activations or self._early_answer is None:
            return super().execute(activation)
        activation.locals[_ANSWER] = other_answer = Constant(not self._early_answer.value)
        if super().execute(activation) != other_answer:
            raise LeavesLoop(NONE)
        return activation.locals[_ANSWER]

    # Terms

    def new_variable(self, role: str) -> Variable:
        self._variable_count += 1
        return Variable(f"{role} {self._variable_count}")

    def freeze(self, symbol: Symbol) -> Expression:
        """The term for what the symbol holds now. Later changes to a container do not reach it."""
        match symbol:
            case list():
                self.note_read(symbol)
                return Call("()" if isinstance(symbol, Tuple) else "[]", tuple(map(self.freeze, symbol)))
            case Rest(element, Variable() as item, source) if source:
                return call("each", source, item, element)
            case Rest(element):
                return call("later", element)
            case Container(_, contents, entries):
                frozen = {name: self.freeze(entry) for name, entry in entries.items()}
                if all(
                    entry == call("item", without_copies(contents), name) for name, entry in frozen.items()
                ):
                    return contents
                return call("patch", contents, *(part for entry in frozen.items() for part in entry))
            case Length():
                raise counts_values()
        if not isinstance(symbol, Expression):
            raise Unsupported(f"uses {describe(symbol)}" + ("" if symbol is _KEY else " as a value"))
        return symbol

    def apply(self, function: Any, /, *arguments: Symbol) -> Expression:
        """The term for an operation. One on constants alone is worked out now."""
        term = Call(function, tuple(map(self.freeze, arguments)))
        if all(isinstance(argument, Constant) for argument in term.arguments):
            return evaluate(term)
        if next(islice(walk(term), _MOST_NODES, None), None):
            raise Unsupported("builds too large an expression")
        return term if is_truth_test(term) else self._note(term)

    def combine(self, function: str, left: Expression, right: Symbol) -> Expression:
        """Like `apply`, for a call such as "union" that exists only in terms and cannot be worked out."""
        return self._note(call(function, left, self.freeze(right)))

    def _note(self, operation: Call) -> Call:
        """Record that reduce does this operation."""
        # The left side of `+=` may have been a list, which then changed under every name that it has.
        if not self._changed_in_place.isdisjoint(operation.arguments):
            raise NotAFold
        self.record(Compute(operation))
        return operation

    # Operators

    def is_true(self, value: Symbol) -> bool:
        return self.decide(self._truth(value))

    def binary(self, operation: Any, left: Symbol, right: Symbol) -> Symbol:
        if operation == "is":
            return self._is(*((right, left) if left == NONE else (left, right)))
        if operation == "in" and isinstance(right, Container) and self._is_entry_name(right, left):
            if left in right.entries or right.started_empty:
                return Constant(left in right.entries)
            return self.apply("in", left, without_copies(right.contents))
        if left == Length(1).index() and right == Constant(0) and operation in _LATER_POSITION_AGAINST_ZERO:
            return Constant(_LATER_POSITION_AGAINST_ZERO[operation])
        if operation == "+" and isinstance(left, list) and type(right) is type(left):
            return type(left)(self.items_of(left) + self.items_of(right))
        result = self.apply(operation, left, right)
        is_container = isinstance(left, Container) and left.kind and operation in ("+", "|")
        return Container(left.kind, result) if is_container else result

    def _is(self, value: Symbol, other: Symbol) -> Expression:
        if isinstance(value, Outside) and isinstance(other, Outside):
            return Constant(value.value is other.value)
        if other != NONE:
            raise Unsupported("uses `is` with something other than None")
        return self.apply("is", value, NONE) if isinstance(value, Expression) else Constant(False)

    def in_place(self, operation: str, left: Symbol, right: Symbol) -> Symbol:
        """`left += right`, or another such operator. It changes a container, and rebinds anything else."""
        if type(left) is list and operation == "+":
            self.extend(left, right)
            return left
        if isinstance(left, Container):
            if left.entries or left.kind not in (None, set, list, Counter) or operation not in ("+", "|"):
                raise NotAFold
            left.contents = self.combine(operation, left.contents, right)
            return left
        if isinstance(left, Constant) and isinstance(left.value, list | dict | set):
            raise _changes(left)
        if isinstance(left, Constant | Tuple) or operation not in ("+", "|"):
            return self.binary(operation, left, right)
        result = self.apply(operation, left, right)
        self._changed_in_place |= {self.freeze(left)}
        return result

    # Attributes and items

    def get_attribute(self, owner: Symbol, name: str) -> Symbol:
        if self._is_field(owner, name):
            return self.get_item(owner, Constant(name))
        return self.get_method(owner, name)

    def set_attribute(self, owner: Symbol, name: str, value: Symbol) -> None:
        if not self._is_field(owner, name):
            super().set_attribute(owner, name, value)
        self.set_item(owner, Constant(name), value)

    def _is_field(self, owner: Symbol, name: str) -> bool:
        """Whether `owner.name` means `owner["name"]`. It does for a value, but not for reduce's own dict."""
        is_value = isinstance(owner, Variable | Call) or (
            isinstance(owner, Container) and not is_call(owner.contents, "new", "as")
        )
        is_field = is_value and not (hasattr(dict, name) or name in self.methods or name.startswith("__"))
        self.uses_attributes |= is_field
        return is_field

    def get_method(self, owner: Symbol, name: str) -> Symbol:
        if isinstance(owner, Outside):
            return self.outside_attribute(owner.value, name)
        if name not in self.methods:
            raise Unsupported(f"uses {describe(owner)}" if owner is _KEY else f"uses the attribute {name}")
        return Method(owner, name)

    def _is_entry_name(self, owner: Container, name: Symbol) -> bool:
        """Whether `owner[name]` can be tracked as an entry of its own.

        Constant names are plainly the same or different. A loop's item could equal any other name, so it must
        be the only one in use.
        """
        if owner.kind is set:
            return False
        if is_fixed_key(name):
            return all(map(is_fixed_key, owner.entries))
        if self.is_loop_item(name) and any(map(is_fixed_key, owner.entries)):
            raise HasFixedEntries(owner)
        return self.is_loop_item(name) and all(other == name for other in owner.entries)

    def is_loop_item(self, symbol: Symbol) -> bool:
        """Whether it is the item of an inner loop that is running, such as `name` in `for name in value`."""
        return isinstance(symbol, Variable) and symbol in self._open_loops

    def get_item(self, owner: Symbol, index: Symbol) -> Symbol:
        if isinstance(owner, list):
            return self._list_item(owner, index)
        if isinstance(owner, Container):
            return self.entry(owner, index, None)
        return self.apply("item", owner, index)

    def entry(self, owner: Container, name: Symbol, default: Symbol | None) -> Symbol:
        """`owner[name]`, or with a `default`, `owner.get(name, default)`."""
        if not self._is_entry_name(owner, name):
            raise NotAFold
        if name in owner.entries:
            return owner.entries[name]
        if default is None and isinstance(owner.kind, DefaultDictOf):
            return self.set_default(owner, name, self.call_library(owner.kind.factory, [], {}))
        if default is None and owner.kind is Counter:
            default = Constant(0)
        if owner.started_empty:
            if default is None:
                raise Unsupported(f"reads the entry {name}, which is not there", "correct it")
            return default
        return self.item_or_default(without_copies(owner.contents), name, default)

    def item_or_default(self, owner: Expression, name: Expression, default: Symbol | None) -> Expression:
        """The term for `owner[name]`, or with a `default`, for `owner.get(name, default)`."""
        item = self.apply("item", owner, name)
        if default is None:
            return item
        frozen = self.freeze(default)
        is_shared = isinstance(default, list | Container) and self.state().shares_objects_with(default)
        is_empty = is_call(frozen, "new") or frozen == call("[]")
        if is_shared or not (is_empty or _is_immutable_constant(frozen) or root_and_path(frozen)[0] == NEXT):
            raise NotAFold
        # The check of a fold's values makes sure that each named field is there.
        return item if is_fixed_key(name) else call("default", item, frozen)

    def set_default(self, owner: Container, name: Symbol, default: Symbol) -> Symbol:
        """`owner.setdefault(name, default)`."""
        entry = self.entry(owner, name, default)
        if name not in owner.entries:
            if isinstance(default, list | Container) and not (owner.started_empty and is_fixed_key(name)):
                entry = Container(getattr(default, "kind", list), self.freeze(entry))
            self.set_item(owner, name, entry)
        return entry

    def _list_item(self, items: list[Symbol], index: Symbol) -> Symbol:
        """`items[index]`, where that is sure to be there: `values[0]`, `values[1:]` or `values[-1]`."""
        self.note_read(items)
        known = next((n for n, item in enumerate(items) if isinstance(item, Rest)), len(items))
        length = length_of(items)
        if length and index == length.index():
            return items[-1].element
        position = index.value if isinstance(index, Constant) else None
        if isinstance(position, slice) and _is_known_slice(position, known, len(items)):
            return type(items)(items[position])
        if type(position) is int and (0 <= position < known or -known <= position < 0 == len(items) - known):
            return items[position]
        if position == -1 and length and known and on_first(last := items[-1].element) == items[-2]:
            return replace(last, {NEXT: LAST})
        raise Unsupported("picks from its values by position")

    def set_item(self, owner: Symbol, index: Symbol, value: Symbol) -> None:
        if type(owner) is list and not has_rest(owner) and is_fixed_key(index):
            self._list_item(owner, index)
            owner[index.value] = value
            return
        if not isinstance(owner, Container):
            self.make_changeable(owner)
        if not self._is_entry_name(owner, index):
            raise NotAFold
        original = without_copies(owner.contents)
        if is_fixed_key(index) and index not in owner.entries and root_and_path(original)[0] == FIRST:
            # A loop can carry only the entries that are there when it starts.
            self.make_changeable(original, index)
        owner.entries[index] = value

    # Containers and calls

    def new_dict(self) -> Container:
        return Container.empty(dict)

    def new_set(self, items: list[Symbol]) -> Symbol:
        return self.call_library(set, [items], {})

    def unpack(self, source: Symbol, count: int) -> list[Symbol]:
        """The items that `a, b = source` gives. A value's length is checked later, by the fold."""
        positions = list(map(Constant, range(count)))
        if isinstance(source, Container | Variable | Call):
            whole = self.freeze(source)
            self.apply("unpack", whole, Constant(count))
            entries = source.entries if isinstance(source, Container) else {}
            return [entries.get(position, call("item", whole, position)) for position in positions]
        match items := self.items_of(source):
            case [Rest(element, Variable() as item, Call("positions of", (first, *_)))]:
                self.apply("unpack", first, Constant(count))
                return [thaw(replace(element, {item: position})) for position in positions]
        return self.fixed_items(items, count)

    def iterable(self, source: Symbol) -> list[Symbol] | DictView:
        """What a loop over `source` meets: its known items, or one `Rest` for the items of a value."""
        if isinstance(source, list):
            return source
        owner, name = (source.owner, source.name) if isinstance(source, DictView) else (source, "keys")
        if isinstance(owner, Container) and owner.started_empty and all(map(is_fixed_key, owner.entries)):
            return DictView(owner.entries, name)
        term, item = self.freeze(owner), self.new_variable("item")
        entry = call("item", without_copies(term), item)
        element = item if name == "keys" else entry if name == "values" else call("()", item, entry)
        return [
            Rest(element, item, self.apply("keys of" if isinstance(source, DictView) else "items of", term))
        ]

    # Loops

    def summarises(self, iteration: Iteration, item: Symbol) -> bool:
        return has_rest(iteration.source)

    def run_pass(self, item: Symbol) -> None:
        """Run the loop's body once. `return True` or `return False` sets a flag, and the loop goes on.

        So `for value in values: if value: return True` gives the same term as `any(values)`.
        """
        activation = self.activations[-1]
        head, stack, variables = activation.position, list(activation.stack), dict(activation.locals)
        try:
            super().run_pass(item)
        except LeavesLoop as leaving:
            if len(self.activations) > 1 or leaving.result not in (Constant(True), Constant(False)):
                raise
            if self._early_answer is None:
                self._early_answer = leaving.result
                raise Restart from None
            if leaving.result != self._early_answer:
                raise
            activation.position, activation.stack[:] = head, stack
            activation.locals |= variables | {_ANSWER: leaving.result}

    def explore_pass(self, one_pass: Callable[[], Any]) -> Tree:
        """Follow every path through a pass. All get the same placeholders, so that their terms compare."""
        count, changed = self._variable_count, self._changed_in_place
        most = count

        def from_the_start() -> Any:
            nonlocal most
            self._variable_count, self._changed_in_place = count, changed
            result = one_pass()
            most = max(most, self._variable_count)
            return result

        tree = self.explore(from_the_start)
        self._variable_count, self._changed_in_place = most, changed
        return tree

    def adopt_steps(self, tree: Tree) -> None:
        """Record the operations of every path through a pass as reduce's own."""
        for node in tree.nodes():
            for step in node.steps:
                self.record(step)


def _changes(symbol: Symbol) -> Unsupported:
    if isinstance(symbol, Constant):
        return outlives_the_call(symbol)
    return Unsupported("changes a value other than the first", "add to a new container")


def _is_immutable_constant(term: Expression) -> bool:
    return isinstance(term, Constant) and not isinstance(term.value, list | dict | set)


def _is_known_slice(part: slice, known: int, length: int) -> bool:
    """Whether a slice can be cut from `length` symbols, of which the first `known` are single items."""
    ends = (part.start or 0, known if part.stop is None else part.stop)
    if (
        not all(end is None or type(end) is int for end in (part.start, part.stop, part.step))
        or part.step == 0
    ):
        return False
    return known == length or (part.step is None and all(end in range(known + 1) for end in ends))
