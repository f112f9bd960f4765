"""The read concern `snapshot` is refused outside a transaction, wherever it is set."""

import pytest
from pymongo.errors import OperationFailure
from pymongo.read_concern import ReadConcern

import docstore

READS = {
    "find_one": lambda items, session: items.find_one(session=session) if session else items.find_one(),
    "find": lambda items, session: list(items.find(session=session).sort("n")),
    "count_documents": lambda items, session: items.count_documents({}, session=session),
    "distinct": lambda items, session: items.distinct("n", session=session),
    "aggregate": lambda items, session: list(items.aggregate([], session=session)),
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_snapshot_needs_a_transaction(read):
    with docstore.MongoClient(readConcernLevel="snapshot") as client:
        items = client.test.items
        items.insert_one({"n": 1})
        with pytest.raises(OperationFailure, match="'snapshot' outside a transaction"):
            read(items, None)
        with client.start_session() as session, session.start_transaction():
            in_transaction = read(items, session)
        assert in_transaction == read(items.with_options(read_concern=ReadConcern("majority")), None)


def test_a_pipeline_on_the_database(memory_db):
    db = memory_db.with_options(read_concern=ReadConcern("snapshot"))
    with pytest.raises(OperationFailure, match="'snapshot' outside a transaction"):
        db.aggregate([{"$documents": []}])
