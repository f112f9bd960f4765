"""Deciding how a job runs, before it starts. Nothing here calls the job's functions.

A faster way is taken by default only where it is known to give the same rows and effects.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from docstore.columns.threshold import is_worthwhile, require_polars
from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.sources import Input, Parts
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Declined, Path, Plan

if TYPE_CHECKING:
    from docstore.plans.folds import Fold

_HEAVY_BYTES = 2**20  # Pickling much more than this takes as long as mapping a batch.


class Placement(NamedTuple):
    """Where map runs."""

    runner: str  # A key of `RUNNERS`.
    reason: str
    workers: int = 1
    is_pure: bool = False  # Whether the functions are known to be pure. Only a job on workers is examined.


class Combining(NamedTuple):
    """Whether reduce may be given its own results."""

    is_on: bool
    reason: str


@dataclass(frozen=True)
class Strategy:
    """How a job runs, and why. Users see it, in words, as the result's `plan`."""

    engine: Literal["columns", "rows"]
    placement: Placement
    combining: Combining
    why_rows: str = ""
    map_plan: Plan | None = None  # What columns run in place of the query and map.
    fold: "Fold | None" = None  # What columns run in place of reduce.

    def with_combining(self, combining: Combining) -> "Strategy":
        """The same strategy with another choice of combining, to match values that were mapped earlier."""
        return replace(self, combining=combining, fold=self.fold if combining.is_on else None)


def choose_strategy(spec: Spec, program: Program, input: Input) -> Strategy:
    """The strategy for all of a job: on columns if they can run it, and otherwise on rows."""
    try:
        _check_options(spec, input)
        map_plan = lower_job(spec, program)
        require_polars()
        input.prepare_columns(map_plan.paths())
    except Declined as why:
        return strategy_for_rows(spec, program, input.parts, str(why))
    placement = Placement("columns", "in process")
    if spec.executor is not None and (asked := _place(spec, program, input.parts)).runner == "dask":
        placement = asked
    combining = choose_combining(spec, program)
    return Strategy("columns", placement, combining, "", map_plan, program.fold if combining.is_on else None)


def strategy_for_rows(spec: Spec, program: Program, parts: Parts, why_rows: str) -> Strategy:
    """The strategy for documents that columns have declined: a whole job's, or only some."""
    check_rows_allowed(spec, why_rows)
    if spec.combine is None and parts.count <= 1 and parts.hold_documents:
        combining = Combining(False, "the input is one batch")
    else:
        combining = choose_combining(spec, program)
    return Strategy("rows", _place(spec, program, parts), combining, why_rows)


def check_rows_allowed(spec: Spec, why_rows: str) -> None:
    """Fail a job that is about to run on rows, if it asked for `engine="columns"`."""
    if spec.engine == "columns":
        message = f"engine='columns' cannot run this job: {why_rows}"
        raise failure(Code.InvalidOptions, message, MapReduceError) from None


def choose_combining(spec: Spec, program: Program) -> Combining:
    """Combine as the `combine` option says, or else if reduce is proven a fold."""
    if spec.combine is not None:
        return Combining(spec.combine, f"combine={spec.combine} was asked for")
    if obstacle := program.why_not_fold:
        return Combining(False, f"it is not proven a fold ({obstacle})")
    return Combining(True, "it is proven a fold")


def _check_options(spec: Spec, input: Input) -> None:
    """Raises `Declined` if the options or the input rule columns out, or would make them slower."""
    if spec.engine == "rows":
        raise Declined("engine='rows' was asked for")
    documents = input.documents_for_columns()
    if any(name.startswith("$") for name in spec.query.sort or ()):
        raise Declined("columns sort only by fields")
    if spec.engine == "auto":
        if spec.batch_size is not None or spec.combine is not None:
            raise Declined("batchSize and combine are settings of the row engine: leave them out for columns")
        if not is_worthwhile(documents):
            raise Declined("the input is too small for columns to be faster")


def lower_job(spec: Spec, program: Program) -> Plan:
    """The job's query and map as a plan for columns. Raises `Declined` if they make none."""
    # Small jobs never get this far, and so never pay for this import.
    from docstore.plans.filters import lower_filter, plain_projection

    steps = program.mapper.lower_map()
    keeps = plain_projection(spec.query.projection)
    if keeps is None or not all(
        keeps(field.path[0]) if field.path else not spec.query.projection for field in Plan(steps).fields()
    ):
        raise Declined(
            "the projection changes what map sees: leave it out, as columns read only what map does"
        )
    return Plan(steps, lower_filter(spec.selection.parsed), spec.query.limit)


def column_paths(spec: Spec, map_plan: Plan) -> set[Path]:
    """The fields whose columns the job reads."""
    return map_plan.paths() | {tuple(name.split(".")) for name in spec.query.sort or ()}


def _place(spec: Spec, program: Program, parts: Parts) -> Placement:
    """Choose where the row engine runs: in this process, on other cores or on a cluster."""
    if spec.workers == 1:
        return _in_process("workers=1 was asked for")
    is_asked = spec.workers is not None or spec.executor is not None
    if not is_asked and (not parts.are_large or parts.count == 1):
        return _in_process("the input is small or in one piece")
    impurity = program.why_impure()
    if impurity and any(language.needs_one_context() for language in program.languages):
        return Placement("process", f"in one context, since {impurity}")
    if spec.executor is not None:
        return Placement("dask", "on a Dask cluster, as asked", len(spec.executor.nthreads()), not impurity)
    if spec.workers:
        return Placement("cores", f"on workers={spec.workers}, as asked", spec.workers, not impurity)
    if impurity:
        return _in_process(f"{impurity} (pass workers=n if it may run in other processes)")
    from docstore.runtime.pool import worker_count

    if (workers := worker_count(None, parts.are_large, parts.count)) == 1:
        return _in_process("no other core can be used")
    if obstacle := _why_not_sent(spec):
        return _in_process(obstacle)
    reason = "on every core, since the input is large and the functions are pure"
    return Placement("cores", reason, workers, is_pure=True)


def _in_process(reason: str) -> Placement:
    return Placement("process", f"in process, since {reason}")


def _why_not_sent(spec: Spec) -> str | None:
    """Why the functions should not be sent to workers that nobody asked for, or None."""
    from docstore.mapreduce.languages.python.pickling import PickledCode

    try:
        size = len(PickledCode(spec, spec.functions.values()).data)
    except Exception as error:
        return f"the job's functions or scope cannot be pickled ({error})"
    if size > _HEAVY_BYTES:
        return "its functions' data is too large to send with each batch, unless workers= is set"
    return None
