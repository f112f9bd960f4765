"""Files as a job's input. A worker reads its own split, so no documents are sent to it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from docstore import formats
from docstore.mapreduce.groups import CHUNK_DOCUMENTS, Batch, Tally
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.sources import (
    DecodedBatch,
    EncodedBatch,
    Input,
    Parts,
    Source,
    check_no_limit,
    decoded_parts,
    in_chunks,
)
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Declined, Path
from docstore.runtime import polars

if TYPE_CHECKING:
    from docstore.mapreduce.columnar.parts import ColumnParts

LARGE_BYTES = 10 * 2**20
_BYTES_PER_RECORD = 50  # Reading this much text in Python costs as much as reading one stored document.
_MOST_THREADS = 8  # The one thread that reads the file could not keep up with more.


@dataclass(frozen=True)
class FilePart:
    split: formats.Split
    batch_size: int | None
    is_encoded: bool = False  # Whether Polars is to make its documents' BSON.

    def batches(self, tally: Tally) -> Iterator[Batch]:
        return self._encoded(tally) if self.is_encoded and not polars.why_unusable() else self._decoded(tally)

    def _encoded(self, tally: Tally) -> Iterator[Batch]:
        from docstore.mapreduce.columnar.on_files import encoded_blocks

        for bodies in encoded_blocks(self.split, tally.skipped):
            yield EncodedBatch([chunk.data for chunk in in_chunks(bodies, CHUNK_DOCUMENTS)])

    def _decoded(self, tally: Tally) -> Iterator[Batch]:
        for batch in self.split.read():
            tally.skipped += batch.skipped
            size = self.batch_size or len(batch.documents) or 1
            for start in range(0, len(batch.documents), size):
                yield DecodedBatch(batch.documents[start : start + size])


@dataclass(frozen=True)
class FileSource:
    paths: Any
    options: Mapping[str, Any]

    def pinned(self, spec: Spec) -> Source:
        return self

    def open(self, spec: Spec) -> AbstractContextManager[Input]:
        return nullcontext(_FileInput(spec, self))


class _FileInput(Input):
    def __init__(self, spec: Spec, source: FileSource) -> None:
        self._spec, self._source = spec, source

    @cached_property
    def _files(self) -> list[formats.Split]:
        return formats.whole_files(self._source.paths, **self._source.options)

    def _cut(self) -> Parts:
        spec, splits = self._spec, formats.splits(self._source.paths, **self._source.options)
        if not (spec.query.sort or spec.query.limit):
            are_large = sum(split.file.text_size for split in splits if not split.start) >= LARGE_BYTES
            # Python's own reader is the quickest way to dicts, but JavaScript takes BSON.
            is_encoded = are_large and isinstance(spec.map, str) and not spec.batch_size
            parts = [FilePart(split, spec.batch_size, is_encoded) for split in splits]
            return Parts(lambda: iter(parts), len(parts), are_large, spec.query, hold_documents=False)
        reading = Tally()
        batches = (batch for split in splits for batch in FilePart(split, None).batches(reading))
        chosen = decoded_parts(spec, (it for batch in batches for it in batch.decoded() or ()))
        self.skipped = reading.skipped
        return chosen

    def documents_for_columns(self) -> int:
        spec = self._spec
        if spec.executor is not None and (spec.query.sort or spec.query.limit):
            raise Declined("each split is read apart on a cluster: leave out sort and limit")
        check_no_limit(spec)
        return sum(whole.file.text_size for whole in self._files) // _BYTES_PER_RECORD

    def prepare_columns(self, paths: Collection[Path]) -> None:
        from docstore.mapreduce.columnar.on_files import surveyed

        if () in paths:
            raise Declined("map lists a document's fields, which columns of a file do not: load it first")
        if self._spec.engine == "auto":
            self._files = surveyed(self._files)

    def columns(self, paths: Collection[Path], monitor: Monitor) -> AbstractContextManager["ColumnParts"]:
        from docstore.mapreduce.columnar.on_files import file_parts
        from docstore.mapreduce.columnar.parts import ColumnParts
        from docstore.runtime.pool import worker_count

        threads, skipped = min(worker_count(self._spec.workers, is_large=True), _MOST_THREADS), list[Any]()
        parts = file_parts(monitor.one_by_one(self._files), paths, skipped, threads, monitor.pause)
        return nullcontext(
            ColumnParts(parts, len(self._files), lambda: ("the columns of the files", threads), skipped)
        )
