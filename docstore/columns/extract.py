"""Reading fields out of stored documents, on every core. Workers never import the columnar library."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import repeat
from typing import Any

from bson import DBRef

from docstore.columns.cache import check_fits
from docstore.columns.packing import Packed, Unreached, awkward_objects, pack, packed_bytes
from docstore.columns.plan import Declined, Path
from docstore.runtime import deadline
from docstore.runtime.pool import lease_pool
from docstore.runtime.progress import progress_bar
from docstore.storage import Snapshot
from docstore.values import codec
from docstore.values.types import MISSING

_DOCUMENTS_PER_CHUNK = 500  # Few enough to stay in the processor's cache once decoded.
_BYTES_PER_TASK = 4 * 2**20
_SAMPLE = 2000


def extract(
    snapshot: Snapshot, paths: Sequence[Path], workers: int, progress: bool | None
) -> dict[Path, list[Packed]]:
    """Each path's values, in stretches of documents."""
    task = partial(pack_fields, paths)
    pieces: dict[Path, list[Packed]] = {path: [] for path in paths}
    size = done = 0
    with ExitStack() as stack:
        advance = stack.enter_context(progress_bar(progress, "columns", snapshot.count, " documents"))
        run = map if workers == 1 else stack.enter_context(lease_pool(workers)).map
        for documents, stretch in run(task, _tasks(snapshot)):
            for path, packed in zip(paths, stretch, strict=True):
                pieces[path].append(packed)
            size, done = size + sum(map(packed_bytes, stretch)), done + documents
            check_fits(size * snapshot.count / done, "the job's columns")
            advance(documents)
    return pieces


def check_sample(snapshot: Snapshot, paths: Sequence[Path]) -> None:
    """Decline at once if the first documents show that the row engine would be faster."""
    chunk = next(snapshot.chunks(_SAMPLE))
    for path, packed in zip(paths, pack_fields(paths, [chunk.data])[1], strict=True):
        if awkward_objects(packed) > chunk.documents / 2:
            name = ".".join(path)
            raise Declined(
                f"{name!r} holds a different object in most documents, so columns would be no faster"
            )


def pack_fields(paths: Sequence[Path], chunks: list[bytes]) -> tuple[int, list[Packed]]:
    """The number of documents, and each path's values."""
    columns: list[list[Any]] = [[] for _ in paths]
    for chunk in chunks:
        documents = codec.decode_all(chunk)
        for path, column in zip(paths, columns, strict=True):
            column += _values(documents, path)
    return len(columns[0]), [pack(column) for column in columns]


def _values(parents: list[Any], path: Path) -> list[Any]:
    for name in path:
        try:
            parents = list(map(dict.get, parents, repeat(name), repeat(MISSING)))
        except TypeError:  # Not all are documents.
            parents = [_child(parent, name) for parent in parents]
    return parents


def _child(parent: Any, name: str) -> Any:
    if type(parent) is dict:
        return parent.get(name, MISSING)
    is_blocked = parent is Unreached.BLOCKED or type(parent) in (list, DBRef)
    return Unreached.BLOCKED if is_blocked else Unreached.DEAD_END


def _tasks(snapshot: Snapshot) -> Iterator[list[bytes]]:
    chunks: list[bytes] = []
    size = 0
    for chunk in snapshot.chunks(_DOCUMENTS_PER_CHUNK):
        deadline.check()
        chunks.append(chunk.data)
        size += len(chunk.data)
        if size >= _BYTES_PER_TASK:
            yield chunks
            chunks, size = [], 0
    if chunks:
        yield chunks
