"""The plain way to run a job: in the caller's process, a document at a time."""

from collections.abc import Generator
from itertools import islice

from docstore.mapreduce.groups import Groups
from docstore.mapreduce.rows.mapper import Mapper
from docstore.mapreduce.runners.protocol import Runner


class InProcess(Runner):
    def groups(self) -> Generator[tuple[int, Groups], None, None]:
        return self.groups_from(0)

    def groups_from(self, first_part: int) -> Generator[tuple[int, Groups], None, None]:
        parts, monitor = self.input.parts, self.monitor
        mapper = Mapper(self.spec, self.program, parts.selection)
        for number, part in islice(monitor.in_turn(parts.read()), first_part, None):
            for position, groups in enumerate(mapper.map(part, number, monitor.tally, self.combiner)):
                yield number, groups
                if position:  # A compressed file is one part of many batches.
                    monitor.await_turn()
            monitor.part_done()
