"""Running a job on a Dask cluster. Dask schedules the tasks, and reruns those of a lost worker.

Each map task cuts its groups into partitions by key. One task for each partition then merges, reduces and
finalizes them, so only counts and finished rows reach this process.

A background job may outlast its script. A scheduler that the script started then refuses every new task, so
those run in this process instead. None runs twice.
"""

import asyncio
import heapq
import uuid
import warnings
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from distributed import Future, KilledWorker

from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.finish import Finisher
from docstore.mapreduce.groups import Groups, Row, Tally
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.reports import report_columns
from docstore.mapreduce.rows.shuffle import Shuffle
from docstore.mapreduce.rows.spool import Spool
from docstore.mapreduce.runners.remote import RemoteRunner
from docstore.mapreduce.runners.worker import MapResult, MapTask, PickledJob, worker_for
from docstore.runtime import deadline
from docstore.runtime.garbage import patient_collector
from docstore.runtime.pool import POLL_SECONDS
from docstore.runtime.region import Region
from docstore.runtime.threads import is_exiting
from docstore.values.records import Record

Item = TypeVar("Item")

_TASKS_PER_THREAD = 4
_PARTS_PER_PARTITION = 256  # About 1 GB of input.
_ROWS_PER_PAGE = 2_000


class Cluster(RemoteRunner):
    def groups(self) -> Generator[tuple[int, Groups], None, None]:
        with closing(_Graph(self.spec.executor, self.pickled[0])) as graph:
            for number, [output] in self.results(partial(graph.map, 1), self.single_parts()):
                for pickle in _result(output):
                    yield number, self.received(pickle)

    def rows(self, spool: Spool) -> Iterable[list[Row]]:
        job, value_codec = self.pickled
        with closing(_Graph(self.spec.executor, job)) as graph:
            partitions = max(graph.threads, self.input.parts.count // _PARTS_PER_PARTITION)
            # Each task costs an output for every partition, so splits of files go in bundles.
            size = 1 + self.input.parts.count // (_TASKS_PER_THREAD * graph.threads)
            bundles = _in_lists(
                self.monitor.in_turn(self.input.parts.read()), 1 if self.input.parts.hold_documents else size
            )
            outputs = [output for _, output in self.results(partial(graph.map, partitions), bundles)]
            self.check_mapped()
            combiner = Combiner(self.combiner.is_on, checks_values=not self.combines_in_workers)
            finish = partial(_finish, combiner)
            runs = []
            for task in [graph.submit("reduce", finish, *it) for it in zip(*outputs, strict=True)]:
                tally, is_combining, pages = task.result()
                self.monitor.tally.add(tally)
                self.combiner.is_on &= is_combining
                runs.append(chain.from_iterable(spool.write(map(value_codec.loads, pages))))
        return _in_lists(heapq.merge(*runs, key=itemgetter(0)), _ROWS_PER_PAGE)

    def report(self, ran: str) -> Record:
        strategy, tally = self.strategy, self.monitor.tally
        if strategy.engine == "rows":
            report = super().report(ran)
        else:
            columns = f"the columns of each split, {strategy.placement.reason}"
            report = report_columns(
                strategy, columns, strategy.placement.workers, self.combiner.is_on, tally, ran
            )
        if tally.shuffled:
            report["shuffledBytes"] = tally.shuffled
        return report


class _Refused(RuntimeError):
    """The scheduler did not take a task, because its process is exiting."""


class _Task(NamedTuple):
    future: Any  # None if the scheduler is known to refuse it.
    run_here: Callable[[], Any]

    def result(self) -> Any:
        if self.future is not None:
            with suppress(_Refused):
                return _result(self.future)
        return self.run_here()


class _Graph:
    """One job's tasks. Closing it frees their data on the cluster, even if a traceback still holds them."""

    def __init__(self, client: Any, job: PickledJob) -> None:
        self._client = client
        self._futures: list[Any] = []
        self._region = Region.current()
        self.threads = max(1, sum(client.nthreads().values()))
        self._job = job
        self._sent_job = self._submit("job", partial(_same, job))  # Dask sends it once to each worker.
        self._is_refused = False

    def submit(self, name: str, function: Any, *inputs: Any) -> _Task:
        """Call `function` with the job and the inputs' results, in this process's time zone and locale."""
        remote = partial(self._region.run, _returning_failure, function)
        future = None if self._is_refused else self._submit(name, remote, self._sent_job, *inputs)
        return _Task(future, lambda: function(self._job, *map(_result, inputs)))

    def _submit(self, name: str, function: Any, *futures: Any) -> Any:
        """Data is bound into the function, where Dask keeps it for a rerun and does not search it."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(function, *futures, key=f"docstore-{name}-{uuid.uuid4().hex}")
        self._futures.append(future)
        return future

    def map(self, partitions: int, tasks: Iterable[MapTask]) -> Iterator[MapResult]:
        """The results in order, with a few tasks in flight. An output is a future for each partition."""
        waiting: deque[tuple[_Task, list[Any]]] = deque()
        places = range(partitions + 1)
        for task in tasks:
            whole, items = self.submit("map", partial(_map, task, partitions)), []
            if whole.future is not None:
                items = self._client.map(_item_or_failure, [whole.future] * len(places), places, pure=False)
            waiting.append((whole, items))
            self._futures += items
            if len(waiting) > 2 * self.threads:
                yield self._map_result(*waiting.popleft())
        while waiting:
            yield self._map_result(*waiting.popleft())

    def _map_result(self, whole: _Task, items: list[Any]) -> MapResult:
        if items:
            try:
                tally, combiner = _result(items[0])
                whole.future.release()
                return MapResult(tally, combiner, items[1:])
            except _Refused:
                self._is_refused = True
        (tally, combiner), *outputs = whole.result()
        return MapResult(tally, combiner, outputs)

    def close(self) -> None:
        for future in self._futures:
            future.release()


def _result(future: Any) -> Any:
    """Wait for a task, within the job's time limit, and give its result or raise its error."""
    if not isinstance(future, Future):  # Its task ran in this process.
        return future
    try:
        while not future.done():
            deadline.check()
            with suppress(asyncio.TimeoutError):
                future.exception(timeout=POLL_SECONDS)
        if isinstance(result := future.result(), MapReduceError):
            raise result
        return result
    except KilledWorker as error:
        raise failure(
            Code.InternalError, f"a batch keeps killing its worker: {error}", MapReduceError
        ) from None
    except RuntimeError as error:
        if is_exiting():
            raise _Refused(error) from None
        raise
    finally:
        future.release()


def _returning_failure(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call the function, and return a job's error in place of raising it, which Dask would log at length."""
    try:
        return function(*arguments)
    except MapReduceError as error:
        return error


def _item_or_failure(result: Any, place: int) -> Any:
    return result if isinstance(result, MapReduceError) else result[place]


def _in_lists(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    return iter(lambda: list(islice(items, size)), [])


def _same(value: Item) -> Item:
    return value


@patient_collector()
def _map(task: MapTask, partitions: int, job: PickledJob) -> list[Any]:
    """The counts, and then a list of pickled groups for each partition."""
    worker, tally = worker_for(job), Tally()
    task = task._replace(combiner=replace(task.combiner))  # Dask may run the same task again.
    outputs: list[list[bytes]] = [[] for _ in range(partitions)]
    for groups in worker.map(task, tally):
        shares: list[Groups] = [{} for _ in outputs]
        for order, group in groups.items():
            shares[zlib.crc32(order) % partitions][order] = group
        for output, share in zip(outputs, shares, strict=True):
            output.append(worker.dumps(share))
    return [(tally, worker.dumps(task.combiner)), *outputs]


@patient_collector()
def _finish(combiner: Combiner, job: PickledJob, *outputs: list[bytes]) -> tuple[Tally, bool, list[bytes]]:
    """One partition's counts, whether it combined to the end, and its pickled pages of rows."""
    worker, combiner = worker_for(job), replace(combiner)
    tally = Tally(shuffled=sum(map(len, chain(*outputs))))
    with Spool() as spool:
        shuffle = Shuffle(worker.program, tally, combiner, spool)
        for groups in map(worker.value_codec.loads, chain(*outputs)):
            if combiner.checks_values:
                worker.program.combine(groups, tally, combiner)
            shuffle.add(groups)
        pages = list(map(worker.dumps, Finisher(worker.spec, worker.program).finish(shuffle.pages(), tally)))
    worker.check_state()
    return tally, combiner.is_on, pages
