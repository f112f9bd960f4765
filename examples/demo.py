"""Daily hits on the access log that is named, or on a generated one."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from hit_log import write_log
from pymongo.errors import PyMongoError

import docstore
from docstore import emit


def map(this: Any) -> None:
    emit({"resource": this.resource, "day": this.date.date()}, {"count": 1})


def reduce(key: Any, values: list[Any]) -> Any:
    return {"count": sum(value["count"] for value in values)}


def report(log: str | Path) -> None:
    db = docstore.connect()
    start = time.perf_counter()
    loaded = db.hits.load(log)
    print(f"Loaded {loaded.inserted:,} hits in {time.perf_counter() - start:.1f} s")
    result = db.hits.mapReduce(map, reduce, out="hit_stats")
    print(f"mapReduce made {len(result):,} rows in {result.timeMillis:,} ms. The busiest:\n")
    for row in db.hit_stats.find().sort("value.count", -1).limit(10):
        print(f"{row['value']['count']:>8,}  {row['_id']['day']:%Y-%m-%d}  {row['_id']['resource']}")


with tempfile.TemporaryDirectory() as folder:
    try:
        report(sys.argv[1] if sys.argv[1:] else write_log(Path(folder, "access.log"), 200_000))
    except (OSError, PyMongoError) as error:
        sys.exit(str(error))
