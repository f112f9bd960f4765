"""What the wire adds: PyMongo against `docstore serve`, beside the same calls in process."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import pymongo

import docstore
from benchmarks.harness import HITS, best_of, heading, report_cost
from examples.hit_log import hits

SIZE = min(HITS, 100_000)
SERVE = "from docstore.server import serve; serve(port=0)"


def main() -> None:
    heading(f"Served against in process, {SIZE:,} documents")
    documents = [{"_id": number, **hit} for number, hit in enumerate(hits(SIZE))]

    def insert(collection: Any) -> int:
        collection.drop()
        return len(collection.insert_many(documents).inserted_ids)

    measures: dict[str, Callable[[Any], Any]] = {
        "insert_many": insert,
        "find, every document": lambda collection: list(collection.find()),
        "1,000 times find_one": lambda collection: [collection.find_one(n % SIZE) for n in range(1_000)],
    }
    with subprocess.Popen([sys.executable, "-c", SERVE], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            with (
                pymongo.MongoClient[Any](server.stdout.readline().strip()) as driver,
                docstore.connect() as db,
            ):
                for name, work in measures.items():
                    served, local = best_of(partial(work, driver.test.hits)), best_of(partial(work, db.hits))
                    if served.result != local.result:
                        raise SystemExit("the results differ")
                    report_cost(f"{name}, time against in process", served, local)
        finally:
            server.terminate()
