"""Loading an access log, beside the loop that a user would write."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import mongomock

import docstore
from benchmarks.harness import HITS, Timing, best_of, heading, peak_memory, report, report_speedup
from examples.hit_log import write_log

LINE = re.compile(r'(\S+) \S+ (\S+) \[([^\]]+)\] "(\S+) (\S+) (\S+)" (\d+) (\S+) "([^"]*)" "([^"]*)"')


def main() -> None:
    heading(f"Loading an access log, {HITS:,} lines")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log = write_log(folder / "access.log", HITS)
        loop = best_of(lambda: plain_loop(log))
        expected = tally(loop.result)
        loop = Timing(loop.seconds, None)  # A million dicts would slow whatever runs next.
        ours = checked(best_of(lambda: load(log)), expected)
        alone = checked(best_of(lambda: load(log, workers=1)), expected)
        peer = checked(best_of(lambda: into_mongomock(log), repeats=1), expected)
        report_speedup("load, against a loop that only builds dicts", ours, loop, at_least=1)
        report_speedup("  and with one worker", alone, loop)
        report_speedup("load, against that loop feeding mongomock", ours, peer, at_least=3)
        whole, fifth = memory(log), memory(write_log(folder / "fifth.log", HITS // 5))
        detail = f"{whole:.0f} MiB against {fifth:.0f} MiB"
        report("peak memory into a file, against a fifth of the lines", whole / fifth, detail=detail)


def load(log: Path, workers: int | None = None) -> Any:
    hits = docstore.connect().hits
    hits.load(log, workers=workers, progress=False)
    return hits


def plain_loop(log: Path) -> list[dict[str, Any]]:
    hits = []
    with open(log, encoding="utf-8") as lines:
        for line in lines:
            if match := LINE.match(line):
                ip, user, date, method, target, protocol, status, size, referrer, agent = match.groups()
                resource, _, query = target.partition("?")
                hits.append(
                    {
                        "ip": ip,
                        "user": None if user == "-" else user,
                        "date": datetime.strptime(date, "%d/%b/%Y:%H:%M:%S %z"),
                        "method": method,
                        "resource": resource,
                        "query": query or None,
                        "protocol": protocol,
                        "status": int(status),
                        "bytes": 0 if size == "-" else int(size),
                        "referrer": None if referrer == "-" else referrer,
                        "agent": agent,
                    }
                )
    return hits


def into_mongomock(log: Path) -> Any:
    hits = mongomock.MongoClient().test.hits
    hits.insert_many(plain_loop(log))
    return hits


def tally(hits: Iterable[dict[str, Any]]) -> Counter[Any]:
    return Counter((hit["resource"], hit["date"].date(), hit["status"]) for hit in hits)


def checked(timing: Timing, expected: Counter[Any]) -> Timing:
    # A mongomock cursor slices its whole result for every document, so its store is read directly.
    hits = timing.result
    if tally(hits._store.documents if isinstance(hits, mongomock.Collection) else hits.find()) != expected:
        raise SystemExit("the loaded hits differ from the loop's")
    return Timing(timing.seconds, None)


def memory(log: Path) -> float:
    store = str(log.with_suffix(".db"))
    return peak_memory(f"import docstore; docstore.connect({store!r}).hits.load({str(log)!r})")[0]
