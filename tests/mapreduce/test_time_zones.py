"""A client with `tzinfo` reports by its own days."""

from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import dateutil.tz
import pytest
import pytz

import docstore
from docstore import emit

NEW_YORK, TOKYO = ZoneInfo("America/New_York"), ZoneInfo("Asia/Tokyo")
# New York's clocks go forward on 10 March, which has 23 hours there.
HOURS = {NEW_YORK: {9: 24, 10: 23, 11: 24}, TOKYO: {9: 24, 10: 24, 11: 24}}
WAYS = {
    "rows": {"engine": "rows"},
    "columns": {"engine": "columns"},
    "workers": {"workers": 2, "batchSize": 20},
    "stored": {"out": "days"},
    "stored from columns": {"out": "days", "engine": "columns"},
    "merged": {"out": {"merge": "days"}},
    "incremental": {"out": "days", "incremental": True},
}


@pytest.fixture(params=HOURS, ids=str)
def zone(request):
    return request.param


@pytest.fixture
def hits(zone):
    """One an hour, for three local days."""
    start = datetime(2024, 3, 9, tzinfo=zone).astimezone(timezone.utc)
    hits = docstore.connect(tzinfo=zone).hits
    hits.insert_many({"date": start + timedelta(hours=hour)} for hour in range(sum(HOURS[zone].values())))
    return hits


def by_day(this):
    emit(this.date.date(), 1)


def total(key, values):
    return sum(values)


def described(day, hours):
    return {"hours": hours, "name": f"{day:%d %H:%M}", "next": day.date() + timedelta(days=1)}


def expected(zone):
    return [
        {
            "_id": datetime(2024, 3, day, tzinfo=zone),
            "value": {
                "hours": hours,
                "name": f"{day:02} 00:00",
                "next": datetime(2024, 3, day + 1, tzinfo=zone),
            },
        }
        for day, hours in HOURS[zone].items()
    ]


@pytest.mark.parametrize("way", WAYS)
def test_a_date_is_midnight_in_the_zone(hits, zone, way):
    rows = list(hits.mapReduce(by_day, total, finalize=described, **WAYS[way]))
    assert repr(rows) == repr(expected(zone))


def test_also_in_columns_of_many_pieces(hits, zone, in_pieces):
    in_pieces()
    pieces = docstore.connect(tzinfo=zone).hits
    pieces.insert_many(hits.find())
    result = pieces.mapReduce(by_day, total, finalize=described, engine="columns")
    assert repr(result.results) == repr(expected(zone))


def test_also_in_the_saved_rows_of_a_background_job(hits, zone):
    job = hits.start_map_reduce(by_day, total, finalize=described)
    assert job.result().results == expected(zone)
    assert hits.database.get_job(job.id).result().results == expected(zone)


@pytest.mark.parametrize("engine", ["rows", "columns"])
def test_a_date_and_its_midnight_are_one_key(hits, zone, engine):
    def map(this):
        emit({"day": this.date.date()}, 1)
        emit({"day": this.date.replace(hour=0)}, 1)

    result = hits.mapReduce(map, total, finalize=lambda key, count: [key.day.day, count // 2], engine=engine)
    assert dict(row["value"] for row in result) == HOURS[zone]


def test_rows_that_bson_cannot_hold_have_local_keys(hits):
    result = hits.mapReduce(
        lambda this: emit(this.date.date(), this.date.hour), lambda day, hours: set(hours)
    )
    assert [f"{row['_id']:%d %H:%M}" for row in result] == ["09 00:00", "10 00:00", "11 00:00"]


def test_a_stored_date_is_reduced_with_new_ones(hits, zone):
    for _ in range(2):
        result = hits.mapReduce(
            lambda this: emit(0, this.date), lambda key, dates: max(dates), {"reduce": "last"}
        )
    assert result[0]["value"] == datetime(2024, 3, 11, 23, tzinfo=zone)


def test_dates_pass_through_javascript(hits, zone):
    first = "function (key, values) { return values[0] }"
    result = hits.mapReduce(lambda this: emit(0, this.date.date()), first, finalize=lambda key, day: str(day))
    assert result[0]["value"] == str(datetime(2024, 3, 9, tzinfo=zone))


def test_a_chained_job_and_a_search_see_the_same_days(hits, zone):
    result = hits.mapReduce(by_day, total, finalize=described)
    chained = result.mapReduce(lambda this: emit(this.value.next.day - 1, this.value.hours), total)
    assert {row["_id"]: row["value"] for row in chained} == HOURS[zone]
    assert list(result.find({"value.next": datetime(2024, 3, 10, tzinfo=zone)})) == expected(zone)[:1]


@pytest.mark.parametrize("library", [ZoneInfo, dateutil.tz.gettz, pytz.timezone])
@pytest.mark.parametrize(
    ("name", "day", "start"),
    [
        ("America/Sao_Paulo", date(2018, 11, 4), "2018-11-04 01:00:00-02:00"),  # It had no midnight.
        ("America/Sao_Paulo", date(2019, 2, 17), "2019-02-17 00:00:00-03:00"),
        ("America/Havana", date(2024, 11, 3), "2024-11-03 00:00:00-04:00"),  # It had two.
        ("Pacific/Kiritimati", date(2024, 1, 1), "2024-01-01 00:00:00+14:00"),
    ],
)
def test_a_day_starts_at_its_first_moment(library, name, day, start):
    things = docstore.connect(tzinfo=library(name)).things
    things.insert_one({"at": datetime(2024, 1, 1)})
    assert str(things.mapReduce(lambda this: emit(day, 1), total)[0]["_id"]) == start
