"""Geometry on a sphere of radius 1. A point is a unit vector, an edge is the shorter arc between two points,
and a distance is an angle. So the poles and the antimeridian need no special care.
"""

import math
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import le
from typing import NamedTuple

Vector = tuple[float, float, float]
Edge = tuple[Vector, Vector]

TOUCHING = 1e-10  # Things closer than this meet. On the Earth it is under a millimetre.


def to_vector(longitude: float, latitude: float) -> Vector:
    east, north = math.radians(longitude), math.radians(latitude)
    return math.cos(east) * math.cos(north), math.sin(east) * math.cos(north), math.sin(north)


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def _plus(a: Vector, b: Vector, times: float = 1) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


def _unit(a: Vector) -> Vector:
    length = math.hypot(*a) or 1
    return a[0] / length, a[1] / length, a[2] / length


def _pole(edge: Edge) -> Vector:
    """The pole to the left of the edge's great circle. The difference keeps it precise for a short edge."""
    return _unit(_cross(edge[0], _plus(edge[1], edge[0], -1)))


def _left_of(edge: Edge) -> Vector:
    """A point just to the left of the edge's middle."""
    return _unit(_plus(_unit(_plus(*edge)), _pole(edge), 10 * TOUCHING))


def opposite(point: Vector) -> Vector:
    return -point[0], -point[1], -point[2]


def angle(a: Vector, b: Vector) -> float:
    normal = _cross(a, b)
    return math.atan2(math.sqrt(_dot(normal, normal)), _dot(a, b))


def distance_to_edge(point: Vector, edge: Edge) -> float:
    (start, end), pole = edge, _pole(edge)
    if _dot(_cross(pole, start), point) > 0 > _dot(_cross(pole, end), point):  # It lies beside the edge.
        return abs(math.pi / 2 - angle(pole, point))
    return min(angle(point, start), angle(point, end))


def crossing(first: Edge, second: Edge) -> Vector | None:
    """The point where two edges cross, or None if they only touch or do not meet."""
    points = []
    for (start, end), other in ((first, second), (second, first)):
        pole = _pole(other)
        before, after = _dot(start, pole), _dot(end, pole)
        if before * after >= 0 or min(abs(before), abs(after)) < TOUCHING:
            return None
        points.append(_unit(_plus(start, end, abs(before / after))))
    return points[0] if _dot(*points) > 0 else None  # Two great circles also meet on the far side.


def meetings(first: Edge, second: Edge) -> list[Vector]:
    """The point where two edges cross, or else the ends of each that touch the other."""
    if point := crossing(first, second):
        return [point]
    pairs = ((first, second), (second, first))
    return [end for edge, other in pairs for end in edge if distance_to_edge(end, other) < TOUCHING]


class Box(NamedTuple):
    """A bounding box: the least and the greatest of each of the three coordinates."""

    low: Sequence[float]
    high: Sequence[float]

    @classmethod
    def around(cls, edge: Edge) -> "Box":
        bulge = 1 - math.cos(angle(*edge) / 2) + TOUCHING
        return cls([least - bulge for least in map(min, *edge)], [most + bulge for most in map(max, *edge)])

    def overlaps(self, other: "Box") -> bool:
        return all(map(le, self.low, other.high)) and all(map(le, other.low, self.high))


def close_pairs(boxes: Sequence[Box]) -> Iterator[tuple[int, int]]:
    """The positions of each two boxes that overlap, found by a sweep along the longest axis."""
    axis = max(range(3), key=lambda n: max(it.high[n] for it in boxes) - min(it.low[n] for it in boxes))
    passing: list[int] = []
    for position in sorted(range(len(boxes)), key=lambda n: boxes[n].low[axis]):
        box = boxes[position]
        passing = [other for other in passing if boxes[other].high[axis] >= box.low[axis]]
        yield from ((min(it, position), max(it, position)) for it in passing if box.overlaps(boxes[it]))
        passing.append(position)


class Side(Enum):
    INSIDE = "inside"
    BORDER = "border"
    OUTSIDE = "outside"


class Line:
    """A path through some points. A single point is a line too, with one edge of no length."""

    def __init__(self, points: Sequence[Vector]) -> None:
        self.edges: list[Edge] = list(pairwise(points)) or [(points[0], points[0])]
        self.only_point = points[0] if len(points) == 1 else None

    @cached_property
    def boxes(self) -> list[Box]:
        return list(map(Box.around, self.edges))

    def distance(self, point: Vector) -> float:
        if self.only_point:
            return angle(point, self.only_point)
        return min(distance_to_edge(point, edge) for edge in self.edges)

    def meetings(self, other: "Line") -> Iterator[tuple[int, Vector]]:
        """The points where the two lines meet, each as (the index of this line's edge, the point)."""
        edges = self.edges + other.edges
        for own, others in close_pairs(self.boxes + other.boxes):
            if own < len(self.edges) <= others:
                yield from ((own, point) for point in meetings(edges[own], edges[others]))


class Ring(Line):
    """A closed line, which divides the sphere into two areas.

    It encloses the smaller one. If it `is_wound` (GeoJSON's strict winding), it encloses the one on its left.
    """

    def __init__(self, points: Sequence[Vector], is_wound: bool = False) -> None:
        super().__init__(points)
        self._points, self._is_wound = points, is_wound
        # The ring stays within this angle of its centre, so most points are ruled out at once.
        self._centre = _unit(reduce(_plus, points))
        reach = max(angle(self._centre, point) for point in points) + 2 * TOUCHING
        self._reach = reach if reach < math.pi / 2 and not is_wound else math.inf

    def touches(self, point: Vector) -> bool:
        x, y, _ = point
        return angle(self._centre, point) <= self._reach and any(
            distance_to_edge(point, edge) < TOUCHING
            for (low, high), edge in zip(self.boxes, self.edges, strict=True)
            if low[0] <= x <= high[0] and low[1] <= y <= high[1]
        )

    def encloses(self, point: Vector) -> bool:
        """Whether the point is inside the ring.

        Each edge makes a triangle with the point's antipode. The signed areas of these add up to the area on
        the side of the ring where the point is not, which is negative if that side is the right. So the point
        is in the smaller area if the sum is over half the sphere.
        """
        if angle(self._centre, point) > self._reach:
            return False
        x, y, z = point
        offsets = [(a - x, b - y, c - z) for a, b, c in self._points]
        area = 2 * sum(math.atan2(-_dot(point, _cross(a, b)), _dot(a, b)) for a, b in pairwise(offsets))
        return area < 0 if self._is_wound else abs(area) > math.tau

    @cached_property
    def inner_point(self) -> Vector:
        start, end = self.edges[0]
        return left if self.encloses(left := _left_of((start, end))) else _left_of((end, start))


class Polygon(Line):
    """The area inside its first ring. Any other rings are holes in it."""

    def __init__(self, rings: Sequence[Ring]) -> None:
        self.edges = [edge for ring in rings for edge in ring.edges]
        self.only_point = None
        self._rings = rings

    def distance(self, point: Vector) -> float:
        return 0.0 if self._encloses(point) else super().distance(point)

    def side(self, point: Vector) -> Side:
        if any(ring.touches(point) for ring in self._rings):
            return Side.BORDER
        return Side.INSIDE if self._encloses(point) else Side.OUTSIDE

    def sides(self, line: Line) -> set[Side]:
        """The sides of this polygon that the line visits.

        The line is cut wherever it meets the border, so that each piece lies on one side.
        """
        if line.only_point:
            return {self.side(line.only_point)}
        cuts: dict[int, list[Vector]] = {}
        for position, point in line.meetings(self):
            cuts.setdefault(position, []).append(point)
        found = set()
        for position, (start, end) in enumerate(line.edges):
            if position in cuts:
                points = [start, *sorted(cuts[position], key=partial(angle, start)), end]
                pieces = [piece for piece in pairwise(points) if angle(*piece) > TOUCHING] or [(start, end)]
                found |= {self._side_of_piece(piece, isinstance(line, Polygon)) for piece in pieces}
            elif not position or line.edges[position - 1][1] != start:  # Otherwise it has not changed sides.
                found.add(self.side(start))
        return found

    def _side_of_piece(self, piece: Edge, is_of_ring: bool) -> Side:
        """The side on which a piece of a line lies. The piece must not cross the border.

        As in MongoDB, a line that runs along the border is inside if it has the polygon on its left.
        """
        side = self.side(_unit(_plus(*piece)))
        if side is not Side.BORDER or is_of_ring:
            return side
        return Side.INSIDE if self._encloses(_left_of(piece)) else Side.OUTSIDE

    def holds(self, shape: Line) -> bool:
        if Side.OUTSIDE in self.sides(shape):
            return False
        if not isinstance(shape, Polygon):
            return True
        return Side.INSIDE not in shape.sides(self) and self._encloses(shape._rings[0].inner_point)

    def overlaps(self, shape: Line) -> bool:
        """Whether the shape meets this polygon.

        Two polygons that share only some of their borders do not overlap.
        """
        sides = self.sides(shape)
        if not isinstance(shape, Polygon):
            return sides != {Side.OUTSIDE}
        return Side.INSIDE in sides | shape.sides(self) or self._encloses(shape._rings[0].inner_point)

    def _encloses(self, point: Vector) -> bool:
        shell, *holes = self._rings
        return shell.encloses(point) and not any(hole.encloses(point) for hole in holes)


class Cap(NamedTuple):
    """A circle on the sphere, with its inside."""

    centre: Vector
    radius: float

    def holds(self, shape: Line) -> bool:
        return math.pi - shape.distance(opposite(self.centre)) <= self.radius + 1e-15


def intersect(first: Line, second: Line) -> bool:
    if isinstance(first, Polygon):
        return first.overlaps(second)
    return second.overlaps(first) if isinstance(second, Polygon) else any(first.meetings(second))
