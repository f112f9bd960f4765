"""An analyst's questions about an access log: a name, a pipeline and the same in SQL."""
# ruff: noqa: E501

DAY = {"$dateTrunc": {"date": "$date", "unit": "day"}}
COUNT = {"$sum": 1}

QUESTIONS = [
    (
        "daily_hits",
        [
            {"$group": {"_id": {"$dateToString": {"date": "$date", "format": "%Y-%m-%d"}}, "value": COUNT}},
            {"$sort": {"_id": 1}},
        ],
        "select strftime(date, '%Y-%m-%d'), count(*) from h group by 1",
    ),
    (
        "project_then_group",
        [
            {"$project": {"hour": {"$hour": "$date"}, "kb": {"$divide": ["$bytes", 1024]}}},
            {"$group": {"_id": "$hour", "value": {"$avg": "$kb"}}},
        ],
        "select hour(date), avg(bytes / 1024) from h group by 1",
    ),
    (
        "visitors_by_two_groups",
        [{"$group": {"_id": {"day": DAY, "ip": "$ip"}}}, {"$group": {"_id": "$_id.day", "value": COUNT}}],
        "select date::date, count(distinct ip) from h group by 1",
    ),
    (
        "bots_by_flag",
        [
            {
                "$addFields": {
                    "bot": {
                        "$regexMatch": {
                            "input": {"$ifNull": ["$agent", ""]},
                            "regex": "bot|spider",
                            "options": "i",
                        }
                    }
                }
            },
            {"$match": {"bot": True}},
            {"$group": {"_id": "$agent", "value": COUNT}},
        ],
        "select agent, count(*) from h where regexp_matches(agent, 'bot|spider', 'i') group by 1",
    ),
    (
        "top_broken_links",
        [{"$match": {"status": 404}}, {"$sortByCount": "$resource"}, {"$project": {"value": "$count"}}],
        "select resource, count(*) from h where status = 404 group by 1",
    ),
    (
        "size_buckets",
        [
            {
                "$bucket": {
                    "groupBy": "$bytes",
                    "boundaries": [0, 1000, 10000, 100000],
                    "default": -1,
                    "output": {"value": COUNT},
                }
            }
        ],
        "select case when bytes < 1000 then 0 when bytes < 10000 then 1000 when bytes < 100000 then 10000 else -1 end, count(*) from h group by 1",
    ),
    (
        "path_parts",
        [
            {"$project": {"part": {"$split": ["$resource", "/"]}}},
            {"$unwind": "$part"},
            {"$group": {"_id": "$part", "value": COUNT}},
        ],
        "select part, count(*) from (select unnest(string_split(resource, '/')) part from h) group by 1",
    ),
    (
        "largest_reply_by_sort",
        [{"$sort": {"bytes": -1}}, {"$group": {"_id": "$ip", "value": {"$first": "$bytes"}}}],
        "select ip, max(bytes) from h group by 1",
    ),
    (
        "bytes_by_team",
        [
            {"$lookup": {"from": "pages", "localField": "resource", "foreignField": "_id", "as": "page"}},
            {"$unwind": "$page"},
            {"$group": {"_id": "$page.team", "value": {"$sum": "$bytes"}}},
        ],
        "select team, sum(bytes) from h join pages on resource = _id group by 1",
    ),
    (
        "dashboard",
        [
            {
                "$facet": {
                    "codes": [{"$group": {"_id": "$status", "n": COUNT}}],
                    "all": [{"$group": {"_id": None, "n": COUNT}}],
                }
            },
            {"$unwind": "$codes"},
            {"$project": {"_id": "$codes._id", "value": {"$divide": ["$codes.n", {"$first": "$all.n"}]}}},
        ],
        "select status, count(*) / (select count(*) from h) from h group by 1",
    ),
    (
        "weekly_moving_average",
        [
            {"$group": {"_id": DAY, "n": COUNT}},
            {
                "$setWindowFields": {
                    "sortBy": {"_id": 1},
                    "output": {"value": {"$avg": "$n", "window": {"documents": [-6, 0]}}},
                }
            },
            {"$unset": "n"},
        ],
        "select d, avg(n) over (order by d rows 6 preceding) from (select date::date d, count(*) n from h group by 1)",
    ),
    (
        "sessions",
        [
            {
                "$setWindowFields": {
                    "partitionBy": "$ip",
                    "sortBy": {"date": 1},
                    "output": {"before": {"$shift": {"output": "$date", "by": -1}}},
                }
            },
            {
                "$match": {
                    "$expr": {
                        "$or": [
                            {"$eq": ["$before", None]},
                            {"$gt": [{"$subtract": ["$date", "$before"]}, 1800000]},
                        ]
                    }
                }
            },
            {"$group": {"_id": DAY, "value": COUNT}},
        ],
        """select date::date, count(*) from (select date, lag(date) over (partition by ip order by date) b from h)
        where b is null or date - b > interval 30 minute group by 1""",
    ),
]
