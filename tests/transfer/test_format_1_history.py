"""A store that release 0.1.0 wrote after loading each of `loaded_files()` into its own collection."""

import lzma
import shutil
from pathlib import Path

import pytest

import docstore

pytestmark = pytest.mark.filterwarnings("ignore::docstore.LoadWarning")
FIXTURES = Path(__file__).with_name("fixtures")


def texts(count):
    hit = '192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 {}\n'
    numbers = range(100, 100 + count)
    return {
        "log": "".join(map(hit.format, numbers)),
        "csv": "bytes,name\r\n" + "".join(f"{n},x\r\n" for n in numbers),
        "jsonl": "".join(f'{{"bytes": {n}}}\n' for n in numbers),
    }


def loaded_files():
    files = {ending: text[:-2] if ending == "log" else text for ending, text in texts(5).items()}
    return files | {"txt": "a whole line\n" * 30 + "a hal"}


@pytest.fixture
def old(tmp_path):
    with docstore.connect(shutil.copy(FIXTURES / "format-1.db", tmp_path)) as db:
        yield db


@pytest.mark.parametrize("is_seen_again", [False, True])
@pytest.mark.parametrize("ending", ["log", "csv", "jsonl"])
def test_what_was_loaded_stays_loaded(old, write, ending, is_seen_again):
    if is_seen_again:
        assert old[ending].load(write(f"a.{ending}", loaded_files()[ending])).inserted == 0
    for count in 8, 9:
        old[ending].load(write(f"a.{ending}.gz", texts(count)[ending]))
        assert [row["bytes"] for row in old[ending].find()] == list(range(100, 100 + count))


def test_an_older_copy_adds_nothing(old, write):
    assert old.log.load(write("b.log", texts(3)["log"])).inserted == 0


def test_half_a_raw_line_is_replaced_even_after_a_load_that_found_nothing(old, write):
    for rest in "", "f line\n":
        old.txt.load(write("a.txt", loaded_files()["txt"] + rest), format="lines")
    assert [row["text"] for row in old.txt.find()] == ["a whole line"] * 30 + ["a half line"]


def test_a_grown_table_keeps_the_types_of_its_documents(old, write):
    with pytest.raises(docstore.FileError, match="'bytes' was loaded as int"):
        old.csv.load(write("a.csv", texts(5)["csv"] + "007,x\r\n"))


def test_a_table_goes_on_after_a_last_row_of_several_lines(write, tmp_path):
    """The store is 0.1.0's after it loaded the first two rows into `t`."""
    store = tmp_path / "store.db"
    store.write_bytes(lzma.decompress((FIXTURES / "format-1-table.db.xz").read_bytes()))
    with docstore.connect(store) as db:
        db.t.load(write("m.csv", 'id,note\n1,plain\n2,"Dear Ann,\nthanks, Bob"\n3,new\n'))
        assert [row["id"] for row in db.t.find()] == [1, 2, 3]
