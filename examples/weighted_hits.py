"""Daily hits, where a hit on the index page between 4:00 and 5:00 counts five times."""

from typing import Any

from january import HITS

import docstore
from docstore import emit


def map(this: Any) -> None:
    key = {"resource": this.resource, "year": this.date.year, "month": this.date.month, "day": this.date.day}
    if this.resource == "index" and this.date.hour == 4:
        emit(key, {"count": 5})
    else:
        emit(key, {"count": 1})


def reduce(key: Any, values: list[Any]) -> Any:
    return {"count": sum(value["count"] for value in values)}


db = docstore.connect()
db.hits.insert(HITS)

result = db.hits.mapReduce(map, reduce)
for row in result:
    print(row)
