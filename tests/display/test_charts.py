import math
from datetime import date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import matplotlib
import pytest
from matplotlib import pyplot

import docstore
from docstore.display.timeline import step_numbers

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def texts(labels):
    return [label.get_text() for label in labels]


def points(line):
    return list(zip(line.get_xdata(), line.get_ydata(), strict=True))


@pytest.mark.parametrize(
    "key",
    [
        lambda day: date(2024, 3, day),
        lambda day: f"2024-03-{day:02}",
        lambda day: {"day": day, "month": 3, "year": 2024},
        lambda day: {"when": {"year": 2024, "month": 3, "day": day, "hour": 0}},
    ],
)
def test_dates_make_a_line(result_of, key):
    ax = result_of([(key(10), {"hits": 5}), (key(9), {"hits": 7})]).plot()
    assert points(*ax.get_lines()) == [(datetime(2024, 3, 9), 7), (datetime(2024, 3, 10), 5)]
    assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == ("hits by date", "date", "hits")


@pytest.mark.parametrize("month", ["this.at.getMonth()", "this.at.getUTCMonth() + 1", "1+this.at.getMonth()"])
def test_javascript_months(memory_db, month):
    memory_db.a.insert_one({"at": datetime(2024, 3, 9)})
    map = f"function () {{ emit({{year: 2024, month: {month}, day: this.at.getDate()}}, 1) }}"
    ax = memory_db.a.mapReduce(map, "function (key, values) { return 1 }").plot()
    assert points(*ax.get_lines()) == [(datetime(2024, 3, 9), 1)]


@pytest.mark.parametrize(
    ("month", "first_month", "expected"),
    [(2.0, None, 3), (2.0, 1, 2), (12.0, None, 12), (0, None, 1), (2, 0, 3)],
)
def test_months_of_stored_rows(memory_db, month, first_month, expected):
    memory_db.rows.insert_one({"_id": {"year": 2024, "month": month}, "value": 1})
    ax = memory_db.rows.plot(first_month=first_month)
    assert points(*ax.get_lines()) == [(datetime(2024, expected, 1), 1)]
    assert ("from 0" in ax.get_xlabel()) == (expected != month)


def test_other_parts_of_the_key_make_series_and_the_title_tells_what_is_left_out(result_of):
    hits = [("a", 1, 1), ("a", 2, 1), ("a", 3, 1), ("b", 1, 5), ("b", 3, 5), ("c", 1, 1), ("c", None, 9)]
    ax = result_of([({"page": page, "hour": hour}, count) for page, hour, count in hits]).plot(top=2)
    assert texts(ax.get_legend().get_texts()) == ["b", "a"]
    assert ax.get_title() == "value by hour and page (top 2 of 3) (without 1 row with no hour)"
    assert [math.isnan(height) for height in ax.get_lines()[0].get_ydata()] == [False, True, False]


def test_other_keys_make_bars_of_the_largest(result_of):
    ax = result_of([({"page": f"/{n}"}, {"hits": n, "bytes": 100 - n}) for n in range(30)]).plot(
        "bytes", top=3
    )
    assert texts(ax.get_yticklabels()) == ["/0", "/1", "/2"]
    assert [bar.get_width() for bar in ax.patches] == [100, 99, 98]
    assert ax.get_title() == "bytes by page (top 3 of 30)"


def test_a_short_run_of_numbers_stays_in_order(memory_db):
    memory_db.a.insert_many({"stars": stars} for stars in (5, 1, 5, 3))
    ax = memory_db.a.aggregate([{"$group": {"_id": "$stars", "n": {"$sum": 1}}}]).plot()
    assert {round(bar.get_center()[0]): bar.get_height() for bar in ax.patches} == {1: 1, 3: 1, 5: 2}


def test_text_stays_text(result_of):
    name = r"_$\nonsense{$"  # Drawing this as mathematics raises.
    bars = result_of([({name: name}, {name: 1})]).plot()
    lines = result_of([({name: name, "day": date(2024, 3, 1)}, {name: 1})]).plot()
    for ax in (bars, lines):
        ax.figure.canvas.draw()
    assert texts(bars.get_yticklabels()) == texts(lines.get_legend().get_texts()) == [name]


def test_date_labels_do_not_overlap(result_of):
    ax = result_of([(date(2024, 3, day), day) for day in range(1, 31)]).plot()
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert not any(left.overlaps(right) for left, right in pairwise(boxes))


def test_no_rows_on_given_axes(result_of):
    _, ax = pyplot.subplots()
    assert result_of([]).plot(ax=ax) is ax
    assert ax.get_title() == "no rows"


def test_what_cannot_be_drawn(memory_db, result_of):
    with pytest.raises(ValueError, match="needs numbers"):
        result_of([("a", {"text"})]).plot()
    with pytest.raises(ValueError, match="choose from hits"):
        result_of([("a", {"hits": 1})]).plot("hit")
    with pytest.raises(ValueError, match="group these documents first"):
        memory_db.seed.plot()


def test_keys_of_mixed_shapes_and_negative_values(result_of):
    ax = result_of([(None, -5), ("", 1), (("a", 2.0), 3), ("gap", None)]).plot()
    assert texts(ax.get_yticklabels()) == ["a, 2", '""', "None", "gap"]


def test_the_hours_of_a_day_are_labelled_with_that_day(memory_db):
    memory_db.a.insert_many({"_id": datetime(2024, 3, 5, hour), "value": 1} for hour in range(24))
    ax = memory_db.a.plot()
    ax.figure.canvas.draw()
    assert ax.xaxis.get_offset_text().get_text() == "2024-03-05"


@pytest.mark.parametrize("out", [None, "days"])
def test_a_client_with_a_zone_sees_local_days(out):
    zone = ZoneInfo("Asia/Tokyo")
    hits = docstore.connect(tzinfo=zone).hits
    hits.insert_many({"date": datetime(2024, 3, day, 8, tzinfo=zone)} for day in (9, 10, 10))
    result = hits.mapReduce(lambda this: docstore.emit(this.date.date(), 1), lambda day, ones: sum(ones), out)
    ax = result.plot()
    ax.figure.canvas.draw()
    assert points(*ax.get_lines()) == [(datetime(2024, 3, day, tzinfo=zone), day - 8) for day in (9, 10)]
    assert texts(ax.get_xticklabels()) == ["Mar 09", "Mar 10"]
    assert texts(result.plot(top=2).get_yticklabels()) == ["2024-03-10", "2024-03-09"]
    assert str(result.to_pandas()["_id"][0]) == "2024-03-09 00:00:00+09:00"
    assert str(hits.to_pandas()["date"][0]) == "2024-03-09 08:00:00+09:00"


def test_text_with_an_offset_is_drawn_at_the_time_that_it_shows(result_of):
    ax = result_of([("2024-03-09T00:00:00+09:00", 1)]).plot()
    assert points(*ax.get_lines()) == [(datetime(2024, 3, 9), 1)]


BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        ([datetime(2024, 3, 1, hour) for hour in (1, 2, 3, 7)], [0, 1, 2, 6]),
        ([datetime(2024, 3, 1, hour) for hour in (2, 14)], [0, 12]),
        ([datetime(2024, 3, day) for day in (4, 11, 18)], [0, 1, 2]),
        ([datetime(2024, month, 1) for month in (1, 2, 3, 5)], [0, 1, 2, 4]),
        ([datetime(year, 1, 1) for year in (2023, 2024)], [0, 1]),
        ([datetime(2024, 3, 31, hour, tzinfo=BERLIN) for hour in (0, 1, 3)], [0, 1, 2]),
        ([datetime(2024, 3, 30, tzinfo=BERLIN) + timedelta(days) for days in (0, 1, 2)], [0, 1, 2]),
        ([0, 15, 30, 60], [0, 1, 2, 4]),
        ([5], [0]),
    ],
)
def test_the_steps_of_time(keys, steps):
    assert step_numbers(keys) == steps


def test_a_line_breaks_at_hours_with_no_row(result_of):
    (line,) = result_of([(datetime(2024, 3, 1, hour), 1) for hour in (1, 2, 3, 7, 8)]).plot().lines
    assert [height == 1 for height in line.get_ydata()] == [True, True, True, False, True, True]


def test_matplotlibs_keywords_pass_through(result_of):
    over_time = result_of([(datetime(2024, 3, day), day) for day in (1, 2)])
    ax = over_time.plot(figsize=(4, 2), color="red", ms=9, ylabel="hits", yscale="log")
    assert (ax.lines[0].get_color(), ax.lines[0].get_markersize()) == ("red", 9)
    assert (list(ax.figure.get_size_inches()), ax.get_ylabel(), ax.get_yscale()) == ([4, 2], "hits", "log")
    bars = result_of([("a", 1)]).plot(alpha=0.5, xlim=(0, 9))
    assert (bars.patches[0].get_alpha(), bars.get_xlim()) == (0.5, (0, 9))
    with pytest.raises(ValueError, match="figsize= is for a new figure"):
        over_time.plot(ax=ax, figsize=(1, 1))
