"""What a client, a database and a collection have in common."""

from types import GenericAlias
from typing import Any, NoReturn

from pymongo.common import BaseObject

from docstore.errors import unsupported


class Configured(BaseObject):
    """Has `codec_options`, `read_preference`, `write_concern` and `read_concern`."""

    __iter__ = None  # Otherwise Python would iterate by calling `__getitem__` with 0, 1, 2...

    def __class_getitem__(cls, document_type: Any) -> GenericAlias:
        """Annotations such as `Collection[Movie]` work as they do with PyMongo."""
        return GenericAlias(cls, document_type)

    @property
    def _settings(self) -> tuple[Any, ...]:
        return self.codec_options, self.read_preference, self.write_concern, self.read_concern

    def _overridden(self, *settings: Any) -> list[Any]:
        """The four settings in the order above, with this object's for those that are None."""
        return [
            mine if given is None else given for given, mine in zip(settings, self._settings, strict=True)
        ]

    def _refuse_private(self, name: str) -> None:
        if name.startswith("_"):
            raise AttributeError(
                f"{type(self).__name__} has no attribute {name!r}: for that name, use [{name!r}]"
            )

    def watch(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raises `OperationFailure`, since docstore has no change streams."""
        raise unsupported("change streams")

    def next(self) -> NoReturn:
        """Raises TypeError, as in PyMongo: only a cursor can be iterated."""
        raise TypeError(f"{type(self).__name__!r} object is not iterable")
