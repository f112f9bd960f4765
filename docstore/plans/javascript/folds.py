"""Works out which values a proven fold is safe for. `Array.sum` is a sum of numbers, but not of texts.

A fold is used in two ways, and each has its own guard:

- To combine, V8 calls reduce itself on some of the values. Reduce only has to be associative on them, which
  the `checks` make sure of. A sum takes `NumberLong`, booleans and null here.
- An aggregate replaces reduce, so it must give the very same result. `GuardedFold` lists the types for which
  it does. A sum takes only plain numbers there.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import reduce
from operator import getitem
from types import NoneType
from typing import Any

from bson import ObjectId

from docstore.plans import folds
from docstore.plans.folds import Fold
from docstore.plans.javascript.operations import are_ordinary_names, listing_order
from docstore.plans.plan import Constant
from docstore.plans.python.reduces.terms import NotAFold, root_and_path
from docstore.values.types import INT32

ValuePath = tuple[str | int | None, ...]
"""The path to a part of an emitted value, such as `("stats", "n")`. None stands for every field."""

Check = tuple[ValuePath, str, Any]
"""A path, the name of the test in `world/combining.js` that the part there must pass, and its operand."""

# A trip to V8 and back leaves these as they are.
_UNCHANGED = frozenset[type]({str, float, bool, NoneType, datetime, ObjectId})
ORDERED = frozenset({float, datetime})
_ZERO_GUARDS = {"first or 0", "later or 0", "total or 0"}
_CONSTANTS = {"true": True, "one": 1.0}


@dataclass
class Notes:
    """The shortcuts that were taken in reading a reduce. `words` names those on each part of the values.

    | word | reduce has |
    | --- | --- |
    | first or 0, later or 0, total or 0 | `x || 0` on the first value, on a later one, or on the total |
    | or text, or container | `x || ""`; `x || []` or `x || {}` |
    | to number, to whole | `Number(x)` or the like; `parseInt(x)` or `NumberLong(x)` |
    | truthy, zero is absent | `if (x)` on a document or an array; on `totals[name]` |
    | true, one | `seen[name] = true`; `seen[name] = 1` |
    """

    words: dict[ValuePath, set[str]] = field(default_factory=dict)
    tests_for_null: bool = False
    returns_lone_value: bool = False
    gives_more: bool = False  # Reduce returns more than the fold does, such as a mean or the key.

    def add(self, other: "Notes") -> None:
        for path, words in other.words.items():
            self.words.setdefault(path, set()).update(words)
        self.tests_for_null |= other.tests_for_null
        self.gives_more |= other.gives_more


@dataclass(frozen=True)
class GuardedFold(Fold):
    """A `fold` that accepts a value only if each scalar in it is of one of the `kinds`.

    It also refuses NaN, the infinities, -0, ints beyond 32 bits, and names that V8 would reorder. If
    `constant` is given, each scalar must equal it. A minimum or a maximum must compare floats or dates."""

    fold: Fold
    kinds: frozenset[type]
    constant: Constant | None = None
    needs_reduce: bool = False  # Reduce adds to the result, so it is still called, on that one value.

    def _accepts(self, parts: Sequence[Any], values: Sequence[Any]) -> bool:
        if isinstance(self.fold, folds.Extreme):
            keys = [reduce(getitem, key_path(self.fold), it) for it in (values if self.fold.key else parts)]
            if not ORDERED.issuperset(map(type, keys)):
                return False
        return all(map(self.allows, parts)) and self.fold._accepts(parts, values)

    def allows(self, value: Any) -> bool:
        if type(value) is dict:
            return are_plain_names(value) and all(map(self.allows, value.values()))
        if type(value) is list:
            return all(map(self.allows, value))
        if type(value) is float and (not math.isfinite(value) or repr(value) == "-0.0"):
            return False
        if type(value) is int and value not in INT32:  # V8 would get it as a NumberLong.
            return False
        return type(value) in self.kinds and (self.constant is None or self.constant == Constant(value))

    def __str__(self) -> str:
        return str(self.fold)


def are_plain_names(names: Collection[Any]) -> bool:
    """Whether fields of these names come back from V8 in this order. It moves `_id` and numbers first."""
    return (
        are_ordinary_names(names) and "_id" not in names and sorted(names, key=listing_order) == list(names)
    )


@dataclass(frozen=True)
class ScriptFold:
    """A proven reduce: the `aggregate` that can replace it, and the `checks` that V8 makes to combine."""

    aggregate: GuardedFold
    checks: tuple[Check, ...]

    def without_dates(self) -> GuardedFold:
        """The aggregate, refusing dates. It is for jobs where V8 would round them or change their zone."""
        return replace(self.aggregate, kinds=self.aggregate.kinds - {datetime})


def with_checks(fold: Fold, notes: Notes) -> ScriptFold:
    """Add both guards to a fold. Raises `NotAFold` if no guard makes the noted shortcuts safe."""
    checks: list[Check] = []
    exact = _restrict(fold, (), notes, checks, stays_int=False)
    is_scalar = isinstance(exact, GuardedFold) and isinstance(exact.fold, folds.Sum | folds.Extreme)
    is_exact = not notes.returns_lone_value or (is_scalar and not notes.gives_more)
    kinds = _UNCHANGED | {int} if is_exact else frozenset()
    return ScriptFold(GuardedFold(exact, kinds, needs_reduce=notes.gives_more), tuple(dict.fromkeys(checks)))


def _restrict(fold: Fold, path: ValuePath, notes: Notes, checks: list[Check], stays_int: bool) -> Fold:
    """Guard the fold of the part at `path`: return it as an aggregate, and append its checks to `checks`.

    `stays_int` says that V8 could return an int32 there, so that an aggregate of doubles must refuse ints."""
    match fold:
        case folds.Either(options):  # Of Python's meanings for `+` and `x[0]`, these are JavaScript's.
            is_list = isinstance(options[-1], folds.ByField)
            return _restrict(options[-1 if is_list else 0], path, notes, checks, stays_int)
        case folds.ByField(fields):
            is_list = fold.takes <= folds.SEQUENCES
            if not is_list and any(type(name) is int for name, _ in fields):
                raise NotAFold
            checks.append((path, "array" if is_list else "document", None))
            keeps = fold.others != "dropped"
            # With `for (name in value)`, the notes and the checks are of whichever fields a value has.
            if is_looped := fold.others == "refused" and fold.takes == folds.DICTS:
                checks.append((path, "names among", tuple(name for name, _ in fields)))
                if any(it != folds.Sum(0.0) or (*path, name) in notes.words for name, it in fields):
                    raise NotAFold
            own = [
                (name, _restrict(it, (*path, None if is_looped else name), notes, checks, keeps))
                for name, it in fields
            ]
            whole = replace(fold, fields=tuple(own), takes=frozenset({list if is_list else dict}))
            return GuardedFold(whole, _UNCHANGED) if keeps else whole
        case folds.ByKey(inner):
            checks.append((path, "dictionary", None))
            of_entries = _restrict(inner, (*path, None), notes, checks, stays_int=True)
            return replace(fold, fold=of_entries, kind=_as_listed, takes=frozenset({dict}))
    words = notes.words.get(path, set()) - {"truthy"}
    is_strict = notes.tests_for_null or None in path
    match fold:
        case folds.Sum(start) if words <= _ZERO_GUARDS | {"zero is absent", "to number", "to whole"}:
            may_lack = start is not None and words - {"to whole"} == {"first or 0", "later or 0"}
            needs_number = notes.tests_for_null or "to number" in words or (None in path and words)
            word = "number" if needs_number else "optional addend" if may_lack else "addend"
            checks.append((path, "whole number" if "to whole" in words else word, None))
            kinds = frozenset[type]({float} if stays_int else {float, int})
            return GuardedFold(folds.Sum(0.0), frozenset() if "to whole" in words else kinds)
        case folds.Extreme() if words <= {"to number"} | (set() if fold.key else _ZERO_GUARDS):
            checks += _ordering_checks(fold, path)
            if fold.key is not None:
                checks += [(path, "ordered" if words else "present", None)] if words or is_strict else []
            is_compared = fold.key is None or bool(words)
            kinds = _UNCHANGED - ({NoneType} if is_strict else set())
            return GuardedFold(
                fold, frozenset({float} if words else {float, datetime}) if is_compared else kinds
            )
        case folds.Pick() if len(words) == 1 and (word := min(words)) in _CONSTANTS:
            checks.append((path, "equal to", _CONSTANTS[word]))
            return GuardedFold(fold, _UNCHANGED, Constant(_CONSTANTS[word]))
        case folds.Pick() if words.isdisjoint({"to number", "to whole", *_CONSTANTS}):
            checks += [(path, "truthy", None)] if words else [(path, "present", None)] if is_strict else []
            return GuardedFold(
                fold, frozenset() if words else _UNCHANGED - ({NoneType} if is_strict else set())
            )
        case folds.Concatenation(kind) if words <= {"or text" if kind is str else "or container"}:
            checks.append((path, "text" if kind is str else "list", None))
            return GuardedFold(replace(fold, takes=frozenset({str if kind is str else list})), _UNCHANGED)
    raise NotAFold


def _as_listed(entries: dict[str, Any]) -> dict[str, Any]:
    """The entries in the order of a JavaScript object, which has names such as "2010" first."""
    has_numbers = any(map(str.isdigit, entries))
    return {name: entries[name] for name in sorted(entries, key=listing_order)} if has_numbers else entries


def key_path(fold: folds.Extreme) -> ValuePath:
    """The path that a minimum or a maximum compares: `("age",)` for `if (v.age > best.age) best = v`."""
    root, names = root_and_path(fold.key or folds.VALUE)
    if root != folds.VALUE or not all(isinstance(name, Constant) for name in names):
        raise NotAFold("chooses by more than one field")
    return tuple(name.value for name in names)  # type: ignore[union-attr]


def _ordering_checks(fold: folds.Extreme, path: ValuePath) -> Iterator[Check]:
    if fold.start is not None and type(fold.start.value) not in (int, float):
        raise NotAFold
    if fold.key is not None:
        path = key_path(fold)
        if fold.start is not None:  # If nothing beat the start, reduce would return what it started with.
            yield path, "below" if fold.function == "min" else "above", fold.start.value
    yield path, "ordered", None
