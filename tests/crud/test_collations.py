"""Collations beyond the recorded cases: fast paths, a missing or changed ICU, and expiry."""

import random
import sys
from dataclasses import replace
from datetime import datetime

import pytest
from pymongo.errors import DuplicateKeyError, OperationFailure

import docstore
from docstore.crud.settings import settings_of
from docstore.storage import Namespace, Store
from tests import seams

ANY_CASE = {"locale": "en", "strength": 2}


def word(chance):
    return "".join(chance.choices("abAB", k=chance.randint(1, 3)))


def lowered(value):
    """For words of ASCII letters, the simple order of this is the order of `ANY_CASE`."""
    if isinstance(value, dict):
        return {name: lowered(field) for name, field in value.items()}
    if isinstance(value, list):
        return list(map(lowered, value))
    return value.lower() if isinstance(value, str) else value


def random_filter(chance):
    path, one, other = chance.choice(["w", "w", "tags", "_id"]), word(chance), word(chance)
    return chance.choice(
        [
            {path: one},
            {"_id": one + "c"},
            {path: {"$in": [one, other]}},
            {path: {chance.choice(["$lt", "$gte", "$ne"]): one}},
            {"$or": [{path: one}, {"n": 3}]},
            {path: one, "n": {"$lt": 20}},
        ]
    )


def answers(collection, filter, hint, **collation):
    def numbers(documents):
        return [document["n"] for document in documents]

    hinted = {"hint": hint, **collation} if hint else collation
    group = {"$group": {"_id": "$w", "n": {"$sum": "$n"}, "most": {"$max": "$w"}}}
    job = collection.mapReduce(
        lambda this: docstore.emit(this.w, this.n), lambda key, values: sum(values), query=filter, **collation
    )
    return lowered(
        [
            sorted(numbers(collection.find(filter, **hinted))),
            numbers(collection.find(filter, sort=[("w", 1), ("n", 1)], limit=3, **hinted)),
            collection.count_documents(filter, **hinted),
            collection.distinct("w", filter, **collation),
            list(collection.aggregate([{"$match": filter}, group, {"$sort": {"_id": 1}}], **collation)),
            [dict(row) for row in job],
            collection.update_many(filter, {"$inc": {"seen": 1}}, **hinted).matched_count,
        ]
    )


@pytest.mark.parametrize("is_default", [False, True])
@pytest.mark.parametrize(
    ("size", "has_indexes", "rounds"), [(40, True, 25), (40, False, 10), (3_100, False, 3)]
)
def test_no_index_or_fast_path_changes_an_answer(
    memory_db, monkeypatch, packed, is_default, size, has_indexes, rounds
):
    """The large collection is sieved, and columns are offered every query."""
    seams.columns_from(monkeypatch, 1)
    chance = random.Random(size + is_default)
    ids = ["Ac", "bC", "aBc", "BAC", *range(size - 4)]
    documents = [
        {"_id": id, "n": n, "w": word(chance), "tags": [word(chance), word(chance)]}
        for n, id in enumerate(ids)
    ]
    collated = memory_db.create_collection("collated", **({"collation": ANY_CASE} if is_default else {}))
    collated.insert_many(documents)
    memory_db.plain.insert_many(lowered(documents))
    indexes = [None]
    if has_indexes:
        for key in ("w", "tags", [("w", 1), ("n", 1)]):
            indexes.append(collated.create_index(key, collation={"locale": "simple"}))
        indexes.append(collated.create_index(["w", "_id"], collation=ANY_CASE, unique=True))
    collated.count_documents({"w": "a", "n": 1}, collation={"locale": "simple"})  # This stores columns.
    collation = {} if is_default else {"collation": ANY_CASE}
    for _ in range(rounds):
        filter, hint = random_filter(chance), chance.choice([None, chance.choice(indexes)])
        expected = answers(memory_db.plain, lowered(filter), None)
        assert answers(collated, filter, hint, **collation) == expected, (filter, hint)
    deleted = collated.delete_many({"w": {"$gte": "B"}}, **collation).deleted_count
    assert deleted == memory_db.plain.count_documents({"w": {"$gte": "b"}})


def test_without_icu_an_index_can_be_declared_and_comparing_names_the_extra(memory_db, monkeypatch):
    monkeypatch.setitem(sys.modules, "icu", None)
    words, icelandic = memory_db.words, {"locale": "is"}  # No other test has left this locale in a cache.
    words.create_index("w", collation=icelandic)
    words.insert_one({"w": "a"})
    assert words.count_documents({"w": "a"}, hint="w_1") == 1
    for needs_icu in (
        lambda: words.find_one({"w": "A"}, collation=icelandic),
        lambda: words.create_index("v", collation=icelandic, unique=True),
        lambda: memory_db.create_collection("other", collation=icelandic),
    ):
        with pytest.raises(OperationFailure, match=r"docstore\[collation\]"):
            needs_icu()


def rewrite_settings(path, change):
    store = Store(path)
    with store.write() as transaction:
        table = transaction.table(Namespace("test", "words"))
        change(table, settings_of(table)).save(table)
    store.close()


def test_entries_from_another_icu_are_made_again(tmp_path):
    def as_another_version(table, settings):
        for index in settings.indexes:
            table.remove_entries(index.number)  # No key that it made is equal to one of ours.
        return replace(settings, icu_version="1.0")

    with docstore.MongoClient(path=tmp_path / "store.db") as client:
        words = client.test.create_collection("words", collation=ANY_CASE)
        words.create_index("w", unique=True)
        words.insert_one({"_id": "a", "w": "tea"})
    for duplicate in ({"w": "TEA"}, {"_id": "A"}):
        rewrite_settings(tmp_path / "store.db", as_another_version)
        with docstore.MongoClient(path=tmp_path / "store.db") as client:
            with pytest.raises(DuplicateKeyError):
                client.test.words.insert_one(duplicate)
            assert client.test.validate_collection("words")["valid"]


def test_an_index_declared_without_its_locales_defaults_can_be_asked_for_again(tmp_path):
    def without_defaults(table, settings):
        (index,) = settings.defined
        spec = {**index.spec, "collation": {**index.spec["collation"], "backwards": False}}
        return settings.with_index(replace(index, spec=spec))

    for _ in range(2):
        with docstore.MongoClient(path=tmp_path / "store.db") as client:
            client.test.words.create_index("w", collation={"locale": "fr_CA"})
            assert list(client.test.words.index_information()) == ["_id_", "w_1"]
        rewrite_settings(tmp_path / "store.db", without_defaults)


@pytest.mark.parametrize(("of_index", "kept"), [(None, []), ({"locale": "simple"}, ["OLD"])])
def test_expiry_uses_the_collation_of_its_index(tmp_path, of_index, kept):
    with docstore.MongoClient(path=tmp_path / "store.db") as client:
        notes = client.test.create_collection("notes", collation=ANY_CASE)
        notes.create_index(
            "at", expireAfterSeconds=0, partialFilterExpression={"k": "old"}, collation=of_index
        )
        notes.insert_many({"k": kind, "at": datetime(2000, 1, 1)} for kind in ("old", "OLD"))
    with docstore.MongoClient(path=tmp_path / "store.db") as client:
        assert [note["k"] for note in client.test.notes.find()] == kept


def test_two_transactions_cannot_both_take_a_collated_key(db):
    db.users.create_index("mail", unique=True, collation=ANY_CASE)
    with db.client.start_session() as session:
        session.start_transaction()
        db.users.insert_one({"mail": "ann"}, session=session)
        db.users.insert_one({"mail": "ANN"})
        with pytest.raises(OperationFailure, match="unique key has been taken"):
            session.commit_transaction()
    assert db.users.distinct("mail") == ["ANN"]


def test_explain_shows_the_collation(memory_db):
    memory_db.create_collection("words", collation={"locale": "sv"})
    assert memory_db.words.find().explain()["queryPlanner"]["collation"]["locale"] == "sv"
    assert "collation" not in memory_db.words.find(collation={"locale": "simple"}).explain()["queryPlanner"]
