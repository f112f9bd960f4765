"""The options of reading, and the formats that a name stands for."""

import codecs
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

OUTPUT_FORMATS = ("jsonl", "json", "csv", "tsv", "bson")
FORMATS = ("log", *OUTPUT_FORMATS, "lines")
DELIMITED = ("csv", "tsv")

_SYNONYMS = {"ndjson": "jsonl", "tab": "tsv", "access_log": "log"}
_ANY_FORMAT = ("format", "on_error", "encoding")
COLUMN_TYPES = (str, int, float, datetime)


@dataclass(frozen=True)
class Options:
    format: str | None = None
    on_error: str | None = None
    encoding: str | None = None
    # The rest are for CSV and TSV.
    fields: Sequence[str] | None = None
    separator: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    decimal: str | None = None
    date_format: str | None = None
    types: Mapping[str, type] | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Options":
        names = [field.name for field in dataclasses.fields(cls)]
        for name in given.keys() - names:
            raise TypeError(f"unknown option {name!r}: the options for reading are {', '.join(names)}")
        chosen = {name: value for name, value in given.items() if value is not None}
        return cls(**{name: _CHECKS[name](name, value) for name, value in chosen.items()})

    def for_tables(self) -> list[str]:
        """The names of the options given that only CSV and TSV have."""
        return [name for name, value in vars(self).items() if value is not None and name not in _ANY_FORMAT]


def format_in_name(path: Path) -> str | None:
    """The format that a file's ending declares. Any kind of text may be called .log."""
    ending = Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    ending = _SYNONYMS.get(ending, ending)
    return ending if ending in FORMATS and ending != "log" else None


def check_format(value: Any, choices: Sequence[str] = FORMATS) -> str:
    name = str(value).lower()
    return str(_one_of("format", _SYNONYMS.get(name, name), choices))


def check_fields(value: Any) -> list[str]:
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else list(value)
    if not names or not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
        raise ValueError(f"fields must be a list of different names, not {value!r}")
    return names


def check_separator(value: Any) -> str:
    separator = "\t" if value == r"\t" else value  # As a command line gives it.
    if not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"separator must be one character, other than a quote or a line end, not {value!r}")
    return separator


def _one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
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


def _types(name: str, value: Any) -> dict[str, type]:
    if not isinstance(value, Mapping) or any(kind not in COLUMN_TYPES for kind in value.values()):
        raise ValueError(f"{name} must map column names to str, int, float or datetime, not {value!r}")
    return dict(value)


_CHECKS: dict[str, Any] = {
    "format": lambda name, value: check_format(value),
    "on_error": lambda name, value: _one_of(name, value, ("raise", "skip")),
    "encoding": _encoding,
    "fields": lambda name, value: check_fields(value),
    "separator": lambda name, value: check_separator(value),
    "header": lambda name, value: _one_of(name, value, (True, False)),
    "skip_rows": _count,
    "skip_footer": _count,
    "decimal": lambda name, value: _one_of(name, value, (".", ",")),
    "date_format": _date_format,
    "types": _types,
}
