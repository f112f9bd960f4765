"""What each JavaScript operation means in a map function.

Python's map interpreter steps through the translated function, and calls a method of `MapMeaning` for each
`js.name(...)` in it. The method adds to the plan. For `this.page.trim()`, `get` gives the field `page`, and
`method` adds a call of `trim` in V8.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from docstore.javascript import ScriptContext
from docstore.javascript.syntax import code_in
from docstore.javascript.values import Pattern
from docstore.plans.javascript import calls, dates, operations
from docstore.plans.javascript.operations import INHERITED_NAMES, Operation, Reader, is_index
from docstore.plans.javascript.translation.meaning import UNDEFINED, Meaning, Spread, whole_number
from docstore.plans.plan import (
    WHOLE_DOCUMENT,
    Call,
    Constant,
    Expression,
    Field,
    Variable,
    call,
)
from docstore.plans.python.maps.containers import Changeable, OwnDict
from docstore.plans.python.maps.interpreter import MapInterpreter
from docstore.plans.python.symbolic.paths import TooMuchEffort
from docstore.plans.python.symbolic.semantics import Restart
from docstore.plans.python.symbolic.state import State
from docstore.plans.python.symbolic.symbols import (
    NONE,
    Compound,
    FunctionSymbol,
    Rest,
    Symbol,
    Tuple,
    Unsupported,
    has_rest,
    text_of,
)

_ITEM = Variable("item")
_WHOLE = Field(WHOLE_DOCUMENT, "any")
_DEEPEST_LITERAL = 40  # With a stored value inside, it stays within the depth that V8 would write.
_WITH_CALLBACK_IN_V8 = ("replace", "replaceAll", "sort", "toSorted")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "===", "in", "instanceof")
# Columns cannot hold what these make, or follow what they change.
_LEFT_TO_V8 = calls.ITERATES | calls.CHANGES_ARGUMENT | {"Array", "Map", "Set", "Object", "Object.create"}
# A value that is not a document can have these, so they are not read as part of a field's path.
_PROPERTIES = ("length", "str", "floatApprox", "top", "bottom", "t", "i", "type", "len", "source")


class Setting(NamedTuple):
    """What lowering needs to know of the job, besides its code."""

    kind: Literal["map", "where"]
    scope: Mapping[str, Any]
    context: ScriptContext
    reader: Reader = "JavaScript"  # The language of reduce, which gets the emitted values.


@dataclass(eq=False)
class _Document(Compound):
    """`this`. `changed` has the fields that map assigns to or changes in place."""

    changed: dict[str, Symbol]


class MapMeaning(Meaning):
    """The methods of `js` in a map.

    It starts with the cheapest assumptions: that no value is changed in place, and that every helper can be
    translated. When one proves wrong, as at `day.setHours(0)`, it records that and raises `Restart`, and the
    interpreter reads the function again."""

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self._setting, self._context, self._is_filter = setting, setting.context, setting.kind == "where"
        self._changed_in_place: set[Expression] = set()
        self._captured: dict[int, Symbol] = {}  # By id, the containers that may no longer be changed.
        self._reads_whole_document = False  # Otherwise a loop over `this` needs only its names.
        # For each helper that V8 could run alone: its text, and whether it changes objects.
        self._texts: dict[Any, tuple[str, bool]] = {}
        self._left_to_v8: set[Any] = set()
        self._this = _Document({})

    def begin(self, run: MapInterpreter, arguments: list[Symbol]) -> Symbol:
        arguments.clear()  # Map gets the document only as `this`.
        fields = [it for it in self._changed_in_place if isinstance(it, Field) and len(it.path) == 1]
        self._this = _Document({it.path[0]: Changeable(it) for it in sorted(fields, key=str)})
        return self._this

    def finish(self, run: MapInterpreter, result: Symbol) -> Symbol:
        return run.emit(self.truthy(run, result), NONE) if self._is_filter else NONE

    def with_text(
        self, run: MapInterpreter, function: FunctionSymbol, text: Constant, changes: Constant
    ) -> Symbol:
        self._texts[function.code] = text.value, changes.value
        return function

    def unsupported(self, run: MapInterpreter) -> Symbol:
        raise Unsupported("has a helper that cannot be translated")

    def invoke(self, run: Any, function: Symbol, arguments: list[Symbol]) -> Symbol:
        """Call a helper: inline it if it can be translated. Otherwise V8 runs it, if self-contained."""
        code = function.code if isinstance(function, FunctionSymbol) else None
        if code and code in self._left_to_v8:
            given = arguments[: code.co_argcount]
            if any(Pattern.__name__ in repr(self._expression(run, it)) for it in given):
                raise Unsupported("hands a helper a regular expression, which could keep its lastIndex")
            return self._in_v8(run, "helper", self._texts[code][0], *given)
        try:
            return super().invoke(run, function, arguments)
        except Unsupported as why:
            if code not in self._texts or isinstance(why, TooMuchEffort):
                raise
        self._left_to_v8.add(code)
        raise Restart

    def given(self, run: MapInterpreter, name: Constant) -> Symbol:
        if self._is_filter and name.value == "obj":
            return self._this
        value = self._setting.scope[name.value]
        if any(code_in(value)):
            raise Unsupported(f"uses {name.value}, which holds code")
        return Constant(value, name.value if isinstance(value, dict | list) else "")

    def pattern(self, run: MapInterpreter, source: Constant, flags: Constant) -> Symbol:
        if "y" in flags.value or "\0" in source.value:
            raise Unsupported("has an unusual regular expression")
        return Constant(Pattern(source.value, flags.value))

    # Calls that go into the plan

    def _plain(self, symbol: Symbol) -> Symbol:
        """Return the symbol, unless it is `this` or `...list`, which a plan cannot hold as a value."""
        if isinstance(symbol, Spread | _Document):
            raise Unsupported("uses all of this, or spreads arguments")
        return symbol

    def _expression(self, run: MapInterpreter, symbol: Symbol) -> Expression:
        """An expression for the value that the symbol has now."""
        frozen = run.freeze(self._plain(symbol))
        if isinstance(symbol, list | OwnDict) and _nesting(frozen) > _DEEPEST_LITERAL:
            raise Unsupported("nests its objects deeply")
        return (
            run.compute(frozen) if isinstance(symbol, list | OwnDict) and isinstance(frozen, Call) else frozen
        )

    def _apply(self, run: MapInterpreter, function: Any, *arguments: Symbol) -> Expression:
        return run.compute(call(function, *(self._expression(run, it) for it in arguments)))

    def _in_v8(self, run: MapInterpreter, kind: Any, name: str, *arguments: Symbol) -> Symbol:
        """Add an `Operation` to the plan, and give its result."""
        spelt = f".{name}" if kind in ("method", "after") else name
        if spelt in _LEFT_TO_V8:
            raise Unsupported(f"calls {name}")
        if spelt not in calls.INSPECTS and (kind != "operator" or name == "member"):
            may_be_result = name == "valueOf" or kind == "helper" or not arguments
            self._note_captured(arguments, but=None if may_be_result else arguments[0])
        operation, arguments = self._operation(kind, name, arguments)
        if arguments and kind != "after" and (unit := dates.unit_read(arguments[0], name, arguments[1:])):
            arguments = (dates.of_rounded_date(arguments[0], unit), *arguments[1:])
        result = self._apply(run, operation, *arguments)
        is_new = spelt in calls.INSPECTS | calls.BUILDS and kind != "after"
        return Changeable(result) if is_new and result in self._changed_in_place else result

    def _operation(
        self, kind: Any, name: str, arguments: tuple[Symbol, ...]
    ) -> tuple[Operation, tuple[Symbol, ...]]:
        """The call, and its arguments. The callback of `replace` or `sort` becomes part of the call."""
        last = arguments[-1] if arguments else None
        if not isinstance(last, FunctionSymbol):
            return Operation(kind, (name,), self._context), arguments
        text, changes = self._texts.get(last.code, ("", True))
        if not text or name not in _WITH_CALLBACK_IN_V8 or (changes and "sort" in name.lower()):
            raise Unsupported(f"gives a function to {name}")
        return Operation(kind, (name, text), self._context), arguments[:-1]

    def _note_captured(self, arguments: tuple[Symbol, ...], but: Symbol) -> None:
        """Forbid later changes to the objects in `arguments`, except for `but`.

        The result of `list.concat([o])` holds `o` itself, but the plan holds a copy, which would miss a later
        `o.n = 1`."""
        self._captured |= {key: it for key, it in State(list(arguments)).objects.items() if it is not but}

    def _check_can_change(self, owner: Symbol) -> None:
        """Make sure that the plan can follow a change to `owner`. An expression needs a restart first."""
        if isinstance(owner, Expression) and owner not in self._changed_in_place:
            self._changed_in_place.add(owner)
            raise Restart
        if not isinstance(owner, list | OwnDict | Changeable) or id(owner) in self._captured:
            raise Unsupported("changes an object that something else may hold")

    # Operators

    def truthy(self, run: MapInterpreter, value: Symbol) -> Expression:
        if isinstance(value, list | OwnDict | _Document):
            return Constant(True)
        if isinstance(value, Call) and _gives_boolean(value.function):
            return value
        return self._apply(run, operations.truthy, value)

    def negate(self, run: MapInterpreter, value: Symbol) -> Symbol:
        return run.compute(call("not", self.truthy(run, value)))

    def or_else(self, run: MapInterpreter, value: Symbol, default: Symbol) -> Symbol:
        if isinstance(value, Expression) and isinstance(default, Constant):
            return self._apply(run, operations.or_else, value, default)
        return value if run.decide(self.truthy(run, value)) else default

    def operator(self, run: MapInterpreter, sign: Constant, *operands: Symbol) -> Symbol:
        name, first, last = sign.value, operands[0], operands[-1]
        if name == "in" and isinstance(last, _Document):
            return self._has_field(run, last, first)
        if name == "==" and (NONE in operands or UNDEFINED in operands):
            return self._apply(run, operations.is_null, last if first in (NONE, UNDEFINED) else first)
        if name == "positive" and _is_carried(run, first):
            return call(operations.addend, first)
        if name == "+":
            total = (
                first.arguments[0]
                if isinstance(first, Call) and first.function is operations.addend
                else first
            )
            if _is_carried(run, total):  # The interpreter follows a sum over a loop, if it is Python's.
                return self._apply(run, "+", total, self._apply(run, operations.addend, last))
        return self._in_v8(run, "operator", name, *operands)

    def _has_field(self, run: MapInterpreter, this: _Document, name: Symbol) -> Symbol:
        if self._entry_named(run, this, name):
            return Constant(True)
        field = self.get(run, this, name)
        if not isinstance(field, Field) or this.changed:
            raise Unsupported("asks for a field that it has changed")
        return run.compute(call("exists", field))

    # Objects and arrays

    def array(self, run: MapInterpreter, *items: Symbol) -> Symbol:
        made: list[Symbol] = []
        for item in items:
            made += (
                run.items_of(self.items(run, item.source))
                if isinstance(item, Spread)
                else [self._plain(item)]
            )
        return made

    def object(self, run: MapInterpreter, *parts: Symbol) -> Symbol:
        made = OwnDict()
        for name, value in zip(parts[::2], parts[1::2], strict=True):
            self.put(run, made, name, value)
        return made

    def get(self, run: MapInterpreter, owner: Symbol, name: Symbol) -> Symbol:
        text, position = text_of(name), whole_number(name)
        if text in INHERITED_NAMES or "\0" in (text or ""):
            raise Unsupported(f"reads {text}")
        if entry := self._entry_named(run, owner, name):
            self._note_captured((owner,), but=owner)
            return call("item", entry, Constant(1))
        if isinstance(owner, _Document):
            if text is None:
                raise Unsupported("reads a field whose name is computed")
            return owner.changed[text] if text in owner.changed else Field((text,), "any")
        if isinstance(owner, Field) and text and text not in _PROPERTIES and not is_index(text):
            return run.compute(Field((*owner.path, text), "member"))
        if text is not None and (entries := run.known_entries(owner)) is not None:
            return entries.get(name, UNDEFINED)
        if isinstance(owner, list) and not has_rest(owner) and (text == "length" or position is not None):
            items = run.items_of(owner)
            return (
                Constant(float(len(items)))
                if position is None
                else dict(enumerate(items)).get(position, UNDEFINED)
            )
        return self._in_v8(run, "operator", "member", owner, name)

    def put(self, run: MapInterpreter, owner: Symbol, name: Symbol, value: Symbol) -> Symbol:
        text, position = text_of(name), whole_number(name)
        if isinstance(owner, _Document) and text is not None:
            owner.changed[text] = self._plain(value)
            return value
        self._check_can_change(owner)
        if (
            isinstance(owner, list)
            and position is not None
            and 0 <= position < len(owner)
            and not has_rest(owner)
        ):
            run.set_item(owner, Constant(position), self._plain(value))
        elif isinstance(owner, OwnDict):
            self._set_field(run, owner, name, value)
        else:
            raise Unsupported("assigns to a member of something other than its own object")
        return value

    def _set_field(self, run: MapInterpreter, owner: OwnDict, name: Symbol, value: Symbol) -> None:
        """`owner[name] = value`, keeping JavaScript's order of fields, where names such as "2010" come first.

        Constant names are sorted here. A computed name that is a number declines when the plan runs, unless
        it is the object's first field."""
        is_fixed = isinstance(name, Constant) and not owner.later_pairs
        is_first = not (owner.entries or owner.later_pairs or run.open_loops)
        name = self._apply(run, operations.field_name, name, Constant(is_fixed or is_first))
        if isinstance(value, Changeable) and isinstance(value.value, Field):
            value.value = self._apply(run, operations.as_field, value)
        is_number = isinstance(value, Expression) and text_of(value) is None
        run.set_item(
            owner, name, self._apply(run, operations.as_field, value) if is_number else self._plain(value)
        )
        if is_fixed and is_index(text_of(name) or ""):
            names = sorted(owner.entries, key=lambda it: operations.listing_order(text_of(it) or ""))
            owner.entries = {name: owner.entries[name] for name in names}

    # Loops

    def length(self, run: MapInterpreter, array: Symbol) -> Symbol:
        if not isinstance(array, list):
            self._apply(run, operations.array, array)
        return self.get(run, array, Constant("length"))

    def items(self, run: MapInterpreter, array: Symbol) -> Symbol:
        self._captured[id(array)] = array  # A loop in JavaScript would see a change to it.
        if isinstance(array, list) and not has_rest(array):
            return array
        self._note_captured((array,), but=array)
        return self._each(self._apply(run, operations.array, array))

    def names(self, run: MapInterpreter, owner: Symbol) -> Symbol:
        if (entries := run.known_entries(owner)) is not None:
            return Tuple(entries)
        if not isinstance(owner, _Document):
            self._captured[id(owner)] = owner
            return self._each_name(self._apply(run, operations.entries, owner))
        names = self._names_of_fields(run, owner)
        if self._reads_whole_document:
            return self._each_name(self._apply(run, operations.entries, _WHOLE))
        return self._each(names)

    def _names_of_fields(self, run: MapInterpreter, this: _Document) -> Expression:
        if this.changed:
            raise Unsupported("lists fields that it has changed")
        return self._apply(run, operations.listed_names, Field((), "any"))

    def count(self, run: MapInterpreter, start: Symbol, stop: Symbol, is_backwards: Constant) -> Symbol:
        match stop:
            case Call(Operation("operator", ("member",)), (array, Constant("length"))) if start == Constant(
                0.0
            ):
                source, each = self._apply(run, operations.indexed, array), self._each_name
            case _:
                source, each = self._apply(run, operations.numbers_between, start, stop), self._each
        return each(self._apply(run, operations.backwards, source) if is_backwards.value else source)

    def _each(self, source: Expression) -> Symbol:
        """What a loop over the items of a list iterates."""
        return Tuple(
            map(Constant, source.value) if isinstance(source, Constant) else [Rest(_ITEM, _ITEM, source)]
        )

    def _each_name(self, source: Expression) -> Symbol:
        """What a loop over names or indexes iterates.

        `source` gives (name, value) pairs, so that `owner[name]` in the loop's body needs no lookup."""
        if isinstance(source, Constant):
            return Tuple(Constant(name) for name, _ in source.value)
        return Tuple([Rest(call("item", _ITEM, Constant(0)), _ITEM, source)])

    def _entry_named(self, run: MapInterpreter, owner: Symbol, name: Symbol) -> Expression | None:
        """The current (name, value) pair, if `name` is the variable of an enclosing loop over `owner`."""
        if isinstance(owner, _Document) and isinstance(name, Variable) and not self._reads_whole_document:
            self._reads_whole_document = True
            raise Restart
        match name:
            case Call("item", (Variable() as pair, Constant(0))):
                source = run.open_loops.get(pair)
                if isinstance(source, Call) and source.function is operations.backwards:
                    source = source.arguments[0]
                whole = _WHOLE if isinstance(owner, _Document) and not owner.changed else run.freeze(owner)
                return (
                    pair
                    if source in (call(operations.entries, whole), call(operations.indexed, whole))
                    else None
                )
        return None

    # Calls

    def function(self, run: MapInterpreter, name: Constant, arguments: list[Symbol]) -> Symbol:
        if name.value == "RegExp":
            return self.new(run, name, arguments)
        if name.value == "Object.keys" and [type(it) for it in arguments] == [_Document]:
            return self._names_of_fields(run, arguments[0])
        if name.value != "emit":
            return self._in_v8(run, "function", name.value, *arguments)
        if len(arguments) != 2 or self._is_filter:
            run.fail()
        key = self._apply(run, operations.emitted_key, arguments[0])
        run.emit(key, self._apply(run, operations.emitted, arguments[1], Constant(self._setting.reader)))
        return UNDEFINED

    def new(self, run: MapInterpreter, name: Constant, arguments: list[Symbol]) -> Symbol:
        if name.value in ("Array", "Object") and not arguments:
            return [] if name.value == "Array" else OwnDict()
        if name.value != "RegExp":
            return self._in_v8(run, "new", name.value, *arguments)
        if len(arguments) not in (1, 2) or not all(text_of(it) is not None for it in arguments):
            raise Unsupported("computes a regular expression")
        made = self.pattern(run, *[*arguments, Constant("")][:2])
        self._in_v8(run, "operator", "member", made, Constant("flags"))  # It fails here if it is not valid.
        return made

    def method(self, run: MapInterpreter, owner: Symbol, method: Constant, arguments: list[Symbol]) -> Symbol:
        name = method.value
        if (
            name not in _WITH_CALLBACK_IN_V8
            and (result := self._with_callback(run, owner, name, arguments)) is not None
        ):
            return result
        if f".{name}" in calls.CHANGES_RECEIVER:
            return self._change(run, owner, name, arguments)
        if name == "hasOwnProperty" and len(arguments) == 1:
            if isinstance(owner, _Document):
                return self._has_field(run, owner, arguments[0])
            if self._entry_named(run, owner, arguments[0]):
                return Constant(True)
        if isinstance(owner, Constant) and type(owner.value) is Pattern and "g" in owner.value.flags:
            raise Unsupported("uses a regular expression's lastIndex")
        if name in dates.DAY_READERS:
            owner = run.compute(dates.rounded(self._expression(run, owner)))
        elif name in ("toISOString", "toJSON", "split"):
            given = [self._expression(run, it) for it in (owner, *arguments)]
            if dates.is_iso_text(text := call(Operation("method", (name,), self._context), *given)):
                run.compute(dates.of_rounded_date(text))  # It fails where the whole text would.
                return text  # The plan works it out only if all of it is used.
        return self._in_v8(run, "method", name, owner, *arguments)

    def _change(self, run: MapInterpreter, owner: Symbol, name: str, arguments: list[Symbol]) -> Symbol:
        """Call a method that changes its receiver, such as `push`. Its result is computed only if used."""
        self._check_can_change(owner)
        if isinstance(owner, list) and name == "push":
            owner += self.array(run, *arguments)
            return call(
                Operation("operator", ("member",), self._context), run.freeze(list(owner)), Constant("length")
            )
        given = [
            self._expression(run, it) for it in (owner, *arguments) if not isinstance(it, FunctionSymbol)
        ]
        after = self._in_v8(run, "after", name, owner, *arguments)
        if isinstance(owner, Changeable):
            owner.value = after
        elif isinstance(owner, list):
            owner[:] = self._each(after)
        return (
            owner
            if name in ("sort", "reverse", "fill")
            else call(Operation("method", (name,), self._context), *given)
        )


def _is_carried(run: MapInterpreter, symbol: Symbol) -> bool:
    """Whether it is a value from a loop's previous pass, as `total` is in `total += item`."""
    return isinstance(symbol, Variable) and symbol not in run.open_loops


def _nesting(literal: Expression) -> int:
    is_container = isinstance(literal, Call) and literal.function in ("{}", "{:}", "[]")
    return 1 + max(map(_nesting, literal.arguments), default=0) if is_container else 0  # type: ignore[union-attr]


def _gives_boolean(function: Any) -> bool:
    if isinstance(function, Operation):
        return function.kind == "operator" and function.names[0] in _COMPARISONS
    return function in ("not", "exists", operations.truthy, operations.is_null)
