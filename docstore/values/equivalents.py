"""Python values that BSON holds under another type: a date is its midnight, a NumPy scalar its number."""

from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import partial
from typing import Any

from bson.codec_options import CodecOptions, TypeRegistry
from bson.errors import InvalidDocument

from docstore.values import codec

_DAY = timedelta(days=1)


def with_equivalents(zone: tzinfo | None = None) -> CodecOptions[Any]:
    """Codec options that also encode such values, more slowly.

    With a `zone`, days start in it and dates decode in it.
    """
    registry = TypeRegistry(fallback_encoder=partial(_equivalent, zone))
    return codec.OPTIONS.with_options(type_registry=registry, tz_aware=zone is not None, tzinfo=zone)


def _equivalent(zone: tzinfo | None, value: Any) -> Any:
    if isinstance(value, date):
        return _start_of_day(value, zone)
    if type(value).__module__ == "numpy" and value.shape == ():
        return value.astype("datetime64[ms]").item() if value.dtype.kind == "M" else value.item()
    raise InvalidDocument(f"{value!r:.80} is of type {type(value).__name__}")


def _start_of_day(day: date, zone: tzinfo | None) -> datetime:
    """The first instant of a day in a zone.

    Zone libraries disagree on local times such as a skipped midnight, so this converts from UTC.
    """
    midnight = datetime.combine(day, time(), timezone.utc)
    if zone is None or not date.min + _DAY < day < date.max - _DAY:
        return midnight
    offsets = {moment.astimezone(zone).utcoffset() for moment in (midnight - _DAY, midnight + _DAY)}
    starts = [midnight - (offset or timedelta()) for offset in offsets]
    return min((start for start in starts if start.astimezone(zone).date() >= day), default=max(starts))


WITH_EQUIVALENTS = with_equivalents()
