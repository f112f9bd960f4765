"""Merging groups by key, in input order, within a memory limit."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

from docstore.errors import Code
from docstore.mapreduce.failures import TOO_MANY_VALUES, describe_key, phase_failure
from docstore.mapreduce.footprint import KEY_BYTES, weigh
from docstore.mapreduce.groups import Entry, Groups, Tally
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.rows.spool import Spool
from docstore.runtime import deadline
from docstore.runtime.memory import available_memory

MEMORY_BYTES = 192 * 2**20
_PAGE_BYTES = 2**20  # Sorted groups are written, read and finished about this much at a time.
_GROWTH = 3  # A buffer combines again once it holds this many times the values that it last kept.


class Buffer:
    """Groups in memory. Their values have passed the combiner's check, so it can combine them again."""

    def __init__(self, program: Program, tally: Tally, combiner: Combiner) -> None:
        self._program, self._tally, self._combiner = program, tally, combiner
        self._groups: Groups = {}
        self._bytes = 0
        self._values = self._additions = 0
        # These are the counts just after the last combining.
        self._values_combined = self._additions_combined = 0
        self.value_bytes = 8  # The highest mean size of a value that any addition had.

    def add(self, groups: Groups) -> None:
        """The buffer takes the groups over."""
        self._weigh(groups)
        if merged := self._groups:
            for order, group in groups.items():
                if (known := merged.setdefault(order, group)) is not group:
                    known[1].extend(group[1])
        else:
            self._groups, self._values_combined = groups, self._values
        self._additions += 1
        # Ever longer waits keep the work linear, even if reduce only concatenates. They depend on counts,
        # not on estimates, so that floats are added in the same order on every run.
        has_waited = 8 * self._additions >= 9 * self._additions_combined
        if has_waited and self._values >= _GROWTH * self._values_combined:
            self._combine(self._combiner.fewest_values)

    def _combine(self, fewest_values: int) -> None:
        if self._combiner.is_on:
            combiner = Combiner(is_on=True, checks_values=False, fewest_values=fewest_values)
            self._program.combine(self._groups, self._tally, combiner)
            self._bytes = self._values = 0
            self._weigh(self._groups)
            self._values_combined, self._additions_combined = self._values, self._additions

    def _weigh(self, groups: Groups) -> None:
        count, size = weigh(groups)
        self._values += count
        self._bytes += count * size
        self.value_bytes = max(self.value_bytes, size)

    def outgrows(self, limit: int) -> bool:
        """Whether it has passed `limit` bytes, and combining does not bring it well below."""
        if self._size() <= limit:
            return False
        self._combine(fewest_values=2)
        return self._size() > 0.7 * limit

    def _size(self) -> int:
        key_bytes = KEY_BYTES + 2 * len(next(reversed(self._groups), b""))
        return self._bytes + key_bytes * len(self._groups)

    def take(self) -> Groups:
        groups, self._groups = self._groups, {}
        self._bytes = self._values = 0
        return groups


class Shuffle:
    """An external merge sort by key. A full buffer is sorted and written to the spool as one run.

    The buffer may take a `share` of the memory limit."""

    def __init__(
        self, program: Program, tally: Tally, combiner: Combiner, spool: Spool, share: float = 1
    ) -> None:
        self._limit = int(share * MEMORY_BYTES)
        self._buffer = Buffer(program, tally, combiner)
        self._spool = spool
        self._runs: list[Iterable[list[Entry]]] = []

    def add(self, groups: Groups) -> None:
        """The groups must come in input order."""
        self._buffer.add(groups)
        if self._buffer.outgrows(self._limit):
            self._runs.append(self._spool.write(self._paged(self._cut(self._take_sorted()))))

    def pages(self) -> Iterator[list[Entry]]:
        """Each key once, in order, with all its values."""
        if not self._runs:
            return self._paged(self._take_sorted())
        runs = [*map(chain.from_iterable, self._runs), self._take_sorted()]
        return self._paged(self._joined(heapq.merge(*runs, key=itemgetter(0))))

    def _take_sorted(self) -> Iterator[Entry]:
        groups = self._buffer.take()
        return ((order, groups.pop(order)) for order in sorted(groups))

    def _cut(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Cut long groups up, because the merge holds the first page of every run at once."""
        most = max(1, _PAGE_BYTES // self._buffer.value_bytes)
        for entry in entries:
            order, (key, values) = entry
            if len(values) <= most:
                yield entry
            else:
                yield from ((order, (key, values[at : at + most])) for at in range(0, len(values), most))

    def _joined(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for order, equals in groupby(entries, itemgetter(0)):
            groups = map(itemgetter(1), equals)
            key, values = next(groups)
            size = 0
            for group in groups:
                values += group[1]
                if len(values) * self._buffer.value_bytes > MEMORY_BYTES:
                    size = size or len(values) * weigh({order: (key, values)})[1]
                    size += len(group[1]) * weigh({order: group})[1]
                    if size > available_memory():  # Reduce needs room to work, too.
                        raise phase_failure(
                            "reduce", describe_key(key), TOO_MANY_VALUES, "", Code.ExceededMemoryLimit
                        )
            yield order, (key, values)

    def _paged(self, entries: Iterable[Entry]) -> Iterator[list[Entry]]:
        page: list[Entry] = []
        size, value_bytes = 0, self._buffer.value_bytes
        for entry in entries:
            page.append(entry)
            size += KEY_BYTES + len(entry[1][1]) * value_bytes
            if size >= _PAGE_BYTES:
                deadline.check()
                yield page
                page, size = [], 0
        if page:
            yield page
