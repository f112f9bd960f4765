"""Which fields of a file's records a job needs. A reader may give more."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

Wanted = dict[str, "Wanted"] | None
"""The fields by name, each with what is needed within it. None stands for all."""


def wanted_paths(paths: Iterable[Sequence[str]]) -> dict[str, Wanted]:
    """The paths a.b, c and c.d give {"a": {"b": None}, "c": None}."""
    rests = defaultdict(list)
    for first, *rest in paths:
        rests[first].append(rest)
    return {name: wanted_paths(own) if all(own) else None for name, own in rests.items()}
