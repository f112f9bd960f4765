"""Further questions about the access log."""
# ruff: noqa: E501

from benchmarks.pipeline.stages import COUNT, group, size_of, top, window

DAY = {"$dateTrunc": {"date": "$date", "unit": "day"}}
PAGE = {"$lookup": {"from": "pages", "localField": "resource", "foreignField": "_id", "as": "page"}}
TOTAL = {"$sum": "$bytes"}

QUESTIONS = [
    (
        "error rate by hour in Berlin",
        [
            group(
                {"$hour": {"date": "$date", "timezone": "Europe/Berlin"}},
                rate={"$avg": {"$cond": [{"$gte": ["$status", 400]}, 1, 0]}},
            )
        ],
        "select hour(timezone('Europe/Berlin', timezone('UTC', date))), avg((status >= 400)::int) from h group by 1",
    ),
    (
        "visitors as sets",
        [group(DAY, ips={"$addToSet": "$ip"}), size_of("ips")],
        "select date::date, count(distinct ip) from h group by 1",
    ),
    (
        "spread of sizes",
        [group("$status", spread={"$stdDevSamp": "$bytes"})],
        "select status, stddev_samp(bytes) from h group by 1",
    ),
    (
        "median size",
        [group(DAY, size={"$median": {"input": "$bytes", "method": "approximate"}})],
        "select date::date, quantile_disc(bytes, 0.5)::double from h group by 1",
    ),
    (
        "three largest of each page",
        [group("$resource", sizes={"$topN": {"n": 3, "sortBy": {"bytes": -1}, "output": "$bytes"}})],
        "select resource, max(bytes, 3) from h group by 1",
    ),
    (
        "latest hit of the busiest",
        [
            {"$sort": {"date": 1}},
            group("$ip", n=COUNT, hit={"$last": "$$ROOT"}),
            *top("n"),
            {"$project": {"date": "$hit.date"}},
        ],
        "select ip, max(date) from h group by 1 order by count(*) desc, 1 limit 10",
    ),
    (
        "busiest seconds",
        [group({"at": "$date", "ip": "$ip"}, n=COUNT), *top("n")],
        "select date, ip, count(*) from h group by all order by 3 desc, 1, 2 limit 10",
    ),
    (
        "busiest minutes",
        [group({"$dateToString": {"date": "$date", "format": "%Y-%m-%d %H:%M"}}, n=COUNT), *top("n")],
        "select strftime(date, '%Y-%m-%d %H:%M'), count(*) from h group by 1 order by 2 desc, 1 limit 10",
    ),
    (
        "size classes",
        [
            group(
                {
                    "$switch": {
                        "branches": [
                            {"case": {"$lt": ["$bytes", 1000]}, "then": "small"},
                            {"case": {"$lt": ["$bytes", 20000]}, "then": "medium"},
                        ],
                        "default": "large",
                    }
                },
                n=COUNT,
            )
        ],
        "select case when bytes < 1000 then 'small' when bytes < 20000 then 'medium' else 'large' end, count(*) from h group by 1",
    ),
    (
        "referring hosts",
        [
            {"$match": {"referrer": {"$ne": None}}},
            group({"$arrayElemAt": [{"$split": ["$referrer", "/"]}, 2]}, n=COUNT),
            *top("n"),
        ],
        "select split_part(referrer, '/', 3), count(*) from h where referrer is not null group by 1 order by 2 desc, 1 limit 10",
    ),
    (
        "joined keys",
        [
            {"$match": {"method": {"$ne": None}}},
            group({"$concat": ["$method", " ", {"$toString": "$status"}]}, n=COUNT),
        ],
        "select method || ' ' || status, count(*) from h where method is not null group by 1",
    ),
    (
        "rounded kilobytes",
        [group({"$round": [{"$divide": ["$bytes", 10000]}, 0]}, n=COUNT)],
        "select round_even(bytes / 10000, 0), count(*) from h group by 1",
    ),
    (
        "days of activity",
        [
            group("$ip", first={"$min": "$date"}, last={"$max": "$date"}),
            group({"$dateDiff": {"startDate": "$first", "endDate": "$last", "unit": "day"}}, n=COUNT),
        ],
        "select d, count(*) from (select date_diff('day', min(date), max(date)) d from h group by ip) group by 1",
    ),
    (
        "fields compared",
        [{"$match": {"$expr": {"$gt": ["$bytes", {"$multiply": ["$status", 100]}]}}}, {"$count": "n"}],
        "select count(*) from h where bytes > status * 100",
    ),
    (
        "team without unwinding",
        [PAGE, group({"$first": "$page.team"}, bytes=TOTAL)],
        "select team, sum(bytes) from h left join pages on resource = _id group by 1",
    ),
    (
        "two periods",
        [
            {"$match": {"status": 404}},
            {"$unionWith": {"coll": "hits", "pipeline": [{"$match": {"status": 500}}]}},
            group("$method", n=COUNT),
        ],
        "select method, count(*) from (from h where status = 404 union all from h where status = 500) group by 1",
    ),
    (
        "a sample's size",
        [{"$sample": {"size": 1000}}, {"$count": "n"}],
        "select count(*) from h using sample 1000",
    ),
    (
        "top page of each day",
        [
            group({"day": DAY, "page": "$resource"}, n=COUNT),
            window("$_id.day", {"n": -1}, rank={"$rank": {}}),
            {"$match": {"rank": 1}},
        ],
        "select date::date d, resource, count(*) n, rank() over (partition by d order by n desc) r from h group by 1, 2 qualify r = 1",
    ),
    (
        "running bytes",
        [
            window(
                "$ip", {"date": 1}, so_far={**TOTAL, "window": {"range": ["unbounded", 0], "unit": "second"}}
            ),
            group(None, most={"$max": "$so_far"}),
        ],
        "select null, max(s) from (select sum(bytes) over (partition by ip order by date) s from h)",
    ),
    (
        "bursts",
        [
            window("$ip", {"date": 1}, n={"$count": {}, "window": {"range": [-60, 0], "unit": "second"}}),
            group("$n", hits=COUNT),
        ],
        "select n, count(*) from (select count(*) over (partition by ip order by date range interval 60 second preceding) n from h) group by 1",
    ),
    (
        "sliding peak",
        [
            window(None, {"date": 1, "bytes": 1}, peak={"$max": "$bytes", "window": {"documents": [-99, 0]}}),
            group(None, mean={"$avg": "$peak"}),
        ],
        "select null, avg(p) from (select max(bytes) over (order by date, bytes rows 99 preceding) p from h)",
    ),
]
