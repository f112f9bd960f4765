"""A report kept up to date: the second run reads only the new hits, and reduces onto the stored rows."""

from datetime import datetime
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

last_run = datetime(2010, 1, 21, 8, 45)
db.hits.mapReduce(map, reduce, out="hit_stats", query={"date": {"$lt": last_run}})
result = db.hits.mapReduce(map, reduce, out={"reduce": "hit_stats"}, query={"date": {"$gte": last_run}})
for row in result:
    print(row)
