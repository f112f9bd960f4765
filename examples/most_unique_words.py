"""The review with the most words that no other review uses, in three chained steps."""

from typing import Any

import docstore
from docstore import emit

REVIEWS = [
    {"_id": "plain", "text": "good pizza and good service"},
    {"_id": "florid", "text": "sublime pizza with blistered crust and fragrant basil"},
    {"_id": "terse", "text": "slow service with cold pizza"},
]


def words_to_reviews(this: Any) -> None:
    for word in this.text.split():
        emit(word, {this._id})


def owners(this: Any) -> None:
    if len(this.value) == 1:
        emit(this.value[0], 1)


def under_one_key(this: Any) -> None:
    emit("most unique", {"review": this._id, "words": this.value})


db = docstore.connect()
db.reviews.insert(REVIEWS)

result = (
    db.reviews.mapReduce(
        words_to_reviews, lambda word, sets: set().union(*sets), finalize=lambda word, ids: sorted(ids)
    )
    .mapReduce(owners, lambda review, counts: sum(counts))
    .mapReduce(under_one_key, lambda key, reviews: max(reviews, key=lambda review: review["words"]))
)
print(result[0]["value"])
