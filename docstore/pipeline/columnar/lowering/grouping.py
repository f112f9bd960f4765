"""`$group`, and the stages that are rewrites to it."""

from itertools import pairwise
from typing import Any

from docstore.pipeline.accumulators import group_key
from docstore.pipeline.columnar.documents import new_document, or_null
from docstore.pipeline.columnar.lowering.builder import Builder
from docstore.pipeline.columnar.lowering.expressions import apply, cases
from docstore.pipeline.columnar.lowering.reshaping import unset
from docstore.pipeline.columnar.steps import (
    Aggregate,
    Collect,
    Group,
    Key,
    Pick,
    Sort,
    Summarise,
    field,
    paths_in,
)
from docstore.plans.aggregation import NULL
from docstore.plans.plan import Constant, Declined, Expression, Field, call, substitute
from docstore.values.codec import Document
from docstore.values.numbers import to_float, whole_number
from docstore.values.types import MISSING

_COUNT = {"count": {"$sum": 1}}
_SUMMARIES = ("$sum", "$avg", "$min", "$max", "$stdDevPop", "$stdDevSamp")
# These can take their rows in any order, given the keys that a sort before the group would have used.
_NEED_NO_SORT = {
    "$sum",
    "$avg",
    "$count",
    "$stdDevPop",
    "$stdDevSamp",
    "$first",
    "$last",
    "$firstN",
    "$lastN",
}


def group(plan: Builder, spec: Document) -> None:
    accumulators = {name: accumulator for name, accumulator in spec.items() if name != "_id"}
    _group_by(plan, plan.scope.lower(group_key(spec["_id"])), accumulators)


def _group_by(plan: Builder, key: Expression, spec: Document) -> None:
    accumulators = {name: next(iter(accumulator.items())) for name, accumulator in spec.items()}
    order: tuple[Key, ...] = ()
    last = plan.step
    if (
        isinstance(last, Sort)
        and last.most is None
        and {it for it, _ in accumulators.values()} <= _NEED_NO_SORT
    ):
        plan.step, order = last.source, last.keys
    outputs = _Outputs(plan, order)
    key = or_null(key)
    fields: dict[str, Expression] = {"_id": field(outputs.name, "_id")}
    if order:  # Of equal keys, such as 1 and 1.0, the first in the order stands for all.
        key = plan.bound(key)
        fields["_id"] = outputs.picked(key, Pick(order))
    fields |= {name: outputs.lower(*accumulator) for name, accumulator in accumulators.items()}
    plan.add(Group, outputs.name, key, outputs.aggregates)
    plan.document = new_document(fields)


def count(plan: Builder, name: str) -> None:
    group(plan, {"_id": None, name: {"$sum": 1}})
    unset(plan, "_id")


def sort_by_count(plan: Builder, spec: Any) -> None:
    group(plan, {"_id": spec, **_COUNT})
    plan.add(Sort, plan.sort_keys({"count": -1}))


def bucket(plan: Builder, spec: Document) -> None:
    value, bounds = (
        plan.bound(plan.scope.lower(spec["groupBy"])),
        list(map(plan.scope.lower, spec["boundaries"])),
    )
    default = plan.scope.lower(spec.get("default", "$$REMOVE"))
    branches = [(apply("$lt", value, upper), lower) for lower, upper in pairwise([default, *bounds])]
    key = plan.bound(cases(branches, default))
    if "default" not in spec:
        plan.compute(call(_check_bucket, key))
    _group_by(plan, key, spec.get("output", _COUNT))


def _check_bucket(key: Any) -> None:
    if key is MISSING:
        raise Declined("some values are outside the boundaries")


class _Outputs:
    """The aggregates of one `$group`. If the `$sort` before it is skipped, `order` has that sort's keys."""

    def __init__(self, plan: Builder, order: tuple[Key, ...]) -> None:
        self._plan, self._order = plan, order
        self.name = plan.new_name()
        self.aggregates: dict[str, Aggregate] = {}

    def lower(self, function: str, argument: Any) -> Expression:
        """The expression by which later stages read an accumulator's result."""
        plan, scope = self._plan, self._plan.scope
        if function == "$count":
            return self._named(Summarise("$sum", Constant(1)))
        if function in _SUMMARIES:
            return self._named(Summarise(function, scope.lower(argument)))
        if function in ("$median", "$percentile"):
            fractions = tuple(map(to_float, self._constant(argument.get("p", [0.5]))))
            return self._named(Summarise(function, scope.lower(argument["input"]), fractions))
        if function in ("$first", "$last"):
            return self.picked(scope.lower(argument), Pick(self._order, is_last=function == "$last"))
        if function in ("$push", "$addToSet"):
            value = plan.bound(scope.lower(argument))
            return self._named(Collect(value, "present" if function == "$push" else "distinct"))
        if function in ("$top", "$bottom"):
            # Of equal keys, both keep the first.
            keys = [Key(it, way != (function == "$bottom")) for it, way in plan.sort_keys(argument["sortBy"])]
            return self.picked(scope.lower(argument["output"]), Pick(tuple(keys)))
        if function in ("$topN", "$bottomN", "$firstN", "$lastN", "$minN", "$maxN"):
            return self._named(self._counted(function, argument))
        raise Declined(f"columns have no {function}")

    def picked(self, value: Expression, pick: Pick) -> Expression:
        value, output = self._plan.bound(or_null(value)), self._named(pick)
        return substitute(
            value, {field(*it): field(self.name, output.path[1], *it) for it in paths_in(value)}
        )

    def _counted(self, function: str, spec: Document) -> Collect:
        plan, count = self._plan, whole_number(self._constant(spec["n"])) or 0
        value = plan.bound(or_null(plan.scope.lower(spec.get("input", spec.get("output")))))
        if function in ("$topN", "$bottomN"):
            keeps: Any = "first" if function == "$topN" else "greatest"
            return Collect(value, keeps, count, plan.sort_keys(spec["sortBy"]))
        if function in ("$minN", "$maxN"):
            return Collect(
                value, "first", count, (Key(value, function == "$maxN"),), apply("$ne", value, NULL)
            )
        return Collect(value, "first" if function == "$firstN" else "last", count, self._order)

    def _constant(self, spec: Any) -> Any:
        if not isinstance(value := self._plan.scope.lower(spec), Constant):
            raise Declined("n of an accumulator depends on the group")
        return value.value

    def _named(self, aggregate: Aggregate) -> Field:
        known = {own: name for name, own in self.aggregates.items()}
        output = known.get(aggregate, str(len(known)))
        self.aggregates[output] = aggregate
        if isinstance(aggregate, Collect):
            self._plan.counted.add((self.name, output))
        return field(self.name, output)
