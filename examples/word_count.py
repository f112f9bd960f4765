"""Counting words: many emits for each document, and then the same as a batch map in the background."""

from collections import Counter
from typing import Any

import docstore
from docstore import emit


def map(this: Any) -> None:
    for word in this.text.lower().split():
        emit(word, 1)


@docstore.batch_map
def count_batch(reviews: list[Any]) -> Counter[str]:
    docstore.increment_counter("reviews", len(reviews))
    return Counter(word for review in reviews for word in review.text.lower().split())


def reduce(word: str, counts: list[int]) -> int:
    return sum(counts)


db = docstore.connect()
db.reviews.insert([{"text": "Greatest pizza ever", "stars": 5}, {"text": "good pizza selection", "stars": 4}])

result = db.reviews.mapReduce(map, reduce)
for row in result:
    print(row)

job = db.reviews.start_map_reduce(count_batch, reduce, projection={"text": 1}, batchSize=1)
print(job.result().results == result.results, job.status()["counters"])
