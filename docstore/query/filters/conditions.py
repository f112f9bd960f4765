"""Conditions on a field, such as `{"$gt": 5}`, and how they apply to the values that a path reaches."""

from collections.abc import Callable, Sequence
from typing import Any

from docstore.values.paths import Parts, descend, locate
from docstore.values.types import MISSING

Test = Callable[[Any], bool]


def always(value: Any) -> bool:
    return True


def never(value: Any) -> bool:
    return False


def all_of(tests: Sequence[Test]) -> Test:
    if len(tests) == 1:
        return tests[0]

    def passes(value: Any) -> bool:
        for test in tests:  # noqa: SIM110 (a generator would double the cost per document)
            if not test(value):
                return False
        return True

    return passes


def any_of(tests: Sequence[Test]) -> Test:
    def passes(value: Any) -> bool:
        for test in tests:  # noqa: SIM110
            if test(value):
                return True
        return False

    return passes


def negate(test: Test) -> Test:
    return lambda value: not test(value)


class Condition:
    """Holds if any value that the path reaches passes the test. An array also offers its elements.

    `{operator: operand}` spells the same condition, except in a `Negation`.
    """

    __slots__ = ("operand", "operator", "test")
    sees_elements = True

    def __init__(self, operator: str, test: Test, operand: Any) -> None:
        self.operator = operator
        self.test = test
        self.operand = operand

    def on(self, parts: Parts) -> Test:
        """The condition as a test of documents."""
        test, elements, name = self.test, self.sees_elements, parts[0]

        def on_field(document: Any) -> bool:
            value = document.get(name, MISSING)
            return test(value) or (elements and type(value) is list and any(map(test, value)))

        def on_path(document: Any) -> bool:
            value, _ = descend(document, parts)
            if type(value) is not list:
                return test(value)
            return any(test(value) for value, _ in locate(document, parts, elements))

        return on_field if len(parts) == 1 else on_path

    def position(self, document: Any, parts: Parts) -> int | None:
        """Which array element met the condition, if one did."""
        for value, position in locate(document, parts, self.sees_elements):
            if self.test(value):
                return self._position_within(value) if position is None else position
        return None

    def _position_within(self, value: Any) -> int | None:
        return None


class ArrayCondition(Condition):
    """A condition on an array as a whole."""

    __slots__ = ()
    sees_elements = False


class ElementCondition(ArrayCondition):
    """Holds for an array in which some element passes."""

    __slots__ = ("is_on_values", "passes")

    def __init__(self, passes: Test, operand: Any, is_on_values: bool) -> None:
        super().__init__("$elemMatch", lambda value: type(value) is list and any(map(passes, value)), operand)
        self.passes, self.is_on_values = passes, is_on_values

    def _position_within(self, value: Any) -> int | None:
        return next(position for position, item in enumerate(value) if self.passes(item))


class Negation(Condition):
    """`$not` of some conditions, which are its operand.

    It holds unless they all hold. In an array, each of them may be met by a different element.
    """

    __slots__ = ()

    def __init__(self, *conditions: Condition) -> None:
        super().__init__("$not", negate(all_of([condition.test for condition in conditions])), conditions)

    def on(self, parts: Parts) -> Test:
        return negate(all_of([condition.on(parts) for condition in self.operand]))

    def position(self, document: Any, parts: Parts) -> int | None:
        return None
