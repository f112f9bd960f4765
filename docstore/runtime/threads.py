"""Work on threads, for a library that lets go of the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def map_on_threads(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> Iterator[Result]:
    """The results in order. Unlike `Executor.map`, this takes a task only shortly before it can start."""
    if threads == 1:
        yield from map(work, tasks)
        return
    with ThreadPoolExecutor(threads, "docstore") as executor:
        running: deque[Future[Result]] = deque()
        for task in tasks:
            try:
                running.append(executor.submit(work, task))
            except RuntimeError:  # Python is exiting, and a background job still has to finish.
                running.append(Future())
                running[-1].set_result(work(task))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def is_exiting() -> bool:
    """Whether Python has begun to exit, after which no executor takes new work."""
    try:
        with ThreadPoolExecutor(1) as executor:
            executor.submit(int)
    except RuntimeError:
        return True
    return False
