"""A large load goes through Polars, and stores columns."""

import pytest

from docstore import LoadWarning, emit
from docstore.transfer import encoder
from tests import seams


@pytest.fixture(autouse=True)
def at_any_size(monkeypatch):
    import polars  # noqa: F401

    seams.columns_from(monkeypatch, 0)
    seams.frames_from(monkeypatch, 0)
    monkeypatch.setattr(encoder, "FRAME_LINES", 0)
    monkeypatch.setattr(encoder, "FRAME_BLOCK_LENGTH", 30_000)


def total(collection, field):
    result = collection.mapReduce(lambda this: emit(None, this[field]), lambda key, values: sum(values))
    return result[0]["value"], result.plan.reason.partition(",")[0]


@pytest.mark.parametrize("workers", [1, 2])
def test_the_hits_keep_their_order_and_have_their_columns(db, write, log, workers):
    text = log(0, 1000) + "oops\n" + log(1000, 1001).replace("/1", "/\\x41") + log(1001, 2000)
    with pytest.warns(LoadWarning):
        result = db.hits.load(write("access.log", text), workers=workers)
    assert (result.inserted, result.skipped) == (2000, [1001])
    assert [hit["bytes"] for hit in db.hits.find().sort("_id")] == list(range(2000))
    assert total(db.hits, "bytes") == (sum(range(2000)), "map ran on stored columns")


@pytest.mark.parametrize(
    ("name", "top", "line"),
    [
        ("a.csv", "text,n\n", "some text to fill the row,{}\n"),
        ("a.jsonl", "", '{{"text": "some text", "n": {}}}\n'),
    ],
)
def test_a_file_that_has_grown_adds_only_its_new_records(db, write, name, top, line):
    for count in (1500, 3000):
        assert db.rows.load(write(name, top + "".join(map(line.format, range(count))))).inserted == 1500
    assert [row["n"] for row in db.rows.find()] == list(range(3000))
    assert total(db.rows, "n")[0] == sum(range(3000))


def test_a_refused_record_is_in_no_column(db, write, log):
    db.hits.create_index("bytes", unique=True)
    with pytest.warns(LoadWarning):
        result = db.hits.load(write("access.log", log(0, 900) + log(7, 8) + log(900, 999)), on_error="skip")
    assert (result.skipped, total(db.hits, "bytes")[0]) == ([901], sum(range(999)))


def test_a_line_that_is_completed_later_leaves_no_stale_column(db, write, log):
    text = log(0, 999) + '192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 1'
    db.hits.load([write("access.log.1", text), write("access.log", text + "000\n" + log(5, 6))])
    assert total(db.hits, "bytes")[0] == sum(range(999)) + 1005
