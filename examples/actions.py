"""Count the actions in a JSON Lines log, by type of page.

python examples/actions.py
docstore map-reduce examples/actions.py examples/inputs/actions.jsonl
"""

from pathlib import Path
from typing import Any

import docstore
from docstore import emit


def map(this: Any) -> None:
    emit(this.page_type, 1)


def reduce(page_type: str, counts: list[int]) -> int:
    return sum(counts)


if __name__ == "__main__":
    with docstore.connect() as db:
        db.actions.load(Path(__file__).parent / "inputs/actions.jsonl")
        print(db.actions.mapReduce(map, reduce))
