"""Dates as milliseconds since the epoch, over BSON's whole range, which is far wider than Python's."""

from datetime import datetime, timedelta

from bson import DatetimeMS

from docstore.errors import Code, failure
from docstore.values.order import milliseconds
from docstore.values.types import INT64

DATE_TYPES = (datetime, DatetimeMS)
EPOCH = datetime(1970, 1, 1)
_PYTHON_RANGE = range(milliseconds(datetime.min), milliseconds(datetime.max) + 1)


def to_date(instant: int, overflow: int = Code.Overflow) -> datetime | DatetimeMS:
    """The value that decoding this date would give."""
    if instant in _PYTHON_RANGE:
        return EPOCH + timedelta(milliseconds=instant)
    if instant not in INT64:
        raise failure(overflow, "the date is too far from 1970 to be stored")
    return DatetimeMS(instant)
