"""A job on the columns of files. Only the fields that its plan reads are cut out of the text."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from docstore.columns.cache import memory_limit
from docstore.columns.forms.column import Column
from docstore.columns.stored.reader import ROW_GROUP_DOCUMENTS
from docstore.columns.stored.shredding import Shredded, join_shreds, shred_chunks, shred_frame, unshred
from docstore.errors import LoadWarning, warn
from docstore.formats import Split, describe_skipped, readers
from docstore.formats.frames.record_frames import RecordFrame, prepare_frames
from docstore.formats.frames.to_bson import encode_frame
from docstore.mapreduce import storable
from docstore.mapreduce.columnar.job import ColumnJob
from docstore.mapreduce.groups import Tally
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.output import Publisher
from docstore.mapreduce.rows.spool import Spool
from docstore.mapreduce.sources import CHUNK_DOCUMENTS, ColumnBatch, EncodedBatch
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Declined, Path
from docstore.runtime import deadline
from docstore.runtime.pool import worker_count
from docstore.runtime.progress import progress_bar
from docstore.values.records import Record

_MOST_THREADS = 8  # The one thread that reads the file could not keep up with more.

Columns = tuple[int, dict[Path, Column]]


@dataclass(frozen=True)
class FrameBatch(ColumnBatch):
    """Its documents may lack the fields that the job does not read."""

    records: RecordFrame
    paths: Collection[Path]

    def shredded(self) -> Shredded:
        frame, names = self.records.frame, {path[0] for path in self.paths}
        others = {
            position: storable.encode({name: it[name] for name in it if name in names}, "an input row")
            for position, it in self.records.others.items()
        }
        if len(others) == frame.height:
            return shred_chunks(list(self.paths), list(others.values()))
        piece = shred_frame(frame.drop(set(frame.columns) - names), self.records.optional, others)
        return Shredded(frame.height, {path: piece.field(path) for path in self.paths})

    def columns(self) -> Columns:
        return _joined([self.shredded()])

    def chunks(self) -> Iterator[bytes]:
        return iter(_chunks(self.records))

    def decoded(self) -> None:
        return None


def frame_batches(
    split: Split, paths: Collection[Path], tally: Tally, threads: int = 1
) -> Iterator[FrameBatch]:
    for records in split.frames({path[0] for path in paths}, threads):
        tally.skipped += records.skipped
        if len(records.lines):
            yield FrameBatch(records, paths)


def encoded_batches(split: Split, tally: Tally) -> Iterator[EncodedBatch]:
    """Whole documents, for a language that takes BSON."""
    for records in split.frames(None):
        tally.skipped += records.skipped
        if len(records.lines):
            yield EncodedBatch(_chunks(records))


def _chunks(records: RecordFrame) -> list[bytes]:
    bodies = encode_frame(records.frame, records.optional)
    for position, document in records.others.items():
        bodies[position] = storable.encode(document, "an input row")
    return [
        b"".join(bodies[start : start + CHUNK_DOCUMENTS]) for start in range(0, len(bodies), CHUNK_DOCUMENTS)
    ]


def check_faster(files: list[Split]) -> None:
    """Python on one core, and then columns, would be slower than the row engine on every core."""
    sizes = [whole.file.text_size for whole in files]
    if 2 * sum(size for size in sizes if size >= readers.WORTH_A_FRAME) < sum(sizes):
        raise Declined("the files are too small for columns to be faster")
    largest = files[sizes.index(max(sizes))]
    with largest.file.open() as reading:
        if not prepare_frames(reading):
            raise Declined(
                "only logs, flat JSON Lines and plain tables are read as columns: load the files first"
            )
    files[files.index(largest)] = Split(reading.file, 0, largest.size)  # A table need not be surveyed again.


def run_here(job: ColumnJob, spec: Spec, files: list[Split], publisher: Publisher) -> Outcome:
    """Raises `Declined` before any call that could have an effect."""
    monitor, threads = publisher.monitor, min(worker_count(spec.workers, is_large=True), _MOST_THREADS)
    with Spool() as spool:
        with progress_bar(spec.progress, "mapReduce", len(files), " files") as advance:
            monitor.begin(len(files), advance)
            mapped, is_combined = job.map_all(
                _row_groups(files, job.plan.paths(), threads, monitor), monitor.tally, spool
            )
        if monitor.tally.skipped:
            warn(describe_skipped(monitor.tally.skipped), LoadWarning)
        reason = job.reason("the columns of the files")
        return job.publish(
            mapped, Record(engine="columns", workers=threads, combine=is_combined, reason=reason), publisher
        )


def _row_groups(
    files: list[Split], paths: Collection[Path], threads: int, monitor: Monitor
) -> Iterator[Columns]:
    """Many blocks at a time, since each group makes Python values for every key that it has."""
    pieces: list[Shredded] = []
    documents, size = 0, 0.0
    for whole in files:
        for batch in frame_batches(whole, paths, monitor.tally, threads):
            monitor.await_turn()
            deadline.check()
            if documents >= ROW_GROUP_DOCUMENTS or size > memory_limit() / 4:
                yield _joined(pieces)
                documents, size = 0, 0
            pieces.append(batch.shredded())
            documents += pieces[-1].documents
            size += sum(shreds.estimated_size() for shreds in pieces[-1].fields.values())
        monitor.part_done()
    if pieces:
        yield _joined(pieces)


def _joined(pieces: list[Shredded]) -> Columns:
    """Empties `pieces`, so that their text is freed as soon as it is encoded."""
    documents = sum(piece.documents for piece in pieces)
    shreds = {path: join_shreds([piece.fields[path] for piece in pieces]) for path in pieces[0].fields}
    pieces.clear()
    return documents, {path: unshred(shreds.pop(path)) for path in list(shreds)}
