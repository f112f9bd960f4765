"""The options of reading and writing, and their checks."""

import codecs
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

COLUMN_TYPES = (str, int, float, bool, datetime)


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    on_error: str | None = None
    encoding: str | None = None
    file_field: str | None = None
    # Each format names those of the rest that it has.
    log_format: str | None = None
    fields: Sequence[str] | None = None
    separator: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    decimal: str | None = None
    date_format: str | None = None
    types: Mapping[str, type] | None = None
    nested: bool | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "ReadOptions":
        names = [field.name for field in dataclasses.fields(cls)]
        for name in given.keys() - names:
            raise TypeError(f"unknown option {name!r}: the options for reading are {', '.join(names)}")
        return cls(**_checked(given))


@dataclass(frozen=True)
class WriteOptions:
    """These shape CSV and TSV. Parquet takes `fields`."""

    separator: str | None = None
    header: bool | None = None
    fields: list[str] | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "WriteOptions":
        for name in given.keys() - {field.name for field in dataclasses.fields(cls)}:
            raise TypeError(f"unknown option {name!r}: export takes format, separator, header and fields")
        return cls(**_checked(given))


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _CHECKS[name](name, value) for name, value in given.items() if value is not None}


def _fields(name: str, value: Any) -> list[str]:
    names = [part.strip() for part in value.split(",")] if isinstance(value, str) else list(value)
    if not names or not all(isinstance(it, str) and it for it in names) or len(set(names)) < len(names):
        raise ValueError(f"{name} must be a list of different names, not {value!r}")
    return names


def _separator(name: str, value: Any) -> str:
    separator = "\t" if value == r"\t" else value  # As a command line gives it.
    if not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"{name} must be one character, other than a quote or a line end, not {value!r}")
    return separator


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def _count(name: str, value: Any) -> int:
    if type(value) is not int or value < 0:
        raise ValueError(f"{name} must be a whole number, 0 or more, not {value!r}")
    return value


def _encoding(name: str, value: Any) -> str | None:
    try:
        "".encode(value)
    except (LookupError, TypeError):
        raise ValueError(f"{name} must name a text encoding, such as 'cp1252', not {value!r}") from None
    return None if codecs.lookup(value).name.startswith("utf-8") else str(value)


def _date_format(name: str, value: Any) -> str:
    if not isinstance(value, str) or "%" not in value:
        raise ValueError(f"{name} must be a pattern for strptime, such as '%d/%m/%Y', not {value!r}")
    return value


def _field_name(name: str, value: Any) -> str:
    if not isinstance(value, str) or value in ("", "_id") or value[0] == "$" or set(value) & {".", "\0"}:
        raise ValueError(f"{name} must be a plain name for a new field, such as 'file', not {value!r}")
    return value


def _log_format(name: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{name} must be the line from nginx's or Apache's configuration, not {value!r}")
    return value


def _types(name: str, value: Any) -> dict[str, type]:
    if not isinstance(value, Mapping) or any(kind not in COLUMN_TYPES for kind in value.values()):
        raise ValueError(f"{name} must map names to str, int, float, bool or datetime, not {value!r}")
    return dict(value)


_CHECKS: dict[str, Any] = {
    "format": lambda name, value: value,  # The registry knows the names.
    "file_field": _field_name,
    "log_format": _log_format,
    "on_error": lambda name, value: one_of(name, value, ("raise", "skip")),
    "encoding": _encoding,
    "fields": _fields,
    "separator": _separator,
    "header": lambda name, value: one_of(name, value, (True, False)),
    "skip_rows": _count,
    "skip_footer": _count,
    "decimal": lambda name, value: one_of(name, value, (".", ",")),
    "date_format": _date_format,
    "types": _types,
    "nested": lambda name, value: one_of(name, value, (True, False)) or None,
}
