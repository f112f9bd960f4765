"""The engine against a plain reference, whatever the batches, workers and memory."""

import tempfile
from unittest import mock

import pytest
from bson import Int64
from hypothesis import given, settings
from hypothesis import strategies as st

import docstore
from docstore import emit
from docstore.mapreduce.footprint import weigh
from docstore.mapreduce.rows import shuffle

scalars = st.sampled_from([None, True, False, 0, 1, 1.0, Int64(1), 2.5, float("nan"), "", "1", "é", b"1"])
keys = scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.sampled_from("ab"), scalars, max_size=2)
documents = st.lists(
    st.fixed_dictionaries({"keys": st.lists(keys, max_size=3), "v": st.integers(0, 9)}), min_size=1
)
REDUCES = [
    lambda key, values: [item for value in values for item in value],
    lambda key, values: [sum(value[0] for value in values)],
    lambda key, values: [len(values)],
    lambda key, values: [sum(value[0] for value in values) / len(values)],
]


def identity(key):
    if isinstance(key, dict | list):
        return type(key), *map(identity, map(list, key.items()) if isinstance(key, dict) else key)
    return "NaN" if key != key else (isinstance(key, bool), key)


def reference(documents, reduce):
    groups = {}
    for document in documents:
        for key in document["keys"]:
            groups.setdefault(identity(key), (key, []))[1].append([document["v"]])
    return sorted(repr({"_id": key, "value": reduce(key, values)}) for key, values in groups.values())


def each_key(this):
    for key in this.keys:
        emit(key, [this.v])


@settings(max_examples=100)
@given(documents, st.sampled_from(REDUCES), st.integers(1, 9), st.integers(1, 2), st.sampled_from([1, 2**30]))
def test_rows_match_the_reference(documents, reduce, batch_size, workers, memory):
    input = docstore.connect().input
    input.insert_many([dict(document) for document in documents])
    with mock.patch.object(shuffle, "MEMORY_BYTES", memory):
        result = input.mapReduce(each_key, reduce, batchSize=batch_size, workers=workers)
    assert sorted(map(repr, result)) == reference(documents, reduce)
    assert result.counts.emit == sum(len(document["keys"]) for document in documents)


@pytest.mark.parametrize("fails", [False, True])
def test_many_keys_spill_to_a_file_that_goes(db, monkeypatch, fails):
    opened = []
    create = tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **it: opened.append(create(**it)) or opened[-1])
    monkeypatch.setattr(shuffle, "MEMORY_BYTES", 2**20)
    db.input.insert_many([{"keys": [n * 7919 % 9000], "v": n} for n in range(18_000)])
    options = {"out": "target", "finalize": lambda key, value: 1 / 0 if fails and key == 8000 else value}
    if fails:
        with pytest.raises(docstore.MapReduceError, match="key 8000"):
            db.input.mapReduce(each_key, REDUCES[0], **options)
    else:
        rows = [(row["_id"], row["value"]) for row in db.input.mapReduce(each_key, REDUCES[0], **options)]
        assert rows == sorted((n * 7919 % 9000, [n, n + 9000]) for n in range(9000))
    assert opened and all(file.closed for file in opened)


def test_a_hot_key_among_many_small_ones_is_weighed():
    groups = {n: (b"", ["x" * 1000] * 5000 if n == 77 else [1]) for n in range(5000)}
    count, size = weigh(groups)
    assert count * size == pytest.approx(5_500_000, rel=0.2)
