"""The fast reader of plain JSON gives what the careful one gives."""

import pytest

import docstore
from docstore import LoadWarning, emit
from docstore.formats.input_file import LineBlock
from docstore.formats.json import shell_json
from docstore.formats.json.plain import plain_documents
from docstore.formats.records import as_stored
from docstore.formats.wanted import wanted_paths

PLAIN = [
    b'{"b": 1, "a": 1.0, "c": null, "d": [-0, -0.0, 1E2, {}], "e": "\\ud83d\\ude00 \xc3\xa9 \\u003c"}',
    b'{"$type": "Order", "a": {"$exists": true, "$id": "1"}, "text": "$date"}',
    b'{"a": [2147483647, 2147483648, {"b":-2147483649}], "ns": 1709251200000000000}',
    b'{"a": 1, "_id": 2, "b": {"a": 1, "_id": 2}, "a": 3}',
]
NOT_PLAIN = [
    b'{"a": {"$date": "2024-03-01T00:00:00Z"}}',
    b'{"a": {"$numberLong" : "1"}}',
    b'{"a": {"$type": "00", "$binary": "YQ=="}}',
    b'{"a": {"$regex": "a", "$options": ""}}',
    b'{"a": {"\\u0024oid": "000000000000000000000000"}}',
    b'{"a": {"$\\u006fid": "000000000000000000000000"}}',
    b'{"a": {"$ref": "c", "$id": 1}}',
    b'{"a": {"\\u0000": 1}}',
    b'{"a": 9223372036854775808}',
    b'{"a": [-9223372036854775809]}',
    b'{"a": "\xff"}',
    b'{"a": "\\ud800"}',
    b'{"a": NaN}',
    b'{"a": %b}' % (b"[" * 100 + b"]" * 100),
    b'{"a": 1} {"a": 2}',
    b"[1]",
    b"",
]


@pytest.mark.parametrize("wanted", [None, {"other": None}])
def test_only_plain_lines_are_read(wanted):
    for line in NOT_PLAIN:
        documents = plain_documents(LineBlock(b"\n".join([PLAIN[0], line, PLAIN[1]]), 1), wanted)
        assert [it is None for it in documents] == [False, True, False], line


def test_plain_lines_keep_their_types_and_order():
    expected = [as_stored(shell_json.loads(line.decode())) for line in PLAIN]
    assert repr(plain_documents(LineBlock(b"\n".join(PLAIN), 1))) == repr(expected)


def test_only_the_wanted_paths_are_read():
    data = b'{"a": {"x": 1, "y": 2}, "b": 3, "\\"": 4}\n{"a": [{"y": 2}]}\n{"a": null}\n{"a": 1.0}\n{}\n'
    found = plain_documents(LineBlock(data, 1), wanted_paths([("a", "x"), ('"',)]))
    assert repr(found) == repr([{"a": {"x": 1}, '"': 4}, {"a": [{"y": 2}]}, {"a": None}, {"a": 1.0}, {}])


def test_a_job_on_nested_lines_runs_on_columns_and_skips_what_a_load_would(tmp_path):
    lines = [b'{"a": {"key": %d, "items": [{"n": 1}, {"n": 2.5}]}, "n": "1"}' % (n % 2) for n in range(6)]
    lines += [b'{"a": {"key": 0, "items": [{"n": 1}]}, %b}' % it for it in (b'"b": "\xff"', b'"n": "x"')]
    (path := tmp_path / "a.jsonl").write_bytes(b"\n".join(lines))

    def map(this):
        for item in this.a["items"]:
            emit(this.a.key, item.n)

    files = docstore.files(path, on_error="skip", types={"n": int})
    with pytest.warns(LoadWarning, match="skipped 2"):
        result = files.mapReduce(map, lambda key, values: sum(values), engine="columns")
    assert list(result) == [{"_id": 0, "value": 10.5}, {"_id": 1, "value": 10.5}]


@pytest.mark.parametrize("name", ["pods.log", "pods.json"])
def test_the_prefix_of_kubectl_is_ignored(loaded, name):
    assert loaded(name, '[pod/web-1/nginx] {"a": {"b": 1}}\n' * 2) == [{"a": {"b": 1}}] * 2
