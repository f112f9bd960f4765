"""What the runners that map in other processes share: sending the job, and taking results in input order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from docstore.mapreduce.groups import Groups, Tally
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.languages.python.pickling import PickledCode, ValueCodec
from docstore.mapreduce.runners.protocol import Runner
from docstore.mapreduce.runners.worker import MapResult, MapTask, PickledJob, cannot_leave
from docstore.mapreduce.sources import Part
from docstore.mapreduce.storable import encode_key


class RemoteRunner(Runner):
    @cached_property
    def pickled(self) -> tuple[PickledJob, ValueCodec]:
        """The job as workers get it, and the codec for the values that they send back."""
        spec = self.spec
        content = replace(spec, executor=None), self.input.parts.selection
        try:
            code = PickledCode(content, spec.functions.values())
        except Exception as error:
            raise cannot_leave(
                self.strategy.placement, f"its functions or scope cannot be pickled ({error})"
            ) from None
        return PickledJob(code.data, self.strategy.engine, self.strategy.placement), code.value_codec

    @property
    def combines_in_workers(self) -> bool:
        """Whether workers combine their own groups. Otherwise this process does, as they arrive.

        If an earlier part turns combining off, a later one that a worker has combined must be mapped again.
        That is harmless only if map is pure."""
        return self.strategy.placement.is_pure or not self.combiner.checks_values

    def single_parts(self) -> Iterator[list[tuple[int, Part]]]:
        """Bundles for `results` of one part each."""
        return ([numbered] for numbered in self.monitor.in_turn(self.input.parts.read()))

    def received(self, pickle: bytes) -> Groups:
        """Unpickle groups that a worker sent, and combine them if the worker was not allowed to."""
        groups: Groups = self.pickled[1].loads(pickle)
        if not self.combines_in_workers:
            self.program.combine(groups, self.monitor.tally, self.combiner)
        return groups

    def results(
        self,
        run: Callable[[Iterable[MapTask]], Iterator[MapResult]],
        bundles: Iterable[Sequence[tuple[int, Part]]],
    ) -> Iterator[tuple[int, Any]]:
        """The output for each bundle of numbered parts, with its first number. `run` must keep the order."""
        combiner, sent = self.combiner, deque[MapTask]()

        def tasks() -> Iterator[MapTask]:
            for parts in bundles:
                is_on = combiner.is_on and self.combines_in_workers
                sent.append(MapTask(parts, replace(combiner, is_on=is_on, first_checked=())))
                yield sent[-1]

        for result in run(tasks()):
            task = sent.popleft()
            ended: Combiner = self.pickled[1].loads(result.combiner)
            if ended.first_checked:  # The worker could not check its values against earlier parts'.
                order, key = encode_key(None)
                values = self.program.reducer.from_python([*ended.first_checked])
                self.program.combine({order: (key, values)}, Tally(), combiner)
            if result.tally.reduce and not combiner.is_on:
                # The worker combined, but an earlier part has since turned combining off.
                [result] = run([MapTask(task.parts, Combiner(is_on=False))])
            elif task.combiner.is_on and not ended.is_on:
                combiner.is_on = False
            self.monitor.tally.add(result.tally)
            yield task.parts[0][0], result.output
            for _ in task.parts:
                self.monitor.part_done()
