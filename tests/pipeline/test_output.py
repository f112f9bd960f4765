"""`$out` and `$merge` write everything or nothing."""

import pytest
from pymongo.errors import DuplicateKeyError, OperationFailure

OLD = [{"_id": 0, "n": -1}]


@pytest.fixture
def filled(db):
    db.source.insert_many({"_id": n, "n": n} for n in range(2500))
    db.target.insert_many(OLD)
    return db


@pytest.mark.parametrize("stage", ["$out", "$merge"])
def test_a_late_error_in_the_pipeline_writes_nothing(filled, stage):
    with pytest.raises(OperationFailure, match="divide by zero"):
        filled.source.aggregate(
            [{"$set": {"n": {"$divide": [1, {"$subtract": ["$n", 2499]}]}}}, {stage: "target"}]
        )
    assert list(filled.target.find()) == OLD


@pytest.mark.parametrize("stage", ["$out", "$merge"])
def test_a_late_duplicate_writes_nothing(filled, stage):
    filled.target.create_index("n", unique=True)
    with pytest.raises(DuplicateKeyError):
        filled.source.aggregate([{"$set": {"n": {"$mod": ["$n", 2499]}}}, {stage: "target"}])
    assert list(filled.target.find()) == OLD


@pytest.mark.parametrize(("stage", "count"), [("$out", 2500), ("$merge", 5000)])
def test_a_pipeline_does_not_read_its_own_output(filled, stage, count):
    filled.source.aggregate([{"$set": {"_id": {"$add": ["$_id", 2500]}}}, {stage: "source"}])
    assert filled.source.count_documents({}) == count


@pytest.mark.parametrize("stage", ["$out", "$merge"])
def test_the_validator_holds_unless_bypassed(memory_db, stage):
    memory_db.create_collection("target", validator={"n": {"$gt": 0}})
    pipeline = [{"$documents": [{"n": 0}]}, {stage: "target"}]
    with pytest.raises(OperationFailure, match="validator"):
        memory_db.aggregate(pipeline)
    memory_db.aggregate(pipeline, bypassDocumentValidation=True)
    assert memory_db.target.count_documents({"n": 0}) == 1


@pytest.mark.parametrize("stage", ["$out", "$merge"])
def test_copies_of_one_constant_each_get_an_id(filled, stage):
    filled.source.aggregate([{"$limit": 3}, {"$replaceWith": {"n": 1}}, {stage: "copies"}])
    assert len(filled.copies.distinct("_id")) == 3
