"""`maxTimeMS` and cancellation. Work of any length calls `check` as it goes, wherever in the stack it is."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from docstore.errors import Code, failure

_checks: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("checks", default=())


def check() -> None:
    """Raise if the current operation is out of time or cancelled."""
    for test in _checks.get():
        test()


def is_watched() -> bool:
    return bool(_checks.get())


@contextmanager
def watching(test: Callable[[], None]) -> Iterator[None]:
    """Inside, `check` also calls `test`, which raises to stop the work."""
    token = _checks.set((*_checks.get(), test))
    try:
        yield
    finally:
        _checks.reset(token)


@contextmanager
def time_limit(milliseconds: float | None) -> Iterator[None]:
    """None and 0 mean no limit, as in MongoDB."""
    if not milliseconds or math.isinf(milliseconds):
        yield
        return
    end = time.monotonic() + milliseconds / 1000

    def test() -> None:
        if time.monotonic() > end:
            raise failure(
                Code.MaxTimeMSExpired, f"the operation exceeded its time limit of {milliseconds} ms"
            )

    with watching(test):
        yield
