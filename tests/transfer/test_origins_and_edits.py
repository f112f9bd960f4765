"""`origin=`, files that look edited, `resume="last_run"`, and what makes a collection forget its loads."""

import io
from collections import Counter
from datetime import datetime

import pytest

from docstore import FileError, LoadWarning
from tests.transfer.test_overlaps import hits, sizes

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")
r = range


@pytest.fixture
def c(memory_db):
    return memory_db.c


def test_equal_logs_of_many_servers_are_each_loaded_once(c, write):
    for count in 60, 70:
        for server in r(12):  # Each is downloaded to the same path.
            c.load(write("access.log.gz", hits(r(count))), origin=f"web{server}")
    assert sizes(c) == Counter(dict.fromkeys(r(70), 12))


def test_a_short_copy_with_the_same_origin_is_no_other_server(c, write):
    with pytest.warns(LoadWarning, match="already loaded"):
        c.load([write("a.log", hits(r(3))), write("backup/a.log", hits(r(2)))], origin="web1")
    assert c.count_documents({}) == 3


def test_a_script_may_start_or_stop_giving_an_origin(c, write):
    c.load(write("a.log", hits(r(5))))
    assert c.load(write("a.log", hits(r(7))), origin="web1").inserted == 2
    assert c.load(write("a.log", hits(r(7))), origin="web2").inserted == 7
    assert c.load(write("a.log", hits(r(8)))).inserted == 1


def test_records_left_out_for_want_of_an_origin_load_once_it_is_given(c, write):
    paths = {"web1": write("web1/a.log", hits(r(60))), "web2": write("web2/a.log", hits(r(65)))}
    with pytest.warns(LoadWarning, match="shares 60 records.*origin="):
        c.load(list(paths.values()))
    assert c.load(paths["web2"], origin="web2").inserted == 60
    for origin, path in paths.items():
        with pytest.warns(LoadWarning, match="already loaded"):
            c.load(path, origin=origin)
    assert sizes(c) == Counter([*r(60), *r(65)])


def test_one_servers_moved_log_stays_loaded_when_it_gets_an_origin(c, write, tmp_path):
    c.load(write("a.log", hits(r(60))))
    write("a.log", hits(r(60, 70)))
    write("old/a.log.1.gz", hits(r(60)))
    for origin in None, "web1":
        with pytest.warns(LoadWarning, match="already loaded"):
            c.load([tmp_path / "old/a.log.1.gz", tmp_path / "a.log"], origin=origin)
    assert sizes(c) == Counter(r(70))


def test_a_growing_stream_is_loaded_once(c):
    c.load(io.StringIO(hits(r(60))))
    for count, origin in (70, None), (80, None), (90, "web1"):
        with pytest.warns(LoadWarning, match=f"shares {count - 10} records"):
            assert c.load(io.StringIO(hits(r(count))), origin=origin).inserted == 10


EDITS = {
    "a line removed": (hits(r(100)), hits(r(40), r(41, 110)), r(100, 110)),
    "lines changed": (hits(r(100)), hits([900], r(1, 50), [901], r(51, 103)), r(100, 103)),
    "filtered": (hits(r(100)), hits(r(1, 104, 2)), [101, 103]),
    "filtered, with nothing new": (hits(r(100)), hits(r(0, 100, 2)), []),
    "in a burst": (hits(r(20), [20] * 3), hits(r(5), r(6, 20), [20] * 5, [21]), [20, 20, 21]),
    "the last line occurs earlier": (hits([7], r(20), [7]), hits([7], r(1, 20), [7, 30, 7]), [30, 7]),
    "trimmed and edited": (hits(r(5000)), hits(r(4900, 4950), r(4951, 5002)), [5000, 5001]),
}


@pytest.mark.parametrize("case", EDITS)
@pytest.mark.parametrize("name", ["a.log", "a.log.1.gz"])
def test_an_edited_log_is_refused_until_it_is_resumed(c, write, case, name):
    before, after, new = EDITS[case]
    c.load(write("a.log", before))
    loaded, path = sizes(c), write(name, after)
    with pytest.raises(FileError, match=r"looks edited.*resume='last_run'.*origin=.*again=True"):
        c.load(path)
    assert sizes(c) == loaded
    if new:
        c.load(path, resume="last_run")
    else:
        with pytest.warns(LoadWarning, match="already loaded"):
            c.load(path, resume="last_run")
    c.load(write(name, after + hits([7777])))
    assert sizes(c) == loaded + Counter([*new, 7777])


def test_an_edited_log_loads_whole_with_again(c, write):
    c.load(write("a.log", hits(r(9))))
    assert c.load(write("a.log", hits(r(4), r(5, 9))), again=True).inserted == 8
    assert c.load(write("a.log", hits(r(4), r(5, 9), [4]))).inserted == 1


@pytest.mark.parametrize(
    ("name", "second"), [("a.log", hits(r(4), r(5, 9))), ("web/a.log", hits(r(8)))], ids=["edited", "moved"]
)
def test_a_first_origin_says_so_if_it_may_double_a_log(c, write, name, second):
    c.load(write("a.log", hits(r(9))))
    with pytest.warns(LoadWarning, match="only one of the two was given an origin"):
        assert c.load(write(name, second), origin="web2").inserted == 8
    assert c.load(write(name, second + hits([4])), origin="web2").inserted == 1


@pytest.mark.parametrize(("before", "after"), [(None, "web1"), ("web1", None)])
def test_an_edited_log_is_resumed_though_its_origin_came_or_went(c, write, before, after):
    c.load(write("a.log", hits(r(9))), origin=before)
    path = write("a.log", hits(r(4), r(5, 12)))
    if before:
        with pytest.raises(FileError, match="looks edited"):
            c.load(path)
    c.load(path, origin=after, resume="last_run")
    assert sizes(c) == Counter(r(12))


def test_a_log_from_before_the_origin_is_known_in_its_archive(c, write):
    c.load(write("a.log", hits(r(60))))
    c.load(write("a.log", hits(r(70, 80))), origin="web1")
    with pytest.warns(LoadWarning, match="shares 60 records"):
        c.load(write("old/a.log.1.gz", hits(r(70))), origin="web1")
    assert sizes(c) == Counter(r(80))


def test_resume_does_not_go_on_from_another_servers_log(c, write):
    c.load([write("web1/a.log", hits(r(20), [901])), write("web2/a.log", hits([902], r(10)))])
    c.load(write("web1/a.log", hits(r(20), [901], r(20, 30))))
    with pytest.warns(LoadWarning, match="shares many records with .*web1"):
        c.load(write("web2/a.log", hits([902], r(4), r(5, 30))), resume="last_run")
    assert sizes(c) == Counter([*r(30), *r(30), 901, 902])


def test_resume_does_not_go_on_from_a_skipped_line(c, write):
    half = hits([1])[:30]
    for text in hits(r(9)), hits(r(4), r(5, 15)):
        with pytest.warns(LoadWarning, match="skipped 1"):
            c.load(write("a.log", text + half), resume="last_run")
    assert sizes(c) == Counter(r(15))


def test_a_second_edit_is_noticed_though_the_log_overlaps_its_first_form(c, write):
    c.load(write("a.log", hits(r(20))))
    c.load(write("a.log", hits(r(4), r(5, 60))), resume="last_run")
    path = write("a.log", hits(r(15, 40), r(41, 70)))
    with pytest.raises(FileError, match="looks edited"):
        c.load(path)
    c.load(path, resume="last_run")
    assert sizes(c) == Counter(r(70))


def column(*spans):
    return "n\n" + "".join(f"{n}\n" for span in spans for n in span)


def test_resume_says_so_if_it_passes_new_records(c, write):
    c.load(write("a.csv", column(r(9, 0, -1))))
    with pytest.warns(LoadWarning) as caught:
        c.load(write("a.csv", column(r(12, 5, -1), [55], r(4, 0, -1))), resume="last_run")
    assert any("has 3 records more than" in str(it.message) for it in caught)


def test_a_table_says_so_if_an_origin_cannot_bring_back_its_first_rows(c, write):
    c.load(write("a.csv", column(r(60))))
    with pytest.warns(LoadWarning, match="shares 60 records"):
        c.load(path := write("b.csv", column(r(70))))
    with pytest.warns(LoadWarning) as caught:
        c.load(path, origin="shop2")
    assert any("has 60 records before its loaded ones" in str(it.message) for it in caught)


def test_an_edit_under_another_name_warns_unless_both_came_together(c, write):
    paths = [write("a.log", hits(r(20))), write("b.log", hits(r(0, 20, 2)))]
    c.load(paths)
    with pytest.warns(LoadWarning) as caught:
        assert c.load([*paths, write("c.log", hits(r(19, 0, -2)))]).inserted == 10
    assert ["c.log shares many records" in str(it.message) for it in caught] == [False, True]


def test_an_edit_is_noticed_beside_an_older_copy(c, write):
    c.load(write("a.log", hits(r(30))))
    with pytest.warns(LoadWarning, match="already loaded"):
        c.load(write("a.log.bak", hits(r(10))))
    with pytest.raises(FileError, match="looks edited"):
        c.load(write("a.log", hits(r(20), r(21, 30))))


def test_resume_changes_nothing_for_a_log_that_is_not_edited(c, write):
    for numbers in r(5), r(8), r(7, 20):
        c.load(write("a.log", hits(numbers)), resume="last_run")
    assert sizes(c) == Counter([*r(20), 7])


def test_resume_says_so_if_the_last_records_are_gone(c, write):
    c.load(write("a.log", hits(r(10))))
    with pytest.warns(LoadWarning, match="lacks the last 2 records"):
        assert c.load(write("a.log", hits(r(8), [20])), resume="last_run").inserted == 1


def test_resume_finishes_a_half_line(c, write):
    c.load(write("a.log", hits(r(100, 110))[:-2]))
    c.load(write("a.log", hits(r(100, 103), r(104, 112))), resume="last_run")
    assert sizes(c) == Counter(r(100, 112))


def test_resume_finishes_a_half_line_that_follows_a_skipped_one(c, write):
    for text in (
        hits(r(100, 109)) + "junk\n" + hits([109])[:-2],
        hits([100], r(102, 109)) + "junk\n" + hits([109]),
    ):
        with pytest.warns(LoadWarning, match="skipped 1"):
            c.load(write("a.log", text), resume="last_run")
    assert sizes(c) == Counter(r(100, 110))


def test_a_sorted_log_cannot_be_resumed(c, write):
    c.load(write("a.log", hits(r(20))))
    with pytest.raises(FileError, match="as if it was sorted"):
        c.load(write("a.log", hits(r(21, -1, -1))), resume="last_run")


@pytest.mark.parametrize("ending", ["\n", ""])
def test_an_edited_table_can_be_resumed(c, write, ending):
    c.load(write("a.csv", "n\n1\n2\n3\n4" + ending))
    with pytest.raises(FileError, match="looks edited"):
        c.load(write("a.csv", "n\n1\n2\n3\n5" + ending))
    c.load(write("a.csv", "n\n1\n3\n4\n5\n"), resume="last_run")
    assert [row["n"] for row in c.find()] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("name", "head", "row"), [("a.csv", "n,m\n", "{},x\n"), ("a.jsonl", "", '{{"n": {}}}\n')]
)
def test_a_bad_row_may_be_removed(c, write, name, head, row):
    first, rest = head + row.format(1), "".join(map(row.format, (2, 3, 4)))
    with pytest.warns(LoadWarning, match="skipped 1"):
        c.load(write(name, first + "a,b,c\n" + rest), on_error="skip")
    c.load(write(name, first + rest + row.format(5)))
    assert [row["n"] for row in c.find()] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "options", [{"origin": ""}, {"origin": 1}, {"resume": "now"}, {"resume": "last_run", "again": True}]
)
def test_bad_options(c, write, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        c.load(write("a.log", hits([1])), **options)


def empty_in_a_transaction(c):
    with c.database.client.start_session() as session, session.start_transaction():
        c.delete_many({}, session=session)


@pytest.mark.parametrize(
    ("change", "is_forgotten"),
    [
        (lambda c: c.delete_many({"date": {"$lt": datetime(2030, 1, 1)}}), False),
        (lambda c: c.create_index("date", expireAfterSeconds=1), False),
        (lambda c: c.aggregate([{"$match": {"bytes": 1}}, {"$out": "c"}]), False),
        (lambda c: c.delete_many({}), True),
        (lambda c: c.delete_many({}, hint="_id_"), True),
        (lambda c: [c.delete_many({"status": 200}), c.delete_many({})], True),
        (empty_in_a_transaction, True),
        (lambda c: c.drop(), True),
    ],
)
def test_only_a_drop_or_an_empty_filter_forgets(db, write, change, is_forgotten):
    db.c.load(write("a.log", hits(r(3))))
    change(db.c)
    assert db.c.load(write("a.log", hits(r(4)))).inserted == (4 if is_forgotten else 1)
