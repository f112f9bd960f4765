"""Checking a command's fields. A check takes a field's name and value, and gives the value to use."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from docstore.crud.names import check_collection_name, check_database_name
from docstore.errors import Code, failure, unsupported
from docstore.storage import Namespace
from docstore.values.codec import Document
from docstore.values.collation import Collation, parse_collation
from docstore.values.numbers import is_number, to_float
from docstore.values.types import as_document, type_name

Check = Callable[[str, Any], Any]

_NEVER_NULL = {
    "find.filter",
    "find.projection",
    "find.sort",
    "find.hint",
    "update.updates.u",
    "findAndModify.update",
}


def parse(command: Document, checks: Mapping[str, Check], required: Iterable[str] = ()) -> Document:
    """The checked fields that follow the command's name."""
    fields, name = command.copy(), next(iter(command))
    del fields[name]
    return parse_fields(name, fields, checks, required)


def parse_fields(
    owner: str, fields: Document, checks: Mapping[str, Check], required: Iterable[str] = ()
) -> Document:
    """Check each field. A null one counts as absent, except for the few whose null MongoDB refuses."""
    parsed = {}
    for name, value in fields.items():
        if name not in checks:
            raise failure(Code.IDLUnknownField, f"{owner} has no option {name!r}")
        label = f"{owner}.{name}"
        if value is not None or label in _NEVER_NULL:
            parsed[name] = checks[name](label, value)
    for name in required:
        if name not in parsed:
            raise failure(Code.IDLFailedToParse, f"{owner} needs the field {name!r}")
    return parsed


def namespace_of(db: str, command: Document) -> Namespace:
    """The collection that a command's first field names."""
    verb, name = next(iter(command.items()))
    if not isinstance(name, str):
        code = Code.InvalidNamespace if verb in ("count", "distinct") else Code.TypeMismatch
        raise failure(code, f"{verb} needs the name of a collection, not {name!r}")
    check_collection_name(name)
    return Namespace(db, name)


def full_name(name: str, value: Any) -> Namespace:
    """A `database.collection` string."""
    db, _, collection = text(name, value).partition(".")
    check_database_name(db)
    if not collection:
        raise failure(Code.InvalidNamespace, f"{name} must be 'database.collection', not {value!r}")
    return Namespace(db, collection)


def require_admin(db: str, command: Document) -> None:
    if db != "admin":
        raise failure(Code.Unauthorized, f"send {next(iter(command))} to the admin database")


def wrong_type(name: str, value: Any, wanted: str) -> Exception:
    return failure(Code.TypeMismatch, f"{name} must be {wanted}, and it is of type {type_name(value)}")


def anything(name: str, value: Any) -> Any:
    return value


def document(name: str, value: Any) -> Document:
    fields = value if type(value) is dict else as_document(value)
    if fields is None:
        raise wrong_type(name, value, "a document")
    return fields


def array(name: str, value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise wrong_type(name, value, "an array")
    return value


def documents(name: str, value: Any) -> list[Document]:
    return [document(f"each of {name}", element) for element in array(name, value)]


def text(name: str, value: Any) -> str:
    if type(value) is not str:
        raise wrong_type(name, value, "a string")
    return value


def boolean(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise wrong_type(name, value, "true or false")
    return value


def flag(name: str, value: Any) -> bool:
    """A boolean, or a number that stands for one."""
    return to_float(value) != 0 if is_number(value) else boolean(name, value)


def integer(name: str, value: Any) -> int:
    """Accept any number, cut off its fraction, and clamp it to 64 bits."""
    if not is_number(value):
        raise wrong_type(name, value, "a number")
    number = value if isinstance(value, int) else to_float(value)
    return 0 if math.isnan(number) else int(max(-(2**63) + 1, min(number, 2**63 - 1)))


def natural(name: str, value: Any) -> int:
    number = integer(name, value)
    if number < 0:
        raise failure(Code.BadValue, f"{name} cannot be negative, and it is {number}")
    return number


def index_hint(name: str, value: Any) -> str | Document:
    if value == "" or not isinstance(value, str | dict):
        code = Code.BadValue if value == "" else Code.FailedToParse
        raise failure(code, f"{name} must be the name or the key of an index, not {value!r}")
    return value


def cursor_options(name: str, value: Any) -> Document:
    return parse_fields(name, document(name, value), {"batchSize": natural})


def collation(name: str, value: Any) -> Collation | None:
    """Parse a collation. An empty document gives None, which means the collection's default."""
    return parse_collation(fields) if (fields := document(name, value)) else None


def one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if text(name, value) not in choices:
            raise failure(Code.BadValue, f"{name} must be one of {', '.join(choices)}, not {value!r}")
        return str(value)

    return check


def lacking(feature: str) -> Check:
    """Make the check for an unsupported option, which passes only when the option is off."""

    def check(name: str, value: Any) -> None:
        if value:
            raise unsupported(feature)

    return check
