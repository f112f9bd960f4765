import sys
from datetime import date, datetime
from decimal import Decimal

import pytest
from bson import Decimal128, Int64
from IPython.core.formatters import DisplayFormatter

import docstore


@pytest.fixture
def numbers(memory_db):
    memory_db.numbers.insert_many({"_id": number} for number in range(150))
    return memory_db.numbers


def test_text_is_escaped_wherever_it_appears(memory_db):
    collection = memory_db["<i>"]
    collection.insert_one({"_id": "<script>", "<b>": ["<u>"]})
    result = collection.mapReduce(lambda this: docstore.emit(this._id, 1), lambda key, values: "<b>", "<u>")
    for shown in (collection, collection.find(), collection.aggregate([]), result):
        page = DisplayFormatter().format(shown)[0]["text/html"]
        assert "&lt;script&gt;" in page
        assert not any(tag in page for tag in ("<script>", "<b>", "<u>", "<i>"))
    assert sorted(memory_db.list_collection_names()) == ["<i>", "<u>"]


def test_a_table_has_the_first_rows_and_says_so(numbers):
    page = numbers._repr_html_()
    assert page.count("<td") == 20
    assert "test.numbers: 150 documents; showing the first 20" in page
    assert "no documents" in numbers.find({"a": 1})._repr_html_()


@pytest.mark.parametrize("already_read", [0, 1, 95, 150])
@pytest.mark.parametrize("method", ["find", "aggregate"])
def test_looking_at_a_cursor_does_not_use_it_up(numbers, method, already_read):
    cursor = numbers.find() if method == "find" else numbers.aggregate([])
    for _ in range(already_read):
        next(cursor)
    assert repr(cursor).startswith(f"{{'_id': {already_read}}}" if already_read < 150 else "(no documents)")
    assert cursor._repr_html_().count("<td") == min(20, 150 - already_read)
    assert len(cursor.to_pandas()) == 150 - already_read
    assert [document["_id"] for document in cursor] == list(range(already_read, 150))


def test_a_shown_cursor_keeps_its_limits_and_can_be_refined(numbers):
    cursor = numbers.find().skip(1).limit(2)
    assert repr(cursor) == "{'_id': 1}\n{'_id': 2}"
    assert list(cursor.sort("_id", -1)) == [{"_id": 148}, {"_id": 147}]
    assert repr(numbers.find()[3:3]) == "(no documents)"


def test_a_result_prints_its_first_rows(result_of):
    lines = repr(result_of([(number, {number}) for number in range(30)])).splitlines()
    assert lines[19:21] == ["{'_id': 19, 'value': {19}}", "..."]
    assert lines[21].startswith("(30 rows; the job read 1 document in ")


def test_printing_works_after_the_client_is_closed(memory_db, result_of):
    result, cursor = result_of([(1, 1)], out="rows"), memory_db.rows.find()
    memory_db.client.close()
    assert "MapReduceResult" in repr(result) and "Cursor" in repr(cursor)


@pytest.mark.parametrize("out", [None, "rows"])
def test_to_pandas_gives_typed_columns(result_of, out):
    first = {"n": Int64(1), "gaps": 2**60 + 1, "ok": True, "mean": 1, "price": Decimal128("0.10")}
    pairs = [({"day": date(2024, 3, 1)}, first), ({"day": date(2024, 3, 2)}, {"n": 2, "mean": 0.5})]
    frame = result_of(pairs, out=out).to_pandas()
    assert list(frame) == ["day", "n", "gaps", "ok", "mean", "price"]
    assert list(map(str, frame.dtypes))[1:5] == ["int64", "Int64", "boolean", "float64"]
    assert list(frame.day.dt.day) == [1, 2]
    assert (frame.gaps[0], frame.price[0]) == (2**60 + 1, Decimal("0.10"))


def test_to_pandas_on_a_collection(memory_db):
    assert memory_db.a.to_pandas().empty
    memory_db.a.insert_one({"_id": 1, "a": {"b": [1, 2]}})
    assert memory_db.a.to_pandas().to_dict("records") == [{"_id": 1, "a.b": [1, 2]}]


@pytest.mark.parametrize("out", [None, "rows", {"merge": "rows"}])
def test_export(result_of, tmp_path, out):
    pairs = [({"day": datetime(2024, 3, day)}, {"n": day}) for day in (2, 1)]
    assert result_of(pairs, out=out).export(tmp_path / "a.csv", separator=";") == 2
    assert (tmp_path / "a.csv").read_text() == "day;n\n2024-03-01T00:00:00Z;1\n2024-03-02T00:00:00Z;2\n"


@pytest.mark.parametrize(("module", "method"), [("pandas", "to_pandas"), ("matplotlib.pyplot", "plot")])
def test_a_missing_extra_is_named(result_of, monkeypatch, module, method):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=r'pip install "\.\[notebook\]"'):
        getattr(result_of([(1, 1)]), method)()
