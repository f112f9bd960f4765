"""Grouping emitted values by key.

MongoDB's equality is costly, so it is applied once for each token: a cheap, hashable stand-in for a key.
Keys with the same token are equal. Equal keys may have different tokens, which then share a bucket.
"""

from collections.abc import Hashable
from datetime import date, datetime, timezone
from typing import Any

from bson import Binary, CodecOptions, Int64, ObjectId
from bson.tz_util import FixedOffset

from docstore.mapreduce.groups import Groups
from docstore.mapreduce.languages.python.this import This
from docstore.mapreduce.storable import encode_key
from docstore.values.collation import Collation

_SCALARS = frozenset({type(None), bool, int, float, str, bytes, date, datetime, Binary, Int64, ObjectId})
_MOST_TOKENS = 100_000

Bucket = tuple[list[Any], bytes, bytes]
"""A key's buffered values, its sort key, and its BSON."""

TypeChecks = tuple[tuple[Any, type], ...]
"""The fields of a key that are 0 or 1, with their types. True equals 1 in Python, but not in MongoDB."""


class Grouper:
    """Keeps a bucket of emitted values for each key.

    `emit` looks its key's token up in `quick` by itself, and calls `bucket_of` only if it is not there."""

    def __init__(self, options: CodecOptions[Any], collation: Collation) -> None:
        self._options, self._collation = options, collation
        self.quick: dict[Hashable, tuple[Bucket, TypeChecks]] = {}
        self.in_use: list[Bucket] = []
        self.emitted = 0  # The number of values in the buckets.
        self._exact: dict[Hashable, Bucket] = {}
        self._by_order: dict[bytes, Bucket] = {}

    def bucket_of(self, key: Any, quick_token: Hashable) -> Bucket:
        """Find or make the key's bucket, and note it under `quick_token` unless that is None."""
        if (
            quick_token is not None
            and quick_token not in self.quick
            and (checks := _type_checks(key)) is not None
        ):
            bucket = self._encoded(key)
            self.quick[quick_token] = bucket, checks
            return bucket
        try:
            token = _exact_token(key)
        except (TypeError, RecursionError):
            return self._encoded(key)
        return self._exact.get(token) or self._exact.setdefault(token, self._encoded(key))

    def _encoded(self, key: Any) -> Bucket:
        order, body = encode_key(key, self._options, self._collation)
        return self._by_order.setdefault(order, ([], order, body))

    def held(self) -> Groups:
        """The groups emitted so far. They stay in the buckets."""
        return {order: (key, values) for values, order, key in self.in_use}

    def take(self) -> Groups:
        """Remove the groups emitted so far, and return them."""
        groups = {order: (key, values.copy()) for values, order, key in self.in_use}
        for bucket in self.in_use:
            bucket[0].clear()
        self.in_use.clear()
        self.emitted = 0
        if len(self._by_order) + len(self._exact) + len(self.quick) > _MOST_TOKENS:
            self.forget()
        return groups

    def forget(self) -> None:
        self.quick.clear()
        self._exact.clear()
        self._by_order.clear()


def _is_scalar(value: Any) -> bool:
    # In a zone with daylight saving, Python holds the two 01:30s of one night equal.
    kind = type(value)
    return kind in _SCALARS and (
        kind is not datetime or isinstance(value.tzinfo, timezone | FixedOffset | None)
    )


def _type_checks(key: Any) -> TypeChecks | None:
    """The types that `emit` must check when it finds this key's token, as in `(("n", int),)` for `{"n": 1}`.

    None if the key can have no quick token, because it is not a scalar or a flat dict or tuple."""
    if type(key) is not dict and type(key) is not tuple:
        return () if _is_scalar(key) else None
    checks = []
    for place, part in key.items() if type(key) is dict else enumerate(key):
        if type(part) is not str:
            if not _is_scalar(part):
                return None
            if part == 0 or part == 1:
                checks.append((place, type(part)))
    return tuple(checks)


def _exact_token(key: Any) -> Hashable:
    kind: Any = type(key)
    if kind is dict or kind is This:
        return dict, *key, *map(_exact_token, dict.values(key))
    if kind is list or kind is tuple:
        return list, *map(_exact_token, key)
    if kind is str or _is_scalar(key):
        return kind, key
    raise TypeError("only its BSON can tell this key from others")
