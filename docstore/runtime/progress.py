"""A progress bar that appears only where someone is waiting and watching."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

PATIENCE_SECONDS = 1.0


@contextmanager
def progress_bar(
    show: bool | None, label: str, total: int | None, unit: str
) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar. With `show` unset, only long, attended work gets one."""
    attended = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (attended if show is None else show):
        yield lambda amount: None
        return
    appear_at = time.monotonic() + (0 if show else PATIENCE_SECONDS)
    bar: Any = None
    done = 0

    def advance(amount: int) -> None:
        nonlocal bar, done
        done += amount
        if bar is not None:
            bar.update(amount)
        elif time.monotonic() >= appear_at:
            from tqdm import tqdm

            is_many = total is None or total >= 1_000
            bar = tqdm(desc=label, total=total, initial=done, unit=unit, unit_scale=is_many, leave=bool(show))

    try:
        advance(0)
        yield advance
    finally:
        if bar is not None:
            bar.close()
