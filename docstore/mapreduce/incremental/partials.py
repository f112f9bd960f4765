"""Each key's partial results: its values in every slice that emitted it, combined if reduce is a fold."""

from collections.abc import Iterable, Iterator, Set
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple

from docstore.mapreduce.finish import Finisher
from docstore.mapreduce.groups import Groups, Tally
from docstore.mapreduce.incremental.ledger import Ledger, LedgerEntry, key_entry, slice_entry
from docstore.mapreduce.incremental.packing import Unstorable, pack
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.output import encode_rows
from docstore.mapreduce.rows.shuffle import Shuffle
from docstore.mapreduce.rows.spool import Spool
from docstore.mapreduce.spec import Spec
from docstore.mapreduce.target import EncodedRow

FEWEST_TO_COMBINE = 4
_MOST_KEY_BYTES = 2**29  # Safely under SQLite's limit of a gigabyte for a blob.

Partial = list[Any]
"""A slice's start, the key as that slice first emitted it, and the values."""


class Page(NamedTuple):
    """The rows and ledger entries to write for some consecutive keys."""

    rows: list[EncodedRow]
    gone: list[bytes]  # The sort keys that nothing emits any more.
    entries: list[LedgerEntry]


class TouchedKeys:
    """The keys that gain or lose a partial result in this run.

    `stale` has the slices whose earlier partial results no longer hold.
    """

    def __init__(self, spec: Spec, program: Program, ledger: Ledger, stale: Set[int], spool: Spool) -> None:
        self._spec, self._program, self._ledger, self._stale = spec, program, ledger, stale
        self._finisher = Finisher(spec, program)
        self._shuffle = Shuffle(program, Tally(), Combiner(is_on=False), spool)

    def collect(self, mapped: Iterable[tuple[int, Groups]]) -> Iterator[LedgerEntry]:
        """Take in what the changed slices emit. Yields the ledger's new list of keys for each slice."""
        for slice in self._stale:
            # None adds no partial result, but makes the key be reduced again.
            self._shuffle.add({order: (b"", [None]) for order in self._keys_of(slice)})
            yield slice_entry(slice), None
        for slice, own in groupby(mapped, itemgetter(0)):
            keys = set() if slice in self._stale else self._keys_of(slice)
            for _, groups in own:
                keys.update(groups)
                self._shuffle.add({order: (key, [[slice, key, it]]) for order, (key, it) in groups.items()})
            yield slice_entry(slice), pack(list(keys))

    def _keys_of(self, slice: int) -> set[bytes]:
        [[keys]] = self._ledger.read([slice_entry(slice)])
        return set(keys)

    def pages(self, may_combine: bool, tally: Tally) -> Iterator[Page]:
        """Join each key's new partial results to its stored ones, and reduce them to its row."""
        for entries in self._shuffle.pages():
            unmerged = iter(entries)
            for stored in self._ledger.read([key_entry(order) for order, _ in entries]):
                pairs = zip(stored, unmerged, strict=False)
                merged = {order: self._merged(old, new) for old, (order, (_, new)) in pairs}
                if may_combine:
                    self._combine(chain.from_iterable(merged.values()), tally)
                yield self._page(merged, tally)

    def _merged(self, stored: list[Partial], new: list[Partial | None]) -> list[Partial]:
        """One partial result for each slice, in order."""
        kept = [partial for partial in _with_keys(stored) if partial[0] not in self._stale]
        merged: list[Partial] = []
        for partial in sorted([*kept, *filter(None, new)], key=itemgetter(0)):
            if merged and merged[-1][0] == partial[0]:
                merged[-1][2] += partial[2]
            else:
                merged.append(partial)
        return merged

    def _combine(self, partials: Iterable[Partial], tally: Tally) -> None:
        """Reduce long lists of values early.

        Otherwise a slice that grows over many runs would keep a value from each run.
        """
        long = [(key, values) for _, key, values in partials if len(values) >= FEWEST_TO_COMBINE]
        groups = {b"%d" % number: group for number, group in enumerate(long)}
        self._program.combine(groups, tally, Combiner(is_on=True, checks_values=False))

    def _page(self, merged: dict[bytes, list[Partial]], tally: Tally) -> Page:
        # They are packed first, because reduce may change the values.
        entries = [(key_entry(order), _packed(it) if it else None) for order, it in merged.items()]
        groups = [
            (order, (partials[0][1], list(chain.from_iterable(map(itemgetter(2), partials)))))
            for order, partials in merged.items()
            if partials
        ]
        [rows] = self._finisher.finish([groups], tally)
        return Page(encode_rows(rows, self._spec), [order for order, it in merged.items() if not it], entries)


def _packed(partials: list[Partial]) -> bytes:
    """One key's partial results as bytes. A key that is spelt as in the slice before is stored as None."""
    pairs = zip(partials, [None, *map(itemgetter(1), partials)], strict=False)
    data = pack([[slice, None if key == before else key, values] for (slice, key, values), before in pairs])
    if len(data) > _MOST_KEY_BYTES:
        raise Unstorable("more values for one key than can be kept between runs")
    return data


def _with_keys(stored: list[Partial]) -> list[Partial]:
    key = None
    for partial in stored:
        key = partial[1] = partial[1] or key
    return stored
