"""The locations that a geo index finds in a document. A malformed one raises MongoDB's error."""

from collections.abc import Iterator
from typing import Any

from pymongo.errors import OperationFailure

from docstore.errors import failure
from docstore.query.geo.shapes import Shape, members, read_shape, read_vector
from docstore.values.codec import Document
from docstore.values.numbers import is_number, to_float
from docstore.values.paths import locate
from docstore.values.types import MISSING

Location = tuple[Any, Shape]
"""A value as it is stored, and its shape."""


def locations(document: Document, path: str, index: Document) -> list[Location]:
    """The document's locations at the path.

    `index` is a 2d or 2dsphere index on the path, as `listIndexes` shows it.
    """
    values = [value for value, _ in locate(document, path.split("."), elements=False) if value is not MISSING]
    if index["key"][path] == "2d":
        return [location for value in values for location in _on_plane(value, index)]
    if len(values) == 1 and values[0] in (None, [], {}):
        return []
    try:
        return [(value, _on_sphere(value)) for value in values]
    except OperationFailure as error:
        # Libraries recognise the error by its first words.
        raise failure(16755, f"Can't extract geo keys from {path!r}: {error}") from None


def _on_sphere(value: Any) -> Shape:
    if (shape := read_shape(value)).is_legacy:
        read_vector(value)  # It raises for a pair that is not on the globe.
    return shape


def _on_plane(value: Any, index: Document) -> Iterator[Location]:
    low, high = index.get("min", -180), index.get("max", 180)
    parts = members(value)
    for item in [value] if parts and is_number(parts[0]) else parts:
        if type(item) not in (list, dict):
            raise failure(16804, f"a 2d index takes pairs of numbers, and not GeoJSON: {value!r:.200}")
        if not (numbers := members(item)[:2]):
            continue
        if len(numbers) < 2 or not all(map(is_number, numbers)):
            raise failure(
                13068 if len(numbers) < 2 else 13026, f"a point must be a pair of numbers: {item!r:.200}"
            )
        if not all(low <= to_float(number) <= high for number in numbers):
            raise failure(13027, f"point not in interval of [ {low:g}, {high:g} ]: {item!r:.200}")
        yield item, read_shape(item)
