"""What a report with `out=name` keeps between runs. It is all derived data of the target.

| name | holds |
| --- | --- |
| `run` | random bytes, which each commit changes |
| `coverage` | the job, and the slices that it has mapped |
| `slice N` | the sort keys that the slice which starts at row N emitted |
| a key's digest | that key's partial results, one for each slice |
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from docstore.mapreduce.incremental.identity import Identity
from docstore.mapreduce.incremental.overtaken import Overtaken
from docstore.mapreduce.incremental.packing import pack, unpack
from docstore.mapreduce.incremental.slices import Slice
from docstore.storage import Namespace, Segment, Store, Table

PAGE_BYTES = 2**20

LedgerEntry = tuple[str, bytes | None]
"""A name, and its new data or None to delete it."""


class Coverage(NamedTuple):
    identity: Identity
    source: int | None  # The id of the collection, which a drop changes.
    segments: Sequence[Segment]
    slices: Sequence[Slice]
    is_combined: bool  # Whether every value so far has passed the fold's check.
    # A copy of one value, to check later ones against.
    first_checked: Sequence[Any]
    target_stamps: Sequence[bytes] = ()


def key_entry(sort_key: bytes) -> str:
    return hashlib.blake2b(sort_key, digest_size=16).hexdigest()


def slice_entry(start: int) -> str:
    return f"slice {start}"


class Ledger:
    """The ledger as one run found it. Every later use checks that it is still the same."""

    def __init__(self, store: Store, namespace: Namespace) -> None:
        self._store, self._namespace = store, namespace
        with store.read() as transaction:
            target = transaction.table(namespace)
            self._run, packed = _entry(target, "run"), _entry(target, "coverage")
            self._stamps = _stamps(target)
        self.coverage = _unpack_coverage(packed) if packed else None
        self.why_disregarded = ""
        self.is_intact = self.coverage is not None and self.coverage.target_stamps == self._stamps

    def disregard(self, why: str) -> None:
        """Treat the ledger as empty from now on, so that the run builds the target in full."""
        self.coverage, self.why_disregarded = None, why

    def read(self, names: Sequence[str]) -> Iterator[list[Any]]:
        """The entries in pages, so that few large ones are in memory at once. An absent one is `[]`."""
        while names:
            page = self._read_page(names) if self.coverage else [None] * len(names)
            yield [unpack(entry) if entry else [] for entry in page]
            names = names[len(page) :]

    def _read_page(self, names: Sequence[str]) -> list[bytes | None]:
        page: list[bytes | None] = []
        size = 0
        with self._store.read() as transaction:
            target = transaction.table(self._namespace)
            self.check(target)
            while len(page) < len(names) and size < PAGE_BYTES:
                page.append(_entry(target, names[len(page)]))
                size += len(page[-1] or b"")
        return page

    def check(self, target: Table | None, with_rows: bool = False) -> None:
        if _entry(target, "run") != self._run or (with_rows and _stamps(target) != self._stamps):
            raise Overtaken

    def record(self, target: Table, coverage: Coverage) -> None:
        """Store what this run has covered. Call it last in the transaction that writes the rows."""
        identity, source, segments, slices, *rest = coverage._replace(target_stamps=_stamps(target))
        packed = pack([identity, source, [*map(list, segments)], [*map(list, slices)], *rest])
        target.derived.put_all([("run", os.urandom(16)), ("coverage", packed)])


def _entry(target: Table | None, name: str) -> bytes | None:
    return target.derived.find(name) if target else None


def _stamps(target: Table | None) -> list[bytes]:
    return [segment.stamp for segment in target.segments()] if target else []


def _unpack_coverage(packed: bytes) -> Coverage:
    identity, source, segments, slices, *rest = unpack(packed)
    return Coverage(identity, source, [*map(Segment._make, segments)], [*map(Slice._make, slices)], *rest)
