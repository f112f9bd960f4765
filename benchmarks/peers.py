"""Daily hits as users of Dask and mrjob write it. Run as a script, this file is the mrjob job."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from operator import add
from pathlib import Path
from typing import Any

from mrjob.job import MRJob

LINE = re.compile(r'(\S+) \S+ (\S+) \[([^]]+)\] "(\S+) ([^ ?]+)(?:\?(\S*))? (\S+)" (\d+) (\S+)')


def day_of_hit(hit: dict[str, Any]) -> tuple[Any, ...]:
    return hit["resource"], hit["date"].year, hit["date"].month, hit["date"].day


def day_of_line(line: str) -> tuple[Any, ...]:
    match = LINE.match(line)
    date = datetime.strptime(match[3], "%d/%b/%Y:%H:%M:%S %z").astimezone(timezone.utc)
    return match[5], date.year, date.month, date.day


def day_of_json(line: str) -> tuple[Any, ...]:
    hit = json.loads(line)
    return day_of_hit(hit | {"date": datetime.fromisoformat(hit["date"])})


def as_rows(counts: Iterable[tuple[Any, int]]) -> list[dict[str, Any]]:
    names = ("resource", "year", "month", "day")
    return [{"_id": dict(zip(names, key, strict=True)), "value": {"count": count}} for key, count in counts]


def with_foldby(bag: Any, key: Any, **options: Any) -> list[dict[str, Any]]:
    return as_rows(bag.foldby(key, lambda count, _: count + 1, 0, add, 0).compute(**options))


def with_mrjob(path: Path) -> list[dict[str, Any]]:
    command = [sys.executable, __file__, "--runner=local", "--num-cores=2", "--no-conf", "--quiet", path]
    lines = subprocess.check_output(command, text=True).splitlines()
    return as_rows(tuple(map(json.loads, line.split("\t"))) for line in lines)


class DailyHits(MRJob):
    def mapper(self, _: None, line: str) -> Iterator[tuple[Any, int]]:
        yield (day_of_json if line.startswith("{") else day_of_line)(line), 1

    def reducer(self, key: Any, counts: Iterable[int]) -> Iterator[tuple[Any, int]]:
        yield key, sum(counts)

    def combiner(self, key: Any, counts: Iterable[int]) -> Iterator[tuple[Any, int]]:
        yield key, sum(counts)


if __name__ == "__main__":
    DailyHits.run()
