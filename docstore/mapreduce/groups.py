"""The data that passes between the phases of a job.

A key travels as the BSON of `{"_id": key}`, so each function gets its own copy. Values are in whatever form
the language of reduce keeps them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import bson
from bson import CodecOptions

from docstore.values import codec
from docstore.values.codec import Document

CHUNK_DOCUMENTS = 500
"""How many documents are decoded at a time: few enough to stay in the processor's cache."""

Group = tuple[bytes, list[Any]]
"""A key, and its values in input order."""

Groups = dict[bytes, Group]
"""Groups by the `order.sort_key` of their keys. Among equal keys, the first one emitted is kept."""

Entry = tuple[bytes, Group]
"""An item of `Groups`."""

Row = tuple[bytes, bytes, Any]
"""A sort key, its key, and its one value."""


class DecodedRows(NamedTuple):
    """Keys as Python's values, in order, and the one value of each. Inline output needs no more."""

    keys: list[Any]
    values: list[Any]


Page = list[Row] | DecodedRows
"""Some finished rows, in order."""


@dataclass
class Tally:
    """The counts of some work. They travel with its result, so work that is repeated counts once."""

    input: int = 0
    input_on_columns: int = 0
    emit: int = 0
    reduce: int = 0
    shuffled: int = 0  # Bytes of partial results that crossed a cluster.
    counters: Counter[str] = field(default_factory=Counter)
    errors: list[Document] = field(default_factory=list)  # The errors of attempts that were retried.
    skipped: list[Any] = field(default_factory=list)  # Malformed lines of input files.
    returned_pair: str = ""  # The first key and value that map returned, as if that emitted them.
    declined: str = ""  # Why some documents that were to be mapped on columns were mapped on rows.

    def add(self, other: "Tally") -> None:
        self.input += other.input
        self.input_on_columns += other.input_on_columns
        self.emit += other.emit
        self.reduce += other.reduce
        self.shuffled += other.shuffled
        self.counters.update(other.counters)
        self.errors += other.errors
        self.skipped += other.skipped
        self.returned_pair = self.returned_pair or other.returned_pair
        self.declined = self.declined or other.declined


class Batch(Protocol):
    """The documents that map is to see, already filtered and projected."""

    def chunks(self) -> Iterator[bytes]:
        """The documents as BSON, some hundreds at a time."""

    def decoded(self) -> list[Document] | None:
        """The documents, if they are at hand with no decoding. They are not to be changed."""


def decode_keys(keys: Sequence[bytes], options: CodecOptions[Any] = codec.OPTIONS) -> list[Any]:
    return [holder["_id"] for holder in bson.decode_all(b"".join(keys), options)]
