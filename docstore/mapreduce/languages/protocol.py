"""What the engine asks of a language. Every call is in bulk, because JavaScript runs in another process."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from docstore.mapreduce.groups import Batch, Group, Groups, Tally
from docstore.plans.plan import Step

if TYPE_CHECKING:
    from docstore.plans.folds import Fold

MOST_EMITTED = 100_000
"""The number of values that fills the buffer of a map that cannot weigh them."""


@dataclass
class Combiner:
    """Whether reduce may be applied to only some of a key's values."""

    is_on: bool
    checks_values: bool = True  # False under `combine=True`, which is the user's promise for any value.
    fewest_values: int = 2  # A key with fewer is left as it is.
    first_checked: tuple[Any, ...] = ()  # A Python copy of one value, to check later ones against.


class Language(Protocol):
    """A job's functions in one language, with their scope. An instance serves one process for a whole job.

    A language keeps values in a form of its own. Plans, folds and columns know only Python's values, which
    `to_python` and `from_python` convert. So any map goes with any reduce and finalize, on either engine."""

    sees_time_zone: bool  # Whether map gets dates in the client's time zone, or else in UTC.
    reduces_columns: bool  # Whether `call` also takes the lists of values for reduce as a column.

    def lower_map(self) -> tuple[Step, ...]:
        """Steps that emit what map does, as reduce's `from_python` takes it. Raises `Declined` if none can.

        A step may raise `Declined` when it meets a value, and `map` then runs on the documents around it."""

    def prove_fold(self) -> "Fold":
        """The fold that reduce computes. Raises `Declined`, with the reason, if its code proves none.

        On Python values that the fold accepts, it gives what `from_python`, reduce and `to_python` would."""

    def finalizes_to_length(self) -> bool:
        """Whether finalize is known to do nothing but return the length of its value."""

    def why_impure(self, phases: Collection[str]) -> str | None:
        """A phrase such as "map calls print", unless its functions among `phases` are known to be pure."""

    def fingerprint(self) -> bytes:
        """Bytes that change with its functions, which are pure, or all they use. It may raise `Impure`."""

    def needs_one_context(self) -> bool:
        """Whether the functions keep state between calls, so that they run here even if `workers` is set."""

    def map(self, batch: Batch, tally: Tally, combiner: Combiner) -> Iterator[Groups]:
        """What the batch emits, in input order, counted in `tally.input` and `tally.emit`.

        It yields whenever its buffer is full, and at the end, so memory does not grow with the batch.
        While `combiner` is on, reduce is in this language too, and the groups have been through `combine`."""

    def combine(self, groups: Groups, tally: Tally, combiner: Combiner) -> None:
        """Reduce each key's values to one, in place, and count the calls in `tally.reduce`.

        It first checks every value, a key's only one too. If the proof that reduce is a fold does not hold
        for one of them, it combines nothing and turns `combiner` off."""

    def reduce(self, groups: Sequence[Group], tally: Tally) -> list[Any]:
        """One call for each group, which the engine counts. It may change the values."""

    def finalize(self, keys: Sequence[bytes], values: Sequence[Any], tally: Tally) -> list[Any]: ...

    def call(self, phase: str, keys: Sequence[Any], arguments: Sequence[Any], tally: Tally) -> list[Any]:
        """As `reduce` or `finalize`, for keys that are Python's values. Nothing else holds the arguments."""

    def forget_keys(self) -> None:
        """Forget how earlier batches spelt their keys, such as 1.0 for 1."""

    def state(self) -> object:
        """A value that changes if a function changes a variable in a way that the caller could see."""

    def to_python(self, values: list[Any]) -> list[Any]: ...

    def from_python(self, values: list[Any]) -> list[Any]: ...

    def close(self) -> None: ...
