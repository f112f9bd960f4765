"""Where a job's rows go. A collection gets all of them in one transaction, or none."""

import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from bson.errors import InvalidDocument

from docstore.crud.documents import prepare
from docstore.crud.write import Writer
from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce import storable
from docstore.mapreduce.phases import Row, Tally, describe_key
from docstore.mapreduce.task import Task
from docstore.storage import Store
from docstore.values import codec, order
from docstore.values.codec import Document

_pack_length = struct.Struct("<i").pack


@dataclass(frozen=True)
class Destination:
    store: Store
    db: str
    sink: Callable[[Iterable[Document]], int] | None = None  # Takes inline rows as a stream, and counts them.


def as_documents(slices: Iterable[list[Row]]) -> Iterator[Document]:
    for rows in slices:
        documents = codec.decode_all(b"".join([row[1] for row in rows]))
        for document, row in zip(documents, rows, strict=True):
            document["value"] = row[2]
        yield from documents


def write_rows(writer: Writer, task: Task, slices: Iterable[list[Row]], tally: Tally) -> int:
    mode = task.spec.out.mode
    if mode == "replace":
        writer.ensure().clear()
    written = 0
    for rows in slices:
        written += len(rows)
        if mode != "replace" and task.spec.is_all_javascript:
            _refuse_as_mongodb_does(rows)
        table = writer.table if mode != "replace" else None
        stored = [table.get(row[0]) if table else None for row in rows]
        if mode == "reduce":
            rows = _reduced_onto(task, rows, stored, tally)
        for row, old in zip(rows, stored, strict=True):
            if old:
                writer.replace(*old, _body(row))
        new = [row for row, old in zip(rows, stored, strict=True) if not old]
        writer.insert_encoded([row[0] for row in new], list(map(_body, new)))
    return written


def _refuse_as_mongodb_does(rows: list[Row]) -> None:
    for sort_key, key, _ in rows:
        if sort_key[:1] in (order.NULL, order.ARRAY):
            message = (
                f"MongoDB cannot merge {describe_key(key)} into a collection: use out={{'replace': name}}"
            )
            raise failure(51132, message, MapReduceError)


def _reduced_onto(
    task: Task, rows: list[Row], stored: list[tuple[int, bytes] | None], tally: Tally
) -> list[Row]:
    """An all-JavaScript job's rows are finalized already, and finalize runs again, as in MongoDB 8.0."""
    program = task.program
    met = [(row, codec.decode(old[1]).get("value")) for row, old in zip(rows, stored, strict=True) if old]
    olds = program.reducer.from_python([old for _, old in met])
    news = program.reducer.from_python([row[2] for row, _ in met])
    groups = [(row[1], [old, new]) for (row, _), old, new in zip(met, olds, news, strict=True)]
    values = dict(zip([row[1] for row, _ in met], task.reduce_onto_stored(groups, tally), strict=True))
    if task.spec.reduces_onto_stored:
        fresh = [row for row in rows if row[1] not in values]
        values.update(
            zip(
                [row[1] for row in fresh], program.reducer.from_python([row[2] for row in fresh]), strict=True
            )
        )
    final = dict(zip(values, program.finalize(list(values), list(values.values()), tally), strict=True))
    return [(sort_key, key, final.get(key, value)) for sort_key, key, value in rows]


def _body(row: Row) -> bytes:
    sort_key, key, value = row
    try:
        field = storable.encode({"value": value}, "its value")
    except InvalidDocument as error:
        message = f"cannot store the row of {describe_key(key)}: {error}. Convert it in finalize"
        raise failure(Code.BadValue, message, MapReduceError) from None
    body = _pack_length(len(key) + len(field) - 5) + key[4:-1] + field[4:]
    if sort_key[:1] in (order.ARRAY, order.REGEX) or b"$" in key or len(body) > codec.MAX_BYTES:
        prepare(codec.decode(body))  # It knows which of these cannot be stored.
    return body
