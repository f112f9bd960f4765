"""Proves that a JavaScript reduce is a fold, by having Python's prover read its translation.

Each operation is read as the Python one that agrees with it on ordinary values. So `v.n || 0` is read as
`v["n"]`, and `v == null` as false. Each such shortcut is recorded in `Notes`, which `folds.py` turns into
checks that keep other values out.

A term is *finished* if it depends on the values only through loops that have ended, as `sum` does after its
loop. A field is *derived* if it is computed from finished terms, as `sum / count` is.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from docstore.plans.folds import Pick
from docstore.plans.javascript.code import JobCode
from docstore.plans.javascript.folds import Notes, ScriptFold, ValuePath, with_checks
from docstore.plans.javascript.operations import INHERITED_NAMES, is_index, is_null, truthy
from docstore.plans.javascript.translation import arrays
from docstore.plans.javascript.translation.meaning import UNDEFINED, Meaning, Spread, whole_number
from docstore.plans.javascript.translation.translator import translate
from docstore.plans.plan import Call, Constant, Declined, Expression, Variable, call
from docstore.plans.python import prove_fold
from docstore.plans.python.reduces.interpreter import ReduceInterpreter
from docstore.plans.python.reduces.terms import (
    FIRST,
    LAST,
    NEXT,
    Container,
    Length,
    NotAFold,
    counts_values,
    is_call,
    length_of,
    root_and_path,
    thaw,
    without_copies,
)
from docstore.plans.python.symbolic import prelude
from docstore.plans.python.symbolic.semantics import Restart
from docstore.plans.python.symbolic.symbols import (
    Marker,
    Outside,
    Rest,
    Symbol,
    Tuple,
    Unsupported,
    has_rest,
    text_of,
)

_ZERO, _ONE, _TRUE, _FALSE = Constant(0), Constant(1.0), Constant(True), Constant(False)
_KEY, _HAS_ONE_VALUE = Variable("the key"), Variable("there is one value")
_MOST_TESTS = 4
_LAST_POSITION = Marker("the position of its last value")
_ORDERINGS = ("<", "<=", ">", ">=")
_CONVERSIONS = {
    "Number": "to number",
    "parseFloat": "to number",
    "parseInt": "to whole",
    "NumberLong": "to whole",
}
# Tests of `values.length`, with their answers for one value and for more.
_LENGTH_TESTS = {
    **dict.fromkeys([("==", 1.0), ("===", 1.0), ("<=", 1.0), ("<", 2.0)], (True, False)),
    **dict.fromkeys([(">", 1.0), (">=", 2.0)], (False, True)),
    **dict.fromkeys([("==", 0.0), ("===", 0.0), ("<", 1.0)], (False, False)),
    **dict.fromkeys([(">", 0.0), (">=", 1.0)], (True, True)),
}


def prove(code: JobCode) -> ScriptFold:
    """The fold that reduce computes. Raises `Declined`, with the reason, if none can be proven.

    Reduce may test what it has folded, as in `count > 0 ? sum / count : 0`, or whether it has only one value.
    It is then proven once for each outcome. All must give one fold, but a lone value may be returned."""
    meaning, notes, folds = _ReduceMeaning(), Notes(), set()
    try:
        function = translate(code, "reduce", meaning.js, meaning.unread)
        waiting: list[dict[Expression, bool]] = [{}]
        while waiting:
            meaning.outcomes = dict(given := waiting.pop())
            fold, outcomes = prove_fold(function), list(meaning.outcomes.items())
            waiting += [
                {**dict(outcomes[:n]), outcomes[n][0]: True} for n in range(len(given), len(outcomes))
            ]
            if len(outcomes) > _MOST_TESTS:
                raise Unsupported("makes too many tests")
            if meaning.outcomes.get(_HAS_ONE_VALUE):
                notes.returns_lone_value = True
                if fold != Pick("first") or meaning.notes != Notes():
                    raise counts_values()
            else:
                notes.add(meaning.notes)
                folds.add(fold)
        if meaning.skips_branches and meaning.unread:  # Later values may take it, and it could read anything.
            raise Unsupported("does other work for values that are missing")
        if len(folds) > 1:
            raise Unsupported("folds its values in a way that depends on a test")
        return with_checks(folds.pop(), notes)
    except Unsupported as why:
        raise Declined(f"reduce {why}") from None


class _ReduceMeaning(Meaning):
    """The methods of `js` in a reduce. They build the prover's own terms, and these:

    | call | meaning |
    | --- | --- |
    | `derived(x, ...)` | any other operation. No fold has one, but a field such as a mean may. |
    | `length(x)`, `position(x, item)` | of an array in a value; the index that a loop over it has reached |
    | `entry(x[name], name in x)` | an entry that may be absent, in a loop over names |
    """

    def __init__(self) -> None:
        super().__init__()
        # The answer to each test of what has been folded. A test that is new to this run gets False.
        self.outcomes: dict[Expression, bool] = {}
        self.notes = Notes()
        self.skips_branches = False  # Whether a test was answered as ordinary values would answer it.
        self.unread: set[int] = set()  # The reads of variables, by number, that no run has reached.
        self._noted: list[tuple[Expression, str]] = []
        self._containers: set[Expression] = set()  # Terms that are read as a document or an array.
        self._source_of_name: dict[Expression, Expression] = {}
        self._arrays: set[Expression] = set()  # Terms whose `for...in` turned out to be over an array.

    def begin(self, run: ReduceInterpreter, arguments: list[Symbol]) -> Symbol:
        self.notes, self._noted, self._containers = Notes(), [], set()
        arguments[0] = _KEY
        return Marker("this")

    def read(self, run: ReduceInterpreter, place: Constant, value: Symbol) -> Symbol:
        self.unread.discard(place.value)
        return value

    def number(self, run: Any, value: Constant) -> Symbol:
        """A number literal. Zero becomes the int 0, which is what the prover expects a sum to start from."""
        return _ZERO if value == Constant(0.0) else value

    def given(self, run: ReduceInterpreter, name: Constant) -> Symbol:
        return call("derived", name)

    def pattern(self, run: ReduceInterpreter, *parts: Symbol) -> Symbol:
        raise NotAFold

    def finish(self, run: ReduceInterpreter, result: Symbol) -> Symbol:
        derived = [test for test in self.outcomes if test != _HAS_ONE_VALUE]
        kept: set[Expression] = set()
        if self._drop_derived(run, result, derived, kept):
            result = FIRST  # It ignores its values, so any one of them will do.
        if not all(_is_worked_out_from(kept.__contains__, term) for term in derived):
            raise NotAFold
        self.notes.gives_more |= bool(derived)
        for term, word in self._noted:
            if word == "truthy" and term not in self._containers:
                raise Unsupported("tests whether a number or a text is truthy")
            for path in _paths_in(term, run.loops, set()):
                self.notes.words.setdefault(path, set()).add(word)
        return result

    def _drop_derived(
        self, run: ReduceInterpreter, result: Symbol, derived: list[Expression], kept: set[Expression]
    ) -> bool:
        """Remove the derived fields from `result`, and tell whether nothing else is left of it.

        Their terms are added to `derived`, and those of the folded fields to `kept`."""
        if isinstance(result, Container) and result.entries:
            # A derived field is in reduce's own output, so it is safe only if the next call overwrites it.
            is_first = root_and_path(result.contents)[0] == FIRST and not any(
                map(_is_finished, self.outcomes)
            )
            for name, entry in list(result.entries.items()):
                if self._drop_derived(run, entry, derived, kept):
                    if not (result.started_empty or is_first):
                        raise NotAFold
                    del result.entries[name]
            if result.entries or not result.started_empty:
                return False
        term = run.freeze(result)
        is_derived = is_call(term, "derived") or _is_worked_out_from(lambda it: False, term)
        (derived.append if is_derived else kept.add)(term)
        return is_derived

    def _term(self, run: ReduceInterpreter, symbol: Symbol) -> Expression:
        """The term for an operand of arithmetic. Raises `NotAFold` unless it could be a number or a text."""
        if is_call(symbol, "entry"):
            return symbol.arguments[0]  # type: ignore[no-any-return]
        is_odd = isinstance(symbol, Constant) and type(symbol.value) not in (int, float, str)
        if is_odd or isinstance(symbol, list | Container) or is_call(symbol, "extend"):
            raise NotAFold
        return run.freeze(symbol)

    # Operators

    def truthy(self, run: ReduceInterpreter, value: Symbol) -> Symbol:
        if isinstance(value, Constant):
            return Constant(truthy(value.value))
        if is_call(value, "in", "not", *_ORDERINGS):
            return value
        if _is_finished(value):
            return Constant(self.outcomes.setdefault(value, False))
        if is_call(value, "entry"):
            self._noted.append((value.arguments[0], "zero is absent"))
            return value.arguments[1]
        if isinstance(value, Container) and value.kind is None:
            value = value.contents
            self._containers.add(value)
        if not isinstance(value, list | Container | Length):
            self._noted.append((run.freeze(value), "truthy"))
            self.skips_branches = True
        return _TRUE

    def negate(self, run: ReduceInterpreter, value: Symbol) -> Symbol:
        return run.unary("not", self.truthy(run, value))

    def or_else(self, run: ReduceInterpreter, value: Symbol, default: Symbol) -> Symbol:
        if not isinstance(value, Call | Variable):
            return value if run.is_true(self.truthy(run, value)) else default
        if _is_finished(value) and not is_call(value, "loop"):
            return call("derived", value, run.freeze(default))
        word = "or 0" if default == _ZERO else "or text" if default == Constant("") else "or container"
        if word == "or container" and isinstance(default, Constant):
            raise NotAFold
        term = self._term(run, value) if is_call(value, "entry") else value
        if word == "or 0":
            root = root_and_path(term)[0]
            word = "first or 0" if root == FIRST else "later or 0" if root == NEXT else "total or 0"
        self._noted.append((term, word))
        return call("default", term, run.freeze(default)) if is_call(value, "entry") else value

    def operator(self, run: ReduceInterpreter, sign: Constant, *operands: Symbol) -> Symbol:
        name, first, last = sign.value, operands[0], operands[-1]
        if isinstance(first, Length):
            return self._on_length(first, name, last)
        if _are_finished(operands):
            return call("derived", sign, *operands)
        if name == "positive":
            return self._converted(run, first, "to number")
        if name == "in":
            return self._has(run, last, first)
        if name == "typeof":
            return call("typeof", first if isinstance(first, Expression) else _TRUE)
        if name in ("==", "==="):
            return self._equals(run, name, *((last, first) if isinstance(first, Constant) else (first, last)))
        terms = [self._term(run, it) for it in operands]
        kinds = {type(it.value) if isinstance(it, Constant) else None for it in terms}
        if name in _ORDERINGS and str not in kinds:
            return run.apply(name, *terms)
        if kinds <= {int, float} and name in ("+", "-", "*", "negative"):
            return run.apply(name, *terms)
        return call("+" if name == "+" else "derived", *terms)

    def _on_length(self, length: Length, sign: str, other: Symbol) -> Symbol:
        """An operator on `values.length`. A fold may only subtract 1, or ask whether there is one value."""
        if (sign, other) == ("-", _ONE) and length.known == 1:
            return _LAST_POSITION
        answers = _LENGTH_TESTS.get((sign, other.value)) if isinstance(other, Constant) else None
        if answers is None or length.known != 1:
            raise counts_values()
        return Constant(
            answers[answers[0] == answers[1] or not self.outcomes.setdefault(_HAS_ONE_VALUE, False)]
        )

    def _equals(self, run: ReduceInterpreter, sign: str, value: Symbol, other: Symbol) -> Symbol:
        """`==` or `===`. A fold may only compare with null or undefined, which ordinary values are not."""
        if is_call(other, "typeof"):
            value, other = other, value
        if is_call(value, "typeof") and other == Constant("undefined"):
            sign, value, other = "===", value.arguments[0], UNDEFINED
        if isinstance(value, Constant) and isinstance(other, Constant) and is_null(value.value):
            value, other = other, value
        if not (isinstance(other, Constant) and is_null(other.value)):
            raise Unsupported("compares values for equality")
        if isinstance(value, Constant):
            return Constant(is_null(value.value) if sign == "==" else value == other)
        self.notes.tests_for_null = self.skips_branches = True
        is_absence = is_call(value, "entry") and (sign == "==" or other == UNDEFINED)
        return call("not", value.arguments[1]) if is_absence else _FALSE

    def _has(self, run: ReduceInterpreter, owner: Symbol, name: Symbol) -> Symbol:
        """`name in owner`, or `owner.hasOwnProperty(name)`."""
        if isinstance(owner, list) and self.get(run, owner, name) is not None:
            return _TRUE
        if not run.is_loop_item(name):
            raise NotAFold
        entry = self.get(run, owner, name)
        return entry.arguments[1] if is_call(entry, "entry") else Constant(entry != UNDEFINED)

    # Objects and arrays

    def array(self, run: ReduceInterpreter, *items: Symbol) -> Symbol:
        if len(items) > 1 and all(isinstance(it, Spread) for it in items):
            return self._concatenated(run, items[0].source, [it.source for it in items[1:]])
        return self._spread_out(run, list(items))

    def _spread_out(self, run: ReduceInterpreter, items: list[Symbol]) -> list[Symbol]:
        return [x for it in items for x in (self.items(run, it.source) if isinstance(it, Spread) else [it])]

    def _concatenated(self, run: ReduceInterpreter, first: Symbol, others: list[Symbol]) -> Symbol:
        if has_rest(others):
            return run.items_of(run.call_prelude(prelude.chained, [first, *others]))
        joined = run.freeze(first)
        for other in others:
            other = self._term(run, other) if is_call(other, "entry") else other
            self._containers |= {joined, run.freeze(other)}
            joined = run.combine("extend", joined, other)
        return joined if others else run.call(Outside(list), first)

    def object(self, run: ReduceInterpreter, *parts: Symbol) -> Symbol:
        made = run.new_dict()
        for name, value in zip(parts[::2], parts[1::2], strict=True):
            self.put(run, made, name, value)
        return made

    def _name(self, run: ReduceInterpreter, owner: Symbol, name: Symbol) -> Symbol:
        """A member's name as Python's subscript: 0 for `0.0`, and -1 for `values.length - 1`."""
        position, text = whole_number(name), text_of(name)
        if position is not None and position >= 0 and getattr(owner, "kind", None) is not dict:
            return Constant(position)
        if isinstance(name, Constant) and (text is None or text in INHERITED_NAMES or is_index(text)):
            raise NotAFold
        return Constant(-1) if name == _LAST_POSITION and isinstance(owner, list) else name

    def get(self, run: ReduceInterpreter, owner: Symbol, name: Symbol) -> Symbol:
        if _are_finished([owner, name]) and not is_call(owner, "loop"):
            return call("derived", owner, name)
        if name == Constant("length") and getattr(owner, "kind", None) is not dict:
            return self.length(run, owner)
        if is_call(name, "position") and name.arguments[0] == run.freeze(owner):
            return thaw(name.arguments[1])
        name = self._name(run, owner, name)
        if isinstance(owner, list):
            return run.get_item(owner, name)
        if not isinstance(owner, Container | Variable | Call):
            raise NotAFold
        if isinstance(owner, Container) and (owner.started_empty or name in owner.entries):
            return run.entry(owner, name, UNDEFINED)
        whole = without_copies(owner.contents if isinstance(owner, Container) else owner)
        self._containers.add(whole)
        if not run.is_loop_item(name) or self._source_of_name.get(name) == whole:
            return run.get_item(owner, name)
        if isinstance(owner, Container) and owner.entries:
            raise NotAFold
        return call("entry", call("item", whole, name), call("in", name, whole))

    def put(self, run: ReduceInterpreter, owner: Symbol, name: Symbol, value: Symbol) -> Symbol:
        stored = self._term(run, value) if is_call(value, "entry") else value
        if value in (_TRUE, _ONE) and run.is_loop_item(name) and name in self._source_of_name:
            # `seen[name] = true` makes a set. That copies the entry, if every entry is that constant.
            stored = run.get_item(self._source_of_name[name], name)
            self._noted.append((stored, "true" if value == _TRUE else "one"))
        run.set_item(owner, self._name(run, owner, name), stored)
        return value

    # Loops

    def length(self, run: ReduceInterpreter, array: Symbol) -> Symbol:
        if isinstance(array, list) and not has_rest(array):
            return Constant(float(len(run.items_of(array))))
        return (isinstance(array, list) and length_of(run.items_of(array))) or call(
            "length", run.freeze(array)
        )

    def items(self, run: ReduceInterpreter, array: Symbol) -> Symbol:
        if isinstance(array, Constant) or getattr(array, "kind", None) is dict:
            raise NotAFold
        self._containers |= set() if isinstance(array, list) else {run.freeze(array)}
        return array if isinstance(array, list) else run.items_of(array)

    def names(self, run: ReduceInterpreter, owner: Symbol) -> Symbol:
        if isinstance(owner, list) or run.freeze(owner) in self._arrays:
            # An array's names are texts, and only good for reading its items.
            return self.count(run, _ZERO, self.length(run, owner), _FALSE, as_names=True)
        names = run.items_of(run.call_method(owner, "keys", [], {}))
        if has_rest(names):
            self._source_of_name[names[0].item] = whole = without_copies(run.freeze(owner))
            self._containers.add(whole)
        return names

    def count(
        self,
        run: ReduceInterpreter,
        start: Symbol,
        stop: Symbol,
        is_backwards: Constant,
        as_names: bool = False,
    ) -> Symbol:
        if is_backwards.value:
            raise Unsupported("loops backwards")
        if is_call(stop, "length") and whole_number(start) == 0:
            whole = stop.arguments[0]
            items = self.items(run, thaw(whole) if is_call(whole, "[]") else whole)
            if len(items) == 1 and isinstance(rest := items[0], Rest):
                return Tuple([Rest(call("position", whole, rest.element), rest.item, rest.source)])
        first, end = whole_number(start), whole_number(stop)
        if first is None or (end is None and not isinstance(stop, Length)) or (as_names and end is not None):
            raise Unsupported("loops over only some of its values, or of their items")
        positions = run.items_of(
            run.call(Outside(range), Constant(first), stop if end is None else Constant(end))
        )
        return Tuple(positions)

    # Calls

    def function(self, run: ReduceInterpreter, function: Constant, arguments: list[Symbol]) -> Symbol:
        name, given = function.value, self._spread_out(run, arguments)
        only = given[0] if len(given) == 1 else None
        if name == "Array.sum" and isinstance(only, list) and only and not has_rest(only[:1]):
            return self._step_through(run, arrays.total, only)
        if name in _CONVERSIONS and (only is not None or (name, given[1:]) == ("parseInt", [Constant(10.0)])):
            return self._converted(run, given[0], _CONVERSIONS[name])
        if name.startswith("Math.") and name != "Math.random" and _are_finished(given):
            return call("derived", function, *given)
        if name in ("Math.min", "Math.max") and len(given) > 1:
            terms = [it if isinstance(it, Rest) else self._term(run, it) for it in given]
            self._noted += [(it.element if isinstance(it, Rest) else it, "to number") for it in terms]
            return run.call(
                Outside(min if name == "Math.min" else max), *([terms] if has_rest(terms) else terms)
            )
        if name == "Object.keys" and isinstance(only, Container | Variable | Call):
            return self.names(run, only)
        raise Unsupported(f"calls {name}")

    def _converted(self, run: ReduceInterpreter, value: Symbol, word: str) -> Expression:
        """Read `Number(x)` or `parseInt(x)` as `x`, and note that this holds only for some numbers."""
        term = self._term(run, value)
        if isinstance(term, Constant) and whole_number(term) is None:
            raise NotAFold
        self._noted.append((term, word))
        return term

    def new(self, run: ReduceInterpreter, name: Constant, arguments: list[Symbol]) -> Symbol:
        if name.value in ("Array", "Object") and not arguments:
            return [] if name.value == "Array" else run.new_dict()
        if name.value != "NumberLong":
            raise Unsupported(f"makes a {name.value}")
        return self.function(run, name, arguments)

    def method(
        self, run: ReduceInterpreter, owner: Symbol, method: Constant, arguments: list[Symbol]
    ) -> Symbol:
        name = method.value
        if (result := self._with_callback(run, owner, name, arguments)) is not None:
            return result
        if name == "push" and len(arguments) == 1:
            is_spread = isinstance(added := arguments[0], Spread)
            if is_call(added, "item") and self._source_of_name.get(added.arguments[1]) == added.arguments[0]:
                self._arrays.add(added.arguments[0])
                self._source_of_name.clear()
                raise Restart
            self._containers |= {run.freeze(added.source)} if is_spread else set()
            run.call_method(
                owner, "extend" if is_spread else "append", [added.source if is_spread else added], {}
            )
            return Marker("the length of an array")
        given = self._spread_out(run, arguments)
        if name == "toFixed" and _are_finished([owner, *given]):
            return call("derived", method, owner, *given)
        if name == "concat" and not isinstance(owner, Constant):
            return self._concatenated(run, owner, given)
        if name == "hasOwnProperty" and len(given) == 1:
            return self._has(run, owner, given[0])
        if name == "slice" and not isinstance(owner, list | Constant) and given in ([], [_ZERO]):
            return run.call(Outside(list), owner)
        if isinstance(owner, list):
            if name == "slice" and given in ([], [_ZERO], [_ONE]):
                return run.get_item(owner, Constant(slice(int(given == [_ONE]), None)))
            if name == "flat" and not given:
                return self._concatenated(run, [], owner)
            if name == "join" and len(given) <= 1:
                return run.call_method(given[0] if given else Constant(","), "join", [owner], {})
            if name == "shift":
                return run.call_method(owner, "pop", [Constant(0)], {})
        raise Unsupported(f"calls {name}")


def _is_worked_out_from(is_source: Callable[[Expression], bool], term: Symbol) -> bool:
    """Whether the term depends only on constants, the key, and terms that `is_source` accepts."""
    if is_call(term, "derived", "[]", "new", "patch"):
        return all(_is_worked_out_from(is_source, it) for it in term.arguments)
    return isinstance(term, Constant) or term == _KEY or (isinstance(term, Expression) and is_source(term))


def _is_finished(term: Symbol) -> bool:
    """Whether it depends on the values only through loops that have ended, and is not a plain constant."""
    return isinstance(term, Call | Variable) and _is_worked_out_from(lambda it: is_call(it, "loop"), term)


def _are_finished(operands: Sequence[Symbol]) -> bool:
    """Whether some are finished, and the others are constants."""
    return any(map(_is_finished, operands)) and all(
        _is_finished(it) or isinstance(it, Constant) for it in operands
    )


def _paths_in(term: Expression, loops: Any, seen: set[Expression]) -> Iterator[ValuePath]:
    """The paths of the values that a term reads, directly or through a loop's variables.

    For `v.stats.n`, they are `()`, `("stats",)` and `("stats", "n")`."""
    root, names = root_and_path(term)
    path = tuple(name.value if isinstance(name, Constant) else None for name in names)
    if root in (FIRST, NEXT, LAST):
        yield from (path[:length] for length in range(len(path) + 1))
    elif root in loops and root not in seen:  # A part of the variable is that part of what it began as.
        sources = loops[root].arguments[1 : 2 if path else 3]
        yield from ((*start, *path) for it in sources for start in _paths_in(it, loops, seen | {root}))
    elif isinstance(root, Call):
        yield from ((*start, *path) for it in root.arguments for start in _paths_in(it, loops, seen))
