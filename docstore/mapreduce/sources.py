"""Where a job's documents come from, cut into parts that any process can read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from math import ceil
from typing import TYPE_CHECKING, Any, Protocol

from docstore.crud import read
from docstore.crud.query import Query, prepared
from docstore.crud.read import candidates
from docstore.crud.saved_functions import saved_functions
from docstore.mapreduce import storable
from docstore.mapreduce.groups import CHUNK_DOCUMENTS, Batch, Tally
from docstore.mapreduce.monitor import Monitor
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Declined, Path
from docstore.query import EVERYTHING, compile_projection, compile_sort
from docstore.storage import Chunk, Namespace, Snapshot, Store
from docstore.values import codec
from docstore.values.codec import Document

if TYPE_CHECKING:
    from docstore.mapreduce.columnar.parts import ColumnParts

LARGE_INPUT = 100_000
"""For fewer documents than this, starting workers costs more than it saves."""

_BATCH_BYTES = 16 * 2**20


class Part(Protocol):
    """What a runner hands to one worker: a batch of documents, or a split of a file. It can be pickled."""

    def batches(self, tally: Tally) -> Iterator[Batch]: ...


@dataclass(frozen=True)
class Parts:
    """Documents cut up for the row engine. The input alone fixes the cuts, which makes results repeatable."""

    read: Callable[[], Iterator[Part]]
    count: int
    are_large: bool  # Whether, together, they are worth starting workers for.
    selection: Query = field(default_factory=Query)  # The filter and projection still to apply.
    hold_documents: bool = True  # False if each part only says where its documents are.


class Input(ABC):
    """An open source. The row engine reads its `parts`, and the columnar engine its `columns`."""

    skipped: Sequence[Any] = ()  # Malformed lines, met while choosing the documents for `parts`.

    @cached_property
    def parts(self) -> Parts:
        """The documents, cut up for the row engine. With a sort or a limit, asking for this reads them."""
        return self._cut()

    @abstractmethod
    def _cut(self) -> Parts: ...

    def documents_for_columns(self) -> int:
        """About how many documents there are. Raises `Declined` if the job cannot have them as columns."""
        raise Declined("columns are made from a collection or from files")

    def prepare_columns(self, paths: Collection[Path]) -> None:  # noqa: B027
        """The planner's last step, which may use Polars. Raises `Declined` if columns are slower or unfit."""

    def columns(self, paths: Collection[Path], monitor: Monitor) -> AbstractContextManager["ColumnParts"]:
        """The documents, with a column for each path. Reading them moves the monitor on."""
        raise NotImplementedError


class CutInput(Input):
    """Documents that are in parts already, and have no columns."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def _cut(self) -> Parts:
        return self._parts


class Source(Protocol):
    def open(self, spec: Spec) -> AbstractContextManager[Input]: ...

    def pinned(self, spec: Spec) -> "Source":
        """The documents as they are now, for a job that starts later."""


@dataclass(frozen=True)
class EncodedBatch:
    data: Sequence[bytes]

    def chunks(self) -> Iterator[bytes]:
        return iter(self.data)

    def decoded(self) -> None:
        return None

    def batches(self, tally: Tally) -> Iterator[Batch]:
        yield self


@dataclass(frozen=True)
class DecodedBatch:
    documents: list[Document]

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, len(self.documents), CHUNK_DOCUMENTS):
            documents = self.documents[start : start + CHUNK_DOCUMENTS]
            yield b"".join([storable.encode(it, "an input row") for it in documents])

    def decoded(self) -> list[Document]:
        return self.documents

    def batches(self, tally: Tally) -> Iterator[Batch]:
        yield self


def compile_selection(query: Query) -> Callable[[Batch], Batch]:
    """A function that applies the query's filter and projection to a batch."""
    if not query.filter and not query.projection:
        return lambda batch: batch
    matches = query.parsed.matches
    project = compile_projection(query.projection, query.parsed) if query.projection else None

    def choose(batch: Batch) -> Batch:
        decoded = batch.decoded()
        pieces = map(codec.decode_all, batch.chunks()) if decoded is None else [decoded]
        chosen = (document for piece in pieces for document in piece if matches(document))
        return DecodedBatch(list(map(project, chosen) if project else chosen))

    return choose


def batch_size(spec: Spec, documents: int) -> int:
    """The documents in a batch: `batchSize`, or else an eighth of the input, from 1,000 to 25,000."""
    return spec.batch_size or CHUNK_DOCUMENTS * max(2, min(50, ceil(documents / 8 / CHUNK_DOCUMENTS)))


@dataclass(frozen=True)
class CollectionSource:
    store: Store
    namespace: Namespace
    snapshot: Snapshot | None = None

    def pinned(self, spec: Spec) -> "CollectionSource":
        return replace(self, snapshot=self.snapshot or self._new_snapshot(self.prepared(spec)))

    def prepared(self, spec: Spec) -> Spec:
        """The job with the collection's default collation, its text index and its database's `system.js`."""
        has_javascript = any(isinstance(function, str) for function in spec.functions.values())
        with self.store.read() as transaction:
            query = prepared(spec.query, transaction, transaction.table(self.namespace))
            if has_javascript and (saved := saved_functions(transaction, self.namespace.db)):
                query = replace(query, saved_functions=saved)
        return spec if query is spec.query else replace(spec, query=query)

    def take_snapshot(self, spec: Spec) -> AbstractContextManager[Snapshot]:
        """A pinned snapshot stays open, for whoever pinned it to close."""
        return nullcontext(self.snapshot) if self.snapshot else self._new_snapshot(spec)

    def _new_snapshot(self, spec: Spec) -> Snapshot:
        """A snapshot of the rows that may match. An incremental job takes all, and picks the new ones."""
        filter = EVERYTHING if spec.incremental else spec.query.parsed
        return candidates(self.store, self.namespace, filter)

    @contextmanager
    def open(self, spec: Spec) -> Iterator[Input]:
        with self.take_snapshot(spec) as snapshot:
            yield CollectionInput(spec, self.store, snapshot, is_pinned=self.snapshot is not None)


class CollectionInput(Input):
    def __init__(self, spec: Spec, store: Store, snapshot: Snapshot, is_pinned: bool) -> None:
        """Unless it `is_pinned`, the job may use a newer snapshot, if that one's columns are cheaper."""
        self._spec, self._store, self._snapshot, self._is_pinned = spec, store, snapshot, is_pinned
        self._documents = snapshot.count

    def _cut(self) -> Parts:
        spec, query, snapshot = self._spec, self._spec.query, self._snapshot
        if not (query.sort or query.limit):
            return encoded_parts(spec, snapshot.count, snapshot.chunks, query)
        bodies = list(read.select(snapshot, query))
        return encoded_parts(spec, len(bodies), partial(in_chunks, bodies), Query())

    def documents_for_columns(self) -> int:
        if self._spec.executor is not None:
            raise Declined("a collection's columns are on this machine: leave out executor")
        if self._spec.query.limit < self._documents:
            check_no_limit(self._spec)
        return self._documents

    @contextmanager
    def columns(self, paths: Collection[Path], monitor: Monitor) -> Iterator["ColumnParts"]:
        from docstore.columns.stored.reader import cheapest_input
        from docstore.mapreduce.columnar.stored import collection_parts

        store, snapshot = self._store, self._snapshot
        with nullcontext(snapshot) if self._is_pinned else cheapest_input(store, snapshot, paths) as snapshot:
            yield collection_parts(self._spec, store, snapshot, paths, monitor)


def check_no_limit(spec: Spec) -> None:
    """Raises `Declined` if the job has a limit, at which the row engine could stop early and so be faster.

    With a sort it cannot stop early."""
    reads_all = spec.query.sort and spec.sample_rate is None
    if spec.query.limit and spec.engine == "auto" and not reads_all:
        raise Declined("columns are made for every document: use a query in place of the limit")


def in_chunks(bodies: list[bytes], size: int) -> Iterator[Chunk]:
    """The bodies joined end to end, `size` at a time."""
    for start in range(0, len(bodies), size):
        piece = bodies[start : start + size]
        yield Chunk(b"".join(piece), len(piece))


def encoded_parts(
    spec: Spec, count: int, chunks: Callable[[int], Iterator[Chunk]], selection: Query
) -> Parts:
    """Batches of `count` documents, which `chunks(size)` gives `size` at a time."""
    size = batch_size(spec, count)
    # Whole chunks must add up to a batch.
    step = next((step for step in range(CHUNK_DOCUMENTS, 99, -1) if size % step == 0), size)

    def parts() -> Iterator[Part]:
        data: list[bytes] = []
        documents = length = 0
        for chunk in chunks(step):
            data.append(chunk.data)
            documents += chunk.documents
            length += len(chunk.data)
            if documents + step > size or (length >= _BATCH_BYTES and not spec.batch_size):
                yield EncodedBatch(data)
                data, documents, length = [], 0, 0
        if data:
            yield EncodedBatch(data)

    return Parts(parts, ceil(count / size), count >= LARGE_INPUT, selection)


def decoded_parts(spec: Spec, given: Iterable[Document]) -> Parts:
    """Batches of the documents that the job's query, sort and limit choose."""
    query = spec.query
    chosen: Iterable[Document] = filter(query.parsed.matches, given)
    if query.sort:
        chosen = sorted(chosen, key=compile_sort(query.sort, query.parsed.variables))
    documents = list(islice(chosen, query.limit or None))
    size = batch_size(spec, len(documents))
    starts = range(0, len(documents), size)
    return Parts(
        lambda: (DecodedBatch(documents[start : start + size]) for start in starts),
        len(starts),
        len(documents) >= LARGE_INPUT,
        query if query.projection else Query(),
    )


@dataclass(frozen=True)
class DocumentSource:
    """Documents in memory, such as another job's inline rows."""

    documents: Iterable[Document]

    def pinned(self, spec: Spec) -> Source:
        return DocumentSource(list(self.documents))

    def open(self, spec: Spec) -> AbstractContextManager[Input]:
        return nullcontext(CutInput(decoded_parts(spec, self.documents)))
