"""An aggregation expression as a plan's expression.

Working out an operand that the row engine would skip is safe: at worst it fails, and the stage goes to rows.
So most operators share one rule, and only the conditions take care to skip what could fail.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from docstore.expressions import Variables, compile_expression
from docstore.expressions.compiler import is_operator
from docstore.expressions.references import References
from docstore.pipeline.columnar.documents import (
    is_column_name,
    new_document,
    or_null,
    reach,
    value_at,
)
from docstore.pipeline.columnar.steps import EACH, SIZE
from docstore.plans.aggregation import ABSENT_VALUE, MOST_ARGUMENTS, NULL, Operator, first_case, literal
from docstore.plans.plan import NOTHING, Call, Constant, Declined, Expression, Field, Path, Variable, call
from docstore.values.types import as_document

_DEEPEST, _LARGEST = 60, 5000
_TRUE, _FALSE = Constant(True), Constant(False)
_COMPARISONS = frozenset({"$eq", "$ne", "$lt", "$lte", "$gt", "$gte"})
_TESTS = _COMPARISONS | {"$and", "$or", "$not", "$isArray", "$isNumber", "$in", "$regexMatch"}
_NEVER_FAIL = _COMPARISONS | {"$and", "$or", "$not", "$isArray", "$isNumber", "$type", "$ifNull"}
_PLAIN_CALLS = ("{?}", "[]", "default", first_case)


@dataclass(frozen=True)
class Scope:
    """What the names in an expression stand for."""

    document: Expression
    variables: Variables  # Those of the command, which are constants.
    arrays: Collection[Path]  # The columns that are known to hold an array.
    counted: Collection[Path] = ()  # The arrays whose lengths are columns of their own.
    joined: Collection[Path] = ()  # The arrays that a join makes, whose fields are columns of their own.
    bound: Mapping[str, Expression] = field(default_factory=dict)  # The variables of `$let` and of loops.
    depth: int = 0  # How many of those the expression is inside.

    def lower(self, spec: Any) -> Expression:
        return checked_size(self._lower(spec))

    def _lower(self, spec: Any) -> Expression:
        reads = References(spec)
        if reads.is_volatile:
            raise Declined("it has an operator that depends on more than its arguments, such as $rand")
        if not reads.fields and reads.variables.isdisjoint(self.bound):
            return literal(compile_expression(spec, self.variables)({}))
        if type(spec) is str:
            return self._reference(spec)
        if isinstance(spec, list):
            return call("[]", *(or_null(self.lower(item)) for item in spec))
        fields = as_document(spec) or {}
        if not is_operator(fields):
            return new_document({name: self.lower(part) for name, part in fields.items()})
        ((name, argument),) = fields.items()
        form = _FORMS.get(name)
        return (form and form(self, argument)) or self._operator(name, argument)

    def condition(self, spec: Any) -> Expression:
        """True or False, as MongoDB counts the value."""
        value = self.lower(spec)
        return value if _name_of(value) in _TESTS else apply("$and", value)

    def binding(self, values: Mapping[str, Expression]) -> "Scope":
        if "CURRENT" in values:
            raise Declined("it binds $$CURRENT")
        variables = {name: value for name, value in self.variables.items() if name not in values}
        return replace(self, variables=variables, bound={**self.bound, **values}, depth=self.depth + 1)

    def _reference(self, spec: str) -> Expression:
        name, *parts = (spec[2:] if spec.startswith("$$") else f"CURRENT.{spec[1:]}").split(".")
        root = self.bound.get(name, self.document)
        value = value_at(root, tuple(parts), self.arrays)
        if parts and self.joined:
            parent, rest = reach(root, tuple(parts[:-1]), self.arrays)
            if isinstance(parent, Field) and parent.path in self.joined and not rest:
                return replace(parent, path=(*parent.path, EACH, parts[-1]))
        return value

    def _operator(self, name: str, argument: Any) -> Expression:
        """The row engine's own operator, as a function of the largest parts that can be worked out first."""
        inputs: dict[Expression, int] = {}

        def stand_in(value: Expression) -> str:
            return f"${inputs.setdefault(value, len(inputs))}"

        def template(spec: Any, inner: frozenset[str]) -> Any:
            """`inner` has the variables that are bound between the operator and this part of it."""
            reads = References(spec)
            if not reads.fields and reads.variables.isdisjoint(self.bound):
                return spec
            if (type(spec) is str or is_operator(spec)) and reads.variables.isdisjoint(inner):
                return stand_in(self.lower(spec))
            if isinstance(spec, list):
                return [template(item, inner) for item in spec]
            if (fields := as_document(spec)) is None:
                return spec
            if "$getField" in fields and "" in reads.fields:
                raise Declined("it reads a field by name inside a loop")
            return {key: template(part, inner | _binds(key, part)) for key, part in fields.items()}

        is_named = isinstance(argument, dict) and not is_operator(argument) and name in _NAMED
        given = argument if is_named or isinstance(argument, list) else [argument]
        parts: dict[Any, Any] = dict(argument.items() if is_named else enumerate(given))
        if name in _NESTED:
            operands, rewritten = None, template(argument, _binds(name, argument))
        else:
            values = {key: self.lower(part) for key, part in parts.items()}
            parts |= {key: stand_in(it) for key, it in values.items() if not isinstance(it, Constant)}
            parts |= {key: _spelt(it) for key, it in values.items() if isinstance(it, Constant)}
            operands = {key: it if isinstance(it, Constant) else inputs[it] for key, it in values.items()}
            rewritten = parts if is_named else list(parts.values())
            rewritten = rewritten if given is argument else parts[0]
        if len(inputs) > MOST_ARGUMENTS:
            raise Declined(f"{name} has too many operands")
        operator = Operator(name, rewritten, self.variables, operands)
        return call(operator, *inputs) if inputs else literal(operator())


# The operators whose argument names its operands, each of which is an expression.
_NAMED = frozenset(
    """$convert $dateAdd $dateSubtract $dateDiff $dateTrunc $dateToString $dateFromString $dateToParts
    $dateFromParts $regexMatch $regexFind $regexFindAll $replaceOne $replaceAll $trim $ltrim $rtrim $year
    $month $dayOfMonth $hour $minute $second $millisecond $dayOfYear $dayOfWeek $week $isoWeekYear $isoWeek
    $isoDayOfWeek $getField $firstN $lastN $minN $maxN""".split()  # noqa: SIM905
)
# Those whose argument also holds other things, such as the names of variables.
_NESTED = frozenset(
    "$map $filter $reduce $let $switch $zip $sortArray $setField $unsetField $median $percentile".split()  # noqa: SIM905
)


def checked_size(value: Expression) -> Expression:
    """Each use of a variable or a field repeats its expression, which could so grow without bound."""
    level, size = [value], 0
    for _ in range(_DEEPEST):
        level = [argument for node in level if isinstance(node, Call) for argument in node.arguments]
        if not level:
            return value
        if (size := size + len(level)) > _LARGEST:
            break
    raise Declined("its expressions are too large")


def _spelt(constant: Constant) -> Any:
    return "$$REMOVE" if constant == ABSENT_VALUE else {"$literal": constant.value}


def _binds(name: str, argument: Any) -> frozenset[str]:
    """The variables that an operator binds."""
    if name == "$reduce":
        return frozenset({"this", "value"})
    if name not in ("$let", "$map", "$filter"):
        return frozenset()
    names = frozenset(argument["vars"] if name == "$let" else [argument.get("as", "this")])
    if "CURRENT" in names:
        raise Declined("it binds $$CURRENT")
    return names


def apply(name: str, *values: Expression) -> Expression:
    """An operator that takes its operands by position."""
    scope = Scope(ABSENT_VALUE, {}, (), bound={f"v{number}": it for number, it in enumerate(values)})
    return scope._operator(name, [f"$${variable}" for variable in scope.bound])


def _name_of(value: Expression) -> str | None:
    return value.function.name if isinstance(value, Call) and isinstance(value.function, Operator) else None


def can_fail(value: Expression) -> bool:
    if not isinstance(value, Call):
        return False
    is_safe = value.function in _PLAIN_CALLS or _name_of(value) in _NEVER_FAIL
    return not is_safe or any(map(can_fail, value.arguments))


def cases(branches: list[tuple[Expression, Expression]], default: Expression) -> Expression:
    """The value of the first branch whose condition holds."""
    parts = [*(part for branch in branches for part in branch), default]
    if not any(map(can_fail, parts[1:])):
        return call(first_case, *parts) if branches else default
    return call("choice", *branches[0], cases(branches[1:], default)) if branches else default


def _cond(scope: Scope, spec: Any) -> Expression:
    test, then, otherwise = (spec["if"], spec["then"], spec["else"]) if isinstance(spec, dict) else spec
    return cases([(scope.condition(test), scope.lower(then))], scope.lower(otherwise))


def _switch(scope: Scope, spec: Any) -> Expression:
    branches = [(scope.condition(it["case"]), scope.lower(it["then"])) for it in spec["branches"]]
    if "default" in spec:
        return cases(branches, scope.lower(spec["default"]))
    has_branch = cases([(test, _TRUE) for test, _ in branches], _FALSE)
    return call("choice", has_branch, cases(branches, NULL), call(_no_branch))


def _no_branch() -> None:
    raise Declined("no branch of $switch matches in some documents")


def _logic(name: str) -> Callable[[Scope, Any], Expression]:
    def lower(scope: Scope, spec: Any) -> Expression:
        tests = list(map(scope.condition, spec if isinstance(spec, list) else [spec]))
        result = tests[-1]
        if not any(map(can_fail, tests[1:])):
            return apply(name, *tests)
        for test in reversed(tests[:-1]):
            sides = (result, _FALSE) if name == "$and" else (_TRUE, result)
            result = checked_size(call("choice", test, *sides))
        return result

    return lower


def _if_null(scope: Scope, spec: Any) -> Expression:
    *values, result = map(scope.lower, spec)
    for value in reversed(values):
        if can_fail(result):
            result = call("choice", apply("$eq", apply("$ifNull", value, NULL), NULL), result, value)
        else:
            result = apply("$ifNull", value, result)
    return result


def _let(scope: Scope, spec: Any) -> Expression:
    values = {name: scope.lower(value) for name, value in spec["vars"].items()}
    body, risky = scope.binding(values).lower(spec["in"]), list(filter(can_fail, values.values()))
    return call("item", call("()", body, *risky), Constant(0)) if risky else body


def _loop(name: str) -> Callable[[Scope, Any], Expression | None]:
    def lower(scope: Scope, spec: Any) -> Expression | None:
        if "limit" in spec:
            return None
        array, item = scope.lower(spec["input"]), Variable(f"item{scope.depth}")
        inner = scope.binding({spec.get("as", "this"): item})
        if name == "$map":
            element = or_null(inner.lower(spec["in"]))
        else:
            element = call("choice", inner.condition(spec["cond"]), item, NOTHING)
        # Of anything but an array, this gives null or fails, as the loop would.
        otherwise = apply("$reverseArray", array)
        return call("choice", apply("$isArray", array), call("collect", array, item, element), otherwise)

    return lower


def _get_field(scope: Scope, spec: Any) -> Expression | None:
    """A field of the whole document is a column like any other, even if its name has a dot."""
    is_short = not isinstance(spec, dict) or is_operator(spec)
    named = {"field": spec, "input": "$$CURRENT"} if is_short else spec
    name = scope.lower(named["field"])
    if (
        named["input"] in ("$$ROOT", "$$CURRENT")
        and isinstance(name, Constant)
        and is_column_name(name.value)
    ):
        value, rest = reach(scope.document, (name.value,), scope.arrays)
        if not rest:
            return value
    return scope.lower({"$getField": named}) if is_short else None


def _size(scope: Scope, spec: Any) -> Expression:
    array = scope.lower(spec[0] if isinstance(spec, list) else spec)
    if isinstance(array, Field) and array.path in scope.counted:
        return replace(array, path=(*array.path, SIZE))
    return apply("$size", array)


_FORMS: dict[str, Callable[[Scope, Any], Expression | None]] = {
    "$and": _logic("$and"),
    "$cond": _cond,
    "$filter": _loop("$filter"),
    "$getField": _get_field,
    "$ifNull": _if_null,
    "$let": _let,
    "$map": _loop("$map"),
    "$or": _logic("$or"),
    "$size": _size,
    "$switch": _switch,
}
