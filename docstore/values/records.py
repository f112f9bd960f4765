"""Documents whose fields also read as attributes, as they do in the mongo shell."""

from typing import Any


class Record(dict[str, Any]):
    """A dict whose fields also read as attributes.

    A method wins over a field of the same name, so `record.items()` always works.
    """

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no field {name!r}. Use .get({name!r}) where it may be absent")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def with_records(value: Any) -> Any:
    """A copy in which each plain dict, also inside lists, tuples and other dicts, is a `Record`."""
    return _converted(value, Record)


def without_records(value: Any) -> Any:
    """A copy in which each `Record` is a plain dict."""
    return _converted(value, dict)


_CONTAINERS = frozenset({dict, Record, list, tuple})


def _converted(value: Any, document_class: type) -> Any:
    kind = type(value)
    if kind is list or kind is tuple:
        return kind([_converted(it, document_class) if type(it) in _CONTAINERS else it for it in value])
    if kind not in _CONTAINERS:
        return value
    document = document_class(value)
    for name, field in value.items():
        if type(field) in _CONTAINERS:
            document[name] = _converted(field, document_class)
    return document
