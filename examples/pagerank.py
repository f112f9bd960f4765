"""PageRank: one step, repeated on its own output until the ranks settle."""

from typing import Any

import docstore
from docstore import emit

LINKS = {"home": ["docs", "blog"], "docs": ["home", "terms"], "blog": ["home", "docs", "terms"], "terms": []}
DAMPING = 0.85


def share_rank(this: Any) -> None:
    rank, links = this.value.rank, this.value.links
    emit(this._id, {"rank": 0.0, "links": links})
    for target in links:
        emit(target, {"rank": rank / len(links), "links": []})


def add_shares(page: str, values: list[Any]) -> Any:
    return {
        "rank": sum(it["rank"] for it in values),
        "links": [link for it in values for link in it["links"]],
    }


def damp(page: str, value: Any) -> Any:
    return value | {"rank": (1 - DAMPING) / len(LINKS) + DAMPING * (value["rank"] + dangling / len(LINKS))}


db = docstore.connect()
db.pages.insert([{"_id": page, "value": {"rank": 1 / len(LINKS), "links": to}} for page, to in LINKS.items()])

ranks = dict.fromkeys(LINKS, 1 / len(LINKS))
change = 1.0
while change > 1e-9:
    # A page with no links shares its rank with every page.
    dangling = sum(ranks[page] for page, links in LINKS.items() if not links)
    result = db.pages.mapReduce(share_rank, add_shares, finalize=damp, out="pages")
    change = sum(abs(row["value"]["rank"] - ranks[row["_id"]]) for row in result)
    ranks = {row["_id"]: row["value"]["rank"] for row in result}
print(ranks)
