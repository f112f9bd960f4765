"""What the engine asks of a language, and the data that passes between the phases.

Every call is in bulk, because JavaScript runs in another process. A key travels as the BSON of
`{"_id": key}`, so each function gets its own copy. Values are in whatever form their language likes.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from docstore.errors import Code, MapReduceError, failure
from docstore.values import codec
from docstore.values.codec import Document

_MOST_ERROR_TEXT = 10_000

Group = tuple[bytes, list[Any]]
"""A key, and its values in input order."""

Groups = dict[bytes, Group]
"""By `order.sort_key` of the key. Of keys that are equal, the first emitted stands for all."""

Row = tuple[bytes, bytes, Any]
"""A sort key, its key, and its one value."""


@dataclass
class Tally:
    """What some work adds to a job's figures. It travels with that work's result, so it counts once."""

    input: int = 0
    emit: int = 0
    reduce: int = 0
    shuffled: int = 0  # Bytes of partial results that crossed a cluster.
    counters: Counter[str] = field(default_factory=Counter)
    errors: list[Document] = field(default_factory=list)  # Of attempts that were retried.
    skipped: list[Any] = field(default_factory=list)  # Malformed lines of input files.

    def add(self, other: "Tally") -> None:
        self.input += other.input
        self.emit += other.emit
        self.reduce += other.reduce
        self.shuffled += other.shuffled
        self.counters.update(other.counters)
        self.errors += other.errors
        self.skipped += other.skipped


class Batch(Protocol):
    """The documents that map is to see, already filtered and projected."""

    def chunks(self) -> Iterator[bytes]:
        """As BSON, some hundreds at a time."""

    def decoded(self) -> list[Document] | None:
        """The documents, if they are at hand with no decoding. They are not to be changed."""


class Phases(Protocol):
    """A job's functions in one language, with their scope. One instance serves a process for a whole job."""

    def map(self, batch: Batch, tally: Tally, samples: list[Group] | None) -> Groups:
        """Count `input` and `emit`. If given `samples`, it may also reduce the values of each key: it then
        counts those calls, and adds the unreduced values of some of those keys for the guard to try."""

    def reduce(self, groups: Sequence[Group], tally: Tally) -> list[Any]:
        """One call for each group, which the engine counts. It may change the values."""

    def finalize(self, keys: Sequence[bytes], values: Sequence[Any], tally: Tally) -> list[Any]: ...

    def to_python(self, values: list[Any]) -> list[Any]: ...

    def from_python(self, values: list[Any]) -> list[Any]: ...

    def close(self) -> None: ...


def count_values(groups: Groups) -> int:
    return sum([len(values) for _, values in groups.values()])


def decode_keys(keys: Sequence[bytes]) -> list[Any]:
    return [holder["_id"] for holder in codec.decode_all(b"".join(keys))]


def describe_key(key: bytes) -> str:
    return f"the key {decode_keys([key])[0]!r:.200}"


def describe_document(document: Document) -> str:
    if "_id" in document:
        return f"the document with _id {document['_id']!r:.200}"
    return f"the document {document!r:.300}"


def headline(error: BaseException) -> str:
    """Its message, without the traceback."""
    return (
        str(error)
        .removesuffix((getattr(error, "details", None) or {}).get("traceback", "").rstrip())
        .rstrip()
    )


def error_record(error: BaseException, batch: int | None) -> Document:
    """An entry of a job's `errors`."""
    details = getattr(error, "details", None) or {}
    traceback = details.get("traceback")
    return {
        "batch": batch,
        "phase": details.get("phase"),
        "message": _storable_text(headline(error) or repr(error)),
        "traceback": traceback and _storable_text(traceback),
    }


def _storable_text(text: str) -> str:
    """An exception may quote a whole document, or bytes that were not UTF-8."""
    return text[:_MOST_ERROR_TEXT].encode(errors="backslashreplace").decode()


def phase_failure(
    phase: str, place: str, cause: str, traceback: str, code: int = Code.UnknownError
) -> Exception:
    """`place` comes from `describe_key` or `describe_document`."""
    message = f"{phase} failed on {place}: {cause}\n{traceback}".rstrip()
    return failure(code, message, MapReduceError, phase=phase, traceback=traceback)
