"""MongoDB's equality is costly, so it is applied once for each token: a cheap stand-in for a key.

Keys with the same token are equal. Equal keys, such as 1 and 1.0, may have different tokens.
"""

import marshal
from collections.abc import Callable, Hashable
from datetime import date, datetime, timezone
from typing import Any

from bson import Binary, Int64, ObjectId
from bson.tz_util import FixedOffset

from docstore.mapreduce.python.this import This
from docstore.mapreduce.storable import encode_key

MARSHAL_VERSION = 2  # Later ones write a value differently when something else refers to it.

_PLAIN = frozenset({type(None), bool, int, float, str})
_CONTAINERS = frozenset({dict, list, tuple, This})
# Marshal's bytes tell these apart, but not bytes from a Binary or a NumPy scalar.
_MARSHALLED = _PLAIN | {dict, list, tuple}
_HASHED = _PLAIN | {bytes, date, datetime, Binary, Int64, ObjectId}
_TYPED = _HASHED | _CONTAINERS
_MOST_KNOWN = 100_000


class KnownKeys:
    def __init__(self) -> None:
        self.token: Callable[[Any, int], Hashable] = marshal.dumps
        self.encoded: dict[Hashable, tuple[bytes, bytes]] = {}

    def learn(self, key: Any) -> tuple[Hashable | None, tuple[bytes, bytes]]:
        """The key's token, if it can have one, then its sort key and BSON."""
        encoded = encode_key(key)
        types = _types_in(key)
        if not types <= _TYPED:
            return None, encoded
        if not types <= _MARSHALLED:
            self.token = _typed_token
        token = key if type(key) is str else self.token(key, MARSHAL_VERSION)
        if len(self.encoded) >= _MOST_KNOWN:
            self.encoded.clear()
        self.encoded[token] = encoded
        return token, encoded


def _types_in(key: Any) -> set[type]:
    kind = type(key)
    if kind is datetime:
        # In a zone with daylight saving, Python holds the two 01:30s of one night equal.
        return {kind if isinstance(key.tzinfo, timezone | FixedOffset | None) else type(key.tzinfo)}
    if kind not in _CONTAINERS:
        return {kind}
    parts = dict.values(key) if isinstance(key, dict) else key
    return {kind}.union(*[_types_in(part) for part in parts if type(part) not in _PLAIN])


def _typed_token(key: Any, version: int = 0) -> Hashable:
    kind: Any = type(key)
    if kind is dict or kind is This:
        names, parts = tuple(key), tuple(dict.values(key))
    elif kind is tuple or kind is list:
        names, parts = None, tuple(key)
    else:
        return kind, key
    types = tuple(map(type, parts))
    return names, types, parts if _HASHED.issuperset(types) else tuple(map(_typed_token, parts))
