"""Jobs on subdocuments, and on arrays of them, give on columns what they give on rows."""

import pytest

from docstore import MapReduceError
from docstore.columns.stored.shredding import shred, unshred

DOCUMENTS = [
    {"sub": {"n": 1, "names": ["a", "b"]}, "lines": [{"n": 1, "x": 1.5}, {"n": 2, "x": 2}]},
    {"sub": {"names": ["c"], "n": 2**40, "more": {}}, "lines": []},
    {"sub": {"n": None, "names": ["a"], "more": {"n": 1}}},
    {"sub": {"n": 1, "names": ["b", "b", "c"]}, "lines": [{"x": 0.5, "n": -3, "note": "a"}]},
]


@pytest.mark.parametrize(
    "value",
    [
        "this.sub",
        "this.sub.names[0] + this.sub.names[-1]",
        "['more' in this.sub, 'a' in this.sub.names]",
        "sum(line.n for line in this.get('lines', []))",
        "[line.get('note', line['x']) for line in this.get('lines', [])]",
        "[line.get('note') for line in this.get('lines', []) if 'n' in line]",
        "[isinstance(this.sub.get('more'), dict), isinstance(this.get('lines'), (str, list))]",
    ],
)
def test_operations_on_stored_containers(memory_db, value):
    memory_db.things.insert_many({"_id": n, **document} for n, document in enumerate(DOCUMENTS))
    map = eval(f"lambda this, emit: emit(this._id, {value})")
    rows, columns = (
        memory_db.things.mapReduce(map, lambda key, values: values[0], engine=it)
        for it in ("rows", "columns")
    )
    assert repr(columns.results) == repr(rows.results)


def test_subdocuments_of_many_shapes():
    values = [{f"n{bit}": n for bit in range(7) if n >> bit & 1} for n in range(100)]
    assert repr(unshred(shred(values)).to_list()) == repr(values)


def test_a_test_for_a_name_reads_only_that_field(memory_db):
    def map(this, emit):
        emit(this._id, this.sub.n if "n" in this.sub else "none")

    def reduce(key, values):
        return values[0]

    memory_db.things.insert_many([{"_id": 0, "sub": {"n": None}}, {"_id": 1, "sub": {"other": 1}}])
    result = memory_db.things.mapReduce(map, reduce, engine="columns")
    assert [row["value"] for row in result] == [None, "none"]
    assert "exists(this.sub.n?)" in result.plan.reason
    memory_db.things.insert_one({"_id": 2, "sub": ["n"]})  # Here `in` is true, but of an item.
    with pytest.raises(MapReduceError, match="leads through an array"):
        memory_db.things.mapReduce(map, reduce, engine="columns")
