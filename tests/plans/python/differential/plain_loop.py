"""The meaning of a map, written with none of the engine, and the documents that these tests give it."""

import copy
import json
import random
from collections import deque
from dataclasses import is_dataclass
from datetime import datetime, timedelta
from types import SimpleNamespace

import bson

from docstore.mapreduce.storable import encode_key
from docstore.values.records import Record
from tests.plans.python.differential import library

WORDS = ["tea", "jam", "milk", "the", "saw", "Tea", "misc", "a", "nail", "bread"]


def documents():
    chance, start = random.Random(0), datetime(2024, 3, 9, 20)
    pick = chance.choice
    for n in range(40):
        yield {
            "_id": n,
            "date": start + timedelta(minutes=97 * n, seconds=n),
            "path": pick(["/", "/blog/12", "/blog/7/a.png", "/shop/cart", "/api/v1/users/3"]),
            "query": pick(["", "q=a+b&page=2", "utm=x&q=%C3%A9", "page=two"]),
            "status": pick([200, 200, 301, 404, 500]),
            "bytes": pick([0, 12, 512, 2048, 70_000]),
            "price": pick([0.5, 2.25, 19.0]),
            "level": pick([1.0, 2.5, float("nan")]),
            "number": pick(["1", "2.5", "nan", "x"]),
            "ip": f"10.{n % 3}.0.{n % 4}",
            "agent": pick(["Firefox/88.0", "Googlebot/2.1", "curl/7", "Chrome/101.0"]),
            "country": pick(["de", "fr", "us"]),
            "text": " ".join(chance.choices(WORDS, k=n % 6)),
            "tags": chance.choices(WORDS, k=n % 5),
            "sizes": chance.choices(range(5), k=1 + n % 3),
            "geo": {"city": pick(["Bonn", "Lyon"]), "spot": [n % 2, 3]},
            "lines": [{"sku": pick(WORDS), "count": 1 + k} for k in range(n % 3)],
            "payload": json.dumps({"n": n % 3, "list": [1, 2]}),
            **({"user": f"u{n % 3}"} if n % 4 else {}),
            **({"score": n % 5} if n % 3 else {}),
            **({"order": "a" * 24} if n % 5 else {}),
        }


class Document(dict):
    def __getattr__(self, name):
        if name not in self:
            raise MissingField(name)
        return self[name]

    __setattr__ = dict.__setitem__


class MissingField(KeyError, AttributeError):
    pass


ENCODED = b"".join(map(bson.encode, documents()))


def define(body, emit):
    """A map with this body. It has no source file."""
    names = {**vars(library), "emit": emit}
    exec("def each(this):\n" + "".join(f" {line}\n" for line in body.splitlines()), names)
    return names["each"]


def shown(value):
    """Plain data that is equal only for values of the same types, in the same order."""
    if isinstance(value, dict):
        name = "dict" if isinstance(value, Document | Record) else type(value).__name__
        return [name, *([shown(key), shown(item)] for key, item in value.items())]
    if isinstance(value, set | frozenset):
        return [type(value).__name__, *sorted(map(shown, value), key=repr)]
    if isinstance(value, list | tuple | deque):
        return [type(value).__name__, *map(shown, value)]
    if is_dataclass(value) or isinstance(value, library.Basket | SimpleNamespace):
        return [type(value).__name__, shown(vars(value))]
    return f"{type(value).__name__} {value!r}"


def reduce(key, values):
    """Shows each value, how many of the floats a set tells apart, and whether any list is shared."""
    floats = {
        it
        for value in values
        for it in (value if type(value) in (list, tuple) else [value])
        if type(it) is float
    }
    if type(values[0]) is list:
        values[0].append("changed")
    return json.dumps([len(floats), *map(shown, values)])


def plain_rows(body):
    """Each key's sort key and BSON, with what `reduce` gives. None if map fails."""
    groups = {}

    def emit(key, value):
        order, spelling = encode_key(key)
        groups.setdefault(order, (spelling, []))[1].append(copy.deepcopy(value))

    function = define(body, emit)
    try:
        for this in bson.decode_all(ENCODED, bson.CodecOptions(document_class=Document)):
            for pair in result if hasattr(result := function(this), "send") else ():
                if pair is not None:
                    emit(*pair)
    except Exception:
        return None
    return [[spelling.hex(), reduce(None, values)] for _, (spelling, values) in sorted(groups.items())]
