"""Seeded documents and pipelines. Most fields have one type, and some hold an awkward value now and then."""

from datetime import datetime, timedelta

from bson import Decimal128, Int64, ObjectId

from tests.columns.awkward import ODDITIES, WORDS

START = datetime(2024, 3, 9, 20)
DAYS, SECONDS = ["02-30T", "03-09 ", "12-31T"], ["05Z", "59.5", "01.25Z", "00.007", "60"]
FIELDS = {
    "k": lambda chance: chance.choice("abc"),
    "s": lambda chance: chance.choice([*WORDS, "a/b", "/x/", "Bot 1", "12", "-7", "1.5", "a\n"]),
    "iso": lambda chance: f"2024-{chance.choice(DAYS)}09:59:{chance.choice(SECONDS)}",
    "n": lambda chance: chance.randint(-3, 6),
    "big": lambda chance: chance.choice([7, -(2**31), 2**31 - 1, 10**6]),
    "long": lambda chance: Int64(chance.choice([1, 2, 2**40, 2**62])),
    "x": lambda chance: chance.choice([0.0, -0.0, 2.5, 0.125, 1.005, round(chance.uniform(-99, 99), 2)]),
    "mixed": lambda chance: chance.choice([1, 1.0, 2, 2.5, Int64(2), None]),
    "price": lambda chance: chance.choice([2, *map(Decimal128, ["1.50", "-0.001", "2E+3", "-0", "19.99"])]),
    "flag": lambda chance: chance.random() < 0.5,
    "d": lambda chance: START + timedelta(milliseconds=chance.randrange(3 * 86_400_000)),
    "e": lambda chance: START + timedelta(days=chance.randrange(-400, 400), hours=chance.randrange(3)),
    "oid": lambda chance: ObjectId(bytes([chance.randrange(100, 104)] * 12)),
    "tags": lambda chance: chance.choices("abcd", k=chance.randrange(4)),
    "ns": lambda chance: chance.choices([0, 1, 2, 2**31 - 1], k=chance.randrange(4)),
    "lines": lambda chance: [
        {"n": chance.randrange(3), "x": chance.choice([0.1, 0.7, 19.99])} for _ in range(chance.randrange(4))
    ],
    "o": lambda chance: {"n": chance.randrange(3), "k": chance.choice("ab"), "in": {"x": chance.random()}},
}
PATHS = {
    "number": ["n", "n", "big", "long", "x", "x", "mixed", "price", "o.n", "o.in.x", "maybe"],
    "text": ["k", "k", "s", "s", "o.k"],
    "date": ["d", "d", "e"],
    "array": ["tags", "ns", "lines", "lines.n", "lines.x"],
    "other": ["flag", "o", "o.in", "oid", "absent", "iso", "_id"],
}
ZONES = [{}, {}, {"timezone": "America/New_York"}, {"timezone": "+05:07"}]
UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond"]
COMPARISONS = ["$eq", "$ne", "$lt", "$lte", "$gt", "$gte"]


def documents(chance, count=40):
    awkward = chance.sample(list(FIELDS), chance.randrange(5))
    for number in range(count):
        document = {"_id": number, **{name: make(chance) for name, make in FIELDS.items()}}
        for name in awkward:
            if chance.random() < 0.08:
                document[name] = chance.choice(ODDITIES)
            elif chance.random() < 0.1:
                del document[name]
        if chance.random() < 0.5:
            document["maybe"] = chance.choice([None, 0, 3, 4.5])
        if chance.random() < 0.2:
            document = dict(reversed(document.items()))
        yield document


class Pipelines:
    """`paths` follows what the stages so far have left of the fields, by kind."""

    def __init__(self, chance):
        self.chance, self.pick = chance, chance.choice
        self.paths = {kind: list(paths) for kind, paths in PATHS.items()}

    def path(self, kind=None):
        everything = [path for paths in self.paths.values() for path in paths] or ["absent"]
        return self.pick(everything if self.chance.random() < 0.03 else self.paths.get(kind) or everything)

    def value(self, kind=None, depth=2):
        kind = kind or self.pick(["number", "number", "text", "date", "array", "other", "test"])
        if kind != "test" and (depth <= 0 or self.chance.random() < 0.4):
            return f"${self.path(kind)}"
        return self.pick([*getattr(self, kind)(depth - 1), *self.any(kind, depth - 1)[: depth > 0]])()

    def any(self, kind, depth):
        def own():
            return self.pick(
                [self.value(kind, depth), self.pick([0, 1.5, "a", None, "$$REMOVE", [Int64(1)], [1]])]
            )

        def branch():
            return {"case": self.value("test", depth), "then": own()}

        forms = [
            lambda: {"$cond": [self.value(self.pick(["test", None]), depth), own(), own()]},
            lambda: {"$ifNull": [self.value(kind, depth), own()]},
            lambda: {
                "$switch": {"branches": [branch(), branch()], **self.pick([{"default": own()}] * 5 + [{}])}
            },
            lambda: {
                "$let": {
                    "vars": {"v": own(), "w": self.value(None, depth)},
                    "in": self.pick(["$$v", "$$v.n"]),
                }
            },
        ]
        return [lambda: self.pick(forms)()]

    def number(self, depth):
        pick, value = self.pick, lambda kind="number": self.value(kind, depth)

        def operand():
            return pick([value(), pick([2, -3, 0.5, Int64(7), 1000])])

        return [
            lambda: {pick(["$add", "$subtract", "$multiply", "$divide", "$mod"]): [value(), operand()]},
            lambda: {
                pick(["$add", "$multiply", "$max", "$min", "$sum", "$avg"]): [operand(), value(), operand()]
            },
            lambda: {
                pick(
                    ["$abs", "$floor", "$ceil", "$round", "$trunc", "$toLong", "$toDouble", "$toInt"]
                ): value()
            },
            lambda: {pick(["$round", "$trunc"]): [value(), pick([1, 2, -1])]},
            lambda: {"$sqrt": {"$abs": value()}},
            lambda: {pick(["$strLenCP", "$strLenBytes"]): value("text")},
            lambda: {pick(["$indexOfCP", "$indexOfBytes"]): [value("text"), pick(["a", "/"])]},
            lambda: {
                "$convert": {"input": value("text"), "to": pick(["int", "long", "double"]), "onError": -1}
            },
            lambda: {pick(["$size", "$sum", "$avg", "$min", "$max", "$first", "$last"]): value("array")},
            lambda: {
                pick(["$hour", "$minute", "$dayOfWeek", "$isoWeekYear", "$millisecond"]): self.dated(depth)
            },
            lambda: {"$subtract": [value("date"), value("date")]},
            lambda: {pick(["$toLong", "$toDouble", "$month"]): value("date")},
            lambda: {"$dateDiff": {"startDate": value("date"), "endDate": value("date"), **self.unit()}},
            lambda: {
                "$reduce": {
                    "input": value("array"),
                    "initialValue": value(),
                    "in": {"$max": ["$$value", "$$this"]},
                }
            },
        ]

    def dated(self, depth):
        return {"date": self.value("date", depth), **self.pick(ZONES)}

    def unit(self):
        return {"unit": self.pick(UNITS), **self.pick(ZONES)}

    def text(self, depth):
        pick, value = self.pick, lambda kind="text": self.value(kind, depth)
        formats = ["%Y-%m-%d", "%H %j", "%d %H:%M", "%S.%L%%", "%z", "x"]
        return [
            lambda: {"$concat": [value(), "-", value()]},
            lambda: {pick(["$toUpper", "$toLower"]): value()},
            lambda: {pick(["$substrCP", "$substrBytes"]): [value(), pick([0, 1]), pick([1, 2, 20])]},
            lambda: {pick(["$toString", "$type"]): value(None)},
            lambda: {
                pick(["$replaceOne", "$replaceAll"]): {
                    "input": value(),
                    "find": pick("a/"),
                    "replacement": "ß",
                }
            },
            lambda: {
                "$dateToString": {**self.dated(depth), **pick([{}, *({"format": it} for it in formats)])}
            },
            lambda: {"$arrayElemAt": [{"$split": [value(), "/"]}, pick([0, 1, -1])]},
        ]

    def date(self, depth):
        pick, value = self.pick, lambda kind="date": self.value(kind, depth)
        return [
            lambda: {"$dateTrunc": {"date": value(), **self.unit(), "binSize": pick([1, 1, 5])}},
            lambda: {pick(["$add", "$subtract"]): [value(), pick([1000, value("number")])]},
            lambda: {
                pick(["$dateAdd", "$dateSubtract"]): {
                    "startDate": value(),
                    **self.unit(),
                    "amount": pick([2, "$n"]),
                }
            },
            lambda: {
                "$convert": {"input": pick(["$iso", "$oid", "$long", "$x"]), "to": "date", "onError": None}
            },
        ]

    def array(self, depth):
        pick, value = self.pick, lambda kind="array": self.value(kind, depth)
        body = pick(
            ["$$this", "$$this.n", {"$multiply": ["$$this.n", "$$this.x"]}, {"v": "$$this", "k": "$k"}]
        )
        return [
            lambda: {"$split": [value("text"), pick(["/", " "])]},
            lambda: [value(None), value(None)],
            lambda: {pick(["$setUnion", "$concatArrays", "$setDifference"]): [value(), value()]},
            lambda: {"$objectToArray": value("other")},
            lambda: {"$slice": [value(), pick([1, -2, 0])]},
            lambda: {"$map": {"input": value(), "in": body}},
            lambda: {
                "$map": {
                    "input": value(),
                    "in": {"$map": {"input": value(), "as": "it", "in": ["$$it", body]}},
                }
            },
            lambda: {"$filter": {"input": value(), "cond": {"$gt": [body, pick([0, "a", value("number")])]}}},
        ]

    def other(self, depth):
        return [
            lambda: {"a": self.value(None, depth), "b": self.value(None, depth)},
            lambda: self.pick(["$$ROOT", "$$ROOT.o.n", {"$getField": "k"}, {"$literal": {"n": 1}}]),
            lambda: {
                "$regexFind": {
                    "input": self.value("text", depth),
                    "regex": self.pick(["(a|b)(/)?.*$", "[0-9]+"]),
                }
            },
            lambda: {
                "$mergeObjects": [
                    {"z": self.value(None, depth)},
                    self.pick(["$$ROOT", "$o", {"z": 1}, "$absent"]),
                ]
            },
        ]

    def test(self, depth):
        pick, value = self.pick, lambda kind=None: self.value(kind, depth)
        kind = pick(["number", "text", "date", None])
        forms = [
            lambda: {pick(COMPARISONS): [value(kind), pick([value(kind), value(kind), 1, "b", None, START])]},
            lambda: {"$in": [pick([value(kind), "a", 1]), pick([["a", 1, 2.5, None], value("array")])]},
            lambda: {
                "$regexMatch": {
                    "input": value("text"),
                    "regex": pick(["^a$", "bot|/", "[a-z]. ?c"]),
                    "options": pick(["", "i"]),
                }
            },
            lambda: {pick(["$not", "$isArray", "$isNumber", "$toBool"]): [value(kind)]},
        ]
        return forms + [lambda: {pick(["$and", "$or"]): [value("test"), value()]}] * (depth > 0)

    def filter(self):
        pick, path = self.pick, self.path
        return pick(
            [
                lambda: {path("number"): {pick(COMPARISONS): pick([0, 1, 2.5])}},
                lambda: {
                    path("text"): pick(
                        [{"$in": ["a", "b"]}, {"$ne": "a"}, {"$regex": "^[ab]", "$options": "i"}]
                    )
                },
                lambda: {path(): pick([None, {"$exists": True}, {"$not": {"$type": "int"}}])},
                lambda: {path("array"): pick(["a", 1, {"$size": 1}, {"$ne": []}])},
                lambda: {
                    path("array"): pick([{"$type": "int"}, {"$exists": False}, None, {"$all": ["a", "b"]}])
                },
                lambda: {
                    path("array"): {"$elemMatch": pick([{"$gt": 0, "$ne": 2}, {"n": 1, "x": {"$lt": 1}}])}
                },
                lambda: {"$expr": self.value("test")},
                lambda: {pick(["$or", "$nor", "$and"]): [self.filter(), self.filter()]},
            ]
        )()

    def order(self, most=2):
        kinds = ["number", "number", "text", "date", None]
        return {self.path(self.pick(kinds)): self.pick([1, -1]) for _ in range(self.chance.randint(1, most))}

    def computed(self, names):
        """Some new fields, and their kinds."""
        kinds = {
            name: self.pick(list(PATHS)) for name in self.chance.sample(names, self.chance.randint(1, 2))
        }
        return {name: self.value(kind) for name, kind in kinds.items()}, kinds

    def learn(self, kinds, only=False):
        for kind, paths in self.paths.items():
            kept = [] if only else [path for path in paths if path not in kinds]
            self.paths[kind] = kept + [path for path, own in kinds.items() if own == kind] * 3

    def accumulator(self):
        pick, kind = self.pick, self.pick(list(PATHS))
        value, number, count = self.value(kind, 1), self.value("number", 1), pick([1, 2, 3])
        ranked = {"output": value, "sortBy": self.order()}
        return pick(
            [
                ({pick(["$sum", "$avg", "$sum", "$stdDevPop", "$stdDevSamp"]): number}, "number"),
                ({pick(["$sum", "$avg"]): pick(["$price", {"$toDecimal": number}])}, "number"),
                (pick([{"$count": {}}, {"$sum": pick([1, 0.1, Int64(2), 2**30, "x"])}]), "number"),
                ({"$median": {"input": number, "method": "approximate"}}, "number"),
                ({"$percentile": {"input": number, "p": [0, 0.3, 1], "method": "approximate"}}, "array"),
                *[({pick(["$min", "$max", "$first", "$last"]): self.single(value)}, kind)] * 2,
                ({pick(["$push", "$addToSet"]): self.single(value)}, "array"),
                ({pick(["$top", "$bottom"]): ranked}, kind),
                ({pick(["$topN", "$bottomN"]): {**ranked, "n": count}}, "array"),
                ({pick(["$firstN", "$lastN", "$minN", "$maxN"]): {"input": value, "n": count}}, "array"),
            ]
        )

    def single(self, value):
        return {"$concatArrays": [value]} if isinstance(value, list) else value

    def outputs(self):
        made = {f"g{number}": self.accumulator() for number in range(self.chance.randrange(4))}
        kinds = {name: kind for name, (_, kind) in made.items()} | {"_id": "other", "_id.a": "text"}
        # A deviation may differ in its last digits, so no later stage may depend on it.
        self.is_finished = "$stdDev" in str(made)
        self.learn(kinds, only=True)
        return {name: spec for name, (spec, _) in made.items()}

    def group(self):
        key = self.pick(
            [
                None,
                self.value(None, 1),
                self.value("text", 0),
                {"a": self.value("text", 0), "b": self.value()},
            ]
        )
        return [{"$group": {"_id": key, **self.outputs()}}]

    def bucket(self):
        spec = {"groupBy": f"${self.path('number')}", "boundaries": [0, 1.5, Int64(5)]}
        return [
            {
                "$bucket": {
                    **spec,
                    **self.pick([{"default": "z"}, {"default": -1}, {}]),
                    "output": self.outputs(),
                }
            }
        ]

    def count(self):
        stage = self.pick([{"$count": "count"}, {"$sortByCount": f"${self.path()}"}])
        self.learn({"count": "number", "_id": "other"}, only=True)
        return [stage]

    def set(self):
        fields, kinds = self.computed(["p", "q", "n", "k", "o.n", "o.in.y", "new.a", "lines.y"])
        self.learn(kinds)
        return [{"$set": fields}]

    def project(self):
        kept = {self.path(kind): kind for kind in self.chance.sample(list(PATHS), 3)}
        if self.chance.random() < 0.3:
            return [{"$unset": list(kept)}]
        fields, kinds = self.pick([self.computed(["p", "q", "new.a", "o.y"]), ({}, {})])
        self.learn(kept | kinds, only=True)
        return [{"$project": {**dict.fromkeys(kept, 1), **fields, **self.pick([{}, {"_id": 0}])}}]

    def replace(self):
        root = self.pick(
            [f"${self.path('other')}", "$o", {"n": self.value("number"), "k": self.value("text")}]
        )
        self.learn({"n": "number", "k": "text"}, only=True)
        return [{"$replaceWith": root}]

    def unwind(self):
        path = self.path(self.pick(["array", "array", None]))
        options = self.pick([{}, {}, {"preserveNullAndEmptyArrays": True}]) | self.pick(
            [{}, {"includeArrayIndex": "i"}]
        )
        self.learn({path: "other", f"{path}.n": "number"})
        return [{"$unwind": {"path": f"${path}", **options}}]

    def lookup(self):
        local, foreign = self.pick(
            [
                ("k", "k"),
                ("n", "mixed"),
                ("tags", "k"),
                ("k", "tags"),
                ("lines.n", "ns"),
                (self.path(), "maybe"),
            ]
        )
        inner = self.pick(
            [[], [], [{"$match": {"flag": True}}, {"$project": {"n": 1, "v": {"$type": "$x"}}}]]
        )
        tie = {"$match": {"$expr": {"$eq": [f"${foreign}", "$$v"]}}}
        join = self.pick(
            [
                {"localField": local, "foreignField": foreign, **({"pipeline": inner} if inner else {})},
                {"let": {"v": f"${local}"}, "pipeline": [tie, *inner]},
            ]
        )
        after = self.pick(
            [[], [{"$unwind": {"path": "$j", "preserveNullAndEmptyArrays": self.pick([True, False])}}]]
        )
        self.learn(
            {"j": "other", "j.n": "number", "j.lines.n": "array"} if after else {"j": "array", "j.n": "array"}
        )
        return [{"$lookup": {"from": "other", "as": "j", **join}}, *after]

    def union(self):
        return [
            {
                "$unionWith": {
                    "coll": "other",
                    "pipeline": Pipelines(self.chance).pipeline(self.pick([0, 1]), True),
                }
            }
        ]

    def facet(self):
        branches = {name: Pipelines(self.chance) for name in "ab"}
        for branch in branches.values():
            branch.paths = {kind: list(paths) for kind, paths in self.paths.items()}
        self.is_finished = True
        return [{"$facet": {name: branch.pipeline(2, True) for name, branch in branches.items()}}]

    def window(self):
        pick, order = self.pick, self.order(1)
        frames = [["unbounded", "current"], [-2, 0], [1, 3], [-1, "unbounded"], ["unbounded", -1]]
        frame = pick([{}, {"window": {"documents": pick(frames)}}, {"window": {"documents": pick(frames)}}])
        if self.chance.random() < 0.3:
            unit = pick([{}, {"unit": pick(["hour", "month"])}])
            order, frame = (
                {self.path("date" if unit else "number"): 1},
                {"window": {"range": pick(frames), **unit}},
            )
        output = pick(
            [
                {pick(["$rank", "$denseRank", "$documentNumber"]): {}},
                {
                    "$shift": {
                        "output": self.value(None, 1),
                        "by": pick([-1, 0, 2]),
                        **pick([{}, {"default": 0}]),
                    }
                },
                *[{pick(["$sum", "$avg"]): self.value("number", 1), **frame}] * 2,
                *[{pick(["$min", "$max", "$first", "$last"]): self.value(None, 0), **frame}] * 2,
                pick([{"$count": {}, **frame}, {"$locf": self.value(None, 0)}]),
            ]
        )
        partition = pick([{}, {"partitionBy": self.value("text", 0)}, {"partitionBy": self.value(None, 1)}])
        self.learn({"w": "other"})
        return [{"$setWindowFields": {**partition, "sortBy": order, "output": {"w": output}}}]

    def choose(self):
        sort, cut = {"$sort": self.order()}, self.pick([{"$limit": 3}, {"$limit": 20}, {"$skip": 18}])
        return self.pick([[{"$match": self.filter()}]] * 3 + [[sort], [sort], [sort, cut], [cut]])

    def pipeline(self, length, is_inner=False):
        kinds = [
            *[self.choose] * 5,
            *[self.group] * 4,
            *[self.set, self.project, self.unwind, self.window] * 2,
        ]
        kinds += [self.bucket, self.count, self.replace, self.lookup] + [self.union, self.facet] * (
            not is_inner
        )
        stages, self.is_finished = [], False
        for _ in range(length):
            stages += [] if self.is_finished else self.pick(kinds)()
        return [] if is_inner and self.is_finished else stages
