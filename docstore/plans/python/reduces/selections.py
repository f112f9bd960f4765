"""Recognises loops that keep the best value so far: minimums and maximums, with or without a key.

`max(values, key=lambda it: it["at"])` has the step `NEXT if NEXT["at"] > best["at"] else best`, and so does a
loop that is written by hand.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from docstore.plans.folds import KEY_FUNCTIONS, VALUE, Extreme
from docstore.plans.plan import Call, Constant, Expression, walk
from docstore.plans.python.reduces.terms import (
    FIRST,
    NEXT,
    NotAFold,
    PartPath,
    on_first,
    place,
    replace,
    root_and_path,
)
from docstore.plans.python.symbolic.symbols import NONE

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Guard(NamedTuple):
    """A step of the form `when_none if subject is None else otherwise`."""

    subject: Expression
    when_none: Expression
    otherwise: Expression


def none_guard(step: Expression) -> Guard | None:
    """The step's `Guard`, if it begins as a loop does that starts from `best = None`."""
    match step:
        case Call("choice", (Call("is", (subject, none)), when_none, otherwise)) if none == NONE:
            return Guard(subject, when_none, otherwise)
    return None


@dataclass(frozen=True)
class BestSoFar:
    """How a loop picks its value. In `if value["n"] > best["n"]`, `sign` is ">" and `key` is `VALUE["n"]`."""

    sign: str  # A later value is taken if its key stands in this relation to the best key so far.
    key: Expression
    start: Constant | None  # The best key before the loop, such as 0. None if it starts from the first value.
    compares_itself: bool  # Whether the variable is its own key, as in `if value > best`.
    tested_for_none: frozenset[Expression]  # The variables that the loop tests with `is None`.
    never_none: frozenset[Expression]  # Those that the key is read from, which would fail on None.

    def fold(self, path: PartPath) -> Extreme:
        """The minimum or maximum that this is, for the part of the values at `path`."""
        is_plain = self.key == place(VALUE, path) and (self.compares_itself or self.start is None)
        if not is_plain and not all(map(_is_allowed_in_key, walk(self.key))):
            raise NotAFold("chooses by a key that is more than fields, their lengths and arithmetic")
        function: Literal["min", "max"] = "min" if "<" in self.sign else "max"
        return Extreme(
            function, None if is_plain else self.key, "last" if "=" in self.sign else "first", self.start
        )

    def is_like(self, other: "BestSoFar") -> bool:
        """Whether both always pick from the same value."""
        return (self.sign, self.key, self.start) == (other.sign, other.key, other.start)

    def paths_read(self) -> Iterator[PartPath]:
        """The parts of a value that its key reads."""
        return _paths_read(self.key)


def selection_in(
    own: Expression, initial: Expression, step: Expression, path: PartPath, loops: Mapping[Expression, Call]
) -> BestSoFar | None:
    """How the loop picks a value for the variable `own`, or None if its step is no choice by `<` or `>`.

    The best key may be kept in another variable, which the same test must set:

        if value["at"] > latest:
            latest, page = value["at"], value["page"]

    `loops` has the `loop` term of each such variable. Raises `NotAFold` if the choice is of any other form.
    """
    if not (isinstance(step, Call) and step.function == "choice"):
        return None
    condition = step.arguments[0]
    if not (isinstance(condition, Call) and condition.function in _MIRRORED):
        return None
    # Whether the new value is taken when the test holds. With `best if best >= value else value`, it is not.
    takes_if = step.arguments[2] == own

    def sides(term: Expression, test: Expression) -> tuple[Expression, Expression]:
        """The term's result when the loop selects the value, and its result when the loop does not."""
        if not (isinstance(term, Call) and term.function == "choice" and term.arguments[0] == test):
            raise NotAFold
        return (term.arguments[1], term.arguments[2]) if takes_if else (term.arguments[2], term.arguments[1])

    if sides(step, condition) != (place(NEXT, path), own):
        raise NotAFold
    taken, initials, tested = {own: place(NEXT, path)}, {own: initial}, set()
    for other in {node for node in walk(condition) if node in loops} - set(walk(own)):
        _, initials[other], other_step = loops[other].arguments
        guard = none_guard(other_step)
        taken[other], kept = sides(guard.otherwise if guard else other_step, condition)
        if kept != other or (guard and guard.when_none != taken[other]):
            raise NotAFold
        tested |= {guard.subject} if guard else set()

    # The test has to compare the new value's key with the same key of the value that was last taken.
    sign, (new, best) = str(condition.function), condition.arguments
    if NEXT in walk(best):
        sign, new, best = _MIRRORED[sign], best, new
    if replace(best, taken) != new or NEXT in walk(best) or NEXT not in walk(new):
        raise NotAFold

    # A variable starts from the first value, or from a constant that the first value meets in the same test.
    starts = {
        it: _start(initial, takes_if) for it, initial in initials.items() if initial != on_first(taken[it])
    }
    start = replace(best, starts) if starts else None
    first_test = replace(condition, {**starts, NEXT: FIRST})
    if not isinstance(start, Constant | None) or any(
        sides(initials[it], first_test)[0] != on_first(taken[it]) for it in starts
    ):
        raise NotAFold
    never_none = frozenset(it for it in taken if taken[it] in walk(new))
    key = replace(new, {NEXT: VALUE})
    return BestSoFar(
        sign if takes_if else _NEGATED[sign], key, start, best == own, frozenset(tested), never_none
    )


def _start(initial: Expression, takes_if: bool) -> Expression:
    """The constant that a variable held before the loop, such as the 0 in `best = 0`.

    `initial` is its term after the pass over the first value: a choice between that value and the constant.
    """
    match initial:
        case Call("choice", (_, then, otherwise)) if isinstance(otherwise if takes_if else then, Constant):
            return otherwise if takes_if else then
    raise NotAFold


def _is_allowed_in_key(node: Expression) -> bool:
    return (
        node.function in KEY_FUNCTIONS
        if isinstance(node, Call)
        else isinstance(node, Constant) or node == VALUE
    )


def _paths_read(key: Expression) -> Iterator[PartPath]:
    root, path = root_and_path(key)
    if root == VALUE:
        yield path
    for part in (*path, *(root.arguments if isinstance(root, Call) else ())):
        yield from _paths_read(part)
