import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docstore import FileError, LoadWarning, formats
from tests import seams


@pytest.fixture(autouse=True)
def small_splits(monkeypatch):
    seams.splits_of(monkeypatch, 7)


def read(splits):
    batches = [batch for each in pickle.loads(pickle.dumps(splits)) for batch in each.read()]
    return [it for batch in batches for it in batch.documents], [
        it.line for batch in batches for it in batch.skipped
    ]


@settings(max_examples=80)
@given(st.text("aé\n\r\u2028", min_size=1, max_size=60))
def test_every_line_is_read_once_with_its_number(write, text):
    path = write("a.txt", "x" + text)
    splits = formats.splits(path, format="lines")
    with open(path, encoding="utf-8") as lines:
        expected = [(number, line.removesuffix("\n")) for number, line in enumerate(lines, 1)]
    assert [(line["line"], line["text"]) for line in read(splits)[0]] == expected
    assert sum(each.size for each in splits) == path.stat().st_size


def test_splits_give_what_a_load_gives(loaded, log, tmp_path):
    with pytest.warns(LoadWarning):
        documents = loaded("a.log", "\ufeff" + log(0, 5) + "hello there\n" + log(5, 9))
    splits = formats.splits([tmp_path / "a.log", tmp_path / "*.log"])
    assert len(splits) == 10
    assert read(splits) == (documents, [6])


def test_an_error_names_its_line_in_the_file(write):
    with pytest.raises(FileError, match="line 2001"):
        read(formats.splits(write("a.jsonl", '{"a": 1}\n' * 2000 + "oops\n")))


@pytest.mark.parametrize(("name", "text"), [("a.jsonl.gz", '{"a": 1}\n' * 9), ("a.csv", "a\n" + "1\n" * 9)])
def test_other_files_are_one_split(write, name, text):
    (only,) = formats.splits(write(name, text))
    assert read([only]) == ([{"a": 1}] * 9, [])


@pytest.mark.parametrize("name", ["a.log", "a.log.gz"])
def test_a_file_with_no_record_is_an_error(write, name):
    with pytest.raises(FileError, match=r"nothing in the file|log_format="):
        read(formats.splits(write(name, "hello there\n" * 9)))


def test_a_log_may_grow_under_a_job_but_not_be_replaced(write, log):
    splits = formats.splits(write("a.log", log(0, 3)))
    write("a.log", log(0, 9))
    assert len(read(splits)[0]) == 3
    write("a.log", log(1, 9))
    with pytest.raises(FileError, match="rotated"):
        read(splits)
