"""What the maps of these tests may use: imports, tables, helpers and classes such as users write."""
# ruff: noqa: F401

import base64
import bisect
import calendar
import copy
import csv
import hashlib
import heapq
import ipaddress
import json
import math
import operator
import os.path
import re
import statistics
import string
import textwrap
import time
import unicodedata
import uuid
import zlib
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque, namedtuple
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime, timedelta, timezone
from enum import Enum, IntEnum
from fractions import Fraction
from functools import lru_cache, partial, reduce
from itertools import (
    accumulate,
    chain,
    combinations,
    count,
    cycle,
    dropwhile,
    groupby,
    islice,
    pairwise,
    permutations,
    product,
    repeat,
    takewhile,
    zip_longest,
)
from operator import attrgetter, itemgetter
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import parse_qs, parse_qsl, quote, unquote, urlencode, urlparse
from zoneinfo import ZoneInfo

from bson import ObjectId

from docstore import pure

NAN = float("nan")
NEW_YORK = ZoneInfo("America/New_York")
STOP = {"the", "a", "of", "and"}
BOTS = frozenset({"bot", "spider", "curl"})
STATIC = (".css", ".js", ".png")
RATES = {"de": 19, "fr": 20, "us": 0}
EDGES = [100, 1000, 10_000]
TOPICS = {"food": {"tea", "jam", "milk"}, "tools": {"saw", "nail"}}
RULES = [
    (f"/{name}", status, f"{name} {status}") for name in ("blog", "shop", "api") for status in (300, 400, 500)
]
DEFAULTS = {"hits": 0, "pages": []}
WORD = re.compile(r"[a-z]+")
SETTINGS = SimpleNamespace(large=2000, skipped={"misc"}, name="site")
Pair = namedtuple("Pair", "left right")


class Hit(NamedTuple):
    page: str
    size: int = 0


@dataclass
class Stats:
    hits: int = 0
    errors: int = 0
    pages: list = field(default_factory=list)

    def record(self, status):
        self.hits += 1
        self.errors += status >= 400
        return self

    @property
    def is_clean(self):
        return not self.errors


@dataclass(frozen=True)
class Point:
    x: int
    y: int = 0

    def norm(self):
        return abs(self.x) + abs(self.y)


class Basket:
    def __init__(self, items=()):
        self.items = list(items)

    def add(self, item):
        self.items.append(item)
        return len(self.items)

    def __len__(self):
        return len(self.items)

    def __repr__(self):
        return f"Basket({self.items})"


class Region(Enum):
    DE, FR, US = "de", "fr", "us"


class Level(IntEnum):
    FINE, MOVED, MISSING, BROKEN = 2, 3, 4, 5


class Classifier:
    def __init__(self, limit):
        self.limit, self.bots = limit, {"bot", "curl"}

    def size(self, number):
        return "large" if number > self.limit else "small"

    def is_bot(self, agent):
        return any(word in agent.lower() for word in self.bots)


CLASSIFIER = Classifier(500)


def record(stats, status):
    stats.hits += 1
    if status >= 400:
        stats.errors += 1


def digest(hasher, text):
    hasher.update(text.encode())
    return hasher.hexdigest()[:8]


def fresh_digest(text):
    hasher = hashlib.md5()
    hasher.update(text.encode())
    return hasher.hexdigest()[:6]


def push(container, item):
    container.append(item)
    return container


def tally(counts, item):
    counts[item] = counts.get(item, 0) + 1


def same(value):
    return value


def same_or_none(value):
    """A helper with a `try` is called by the plan, where `same` is stepped into."""
    try:
        return value
    except MemoryError:
        return None


def drain(items):
    total = 0
    while items:
        items.pop()
        total += 1
    return total


def first(items, default=None):
    for item in items:
        return item
    return default


def take(iterator):
    try:
        return next(iterator)
    except StopIteration:
        return None


def to_number(text):
    try:
        return float(text)
    except (TypeError, ValueError):
        return float("nan")


def to_id(text):
    try:
        return ObjectId(text)
    except Exception:
        return None


def words_of(text):
    return set(WORD.findall(text.lower()))


def is_bot(agent):
    for word in BOTS:  # noqa: SIM110
        if word in agent.lower():
            return True
    return False


def prefixes(path):
    parts = path.strip("/").split("/")
    for length in range(1, len(parts) + 1):
        yield "/".join(parts[:length])


def chunks(items, size):
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def histogram(items):
    counts = defaultdict(int)
    for item in items:
        counts[item] += 1
    return counts


def new_value():
    return {"hits": 0, "pages": []}


def depth(value):
    return 1 + max(map(depth, value), default=0) if isinstance(value, list) else 0


def scaled(factor):
    return lambda number: number * factor


@lru_cache
def section(path):
    return path.split("/")[1]


@pure
def parse_agent(agent):
    name = agent.partition("/")[0]
    return SimpleNamespace(
        browser=SimpleNamespace(family=name), parts=deque(agent.split("/")), is_bot="bot" in name
    )


double = scaled(2)
kilobytes = partial(round, ndigits=-3)
