"""`incremental=True`: a report that reads only what has changed since its last run.

`replacing` keeps the target equal to a full run. `totals/` adds each inserted document to it once. Both work
without a lock, and commit their rows and their record together if no other run has committed meanwhile.
"""

from contextlib import suppress

from docstore.crud.settings import settings_of
from docstore.errors import MapReduceError, failure
from docstore.mapreduce.incremental.overtaken import Overtaken
from docstore.mapreduce.incremental.replacing import refresh_rows
from docstore.mapreduce.incremental.totals.counting import count_new_documents
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.outcome import Outcome
from docstore.mapreduce.output import Publisher
from docstore.mapreduce.sources import CollectionSource
from docstore.mapreduce.spec import Spec
from docstore.runtime import deadline


def run_incrementally(
    spec: Spec, program: Program, source: CollectionSource, publisher: Publisher
) -> Outcome:
    _refuse_capped(publisher)
    run = count_new_documents if spec.out.mode == "reduce" else refresh_rows
    while True:
        with suppress(Overtaken):
            return run(spec, program, source, publisher)
        # The other run may have read newer documents than this job's snapshot has, so take a new one.
        deadline.check()
        source = CollectionSource(source.store, source.namespace)


def _refuse_capped(publisher: Publisher) -> None:
    with publisher.store.read() as transaction:
        if (target := transaction.table(publisher.target)) and settings_of(target).is_capped:
            message = f"{target.namespace} is capped, so it would lose rows of an incremental report"
            raise failure(17152, message, MapReduceError)
