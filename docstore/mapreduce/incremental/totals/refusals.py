"""The runs that could double, skip or wipe kept totals, and the values of `resume` that settle each doubt."""

from typing import NamedTuple

from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.incremental.totals.job_digest import is_same_map
from docstore.mapreduce.incremental.totals.marks import Mark, Marks, marks_of_dropped, read_marks
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.spec import Spec
from docstore.storage import Namespace, Transaction

_PROMISES = {
    "last_run": "if the rows are right as of the last run",
    "start": "if the source holds only documents that the rows do not count",
    "now": "(once) if the rows already count all that the source holds",
}


class Doubt(NamedTuple):
    """Something that has happened since the last run, after which the mark may be wrong."""

    cause: str
    settled_by: tuple[str, ...]  # The values of `resume` that settle it.


def find_doubts(marks: Marks, last: Mark | None, current: Mark, is_same_collection: bool) -> list[Doubt]:
    """List what has happened since the last run that a promise must settle.

    `last` is the source's mark, or that of an earlier collection of its name. `current` is this run's.
    """
    if marks.has_no_record:
        return [Doubt("it holds rows that incremental=True has no record of", ("now",))]
    doubts = []
    if marks.is_rewritten or (last and last.is_stale):
        cause = "a job, $out, $merge or an insert has written rows to it that its runs have no record of"
        doubts.append(Doubt(cause, ("last_run", "now")))
    if last is None:
        cause = f"its rows were taken over, and may already count {current.source}"
        return doubts + [Doubt(cause, ("start", "now"))] * marks.is_taken_over
    if not is_same_collection or last.fresh_starts != current.fresh_starts:
        cause = f"its source, {current.source}, has been written afresh since the last run"
        doubts.append(Doubt(cause, ("start", "now")))
    changes = {
        "map": not is_same_map(last.maps, current.maps),
        "query": last.query not in (None, current.query),
    }
    if changed := " and ".join(filter(changes.get, changes)):
        cause = (
            f"its last run on {current.source} had another {changed}, and this one would miss every document "
            "before that run (a second job needs a target of its own)"
        )
        doubts.append(Doubt(cause, ("last_run", "now")))
    return doubts


def refuse_unsettled(doubts: list[Doubt], resume: tuple[str, ...], target: Namespace) -> None:
    """Raise unless the user's promises settle every doubt."""
    if "now" in resume and not doubts:
        raise _refusal(
            f"resume='now' would skip the documents that {target} has yet to count, and nothing is in doubt. "
            "Nothing was written. Run the job without it"
        )
    if all(set(doubt.settled_by) & set(resume) for doubt in doubts):
        return
    needed = list(dict.fromkeys(doubt.settled_by[0] for doubt in doubts if doubt.settled_by != ("now",)))
    ways = [f"resume='now' {_PROMISES['now']}"]
    if needed:
        value = needed if len(needed) > 1 else needed[0]
        ways.insert(0, f"resume={value!r} {' and '.join(map(_PROMISES.__getitem__, needed))}")
    raise _refusal(
        f"cannot tell which documents {target} counts: {'; and '.join(doubt.cause for doubt in doubts)}. "
        f"Nothing was written. Pass {', or '.join(ways)}"
    )


def require_fold(spec: Spec, program: Program) -> None:
    """Refuse a reduce that is not proven, or promised, to take its own earlier results."""
    if spec.combine or not (obstacle := program.why_not_fold):
        return
    message = (
        "out={'reduce': ...} with incremental=True needs a reduce that can take its own output, and this one "
        f"is not proven a fold ({obstacle}). Nothing was written. Keep running figures in the value, such as "
        "{'sum': ..., 'count': ...}, or pass combine=True to promise that it can"
    )
    raise failure(Code.BadValue, message, MapReduceError)


def protect_totals(spec: Spec, source: Namespace, target: Namespace, transaction: Transaction) -> None:
    """Refuse a job that would ruin the totals which its target keeps.

    `out=name` with `incremental=True` would wipe them. A plain `{"reduce": name}` would double them.
    """
    marks, table = read_marks(transaction.table(target)), transaction.table(source)
    advice = f"To add the new documents, pass out={{'reduce': {target.name!r}}} with incremental=True"
    if spec.out.mode == "replace" and marks.by_source:
        raise _refusal(
            f"{target} holds kept totals, and this job would replace them with those of the documents that "
            f"are left. Nothing was written. {advice}. For a report of its own, give out another name"
        )
    has_mark = (table and str(table.id) in marks.by_source) or marks.named(str(source))
    if spec.out.mode == "reduce" and (has_mark or marks_of_dropped(transaction, marks, source)):
        raise _refusal(
            f"{target} holds kept totals of {source}, and this job would count its documents again. "
            f"Nothing was written. {advice}"
        )


def _refusal(message: str) -> Exception:
    return failure(Code.IllegalOperation, message, MapReduceError)
