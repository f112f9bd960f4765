"""Running a job by its strategy, on a collection, files, documents in memory or a report's slices."""

from collections.abc import Callable
from typing import TypeVar

from docstore.mapreduce.finish import Finisher
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.output import Publisher
from docstore.mapreduce.planner import Strategy, choose_strategy, strategy_for_rows
from docstore.mapreduce.reports import RAN, WOULD_RUN
from docstore.mapreduce.rows.spool import Spool
from docstore.mapreduce.runners import runner_class
from docstore.mapreduce.runners.protocol import Runner
from docstore.mapreduce.sources import Input, Source
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Declined
from docstore.values.records import Record

Result = TypeVar("Result")


def run_in_full(spec: Spec, program: Program, source: Source, publisher: Publisher) -> Outcome:
    """Choose the job's strategy, map and reduce all of its input, and publish the rows."""
    with Spool(spec) as spool:
        with source.open(spec) as input:
            strategy = choose_strategy(spec, program, input)
            pages, report = drive(spec, program, input, strategy, publisher, lambda it: it.rows(spool))
        return publisher.publish(pages, Finisher(spec, program), report)


def drive(
    spec: Spec,
    program: Program,
    input: Input,
    strategy: Strategy,
    publisher: Publisher,
    work: Callable[[Runner], Result],
    combiner: Combiner | None = None,
) -> tuple[Result, Record]:
    """Give `work` the runner that the strategy names. Returns its result, and the report of how the job ran.

    A part that columns decline runs on rows, within the runner. If they decline from the very first
    document, nothing has been mapped yet, so the row engine gets the whole input instead."""

    def run(strategy: Strategy) -> tuple[Result, Record]:
        runner = runner_class(strategy.placement.runner)(
            spec, program, strategy, input, publisher.monitor, combiner
        )
        with runner.started():
            publisher.planned(lambda: runner.report(WOULD_RUN))
            return work(runner), runner.report(RAN)

    if strategy.engine == "columns":
        try:
            return run(strategy)
        except Declined as why:
            why_rows = str(why)  # Its traceback holds columns, so the row engine starts outside this block.
        strategy = strategy_for_rows(spec, program, input.parts, why_rows).with_combining(strategy.combining)
    return run(strategy)
