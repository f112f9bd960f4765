"""A quick estimate of the memory that values take."""

import sys
from bisect import bisect
from itertools import accumulate, islice
from typing import Any

from docstore.mapreduce.groups import Groups

KEY_BYTES = 250  # A group's tuple, list and place in a dict.
_SAMPLED_ITEMS = 4
# Where values are sampled, from 0 to 1. Steps of the golden ratio follow no pattern that the data may have.
_SHARES = [n * 0.618034 % 1 for n in range(48)]


def footprint(value: Any, depth: int = 0) -> int:
    """About how many bytes the value takes, judged from the first few items of each container."""
    if value is None or (type(value) in (int, bool) and 0 <= value <= 256):
        return 0  # Python shares these objects.
    size = sys.getsizeof(value)
    value = getattr(value, "__dict__", None) or value
    if depth > 4 or not isinstance(value, dict | list | tuple | set | frozenset) or not value:
        return size
    items = list(islice(dict.values(value) if isinstance(value, dict) else value, _SAMPLED_ITEMS))
    return size + len(value) * sum(footprint(part, depth + 1) for part in items) // len(items)


def weigh(groups: Groups) -> tuple[int, int]:
    """The number of values, and their mean size in bytes, from a sample of all the values."""
    lists = [values for _, values in groups.values()]
    ends = list(accumulate(map(len, lists)))
    if not ends:
        return 0, 0
    sampled = []
    for place in {int(ends[-1] * share) for share in _SHARES[: 2 + ends[-1] // 4]}:
        index = bisect(ends, place)
        sampled.append(lists[index][place - ends[index]])
    return ends[-1], 8 + sum(map(footprint, sampled)) // len(sampled)
