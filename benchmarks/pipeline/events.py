"""Questions in the manner of JSONBench, about a shop's nested events."""
# ruff: noqa: E501

from benchmarks.pipeline.stages import COUNT, group, size_of, top

TIME = {"$toDate": "$ts"}
BOUGHT = {"$match": {"type": "purchase"}}
ITEMS = "(select *, unnest(items) it from e where type = 'purchase')"
BASKET = {"$sum": {"$map": {"input": "$items", "in": {"$multiply": ["$$this.qty", "$$this.price"]}}}}

QUESTIONS = [
    (
        "devices",
        [{"$sortByCount": "$context.device.os"}],
        "select context.device.os, count(*) from e group by 1",
    ),
    (
        "users of each type",
        [group("$type", n=COUNT, u={"$addToSet": "$user.id"}), size_of("u")],
        'select type, count(*), count(distinct "user".id) from e group by 1',
    ),
    (
        "types by hour",
        [{"$match": {"user.plan": "free"}}, group({"t": "$type", "h": {"$hour": TIME}}, n=COUNT)],
        """select type, hour(ts), count(*) from e where "user".plan = 'free' group by all""",
    ),
    (
        "longest customers",
        [
            BOUGHT,
            group("$user.id", a={"$min": TIME}, b={"$max": TIME}),
            {
                "$project": {
                    "span": {"$dateDiff": {"startDate": "$a", "endDate": "$b", "unit": "millisecond"}}
                }
            },
            *top("span", 3),
        ],
        """select "user".id, date_diff('millisecond', min(ts), max(ts)) from e where type = 'purchase' group by 1 order by 2 desc, 1 limit 3""",
    ),
    (
        "optional campaigns",
        [
            group({"c": "$context.campaign.id", "p": "$user.plan"}, n=COUNT),
            {"$match": {"_id.c": {"$exists": True}}},
        ],
        'select context.campaign.id, "user".plan, count(*) from e where context.campaign is not null group by all',
    ),
    (
        "tags",
        [{"$unwind": "$tags"}, {"$sortByCount": "$tags"}],
        "select t, count(*) from (select unnest(tags) t from e) group by 1",
    ),
    (
        "with a tag",
        [{"$match": {"tags": "a"}}, group("$type", n=COUNT)],
        "select type, count(*) from e where list_contains(tags, 'a') group by 1",
    ),
    (
        "with an item",
        [{"$match": {"items.sku": "S7"}}, {"$count": "n"}],
        "select count(*) from e where list_contains([it.sku for it in items], 'S7')",
    ),
    (
        "with a large item",
        [{"$match": {"items": {"$elemMatch": {"qty": 3, "price": {"$gt": 190}}}}}, {"$count": "n"}],
        "select count(*) from e where len([it for it in items if it.qty = 3 and it.price > 190]) > 0",
    ),
    (
        "best sellers",
        [
            BOUGHT,
            {"$unwind": "$items"},
            group("$items.sku", sum={"$sum": {"$multiply": ["$items.qty", "$items.price"]}}),
            *top("sum"),
        ],
        f"select it.sku, sum(it.qty * it.price) from {ITEMS} group by 1 order by 2 desc, 1 limit 10",
    ),
    (
        "baskets",
        [BOUGHT, group("$user.plan", mean={"$avg": BASKET})],
        """select "user".plan, avg(list_sum([it.qty * it.price for it in items])) from e where type = 'purchase' group by 1""",
    ),
    (
        "units",
        [group("$type", n={"$sum": {"$sum": "$items.qty"}})],
        "select type, coalesce(sum(list_sum([it.qty for it in items])), 0) from e group by 1",
    ),
    (
        "sizes of baskets",
        [group({"$size": {"$ifNull": ["$items", []]}}, n=COUNT)],
        "select coalesce(len(items), 0), count(*) from e group by 1",
    ),
    (
        "days as text",
        [group({"$substrCP": ["$ts", 0, 10]}, n=COUNT)],
        "select ts::date::text, count(*) from e group by 1",
    ),
    (
        "a subdocument as the root",
        [{"$replaceWith": "$context"}, group("$page.path", n=COUNT), *top("n")],
        "select context.page.path, count(*) from e group by 1 order by 2 desc, 1 limit 10",
    ),
]
