"""The table of stages that have a plan, and those that choose, order, unwind or join documents."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pymongo.errors import OperationFailure

from docstore.expressions.references import References
from docstore.expressions.reshaping import read_stage
from docstore.pipeline.columnar.documents import new_document
from docstore.pipeline.columnar.lowering import filters, grouping, reshaping, windows
from docstore.pipeline.columnar.lowering.builder import Builder, Surroundings
from docstore.pipeline.columnar.lowering.expressions import Scope, checked_size
from docstore.pipeline.columnar.lowering.join_keys import split_join_keys
from docstore.pipeline.columnar.steps import (
    Bind,
    Group,
    Join,
    Reached,
    Relation,
    Sample,
    Slice,
    Sort,
    Step,
    Union,
    Unwind,
    chain_of,
    field,
)
from docstore.pipeline.stage import Spec
from docstore.pipeline.windows.fill import rewrite_fill
from docstore.plans.plan import Constant, Declined
from docstore.runtime import deadline
from docstore.storage import Snapshot
from docstore.values.codec import Document
from docstore.values.numbers import to_float, whole_number

_MOST_STEPS = 100  # Each step is a few frames on Python's stack.
_QUERY_COST = 50  # A query through an index takes as long as joining this many documents on columns.
_MOST_FOR_EACH = 10  # Without a key, columns repeat the other documents for each row, where rows share them.
# These give the same documents, in the same order, whether they run before a join or on each row's matches.
_BY_DOCUMENT = {
    *("$project", "$set", "$addFields", "$unset", "$replaceRoot", "$replaceWith"),
    *("$match", "$sort", "$unwind", "$lookup"),
}


class Lowered(NamedTuple):
    """The plan of the first `end` stages, and why the next one has none."""

    relation: Relation
    end: int
    reason: str = ""


def lower(specs: Sequence[Spec], snapshot: Snapshot, surroundings: Surroundings) -> Lowered:
    """Plan as many of the first stages as have a plan. The row engine has already checked their syntax."""
    plan, position = Builder(surroundings, snapshot), 0
    while position < len(specs):
        before = plan.relation
        plan.begin(position)
        try:
            position += _lower_next(plan, specs[position:])
        except (Declined, OperationFailure, RecursionError) as error:
            deadline.check()
            return Lowered(before, position, str(error) or type(error).__name__)
    return Lowered(plan.relation, position)


def _lower_next(plan: Builder, specs: Sequence[Spec]) -> int:
    """Add the first of the stages, or the first two, to the plan. Gives their number."""
    (name, spec), following = specs[0], dict(specs[1:2])
    if name not in _STAGES:
        raise Declined("columns have no plan for it")
    taken = 1
    if name == "$lookup" and (unwind := _unwind_of(spec["as"], following.get("$unwind"))):
        _lookup(plan, spec, unwind)
        taken = 2
    else:
        _STAGES[name](plan, spec)
    checked_size(plan.document)
    if len(chain_of(plan.step)) > _MOST_STEPS:
        raise Declined("the pipeline is too long")
    return taken


def _add_stages(plan: Builder, specs: Sequence[Spec]) -> None:
    while specs:
        specs = specs[_lower_next(plan, specs) :]


def _limit(plan: Builder, spec: Any) -> None:
    count = whole_number(spec) or 0
    plan.step = _cut(plan.step, count)
    plan.add(Slice, limit=count)


def _cut(step: Step, most: int) -> Step:
    """The same step, for a reader that needs only so many of its first rows."""
    match step:
        case Sort():
            return replace(step, most=min(most, step.most or most))
        case Slice():
            return replace(step, source=_cut(step.source, most + step.skip))
        case Bind():
            return replace(step, source=_cut(step.source, most))
    return step


def _sample(plan: Builder, spec: Document) -> None:
    plan.add(Sample, int(min(to_float(spec["size"]), 2**62)), plan.surroundings.seed + plan.stage)


def _unwind(plan: Builder, spec: Any) -> None:
    options = {"path": spec} if isinstance(spec, str) else spec
    name, path = plan.new_name(), options["path"][1:]
    plan.add(Unwind, name, plan.value(path, "$unwind"), options.get("preserveNullAndEmptyArrays", False))
    reshaping.set_fields(plan, {path: field(name, "item")}, creates=False)
    if "includeArrayIndex" in options:
        reshaping.set_fields(plan, {options["includeArrayIndex"]: field(name, "index")})


def _unwind_of(path: str, spec: Any) -> Document | None:
    """The options of an `$unwind` of just this path, which a join can do without making arrays."""
    options = {"path": spec} if isinstance(spec, str) else spec or {}
    return options if options.get("path") == f"${path}" and "includeArrayIndex" not in options else None


def _other(plan: Builder, collection: str | None) -> Builder:
    if collection is None:
        raise Declined("it reads $documents")
    return Builder(
        plan.surroundings, plan.surroundings.snapshot_of(collection), f"{plan.new_name()}c", plan.stage
    )


def _lookup(plan: Builder, spec: Document, unwind: Document | None = None) -> None:
    """The other collection's pipeline runs once, and its results are then joined to the documents by key."""
    other, stages = _other(plan, spec.get("from")), list(map(read_stage, spec.get("pipeline", [])))
    is_exact, let = "localField" not in spec, spec.get("let", {})
    values = {name: plan.bound(plan.scope.lower(value)) for name, value in let.items()}
    if is_exact:
        foreign_keys, local_keys, stages = split_join_keys(stages, let)
        local, foreign = (
            _key(plan, plan.scope.binding(values), local_keys),
            _key(other, other.scope, foreign_keys),
        )
        paths = [key[1:] for key in foreign_keys if not key.startswith("$$")]
    else:
        paths = [spec["foreignField"]]
        local, foreign = plan.reach(spec["localField"]), other.reach(paths[0])
    is_keyed = not is_exact or bool(local_keys)
    reads = References([dict([stage]) for stage in stages])
    if reads.is_volatile or reads.variables & let.keys() or (is_keyed and dict(stages).keys() - _BY_DOCUMENT):
        raise Declined("its pipeline has to run for each document")
    has_few = _most_rows(plan.step) * _QUERY_COST < plan.surroundings.snapshot_of(spec["from"]).count
    if has_few and any(plan.surroundings.has_index(spec["from"], path) for path in paths):
        raise Declined("so few documents are joined sooner through an index")
    _add_stages(other, stages)
    if not is_keyed and _most_rows(other.step) > _MOST_FOR_EACH:
        raise Declined("it has no join key, so every document may get many others")
    name, keeps_empty = plan.new_name(), bool(unwind and unwind.get("preserveNullAndEmptyArrays"))
    plan.add(Join, name, local, other.relation, foreign, is_exact, unwind is not None, keeps_empty)
    if unwind is None:
        plan.counted.add((name,))
        plan.joined.add((name,))
    reshaping.set_fields(plan, {spec["as"]: field(name)})


def _key(plan: Builder, scope: Scope, specs: list[str]) -> Reached:
    """One value to join on. Several are the fields of a document, and none is a constant."""
    values = {str(number): plan.bound(scope.lower(spec)) for number, spec in enumerate(specs)}
    return Reached(values["0"] if len(values) == 1 else new_document(values), ())


def _most_rows(step: Step) -> float:
    """How many rows the step can give, as far as a limit or a count tells."""
    match step:
        case Slice(limit=int(most)) | Sample(size=most):
            return most
        case Group(key=Constant()):
            return 1
        case Bind() | Sort() | Slice() | Join(unwinds=False):
            return _most_rows(step.source)
    return float("inf")


def _union_with(plan: Builder, spec: Any) -> None:
    options = {"coll": spec} if isinstance(spec, str) else spec
    other, name = _other(plan, options.get("coll")), plan.new_name()
    _add_stages(other, list(map(read_stage, options.get("pipeline", []))))
    plan.add(Union, name, plan.document, other.relation)
    plan.document = field(name)


_STAGES: dict[str, Callable[[Builder, Any], None]] = {
    "$addFields": reshaping.add_fields,
    "$bucket": grouping.bucket,
    "$count": grouping.count,
    "$fill": lambda plan, spec: _add_stages(plan, rewrite_fill(spec)),
    "$group": grouping.group,
    "$limit": _limit,
    "$lookup": _lookup,
    "$match": filters.match,
    "$project": reshaping.project,
    "$replaceRoot": lambda plan, spec: reshaping.replace_with(plan, spec["newRoot"]),
    "$replaceWith": reshaping.replace_with,
    "$sample": _sample,
    "$set": reshaping.add_fields,
    "$setWindowFields": windows.set_window_fields,
    "$skip": lambda plan, spec: plan.add(Slice, skip=whole_number(spec) or 0),
    "$sort": lambda plan, spec: plan.add(Sort, plan.sort_keys(spec)),
    "$sortByCount": grouping.sort_by_count,
    "$unionWith": _union_with,
    "$unset": reshaping.unset,
    "$unwind": _unwind,
}
