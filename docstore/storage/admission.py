"""Which threads are inside SQLite, so that a fork can wait for them, and keep others out meanwhile."""

import time
from collections.abc import Callable
from pathlib import Path
from threading import get_ident

PAUSE_SECONDS = 0.001


class Use:
    """One use of SQLite, on a file or in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path


IN_PROGRESS: dict[Use, int] = {}
"""Each use that has begun and not ended, and its thread."""

FORKING: set[int] = set()
"""The threads that are about to fork."""


def admit(use: Use) -> None:
    """Wait for any fork to finish, and add the use to `IN_PROGRESS`. The caller must remove it."""
    thread = get_ident()
    while FORKING and thread not in FORKING and thread not in list(IN_PROGRESS.values()):
        time.sleep(PAUSE_SECONDS)
    IN_PROGRESS[use] = thread


def run_admitted(path: Path | None, work: Callable[[], object]) -> None:
    """Do the work as one use of SQLite. This is for finalizers, which run on any thread at any moment."""
    use = Use(path)
    try:
        admit(use)
        work()
    finally:
        IN_PROGRESS.pop(use, None)
