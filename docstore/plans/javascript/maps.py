"""A map function or a `$where` as a plan: what each JavaScript operation means to Python's map interpreter.

emit(this.date.getFullYear(), 1)

emit emitted_key(floor_date(this.date?, 86400000).getFullYear()) -> 1.0
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from docstore.javascript import ScriptContext, Where
from docstore.javascript.syntax import code_in
from docstore.javascript.values import Pattern
from docstore.plans.javascript import calls, operations
from docstore.plans.javascript.analysis import Analysis, analyse, without_place
from docstore.plans.javascript.code import JobCode
from docstore.plans.javascript.operations import INHERITED_NAMES, Operation, Reader, is_index
from docstore.plans.javascript.translation.meaning import UNDEFINED, Meaning, Spread, whole_number
from docstore.plans.javascript.translation.translator import translate
from docstore.plans.plan import (
    Branch,
    Call,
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
    operands,
    walk,
)
from docstore.plans.python import lower_map
from docstore.plans.python.maps.containers import Changeable, OwnDict
from docstore.plans.python.maps.interpreter import MapInterpreter
from docstore.plans.python.symbolic.semantics import Restart
from docstore.plans.python.symbolic.state import State
from docstore.plans.python.symbolic.symbols import (
    NONE,
    Compound,
    Rest,
    Symbol,
    Tuple,
    Unsupported,
    has_rest,
    text_of,
)
from docstore.values import codec

_ITEM = Variable("item")
_MINUTE, _HOUR, _DAY = 60_000, 3_600_000, 86_400_000
# Dates are nearly all distinct. These methods are called on their days, of which there are few.
_DAY_READERS = {
    *(f"get{zone}{part}" for zone in ("", "UTC") for part in ("FullYear", "Month", "Date", "Day")),
    *("getYear", "getTimezoneOffset", "toDateString", "toLocaleDateString"),
}
_PREFIX_UNITS = ((11, _DAY), (14, _HOUR), (17, _MINUTE))  # By length, of "2024-03-01T09:30:00.000Z".
_DEEPEST_LITERAL = 40  # With a stored value inside, it stays within the depth that V8 would write.
_COMPARISONS = ("<", "<=", ">", ">=", "==", "===", "in", "instanceof")
# Columns cannot hold what these make, or follow what they change.
_LEFT_TO_V8 = calls.ITERATES | calls.CHANGES_ARGUMENT | {"Array", "Map", "Set", "Object", "Object.create"}
# A value that is not a document can have these, so they are not read as part of a field's path.
_PROPERTIES = ("length", "str", "floatApprox", "top", "bottom", "t", "i", "type", "len", "source")


class Setting(NamedTuple):
    """What a function is lowered for."""

    kind: Literal["map", "where"]
    scope: Mapping[str, Any]
    context: ScriptContext
    reader: Reader = "JavaScript"  # Of the emitted values.


def lower(analysis: Analysis, fields: list[str] | None, setting: Setting) -> tuple[Step, ...]:
    """The steps of the function that `analysis` knows as map. A `$where` emits its verdict as a key.

    Outside the subset, V8 runs all of it, once for each distinct combination of the `fields` it reads."""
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
    """Whether a document matches."""
    scope = {**codec.decode(codec.encode(where.saved)), "obj": {}}
    try:
        return _verdict(
            lower(analyse({"map": where.text}, scope), where.fields, Setting("where", scope, where.context))
        )
    except Declined as why:
        raise Declined(str(why).replace("map", "$where", 1)) from None


def _verdict(steps: tuple[Step, ...]) -> Expression:
    """The key that the steps emit. Whatever else they work out is kept, since it could fail."""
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
    names = {calls.read_call(code, node).name or "" for node in code.nodes if node.callee}
    lists_names = any(node.type == "ForInStatement" or node.operator == "in" for node in code.nodes)
    if names & {".match", ".exec"} and (
        lists_names or any(it.startswith(("Object.", ".hasOwn")) for it in names)
    ):
        raise Declined("map could list the index and the input of a match")
    try:
        function = translate(code, "map", _MapMeaning(setting).js)
    except (Unsupported, RecursionError) as why:
        raise Declined(f"map {why}") from None
    steps = lower_map(function, emit=None)  # It emits through `js`.
    nodes = (node for step in all_steps(steps) for root in operands(step) for node in walk(root))
    if any(isinstance(node, Call) and node.function is operations.position_of for node in nodes):
        raise Declined("map keeps a loop's index")
    return steps


@dataclass(eq=False)
class _Document(Compound):
    """`this`. `changed` has the fields that map assigns to or changes in place."""

    changed: dict[str, Symbol]


class _MapMeaning(Meaning):
    """Most values are expressions, which cannot change. Where map turns out to need more, this notes the
    value and has the interpreter start again."""

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self._setting, self._context, self._is_filter = setting, setting.context, setting.kind == "where"
        self._changed_in_place: set[Expression] = set()
        self._needs_positions: set[Expression] = set()  # Arrays whose loops use their index as a value.
        self._captured: dict[int, Symbol] = {}  # Containers that an expression may hold, by their ids.
        self._this = _Document({})

    def begin(self, run: MapInterpreter, arguments: list[Symbol]) -> Symbol:
        arguments.clear()  # Map gets the document only as `this`.
        fields = [it for it in self._changed_in_place if isinstance(it, Field) and len(it.path) == 1]
        self._this = _Document({it.path[0]: Changeable(it) for it in sorted(fields, key=str)})
        return self._this

    def finish(self, run: MapInterpreter, result: Symbol) -> Symbol:
        return run.emit(self.truthy(run, result), NONE) if self._is_filter else NONE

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
        """The symbol, which is about to be used as a value."""
        if isinstance(symbol, Call) and symbol.function is operations.position_of:
            self._needs_positions.add(symbol.arguments[0])
            raise Restart
        if isinstance(symbol, Spread | _Document):
            raise Unsupported("uses all of this, or spreads arguments")
        return symbol

    def _expression(self, run: MapInterpreter, symbol: Symbol) -> Expression:
        frozen = run.freeze(self._plain(symbol))
        if isinstance(symbol, list | OwnDict) and _nesting(frozen) > _DEEPEST_LITERAL:
            raise Unsupported("nests its objects deeply")
        return (
            run.compute(frozen) if isinstance(symbol, list | OwnDict) and isinstance(frozen, Call) else frozen
        )

    def _apply(self, run: MapInterpreter, function: Any, *arguments: Symbol) -> Expression:
        return run.compute(call(function, *(self._expression(run, it) for it in arguments)))

    def _in_v8(self, run: MapInterpreter, kind: Any, name: str, *arguments: Symbol) -> Symbol:
        spelt = f".{name}" if kind in ("method", "after") else name
        if spelt in _LEFT_TO_V8:
            raise Unsupported(f"calls {name}")
        if spelt not in calls.INSPECTS and (kind != "operator" or name == "member"):
            self._note_captured(
                arguments, but=None if name == "valueOf" else arguments[0] if arguments else None
            )
        result = self._apply(run, Operation(kind, (name,), self._context), *arguments)
        is_new = spelt in calls.INSPECTS | calls.BUILDS and kind != "after"
        return Changeable(result) if is_new and result in self._changed_in_place else result

    def _note_captured(self, arguments: tuple[Symbol, ...], but: Symbol) -> None:
        """A result may hold these, and as an expression it would miss any later change to them."""
        self._captured |= {key: it for key, it in State(list(arguments)).objects.items() if it is not but}

    def _check_can_change(self, owner: Symbol) -> None:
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
        return self._in_v8(run, "operator", name, *operands)

    def _has_field(self, run: MapInterpreter, this: _Document, name: Symbol) -> Symbol:
        if text_of(name) is None and run.open_loops.get(name) == self._names_of_fields(run, this):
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
        if text in INHERITED_NAMES:
            raise Unsupported(f"reads {text}")
        if isinstance(owner, _Document):
            if text is None:
                raise Unsupported("reads a field whose name is computed")
            return owner.changed[text] if text in owner.changed else Field((text,), "any")
        if _is_position_in(run, name, owner):
            self._note_captured((owner,), but=owner)
            return name.arguments[1]
        if isinstance(owner, Field) and text and text not in _PROPERTIES and not is_index(text):
            return run.compute(Field((*owner.path, text), "last"))
        if text is not None and (entries := run.known_entries(owner)) is not None:
            return entries.get(name, UNDEFINED)
        if isinstance(owner, list) and not has_rest(owner) and (text == "length" or position is not None):
            items = run.items_of(owner)
            return (
                Constant(float(len(items)))
                if position is None
                else dict(enumerate(items)).get(position, UNDEFINED)
            )
        if position == 0 and (date := _date_split_at_t(owner)):
            return self._in_v8(run, "method", "slice", self._iso_text(run, date, _DAY), name, Constant(10.0))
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
        """JavaScript lists names such as "2010" first. A computed one may be so only in an empty object."""
        is_fixed = isinstance(name, Constant) and not owner.later_pairs
        is_first = not (owner.entries or owner.later_pairs or run.open_loops)
        name = self._apply(run, operations.field_name, name, Constant(is_fixed or is_first))
        is_number = isinstance(value, Expression) and text_of(value) is None
        run.set_item(
            owner, name, self._apply(run, operations.as_field, value) if is_number else self._plain(value)
        )
        if is_fixed and is_index(text_of(name) or ""):
            names = sorted(owner.entries, key=lambda it: operations.listing_order(text_of(it) or ""))
            owner.entries = {name: owner.entries[name] for name in names}

    # Loops

    def length(self, run: MapInterpreter, array: Symbol) -> Symbol:
        return self.get(run, array, Constant("length"))

    def items(self, run: MapInterpreter, array: Symbol) -> Symbol:
        if isinstance(array, list) and not has_rest(array):
            return array
        self._note_captured((array,), but=array)
        return self._each(self._apply(run, operations.array, array))

    def names(self, run: MapInterpreter, owner: Symbol) -> Symbol:
        if (entries := run.known_entries(owner)) is not None:
            return Tuple(entries)
        if isinstance(owner, _Document):
            return self._each(self._names_of_fields(run, owner))
        source = self._expression(run, owner)
        if isinstance(source, Constant) or source in self._needs_positions or isinstance(owner, list):
            return self._each(self._apply(run, operations.own_names, source))
        values = self._apply(run, operations.own_values, source)
        return self._each(values, call(operations.position_of, source, _ITEM))

    def _names_of_fields(self, run: MapInterpreter, this: _Document) -> Expression:
        if this.changed:
            raise Unsupported("lists fields that it has changed")
        return self._apply(run, operations.listed_names, Field((), "any"))

    def count(self, run: MapInterpreter, start: Symbol, stop: Symbol, is_backwards: Constant) -> Symbol:
        """A loop over all of an array's indexes goes over its items, unless it uses an index as a value."""
        element: Expression = _ITEM
        match stop:
            case Call(Operation("operator", ("member",)), (array, Constant("length"))) if (
                start == Constant(0.0) and array not in self._needs_positions
            ):
                source = self._apply(run, operations.array, array)
                element = call(operations.position_of, array, _ITEM)
            case _:
                source = self._apply(run, operations.numbers_between, start, stop)
        return self._each(
            self._apply(run, operations.backwards, source) if is_backwards.value else source, element
        )

    def _each(self, source: Expression, element: Expression = _ITEM) -> Symbol:
        return Tuple(
            map(Constant, source.value) if isinstance(source, Constant) else [Rest(element, _ITEM, source)]
        )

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
        if (result := self._with_callback(run, owner, name, arguments)) is not None:
            return result
        if f".{name}" in calls.CHANGES_RECEIVER:
            return self._change(run, owner, name, arguments)
        if name == "hasOwnProperty" and len(arguments) == 1:
            if isinstance(owner, _Document):
                return self._has_field(run, owner, arguments[0])
            if _is_position_in(run, arguments[0], owner):
                return Constant(True)
        if isinstance(owner, Constant) and type(owner.value) is Pattern and "g" in owner.value.flags:
            raise Unsupported("uses a regular expression's lastIndex")
        if name in _DAY_READERS:
            owner = self._apply(run, "floor_date", owner, Constant(_DAY))
        elif name in ("toISOString", "toJSON") and not arguments:
            # Only its start may be wanted. So the whole text is left out of the plan until it is used.
            date = self._expression(run, owner)
            self._in_v8(run, "method", name, self._apply(run, "floor_date", date, Constant(_DAY)))
            return call(Operation("method", (name,), self._context), date)
        elif moment := _date_of_iso_text(owner):
            if name == "split" and arguments == [Constant("T")] and owner.function.names == ("toISOString",):
                return call(Operation("method", (name,), self._context), owner, *arguments)
            if unit := _unit_of_prefix(name, arguments):
                owner = self._in_v8(
                    run,
                    "method",
                    owner.function.names[0],
                    self._apply(run, "floor_date", moment, Constant(unit)),
                )
        return self._in_v8(run, "method", name, owner, *arguments)

    def _iso_text(self, run: MapInterpreter, date: Expression, unit: int) -> Symbol:
        return self._in_v8(run, "method", "toISOString", self._apply(run, "floor_date", date, Constant(unit)))

    def _change(self, run: MapInterpreter, owner: Symbol, name: str, arguments: list[Symbol]) -> Symbol:
        """A method that changes its receiver. Its result goes into the plan only if it is used."""
        self._check_can_change(owner)
        if isinstance(owner, list) and name == "push":
            owner += self.array(run, *arguments)
            return call(
                Operation("operator", ("member",), self._context), run.freeze(list(owner)), Constant("length")
            )
        given = [self._expression(run, it) for it in (owner, *arguments)]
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


def _is_position_in(run: MapInterpreter, name: Symbol, owner: Symbol) -> bool:
    """Whether it is the index or name that a loop over this very array or object has reached."""
    is_position = isinstance(name, Call) and name.function is operations.position_of
    return is_position and name.arguments[0] == run.freeze(owner)


def _nesting(literal: Expression) -> int:
    is_container = isinstance(literal, Call) and literal.function in ("{}", "{:}", "[]")
    return 1 + max(map(_nesting, literal.arguments), default=0) if is_container else 0  # type: ignore[union-attr]


def _gives_boolean(function: Any) -> bool:
    if isinstance(function, Operation):
        return function.kind == "operator" and function.names[0] in _COMPARISONS
    return function in ("not", "exists", operations.truthy, operations.is_null)


def _date_of_iso_text(symbol: Symbol) -> Expression | None:
    match symbol:
        case Call(Operation("method", ("toISOString",) | ("toJSON",)), (date,)):
            return date
    return None


def _date_split_at_t(symbol: Symbol) -> Expression | None:
    match symbol:
        case Call(
            Operation("method", ("split",)), (Call(Operation(_, ("toISOString",)), (date,)), Constant("T"))
        ):
            return date
    return None


def _unit_of_prefix(method: str, arguments: list[Symbol]) -> int | None:
    """How far a date can be rounded down with no change to this part of its ISO text."""
    ends = [end for end in map(whole_number, arguments) if end is not None and end >= 0]
    if method not in ("slice", "substring", "substr") or not len(ends) == len(arguments) == 2:
        return None
    last = sum(ends) if method == "substr" else max(ends)
    return next((unit for length, unit in _PREFIX_UNITS if last <= length), None)
