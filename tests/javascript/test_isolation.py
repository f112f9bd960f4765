"""V8 runs in a process of its own, so that nothing a function does can harm Python or the next job."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from pymongo.errors import ExecutionTimeout

from docstore import MapReduceError
from docstore.javascript import Where, process

SUM = "function (key, values) { return Array.sum(values) }"
ENDLESS = "function () { while (true) {} }"
PREAMBLE = f"""
import docstore, os, sys
one = docstore.connect().one
one.insert_one({{}})
def value(expression):
    return one.mapReduce("emit(0, %s)" % expression, {SUM!r}).results[0]["value"]
def spin():
    one.mapReduce("emit(0, 1); print('looping')", {ENDLESS!r})
"""


@pytest.fixture
def one(memory_db):
    memory_db.one.insert_one({"_id": 1})
    return memory_db.one


def value(collection, expression):
    return collection.mapReduce(f"emit(0, {expression})", SUM).results[0]["value"]


def script(code, **environment):
    command = [sys.executable, "-c", PREAMBLE + code]
    environment = {**os.environ, **environment}
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
    )


def has_ended(child):
    for _ in range(500):
        try:
            if child.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


@pytest.mark.parametrize("map", [ENDLESS, "sleep(1e9)", "/(a*)*b/.test('a'.repeat(99))"])
def test_endless_work_ends_at_the_time_limit(one, map):
    with pytest.raises(ExecutionTimeout):
        one.mapReduce(map, SUM, maxTimeMS=300)
    assert value(one, "2") == 2


def test_the_time_limit_holds_under_an_event_loop(one):
    async def cell():
        one.mapReduce(ENDLESS, SUM, maxTimeMS=100)

    with pytest.raises(ExecutionTimeout):
        asyncio.run(cell())


def test_an_open_filter_outlives_another_querys_time_limit(one):
    matches = Where("this.a > 1")
    with pytest.raises(ExecutionTimeout):
        list(one.find({"$where": ENDLESS}).max_time_ms(100))
    assert matches({"a": 2}) and not matches({"a": 1})


@pytest.mark.parametrize("item", ["new Array(1e5).fill(1.5)", "new Uint8Array(1e7).fill(1)"])
def test_endless_allocation_ends_in_an_error(one, item, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(process, "MAX_MEMORY_BYTES", 300 * 2**20)
        with pytest.raises(MapReduceError, match=r"map failed: .*out of memory"):
            one.mapReduce(f"var all = []; while (true) all.push({item})", SUM)
    assert value(one, "2") == 2


def test_a_function_sees_no_way_out(one):
    names = [
        "require",
        "process",
        "fetch",
        "XMLHttpRequest",
        "load",
        "read",
        "db",
        "setTimeout",
        "WebAssembly",
    ]
    assert value(one, f"{names}.filter((name) => globalThis[name] !== undefined)") == []


def test_the_next_job_sees_nothing_of_this_one(one):
    one.mapReduce("left = 1; Array.sum = null; Object.prototype.p = 1; /(x)/.test('x')", SUM, scope={"s": 1})
    assert value(one, "[typeof left, typeof s, typeof {}.p, RegExp.$1 == 'x']") == [*["undefined"] * 3, False]


def test_a_job_may_replace_what_the_codec_uses(one):
    assert value(one, "(Date = Object = Map = Uint8Array = escape = null, {é: ['ü']})") == {"é": ["ü"]}


def test_threads_do_not_mix(one):
    def job(number):
        return one.mapReduce("sleep(5); emit(0, n)", SUM, scope={"n": number}).results[0]["value"]

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(job, range(12))) == list(range(12))


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_dates_read_as_utc_in_any_zone(zone):
    times = """[new Date(0).getHours(), new Date(0).getDay() - 4, new Date(0).getTimezoneOffset(),
        +new Date(1970, 0, 1), new Date(9).setHours(0, 0, 0, 0), +new Date("1970-01-01T00:00"),
        Date.parse("Jan 1 1970"), Date.parse("1/1/1970 12:00 AM (local)"),
        Date.parse("1970-01-01 01:00+0100"), Date.parse("Dec 31 1969 19:00 EST"),
        +new Date(String(new Date(0)))]"""
    with script(f"print(set(value({times!r})), value('String(new Date(0))'))", TZ=zone) as child:
        assert child.communicate() == ("{0.0} Thu Jan 01 1970 00:00:00 GMT+0000 (UTC)\n", "")


def test_a_fork_gets_a_process_of_its_own():
    code = """
from docstore.javascript import Where
matches = Where("this.a > 1")
if os.fork() == 0:
    sys.exit(not (matches({"a": 2}) and value("3") == 3))
print(os.wait()[1], matches({"a": 1}), value("4"))
"""
    with script(code) as child:
        assert child.communicate()[0] == "0 False 4.0\n"


def test_ctrl_c_stops_an_endless_loop():
    code = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    spin()
except KeyboardInterrupt:
    print(value("5"))
"""
    with script(code) as child:
        assert child.stderr.readline() == "looping\n"
        (v8,) = psutil.Process(child.pid).children()
        time.sleep(0.2)
        child.send_signal(signal.SIGINT)
        assert child.communicate() == ("5.0\n", "")
        assert has_ended(v8)


def test_v8_ends_with_a_killed_parent():
    with script("spin()") as child:
        assert child.stderr.readline() == "looping\n"
        (v8,) = psutil.Process(child.pid).children()
        time.sleep(0.2)
        child.kill()
    assert has_ended(v8)


def test_v8_is_not_loaded_into_python():
    with script("value('1'); print('py_mini_racer' in sys.modules)") as child:
        assert child.communicate()[0] == "False\n"
