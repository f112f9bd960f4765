"""The map phase of one part, which is the same in this process, on another core and on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from docstore.crud.query import Query
from docstore.errors import MapReduceError
from docstore.mapreduce.failures import error_record
from docstore.mapreduce.groups import Batch, Groups, Tally
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.laws import Laws
from docstore.mapreduce.rows.retrying import retrying
from docstore.mapreduce.rows.spool import Spool
from docstore.mapreduce.sources import Part, compile_selection
from docstore.mapreduce.spec import Spec


class Mapper:
    def __init__(self, spec: Spec, program: Program, selection: Query) -> None:
        """`selection` is the filter and projection that the parts have not been through yet."""
        self._spec, self._program = spec, program
        self._select = compile_selection(selection)
        self._laws = Laws(spec, program)

    def map(self, part: Part, number: int, tally: Tally, combiner: Combiner) -> Iterator[Groups]:
        """What the part emits, in input order, a buffer at a time. It may turn `combiner` off."""
        for position, batch in enumerate(part.batches(tally)):
            emitted = partial(self._map_batch, batch, number == position == 0, combiner)
            if self._spec.retries:
                # The groups wait until the whole batch has succeeded, since a retry would repeat them.
                with Spool(self._spec) as spool:
                    yield from retrying(partial(_spooled, emitted, spool), self._spec.retries, tally, number)
                continue
            try:
                yield from emitted(tally)
            except MapReduceError as error:
                error.attempts = [error_record(error, number)]
                raise

    def _map_batch(self, batch: Batch, is_first: bool, combiner: Combiner, tally: Tally) -> Iterator[Groups]:
        if not (is_first and combiner.is_on and self._laws.apply):
            yield from self._program.map(self._select(batch), tally, combiner)
            return
        # Try reduce's laws before combining, since some faults show only on the values that map emits.
        for groups in self._program.map(self._select(batch), tally, Combiner(is_on=False)):
            self._laws.enforce(list(groups.values()))
            self._program.combine(groups, tally, combiner)
            yield groups


def _spooled(emitted: Callable[[Tally], Iterator[Groups]], spool: Spool, tally: Tally) -> Iterable[Groups]:
    return spool.write(emitted(tally))
