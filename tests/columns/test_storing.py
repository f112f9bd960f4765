"""Columns live in the store: a new process starts warm, and a write costs only its segment."""

import random
import subprocess
import sys
from datetime import datetime

import bson
import polars as pl
import pytest
from bson import Int64

import docstore
from docstore.columns.cache import CACHE
from docstore.columns.stored.from_frames import shred_frame
from docstore.columns.stored.reader import ColumnReader
from docstore.columns.stored.shredding import NAMES, shred_bodies, unshred
from docstore.columns.stored.writer import ColumnWriter
from docstore.crud.write import Writer
from docstore.values.order import sort_key
from docstore.values.types import MISSING
from tests.columns.awkward import documents

PADDING = "-" * 5000  # In such short segments, only large documents leave room for columns.
WRITER = """
import sys, docstore
from docstore.storage import segments, table
segments.SEGMENT_ROWS = table.SEGMENT_ROWS = 8
things = docstore.connect(sys.argv[1]).things
for line in sys.stdin:
    exec(line)
    print(flush=True)
"""


def forget(collection):
    """Leave only what a new process would find."""
    CACHE._stores.get(collection._store, {}).clear()


def read_anew(collection, *names):
    """How many documents had to be read, and the values of the first field."""
    forget(collection)
    with collection._store.snapshot(collection._namespace) as snapshot:
        paths = [tuple(name.split(".")) for name in names]
        reader = ColumnReader(collection._store, snapshot, paths)
        values = [value for group in reader.row_groups() for value in group.columns[paths[0]].to_list()]
    return reader.extracted, values


def test_only_changed_segments_are_read_again(db, in_pieces):
    in_pieces()
    db.things.insert_many({"n": n, "padding": PADDING} for n in range(36))
    assert [read_anew(db.things, "n")[0] for _ in range(2)] == [36, 0]
    db.things.update_one({"n": 20}, {"$set": {"n": -1}})
    assert read_anew(db.things, "n") == (8, [*range(20), -1, *range(21, 36)])
    db.things.insert_one({"n": 36, "padding": PADDING})
    assert 0 < read_anew(db.things, "n")[0] <= 8


def test_columns_add_at_most_15_percent(tmp_path):
    chance, file = random.Random(0), tmp_path / "store.db"
    with docstore.connect(file) as db:
        db.things.insert_many({name: chance.randbytes(6).hex() for name in "abcdefgh"} for _ in range(5000))
    before = file.stat().st_size
    with docstore.connect(file) as db:
        for name in "abcdefgh":
            read_anew(db.things, name)
        assert read_anew(db.things, "h")[0] == 0 < read_anew(db.things, *"abcdefgh")[0]
    assert before < file.stat().st_size <= 1.15 * before


def test_no_stale_column_is_used_whichever_process_wrote(tmp_path, in_pieces, decline_reason):
    in_pieces()
    chance, file = random.Random(0), tmp_path / "store.db"
    writes = [
        "things.insert_many({{'n': n, 'padding': '-' * 5000}} for n in range({0} + 1))",
        "things.update_one({{'n': {0}}}, {{'$inc': {{'n': 0.5}}}})",
        "things.delete_one({{'n': {0}}})",
        "things.delete_many({{'n': {{'$gt': {0}}}}})",
        "kept = list(things.find()); things.drop(); things.insert_many(kept[::-1] or [{{'n': {0}}}])",
    ]
    job = lambda this, emit: emit(this.n % 3, this.n), lambda key, values: values
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        docstore.connect(file) as db,
        subprocess.Popen([sys.executable, "-c", WRITER, file], **pipes) as writer,
    ):
        for _ in range(40):
            print(
                chance.choices(writes, [3, 3, 3, 1, 1])[0].format(chance.randrange(12)),
                file=writer.stdin,
                flush=True,
            )
            assert writer.stdout.readline()
            if chance.random() < 0.5:
                forget(db.things)
            assert decline_reason(db.things, *job) is None


def test_rows_bring_their_columns_as_they_are_inserted(memory_db, in_pieces):
    in_pieces()
    things = memory_db.things
    given = [{"_id": n, "sub": {"n": n}, "padding": PADDING * 3} for n in range(30)]
    for start in (0, 13):  # The second insert carries on in a segment that the first began.
        with things._store.write() as transaction:
            writer = Writer(transaction, things._namespace)
            columns = ColumnWriter(table := writer.ensure())
            for some in (given[start : start + 5], given[start + 5 : 30 if start else 13]):
                first_row, bodies = table.next_row(), list(map(bson.encode, some))
                table.insert([sort_key(document["_id"]) for document in some], bodies)
                columns.add(first_row, shred_bodies(bodies), sum(map(len, bodies)))
            columns.flush()
    assert read_anew(things, "sub.n", "_id", "absent") == (0, list(range(30)))


@pytest.mark.parametrize("seed", range(5))
def test_shreds_give_back_every_value(seed):
    bodies = list(map(bson.encode, documents(random.Random(seed))))
    decoded = [docstore.values.codec.decode(body) for body in bodies]
    for path, shreds in shred_bodies(bodies).fields.items():
        if len(path) == 1:
            assert repr(unshred(shreds).to_list()) == repr([it.get(path[0], MISSING) for it in decoded])


def test_a_frame_with_some_other_documents():
    frame = pl.DataFrame(
        {"n": [1, 2**40, 0], "user": [None, "a", None], "date": [datetime(2024, 1, 1), None, None]}
    )
    piece = shred_frame(frame, ["user"], {2: bson.encode({"extra": 1.5, "n": "x"})})
    values = {path: unshred(piece.field(path)).to_list() for path in [*piece.fields, ("none",)]}
    assert repr(values) == repr(
        {
            NAMES: ["n\0date", "n\0user\0date", "extra\0n"],
            ("n",): [1, Int64(2**40), "x"],
            ("user",): [MISSING, "a", MISSING],
            ("date",): [datetime(2024, 1, 1), None, MISSING],
            ("extra",): [MISSING, MISSING, 1.5],
            ("none",): [MISSING] * 3,
        }
    )


def test_work_that_is_too_large_for_memory_is_halved(memory_db, decline_reason, monkeypatch):
    monkeypatch.setenv("DOCSTORE_COLUMNS_MB", "1")
    monkeypatch.setattr("docstore.mapreduce.runners.column_mapper.FEWEST_DOCUMENTS", 10)
    memory_db.things.insert_many({"n": n, "text": "ab" * 400} for n in range(100))

    def letters(this, emit):
        for letter in this.text:
            emit(letter, this.n)

    assert decline_reason(memory_db.things, letters, lambda key, values: values[::1000]) is None


def test_values_that_outgrow_memory_spill(memory_db, decline_reason, in_pieces, monkeypatch):
    in_pieces()
    monkeypatch.setattr("docstore.mapreduce.rows.shuffle.MEMORY_BYTES", 1000)
    memory_db.things.insert_many({"n": n} for n in range(200))
    job = lambda this, emit: emit(this.n % 7, {"n": this.n}), lambda key, values: values[::2]
    assert decline_reason(memory_db.things, *job) is None


def test_a_load_of_many_small_files_stores_the_columns_of_the_first(memory_db, tmp_path, monkeypatch):
    monkeypatch.setattr("docstore.transfer.encoder.is_worthwhile", lambda documents: documents >= 600)
    for day in range(5):
        lines = (f'{{"n": {n % 3}, "day": {day}, "pad": "{"x" * 500}"}}\n' for n in range(100))
        (tmp_path / f"{day}.jsonl").write_text("".join(lines))
    memory_db.hits.load(tmp_path / "*.jsonl")
    rows = memory_db.hits.mapReduce(
        lambda this, emit: emit(this.day, 1), lambda key, values: sum(values), engine="columns"
    )
    assert [row["value"] for row in rows] == [100] * 5
    assert "stored columns" in rows.plan.reason
