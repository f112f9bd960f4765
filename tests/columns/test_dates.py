"""Dates on columns agree with Python across changes of the clocks, and take few calls to it."""

import calendar
import os
import random
import subprocess
import sys
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
import pytz
from dateutil import tz

import docstore
from docstore.columns.kernels import timestamps
from docstore.columns.mapping import selection

NAMES = {
    "datetime": datetime,
    "date": date,
    "timedelta": timedelta,
    "UTC": timezone.utc,
    "NY": ZoneInfo("America/New_York"),
    "HOWE": ZoneInfo("Australia/Lord_Howe"),
    "calendar": calendar,
    "pytz": pytz,
    "PYTZ_NY": pytz.timezone("America/New_York"),
    "DATEUTIL_NY": tz.gettz("America/New_York"),
    "INDIA": timezone(timedelta(hours=5, minutes=30)),
    "NOON": datetime(2024, 4, 6, 12, tzinfo=timezone.utc),
}
CHANGES = [datetime(2024, 3, 10, 7), datetime(2024, 11, 3, 6), datetime(2024, 4, 6, 15)]
DOCUMENTS = 600
BUCKETS = [
    "d.replace(minute=d.minute // 5 * 5, second=0, microsecond=0)",
    "d.replace(hour=d.hour // 6 * 6, minute=0, second=0)",
    "d - timedelta(minutes=d.minute % 15, seconds=d.second, microseconds=d.microsecond)",
    "d.date() - timedelta(days=d.weekday())",
    "d.replace(day=1, hour=0, minute=0, second=0, microsecond=0)",
    "(d + timedelta(hours=3)).strftime('%Y-%m-%d %H')",
    "d.isoformat()[:13]",
    "(d.isoformat().split('T')[0], str(d).split(' ')[0])",
    "datetime.combine(d, NOON.time())",
    "((d.replace(tzinfo=UTC) - NOON).days, (d.replace(tzinfo=UTC) - NOON).seconds)",
    "int(d.timestamp()) // 3600",
    "d.timestamp() // 300 * 300",
    "d.timestamp() % 7",
    "d.replace(tzinfo=UTC).astimezone(NY).hour",
    "d.replace(tzinfo=UTC).astimezone(HOWE).date()",
    "d.replace(tzinfo=UTC).astimezone(NY).replace(minute=0, second=0, microsecond=0)",
    "d.astimezone(INDIA).replace(minute=d.minute, tzinfo=None)",
    "(d.replace(tzinfo=UTC) - NOON).total_seconds() / 60",
    "(d.replace(tzinfo=UTC) - NOON) // timedelta(hours=1)",
    "d.replace(tzinfo=INDIA) > NOON",
    "datetime.fromtimestamp(this.seconds, NY).strftime('%a %H')",
    "datetime.fromtimestamp(this.fraction, tz=UTC).microsecond",
    "datetime.fromtimestamp(this.seconds).hour",
    "date.fromtimestamp(this.fraction)",
    "(datetime(1970, 1, 1) + timedelta(seconds=this.fraction)).microsecond",
    "(NOON - timedelta(milliseconds=this.fraction)).microsecond",
    "datetime.fromisoformat(this.iso).replace(microsecond=0)",
    "datetime.fromisoformat(this.zoned).astimezone(NY).hour",
    "datetime.strptime(this.plain, '%Y-%m-%d %H:%M:%S')",
    "pytz.utc.localize(d.replace(tzinfo=None)).astimezone(PYTZ_NY).hour",
    "d.replace(tzinfo=pytz.UTC).astimezone(pytz.timezone('Australia/Lord_Howe')).strftime('%a %H')",
    "d.astimezone(DATEUTIL_NY).date()",
    "(calendar.timegm(d.timetuple()), calendar.timegm(d.astimezone(NY).utctimetuple()))",
    "(d.timetuple().tm_yday, d.astimezone(HOWE).timetuple().tm_wday, d.utctimetuple().tm_mday)",
    "d - (d.replace(tzinfo=None) - datetime.min) % timedelta(minutes=15)",
    "d.astimezone(HOWE).isoformat(' ', timespec='hours')",
    "d.astimezone(NY).utcoffset().total_seconds()",
    "this._id.generation_time.hour",
]
AWKWARD = [
    "d.time().isoformat()",
    "d.replace(tzinfo=NY).astimezone(UTC)",
    "d.replace(tzinfo=NY).isoformat()",
    "(d.replace(tzinfo=UTC).astimezone(NY) + timedelta(hours=1)).isoformat()",
    "d.replace(tzinfo=UTC).astimezone(HOWE).replace(minute=0, second=0).isoformat()",
    "d.replace(tzinfo=UTC).astimezone(NY).strftime('%H %z')",
    "d.replace(tzinfo=UTC).astimezone(NY).replace(tzinfo=None).timestamp()",
    "(d.astimezone(PYTZ_NY) + timedelta(hours=5)).isoformat()",
    "(d.astimezone(DATEUTIL_NY) + timedelta(hours=5)).isoformat()",
    "d.astimezone(PYTZ_NY).replace(hour=0, minute=0, second=0, microsecond=0).isoformat()",
    "d.replace(tzinfo=PYTZ_NY).timestamp()",
    "PYTZ_NY.localize(d.replace(tzinfo=None)).isoformat()",
    "(d.timetuple()[:5], d.astimezone(NY).timetuple().tm_isdst, tuple(d.utctimetuple()))",
    "calendar.timegm(d.timetuple() if d.second % 2 else d.astimezone(NY).timetuple())",
    "d.replace(tzinfo=None) < datetime.max",
    "str(datetime.fromtimestamp(this.fraction))",
    "datetime.fromisoformat(this.zoned).isoformat()",
    "datetime.fromisoformat(this.iso if d.hour else this.zoned).hour",
    "datetime.strptime(this.plain.replace('-0', '-'), '%Y-%m-%d %H:%M:%S')",
    "d.replace(minute=d.second + 5)",
]


def hits(zone=None):
    chance, collection = random.Random(1), docstore.MongoClient(tz_aware=bool(zone), tzinfo=zone).test.hits
    moments = [
        chance.choice(CHANGES) + timedelta(milliseconds=chance.randrange(-8 * 3_600_000, 8 * 3_600_000))
        for _ in range(DOCUMENTS - 3)
    ] + CHANGES
    epochs = [(moment - datetime(1970, 1, 1)).total_seconds() for moment in moments]
    collection.insert_many(
        {"d": moment, "seconds": int(epoch), "fraction": epoch + chance.choice([0, 5e-7, 0.9999996])}
        | {"iso": moment.isoformat(), "zoned": f"{moment}-03:30", "plain": str(moment)[:19]}
        for moment, epoch in zip(moments, epochs, strict=True)
    )
    return collection


def job(functions, key):
    return functions(f"def map(this): d = this.d; emit({key}, 1)\ndef reduce(k, v): return sum(v)", **NAMES)


@pytest.mark.parametrize("zone", [None, timezone.utc, NAMES["NY"], NAMES["PYTZ_NY"]], ids=str)
def test_keys_made_from_dates(decline_reason, functions, monkeypatch, zone):
    call_python, calls, collection = selection.call_python, [], hits(zone)

    def counting(expression, arguments, *rest):
        calls.append(max(len(argument.values) for argument in arguments))
        return call_python(expression, arguments, *rest)

    monkeypatch.setattr(timestamps, "FEW_TEXTS", 10)
    monkeypatch.setattr(selection, "call_python", counting)
    for key in BUCKETS + AWKWARD:
        calls.clear()
        reason = decline_reason(collection, *job(functions, key))
        assert reason is None or (key == AWKWARD[-1] and "minute must be" in reason), key
        if key in BUCKETS and zone in (None, timezone.utc) and "TZ" not in os.environ:
            assert max(calls, default=0) < DOCUMENTS / 3, key


@pytest.mark.skipif(sys.platform == "win32", reason="TZ names a zone only on POSIX")
def test_in_a_local_zone_with_daylight_saving():
    test = f"{__file__}::test_keys_made_from_dates[None]"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    subprocess.run(command, env={**os.environ, "TZ": "America/New_York"}, check=True)


def test_dates_that_begin_just_after_a_change_of_the_clocks(memory_db, decline_reason, functions):
    memory_db.hits.insert_many({"d": datetime(2024, 3, 31, hour)} for hour in range(2, 24))
    azores = job(functions, "d.replace(tzinfo=UTC).astimezone(AZORES).date()")
    assert decline_reason(memory_db.hits, *azores, scope={"AZORES": ZoneInfo("Atlantic/Azores")}) is None
