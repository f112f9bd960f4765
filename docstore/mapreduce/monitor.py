"""How far a job has come."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from docstore.mapreduce.groups import Tally
from docstore.mapreduce.outcome import Outcome
from docstore.runtime import deadline
from docstore.runtime.progress import progress_bar
from docstore.values.records import Record

Part = TypeVar("Part")


class Monitor:
    """A job's counts and progress. A background job overrides the hooks at the end."""

    def __init__(self) -> None:
        self.tally = Tally()
        self.done = self.total = 0
        self._advance: Callable[[int], None] = lambda amount: None

    def begin(self, total: int, advance: Callable[[int], None] = lambda amount: None) -> None:
        """The job starts on `total` parts. `advance` moves its progress bar."""
        self.tally, self.done, self.total, self._advance = Tally(), 0, total, advance
        self.changed()

    @contextmanager
    def following(self, total: int, show_bar: bool | None) -> Iterator[None]:
        """Inside, the job works through `total` parts, with a progress bar as the `progress` option asks."""
        with progress_bar(show_bar, "mapReduce", total, " batches") as advance:
            self.begin(total, advance)
            yield

    def pause(self) -> None:
        """Return when the job may go on, or raise if it may not."""
        self.await_turn()
        deadline.check()

    def in_turn(self, parts: Iterable[Part]) -> Iterator[tuple[int, Part]]:
        """Number the parts, and give each only when the job may go on."""
        for numbered in enumerate(parts):
            self.pause()
            yield numbered

    def one_by_one(self, parts: Iterable[Part]) -> Iterator[Part]:
        """Give each part when the job may go on, and count it as done when the next is asked for."""
        for part in parts:
            self.pause()
            yield part
            del part  # It may hold much memory.
            self.part_done()

    def part_done(self) -> None:
        self.done += 1
        self.total = max(self.total, self.done)  # Huge documents make more parts than were expected.
        self._advance(1)
        self.changed()

    def within_part(self) -> "Monitor":
        """A monitor for work inside one part. It shares the counts and the turns, but not the progress."""
        return _WithinPart(self)

    def planned(self, describe: Callable[[], Record]) -> None:
        """Called before any function is, and before anything is written. `describe` gives the report."""

    def await_turn(self) -> None:
        """Called before each batch. It may wait while other jobs run."""

    def changed(self) -> None:
        """Called when the counts or the progress have changed."""

    def completed(self, outcome: Outcome) -> None:
        """Called at the end, inside the transaction that writes the output, if there is one."""


class _WithinPart(Monitor):
    def __init__(self, outer: Monitor) -> None:
        super().__init__()
        self.tally, self._outer = outer.tally, outer

    def await_turn(self) -> None:
        self._outer.await_turn()

    def changed(self) -> None:
        self._outer.changed()
