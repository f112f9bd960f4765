"""The average page count of some books. A mean of means is wrong, so values carry a sum and a count.

python examples/average_pages.py
docstore map-reduce examples/average_pages.py examples/inputs/books.tsv \
    --fields title,author,pages --output pages/
"""

from pathlib import Path
from typing import Any

import docstore
from docstore import emit, increment_counter

Total = dict[str, int]


def map(this: Any) -> None:
    if this.pages is None:
        increment_counter("books with no page count")
    else:
        increment_counter("books averaged")
        emit("average pages", {"sum": this.pages, "count": 1})


def reduce(key: str, totals: list[Total]) -> Total:
    return {name: sum(total[name] for total in totals) for name in ("sum", "count")}


def finalize(key: str, total: Total) -> float:
    return total["sum"] / total["count"]


if __name__ == "__main__":
    books = docstore.files(Path(__file__).parent / "inputs/books.tsv", fields=["title", "author", "pages"])
    result = books.mapReduce(map, reduce, finalize=finalize)
    print(result, result.counts, result.counters, sep="\n")
