"""Put seeded random filters, projections, sorts and updates to docstore and to a real MongoDB.

    python tests/conformance/fuzz.py --port 27017 --seed 1 [--rounds 20] [--only update]

It prints each difference with the documents that show it. The server's `docstore_fuzz` database is dropped.
A request that is wrong in two ways may fail with either code, so only a different outcome fails the run.
"""

import argparse
import random
import sys
from collections import Counter
from datetime import datetime

import bson
import pymongo
from bson import Binary, DBRef, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from pymongo.errors import OperationFailure

import docstore
from docstore.values.order import sort_key

DATABASE = "docstore_fuzz"
COMMON = [0, 1, 2, 3, "a", "b", None]
AWKWARD = [
    *(-1, 1.0, 2.5, -0.0, -7, Int64(2), 2**31 - 1, Int64(2**63 - 1), 2.0**63, float("nan"), float("inf")),
    *map(Decimal128, ["1", "2.50", "NaN", "-1E+30"]),
    *(
        "",
        "A",
        "ab\n",
        "é",
        "$a",
        True,
        False,
        [],
        {},
        b"\x05",
        Binary(b"\x05", 128),
        Regex("^a"),
        Regex("a", "i"),
    ),
    *(datetime(2020, 1, 1), datetime(1960, 1, 1), ObjectId("65" * 12), Timestamp(1, 1), MinKey(), MaxKey()),
    DBRef("a", 1),
]
COMPARISONS = ["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]
BIT_TESTS = ["$bitsAllSet", "$bitsAllClear", "$bitsAnySet", "$bitsAnyClear"]
TYPES = ["number", "array", "object", "null", "string", "long", 1, 16, -1, ["bool", 19]]


class Generator(random.Random):
    """Few names and few common values, so that filters often match. Now and then an operand is invalid."""

    def pick(self, *makers):
        maker = self.choice(makers)
        return maker() if callable(maker) else maker

    def some(self, maker, least=0, most=3):
        return [maker() for _ in range(self.randint(least, most))]

    def merged(self, maker, least=1, most=2):
        return {name: value for part in self.some(maker, least, most) for name, value in part.items()}

    def spoilt(self, operand):
        return self.value() if self.random() < 0.06 else operand

    def scalar(self):
        return self.choice(COMMON if self.random() < 0.65 else AWKWARD)

    def value(self, depth=1):
        kind = self.random() if depth else 1
        if kind < 0.15 * depth:
            return self.some(lambda: self.value(depth - 1))
        return self.fields(depth - 1) if kind < 0.3 * depth else self.scalar()

    def fields(self, depth):
        return self.merged(lambda: {self.choice("aaaaabbbb0"): self.value(depth)}, 1, 3)

    def document(self, number):
        return {"_id": number, **self.fields(self.randint(1, 3))}

    def path(self, *extra):
        parts = ["a", "a", "a", "b", "b", "b", "0", "0", "1", *extra]
        rest = self.some(lambda: self.choice(parts), 0, self.choice([0, 1, 1, 2, 3]))
        if self.random() < 0.03:
            rest.insert(0, self.choice([".a", "01", "10", "$id", "$x"]))
        return ".".join([self.choice("ab"), *rest])

    def operator(self):
        name, operand = self.pick(
            *[lambda: (self.choice(COMPARISONS), self.value())] * 5,
            lambda: (self.choice(["$in", "$nin"]), self.some(self.value)),
            lambda: ("$all", self.some(self.value, 1)),
            lambda: ("$all", self.some(lambda: {"$elemMatch": self.pick(self.operator, self.clause)}, 1, 2)),
            lambda: ("$elemMatch", self.pick(self.operators, self.filter)),
            lambda: ("$not", self.pick(self.operators, Regex("a"))),
            lambda: ("$exists", self.pick(True, False)),
            lambda: ("$type", self.choice(TYPES)),
            lambda: ("$size", self.randint(0, 3)),
            lambda: ("$mod", [self.spoilt(self.choice([2, -3, 2.5])), self.spoilt(self.randint(-1, 1))]),
            lambda: ("$regex", self.choice(["^a", "b$", r"^\w", "", Regex("A", "i")])),
            lambda: (self.choice(BIT_TESTS), self.choice([0, 1, 6, [0, 2], [70], b"\x04"])),
        )
        return {name: self.spoilt(operand)}

    def operators(self):
        return self.merged(self.operator)

    def clause(self):
        if self.random() < 0.12:
            return {self.choice(["$and", "$or", "$nor"]): self.spoilt(self.some(self.filter, 1, 2))}
        return {self.path(): self.pick(self.value, self.operator, self.operators)}

    def filter(self):
        return self.merged(self.clause, 1, self.choice([1, 1, 2]))

    def loose_filter(self):
        """One that most arrays match, at some position."""
        loose = [{"$gte": 1}, {"$lte": 2}, {"$type": "string"}, {"$exists": True}, {"$in": [2, 3, "b"]}, 1]
        loose += [{"$elemMatch": {"$ne": 0}}, {"$elemMatch": {"a": {"$ne": 0}}}]
        return self.merged(lambda: {self.path(): self.choice(loose)})

    def projection(self):
        flag = self.choice([0, 1, 1])

        def field():
            return self.pick(
                *[lambda: {self.path(): self.spoilt(flag)}] * 3,
                lambda: {"_id": self.randint(0, 1)},
                lambda: {self.path() + ".$": self.spoilt(1)},
                lambda: {
                    self.path(): {"$slice": self.spoilt(self.choice([0, 1, -2, [1, 1], [-5, 2], [1, 0]]))}
                },
                lambda: {self.choice("ab"): {"$elemMatch": self.pick(self.operator, self.clause)}},
                lambda: {self.path(): self.choice(["$b", {"$literal": 1}, {"a": flag}])},
            )

        return self.merged(field)

    def sort(self):
        return self.merged(lambda: {self.path(): self.spoilt(self.choice([1, -1]))})

    def push(self):
        modifiers = [("$slice", self.randint(-2, 2)), ("$position", self.randint(-2, 2))]
        modifiers.append(("$sort", self.pick(1, -1, self.sort)))
        chosen = [("$each", self.some(self.value)), *self.sample(modifiers, self.randint(0, 2))]
        return {name: self.spoilt(operand) for name, operand in chosen}

    def change(self):
        name, operand = self.pick(
            *[lambda: (self.choice(["$set", "$set", "$setOnInsert", "$unset", "$min", "$max"]), self.value())]
            * 4,
            lambda: (self.choice(["$inc", "$mul"]), self.pick(2, 0.5, Decimal128("1.5"), self.scalar)),
            lambda: (self.choice(["$push", "$push", "$addToSet"]), self.pick(self.value, self.push)),
            lambda: ("$pull", self.pick(self.value, self.operator, self.clause)),
            lambda: self.pick(("$pullAll", self.some(self.value)), ("$pop", self.choice([1, -1]))),
            lambda: ("$rename", self.pick(self.path, "c", "c.d")),
            lambda: ("$bit", {self.choice(["and", "or", "xor"]): self.spoilt(self.choice([6, Int64(3)]))}),
        )
        path = self.pick(*[lambda: self.path("$", "$[]", "$[]", "$[e]")] * 12, "c", "_id", "$x", "9", "10")
        return {name: {path: self.spoilt(operand)}}

    def equalities(self):
        operands = [self.value, lambda: {self.choice(["$in", "$all"]): self.some(self.scalar, 1, 2)}]
        return self.merged(lambda: {self.path(): self.pick(*operands)}, 0, 3)

    def statement(self, number, upsert):
        """An update of the document with this `_id`."""
        pipeline = [self.pick({"$set": {self.path(): "$b"}}, {"$unset": self.path()}, {"$replaceWith": "$a"})]
        update = self.pick(*[lambda: self.merged(self.change)] * 10, lambda: self.fields(1), pipeline)
        filter = self.loose_filter() if ".$" in str(update) else self.pick({}, {}, self.filter)
        statement = {
            "q": {"_id": number, **(self.equalities() if upsert else filter)},
            "u": update,
            "upsert": upsert,
        }
        if "$[e]" in str(update):
            statement["arrayFilters"] = [{self.choice(["e", "e.a"]): self.pick(self.scalar, self.operator)}]
        return statement


def reply(db, command):
    try:
        return db.command(command)
    except OperationFailure as error:
        return {"error": error.code}


def is_error(answer):
    return type(answer) is dict and "error" in answer


def fill(db, documents):
    db.command({"delete": "c", "deletes": [{"q": {}, "limit": 0}]})
    if documents:
        db.command({"insert": "c", "documents": documents})


def same(left, right):
    """Types and field order count."""
    return bson.encode({"": left}) == bson.encode({"": right}) or repr(left) == repr(right)


def read(db, command):
    answer = reply(db, command)
    if "values" in answer:
        return sorted(sort_key(value).hex() for value in answer["values"])
    return answer["cursor"]["firstBatch"] if "cursor" in answer else answer


def fuzz_reads(make_command):
    def run(generate, server, ours):
        documents = [generate.document(number) for number in range(generate.choice([2, 30]))]
        for db in server, ours:
            fill(db, documents)
        for command in (make_command(generate) for _ in range(50)):
            want, got = read(server, command), read(ours, command)
            if not same(want, got):
                yield command, *smallest(command, documents, want, got)

    return run


def smallest(command, documents, want, got):
    """Leave out the rows on which both agree, and the documents behind them."""
    if type(want) is list and type(got) is list and "find" in command:
        pairs = zip([*want, None], [*got, None], strict=False)
        want, got = next(pair for pair in pairs if not same(*pair))
        numbers = [row.get("_id") for row in (want, got) if row]
        documents = [document for document in documents if document["_id"] in numbers]
    return documents[:3], want, got


def fuzz_updates(upsert):
    def run(generate, server, ours):
        documents = [] if upsert else [generate.document(number) for number in range(200)]
        statements = [generate.statement(number, upsert) for number in range(200)]
        want, got = (outcomes(db, documents, statements) for db in (server, ours))
        for number, statement in enumerate(statements):
            if not same(want.get(number), got.get(number)):
                yield statement, documents[number : number + 1], want.get(number), got.get(number)

    return run


def by_name(value):
    """MongoDB seeds an upsert with the filter's fields in no fixed order."""
    return {name: by_name(value[name]) for name in sorted(value)} if type(value) is dict else value


def outcomes(db, documents, statements):
    """For each statement, its document afterwards or its error."""
    fill(db, documents)
    errors = db.command({"update": "c", "updates": statements, "ordered": False}).get("writeErrors", [])
    # PyMongo would give a whole document with $ref and $id as a DBRef, so those are left out.
    rows = db.c.find({"_id": {"$type": "int"}, "$expr": {"$not": [{"$getField": {"$literal": "$ref"}}]}})
    found = {row["_id"]: row if documents else by_name(row) for row in rows}
    return found | {error["index"]: {"error": error["code"]} for error in errors}


KINDS = {
    "filter": fuzz_reads(lambda g: {"find": "c", "filter": g.filter()}),
    "projection": fuzz_reads(
        lambda g: {"find": "c", "filter": g.pick({}, g.loose_filter), "projection": g.projection()}
    ),
    "sort": fuzz_reads(lambda g: {"find": "c", "sort": g.sort() | {"_id": 1}}),
    "distinct": fuzz_reads(lambda g: {"distinct": "c", "key": g.path()}),
    "update": fuzz_updates(upsert=False),
    "upsert": fuzz_updates(upsert=True),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--port", type=int, required=True, help="of a MongoDB on this machine")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=20, help="each is 50 reads or 200 writes of every kind")
    parser.add_argument("--only", choices=KINDS, action="append")
    args = parser.parse_args()

    generate = Generator(args.seed)
    differences = Counter()
    with pymongo.MongoClient("127.0.0.1", args.port, directConnection=True) as client:
        for kind in (args.only or list(KINDS)) * args.rounds:
            for command, documents, want, got in KINDS[kind](generate, client[DATABASE], docstore.connect()):
                print(f"{command}\n  on       {documents}\n  MongoDB  {want}\n  docstore {got}")
                differences["of error code" if is_error(want) and is_error(got) else "of outcome"] += 1
        client.drop_database(DATABASE)
    print("differences:", dict(differences))
    return 1 if differences["of outcome"] else 0


if __name__ == "__main__":
    sys.exit(main())
