"""Mean consumption by postal code, for a company that is named on the command line.

python examples/consumption.py
docstore map-reduce examples/consumption.py examples/inputs/consumption.tsv \
    --fields code,consumption,power --scope '{"company": "0021"}' --no-combine \
    --output consumption.csv --no-output-header --status status.json
"""

import sys
from pathlib import Path
from statistics import mean
from typing import Any

import docstore
from docstore import emit


def map(this: Any) -> None:
    emit(f"{this.code}~{company}", this.consumption)  # noqa: F821 (the scope gives company)


def reduce(key: str, readings: list[float]) -> dict[str, float]:
    """It needs all of a key's values at once, so the job does not combine."""
    return {"mean": round(mean(readings), 2), "users": len(readings)}


if __name__ == "__main__":
    path = Path(__file__).parent / "inputs/consumption.tsv"
    meters = docstore.files(path, fields=["code", "consumption", "power"])
    result = meters.mapReduce(map, reduce, scope={"company": "0021"}, combine=False)
    result.export(sys.stdout, "csv", header=False)
