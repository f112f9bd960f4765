"""Whether the records that a file shares with a lineage are the same records, or equal by chance."""

import math
from array import array
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from docstore.formats.file_format import FileFormat
from docstore.transfer.history.alignment import SharedRun, filled, seeded_runs, windows
from docstore.transfer.history.fingerprints import LONG_RUN, fingerprint
from docstore.transfer.history.lineages import Lineage

_BLANK = fingerprint(b"")
_NEARBY = 1000


@dataclass
class Comparison:
    """A range of a file's records beside a range of a lineage's. Runs count from the start of each range."""

    format: FileFormat
    new: "array[int]"
    new_start: int
    new_total: int
    lineage: Lineage
    known: "array[int]"
    known_start: int
    is_resumed: bool  # Whether a bookmark shows that both ranges start at the same record.
    is_related: bool  # Whether it is the lineage's own file, by name or inode, or a copy of that.
    is_held_by_another: bool  # Whether another file of this load has the lineage's records.

    def drop_last(self) -> None:
        self.new.pop()
        self.new_total -= 1

    def is_window(self, run: SharedRun) -> bool:
        """Whether the run reaches, on each side, an end of the file or of the lineage."""
        return not self._room_before(run) and not self._room_after(run)

    def starts_both(self, run: SharedRun) -> bool:
        return run.start == run.known_start == 0 and (
            self.is_resumed or self.new_start == self.known_start == 0
        )

    def ends_file(self, run: SharedRun) -> bool:
        return self.new_start + run.end == self.new_total

    def ends_lineage(self, run: SharedRun) -> bool:
        return self.known_start + run.known_end == self.lineage.length

    def same_records(self, anchors: Collection[int], is_loaded: bytes | bytearray) -> list[SharedRun]:
        """`is_loaded` marks the records of `new` that other lineages account for."""
        for run in filter(self.is_window, windows(self.new, self.known)):
            has_new = is_loaded.find(0, run.start, run.end) >= 0
            if has_new and not self._is_chance([run]) and not self._is_reordered(run):
                return [run]
        if self.format.has_boilerplate and not self.is_related:
            return []
        runs = self._scattered_runs(anchors)
        shared = _length(runs)
        long_runs = [
            it for it in runs if it.length >= LONG_RUN and (self.is_related or self._distinct([it]) > 1)
        ]
        # Any two files of a few much repeated records hold the same ones, so only their order is a sign.
        if not runs or (shared >= LONG_RUN and self._are_much_repeated(runs)):
            return long_runs
        if self.is_related and 2 * shared > self._extent(runs) and not self._is_chance(runs):
            return runs
        if self.is_related and self.format.is_log and _are_in_step(runs):
            return runs
        # Servers behind one load balancer log equal health checks, each among hits of its own.
        return runs if shared >= max(LONG_RUN, 0.9 * _span(runs)) else long_runs

    def edits(self, runs: list[SharedRun]) -> Iterator[tuple[int, int]]:
        """The place and the old fingerprint of each line that stands where another stood.

        A server only appends, so it is no new hit if shared lines follow it, or neither log goes on."""
        start, end = SharedRun(0, 0, 0), SharedRun(len(self.new), len(self.known), 0)
        is_end_short = bool(runs) and LONG_RUN * (end.start - max(runs).end) <= _length(runs)
        has_end = is_end_short and self.ends_file(end) and self.ends_lineage(end)
        for before, after in pairwise([start] * self.starts_both(start) + sorted(runs) + [end] * has_end):
            old = self.known[before.known_end : after.known_start]
            if len(old) == after.start - before.end:
                yield from ((at, it) for at, it in enumerate(old, before.end) if it != _BLANK)

    def _is_reordered(self, window: SharedRun) -> bool:
        """Sorting a file may put its last lines first, which looks like a short overlap of two ends."""
        if window.length >= LONG_RUN or window.start == window.known_start:
            return False
        first = set(self.new[:_NEARBY])
        return len(first) > 2 * window.length + 1 and first.issubset(self.known)

    def _scattered_runs(self, anchors: Collection[int]) -> list[SharedRun]:
        is_small = len(self.new) <= 20 * LONG_RUN
        if not self.is_related and min(len(self.new), len(self.known)) < LONG_RUN:
            return []
        runs = seeded_runs(self.new, self.known, set(self.new) if is_small else anchors)
        # About one record in 25 is an anchor, so with few in common the rest are not worth pairing.
        if runs and (self.is_related or 2 * LONG_RUN * _length(runs) >= _span(runs)):
            return filled(self.new, self.known, runs)
        return runs

    def is_certain(self, runs: list[SharedRun]) -> bool:
        """Equal rows are common in tables and JSON, so there only a long or a whole overlap is proof."""
        run = runs[0]
        if len(runs) > 1 or not self.is_window(run):
            return False
        if self.starts_both(run):
            is_copy = self.ends_file(run) and (self.ends_lineage(run) or self.format.parse_block is not None)
            return self.is_related or is_copy or run.length >= LONG_RUN
        return self._distinct(runs) >= LONG_RUN

    def _is_chance(self, runs: list[SharedRun]) -> bool:
        if _length(runs) >= LONG_RUN:
            return False
        if self.is_held_by_another and not self.is_related:
            return True
        if self.starts_both(runs[0]):
            return False
        if len(runs) == 1 and self._likelihood(runs[0]) > 0.001:
            return True
        # One log's last line is often its successor's first, as a client repeats a request.
        return self._distinct(runs) < (2 if self.is_held_by_another else 1)

    def _likelihood(self, run: SharedRun) -> float:
        """How likely the run is by chance, from how often its records occur nearby. Any may occur twice."""
        nearby = Counter[int]()
        for prints, start, end in (
            (self.new, run.start, run.end),
            (self.known, run.known_start, run.known_end),
        ):
            nearby.update(prints[max(0, start - _NEARBY) : start] + prints[end : end + _NEARBY])
        return math.prod(
            max(0, nearby[it] - 2) / (nearby.total() or 1) for it in self.new[run.start : run.end]
        )

    def _are_much_repeated(self, runs: list[SharedRun]) -> bool:
        records = chain.from_iterable(self.new[run.start : run.end] for run in sorted(runs))
        first = list(islice(records, 100 * _NEARBY))
        return 3 * len(set(first)) < len(first)

    def _distinct(self, runs: list[SharedRun]) -> int:
        """How many different records they hold, other than blank lines, counted up to LONG_RUN."""
        seen = {_BLANK}
        for run in runs:
            for at in range(run.start, run.end, LONG_RUN):
                seen.update(self.new[at : min(at + LONG_RUN, run.end)])
                if len(seen) > LONG_RUN:
                    return LONG_RUN
        return len(seen) - 1

    def _extent(self, runs: list[SharedRun]) -> int:
        """How many records the two would share if neither had been edited."""
        return self._room_before(min(runs)) + _span(runs) + self._room_after(max(runs))

    def _room_before(self, run: SharedRun) -> int:
        return (
            0
            if self.starts_both(run)
            else min(self.new_start + run.start, self.known_start + run.known_start)
        )

    def _room_after(self, run: SharedRun) -> int:
        return min(
            self.new_total - self.new_start - run.end, self.lineage.length - self.known_start - run.known_end
        )


def _length(runs: list[SharedRun]) -> int:
    return sum(run.length for run in runs)


def _are_in_step(runs: list[SharedRun]) -> bool:
    """Whether many runs lie equally far apart in both, like the lines that a search and replace spares."""
    return Counter(run.start - run.known_start for run in runs).most_common(1)[0][1] >= max(
        10, 0.9 * len(runs)
    )


def _span(runs: list[SharedRun]) -> int:
    """From the first shared record to the last, in whichever sequence has fewer between them."""
    known = max(run.known_end for run in runs) - min(run.known_start for run in runs)
    return min(max(runs).end - min(runs).start, known)
