"""Packed rows, runs of ids, extremes and columns that outlast writes never change an answer."""

import random
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest
from bson import ObjectId, encode
from pymongo import DeleteMany, UpdateOne
from pymongo.errors import BulkWriteError, OperationFailure

import docstore
from docstore.storage.packing import PACKING, Packing
from docstore.storage.rows import packed as packed_rows

START = datetime(2024, 3, 1)
ODD_VALUES = [None, 2.5, "7", [1, 30], {"a": 1}, float("nan"), 2**40, True]
FIELDS = ["n", "at", "geo", "geo.city", "geo.new", "tag"]


def id_of(number):
    return ObjectId((0x65 << 88 | number).to_bytes(12, "big"))


@contextmanager
def never_packing():
    forced = vars(PACKING).copy()
    vars(PACKING).update(vars(Packing()))
    try:
        yield
    finally:
        vars(PACKING).update(forced)


class History:
    """Random operations, each a function of a collection and a session."""

    def __init__(self, seed):
        self.chance, self.count = random.Random(seed), 0

    def documents(self):
        chance = self.chance
        is_fresh = chance.random() < 0.8
        first = self.count + chance.choice([0, 0, 2]) if is_fresh else chance.randint(0, self.count)
        numbers = range(first, first + chance.choice([1, 1, 2, 5, 20]))
        self.count = max(self.count, numbers.stop)
        return [
            {
                "_id": id_of(n) if chance.random() < 0.95 else n,
                "n": n if chance.random() < 0.97 else chance.choice(ODD_VALUES),
                "at": START + timedelta(hours=n),
                **({"geo": {"city": f"c{n // 10:03}"}} if chance.random() < 0.95 else {}),
            }
            for n in numbers
        ]

    def filter(self):
        chance = self.chance
        low = chance.randint(0, self.count)
        high = low + chance.choice([1, 4, 30])
        return chance.choice(
            [
                {"_id": id_of(low)},
                {"_id": {"$in": [id_of(low), id_of(high), high]}},
                {"_id": {"$gt": id_of(low), "$lte": id_of(high)}},
                {"n": {"$gte": low, "$lt": high}},
                {"n": {"$in": [low, high, "7"]}},
                {"n": {"$mod": [7, low % 7]}},
                {"at": {"$lt": START + timedelta(hours=low // 3)}},
                {"geo.city": f"c{low // 10:03}"},
                {"$or": [{"n": {"$lt": low // 4}}, {"tag": 1}]},
            ]
        )

    def write(self):
        chance, filter, documents = self.chance, self.filter(), self.documents()
        value, field = chance.choice([1, chance.randint(0, self.count), *ODD_VALUES]), chance.choice(FIELDS)
        update = chance.choice(
            [
                {"$set": {field: value}},
                {"$unset": {field: 1}},
                {"$rename": {"tag": "n"}},
                [{"$set": {field: {"$literal": value}}}],
            ]
        )
        is_ordered = chance.random() < 0.5
        return chance.choice(
            [
                *[lambda c, s: c.insert_many(documents, is_ordered, session=s).inserted_ids] * 3,
                lambda c, s: c.update_many(filter, update, session=s).modified_count,
                lambda c, s: c.update_one(filter, update, session=s).modified_count,
                lambda c, s: c.replace_one(filter, {"n": value}, session=s).modified_count,
                lambda c, s: c.delete_many(filter, session=s).deleted_count,
                lambda c, s: c.delete_one(filter, session=s).deleted_count,
            ]
        )

    def read(self):
        filter, way, limit = self.filter(), self.chance.choice([1, -1]), self.chance.choice([1, 3, 200])
        return self.chance.choice(
            [
                lambda c, s: list(map(encode, c.find(filter, session=s))),
                lambda c, s: list(map(encode, c.find(filter, limit=limit, session=s))),
                lambda c, s: list(map(encode, c.find(sort={"_id": way}, limit=limit, session=s))),
                lambda c, s: c.count_documents(filter, session=s),
            ]
        )


def outcome(operation, collection, session=None):
    try:
        return operation(collection, session)
    except BulkWriteError as error:
        return [(each["index"], each["code"]) for each in error.details["writeErrors"]]
    except OperationFailure as error:
        if isinstance(error, docstore.StoreError):
            raise
        return error.code


def in_transaction(operations, commits):
    def run(collection, unused):
        with collection.database.client.start_session() as session:
            session.start_transaction()
            outcomes = [outcome(operation, collection, session) for operation in operations]
            end = session.commit_transaction if commits else session.abort_transaction
            return outcomes, outcome(lambda *unused: end(), collection)

    return run


def tally(collection, filter, engine):
    """With columns, it also stores those of the fields that it reads, and their extremes."""

    def map(this):
        docstore.emit([this.get("n"), this.get("at"), this.get("geo"), this.get("tag")], 1)

    rows = collection.mapReduce(map, lambda key, values: sum(values), query=filter, engine=engine)
    return [encode(row) for row in rows]


@pytest.mark.parametrize(
    ("store_path", "seed"), [("memory", 0), ("file", 1), ("file", 2)], indirect=["store_path"]
)
def test_any_history_gives_what_loose_rows_give(client, packed, in_pieces, seed):
    in_pieces()
    history, ours, loose = History(seed), client.test.c, docstore.connect().c

    def compare(operation):
        with never_packing():
            expected = outcome(operation, loose)
        assert outcome(operation, ours) == expected

    if seed % 3 == 1:  # Rows that an older format has left loose, until they are compacted below.
        older = History(seed).documents() + [{"_id": id_of(n), "n": n} for n in range(1000, 1012)]
        with never_packing():
            compare(lambda c, s: c.insert_many(older).inserted_ids)
    if seed % 3 == 2:
        compare(lambda c, s: c.create_index("n"))
    for step in range(60):
        cursor, before = ours.find(batch_size=2), list(map(encode, loose.find()))
        seen = [next(cursor)] if before else []
        if step % 5 == 4:
            steps = [make() for make in [history.write, history.read] * 3]
            compare(in_transaction(steps, commits=step % 10 == 4))
        else:
            compare(history.write())
        assert list(map(encode, [*seen, *(cursor if before else ())])) == before
        if step == 30:
            client.test.command("compact", "c")
        compare(history.read())
        if step % 6 == 5:
            filter = history.filter() if step % 12 == 11 else {"geo.city": {"$ne": "none"}}
            try:
                assert tally(ours, filter, "columns") == tally(loose, filter, "rows")
            except docstore.MapReduceError as error:
                assert "engine='columns' cannot" in str(error)
    compare(lambda c, s: [c.database.command("collStats", "c")[name] for name in ("size", "indexSizes")])
    assert client.test.validate_collection("c")["valid"]


@pytest.mark.parametrize("unwritten_bytes", [200, 2**20])
def test_scattered_writes_in_one_command(tmp_path, packed, monkeypatch, unwritten_bytes):
    monkeypatch.setattr(packed_rows, "UNWRITTEN_BYTES", unwritten_bytes)
    scattered = [7 * step % 30 for step in range(60)]
    with docstore.connect(tmp_path / "s.db") as db:
        db.c.insert_many({"_id": id_of(n), "n": n, "hits": 0} for n in range(30))
        db.c.bulk_write([UpdateOne({"_id": id_of(n)}, {"$inc": {"hits": n}}) for n in scattered])
        gone = [{"n": 13}, {"n": 28}, {"n": {"$gt": 4, "$lt": 13}}, {"n": {"$gt": 20}}]
        assert db.c.bulk_write(list(map(DeleteMany, gone))).deleted_count == 18
        left = [*range(5), *range(14, 21)]
        assert [(it["n"], it["hits"]) for it in db.c.find()] == [(n, 2 * n) for n in left]
        assert db.validate_collection("c")["valid"]
