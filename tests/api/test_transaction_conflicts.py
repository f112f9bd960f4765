"""A transaction conflicts with any write to its documents since it began, whatever that write left."""

import pytest
from pymongo.errors import OperationFailure


def change_back(c):
    c.update_one({"_id": 1}, {"$set": {"held": True}})
    c.update_one({"_id": 1}, {"$unset": {"held": True}})


def put_back(c):
    c.delete_one({"_id": 1})
    c.insert_one({"_id": 1})


def come_and_go(c):
    c.insert_one({"_id": "lock"})
    c.delete_one({"_id": "lock"})


def pack_it(c):
    change_back(c)
    c.insert_many({} for _ in range(10))


def update(c, session):
    c.update_one({"_id": 1}, {"$set": {"n": 1}}, session=session)


def insert(c, session):
    c.insert_one({"_id": "lock"}, session=session)


@pytest.mark.parametrize("is_before_its_write", [True, False])
@pytest.mark.parametrize(
    ("outside", "inside", "conflicts"),
    [
        (change_back, update, True),
        (put_back, update, True),
        (pack_it, update, True),
        (come_and_go, insert, True),
        (come_and_go, update, False),
        (put_back, insert, False),
        (lambda c: c.update_one({"_id": 2}, {"$set": {"n": 1}}), update, False),
        (lambda c: c.update_one({"_id": 1}, {"$unset": {"absent": 1}}), update, False),
        (lambda c: c.insert_many({} for _ in range(10)), update, False),
    ],
)
def test_conflicts(db, outside, inside, conflicts, is_before_its_write):
    db.c.insert_one({"_id": 1})
    db.c.insert_one({"_id": 2})
    code = None
    with db.client.start_session() as session:
        try:
            with session.start_transaction():
                db.other.find_one(session=session)
                steps = [lambda: outside(db.c), lambda: inside(db.c, session)]
                for step in steps if is_before_its_write else reversed(steps):
                    step()
        except OperationFailure as error:
            code = error.code
    assert code == (112 if conflicts else None)


def test_an_index_copies_no_more_than_the_query_needs(db):
    db.tasks.insert_many({"_id": n, "key": n, "state": "ready"} for n in range(3000))
    db.tasks.create_index("state")
    with db.client.start_session() as session, session.start_transaction():
        assert db.tasks.find_one(sort=[("_id", -1)], session=session)["_id"] == 2999
        for n in range(10):
            taken = db.tasks.find_one_and_update(
                {"state": "ready"}, {"$set": {"state": "taken"}}, session=session
            )
            assert taken["_id"] == n
        (current,) = db._store.local["sessions"].values()
        with current.workspace.read() as own:
            for table in "documents_0", "keys_0", "entries_0":
                assert own.connection.execute(f"SELECT count(*) FROM {table}").get < 50
