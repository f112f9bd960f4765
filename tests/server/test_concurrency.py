import threading
from concurrent.futures import ThreadPoolExecutor

import pymongo
import pytest

from docstore.server import Server
from tests.server.conftest import Wire

ENDLESS_JOB = {
    "mapReduce": "things",
    "map": "function () { while (true) {} }",
    "reduce": "function () {}",
    "out": "rows",
}
SLOW = "var end = Date.now() + 30; while (Date.now() < end) {} return true;"


def connection_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("docstore connection")]


def test_fifty_clients_lose_nothing(client):
    together = threading.Barrier(50, timeout=60)

    def work(name):
        with pymongo.MongoClient(server.uri) as driver:
            driver.admin.command("ping")
            together.wait()
            for number in range(6):
                driver.test.things.insert_one({"by": name})
                driver.test.totals.update_one({"_id": 1}, {"$inc": {"n": 1}}, upsert=True)
                assert len(list(driver.test.things.find({"by": name}, batch_size=4))) == number + 1

    with Server(client._store) as server, ThreadPoolExecutor(50) as pool:
        list(pool.map(work, range(50)))
    assert client.test.things.count_documents({}) == client.test.totals.find_one()["n"] == 300


@pytest.fixture
def busy(remote, wire):
    """A connection that waits for a job with no end."""
    remote.things.insert_one({"_id": 1})
    remote.rows.insert_one({"_id": "old"})
    wire.socket.sendall(Wire.msg(ENDLESS_JOB))
    wire.socket.settimeout(0.3)
    with pytest.raises(TimeoutError):
        wire.socket.recv(1)
    return wire


def test_a_long_job_does_not_block_another_connection(remote, busy):
    with pymongo.timeout(20):
        remote.things.insert_one({"_id": 2})
        assert remote.things.count_documents({}) == 2
        job = {**ENDLESS_JOB, "map": "function () { emit(1, 1); }", "out": {"inline": 1}}
        assert remote.command(job)["results"] == [{"_id": 1, "value": None}]


def test_a_job_ends_when_its_client_leaves(remote, busy, eventually):
    (thread,) = [it for it in connection_threads() if it.name.endswith(f":{busy.socket.getsockname()[1]}")]
    busy.socket.close()
    eventually(lambda: not thread.is_alive())
    assert list(remote.rows.find()) == [{"_id": "old"}]


def test_closing_the_server_ends_its_jobs(server, remote, busy):
    remote.client.close()
    server.close()
    assert not connection_threads()
    assert busy.receive() is None


@pytest.mark.parametrize(("flags", "changed"), [(0, 0), (2, 10)], ids=["acknowledged", "unacknowledged"])
def test_a_slow_write_whose_client_leaves_is_whole_or_undone(remote, wire, eventually, flags, changed):
    remote.things.insert_many({"_id": number} for number in range(10))
    wire.ask(Wire.msg({"ping": 1}))
    (thread,) = [it for it in connection_threads() if it.name.endswith(f":{wire.socket.getsockname()[1]}")]
    updates = [{"q": {"_id": number, "$where": SLOW}, "u": {"$set": {"seen": 1}}} for number in range(10)]
    wire.socket.sendall(Wire.msg({"update": "things"}, flags, updates=updates))
    wire.socket.close()
    eventually(lambda: not thread.is_alive())
    assert remote.things.count_documents({"seen": 1}) == changed
