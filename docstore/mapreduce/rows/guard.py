"""Tries reduce on copies of real values, to learn whether it can take its own output.

This is a sample, not a proof. The trial calls are in no count.
"""

import random
from collections.abc import Sequence
from itertools import islice
from typing import Any

from docstore.errors import MapReduceError
from docstore.mapreduce.phases import Group, Tally, describe_key, headline
from docstore.mapreduce.program import Program
from docstore.mapreduce.python.copying import copy_value
from docstore.mapreduce.rows.agreement import agree
from docstore.mapreduce.rows.footprint import footprint
from docstore.mapreduce.storable import as_stored

_FIRST_TRIALS = 100  # After these, trials keep in step with the work, so that they stay a small part of it.
_VALUES_PER_TRIAL = 2_000
_SHORT_TRIAL = 6
_LONG_TRIAL = 120
_TRIAL_BYTES = 2**18


class NotCombinable(Exception):
    """Reduce cannot take its own output. The message shows how."""


class NotRepeatable(Exception):
    """Finalize cannot take its own output, as it must when a later job reduces onto this one's rows."""


class Guard:
    def __init__(self, program: Program, checks_finalize: bool) -> None:
        self._program = program
        self._checks_finalize = checks_finalize
        self._allowance = _FIRST_TRIALS
        self._random = random.Random(0)

    def check(self, groups: Sequence[Group]) -> None:
        trials = self._choose(groups)
        if not trials:
            return
        pieces = [(key, piece) for key, values in trials for piece in _pieces(values)]
        reduced = iter(self._reduce(pieces))
        regrouped: list[Group] = []
        expected = []
        for key, values in trials:
            whole, first, rest, most, head, tail = islice(reduced, 6)
            ways = [whole], [first, *values[1:]], [values[0], rest], [most, values[-1]], [head, tail]
            regrouped += [(key, way) for way in ways]
            expected += [(whole, values)] * len(ways)
        self._compare(regrouped, expected)
        if self._checks_finalize:
            for key, (head, tail) in regrouped[4::5]:
                self._check_finalize(key, head, tail)

    def check_output(self, groups: Sequence[Group]) -> None:
        """For values that reduce gave."""
        try:
            self.check(groups)
        except MapReduceError as error:
            raise NotCombinable(f"given its own output, {headline(error)}") from error

    def _choose(self, groups: Sequence[Group]) -> list[Group]:
        """The longest group, then others at random. Those whose values differ tell most."""
        if not groups:
            return []
        lengths = [len(values) for _, values in groups]
        count = min(len(groups), 3 + min(self._allowance, 60) + sum(lengths) // _VALUES_PER_TRIAL, 100)
        self._allowance = max(0, self._allowance - count)
        start = self._random.randrange(len(groups))
        rotated = [*groups[start:], *groups[:start]]
        chosen = list(islice((group for group in rotated if _varies(group[1])), count))
        chosen += rotated[: max(1, count - len(chosen))]
        key, longest = groups[lengths.index(max(lengths))]
        return [
            (key, _sample(longest, _LONG_TRIAL)),
            *((key, _sample(it, _SHORT_TRIAL)) for key, it in chosen),
        ]

    def _reduce(self, groups: Sequence[Group]) -> list[Any]:
        return self._program.reduce([(key, copy_value(values)) for key, values in groups], Tally())

    def _compare(self, regrouped: list[Group], wholes: list[tuple[Any, list[Any]]]) -> None:
        try:
            results = self._reduce(regrouped)
        except MapReduceError as error:
            raise NotCombinable(f"given its own output, {headline(error)}") from error
        show = self._program.reducer.to_python
        for (key, _), result, (whole, values) in zip(regrouped, results, wholes, strict=True):
            if not _varies([result, whole]) and repr(result) == repr(whole):  # To Python, True is 1.
                continue
            result, whole, *values = show([result, whole, *values])
            if not agree(whole, result, values):
                raise NotCombinable(
                    f"for {describe_key(key)}, {len(values)} values give {whole!r:.100} in one call, "
                    f"but {result!r:.100} in several"
                )

    def _check_finalize(self, key: bytes, earlier: Any, later: Any) -> None:
        program = self._program

        def finalize(value: Any) -> Any:
            return as_stored(program.finalize([key], [copy_value(value)], Tally())[0])

        def finish(first: Any) -> Any:
            return finalize(self._reduce([(key, [first, later])])[0])

        try:
            stored, expected = finalize(earlier), finish(earlier)
        except Exception:
            return  # Finalize may need all of a key's values. If the fault is real, the job will meet it.
        try:
            found = finish(program.reducer.from_python([stored])[0])
        except Exception as error:
            raise NotRepeatable(f"given a stored value, {headline(error)}") from error
        if not agree(expected, found, program.reducer.to_python([earlier, later])):
            raise NotRepeatable(
                f"for {describe_key(key)}, one run gives {expected!r:.100}, but two give {found!r:.100}"
            )


def _pieces(values: list[Any]) -> list[list[Any]]:
    third = len(values) // 3
    return [values, values[:1], values[1:], values[:-1], values[:third], values[third:]]


def _varies(values: list[Any]) -> bool:
    try:
        return values.count(values[0]) < len(values)
    except Exception:  # NumPy arrays refuse to say whether they are equal.
        return True


def _sample(values: list[Any], most: int) -> list[Any]:
    """At least three, so that a cut is uneven; in their order; and not all equal, unless `values` are."""
    if len(values) > 3:
        most = max(3, min(most, _TRIAL_BYTES // footprint(values[0])))
    if len(values) <= most:
        return values + [values[-1]] * (3 - len(values))
    places = {place * (len(values) - 1) // (most - 2) for place in range(most - 1)}
    if _varies(values):
        places.add(next((place for place, value in enumerate(values) if _varies([values[0], value])), 1))
    return [values[place] for place in sorted(places | {1})]
