"""A grown table keeps its column types."""

import pytest

from docstore import FileError, LoadWarning

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")


@pytest.fixture
def grow(memory_db, write):
    """Adds rows to one table and loads it. Gives the column's values, with their types."""
    cells = []

    def grow(*new, **options):
        path = write("a.csv", "n,x\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate([*cells, *new])))
        memory_db.c.load(path, **options)
        cells.extend(new)
        return repr([row["x"] for row in memory_db.c.find()])

    return grow


def test_a_column_that_would_become_text_is_refused_with_its_type(grow):
    grow("10001")
    with pytest.raises(FileError, match=r"'x' was loaded as int.*types=\{'x': int\}"):
        grow("02134")
    assert grow("02134", types={"x": int}) == "[10001, 2134]"
    assert grow("10001") == "[10001, 2134, 10001]"


def test_whole_numbers_take_a_fraction_only_when_asked(grow):
    grow("1")
    with pytest.raises(FileError, match=r"types=\{'x': float\}"):
        grow("1.5")
    assert grow("1.5", types={"x": float}) == "[1, 1.5]"


@pytest.mark.parametrize(("kind", "expected"), [(str, "['1', '2']"), (float, "[1.0, 2.0]")])
def test_a_type_that_was_asked_for_stays(grow, kind, expected):
    grow("1", types={"x": kind})
    assert grow("2") == expected


def test_a_type_that_another_file_gave_it_stays(memory_db, write):
    memory_db.c.load([write("a.csv", "zip\n10001\n"), write("b.csv", "zip\n02134\n")])
    memory_db.c.load(write("a.csv", "zip\n10001\n10002\n"))
    assert [row["zip"] for row in memory_db.c.find()] == ["10001", "02134", "10002"]


def test_an_empty_column_has_no_type_yet(grow):
    grow("")
    assert grow("2") == "[None, 2]"


def test_asking_for_another_type_warns(grow):
    grow("1")
    with pytest.warns(LoadWarning, match="holds both types"):
        assert grow("02", types={"x": str}) == "[1, '02']"
