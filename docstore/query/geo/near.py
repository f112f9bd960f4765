"""`$near` and `$nearSphere`: the documents within some distance of a point, nearest first."""

import math
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from pymongo.errors import OperationFailure

from docstore.errors import Code, failure
from docstore.query.geo.locations import locations
from docstore.query.geo.shapes import (
    Pair,
    Shape,
    is_legacy,
    malformed,
    members,
    read_shape,
    read_vector,
)
from docstore.values.codec import Document
from docstore.values.numbers import is_number, to_float
from docstore.values.types import MISSING

NEAR_OPERATORS = frozenset({"$near", "$nearSphere", "$geoNear"})

_EARTH_RADIUS = 6_378_100.0  # In metres, as MongoDB takes it.
# The error codes for a limit that is no number. A negative limit has the next code.
_LIMIT_CODES = {"$minDistance": 16893, "$maxDistance": 16895}


class Near:
    """A parsed `$near` or `$nearSphere`.

    From a GeoJSON point, distances are in metres. From a legacy pair, they are in the units of the
    coordinates for `$near`, and in radians for `$nearSphere`.
    """

    def __init__(self, path: str, operators: Document, indexes: Iterable[Document] = ()) -> None:
        """Parse `operators`, the filter's document for the path.

        If none of the `indexes` fits, the operand is still checked, but the search cannot run.
        """
        (name, point), *others = operators.items()
        options, is_modern = dict(others), type(point) is dict and "$geometry" in point
        if is_modern:
            point, options = point["$geometry"], {it: point[it] for it in point if it != "$geometry"}
            if others or is_legacy(point):
                raise malformed(f"{name} takes a $geometry in GeoJSON, and its limits beside that", operators)
        elif is_legacy(point) and len(numbers := members(point)) == 3:
            point, options = numbers[:2], {"$maxDistance": numbers[2], **options}
        self.path = path
        self.least, self.most = _limits(options, is_modern)
        self.point, self.is_legacy = _centre(point)
        self.is_flat = self.is_legacy and name != "$nearSphere"
        if not self.is_flat:
            self._centre = read_vector(list(self.point))
        kinds = ["2d"] * self.is_legacy + ["2dsphere"] * (not self.is_flat)
        self.index = next((index for index in indexes if index["key"].get(path) in kinds), None)

    def matches(self, document: Document) -> bool:
        return self.nearest(document) is not None

    def distance(self, document: Document) -> Any:
        return nearest[0] if (nearest := self.nearest(document)) else MISSING

    def location(self, document: Document) -> Any:
        return nearest[1] if (nearest := self.nearest(document)) else MISSING

    def nearest(self, document: Document) -> tuple[float, Any] | None:
        """The distance and the value of the document's nearest location, if that is within the limits."""
        if self.index is None:
            raise self.no_index()
        try:
            found = locations(document, self.path, self.index)
        except OperationFailure:  # It was stored before writes were checked.
            return None
        distances = [
            (self._distance_to(shape), value) for value, shape in found if self.is_flat or shape.parts
        ]
        nearest = min(distances, key=itemgetter(0), default=None)
        return nearest if nearest and self.least <= nearest[0] <= self.most else None

    def no_index(self) -> OperationFailure:
        kind = "2d" if self.is_flat else "2dsphere"
        # Libraries recognise the error by its first words.
        message = f"unable to find index for $geoNear query: it needs a {kind} index on {self.path!r}"
        return failure(Code.NoQueryExecutionPlans, message)

    def _distance_to(self, shape: Shape) -> float:
        if self.is_flat and shape.pair:
            across, up = shape.pair[0] - self.point[0], shape.pair[1] - self.point[1]
            return math.sqrt(across * across + up * up)
        radians = min(part.distance(self._centre) for part in shape.parts)
        return radians if self.is_legacy else radians * _EARTH_RADIUS


def _limits(options: Document, is_modern: bool) -> tuple[float, float]:
    for name, value in options.items():
        if name not in _LIMIT_CODES:
            code, problem = 34413, "cannot go with $near or $nearSphere"
        elif not (is_number(value) and to_float(value) >= 0):
            code, problem = _LIMIT_CODES[name] + is_number(value), f"must be non-negative, and not {value!r}"
        else:
            continue
        raise failure(Code.BadValue if is_modern else code, f"{name} {problem}")
    return to_float(options.get("$minDistance", 0)), to_float(options.get("$maxDistance", math.inf))


def _centre(point: Any) -> tuple[Pair, bool]:
    """The point's coordinates, and whether it is a legacy pair. A GeoJSON point may leave out its type."""
    is_geojson = type(point) is dict and not is_legacy(point)
    shape = read_shape({"type": "Point", **point} if is_geojson else point, in_query=True)
    if shape.pair is None:
        raise malformed("distances are measured from a point", point)
    return shape.pair, shape.is_legacy
