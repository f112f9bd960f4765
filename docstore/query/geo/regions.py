"""`$geoWithin` and `$geoIntersects`, which need no index."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from pymongo.errors import OperationFailure

from docstore.query.geo.shapes import Pair, Shape, malformed, members, read_pair, read_shape, read_vector
from docstore.query.geo.sphere import Cap, Polygon, intersect
from docstore.values.numbers import is_number, to_float

ShapeTest = Callable[[Shape], bool]


def within(operand: Any) -> Callable[[Any], bool]:
    name, region = _only_region(operand)
    if name in _FLAT_REGIONS:
        holds = _FLAT_REGIONS[name](region)
        return _of_values(lambda shape: shape.pair is not None and holds(shape.pair))
    areas: list[Any]
    if name == "$centerSphere":
        centre, radius = _circle(region)
        areas = [Cap(read_vector(list(centre)), radius)]
    else:
        areas = [part for part in read_shape(region, in_query=True).parts if isinstance(part, Polygon)]
    if not areas:
        raise malformed("the $geometry of $geoWithin must be a Polygon or a MultiPolygon", region)
    return _of_values(
        lambda shape: bool(shape.parts) and all(any(area.holds(it) for area in areas) for it in shape.parts)
    )


def intersects(operand: Any) -> Callable[[Any], bool]:
    name, region = _only_region(operand)
    if name != "$geometry" or not (parts := read_shape(region, in_query=True).parts):
        raise malformed("$geoIntersects takes a $geometry in GeoJSON", operand)
    return _of_values(lambda shape: any(intersect(own, other) for own in parts for other in shape.parts))


def _only_region(operand: Any) -> tuple[str, Any]:
    regions = list(operand.items()) if type(operand) is dict else []
    if len(regions) != 1 or regions[0][0] not in ("$geometry", "$centerSphere", *_FLAT_REGIONS):
        raise malformed("a region is one of $geometry, $box, $polygon, $center and $centerSphere", operand)
    return regions[0]


def _of_values(test: ShapeTest) -> Callable[[Any], bool]:
    """Turn a test of shapes into a test of stored values. A value that is no valid shape fails it."""

    def passes(value: Any) -> bool:
        try:
            return type(value) in (list, dict) and test(read_shape(value))
        except OperationFailure:
            return False

    return passes


def _circle(region: Any) -> tuple[Pair, float]:
    parts = members(region)
    if len(parts) != 2 or not is_number(parts[1]) or not to_float(parts[1]) >= 0:
        raise malformed("a circle is a point and a radius that is not negative", region)
    return read_pair(parts[0], allows_more=False), to_float(parts[1])


def _in_circle(region: Any) -> Callable[[Pair], bool]:
    centre, radius = _circle(region)
    return lambda point: math.dist(centre, point) <= radius


def _in_box(region: Any) -> Callable[[Pair], bool]:
    if len(corners := members(region)) < 2:
        raise malformed("a $box is two corners", region)
    first, second = (read_pair(corner, allows_more=False) for corner in corners[:2])
    return lambda point: _is_between(point, first, second)


def _is_between(point: Pair, first: Pair, second: Pair) -> bool:
    return all(min(a, b) <= value <= max(a, b) for value, a, b in zip(point, first, second, strict=True))


def _in_polygon(region: Any) -> Callable[[Pair], bool]:
    corners = [read_pair(corner, allows_more=False) for corner in members(region)]
    if len(corners) < 3:
        raise malformed("a $polygon needs three or more points", region)
    edges = list(pairwise([*corners, corners[0]]))

    def holds(point: Pair) -> bool:
        """Whether the point is inside: a ray from it then crosses the border an odd number of times."""
        x, y = point
        is_inside = False
        for (x1, y1), (x2, y2) in edges:
            turn = (x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)
            if turn == 0 and _is_between(point, (x1, y1), (x2, y2)):
                return True
            is_inside ^= (y1 > y) != (y2 > y) and (turn > 0) == (y2 > y1)
        return is_inside

    return holds


_FLAT_REGIONS = {"$box": _in_box, "$center": _in_circle, "$polygon": _in_polygon}
