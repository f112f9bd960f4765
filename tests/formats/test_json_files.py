import json
from datetime import datetime

import pytest
from bson import Binary, DBRef, Int64, ObjectId, Regex, Timestamp

from docstore import FileError, LoadWarning
from docstore.formats.json import scanner
from docstore.values import extended_json

DOCUMENTS = [{"a": 1, "b": "x ] , } é \\"}, {"a": [{"c": None}], "b": -1.5e-7}, {"a": True}]
LINES = [json.dumps(document) for document in DOCUMENTS]
OID = "65e6ed200000000000000001"
TIME = datetime(2024, 3, 5, 10)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.txt", "app.log", "a.NDJSON.gz"])
@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n \r\n".join(LINES) + "\r\n\r\n",
        "".join(LINES),
        json.dumps(DOCUMENTS),
        json.dumps(DOCUMENTS, indent=2),
        "\n".join(json.dumps(document, indent=2) for document in DOCUMENTS),
    ],
)
def test_every_layout_gives_the_same_documents(loaded, name, text):
    assert loaded(name, text) == DOCUMENTS


@pytest.mark.parametrize("length", range(1, 12))
def test_an_array_may_be_cut_into_buffers_anywhere(loaded, monkeypatch, length):
    monkeypatch.setattr(scanner, "BLOCK_LENGTH", length)
    text = json.dumps(DOCUMENTS, indent=1)[:-1] + ', {"n": NumberLong("7")}]'
    assert loaded("a.json", text) == [*DOCUMENTS, {"n": 7}]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{"$date": "2024-03-05 15:30:00.0009+05:30"}', TIME),
        ('{"$date": "2024-03-05T10:00:00.057Z"}', TIME.replace(microsecond=57_000)),
        ('{"$date": -1000}', datetime(1969, 12, 31, 23, 59, 59)),
        ('{"$numberLong": 7}', Int64(7)),
        ('{"$binary": "YQ==", "$type": "80"}', Binary(b"a", 128)),
        ('{"$regex": "^a", "$options": "i"}', Regex("^a", "i")),
        ('{"$undefined": true}', None),
        (f'ObjectId("{OID}")', ObjectId(OID)),
        ('ISODate("2024-03-05T10:00:00Z")', TIME),
        ("new Date( 1709632800000 )", TIME),
        ('BinData(128, "YQ==")', Binary(b"a", 128)),
        ("Timestamp(5, 1)", Timestamp(5, 1)),
        ('["NumberLong(1)", NumberInt(2)]', ["NumberLong(1)", 2]),
    ],
)
def test_legacy_forms(loaded, text, value):
    (document,) = loaded("a.json", f'{{"v": {text}}}')
    assert (document["v"], type(document["v"])) == (value, type(value))


@pytest.mark.parametrize(
    "value",
    [
        {"$exists": True},
        {"$regex": "^a"},
        {"$type": "string"},
        {"$regex": "a", "$ne": "b"},
        {"$date": 1, "x": 2},
    ],
)
def test_operators_stay_data(loaded, value):
    assert loaded("a.jsonl", json.dumps({"q": value})) == [{"q": value}]


BAD_RECORDS = {
    "[1]": "must be a document",
    '{"a": {"$oid": "xyz"}}': r"not a valid \$oid",
    '{"a": {"$date": "yesterday"}}': r"not a valid \$date",
    '{"a": 99999999999999999999}': "64 bits",
    '{"_id": [1]}': "_id cannot be",
    '{"a":' * 101 + "1" + "}" * 101: "100 levels",
}


@pytest.mark.parametrize("layout", ["{}\n{}\n{}", "[{},\n{},\n{}]"])
@pytest.mark.parametrize("record", BAD_RECORDS, ids=BAD_RECORDS.values())
def test_a_bad_record_fails_the_load_or_is_skipped(memory_db, write, layout, record):
    path = write("a.json", layout.format(LINES[0], record, LINES[1]))
    with pytest.raises(FileError, match=rf"a\.json, line 2: .*{BAD_RECORDS[record]}"):
        memory_db.a.load(path)
    assert memory_db.list_collection_names() == []
    with pytest.warns(LoadWarning):
        result = memory_db.a.load(path, on_error="skip")
    assert (result.inserted, result.skipped) == (2, [2])


@pytest.mark.parametrize("first", ['{"a": ', "// note", '{"a": "x' + "x" * 70_000])
def test_a_broken_first_line_can_be_skipped(loaded, first):
    with pytest.warns(LoadWarning, match="line 1"):
        assert loaded("a.jsonl", "\n".join([first, *LINES]), on_error="skip") == DOCUMENTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1},\n{"a": 2}', "line 2: the file ends"),
        ('[{"a": 1},\n{"a": 2}\n{"a": 3}]', "line 3: .*expected ','"),
        ('[{"a": 1},\n{"a": 2},\n{"a":\n oops}]', "line 4: not valid JSON"),
        ("[" * 100_000, "100 levels"),
    ],
    ids=range(4),
)
def test_a_broken_array_cannot_be_skipped_over(loaded, text, message):
    with pytest.raises(FileError, match=message):
        loaded("a.json", text, on_error="skip")


def test_dumps_is_relaxed_with_longs_marked():
    assert extended_json.dumps({"é": [1, Int64(1), 2**40, 1.0, TIME]}) == (
        '{"é": [1, {"$numberLong": "1"}, {"$numberLong": "1099511627776"}, 1.0, '
        '{"$date": "2024-03-05T10:00:00Z"}]}'
    )


@pytest.mark.parametrize("layout", ["%s", "[%s]"])
def test_what_old_exports_and_new_shells_write(loaded, layout):
    text = '{"a": +Infinity, "b": undefined, "c": new Date("2024-03-05T10:00:00Z"), '
    text += '"d": Long("5"), "e": "undefined"}'
    expected = {"a": float("inf"), "b": None, "c": TIME, "d": 5, "e": "undefined"}
    assert loaded("a.json", layout % text) == [expected]


def test_half_an_emoji_is_not_blamed_on_the_encoding(loaded):
    with pytest.raises(FileError, match=r"line 1.*ud83d.*half of a character"):
        loaded("a.jsonl", r'{"text": "cut \ud83d"}')


MONGOSH = """[
  {
    _id: ObjectId('65e6ed200000000000000001'), // A comment.
    'a b': [ Long('7'), Double(1), Timestamp({ t: 5, i: 1 }), Binary.createFromBase64('YQ==', 128), ],
    text: 'it\\'s "a": /* b */\\n' +
      `ObjectId('x')`,
    r: /^a[/]\\/b/i,
    ref: DBRef('c', ObjectId('65e6ed200000000000000001'))
  }
]
"""


@pytest.mark.parametrize("length", [1, 7, 2**19])
@pytest.mark.parametrize("text", [MONGOSH, f"/* 1 */\n{MONGOSH[1:-2]},\n\n/* The end, {{ */\n"])
def test_what_shells_print(loaded, monkeypatch, text, length):
    monkeypatch.setattr(scanner, "BLOCK_LENGTH", length)
    assert loaded("dump.txt", text) == [
        {
            "a b": [7, 1.0, Timestamp(5, 1), Binary(b"a", 128)],
            "text": "it's \"a\": /* b */\nObjectId('x')",
            "r": Regex(r"^a[/]\/b", "i"),
            "ref": DBRef("c", ObjectId(OID)),
        }
    ]


def test_nginxs_escapes_are_utf_8_and_other_bytes_stay_escaped(loaded):
    assert loaded("a.log", r'{"a": "\x22\x5Cx41 \xC3\xA9 \xFF \\x41"}') == [{"a": r'"\x41 é \xff \x41'}]


@pytest.mark.parametrize(
    "time",
    [
        '"2024-03-05T11:00:00.057+01:00"',
        '"2024-03-05T10:00:00.057999999Z"',
        "1709632800.057",
        '"1709632800.057"',
        "1709632800057",
        "1709632800057999",
        "1709632800057999999",
    ],
)
@pytest.mark.parametrize("layout", ["%s", "[%s]"])
def test_types_make_dates_of_text_and_epoch_numbers(loaded, layout, time):
    documents = loaded("a.json", layout % f'{{"at": {{"time": {time}}}}}', types={"at.time": datetime})
    assert documents == [{"at": {"time": TIME.replace(microsecond=57_000)}}]


def test_types_make_numbers_of_a_json_logs_text(loaded):
    text = '{"at": "05/Mar/2024:11:00:00 +0100", "status": "200", "took": "0.5", "id": 7}\n{"took": "-"}\n'
    documents = loaded("a.log", text, types={"at": datetime, "status": int, "took": float, "id": str})
    assert repr(documents) == repr([{"at": TIME, "status": 200, "took": 0.5, "id": "7"}, {"took": None}])


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ({"day": datetime}, "line 1: 20240305 in the field 'day'.*date_format="),
        ({"n": int}, "1.5 in the field 'n' is not a valid int"),
        ({"time": datetime}, "no record has such a field"),
    ],
)
def test_types_that_do_not_fit_are_refused(loaded, types, message):
    with pytest.raises(FileError, match=message):
        loaded("a.jsonl", '{"day": 20240305, "n": 1.5}\n', types=types)


def test_a_json_log_may_end_in_half_a_line(loaded):
    with pytest.warns(LoadWarning, match="half written"):
        assert loaded("a.log", '{"a": "x') == []


@pytest.mark.parametrize("start", ['{"a": 1}\n{"a": [', '[{"a": ['])
def test_a_record_of_too_many_values_is_refused_unparsed(loaded, monkeypatch, start):
    monkeypatch.setattr(scanner, "SHORT_TEXT", 100)
    monkeypatch.setattr(scanner, "BLOCK_LENGTH", 100)
    monkeypatch.setattr("docstore.values.codec.MAX_BYTES", 4000)
    with pytest.raises(FileError, match="16 MiB limit"):
        loaded("a.json", start + "{}," * 1000)
    assert loaded("a.json", start + '"' + "{}," * 1000 + '"]}' + "]" * start.startswith("["))
