"""Seeded histories of a nightly report on several servers' logs: load, count, and delete old hits."""

import gzip
import random
import warnings
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from unittest import mock

import pytest

import docstore
from docstore import FileError, MapReduceError, emit
from docstore.storage import Transaction

START = datetime(2024, 3, 5)
# Each gives the same rows, so that one total shows what was counted under all of them.
JOBS = [
    {"map": lambda this: emit(this.bytes, 1)},
    {"map": lambda this: emit(this["bytes"], 1)},
    {"map": lambda this: emit(this.bytes, 1), "query": {"status": 200}},
]


class Killed(BaseException):
    pass


@contextmanager
def sometimes_killed(chance):
    """One time in six, the step dies at its commit: just before it, or just after."""
    if chance.random() > 1 / 6:
        yield
        return
    is_late, commit = chance.random() < 0.5, Transaction.commit

    def die(self):
        if is_late:
            commit(self)
        raise Killed

    with mock.patch.object(Transaction, "commit", die), suppress(Killed):
        yield


class Server:
    """A hit's size is its name. Servers write equal lines for a health check, and for a burst."""

    def __init__(self, folder, chance):
        folder.mkdir()
        self.folder, self.live, self.chance = folder, folder / "access.log", chance
        self.written, self.unflushed, self.files = Counter(), "", 0
        self.live.touch()

    def log(self, second, size, times=1):
        time = START + timedelta(seconds=second)
        self.unflushed += (
            f'192.0.2.1 - - [{time:%d/%b/%Y:%H:%M:%S} +0000] "GET / HTTP/1.1" 200 {size}\n' * times
        )
        self.written[size] += times

    def flush(self, held_back=0):
        text = self.unflushed[: max(0, len(self.unflushed) - held_back)]
        self.unflushed = self.unflushed[len(text) :]
        with self.live.open("a", newline="") as file:
            file.write(text)

    def lines(self):
        return self.live.read_bytes().splitlines(keepends=True)

    def is_told_apart(self):
        """A file of just one repeated line could be any part of its burst, whatever the rule."""
        return len(set(self.lines()[:-1])) >= 2

    def new_file(self, pattern):
        self.files += 1
        return self.folder / pattern.format(self.files)

    def rotate(self):
        self.flush()
        if not self.is_told_apart():
            return
        rotated = self.new_file(self.chance.choice(["access.log.{}", "access.log.{}.gz"]))
        if rotated.suffix == ".gz":
            rotated.write_bytes(gzip.compress(self.live.read_bytes(), 1))
        else:
            self.live.rename(rotated)
        self.live.write_bytes(b"")

    def copy(self):
        if self.is_told_apart():
            name = self.chance.choice(["access.log.{}.bak", "access ({}).log", "saved{}.log"])
            self.new_file(name).write_bytes(self.live.read_bytes())

    def trim(self):
        lines = self.lines()
        if len(set((kept := lines[self.chance.randint(0, len(lines)) :])[:-1])) >= 2:
            self.live.write_bytes(b"".join(kept))

    def remove_old_file(self):
        if old := sorted(set(self.folder.iterdir()) - {self.live}):
            self.chance.choice(old).unlink()


class Site:
    def __init__(self, folder, seed):
        self.chance = random.Random(seed)
        self.servers = [Server(folder / f"web{n}", self.chance) for n in range(3)]
        self.db = docstore.connect(folder / "hits.db") if seed % 4 == 0 else docstore.connect()
        self.second, self.job = 0, JOBS[0]

    def pass_a_day(self):
        chance, is_quiet = self.chance, self.chance.random() < 0.4
        for _ in range(chance.choice([1, 3, 10, 60])):
            self.second += 1
            burst = chance.choice([0] * 12 + [2, 60])
            for number, server in enumerate(self.servers):
                server.log(self.second, 100 * self.second, 1 + burst)
                if burst and chance.random() < 0.5:
                    server.rotate()
                    server.log(self.second, 100 * self.second, chance.randint(1, burst))
                if not is_quiet and chance.random() < 0.3:
                    server.log(self.second, 100 * self.second + 1 + number)
        for server in self.servers:
            server.flush()

    def count(self):
        """Runs the job, which has perhaps been edited. A refusal must write nothing."""
        job = dict(
            self.job, reduce=lambda key, values: sum(values), out={"reduce": "totals"}, incremental=True
        )
        before = self.totals()
        try:
            self.db.hits.mapReduce(**job)
        except MapReduceError as refusal:
            assert "resume='last_run'" in str(refusal) and self.totals() == before
            self.db.hits.mapReduce(**job, resume="last_run")

    def totals(self):
        return Counter({row["_id"]: row["value"] for row in self.db.totals.find()})

    def written(self):
        return sum((server.written for server in self.servers), Counter())


@pytest.mark.filterwarnings("ignore::docstore.LoadWarning", "ignore:.*no line end", "error:.*were deleted")
@pytest.mark.parametrize("seed", range(4))
def test_with_origins_the_total_is_exact_or_the_step_is_refused(tmp_path, seed):
    site = Site(tmp_path, seed)
    chance, hits = site.chance, site.db.hits
    with site.db:
        for _ in range(8):
            site.pass_a_day()
            loaded = []
            for server in site.servers:
                if chance.random() < 0.3:
                    server.log(site.second, 100 * site.second + 50)
                    server.flush(held_back=chance.choice([1, 2, 30]))
                for step in server.copy, server.rotate:
                    if chance.random() < 0.25:
                        step()
                with sometimes_killed(chance), suppress(FileError):
                    hits.load(server.folder, origin=server.folder.name)
                    loaded.append(server)
            site.job = chance.choice([site.job] * 5 + JOBS)
            with sometimes_killed(chance):
                site.count()
                if len(loaded) == len(site.servers) and not any(it.unflushed for it in loaded):
                    assert site.totals() == site.written()
                    hits.delete_many(
                        {"date": {"$lte": START + timedelta(seconds=site.second - chance.choice([0, 9]))}}
                    )
            assert not site.totals() - site.written()
            for server in loaded:  # Only what is loaded may be thrown away.
                chance.choice([server.trim, server.remove_old_file, lambda: None])()
        for _ in range(3):
            site.pass_a_day()
        for server in site.servers:
            hits.load(server.folder, origin=server.folder.name)
        site.count()
        assert site.totals() == site.written()


@pytest.mark.parametrize("seed", range(4))
def test_without_origins_no_record_is_left_out_in_silence(tmp_path, seed):
    site = Site(tmp_path, seed)
    chance, missing = site.chance, Counter()
    with site.db:
        for _ in range(8):
            site.pass_a_day()
            for server in site.servers:
                chance.choice([server.copy, server.rotate, lambda: None])()
            folders = [server.folder for server in site.servers]
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                for paths in chance.choice([[folders], folders]):
                    try:
                        site.db.hits.load(paths)
                    except FileError as refusal:
                        warnings.warn(str(refusal), stacklevel=1)
            site.count()
            site.db.hits.delete_many({"status": 200})
            before, missing = missing, site.written() - site.totals()
            if missing - before:
                assert any("origin=" in str(warning.message) for warning in caught)
