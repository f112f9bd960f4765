"""The laws that a reduce must obey to take its own output: re-reducing and regrouping change nothing.

`check_reduce` tries them on values that a test gives. A job with `out={"reduce": ...}` tries them on copies
of its own values, to refuse functions that are plainly unfit. Passing proves nothing,
so it never allows a faster way.
"""

import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.agreement import agree, lists_sets
from docstore.mapreduce.failures import describe_key
from docstore.mapreduce.groups import Group, Tally
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.python.copying import copy_value
from docstore.mapreduce.spec import Spec
from docstore.mapreduce.storable import as_stored
from docstore.runtime import deadline

Regrouping = list["int | Regrouping"]
"""The arguments of one call of reduce. Each is the position of a value, or an inner call."""

_MOST_CUTS = 12
_FIRST_KEYS = 16  # A job tries this many keys at first, and `_LATER_KEYS` of each later page.
_LATER_KEYS = 2
_VALUES_PER_KEY = 4


def regroupings(places: list[int]) -> Iterator[tuple[str, Regrouping]]:
    """Ways to split one call of reduce into several, each with its law's name. The plainest come first.

    For `[0, 1, 2]`, one of them is `[[0, 1], 2]`, which stands for `reduce([reduce([a, b]), c])`."""
    yield "re-reducing", [[*places]]
    if (count := len(places)) == 1:
        return
    for cut in sorted({1, count - 1, *random.Random(0).sample(range(1, count), min(count - 1, _MOST_CUTS))}):
        head: Regrouping = [*places[:cut]]
        tail: Regrouping = [*places[cut:]]
        yield "regrouping", [head, *tail]
        yield "regrouping", [*head, tail]
        yield "regrouping", [head, tail]
    yield "regrouping", [[place] for place in places]


def evaluate(program: Program, group: Group, call: Regrouping) -> Any:
    """What reduce gives for `call`, on copies of the group's values. The calls are in no count."""
    key, values = group
    arguments = [
        copy_value(values[it]) if isinstance(it, int) else evaluate(program, group, it) for it in call
    ]
    return program.reduce([(key, arguments)], Tally())[0]


class Laws:
    """The trials of one job."""

    def __init__(self, spec: Spec, program: Program) -> None:
        self._spec, self._program = spec, program
        self._keys_to_try = _FIRST_KEYS

    @cached_property
    def apply(self) -> bool:
        """Whether this job's functions are tried. Only pure ones are, because a trial must leave no trace."""
        spec = self._spec
        if not spec.reduces_onto_stored or (spec.finalize is None and self._is_fold):
            return False
        return not self._program.why_impure(("reduce", "finalize"))

    @cached_property
    def _is_fold(self) -> bool:
        return self._program.why_not_fold is None

    def enforce(self, groups: Sequence[Group]) -> None:
        """Try some of the groups. Those whose values differ tell most, so they come first."""
        if not (groups and self.apply):
            return
        count, self._keys_to_try = self._keys_to_try, _LATER_KEYS
        varied = list(islice((group for group in groups if _first_other(group[1])), count))
        for key, values in [*varied, *groups[: max(1, count - len(varied))]]:
            group = key, _sample(values)
            if not self._is_fold:
                self._try_reduce(group)
            if self._spec.finalize is not None:
                self._try_finalize(group)

    def _try_reduce(self, group: Group) -> None:
        to_python, places = self._program.reducer.to_python, list(range(len(group[1])))
        try:
            [expected] = to_python([evaluate(self._program, group, [*places])])
        except MapReduceError:
            return  # Reduce may need all of a key's values. If the fault is real, the job will meet it.
        for _, call in regroupings(places):
            try:
                [found] = to_python([evaluate(self._program, group, call)])
            except MapReduceError as error:
                raise _refusal(f"reduce cannot take its own output: {_first_line(error)}") from None
            if not self._agree(expected, found, group):
                raise _refusal(
                    f"reduce cannot take its own output: for {describe_key(group[0])}, {len(places)} values "
                    f"give {expected!r:.100} in one call, but {found!r:.100} in several"
                )

    def _try_finalize(self, group: Group) -> None:
        """One run on all the values must equal a run on the first two, stored, and a run on the rest."""
        program, key = self._program, group[0]

        def finished(values: list[Any], call: Regrouping) -> Any:
            [final] = program.finalize([key], [evaluate(program, (key, values), call)], Tally())
            return as_stored(final, self._spec.codec_options)

        rest: Regrouping = [*range(2, len(group[1]))]
        try:
            stored, expected = finished(group[1], [0, 1]), finished(group[1], [[0, 1], rest])
        except Exception:
            return  # Finalize too may need all of a key's values.
        problem = "reduce cannot carry on from a finalized value"
        try:
            found = finished([*program.reducer.from_python([stored]), *group[1][1:]], [0, rest])
        except Exception as error:
            raise _refusal(f"{problem}: given a stored value, {_first_line(error)}") from None
        if not self._agree(expected, found, group):
            raise _refusal(
                f"{problem}: for {describe_key(key)}, one run gives {expected!r:.100}, "
                f"but two give {found!r:.100}"
            )

    def _agree(self, expected: Any, found: Any, group: Group) -> bool:
        inputs = self._program.reducer.to_python(group[1])
        return agree(expected, found, inputs) or (
            lists_sets(self._spec.reduce) and agree(expected, found, inputs, any_order=True)
        )


def _first_other(values: list[Any]) -> int:
    """The position of the first value that differs from the first of all, or 0 if none does."""
    try:
        if values.count(values[0]) == len(values):
            return 0
        return next(place for place, value in enumerate(values) if value != values[0])
    except Exception:  # NumPy arrays refuse to say whether they are equal.
        return len(values) - 1


def _sample(values: list[Any]) -> list[Any]:
    """Choose three or more values, in order, so that a cut is uneven. They differ if they can."""
    if len(values) <= _VALUES_PER_KEY:
        return values + [values[-1]] * (3 - len(values))
    return [values[place] for place in sorted({0, _first_other(values), len(values) // 2, len(values) - 1})]


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _refusal(cause: str) -> Exception:
    deadline.check()  # A trial also fails when the job is cancelled or out of time.
    message = (
        f"out={{'reduce': ...}} would give wrong rows, since {cause}. Nothing was written. Keep the running "
        "figures in the value, such as {'sum': ..., 'count': ...}, and let finalize only add fields"
    )
    return failure(Code.BadValue, message, MapReduceError)
