"""Files as parts for the columnar engine. Only the fields that a plan reads are cut out of the text."""

import pickle
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from docstore.columns.cache import memory_limit
from docstore.columns.stored.from_frames import shred_frame
from docstore.columns.stored.reader import ROW_GROUP_DOCUMENTS
from docstore.columns.stored.shredding import Shredded, join_shreds, shred_documents, unshred
from docstore.formats import Split, readers
from docstore.formats.frames.record_frames import RecordFrame, has_quick_fields
from docstore.formats.frames.to_bson import encode_frame
from docstore.formats.wanted import Wanted, wanted_paths
from docstore.mapreduce import storable
from docstore.mapreduce.columnar.parts import Bodies, ColumnPart, Columns, joined_bodies
from docstore.plans.plan import Declined, Path


def file_parts(
    splits: Iterable[Split],
    paths: Collection[Path],
    skipped: list[Any],
    threads: int = 1,
    pause: Callable[[], None] = lambda: None,
) -> Iterator[ColumnPart]:
    """Read the splits as parts with a column for each of `paths`. Their documents may lack other fields.

    A part has many blocks, since each part makes Python values for all of its keys. Malformed lines are added
    to `skipped`, and `pause` is called before each block."""
    blocks: list[Shredded] = []
    bodies: list[Bodies] = []
    documents, size, is_first = 0, 0.0, True
    for records in _frames(splits, wanted_paths(paths), skipped, threads):
        pause()
        if documents >= ROW_GROUP_DOCUMENTS or size > memory_limit() / 4:
            yield _part(blocks, bodies, is_whole_input=False)
            blocks, bodies, documents, size, is_first = [], [], 0, 0, False
        blocks.append(_shredded(records, paths))
        # Few parts ever need their documents, and a pickle is the cheapest way to keep them small.
        others = pickle.dumps(records.others)
        bodies.append(partial(_unpickled_bodies, records._replace(others={}), others))
        documents += blocks[-1].documents
        size += len(others) + sum(shreds.estimated_size() for shreds in blocks[-1].fields.values())
    if blocks:
        yield _part(blocks, bodies, is_whole_input=is_first)


def encoded_blocks(split: Split, skipped: list[Any]) -> Iterator[list[bytes]]:
    """The BSON of each block's whole documents, for a language that takes BSON."""
    for records in _frames([split], None, skipped):
        yield _bodies(records, range(records.frame.height))


def surveyed(files: list[Split]) -> list[Split]:
    """Check on the largest file that Polars can parse these files, and give them with its layout settled.

    Raises `Declined` if Python has to parse them, since the row engine does that on every core."""
    sizes = [whole.file.text_size for whole in files]
    if 2 * sum(size for size in sizes if size >= readers.WORTH_A_FRAME) < sum(sizes):
        raise Declined("the files are too small for columns to be faster")
    largest = files[sizes.index(max(sizes))]
    with largest.file.open() as reading:
        if not has_quick_fields(reading):
            raise Declined(
                "only logs, Parquet, plain JSON Lines and plain tables are read as columns: "
                "load the files first"
            )
    return [Split(reading.file, 0, whole.size) if whole is largest else whole for whole in files]


def _frames(
    splits: Iterable[Split], wanted: Wanted, skipped: list[Any], threads: int = 1
) -> Iterator[RecordFrame]:
    for split in splits:
        for records in split.frames(wanted, threads):
            skipped += records.skipped
            if len(records.lines):
                yield records


def _shredded(records: RecordFrame, paths: Collection[Path]) -> Shredded:
    frame, names = records.frame, {path[0] for path in paths}
    if len(records.others) == frame.height:
        return shred_documents(list(records.others.values()), paths)
    others = {
        position: storable.encode({name: it[name] for name in it if name in names}, "an input row")
        for position, it in records.others.items()
    }
    piece = shred_frame(frame.drop(set(frame.columns) - names), records.optional, others)
    return Shredded(frame.height, {path: piece.field(path) for path in paths})


def _bodies(records: RecordFrame, positions: Sequence[int]) -> list[bytes]:
    bodies, others = encode_frame(records.frame, records.optional), records.others
    return [storable.encode(others[it], "an input row") if it in others else bodies[it] for it in positions]


def _unpickled_bodies(records: RecordFrame, others: bytes, positions: Sequence[int]) -> list[bytes]:
    return _bodies(records._replace(others=pickle.loads(others)), positions)


def _part(blocks: list[Shredded], bodies: list[Bodies], is_whole_input: bool) -> ColumnPart:
    sizes = [block.documents for block in blocks]
    return ColumnPart(sum(sizes), partial(_joined, blocks), joined_bodies(sizes, bodies), is_whole_input)


def _joined(blocks: list[Shredded]) -> Columns:
    """Join the blocks into one column for each field. It empties `blocks`, to free their memory early."""
    shreds = {path: join_shreds([block.fields[path] for block in blocks]) for path in blocks[0].fields}
    blocks.clear()
    return {path: unshred(shreds.pop(path)) for path in list(shreds)}
