"""A quick estimate of the memory that values take."""

import sys
from itertools import islice
from typing import Any

from docstore.mapreduce.phases import Groups, count_values

KEY_BYTES = 250  # A group's tuple, list and place in a dict.
_LOOKS = 4
_SAMPLED_GROUPS = 32


def footprint(value: Any, depth: int = 0) -> int:
    size = sys.getsizeof(value)
    value = getattr(value, "__dict__", None) or value
    if depth > 4 or not isinstance(value, dict | list | tuple | set | frozenset) or not value:
        return size
    looks = list(islice(dict.values(value) if isinstance(value, dict) else value, _LOOKS))
    return size + len(value) * sum(footprint(part, depth + 1) for part in looks) // len(looks)


def value_bytes(groups: Groups) -> int:
    """The mean size of the groups' values."""
    step = max(1, len(groups) // _SAMPLED_GROUPS)
    sampled = [values for _, values in islice(groups.values(), 0, None, step)]
    total = sum(len(values) * (footprint(values[0]) + footprint(values[-1])) for values in sampled)
    return 8 + total // (2 * sum(map(len, sampled)) or 1)


def total_bytes(groups: Groups) -> int:
    return value_bytes(groups) * count_values(groups)
