"""Which records of a new sequence of fingerprints are those of a known one."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import compress, count, islice
from operator import and_
from typing import NamedTuple

from docstore.transfer.history.fingerprints import LONG_RUN

# Where a record repeats very often, only this many of its places are tried.
_TRIES = 200
_TRIES_A_SEED = 4


class SharedRun(NamedTuple):
    """Records that follow one another in both sequences."""

    start: int
    known_start: int
    length: int

    @property
    def end(self) -> int:
        return self.start + self.length

    @property
    def known_end(self) -> int:
        return self.known_start + self.length


def windows(new: "array[int]", known: "array[int]") -> Iterator[SharedRun]:
    """The ways in which both can be ranges of one longer sequence: they agree wherever they overlap."""
    if new and known:
        yield from (SharedRun(0, at, length) for at, length in _continued_by(known, new, 0))
        yield from (SharedRun(at, 0, length) for at, length in _continued_by(new, known, 1))


def _continued_by(earlier: "array[int]", later: "array[int]", at: int) -> Iterator[tuple[int, int]]:
    """Where `later` may start in `earlier`, and how many records they then share."""
    tries = 0
    while tries < _TRIES:
        try:
            at = earlier.index(later[0], at)
        except ValueError:
            return
        length = min(len(earlier) - at, len(later))
        if earlier[at + length - 1] == later[length - 1]:
            agreed = _agreement(memoryview(earlier)[at:], memoryview(later))
            tries += agreed >= min(length, LONG_RUN)
            if agreed == length:
                yield at, length
        at += 1


def seeded_runs(new: "array[int]", known: "array[int]", seeds: Collection[int]) -> list[SharedRun]:
    """The runs through these fingerprints, the longest first, with no record in two of them."""
    places = defaultdict(list)
    for at in compress(count(), map(seeds.__contains__, known)):
        places[known[at]].append(at)
    found, covered = [], 0
    ours, theirs = memoryview(new), memoryview(known)
    for at in compress(count(), map(places.__contains__, new)):
        if at < covered:
            continue
        for known_at in islice(places[new[at]], _TRIES_A_SEED):
            before = _agreement(ours[:at][::-1], theirs[:known_at][::-1])
            after = _agreement(ours[at:], theirs[known_at:])
            found.append(SharedRun(at - before, known_at - before, before + after))
            covered = max(covered, at + after if before + after >= LONG_RUN else 0)
    pairing = _Pairing(new, known)
    for run in sorted(set(found), key=lambda run: (-run.length, run)):
        longest = pairing.runs[0] if pairing.runs else run
        # A short run on the wrong side of the longest is a later record that equals an earlier one.
        if run.length >= LONG_RUN or (run.start < longest.start) == (run.known_start < longest.known_start):
            pairing.add(run)
    return pairing.runs


def filled(new: "array[int]", known: "array[int]", runs: list[SharedRun]) -> list[SharedRun]:
    """The runs of `seeded_runs`, and the equal records that lie between them."""
    pairing, longest = _Pairing(new, known), runs[0]
    for run in runs:
        pairing.add(run)
    pairing.fill(range(longest.start), range(longest.known_start))
    pairing.fill(range(longest.end, len(new)), range(longest.known_end, len(known)))
    in_order = list(pairing.runs)
    pairing.fill(range(len(new)), range(len(known)))
    is_reordered = sum(run.length for run in pairing.runs) == min(len(new), len(known))
    return pairing.runs if is_reordered else in_order


class _Pairing:
    def __init__(self, new: "array[int]", known: "array[int]") -> None:
        self._new, self._known = new, known
        self._is_free, self._is_known_free = bytearray(b"\1" * len(new)), bytearray(b"\1" * len(known))
        self.runs: list[SharedRun] = []

    def add(self, run: SharedRun) -> None:
        """Add the run's first free records. Two runs overlap where one of two equal lines was deleted."""
        ours = self._is_free[run.start : run.end]
        theirs = self._is_known_free[run.known_start : run.known_end]
        free = bytes(map(and_, ours, theirs)) if 0 in ours or 0 in theirs else ours
        if (skipped := free.find(1)) >= 0:
            length = (free + b"\0").find(0, skipped) - skipped
            run = SharedRun(run.start + skipped, run.known_start + skipped, length)
            self._is_free[run.start : run.end] = bytes(length)
            self._is_known_free[run.known_start : run.known_end] = bytes(length)
            self.runs.append(run)

    def fill(self, ours: range, theirs: range) -> None:
        """Pairs the free records of the two ranges that are equal, earliest first."""
        free = list(compress(ours, self._is_free[ours.start : ours.stop]))
        wanted, places = set(map(self._new.__getitem__, free)), defaultdict(list)
        for at in compress(theirs, self._is_known_free[theirs.start : theirs.stop]):
            if self._known[at] in wanted:
                places[self._known[at]].append(at)
        for equal in places.values():
            equal.reverse()
        for at in free:
            if places.get(self._new[at]):
                self.add(SharedRun(at, places[self._new[at]].pop(), 1))


def _agreement(one: memoryview, other: memoryview) -> int:
    """How many records they share at their start."""
    most, agreed, step = min(len(one), len(other)), 0, 1
    while step and agreed < most:
        end = min(agreed + step, most)
        if one[agreed:end] == other[agreed:end]:
            agreed, step = end, 2 * step
        else:
            step //= 2
    return agreed
