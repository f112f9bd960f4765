"""How the cells of delimited text spell their values."""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from bson import Int64, ObjectId

from docstore.values.extended_json import ISO_DATE, iso_date
from docstore.values.order import EPOCH
from docstore.values.types import INT32, INT64

_SPACES = "'\u2019\u00a0\u202f"  # These only ever mark thousands.
_WHOLE = rf"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{_SPACES}]\d{{3}})+)"
_LEAD = r"[1-9]\d{0,2}"
_EXPONENT = r"(?:[eE][+-]?\d+)"
_OCTET = r"(?:1\d\d|2[0-4]\d|25[0-5])"
_SPELLINGS = {
    "integer": _WHOLE,
    "exponent": _WHOLE + _EXPONENT,
    "point_or_thousands": rf"{_LEAD}\.\d{{3}}",
    "comma_or_thousands": rf"{_LEAD},\d{{3}}",
    "point": rf"(?:{_WHOLE}|{_LEAD}(?:,\d{{3}})+)?\.\d+{_EXPONENT}?",
    "comma": rf"(?:{_WHOLE}|{_LEAD}(?:[. ]\d{{3}})+),\d+{_EXPONENT}?",
    "thousands_commas": rf"{_LEAD}(?:,\d{{3}})+",
    "address_or_thousands": rf"(?:{_OCTET}|[1-9]\d?)(?:\.{_OCTET}){{3}}",
    "thousands_points": rf"{_LEAD}(?:\.\d{{3}})+",
    "not_finite": "NaN|nan|[iI]nf|Infinity",
    "code": r"0\d+(?:\.\d+)?",
}
_NUMBER = re.compile(
    "[+\u2212-]?(?:" + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _SPELLINGS.items()) + ")",
    re.ASCII,
)
_OTHER_DATE = re.compile(
    r"(?:\d\d?/\d\d?/\d\d|\d\d?[./-]\d\d?[./-]\d{4}|\d{4}[./]\d\d?[./]\d\d?|\d\d?[ -][A-Z][a-z]{2,8}[ -]\d\d+"
    r"|[A-Z][a-z]{2,8} \d\d?, \d{4})(?:[ T].*)?"
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:([/-])(\d\d?)\2(\d\d?)|\.(\d\d)\.(\d\d))((?:[ T].*)?)", re.ASCII)
PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d\d?)?", re.ASCII)
_COMPACT_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?")
_NGINX_TIME = "%d/%b/%Y:%H:%M:%S %z"
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0"), False),
}
_TWELVE_HOURS = re.compile(r" (0?[1-9]|1[0-2])(:[\d:.]+)\s?([apAP])[mM]")
_OBJECT_ID = re.compile(r"""ObjectI[dD]\((["']?)([0-9a-fA-F]{24})\1\)""")
_MISSING = {"n/a", "na", "n.a.", "#n/a", "null", "none", "\\n", "-", "\u2013", "\u2014"}
_SIGN = r"(?:[A-Z]{0,2}[$\u00a2-\u00a5\u0e3f\u20a0-\u20c0])"
# A minus may stand on either side of the sign, and accountants write brackets for it.
_AMOUNT = re.compile(
    rf"(?P<bracket>\()?(?P<minus>[\u2212-]?)(?:(?P<before>{_SIGN})\s*)?(?P<number>[\u2212-]?[\d.].*?)"
    rf"(?(before)|\s*(?P<after>{_SIGN}))(?(bracket)\))"
)
# Countries that put these signs first write a decimal point.
SIGNS_WITH_POINT = {"$", "US$", "\u00a3", "\u00a5", "\u20b9"}

_EITHER_MARK = {"integer", "exponent", "point_or_thousands", "comma_or_thousands", "not_finite"}
# By decimal mark: the kinds of cell that are numbers, and those that are whole.
NUMBERS = {
    ".": _EITHER_MARK | {"point", "thousands_commas"},
    ",": _EITHER_MARK | {"comma", "thousands_points", "address_or_thousands"},
}
INTEGERS = {
    ".": {"integer", "comma_or_thousands", "thousands_commas"},
    ",": {"integer", "point_or_thousands", "thousands_points", "address_or_thousands"},
}
# These are numbers only in a column that has others.
AMBIGUOUS = {"not_finite", "address_or_thousands"}
_PLAIN = {
    ".": str.maketrans("\u2212", "-", _SPACES + ","),
    ",": str.maketrans("\u2212,", "-.", _SPACES + ". "),
}

# Text that already starts with apostrophes gets one more, so that reading can always take one off.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def kind_of(cell: str) -> str:
    """A key of `_SPELLINGS`, "date", "other_date", "object_id", "missing" or "text".

    A code is digits that a number would spoil, such as 00501.
    """
    if len(cell) > 100:
        return "text"
    if match := _NUMBER.fullmatch(cell):
        kind = match.lastgroup or "text"
        is_plain = len(cell) < 8 and "e" not in cell and "E" not in cell
        return kind if is_plain or _is_kept_as_number(cell, kind) else "code"
    if _YEAR_FIRST.fullmatch(cell):
        with suppress(ValueError):
            year_first_date(cell)
            return "date"
        if ISO_DATE.fullmatch(cell):
            return "text"
    if is_missing(cell):
        return "missing"
    if _OBJECT_ID.fullmatch(cell):
        return "object_id"
    return "other_date" if _OTHER_DATE.fullmatch(cell) else "text"


def is_missing(cell: str) -> bool:
    """Whether it stands for null among numbers or dates. Among text it is text."""
    return cell.lower() in _MISSING


def without_currency(cell: str) -> tuple[str, str]:
    """The cell without its currency sign, and that sign, if it is an amount."""
    if len(cell) > 100 or not (match := _AMOUNT.fullmatch(cell)):
        return cell, ""
    number = "-" * bool(match["bracket"]) + match["minus"] + match["number"]
    return (number, match["before"] or match["after"]) if _NUMBER.fullmatch(number) else (cell, "")


def _is_kept_as_number(cell: str, kind: str) -> bool:
    if kind in ("integer", "thousands_commas", "thousands_points"):
        # With a plus, this many digits are a telephone number.
        return cell[0] != "+" and (len(cell) < 19 or int(re.sub(r"[^\d-]", "", cell)) in INT64)
    if "e" not in cell and "E" not in cell:
        return True
    return math.isfinite(float(cell.translate(_PLAIN["," if kind == "comma" else "."])))


def family_of(cell: str) -> str:
    """Whether it is text, a date or a number, however that is spelt."""
    kind = kind_of(without_currency(cell)[0])
    if kind in ("date", "other_date"):
        return "date"
    return "text" if kind in ("text", "missing", "object_id") or kind in AMBIGUOUS else "number"


def to_integer(cell: str, decimal: str) -> int:
    number = int(cell) if cell.isdecimal() else int(cell.translate(_PLAIN[decimal]))
    if number not in INT64:
        raise OverflowError
    return number if number in INT32 else Int64(number)


def to_float(cell: str, decimal: str) -> float:
    number = float(cell.translate(_PLAIN[decimal]))
    if abs(number) >= 2**53 and kind_of(cell) in INTEGERS[decimal] and to_integer(cell, decimal) != number:
        return to_integer(cell, decimal)  # A double would change its digits.
    return number


def year_first_date(cell: str) -> datetime:
    """ISO 8601, or the same order with slashes or points. No country puts the day between year and month."""
    if not ISO_DATE.fullmatch(cell) and (match := _YEAR_FIRST.fullmatch(cell)):
        time = match[7]
        if clock := _TWELVE_HOURS.fullmatch(time):
            time = f" {int(clock[1]) % 12 + 12 * (clock[3] in 'pP'):02}{clock[2]}"
        cell = f"{match[1]}-{match[3] or match[5]:0>2}-{match[4] or match[6]:0>2}{time}"
    return iso_date(cell)


def to_object_id(cell: str) -> ObjectId:
    return ObjectId(cell.rstrip("\"')")[-24:])


def to_date(cell: str, pattern: str) -> datetime:
    date = datetime.strptime(cell, pattern)
    if date.tzinfo:
        date = date.astimezone(timezone.utc)
    return date.replace(tzinfo=None, microsecond=date.microsecond // 1000 * 1000)


def asked_date(text: str, pattern: str | None) -> datetime:
    """A date that `types=` asks for. With no pattern: year first, as nginx logs it, or an epoch."""
    if pattern:
        return to_date(text, pattern)
    if not PLAIN_NUMBER.fullmatch(text):
        return to_date(text, _NGINX_TIME) if text[2:3] == "/" else year_first_date(text)
    if _COMPACT_DATE.fullmatch(text):
        raise ValueError
    # Seconds, milliseconds, microseconds and nanoseconds are told apart by size, for dates from 1974 on.
    milliseconds = Decimal(text) * 1000
    while abs(milliseconds) >= 10**14:
        milliseconds /= 1000
    return EPOCH + timedelta(milliseconds=int(milliseconds))


def to_flag(cell: str) -> bool:
    if cell.lower() not in _FLAGS:
        raise ValueError
    return _FLAGS[cell.lower()]


def guard_formula(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text."""
    return "'" + text if _FORMULA.match(text) else text


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
