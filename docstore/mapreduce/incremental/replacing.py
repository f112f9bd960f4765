"""`out=name`: the target is kept equal to a full run.

A run maps the changed slices, reduces again the keys that they touch, and writes the rows that differ.
"""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

from pymongo.errors import DuplicateKeyError

from docstore.crud.write import Writer
from docstore.mapreduce.driver import drive, run_in_full
from docstore.mapreduce.incremental.identity import Identity, identify
from docstore.mapreduce.incremental.ledger import Coverage, Ledger, LedgerEntry
from docstore.mapreduce.incremental.mapping import CombiningStopped, SliceInput
from docstore.mapreduce.incremental.overtaken import Overtaken
from docstore.mapreduce.incremental.packing import Unstorable
from docstore.mapreduce.incremental.partials import FEWEST_TO_COMBINE, Page, TouchedKeys
from docstore.mapreduce.incremental.slices import find_changes
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.output import Publisher
from docstore.mapreduce.planner import Combining, choose_combining, choose_strategy
from docstore.mapreduce.rows.spool import Spool
from docstore.mapreduce.runners.protocol import Runner
from docstore.mapreduce.sources import CollectionSource
from docstore.mapreduce.spec import Spec
from docstore.mapreduce.target import TargetRows
from docstore.plans.python.purity import Impure
from docstore.storage import Segment, Snapshot

_NOT_A_FOLD = Combining(False, "a value was met for which it is not proven a fold")


def refresh_rows(spec: Spec, program: Program, source: CollectionSource, publisher: Publisher) -> Outcome:
    ledger = Ledger(publisher.store, publisher.target)
    with source.take_snapshot(spec) as snapshot:
        last = ledger.coverage
        if source.snapshot and last and _version(last.segments) > _version(snapshot.segments()):
            raise Overtaken  # While this job was waiting, another run read a newer snapshot.
        source = replace(source, snapshot=snapshot)
        try:
            identity = identify(spec, program)
            if why := _why_rebuild(ledger, identity, snapshot):
                ledger.disregard(why)
            return _refresh_or_rebuild(spec, program, source, publisher, ledger, identity)
        except Impure as impurity:
            publisher.preface = f"it ran in full, since {impurity}"
        except Unstorable as value:
            publisher.preface = f"it ran in full, since map or reduce gives {value}"
        return run_in_full(spec, program, source, publisher)


def _version(segments: Iterable[Segment]) -> int:
    return max((segment.version for segment in segments), default=0)


def _why_rebuild(ledger: Ledger, identity: Identity, snapshot: Snapshot) -> str | None:
    if (last := ledger.coverage) is None:
        return "the target has no record of an earlier run"
    if changed := [
        name for name in identity | last.identity if last.identity.get(name) != identity.get(name)
    ]:
        return f"{changed[0]} has changed"
    if not ledger.is_intact:
        return "something else has changed the target"
    return None if last.source == snapshot.table_id else "the source is another collection"


def _refresh_or_rebuild(
    spec: Spec,
    program: Program,
    source: CollectionSource,
    publisher: Publisher,
    ledger: Ledger,
    identity: Identity,
) -> Outcome:
    """Refresh the target, or build it in full if the refresh finds, before it writes, that it cannot."""
    combining = _combining(spec, program, ledger)
    while True:
        try:
            return _refresh(spec, program, source, combining, publisher, ledger, identity)
        except CombiningStopped:
            combining = _NOT_A_FOLD
            ledger.disregard(f"reduce needs all its values: {combining.reason}")
        except DuplicateKeyError:
            if not ledger.coverage:
                raise
            ledger.disregard("a changed row met an old one in a unique index of the target")


def _combining(spec: Spec, program: Program, ledger: Ledger) -> Combining:
    combining, last = choose_combining(spec, program), ledger.coverage
    return _NOT_A_FOLD if combining.is_on and last and not last.is_combined else combining


def _refresh(
    spec: Spec,
    program: Program,
    source: CollectionSource,
    combining: Combining,
    publisher: Publisher,
    ledger: Ledger,
    identity: Identity,
) -> Outcome:
    last, snapshot, monitor = ledger.coverage, source.snapshot, publisher.monitor
    assert snapshot
    monitor.begin(0)
    changes = find_changes(snapshot, last.segments if last else (), last.slices if last else ())
    is_unchanged = last and not (changes.to_map or changes.stale)
    if not last:
        publisher.preface = f"it was built in full, since {ledger.why_disregarded}"
    elif is_unchanged:
        publisher.preface = "nothing has changed since the last run"
    else:
        publisher.preface = "it mapped only what has changed since the last run"
    input = SliceInput(spec, source.store, snapshot, changes.to_map)
    strategy = choose_strategy(spec, program, input).with_combining(combining)
    checked = (*last.first_checked,) if last else ()
    combiner = Combiner(combining.is_on, spec.combine is None, FEWEST_TO_COMBINE, checked)
    with Spool() as spool:

        def collect(runner: Runner) -> tuple[TouchedKeys, Iterable[LedgerEntry]]:
            keys = TouchedKeys(spec, program, ledger, changes.stale, spool)
            with closing(input.groups_by_slice(runner)) as mapped:
                return keys, spool.write(keys.collect(mapped))

        (keys, slice_entries), report = drive(spec, program, input, strategy, publisher, collect, combiner)
        pages = spool.write(keys.pages(combiner.is_on, publisher.monitor.tally))
        if is_unchanged:
            return publisher.complete(None, 0, report)
        covered = snapshot.table_id, snapshot.segments(), changes.slices
        coverage = Coverage(identity, *covered, combiner.is_on, combiner.first_checked)
        with publisher.writing() as writer:
            ledger.check(writer.table, with_rows=bool(last))
            written = (_write_changed if last else _write_all)(writer, TargetRows(spec.collation), pages)
            writer.ensure().derived.put_all(slice_entries)
            ledger.record(writer.ensure(), coverage)
            return publisher.complete(None, written, report)


def _write_all(writer: Writer, rows: TargetRows, pages: Iterable[Page]) -> int:
    writer.begin_replacing()
    written = 0
    for page in pages:
        written += rows.write(writer, page.rows, may_exist=False)
        writer.ensure().derived.put_all(page.entries)
    return written


def _write_changed(writer: Writer, rows: TargetRows, pages: Iterable[Page]) -> int:
    target, written, has_gone_keys = writer.ensure(), 0, False
    for page in pages:
        stored = rows.find(target, [key for key, _ in page.rows])
        changed = [row for row, old in zip(page.rows, stored, strict=True) if not old or old[1] != row[1]]
        written += rows.write(writer, changed)
        target.derived.put_all(page.entries)
        has_gone_keys |= bool(page.gone)
    # Deletes come last, because a collection that is left empty loses its derived data.
    for page in pages if has_gone_keys else ():
        for found in filter(None, rows.find(target, page.gone)):
            writer.delete(*found)
    return written
