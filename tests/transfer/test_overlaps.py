"""Files that share records: a log gives the right count, and a table or JSON does or is refused."""

import gzip
import json
import os
import random
import warnings
from collections import Counter

import pytest

import docstore
from docstore import FileError, LoadWarning
from docstore.transfer.history import lineages, scanned_file
from docstore.transfer.history.fingerprints import fingerprint, fingerprints

pytestmark = pytest.mark.filterwarnings("ignore::docstore.LoadWarning")


def hits(*spans):
    line = '192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET /{0} HTTP/1.1" 200 {0}\n'
    return "".join(line.format(n) for span in spans for n in span)


def sizes(collection):
    return Counter(hit["bytes"] for hit in collection.find())


@pytest.fixture(params=["few records", "many records"])
def loads(request, memory_db, write, monkeypatch):
    """Loads each group of files in turn. Among many records, only some are anchors."""
    if request.param == "many records":
        monkeypatch.setattr(lineages, "FULLY_INDEXED", 0)
        monkeypatch.setattr(lineages, "PAGE", 64)
        monkeypatch.setattr("docstore.transfer.history.load_history.PAGE", 64)

    def loads(*groups, **options):
        for files in groups:
            memory_db.c.load([write(name, text) for name, text in files.items()], **options)
        return memory_db.c

    return loads


r = range
EVENS, ODDS = r(0, 400, 2), r(1, 400, 2)
LOGS = {
    "joined": ([{"a.log": hits(r(300)), "b.log": hits(r(300, 600))}, {"all.log": hits(r(700))}], r(700)),
    "short ones joined": (
        [{f"{n}.log": hits(r(5 * n, 5 * n + 5)) for n in r(40)}, {"all.log": hits(r(200))}],
        r(200),
    ),
    "a short one joined between new ones": (
        [{"b.log": hits(r(500, 503))}, {"all.log": hits(r(999))}],
        r(999),
    ),
    "a bad line removed": (
        [{"a.log": hits(r(9)) + "junk\n" + hits(r(9, 20))}, {"a.log": hits(r(25))}],
        r(25),
    ),
    "a bad line and a blank added": (
        [{"a.log": hits(r(99))}, {"b.log": "junk\n" + hits(r(20, 60)) + "junk\n\n" + hits(r(60, 120))}],
        r(120),
    ),
    "trimmed, then joined": (
        [{"a.log": hits(r(300))}, {"a.log": hits(r(200, 400))}, {"all.log": hits(r(900, 999), r(200, 400))}],
        [*r(400), *r(900, 999)],
    ),
    "trimmed to a few lines and half of one": (
        [{"a.log": hits(r(100, 300))[:-2]}, {"b.log": hits(r(296, 400))}],
        r(100, 400),
    ),
    "downloaded again": ([{"a.log": hits(r(3)), "a (1).log": hits(r(4)), "a(2).log": hits(r(2, 6))}], r(6)),
    "a burst across a rotation": (
        [{"a.log.1": hits(r(9), [9] * 200)}, {"a.log": hits([9] * 300, r(10, 20))}],
        [*r(20), *[9] * 499],
    ),
    "a new log that holds only the rest of a burst": (
        [{"a.log": hits(r(9))}, {"a.log": hits([8, 8]), "a.log.1.gz": hits(r(9), [8])}],
        [*r(9), 8, 8, 8],
    ),
    "a burst across two names": (
        [{"monday.log": hits(r(9), [9] * 200)}, {"tuesday.log": hits([9] * 300, r(10, 20))}],
        [*r(20), *[9] * 499],
    ),
    "trimmed within a burst": (
        [{"a.log": hits(r(9), [9] * 900, [10])}, {"a.log": hits([9] * 300, [10, 11])}],
        [*r(12), *[9] * 899],
    ),
    "servers that share a quiet night": (
        [{f"web{n}.log": hits([1000 + n], r(200), [2000 + n]) for n in (1, 2)}],
        [*r(200), *r(200), 1001, 1002, 2001, 2002],
    ),
    "a bad line mended": (
        [{"a.log": hits(r(9)) + "junk\n" + hits(r(10, 20))}, {"a.log": hits(r(20))}],
        r(20),
    ),
    "a date before the ending": ([{"a.log": hits(r(4)), "a-2024-03-05.log": hits(r(3))}], r(4)),
    "servers named by address": ([{"log.10.0.0.1": hits(r(2)), "log.10.0.0.2": hits(r(3))}], [*r(2), *r(3)]),
    "split": ([{"all.log": hits(r(600))}, {"a.log": hits(r(300)), "b.log": hits(r(300, 600))}], r(600)),
    "trimmed and grown": ([{"a.log": hits(r(300))}, {"a.log": hits(r(297, 310))}], r(310)),
    "trimmed by bytes": ([{"a.log": hits(r(300))}, {"a.log": hits(r(100, 310))[20:]}], r(310)),
    "cut by bytes": ([{"a.log": hits(r(300))}, {"copy.log": hits(r(200))[:-2]}], r(300)),
    "an excerpt": ([{"a.log": hits(r(900))}, {"b.log": hits(r(400, 450))}], r(900)),
    "parts": ([{"p1.log": hits(r(300)), "p2.log": hits(r(250, 500))}], r(500)),
    "parts, backwards and one at a time": (
        [
            {"p2.log": hits(r(295, 500))},
            {"p1.log": hits(r(300))},
            {"p1.log": hits(r(300)), "p2.log.gz": hits(r(295, 500))},
        ],
        r(500),
    ),
    "a gap filled": (
        [{"a.log": hits(r(99)), "c.log": hits(r(200, 300))}, {"b.log": hits(r(90, 210))}],
        r(300),
    ),
    "rotated while short": ([{"a.log": hits([1])}, {"a.log": hits([3]), "a.log.1": hits([1, 2])}], [1, 2, 3]),
    "moved to another folder": (
        [{"a.log": hits([1])}, {"a.log": hits([3]), "old/a.log.1.gz": hits([1, 2])}],
        [1, 2, 3],
    ),
    "equal lines": (
        [{"a.log": hits([7] * n)} for n in (3, 500, 505)] + [{"a.log.1.gz": hits([7] * 509)}],
        [7] * 509,
    ),
    "an equal line across a rotation": (
        [{"a.log": hits([1, 2])}, {"a.log": hits([2, 3]), "a.log.1": hits([1, 2])}],
        [1, 2, 2, 3],
    ),
    "servers that start alike": (
        [{"web2.log": hits(r(3))}] + [{"web1.log": hits(r(n)), "web2.log": hits(r(n + 1))} for n in (2, 4)],
        [*r(4), *r(5)],
    ),
    "servers in folders": ([{"web1/a.log": hits(r(3)), "web2/a.log": hits(r(3))}] * 2, [*r(3)] * 2),
    "servers with many equal health checks": (
        [{f"web{n}.log": hits(*([k, n * 1000 + k] for k in r(200))) for n in (1, 2)}],
        [*r(200), *r(200), *r(1000, 1200), *r(2000, 2200)],
    ),
    "half a line": ([{"a.log.1": hits(r(9)), "a.log": hits([99])[:30]}, {"a.log": hits([99])}], [*r(9), 99]),
    "half a number": ([{"a.log": hits([123])[:-2]}, {"a.log.1.gz": hits([123, 4])}], [123, 4]),
}


@pytest.mark.parametrize("case", LOGS)
def test_a_log_is_counted_once(loads, case):
    groups, expected = LOGS[case]
    assert sizes(loads(*groups)) == Counter(expected)
    assert sizes(loads(groups[-1])) == Counter(expected)


SPELLINGS = {
    "csv": lambda numbers: "n,name\n" + "".join(f"{n},x\n" for n in numbers),
    "jsonl": lambda numbers: "".join(f'{{"n": {n}}}\n' for n in numbers),
    "json": lambda numbers: json.dumps([{"n": n} for n in numbers]),
}


@pytest.mark.parametrize("ending", SPELLINGS)
@pytest.mark.parametrize(
    ("first", "name", "second", "added"),
    [
        (r(3), "a", r(5), 2),
        (r(99), "b", r(120), 21),
        (r(99), "b", r(60), 0),
        (r(99), "b", r(20, 200), 101),
        (r(3), "b", r(3), 0),
        (r(9), "b", [0, 1, 20, 21], 4),
        (r(9), "a", [20, 4, 21], 3),
        (r(3), "b", r(5), None),
        (r(99), "b", r(90, 120), None),
        (r(9), "a", [0, 1, 2, 33, 4, 5, 6, 7, 8], None),
        (r(200), "a", [*r(80), 999, *r(81, 200)], None),
        (r(200), "b", [*r(80), 999, *r(81, 200)], 200),
    ],
)
def test_a_table_or_json_is_refused_unless_the_answer_is_certain(loads, ending, first, name, second, added):
    collection = loads({f"a.{ending}": SPELLINGS[ending](first)})
    later = {f"{name}.{ending}": SPELLINGS[ending](second)}
    if added is None:
        with pytest.raises(FileError, match=rf"{name}\.{ending} shares .*a\.{ending}.*again=True"):
            loads(later)
        loads(later, again=True)
    else:
        loads(later)
    assert collection.count_documents({}) == len(first) + (len(second) if added is None else added)


def test_equal_cells_under_another_header_are_other_records(loads):
    assert loads({"a.csv": "n\n1\n"}, {"b.csv": "m\n1\n"}).count_documents({}) == 2


def test_texts_may_share_a_licence(loads):
    licence = "".join(f"clause {n}\n" for n in r(99))
    texts = {name: f"{name}\n{licence}" for name in ("emma.txt", "ulysses.txt")}
    assert loads(texts, format="lines").count_documents({}) == 200


@pytest.mark.parametrize("shared", [2, 200])
def test_an_overlap_under_another_name_is_warned_of(loads, shared):
    with pytest.warns(
        LoadWarning, match=f"web2.log shares {shared} records with .*web1.log.*origin=.*again=True"
    ):
        loads({"web1.log": hits(r(shared))}, {"web2.log": hits(r(shared + 1))})


def test_a_log_that_grew_and_moved_away_is_warned_of(memory_db, write, tmp_path):
    memory_db.c.load(write("a.log", hits(r(5))))
    with pytest.warns(LoadWarning, match="b.log shares 5 records"):
        assert memory_db.c.load(write("a.log", hits(r(7))).rename(tmp_path / "b.log")).inserted == 2


def test_deleted_hits_do_not_come_back(loads):
    collection = loads({"a.log": hits(r(100, 200))[:-2]})
    collection.delete_many({"bytes": {"$ne": 150}})
    assert sizes(loads({"a.log.1.gz": hits(r(100, 202))})) == Counter([150, 200, 201])


def test_a_whole_line_takes_the_place_and_id_of_its_half(loads):
    (half,) = loads({"a.log": hits([123])[:-2]}).find()
    assert loads({"a.log": hits([123, 4])}).find_one() == {**half, "bytes": 123}


def test_a_nightly_load_reads_only_what_is_new(memory_db, write, tmp_path, monkeypatch):
    write("a.log.2.gz", hits(r(3000)))
    live = write("a.log", hits(r(3000, 9000)))
    memory_db.c.load(tmp_path / "a.log*")
    read = []
    monkeypatch.setattr(scanned_file, "fingerprints", lambda lines: read.extend(lines) or fingerprints(lines))
    with live.open("a") as file:
        file.write(hits(r(9000, 9005)) + "junk\n")
    live.rename(tmp_path / "a.log.1")
    result = memory_db.c.load(tmp_path / "a.log*")
    assert (result.inserted, result.skipped, len(read)) == (5, [6006], 6)


def test_a_file_that_changed_in_place_is_read_again(memory_db, write):
    path = write("a.log", hits(r(1000, 9000)))
    memory_db.c.load(path)
    write("a.log", hits(r(1000, 5000), [9999], r(5001, 9000)))
    os.utime(path, (1, 1))
    with pytest.raises(FileError, match="looks edited"):
        memory_db.c.load(path)


def test_fingerprints_never_change():
    assert fingerprint(b"") == fingerprints([b""])[0] == 0x2D06800538D394C2  # This is XXH3's own test value.


class Server:
    """Writes a log and treats it as administrators do. Every hit is in a file at the next load."""

    def __init__(self, folder, name, chance, first):
        self.live, self.chance, self.next = folder / name, chance, first
        self.written, self.unwritten, self.copies = Counter(), "", 0
        self.live.touch()

    def grow(self):
        for _ in range(self.chance.choice([2, 3, 30, 200])):
            self.next += 1
            times = self.chance.choice([1] * 6 + [2, 3])  # A client may repeat itself within a second.
            self.unwritten += hits([self.next] * times)
            self.written[self.next] += times
        self.flush(len(self.unwritten) - self.chance.choice([0, 0, 1, 3, 40]))

    def flush(self, length=None):
        text = self.unwritten[:length]
        self.unwritten = self.unwritten[len(text) :]
        with self.live.open("a", newline="") as file:
            file.write(text)

    def rotate(self):
        self.flush()
        rotated = self.new_name(f"{self.live.name}.%d")
        if self.chance.random() < 0.5:
            self.live.rename(rotated)
        else:
            rotated.with_name(rotated.name + ".gz").write_bytes(gzip.compress(self.live.read_bytes(), 1))
        self.live.write_bytes(b"")

    def trim(self):
        """It keeps lines of two different hits, or what is left could be any log's."""
        lines = self.lines()
        self.live.write_bytes(b"".join(lines[self.chance.randint(0, max(0, len(lines) - 6)) :]))

    def download(self):
        if len(lines := self.lines()[:-1]) >= 50:
            start = self.chance.randint(0, len(lines) - 50)
            part = lines[start : self.chance.randint(start + 50, len(lines))]
            self.new_name(f"part%d-{self.live.name}").write_bytes(b"".join(part))

    def join(self):
        files = sorted(self.live.parent.glob(f"{self.live.name}.*[0-9]"))
        if texts := [text for file in files if (text := file.read_bytes()).count(b"\n") >= 50]:
            self.new_name(f"all%d-{self.live.name}").write_bytes(b"".join(texts))

    def lines(self):
        return self.live.read_bytes().splitlines(keepends=True)

    def new_name(self, pattern):
        self.copies += 1
        return self.live.with_name(pattern % self.copies)


@pytest.mark.parametrize("seed", [*range(8), 27, 113])
def test_any_history_of_log_files_counts_each_hit_once(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(lineages, "FULLY_INDEXED", chance.choice([0, 10_000]))
    servers = [Server(tmp_path, f"web{n}.log", chance, n * 10**6) for n in (1, 2)]
    with docstore.connect() as db, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(10):
            for server in servers:
                # What is trimmed away has been loaded, so that comes before it grows.
                for step in (
                    server.trim,
                    *[server.grow] * 2,
                    server.download,
                    server.rotate,
                    server.join,
                ):
                    if chance.random() < 0.3:
                        step()
            db.c.load(tmp_path, origin="site")
        for server in servers:
            server.flush()
        db.c.load(tmp_path, origin="site")
        assert sizes(db.c) == servers[0].written + servers[1].written


@pytest.mark.parametrize("different", [3, 200])
@pytest.mark.parametrize("ending", ["log", "csv"])
def test_files_of_a_few_repeated_records_are_separate(loads, ending, different):
    chance, spell = random.Random(1), SPELLINGS.get(ending, hits)
    names = ["a", "b", "c", "d"]
    groups = [{f"{name}.{ending}": spell(chance.choices(r(different), k=2000))} for name in names]
    assert loads(*groups).count_documents({}) == 8000


def by_the_rule(loaded, file):
    """The records that a log adds after another at its path, worked out plainly. None if it is refused."""
    overlaps = []
    for shift in range(1 - len(file), len(loaded)):
        start, end = max(0, -shift), min(len(file), len(loaded) - shift)
        if file[start:end] == loaded[start + shift : end + shift] and (
            not shift or len({*file[start:end]}) > 1
        ):
            overlaps.append((not shift, end - start, start == 0, -start, file[:start] + file[end:]))
    if overlaps:
        return max(overlaps)[-1]
    return None if 2 * len({*loaded} & {*file}) > min(len({*loaded}), len({*file})) else file


def test_any_two_logs_follow_the_rule(memory_db, write):
    chance = random.Random(0)
    for _ in range(150):
        stream = chance.choices(r(chance.choice([2, 4, 30])), k=14)
        loaded, file = (stream[start : start + chance.randint(1, 9)] for start in chance.choices(r(7), k=2))
        if chance.random() < 0.3:
            file.insert(chance.randrange(len(file)), chance.randrange(4))
        memory_db.c.drop()
        memory_db.c.load(write("a.log.gz", hits(loaded)))
        try:
            memory_db.c.load(write("a.log", hits(file)))
            added = [hit["bytes"] for hit in memory_db.c.find()][len(loaded) :]
        except FileError:
            added = None
        assert added == by_the_rule(loaded, file), (loaded, file)


def test_a_loaded_file_that_is_appended_to_a_log_is_left_out(loads):
    collection = loads({"a.log": hits(r(100)), "b.log": hits(r(500, 600))}, {"a.log": hits(r(120))})
    assert sizes(loads({"a.log": hits(r(120), r(500, 600), [700])})) == Counter([*r(120), *r(500, 600), 700])
    assert sizes(loads({"a.log.1.gz": hits(r(120), r(500, 600), [700])})).total() == 221 == collection.count()
