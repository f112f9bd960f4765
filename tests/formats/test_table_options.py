"""Totals, comments, `types=` and `nested=` in CSV files."""

from datetime import datetime

import pytest

from docstore import FileError


@pytest.mark.parametrize(
    "text",
    [
        "page,views,rate\n/a,20,0.5\n/b,15,0.2\n,35,0.4\n",
        "year,views\n2023,20\n2024,15\n,35\n",
        "views,page\n20,/a\n15,/b\n35,\n",
    ],
)
def test_totals_with_no_label_are_refused(loaded, text):
    with pytest.raises(FileError, match="skip_footer=1"):
        loaded("a.csv", text)
    assert sum(row["views"] for row in loaded("a.csv", text, skip_footer=1)) == 35


@pytest.mark.parametrize("text", ["page,views\n/a,5\n,5\n", "page,views\n/a,5\n/b,5\n,7\n"])
def test_a_last_row_with_no_label_may_be_data(loaded, text):
    assert loaded("a.csv", text)[-1]["page"] is None


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_short_table_under_comments(loaded, gap):
    text = f"# ---\n# example.com\n# March\n# ---\n{gap}width;views\n300;9\n"
    assert loaded("a.csv", text) == [{"width": 300, "views": 9}]


def test_epoch_dates(loaded):
    rows = loaded(
        "a.csv", "at,n\n1709632801,1\n1709632801000000,1\n2024-03-05T10:00:01Z,1\n", types={"at": datetime}
    )
    assert [row["at"] for row in rows] == [datetime(2024, 3, 5, 10, 0, 1)] * 3
    for other in "45356", "20240305", "202403051000":
        with pytest.raises(FileError, match="not a valid datetime"):
            loaded("a.csv", f"at,n\n{other},1\n", types={"at": datetime})


@pytest.mark.parametrize("repeats", [1, 20_000])
@pytest.mark.parametrize(
    ("name", "header", "line"),
    [("a.csv", "ok,text\n", "{},some words\n"), ("a.jsonl", "", '{{"ok": "{}"}}\n')],
)
def test_flags(loaded, name, header, line, repeats):
    text = header + "".join(map(line.format, ["TRUE", "no", "1", "n/a"])) + line.format("f") * repeats
    assert [row["ok"] for row in loaded(name, text, types={"ok": bool})[:5]] == [
        True,
        False,
        True,
        None,
        False,
    ]
    with pytest.raises(FileError, match="not a valid bool"):
        loaded(name, header + line.format("maybe"), types={"ok": bool})


def test_an_export_loads_back_with_nested(memory_db, tmp_path):
    documents = [
        {
            "_id": {"day": 1},
            "geo": {"at": {"x": 1.5}, "city": "Oslo"},
            "tags": [{"n": 1}],
            "note": "[1]",
            "No.": 1,
        },
        {"_id": {"day": 2}, "geo": None, "tags": [], "note": "[see above]", "No.": 2},
        {"_id": {"day": 3}, "geo": "unknown", "tags": None, "note": None, "No.": 3},
    ]
    memory_db.a.insert_many(documents)
    memory_db.a.export(path := tmp_path / "a.csv")
    memory_db.b.load(path, nested=True)
    assert list(memory_db.b.find()) == documents


def test_nested_loses_no_value(loaded):
    with pytest.raises(FileError, match=r"line 2: the columns 'a' and 'a\.b' both have a value"):
        loaded("a.csv", "a,a.b\n1,2\n", nested=True)
