"""Partial results as MessagePack, with their exact Python types. It holds only data, unlike a pickle."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from fractions import Fraction
from itertools import chain
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import bson
import msgpack
from bson.tz_util import FixedOffset

from docstore.values import codec
from docstore.values.records import Record


class Unstorable(Exception):
    """A value cannot be stored as data. The message is a phrase that names its type."""


_FACTORIES: list[Any] = [None, int, float, list, set, dict, Counter]

Form = tuple[type, Callable[[Any], Any], Callable[[Any], Any]]
"""A type, how to turn a value of it into plainer data, and how to turn that back."""


def _as_bson(kind: type) -> Form:
    return kind, lambda it: codec.encode({"": it}), lambda data: codec.decode(data)[""]


def _clock(it: datetime | time) -> list[Any]:
    return [it.hour, it.minute, it.second, it.microsecond, it.tzinfo, it.fold]


def _initial_arguments(it: Any) -> list[Any]:
    return list(it.__getinitargs__())


class _NumPyNumber:
    """Stands for NumPy's many types of number, so that NumPy is imported only if one was stored."""


def _numpy_number(stored: list[Any]) -> Any:
    import numpy

    dtype, data = stored
    return numpy.frombuffer(data, dtype)[0]


# A type's place in this list is its tag in the store, so new ones go at the end.
_FORMS: list[Form] = [
    (tuple, list, tuple),
    (set, list, set),
    (frozenset, list, frozenset),
    (Counter, dict, Counter),
    (OrderedDict, dict, OrderedDict),
    (Record, dict, Record),
    (
        defaultdict,
        lambda it: [_FACTORIES.index(it.default_factory), dict(it)],
        lambda it: defaultdict(_FACTORIES[it[0]], it[1]),
    ),
    (deque, lambda it: [list(it), it.maxlen], lambda it: deque(*it)),
    (int, hex, lambda it: int(it, 16)),  # MessagePack has its own form for integers of up to 64 bits.
    (bson.Int64, int, bson.Int64),
    (Fraction, lambda it: [it.numerator, it.denominator], lambda it: Fraction(*it)),
    (date, date.toordinal, date.fromordinal),
    (
        datetime,
        lambda it: [it.year, it.month, it.day, *_clock(it)],
        lambda it: datetime(*it[:-1], fold=it[-1]),
    ),
    (time, _clock, lambda it: time(*it[:-1], fold=it[-1])),
    (timedelta, lambda it: [it.days, it.seconds, it.microseconds], lambda it: timedelta(*it)),
    (timezone, _initial_arguments, lambda it: timezone(*it)),
    (FixedOffset, _initial_arguments, lambda it: FixedOffset(*it)),
    (ZoneInfo, lambda it: it.key, ZoneInfo),
    (UUID, lambda it: it.bytes, lambda it: UUID(bytes=it)),
    (bson.ObjectId, lambda it: it.binary, bson.ObjectId),
    (bson.Binary, lambda it: [bytes(it), it.subtype], lambda it: bson.Binary(*it)),
    *map(_as_bson, (bson.Decimal128, bson.Regex, bson.Timestamp, bson.MinKey, bson.MaxKey, bson.DatetimeMS)),
    (complex, lambda it: [it.real, it.imag], lambda it: complex(*it)),
    (_NumPyNumber, lambda it: [it.dtype.str, it.tobytes()], _numpy_number),
]
_TAGS = {form[0]: tag for tag, form in enumerate(_FORMS)}


def pack(value: Any) -> bytes:
    try:
        return _pack(value)
    except (ValueError, RecursionError) as error:
        raise Unstorable(f"a value that cannot be kept between runs ({error})") from None


def _pack(value: Any) -> bytes:
    data: bytes = msgpack.packb(value, default=_extension, strict_types=True, unicode_errors="surrogatepass")
    if _holds_bytearray(value):  # MessagePack would give it back as bytes.
        raise _unstorable(bytearray)
    return data


def _holds_bytearray(value: Any) -> bool:
    level = [value]
    while bytearray not in (kinds := set(map(type, level))):
        if list not in kinds and dict not in kinds:
            return False
        inner = [it.values() if type(it) is dict else it for it in level if type(it) in (list, dict)]
        level = list(chain.from_iterable(inner))
    return True


def _unstorable(kind: type) -> Unstorable:
    return Unstorable(f"a value of type {kind.__name__}, which cannot be kept between runs")


def _extension(value: Any) -> Any:
    kind = type(value)
    if kind.__module__ == "numpy" and kind.__name__.startswith(("bool", "int", "uint", "float")):
        kind = _NumPyNumber
    if (tag := _TAGS.get(kind)) is None:
        raise _unstorable(kind)
    return msgpack.ExtType(tag, _pack(_FORMS[tag][1](value)))


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_restore, strict_map_key=False, unicode_errors="surrogatepass")


def _restore(tag: int, data: bytes) -> Any:
    return _FORMS[tag][2](unpack(data))
