"""Hits for each resource and day: a compound key, inline and into a collection."""

from typing import Any

from january import HITS

import docstore
from docstore import emit


def map(this: Any) -> None:
    key = {"resource": this.resource, "year": this.date.year, "month": this.date.month, "day": this.date.day}
    emit(key, {"count": 1})


def reduce(key: Any, values: list[Any]) -> Any:
    return {"count": sum(value["count"] for value in values)}


db = docstore.connect()
db.hits.insert(HITS)

result = db.hits.mapReduce(map, reduce)
for row in result:
    print(row)

db.hits.mapReduce(map, reduce, out="hit_stats")
print(db.hit_stats.findOne({"_id.resource": "about", "_id.day": 21}))
