"""Polars and Python must give the same documents, lines and bad records, whatever the file holds."""

import json
import random
from datetime import datetime
from itertools import count

import bson
import pytest

from docstore import formats
from docstore.formats.detect import input_files
from docstore.formats.frames.record_frames import parse_frames, prepare_frames
from docstore.transfer.frame_rows import frame_rows
from docstore.transfer.rows import encode_rows
from docstore.values import order
from tests import seams
from tests.formats.logs.recorded.record import DIRECTIVES, FOLDER
from tests.formats.logs.test_known_layouts import ALB, CLOUDFRONT, HAPROXY, S3
from tests.formats.logs.test_log_format import COMBINED, FORMATS, LAYOUTS

LINES, TABLES = 300, 12
NOISE = [
    *' -"[]:/?\\,.+=%{}|0169aZ\t\0é\u2028',
    "",
    "",
    '" "',
    ", ",
    " : ",
    "null",
    "\\x41",
    "\udcff",
    "9" * 11,
]

# The name, the lines at the top, a line of data, and the options.
FILES = [
    ("a.log", "", COMBINED, {}),
    ("a.log", "", COMBINED + ' 0.1 [up-80] "a, b"', {"file_field": "file"}),
    ("a.log", "", "shop.example:80 " + COMBINED.partition(' "-"')[0], {}),
    ("a.log", "", COMBINED.replace("05/Mar/2024:11:00:00 +0100", "2024-02-28T11:00:00.123456-03:30"), {}),
    ("a.log", "", ALB, {}),
    ("a.log", "", S3, {}),
    ("a.log", "", f"Mar  5 10:00:00 lb haproxy[8]: {HAPROXY}", {}),
    ("a.log", *CLOUDFRONT.rsplit("\n", 1), {}),
    ("a.log", *(LAYOUTS / "iis_w3c.log").read_text().rstrip().rsplit("\n", 1), {}),
    *(
        ("a.log", "", (LAYOUTS / name).read_text().splitlines()[0], {"log_format": it})
        for name, it in FORMATS.items()
    ),
    (
        "a.log",
        "",
        "1709632800.250 0.100 502 a|b",
        {"log_format": "$msec $upstream_header_time $status $x|$y"},
    ),
    (
        "a.log",
        "",
        "2024-02-28 10:00:00.250 +0100 1709632800250999 17",
        {"log_format": "%{%F %T}t.%{msec_frac}t %{%z}t %{usec}t %{ms}T"},
    ),
    ("a.log", "", COMBINED.replace(" - ", " shop.example ", 1), {}),
    *(
        ("a.log", "", (FOLDER / f"{name}.log").read_text("utf-8").splitlines()[0], {"log_format": it})
        for name, it in DIRECTIVES.items()
    ),
    ("a.log", "", "1709632800250999 a", {"log_format": "%{usec}t %v"}),
    ("a.jsonl", "", '{"a": "x y", "n": -120, "f": 0.25, "b": true, "z": null, "é": 3000000000}', {}),
    (
        "a.jsonl",
        "",
        '{"_id":{"$oid":"65e6ed200000000000000001"},"t":{"$date":"2024-02-28T10:00:00.250Z"}}',
        {},
    ),
    (
        "a.jsonl",
        "",
        json.dumps({"t": "2024-02-28T10:00:00+01:00", "e": 1709632800.25, "s": "200", "d": "0.5", "k": 7}),
        {"types": {"t": datetime, "e": datetime, "s": int, "d": float, "k": str}},
    ),
]
CELLS = [
    ["0", "-17", "3000000000", "", "n/a", "9223372036854775807"],
    ["1.5", "-0", "1.250", "1e3", "NaN", "", "9007199254740993", "0.1234567890123456789"],
    ["2024-02-28T10:00:00Z", "2024-02-28 10:00:00.250999+01:00", "2024-02-28", "2024/3/5", ""],
    ["x", "é ü", '"a, ""b"""', "'=1+1", "'tis", '""', "NA", "007"],
    ["$5", "$1.25", "-$3"],
    ["1", "2", "2024-02-30T10:00:00Z", "007", '"1,234"', "ObjectId(65e6ed200000000000000001)"],
    ["ObjectId(65e6ed200000000000000001)", ""],
]


@pytest.fixture(autouse=True)
def at_any_size(monkeypatch):
    seams.frames_from(monkeypatch, 0)


def edited(chance, line):
    for _ in range(chance.choice([1, 1, 2])):
        place = chance.randrange(len(line) + 1)
        line = line[:place] + chance.choice(NOISE) + line[place + chance.choice([0, 1, 1, 3]) :]
    return line


def assert_same(found, expected):
    for (line, body), (expected_line, expected_body) in zip(found[0], expected[0], strict=False):
        if (line, body) != (expected_line, expected_body):
            pytest.fail(
                f"line {line} gave {bson.decode(body)}, and {expected_line} {bson.decode(expected_body)}"
            )
    assert found == expected


def stored(all_rows):
    """Each line with its BSON, less any new _id, and the bad records."""
    records, skipped = [], []
    for rows in all_rows:
        for line, key, body in zip(rows.lines, rows.keys, rows.bodies, strict=True):
            assert key == order.sort_key(bson.decode(body)["_id"])
            is_new = body[4:13] == b"\x07_id\0" + bytes(4)
            records.append((line, (len(body) - 17).to_bytes(4, "little") + body[21:] if is_new else body))
        skipped += rows.skipped
    return records, sorted((int(line), line.reason) for line in skipped)


def by_python(path, options):
    (split,) = formats.splits(path, **options)
    return stored(encode_rows(split.file, batch, count()) for batch in split.read())


def by_polars(path, options):
    """Also how many lines Polars took itself. None if it takes none."""
    (file,) = input_files(path, options)
    with file.open() as reading:
        if not prepare_frames(reading):
            return None
        file, blocks = reading.file, list(reading.blocks(length=2**19))
    whole, narrow = (
        [it for block in blocks for it in parse_frames(file, block, wanted)] for wanted in (None, {})
    )
    assert [list(it.lines) for it in narrow] == [list(it.lines) for it in whole]
    return stored(frame_rows(file, it, 7) for it in whole), sum(
        len(it.lines) - len(it.others) for it in whole
    )


@pytest.mark.parametrize("number", range(len(FILES)))
def test_lines_with_random_edits(write, number):
    name, top, line, options = FILES[number]
    chance, options = random.Random(number), {**options, "on_error": "skip"}
    lines = [top] + [line] * 400 + [edited(chance, line) for _ in range(LINES)] + ["", line]
    path = write(
        name,
        "\n".join(lines)
        .lstrip()
        .encode(errors="surrogateescape" if number % 2 and name == "a.log" else "replace"),
    )
    found, own = by_polars(path, options)
    assert_same(found, by_python(path, options))
    assert own > 400


@pytest.mark.parametrize("number", [place for place, it in enumerate(FILES) if it[0] == "a.log"])
def test_the_ordinary_pattern_of_a_log_agrees_with_the_full_one(write, monkeypatch, number):
    name, top, line, options = FILES[number]
    chance = random.Random(number)
    lines = [top] + [line] * 200 + [edited(chance, line) for _ in range(LINES)]
    path = write(name, "\n".join(lines).lstrip().encode(errors="replace"))
    expected = by_python(path, options)
    monkeypatch.setattr("docstore.formats.logs.reader.ordinary_reader", lambda *_: lambda line: None)
    assert_same(by_python(path, options), expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(TABLES))
def test_random_tables(write, monkeypatch, seed):
    chance = random.Random(seed)
    separator = chance.choice(",,\t|")
    pools = [chance.sample(cells, chance.randint(1, len(cells))) for cells in chance.choices(CELLS, k=4)]
    header = separator.join(["x", "b c", "d.e", "é"])
    rows = [separator.join(map(chance.choice, pools)) for _ in range(40)] + [header, "", separator * 3]
    is_plain = seed % 4 > 0
    rows += (
        []
        if is_plain
        else [chance.choice([f" {rows[0]}", rows[0] + separator, f'a"{rows[0]}'.replace(" ", "")])]
    )
    chance.shuffle(rows)
    path = write("a.csv", "\r\n".join([header, *rows]).encode(errors="surrogateescape"))
    options = {"separator": separator, "header": True, "skip_rows": 0, "decimal": ".", "on_error": "skip"}
    options |= chance.choice([{}, {}, {"types": {"x": int}}, {"types": {"x": float}}])
    found = by_polars(path, options)
    assert found or not is_plain
    if found and found[0][0]:
        seams.frames_from(monkeypatch, 10**9)
        assert_same(found[0], by_python(path, options))
