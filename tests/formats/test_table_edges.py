"""Rows above and below a table's data that are not data: units, comments and totals."""

import pytest

from docstore import FileError

ROWS = "tea,2024-03-05,2.5,3\nrye,2024-03-06,4.0,7\n"
NAMES = ["item", "day", "weight", "count"]


@pytest.mark.parametrize(
    "units",
    [",,kg,", ",UTC,kg,1000 t", ",,-,-", "Unit,,kg,", "text,,kg,pcs", "text,,[kg],", "----,---,--,--"],
)
def test_a_row_of_units_is_refused_with_the_way_to_leave_it_out(loaded, units):
    text = f"item,day,weight,count\n{units}\n{ROWS}"
    with pytest.raises(FileError, match=r"line 2: .* units .* skip_rows=2, fields=\['item', 'day'"):
        loaded("a.csv", text)
    assert [row["weight"] for row in loaded("a.csv", text, skip_rows=2, fields=NAMES)] == [2.5, 4.0]


@pytest.mark.filterwarnings("ignore::docstore.LoadWarning")
@pytest.mark.parametrize("first", ["oat,,absent,absent", "oat,,,", "oat,-,-,-", "NA,NA,NA,NA", ",,heavy,4"])
def test_a_first_row_that_lacks_values_is_data(loaded, first):
    assert len(loaded("a.csv", f"item,day,weight,count\n{first}\n{ROWS}")) == 3


@pytest.mark.filterwarnings("ignore::docstore.LoadWarning")
@pytest.mark.parametrize("options", [{"header": True}, {"types": {"weight": str}}])
def test_a_row_like_units_can_be_loaded(loaded, options):
    assert loaded("a.csv", f"item,day,weight,count\n,,kg,\n{ROWS}", **options)[0]["weight"] == "kg"


@pytest.mark.parametrize(
    "comments", ["# Made on March 5, 2024\n", "# one, two, three\n", "# a, b\n# c\n", "#a\n#b;c\n", "# a,\n"]
)
def test_comments_may_hold_the_separator(loaded, comments):
    assert loaded("a.csv", f"{comments}item,n\ntea,1\n") == [{"item": "tea", "n": 1}]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("# x,y\n1,2\n3,4\n", {"# x": 1, "y": 2}),
        ("# note\n#item,n\ntea,1\nrye,2\n", {"#item": "tea", "n": 1}),
        ("#tag,n\n#a,\nplain,3\n", {"#tag": "#a", "n": None}),
    ],
)
def test_a_header_may_start_with_a_hash(loaded, text, first):
    assert loaded("a.csv", text)[0] == first


@pytest.mark.parametrize("label", ["All", "Subtotal", "Total (2 items)", "TOTAL AMOUNT", "Report total"])
def test_other_labels_of_totals(loaded, label):
    with pytest.raises(FileError, match="skip_footer=1"):
        loaded("a.csv", f"item,n\ntea,10\nrye,20\n{label},30\n")


def test_three_row_numbers_are_no_totals(loaded):
    assert [row["id"] for row in loaded("a.csv", "id,city\n1,Oslo\n2,Rome\n3,\n")] == [1, 2, 3]
