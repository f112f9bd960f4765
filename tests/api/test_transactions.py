"""Sessions' transactions, in process and through PyMongo. The recorded cases are in conformance/."""

import gc
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pymongo
import pytest
from pymongo import InsertOne, UpdateOne
from pymongo.errors import DuplicateKeyError, InvalidOperation, OperationFailure

import docstore
from docstore.server import Server
from docstore.storage import workspace

TRANSIENT = "TransientTransactionError"


@pytest.fixture(params=["memory", "file", "wire"])
def bank(request, tmp_path):
    """A client whose `test.c` has three counters. On a file they are packed."""
    if request.param == "file":
        request.getfixturevalue("packed")
    with docstore.MongoClient(path=tmp_path / "s.db" if request.param == "file" else None) as own:
        own.test.c.insert_many({"_id": n, "n": 0} for n in range(3))
        if request.param != "wire":
            yield own
            return
        with Server(own._store) as server, pymongo.MongoClient(server.uri) as driver:
            yield driver


@pytest.fixture
def session(bank):
    with bank.start_session() as session:
        yield session


def add(bank, id, session=None):
    return bank.test.c.update_one({"_id": id}, {"$inc": {"n": 1}}, session=session)


def values(bank, session=None):
    return [document.get("n") for document in bank.test.c.find(session=session)]


def test_a_block_commits_or_aborts(bank, session):
    c = bank.test.c
    with session.start_transaction():
        c.insert_many([{"_id": 3, "n": 3}], session=session)
        c.bulk_write([InsertOne({"_id": 4}), UpdateOne({"_id": 4}, {"$set": {"n": 4}})], session=session)
        bank.bulk_write([InsertOne({"_id": 5, "n": 5}, namespace="test.c")], session=session)
        bank.test.create_collection("d", session=session)
        assert c.count_documents({}, session, skip=1) == 5 and values(bank) == [0, 0, 0]
    with pytest.raises(DuplicateKeyError), session.start_transaction():
        add(bank, 0, session)
        c.insert_one({"_id": 1}, session=session)
    assert values(bank, session) == [0, 0, 0, 3, 4, 5] and "d" in bank.test.list_collection_names()


def test_misuse(bank, session):
    with pytest.raises(InvalidOperation, match="No transaction started"):
        session.commit_transaction()
    session.start_transaction()
    with pytest.raises(InvalidOperation, match="already in progress"):
        session.start_transaction()
    add(bank, 0, session)
    session.commit_transaction()
    session.commit_transaction()
    with pytest.raises(InvalidOperation, match="after calling commit"):
        session.abort_transaction()
    assert values(bank) == [1, 0, 0]


@pytest.mark.parametrize(
    "outside",
    [
        lambda c: c.update_one({"_id": 0}, {"$set": {"n": 7}}),
        lambda c: c.delete_one({"_id": 0}),
        lambda c: c.insert_one({"_id": 9, "u": 1}),
        lambda c: c.drop(),
        lambda c: c.rename("d"),
    ],
)
def test_a_write_outside_goes_first_and_the_commit_fails(bank, session, outside):
    bank.test.c.create_index("u", unique=True, sparse=True)
    session.start_transaction()
    add(bank, 1, session)
    bank.test.c.update_one({"_id": 0}, {"$set": {"u": 1}}, session=session)
    outside(bank.test.c)
    assert values(bank, session) == [0, 1, 0] and bank.test.d.find_one(session=session) is None
    with pytest.raises(OperationFailure) as caught:
        session.commit_transaction()
    assert caught.value.code == 112 and caught.value.has_error_label(TRANSIENT) and 1 not in values(bank)


def test_with_transaction_loses_no_update(bank):
    def increment(session):
        n = bank.test.c.find_one({"_id": 0}, session=session)["n"]
        bank.test.c.replace_one({"_id": 0}, {"n": n + 1}, session=session)
        return n

    def work(_):
        with bank.start_session() as session:
            return [session.with_transaction(increment) for _ in range(5)]

    with ThreadPoolExecutor(4) as pool:
        assert sorted(n for seen in pool.map(work, range(4)) for n in seen) == list(range(20))


def test_a_cursor_reads_on_inside_it(bank, session):
    with session.start_transaction():
        bank.test.c.insert_many([{"n": 1} for _ in range(300)], session=session)
        assert sum(values(bank, session)) == 300


def test_an_abandoned_one_ends_with_time(bank, session):
    bank.admin.command("setParameter", transactionLifetimeLimitSeconds=1)
    session.start_transaction()
    add(bank, 0, session)
    with pytest.raises(OperationFailure, match="aborted"):
        for _ in range(600):
            values(bank, session)
            time.sleep(0.1)
    assert values(bank) == [0, 0, 0]


@pytest.mark.parametrize("end", [lambda session: session.end_session(), lambda session: None])
def test_an_abandoned_one_ends_with_its_session(db, end):
    abandoned = db.client.start_session()
    abandoned.start_transaction()
    db.c.insert_one({"_id": 1, "by": "abandoned"}, session=abandoned)
    end(abandoned)
    del abandoned
    gc.collect()
    with db.client.start_session() as session, session.start_transaction():
        db.c.insert_one({"_id": 1}, session=session)
    assert list(db.c.find()) == [{"_id": 1}]


def test_it_copies_only_what_it_needs(db):
    db.c.insert_many({"_id": n, "k": n} for n in range(1000))
    db.c.create_index("k", unique=True)
    with db.client.start_session() as session, session.start_transaction():
        db.c.update_one({"k": 5}, {"$set": {"k": -5}}, session=session)
        db.c.delete_one({"_id": 6}, session=session)
        assert len(list(db.c.find({"k": {"$lt": 9}}, session=session))) == 8
        (current,) = db._store.local["sessions"].values()
        assert current.workspace._connections.writer().execute("SELECT count(*) FROM documents_0").get == 8


@pytest.mark.parametrize("seed", range(6))
def test_it_does_what_the_same_calls_do_outside(db, seed):
    chance, plain = random.Random(seed), docstore.connect().c
    for collection in db.c, plain:
        collection.insert_many({"_id": n, "k": n % 20} for n in range(120))
        collection.create_index("k")

    def random_call():
        id, k = chance.randrange(140), chance.randrange(20)
        filter = chance.choice([{"_id": id}, {"k": k}, {"k": k, "_id": {"$gt": id}}, {"k": {"$gte": 18}}])
        return chance.choice(
            [
                lambda c, s: c.update_many(filter, {"$set": {"k": [k, id % 20]}}, session=s).matched_count,
                lambda c, s: c.replace_one({"_id": id}, {"k": k}, upsert=True, session=s).matched_count,
                lambda c, s: c.delete_one(filter, session=s).deleted_count,
                lambda c, s: list(c.find(filter, session=s)),
                lambda c, s: list(c.find(filter, session=s).sort("_id", -1).limit(seed)),
            ]
        )

    with db.client.start_session() as session, session.start_transaction():
        for call in [random_call() for _ in range(60)]:
            assert call(db.c, session) == call(plain, None)
        assert list(db.c.find(session=session)) == list(plain.find())
    assert list(db.c.find()) == list(plain.find()) and db.validate_collection("c")["valid"]


@pytest.mark.parametrize(
    "outside",
    [
        lambda c: c.delete_one({"_id": 1}),
        lambda c: c.update_one({"_id": 1}, {"$set": {"n": 7}}),
        lambda c: c.insert_one({"n": 0}),
        lambda c: c.drop_index("n_1"),
    ],
)
def test_an_index_shows_the_moment_of_the_first_command(bank, session, outside):
    c = bank.test.c
    c.create_index("n")
    session.start_transaction()
    c.find_one({"_id": 0}, session=session)
    outside(c)
    assert [document["_id"] for document in c.find({"n": 0}, session=session)] == [0, 1, 2]


def test_a_write_outside_survives_the_end_of_a_transaction_that_it_copies_for(memory_db, monkeypatch):
    memory_db.c.insert_one({"_id": 0})
    session, others, copy = memory_db.client.start_session(), [], workspace.CopiedTable.everything

    def end_and_copy(self):
        session.end_session()
        others.append(docstore.connect())
        copy(self)

    session.start_transaction()
    memory_db.other.find_one(session=session)
    monkeypatch.setattr(workspace.CopiedTable, "everything", end_and_copy)
    memory_db.c.insert_one({"_id": 1})
    assert (memory_db.c.count_documents({}), others[0].list_collection_names()) == (2, [])
