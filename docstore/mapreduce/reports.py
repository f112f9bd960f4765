"""The `plan` of a result and of `explain`: how a job runs, and why, in words."""

from docstore.mapreduce.groups import Tally
from docstore.mapreduce.planner import Strategy
from docstore.values.records import Record

RAN, WOULD_RUN = "ran", "would run"
"""The verb of a reason: after a job, and for one that is only explained."""


def report_rows(strategy: Strategy, is_combined: bool, ran: str) -> Record:
    """The report of a job on the row engine. `ran` is `RAN` or `WOULD_RUN`."""
    if is_combined:
        reducing = f"reduce {ran} as a combiner, since {strategy.combining.reason}"
    elif strategy.combining.is_on:
        reducing = "combining stopped at a value for which reduce is not proven a fold"
    else:
        reducing = f"reduce {ran} once for each key, since {strategy.combining.reason}"
    reason = f"{strategy.why_rows}; rows {ran} {strategy.placement.reason}; {reducing}"
    return Record(engine="rows", workers=strategy.placement.workers, combine=is_combined, reason=reason)


def report_columns(
    strategy: Strategy, columns: str, workers: int, is_combined: bool, tally: Tally, ran: str
) -> Record:
    """The report of a job that started on columns. `columns` is a phrase such as "stored columns".

    Its `engine` is the one that mapped most of the documents."""
    if strategy.fold:
        reducing = f"reduce to {strategy.fold}"
    else:
        how = "as a combiner" if strategy.combining.is_on else "once for each key"
        reducing = f"reduce {how}, since {strategy.combining.reason}"
    reason = f"map {ran} on {columns}, as this plan:\n{strategy.map_plan}\n{reducing}"
    on_rows = tally.input - tally.input_on_columns
    if tally.declined:
        share = f"{on_rows:,} of {tally.input:,} documents"
        reason = f"{share} ran on rows, since {tally.declined}. For the others, {reason}"
    engine = "rows" if on_rows > tally.input_on_columns else "columns"
    return Record(engine=engine, workers=workers, combine=is_combined, reason=reason)
