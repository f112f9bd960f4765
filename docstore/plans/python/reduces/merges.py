"""Recognises loops whose step is one operator or method: sums, unions, concatenations, `any` and `all`.

The same step can be several folds, and the start tells them apart. `total + NEXT` is a sum if `total` started
as 0, and a concatenation if it started as `[]`. If it started as the first value, only the values' type can
tell, so the fold is an `Either`.
"""

from collections import Counter
from datetime import timedelta
from typing import Any

from docstore.plans.folds import (
    DICTS,
    IN_ORDER,
    ITERABLES,
    SETS,
    ByKey,
    Concatenation,
    Either,
    Fold,
    Pick,
    Sum,
    Truth,
    Union,
)
from docstore.plans.plan import Call, Constant, Expression, call
from docstore.plans.python.reduces.terms import (
    FIRST,
    NEXT,
    NotAFold,
    PartPath,
    counts_values,
    on_first,
    place,
    replace,
)
from docstore.plans.python.symbolic.symbols import Unsupported

_ZEROS = (Constant(0), Constant(0.0), Constant(timedelta()))
_EMPTY: dict[Expression, Any] = {
    call("[]"): list,
    call("()"): tuple,
    Constant(()): tuple,
    Constant(""): str,
    Constant(frozenset()): frozenset,
}


def _only(kind: type) -> frozenset[type]:
    return frozenset({kind})


_UNIONS = tuple(Union(kind, _only(kind)) for kind in (set, frozenset))
# What each step is when the loop starts from the first value, whose type settles it.
_FROM_FIRST: dict[str, tuple[Fold, ...]] = {
    "+": (
        Sum(None),
        *(Concatenation(kind, _only(kind)) for kind in (list, tuple, str)),
        ByKey(Sum(None), Counter, _only(Counter), positive=True),
    ),
    "|": (*_UNIONS, Truth("any", converts=False)),
    "&": (Truth("all", converts=False),),
    "union": _UNIONS,
    "extend": (Concatenation(list, _only(list)),),
    "update": (_UNIONS[0], ByKey(Sum(None), Counter, _only(Counter)), ByKey(Pick("last"), dict, _only(dict))),
}


def recognise(carried: Expression, initial: Expression, step: Expression, path: PartPath) -> Fold:
    """The fold that `loop(carried, initial, step)` is, over the part of the values at `path`."""
    later = place(NEXT, path)
    if truth := _truth(carried, initial, step, later):
        return truth
    match initial:
        case Call("only", (Constant(kind), first)):
            return _union_of(kind, recognise(carried, first, step, path))
    match step:
        case Call("union", (Call("only", (Constant(kind), total)), operand)) if total == carried:
            return _union_of(kind, recognise(carried, initial, call("union", carried, operand), path))
        case Call("+", (_, Constant()) | (Constant(), _)):
            raise counts_values()
        case Call("+", (operand, total)) if (operand, total) == (later, carried):  # Only numbers commute.
            if initial == on_first(later):
                return Sum(None)
            return _sum(_start(initial, step, carried))
        case Call(str(operation), (total, operand)) if total == carried:
            return _merge(operation, _start(initial, step, carried), initial, operand, later)
    raise NotAFold


def _merge(
    operation: str, start: Expression | None, initial: Expression, operand: Expression, later: Expression
) -> Fold:
    """The fold whose step is `operation(total, operand)`. `operand` must be `later`, or a copy of it.

    `start` is the total before the loop, or None if the loop starts from the first value.
    """
    converted = _conversion(operand, later)
    if start is not None and _kind_if_empty(start):
        return _of_kind(_kind_if_empty(start), operation, converted)
    if start is not None and operation == "+" and operand == later:
        return _sum(start)
    if start is not None and operation not in ("|", "union"):  # Only a union may meet the first value twice.
        raise NotAFold
    if kind := _conversion(start or initial, on_first(later)):
        return _of_kind(kind, operation, converted)
    if operation not in _FROM_FIRST or converted:
        raise NotAFold
    options = _FROM_FIRST[operation]
    # A loop that adds the items one by one calls a method that only the first kind has.
    return Either(options) if len(options) > 1 and operand == later else options[0]


def _sum(start: Expression | None) -> Sum:
    """A sum, which has to start from zero. Any other start would be added again each time reduce runs."""
    if isinstance(start, Constant) and start in _ZEROS:
        return Sum(start.value)
    if isinstance(start, Constant):
        raise Unsupported(f"starts its sum from {start}", "start from 0, and add that in finalize")
    raise NotAFold


def _union_of(kind: type, fold: Fold) -> Fold:
    """The fold, narrowed to a union of sets of this kind."""
    for option in fold.folds if isinstance(fold, Either) else [fold]:
        if isinstance(option, Union) and option.kind is kind:
            return option
    raise NotAFold


def _start(initial: Expression, step: Call, carried: Expression) -> Expression | None:
    """The total before the loop: 0, if `initial` is `0 + FIRST` and `step` is `carried + NEXT`.

    None if `initial` is not one step from some start, as after `total = values[0]`.
    """
    if isinstance(initial, Call) and initial.function == step.function and len(initial.arguments) == 2:
        side = step.arguments.index(carried)
        if initial.arguments[1 - side] == on_first(step.arguments[1 - side]):
            return initial.arguments[side]
    return None


def _kind_if_empty(term: Expression) -> Any:
    """The type of an empty container or text. None for any other term."""
    match term:
        case Call("new", (Constant(kind),)):
            return kind
    return _EMPTY.get(term)


def _conversion(term: Expression, part: Expression) -> Any:
    """The type that `term` converts `part` to: `set` for `set(part)`.

    None if the term is `part` itself, a plain copy of it, or a loop over it. Raises `NotAFold` for any other.
    """
    match term:
        case Call("as", (Constant(kind), inner)) if inner == part:
            return kind
        case Call("items of", (inner,)) if inner == part:
            return None
    if term != part:
        raise NotAFold
    return None


def _of_kind(kind: Any, operation: str, converted: Any) -> Fold:
    """The fold whose total is of type `kind`, and takes in each value by `operation`.

    `converted` is the type that each value is converted to first, as in `total |= set(value)`, or None.
    """
    if kind in SETS and operation == "union" and converted in (None, *SETS, list, tuple):
        return Union(kind)
    if kind in SETS and operation == "|" and converted in (None, *SETS):
        return Union(kind, ITERABLES if converted else SETS)
    if kind is list and operation == "extend" and converted in (None, list, tuple):
        return Concatenation(list)
    if kind in (list, tuple) and operation == "+" and converted in (None, kind):
        return Concatenation(kind, IN_ORDER if converted else _only(kind))
    if kind is str and operation == "+" and converted is None:
        return Concatenation(str, _only(str))
    if kind is Counter and operation == "count" and converted in (None, Counter, dict):
        return ByKey(Sum(None), Counter)
    if kind is Counter and operation == "+" and converted in (None, Counter):
        return ByKey(Sum(None), Counter, DICTS if converted else _only(Counter), positive=True)
    raise NotAFold


def _truth(carried: Expression, initial: Expression, step: Expression, later: Expression) -> Truth | None:
    """`any` or `all`, if the step is one of their spellings. For `any`, those are:

    - `if value: found = True`, which gives a boolean whatever the values are;
    - `found = found or value` and `found |= value`, which give one only if the values are booleans.
    """
    for fold, sign in ((Truth("any"), "|"), (Truth("all"), "&")):
        decisive = fold.function == "any"  # The truth of a value that settles the result.
        sets_flag = _when(later, decisive, Constant(decisive), carried)
        passes_on = (_when(carried, decisive, carried, later), _when(later, decisive, later, carried))
        after_first = replace(step, {carried: Constant(not decisive), NEXT: FIRST})
        if step == sets_flag and initial == after_first:
            return fold
        has_start = initial == after_first and step in (
            call(sign, carried, later),
            call(sign, later, carried),
        )
        if has_start or (step in (sets_flag, *passes_on) and initial in (after_first, on_first(later))):
            return Truth(fold.function, converts=False)
    return None


def _when(test: Expression, truth: bool, then: Expression, otherwise: Expression) -> Call:
    """The term for `then if bool(test) is truth else otherwise`."""
    return call("choice", test, *((then, otherwise) if truth else (otherwise, then)))
