"""Which documents of a partition each document's window holds."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, repeat
from typing import Any, cast

from docstore.expressions import compile_expression
from docstore.expressions.arguments import wrong
from docstore.expressions.instants import DATE_TYPES
from docstore.pipeline.windows.spec import Window, WindowCall
from docstore.values.codec import Document
from docstore.values.numbers import is_number
from docstore.values.order import sort_key

Partition = list[Document]
Frames = Iterator[tuple[int, int]]
"""For each document, the positions at which its window starts and stops. Neither ever moves back."""


def frames(call: WindowCall, partition: Partition) -> Frames:
    window, size = call.window or Window(), len(partition)
    if window.kind == "documents":
        starts = _counted(cast(int | None, window.lower), size, 0)
        stops = _counted(None if window.upper is None else cast(int, window.upper) + 1, size, size)
    else:
        places = sort_values(call, partition)
        _check_places(places, window)
        keys = list(map(sort_key, places))
        starts = repeat(0, size) if window.lower is None else _measured(window.lower, window, places, keys)
        stops = (
            repeat(size, size)
            if window.upper is None
            else _measured(window.upper, window, places, keys, bisect_right)
        )
    return ((start, max(start, stop)) for start, stop in zip(starts, stops, strict=True))


def sort_values(call: WindowCall, partition: Partition) -> list[Any]:
    """Each document's value of the one sort field."""
    (path,) = call.sort_by
    return list(map(compile_expression(f"${path}"), partition))


def _counted(offset: int | None, size: int, unbounded: int) -> Iterable[int]:
    if offset is None:
        return repeat(unbounded, size)
    return (min(max(position, 0), size) for position in range(offset, offset + size))


def _measured(
    offset: Any,
    window: Window,
    places: list[Any],
    keys: list[bytes],
    bisect: Callable[[list[bytes], bytes], int] = bisect_left,
) -> Iterable[int]:
    moved = compile_expression(
        {"$dateAdd": {"startDate": "$place", "unit": window.unit, "amount": offset}}
        if window.unit
        else {"$add": ["$place", offset]}
    )
    # A month before 31 March at 1:00 is earlier than a month before 30 March at 23:00. MongoDB stays put.
    return accumulate((bisect(keys, sort_key(moved({"place": place}))) for place in places), max)


def _check_places(places: list[Any], window: Window) -> None:
    for place in places:
        is_date = isinstance(place, DATE_TYPES)
        if window.unit and not is_date:
            raise wrong(5429513, "the sort field of a range window with a unit", "a date", place)
        if not window.unit and not is_number(place):
            code = 5429413 if is_date else 5429414
            raise wrong(code, "the sort field of a range window with no unit", "a number", place)
