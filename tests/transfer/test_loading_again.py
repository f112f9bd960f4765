import warnings

import bson
import pytest
from hypothesis import given
from hypothesis import strategies as st

import docstore
from docstore import LoadWarning

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")


def sizes(collection):
    return [hit["bytes"] for hit in collection.find()]


def test_the_same_content_loads_once_under_any_name(db, write, log):
    text = log(0, 5)
    db.hits.load(write("a.log", text))
    for name, copy in ("a.log", text), ("b.gz", text), ("c", text.replace("\n", "\r\n")), ("d", text[:-1]):
        with pytest.warns(LoadWarning, match="again=True"):
            assert db.hits.load(write(name, copy)).inserted == 0
    assert db.other.load(write("a.log", text)).inserted == 5
    assert db.hits.load(write("a.log", text), again=True).inserted == 5


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "n\n1\n"), ("a.json", '[{"n": 1}]'), ("a.bson", bson.encode({"n": 1}))]
)
def test_every_format_is_remembered(memory_db, write, name, content):
    with pytest.warns(LoadWarning, match="already loaded"):
        assert memory_db.a.load([write(name, content), write(name + ".gz", content)]).inserted == 1


def test_the_history_outlives_the_process_and_ends_with_an_emptying(write, log, tmp_path):
    path = write("a.log", log(0, 5))
    with docstore.connect(tmp_path / "store.db") as db:
        db.hits.load(path)
    with docstore.connect(tmp_path / "store.db") as db:
        with pytest.warns(LoadWarning):
            assert db.hits.load(path).inserted == 0
        db.hits.delete_many({})
        assert db.hits.load(path).inserted == 5
        db.hits.drop()
        assert db.hits.load(path).inserted == 5


def test_a_grown_log_adds_its_new_lines_with_their_own_numbers(db, write, log):
    db.hits.load(write("a.log", log(0, 8_000)))
    with pytest.warns(LoadWarning):
        result = db.hits.load(write("a.log", log(0, 8_002) + "hello\n"))
    assert (result.inserted, result.skipped) == (2, [8_003])
    assert db.hits.load(write("a.log", log(0, 8_002) + "hello\n" + log(8_002, 8_003))).inserted == 1
    assert sizes(db.hits) == list(range(8_003))


def test_a_log_may_grow_and_be_rotated_between_loads(db, write, log, tmp_path):
    db.hits.load(write("access.log", log(0, 3)))
    write("access.log.1.gz", log(0, 5))
    write("access.log", log(5, 9))
    assert db.hits.load(tmp_path / "access.log*").inserted == 6
    assert sorted(sizes(db.hits)) == list(range(9))


def test_a_log_that_only_starts_like_another_loads_whole(memory_db, write, log):
    memory_db.hits.load(write("web1.log", log(0, 9)))
    with pytest.warns(LoadWarning, match="looks edited"):
        assert memory_db.hits.load(write("web2.log", log(0, 8) + log(20, 30))).inserted == 18


def test_a_short_file_is_not_taken_for_the_first_half_of_another(memory_db, write):
    memory_db.a.load([write("a.txt", "hello"), write("b.txt", "hello world")], format="lines")
    assert [line["text"] for line in memory_db.a.find()] == ["hello", "hello world"]


@given(st.sampled_from(["log", "jsonl", "csv", "lines"]), st.lists(st.floats(0.4, 1), max_size=4))
def test_loads_at_any_moments_of_writing_add_up_to_one_load(write, log, format, moments):
    text = {
        "jsonl": "".join(f'{{"n": {n}}}\r\n' for n in range(1000, 1005)),
        "csv": "a,n\r\n" + "".join(f"x,{n}\r\n" for n in range(1000, 1005)),
    }.get(format, log(1000, 1005))
    with docstore.connect() as db, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for moment in [*sorted(moments), 1, *moments]:
            db.pieces.load(write("a", text[: round(moment * len(text))]), format, on_error="skip")
        db.whole.load(write("a", text), format)
        assert list(db.pieces.find({}, {"_id": 0})) == list(db.whole.find({}, {"_id": 0}))


@pytest.mark.parametrize("lines", [1, 4, 7_000, 7_999])
def test_an_older_copy_of_a_loaded_log_adds_nothing(db, write, log, tmp_path, lines):
    write("access.log", log(0, 8_000))
    write("access.log.bak.gz", log(0, lines))
    with pytest.warns(LoadWarning, match="already loaded.*bak"):
        assert db.hits.load(tmp_path / "access.log*").inserted == 8_000
    assert db.hits.load(write("access.log", log(0, 8_001))).inserted == 1
    assert db.hits.load(tmp_path / "access.log.bak.gz", again=True).inserted == lines


def test_a_shorter_file_with_a_line_of_its_own_is_no_older_copy(memory_db, write, log):
    memory_db.hits.load(write("a.log", log(0, 9)))
    with pytest.warns(LoadWarning, match="looks edited"):
        assert memory_db.hits.load(write("b.log", log(0, 2) + log(20, 21) + log(3, 5))).inserted == 5


def test_a_failed_load_leaves_no_history(db, write):
    with pytest.raises(docstore.FileError):
        db.a.load(write("a.jsonl", '{"n": 1}\n{"n": 2}\nbroken\n'))
    assert db.a.load(write("a.jsonl", '{"n": 1}\n{"n": 2}\n')).inserted == 2
