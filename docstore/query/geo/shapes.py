"""Reading GeoJSON and legacy coordinate pairs. Whatever is malformed raises BadValue."""

import math
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple

from docstore.errors import Code, failure
from docstore.query.geo.sphere import Line, Polygon, Ring, Vector, close_pairs, crossing, to_vector
from docstore.values.numbers import is_number, to_float

Pair = tuple[float, float]

_USUAL_SYSTEMS = ("EPSG:4326", "urn:ogc:def:crs:OGC:1.3:CRS84")
_STRICT_WINDING = "urn:x-mongodb:crs:strictwinding:EPSG:4326"


class Shape(NamedTuple):
    parts: list[Line]  # Its points, lines and polygons. A pair beyond the range of degrees has none.
    pair: Pair | None = None  # The coordinates of a single point.
    is_legacy: bool = False


def malformed(problem: str, value: Any) -> Exception:
    return failure(Code.BadValue, f"{problem}: {value!r:.200}")


def members(value: Any) -> list[Any]:
    """The elements of an array or the values of a document, since a legacy pair may be either."""
    return value if type(value) is list else list(value.values()) if type(value) is dict else []


def read_pair(value: Any, allows_more: bool = True) -> Pair:
    numbers = members(value)
    if len(numbers) < 2 or not all(map(is_number, numbers[:2])) or (len(numbers) > 2 and not allows_more):
        raise malformed("a point must be a pair of numbers", value)
    x, y = map(to_float, numbers[:2])
    if not (math.isfinite(x) and math.isfinite(y)):
        raise malformed("the coordinates of a point must be finite", value)
    return x, y


def is_on_globe(pair: Pair) -> bool:
    return abs(pair[0]) <= 180 and abs(pair[1]) <= 90


def read_vector(value: Any) -> Vector:
    if not is_on_globe(pair := read_pair(value)):
        raise malformed("longitude/latitude is out of bounds; the longitude comes first", value)
    return to_vector(*pair)


def is_legacy(value: Any) -> bool:
    return type(value) is list or is_number(next(iter(members(value)), None))


def read_shape(value: Any, in_query: bool = False) -> Shape:
    """A legacy pair or a GeoJSON geometry. Only a query's polygon may be wound to cover over a hemisphere."""
    if is_legacy(value):
        pair = read_pair(value, allows_more=not in_query)
        return Shape([Line([to_vector(*pair)])] if is_on_globe(pair) else [], pair, is_legacy=True)
    kind = value.get("type") if type(value) is dict else None
    if kind == "GeometryCollection":
        geometries = _array(value.get("geometries"), "the geometries of a collection")
        if any(type(it) is not dict or it.get("type") == kind or is_legacy(it) for it in geometries):
            raise malformed("a GeometryCollection holds other types of GeoJSON", value)
        return Shape([part for it in geometries for part in read_shape(it).parts])
    if type(kind) is not str or kind.removeprefix("Multi") not in _READERS:
        raise malformed("unknown GeoJSON type", value)
    coordinates, read = value.get("coordinates"), _READERS[kind.removeprefix("Multi")]
    if _is_wound(value):
        if not in_query or kind != "Polygon" or len(members(coordinates)) != 1:
            raise malformed("strict winding is only for a query's polygon, with no holes", value)
        return Shape([_polygon(coordinates, is_wound=True)])
    if kind.startswith("Multi"):
        return Shape([read(part) for part in _array(coordinates, f"the coordinates of a {kind}")])
    return Shape([read(coordinates)], read_pair(coordinates) if kind == "Point" else None)


def _is_wound(geometry: dict[str, Any]) -> bool:
    if "crs" not in geometry:
        return False
    match geometry["crs"]:
        case {"type": "name", "properties": {"name": name}} if name in (*_USUAL_SYSTEMS, _STRICT_WINDING):
            return bool(name == _STRICT_WINDING)
    raise malformed("unknown coordinate reference system", geometry["crs"])


def _array(value: Any, subject: str) -> list[Any]:
    if type(value) is not list or not value:
        raise malformed(f"{subject} must be an array that is not empty", value)
    return value


def _path(coordinates: Any) -> list[Vector]:
    """The points, but for those that repeat the one before."""
    points = (read_vector(_array(it, "a position")) for it in _array(coordinates, "a line or a ring"))
    return [point for point, _ in groupby(points)]


def _line(coordinates: Any) -> Line:
    if len(points := _path(coordinates)) < 2:
        raise malformed("a LineString needs two different points", coordinates)
    return Line(points)


def _ring(coordinates: Any) -> list[Vector]:
    points = _path(coordinates)
    if points[0] != points[-1]:
        raise malformed("a ring must end at the point where it starts", coordinates)
    if len(points) < 4 or len(set(points)) < len(points) - 1:
        raise malformed("a ring needs three or more points, and cannot pass through one twice", coordinates)
    return points


def _polygon(coordinates: Any, is_wound: bool = False) -> Polygon:
    rings = [Ring(_ring(ring), is_wound) for ring in _array(coordinates, "the coordinates of a Polygon")]
    polygon = Polygon(rings)
    edges = polygon.edges
    if len(set(map(frozenset, edges))) < len(edges) or any(
        crossing(edges[first], edges[second]) for first, second in close_pairs(polygon.boxes)
    ):
        raise malformed("the edges of a polygon cannot cross or repeat", coordinates)
    for hole in rings[1:]:
        if [ring for ring in rings if ring.encloses(hole.inner_point)] != [rings[0], hole]:
            raise malformed("the later rings of a polygon must be separate holes in its first", coordinates)
    return polygon


_READERS: dict[str, Callable[[Any], Line]] = {
    "Point": lambda coordinates: Line([read_vector(coordinates)]),
    "LineString": _line,
    "Polygon": _polygon,
}
