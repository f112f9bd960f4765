"""`docstore map-reduce`."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from docstore import transfer
from docstore.api.file_input import files
from docstore.api.map_reduce import JobInput
from docstore.cli import options
from docstore.cli.job_file import read_job, without_wrapper
from docstore.cli.reporting import describe, stopping_on_sigterm, tell
from docstore.cli.transfer import standard_output
from docstore.display import counted, import_extra
from docstore.errors import MapReduceError
from docstore.formats.paths import file_names
from docstore.mapreduce import engine
from docstore.mapreduce.failures import error_record
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.spec import RESUMES
from docstore.values.codec import Document

CONNECT_SECONDS = 10

Sink = Callable[[Iterable[Document]], int]


@click.command("map-reduce", short_help="Run a job on files, or on a collection.")
@click.argument("job", metavar="JOB.py|JOB.js", type=Path)
@click.argument("paths", metavar="PATH...|COLLECTION", nargs=-1, required=True)
@options.store_option("Read a collection of this store, in place of files.", required=False)
@options.db_option
@click.option("--out", metavar="NAME|JSON", help='A collection for the rows, or {"reduce": NAME}.')
@click.option("--incremental", is_flag=True, help="Read only what has changed since the last run.")
@click.option(
    "--resume",
    type=click.Choice(RESUMES),
    multiple=True,
    help="How kept totals go on where a run would be refused. The refusal says which fits.",
)
@click.option("--scope", metavar="JSON", help="Names that the functions see as globals.")
@options.query_option
@click.option("--output", "-o", metavar="PATH", help="A file, or a folder for part files.")
@click.option("--output-format", type=options.OUTPUT_FORMAT, help="Unset: by the name's ending.")
@click.option("--output-separator", metavar="CHAR", help="What divides the output's columns.")
@click.option("--output-header/--no-output-header", default=None, help="Whether a row names the columns.")
@click.option("--status", metavar="PATH", help="Write a summary as JSON, on failure too.")
@click.option("--combine/--no-combine", default=None, help="--no-combine: reduce sees all of a key's values.")
@click.option("--retries", type=click.IntRange(0), metavar="N", help="How often to rerun a failed batch.")
@options.workers_option
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, whose workers read the files."
)
@options.reading_options
@stopping_on_sigterm()
def map_reduce(job: Path, paths: tuple[str, ...], status: str | None, **given: Any) -> None:
    """Run the map, reduce and optional finalize that a job file defines, on files or on a collection.

    Rows go to standard output as JSON Lines, unless --output names a .jsonl, .json, .bson, .csv or .tsv file,
    or a folder, which gets part-r-00000 (tab-separated) and then _SUCCESS.

    \b
    Examples:
      docstore map-reduce daily_hits.js 'logs/*.gz' --output daily.csv
      docstore map-reduce pages.py books.tsv --fields title,author,pages --output out/
      docstore map-reduce usage.py meters.csv --scope '{"company": "0021"}' --status status.json
      docstore map-reduce daily_hits.py hits --store hits.db --out daily --incremental
    """
    _check_out(given)
    for target in (status, given["output"]):
        options.refuse_overwriting(
            target, [str(job), *_existing([given["store"]] if given["store"] else paths)]
        )
    if status and given["output"] and Path(status).resolve() == Path(given["output"]).resolve():
        raise click.UsageError("--status and --output name the same file")
    with _recording(status) as monitor:
        try:
            outcome = _run(job, paths, monitor, **given)
        except MapReduceError as error:
            error.args = (without_wrapper(str(error)),)
            raise
    rows, documents = counted(outcome.counts.output, "row"), counted(outcome.counts.input, "document")
    if given["output"] or given["out"] or sys.stderr.isatty():
        tell(f"Wrote {rows} from {documents} in {outcome.milliseconds:,} ms")
        for name, count in outcome.counters.items():
            tell(f"  {name}: {count:,}")


def _existing(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        with suppress(OSError, ValueError):  # The job reports it, and so the status does too.
            yield from file_names(path)


def _run(job: Path, paths: tuple[str, ...], monitor: Monitor, **given: Any) -> Outcome:
    take = given.pop
    scope, query = (
        options.json_document("--scope", take("scope")),
        options.json_document("--query", take("query")),
    )
    writing = {name: take(f"output_{name}") for name in ("format", "separator", "header")}
    write = _sink(take("output"), writing)
    chosen = {name: take(name) for name in ("combine", "retries", "workers")}
    scheduler = take("scheduler")
    if scheduler and chosen["workers"]:
        raise click.UsageError("give --workers or --scheduler, not both: a cluster brings its own workers")
    chosen |= {"out": _out(take("out")), "incremental": take("incremental")}
    chosen["resume"] = list(take("resume")) or None
    with ExitStack() as resources, ExitStack() as diversion:
        input = _input(paths, take("store"), take("db"), given, resources)
        diversion.enter_context(_prints_as_messages())

        def sink(rows: Iterable[Document]) -> int:
            diversion.close()  # Every function has run by now.
            return write(rows)

        found = read_job(job, scope)
        chosen |= {"scope": found.scope, "query": query, "finalize": found.functions.get("finalize")}
        if scheduler:
            distributed = import_extra("distributed", "dask", "--scheduler")
            chosen["executor"] = resources.enter_context(
                distributed.Client(scheduler, timeout=CONNECT_SECONDS)
            )
        spec = input._spec(found.functions["map"], found.functions["reduce"], chosen)
        return engine.map_reduce(spec, input._source(), replace(input._destination(), sink=sink), monitor)


def _check_out(given: Mapping[str, Any]) -> None:
    if given["out"] and not given["store"]:
        raise click.UsageError("--out names a collection, so it needs --store. For a file, use --output")
    if given["out"] and any(given[name] is not None for name in given if name.startswith("output")):
        raise click.UsageError("give --out for a collection or --output for a file, not both")
    if given["incremental"] and not given["out"]:
        raise click.UsageError("--incremental brings a collection up to date, so it needs --store and --out")


def _out(text: str | None) -> str | Document | None:
    return options.json_document("--out", text) if text and text.lstrip().startswith("{") else text


def _input(
    names: tuple[str, ...], store: str | None, db: str, reading: dict[str, Any], resources: ExitStack
) -> JobInput:
    if store is None:
        return files(names, **reading)
    if len(names) > 1 or any(value is not None for value in reading.values()):
        raise click.UsageError("with --store, the input is one collection: load files with docstore import")
    return options.existing_collection(resources.enter_context(options.open_existing(store, db)), names[0])


def _sink(output: str | None, writing: dict[str, Any]) -> Sink:
    if output in (None, "-"):
        target: transfer.Target = standard_output()
    else:
        path = Path(output).expanduser()
        target = os.path.abspath(path)  # The job may change the working folder.
        if output.endswith(("/", os.sep)) or not (path.suffix or path.exists()):
            target += os.sep
        if path.exists() and not (path.is_file() or path.is_dir()):  # A pipe can be opened only once.
            return lambda rows: transfer.export(rows, target, **writing)
    try:
        with suppress(_Rehearsal):
            transfer.export(_Rehearsal(), target, **writing)
    except ValueError as error:
        raise click.UsageError(describe(error).replace("--", "--output-")) from None
    return lambda rows: transfer.export(rows, target, **writing)


class _Rehearsal(Exception):
    """Stands in for the rows in a trial export, and stops it at its first read.

    The trial finds a bad target before a long job, and not after it."""

    def __iter__(self) -> Iterator[Document]:
        raise self


@contextmanager
def _prints_as_messages() -> Iterator[None]:
    """Send what the job and its workers print to standard error, so that it stays out of the rows."""
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(original, 1)
        os.close(original)


class _Recorder(Monitor):
    outcome: Outcome | None = None

    def completed(self, outcome: Outcome) -> None:
        self.outcome = outcome


@contextmanager
def _recording(path: str | None) -> Iterator[Monitor]:
    """Write the job's status to a file at its end. The file is emptied first, so no old success stays."""
    recorder, started = _Recorder(), time.perf_counter()
    with click.open_file(os.path.expanduser(path or os.devnull), "w", "utf-8") as file:
        state, errors = "completed", []
        try:
            yield recorder
        except BaseException as error:
            state = "cancelled" if isinstance(error, KeyboardInterrupt) else "failed"
            errors = list(getattr(error, "attempts", ())) or [error_record(error, None)]
            raise
        finally:
            milliseconds = round(1000 * (time.perf_counter() - started))
            summary = _summary(recorder, state, errors) | {"timeMillis": milliseconds}
            print(without_wrapper(json.dumps(summary, indent=2)), file=file)


def _summary(recorder: _Recorder, state: str, errors: list[Document]) -> Document:
    """The summary uses the same field names as a background job's status."""
    tally, outcome = recorder.tally, recorder.outcome
    so_far = {"input": tally.input, "emit": tally.emit, "reduce": tally.reduce, "output": 0}
    return {
        "ok": int(state == "completed"),
        "state": state,
        "batches": {"done": recorder.done, "total": recorder.total},
        "counts": outcome.counts if outcome else so_far,
        "counters": dict(tally.counters),
        "errors": [*tally.errors, *errors],
        "plan": outcome and outcome.plan,
    }
