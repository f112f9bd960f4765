"""Exploring every path through a piece of code, by running it again for each outcome of each condition."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from docstore.plans.plan import Call, Constant, Expression, Step
from docstore.plans.python.symbolic.symbols import Unsupported

MOST_PATHS = 128
_MOST_EFFORT = 80_000  # In instructions, or work that takes as long. It comes to about a quarter of a second.


class TooManyPaths(Unsupported):
    pass


class TooMuchEffort(Unsupported):
    def __init__(self) -> None:
        super().__init__("takes too many steps to plan")


Chooser = Callable[[Expression, Expression, Expression], Expression]


def choice(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    return Call("choice", (condition, then, otherwise))


@dataclass
class Tree:
    """Steps that always run, and then either a fork or the code's result."""

    steps: list[Step]
    result: Any = None
    fork: "tuple[Expression, Tree, Tree] | None" = None

    def nodes(self) -> Iterator["Tree"]:
        yield self
        for side in self.fork[1:] if self.fork else ():
            yield from side.nodes()

    def results(self) -> list[Any]:
        return [node.result for node in self.nodes() if not node.fork]

    def merged(self, value_in: Callable[[Any], Expression], choose: Chooser = choice) -> Expression:
        """One expression, made of choices, for a value that each path's result holds."""
        if self.fork is None:
            return value_in(self.result)
        condition, then, otherwise = self.fork
        sides = then.merged(value_in, choose), otherwise.merged(value_in, choose)
        return sides[0] if sides[0] == sides[1] else choose(condition, *sides)

    def changed_leaves(self, before: list[Expression]) -> set[int]:
        """The positions where any result's `leaves` differ from these."""
        return {n for result in self.results() for n, leaf in enumerate(result.leaves) if leaf != before[n]}

    def merged_leaf(self, position: int, choose: Chooser = choice) -> Expression:
        return self.merged(lambda result: result.leaves[position], choose)


@dataclass
class _Run:
    decided: dict[Expression, bool]
    ahead: set[Expression]  # Decided, but not met yet: until they are, the steps belong to an outer node.
    steps: list[Step] = field(default_factory=list)


class _Undecided(Exception):
    pass


class Explorer:
    def __init__(self) -> None:
        self.most_paths = MOST_PATHS
        self._run = _Run({}, set())
        self._effort_left = _MOST_EFFORT

    def spend(self, effort: int) -> None:
        """One budget covers all the attempts on a function, so that planning never takes long."""
        self._effort_left -= effort
        if self._effort_left < 0:
            raise TooMuchEffort

    def explore(self, code: Callable[[], Any]) -> Tree:
        outer, forks = self._run, 0
        met = {
            condition: outcome for condition, outcome in outer.decided.items() if condition not in outer.ahead
        }

        def grow(choices: dict[Expression, bool]) -> Tree:
            nonlocal forks
            run = self._run = _Run(met | choices, set(choices))
            result = condition = None
            try:
                result = code()
            except _Undecided as undecided:
                condition = undecided.args[0]
            if run.ahead:
                raise Unsupported("uses a value that changed while it was being read")
            if condition is None:
                return Tree(run.steps, result)
            forks += 1
            if forks >= self.most_paths:
                raise TooManyPaths(f"has more than {self.most_paths} paths through its conditions")
            sides = grow(choices | {condition: True}), grow(choices | {condition: False})
            return Tree(run.steps, fork=(condition, *sides))

        try:
            return grow({})
        finally:
            self._run = outer

    def record(self, step: Step) -> None:
        if not self._run.ahead:
            self._run.steps.append(step)

    def decide(self, condition: Expression) -> bool:
        if isinstance(condition, Constant):
            return bool(condition.value)
        if isinstance(condition, Call) and is_truth_test(condition):
            return self.decide(condition.arguments[0]) == (condition.function is bool)
        if condition not in self._run.decided:
            raise _Undecided(condition)
        self._run.ahead.discard(condition)
        return self._run.decided[condition]


def is_truth_test(expression: Call) -> bool:
    return expression.function in ("not", bool) and len(expression.arguments) == 1 and not expression.keywords
