"""A job with a collation or a text search gives the same rows however it runs."""

import random

import pytest
from pymongo.collation import Collation

import docstore
from docstore import emit

ANY_CASE = {"locale": "en", "strength": 2}
IN_JAVASCRIPT = "function () { emit(this.town, 1) }", "function (key, values) { return Array.sum(values) }"


def by_town(this):
    emit(this.town, 1)


def total(key, values):
    return sum(values)


def visits(chance, count):
    return [{"town": "".join(chance.choices("abAB", k=2)), "n": chance.randrange(4)} for _ in range(count)]


def rows(found):
    return sorted((row["_id"], row["value"]) for row in found)


@pytest.mark.parametrize("functions", [(by_town, total), IN_JAVASCRIPT])
def test_a_report_stays_equal_to_a_full_run_down_to_the_spelling_of_keys(
    memory_db, small_segments, functions
):
    chance, source = random.Random(1), memory_db.visits
    for step in range(8):
        source.insert_many(visits(chance, 20))
        source.delete_many({"n": chance.randrange(4), "town": {"$gte": chance.choice("aBb")}})
        if step == 5:
            source.delete_many({"town": "ab"}, collation=ANY_CASE)
        report = source.mapReduce(*functions, out="towns", incremental=True, collation=ANY_CASE)
        assert ("only what has changed" in report.plan.reason) == (step > 0)
        assert rows(report) == rows(source.mapReduce(*functions, collation=ANY_CASE))
    simple = source.mapReduce(*functions, out="towns", incremental=True)
    assert "the collation" in simple.plan.reason
    assert rows(simple) == rows(source.mapReduce(*functions))


@pytest.mark.parametrize(("functions", "incremental"), [((by_town, total), False), (IN_JAVASCRIPT, True)])
def test_a_total_takes_in_later_spellings_of_its_key(db, functions, incremental):
    for town in ("Oslo", "OSLO", "oslo"):
        db.visits.delete_many({})
        db.visits.insert_many([{"town": town}, {"town": town}])
        db.visits.mapReduce(*functions, out={"reduce": "towns"}, incremental=incremental, collation=ANY_CASE)
    assert rows(db.towns.find()) == [("Oslo", 6)]


def test_merge_replaces_the_row_of_another_spelling(db):
    db.towns.insert_many([{"_id": "OSLO", "value": 9}, {"_id": "Bern", "value": 9}])
    db.visits.insert_one({"town": "Oslo"})
    db.visits.mapReduce(by_town, total, out={"merge": "towns"}, collation=Collation("en", strength=2))
    assert rows(db.towns.find()) == [("Bern", 9), ("Oslo", 1)]


def test_workers_background_jobs_and_files_honour_the_collation(memory_db, tmp_path):
    source = memory_db.create_collection("visits", collation=ANY_CASE)
    source.create_index("town", collation={"locale": "simple"})
    source.insert_many({"town": town} for town in ["Ely", "ELY", "Ayr", "ely"])
    options, expected = {"query": {"town": "eLY"}, "batchSize": 1}, [("Ely", 3)]
    assert rows(source.mapReduce(by_town, total, workers=2, **options)) == expected
    assert rows(source.start_map_reduce(by_town, total, **options).result()) == expected
    source.export(tmp_path / "visits.jsonl")
    files = docstore.files(tmp_path / "visits.jsonl")
    assert rows(files.mapReduce(by_town, total, collation=ANY_CASE, **options)) == expected


def test_a_report_is_built_again_when_its_text_index_changes(memory_db):
    source = memory_db.visits
    source.insert_many([{"town": "Ely", "note": "teas"}, {"town": "Ayr", "note": "tea"}])
    found = []
    for language in ("english", "none"):
        source.drop_indexes()
        source.create_index([("note", "text")], default_language=language)
        query = {"$text": {"$search": "tea"}}
        found.append(rows(source.mapReduce(by_town, total, out="towns", incremental=True, query=query)))
    assert found == [[("Ayr", 1), ("Ely", 1)], [("Ayr", 1)]]
