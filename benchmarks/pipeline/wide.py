"""Questions in the manner of ClickBench, about invented page views with many fields."""
# ruff: noqa: E501

from datetime import datetime

from benchmarks.pipeline.stages import COUNT, group, size_of, top

# `r(k)` is a number from 0 to 1, and `skewed(k, n)` one below `n` that favours the lowest.
TABLE = """
create macro r(i, k) as (hash(i * 131 + k, k) % 1000003) / 1000003;
create macro skewed(i, k, n) as floor(n * r(i, k) ** 4)::int;
create table w as select
    (hash(i, 0) >> 1)::bigint WatchID, (hash(skewed(i, 1, {0} // 5), 1) >> 1)::bigint UserID, skewed(i, 2, 50) CounterID,
    (hash(skewed(i, 1, {0} // 5), 2) % 2000000000)::int ClientIP, skewed(i, 3, 2000) RegionID,
    timestamp '2013-07-01' + to_seconds(i * 2592000 // {0}) EventTime, EventTime::date::timestamp EventDate,
    if(r(i, 4) < 0.02, 1 + skewed(i, 5, 18), 0) AdvEngineID, 800 + 8 * skewed(i, 6, 200) ResolutionWidth,
    if(r(i, 7) < 0.13, 'phrase ' || skewed(i, 8, {0} // 10), '') SearchPhrase, skewed(i, 9, 20) SearchEngineID,
    if(r(i, 10) < 0.06, 'model ' || skewed(i, 11, 150), '') MobilePhoneModel, (r(i, 12) < 0.1)::int IsRefresh,
    'http://' || if(r(i, 13) < 0.001, 'google', 'site' || skewed(i, 14, 8)) || '.example/page/' || skewed(i, 15, {0} // 12) URL,
    if(r(i, 16) < 0.8, 'http://www.ref' || skewed(i, 17, 10) || '.example/?q=' || skewed(i, 18, {0} // 12), '') Referer,
    'Title of page ' || skewed(i, 15, {0} // 12) Title, {1}
from range({0}) t(i)"""
FILLERS = ", ".join(f"skewed(i, {20 + number}, 100) Extra{number}" for number in range(24))

SEARCHED = {"$match": {"SearchPhrase": {"$ne": ""}}}
ONE_SITE = {
    "CounterID": 0,
    "EventDate": {"$gte": datetime(2013, 7, 10), "$lte": datetime(2013, 7, 20)},
    "IsRefresh": 0,
}
ONE_SITE_SQL = "CounterID = 0 and EventDate between '2013-07-10' and '2013-07-20' and IsRefresh = 0"
WIDTH = {"$avg": "$ResolutionWidth"}
HOST = {"$regexFind": {"input": "$Referer", "regex": r"^https?://(?:www\.)?([^/]+)/.*$"}}

QUESTIONS = [
    ("count", [{"$count": "n"}], "select count(*) from w"),
    (
        "count of some",
        [{"$match": {"AdvEngineID": {"$ne": 0}}}, {"$count": "n"}],
        "select count(*) from w where AdvEngineID <> 0",
    ),
    (
        "sum, count and mean",
        [group(None, a={"$sum": "$AdvEngineID"}, n=COUNT, w=WIDTH)],
        "select null, sum(AdvEngineID), count(*), avg(ResolutionWidth) from w",
    ),
    ("mean of longs", [group(None, mean={"$avg": "$UserID"})], "select null, avg(UserID) from w"),
    ("distinct users", [group("$UserID"), {"$count": "n"}], "select count(distinct UserID) from w"),
    (
        "distinct phrases",
        [group("$SearchPhrase"), {"$count": "n"}],
        "select count(distinct SearchPhrase) from w",
    ),
    (
        "first and last day",
        [group(None, a={"$min": "$EventDate"}, b={"$max": "$EventDate"})],
        "select null, min(EventDate), max(EventDate) from w",
    ),
    (
        "users by region",
        [group({"r": "$RegionID", "u": "$UserID"}), group("$_id.r", n=COUNT), *top("n")],
        "select RegionID, count(distinct UserID) from w group by 1 order by 2 desc, 1 limit 10",
    ),
    (
        "regions in full",
        [
            group("$RegionID", a={"$sum": "$AdvEngineID"}, n=COUNT, w=WIDTH, u={"$addToSet": "$UserID"}),
            size_of("u"),
            *top("n"),
        ],
        "select RegionID, sum(AdvEngineID), count(*), avg(ResolutionWidth), count(distinct UserID) from w group by 1 order by 3 desc, 1 limit 10",
    ),
    (
        "phrases",
        [SEARCHED, group({"e": "$SearchEngineID", "p": "$SearchPhrase"}, n=COUNT), *top("n")],
        "select SearchEngineID, SearchPhrase, count(*) from w where SearchPhrase <> '' group by all order by 3 desc, 1, 2 limit 10",
    ),
    (
        "users",
        [group("$UserID", n=COUNT), *top("n")],
        "select UserID, count(*) from w group by 1 order by 2 desc, 1 limit 10",
    ),
    (
        "users, minutes and phrases",
        [group({"u": "$UserID", "m": {"$minute": "$EventTime"}, "p": "$SearchPhrase"}, n=COUNT), *top("n")],
        "select UserID, minute(EventTime), SearchPhrase, count(*) from w group by all order by 4 desc, 1, 2, 3 limit 10",
    ),
    (
        "URLs that match",
        [{"$match": {"URL": {"$regex": "google"}}}, {"$count": "n"}],
        "select count(*) from w where URL like '%google%'",
    ),
    (
        "least URL and title",
        [
            {
                "$match": {
                    "Title": {"$regex": "page 1"},
                    "URL": {"$not": {"$regex": r"\.google\."}},
                    "SearchPhrase": {"$ne": ""},
                }
            },
            group("$SearchPhrase", u={"$min": "$URL"}, t={"$min": "$Title"}, n=COUNT),
            *top("n"),
        ],
        "select SearchPhrase, min(URL), min(Title), count(*) from w where Title like '%page 1%' and URL not like '%.google.%' and SearchPhrase <> '' group by 1 order by 4 desc, 1 limit 10",
    ),
    (
        "earliest phrases",
        [
            SEARCHED,
            {"$sort": {"EventTime": 1, "SearchPhrase": 1}},
            {"$limit": 10},
            {"$project": {"_id": 0, "SearchPhrase": 1}},
        ],
        "select SearchPhrase from w where SearchPhrase <> '' order by EventTime, SearchPhrase limit 10",
    ),
    (
        "lengths of URLs",
        [
            group("$CounterID", l={"$avg": {"$strLenBytes": "$URL"}}, n=COUNT),
            {"$match": {"n": {"$gt": 1000}}},
            *top("l", 25),
        ],
        "select CounterID, avg(strlen(URL)), count(*) n from w group by 1 having n > 1000 order by 2 desc, 1 limit 25",
    ),
    (
        "hosts of referrers",
        [
            {"$match": {"Referer": {"$ne": ""}}},
            {"$project": {"Referer": 1, "found": HOST}},
            group(
                {"$first": "$found.captures"},
                l={"$avg": {"$strLenBytes": "$Referer"}},
                r={"$min": "$Referer"},
            ),
            *top("l", 25),
        ],
        r"select regexp_replace(Referer, '^https?://(?:www\.)?([^/]+)/.*$', '\1'), avg(strlen(Referer)), min(Referer) from w where Referer <> '' group by 1 order by 2 desc, 1 limit 25",
    ),
    (
        "ninety sums",
        [group(None, **{f"s{n}": {"$sum": {"$add": ["$ResolutionWidth", n]}} for n in range(90)})],
        f"select null, {', '.join(f'sum(ResolutionWidth + {n})' for n in range(90))} from w",
    ),
    (
        "a group for each row",
        [group({"w": "$WatchID", "c": "$ClientIP"}, n=COUNT, r={"$sum": "$IsRefresh"}, w=WIDTH), *top("n")],
        "select WatchID, ClientIP, count(*), sum(IsRefresh), avg(ResolutionWidth) from w group by all order by 3 desc, 1, 2 limit 10",
    ),
    (
        "URLs",
        [group("$URL", n=COUNT), *top("n")],
        "select URL, count(*) from w group by 1 order by 2 desc, 1 limit 10",
    ),
    (
        "computed keys",
        [group({f"k{n}": {"$subtract": ["$ClientIP", n]} for n in range(4)}, n=COUNT), *top("n")],
        "select ClientIP, ClientIP - 1, ClientIP - 2, ClientIP - 3, count(*) from w group by all order by 5 desc, 1 limit 10",
    ),
    (
        "sources of one site",
        [
            {"$match": ONE_SITE},
            group(
                {
                    "s": {
                        "$cond": [
                            {"$and": [{"$eq": ["$SearchEngineID", 0]}, {"$eq": ["$AdvEngineID", 0]}]},
                            "$Referer",
                            "",
                        ]
                    },
                    "d": "$URL",
                },
                n=COUNT,
            ),
            *top("n", skip=1000),
        ],
        f"select if(SearchEngineID = 0 and AdvEngineID = 0, Referer, ''), URL, count(*) from w where {ONE_SITE_SQL} group by all order by 3 desc, 1, 2 limit 10 offset 1000",
    ),
    (
        "minutes of one site",
        [
            {"$match": ONE_SITE},
            group({"$dateTrunc": {"date": "$EventTime", "unit": "minute"}}, n=COUNT),
            {"$sort": {"_id": 1}},
            {"$skip": 1000},
            {"$limit": 10},
        ],
        f"select date_trunc('minute', EventTime), count(*) from w where {ONE_SITE_SQL} group by 1 order by 1 limit 10 offset 1000",
    ),
]
