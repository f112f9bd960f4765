"""Whether this process can use Polars. Where it cannot, the work is done on rows instead."""

import io
import os
import sys
import threading
import warnings
from functools import cache

_FORKED = "Polars would hang in this forked process: start processes with the 'spawn' method"
_OLD_PROCESSOR = "Polars would crash on this processor, which lacks AVX2: pip install 'polars[rtcompat]'"
PROBE_SECONDS = 3

_was_imported_first = "polars" in sys.modules
_was_inherited = False


def why_unusable() -> str | None:
    """None if Polars works here. Ask just before using it, since the answer takes an import."""
    return _FORKED if _was_inherited else _examine()


@cache
def _examine() -> str | None:
    with warnings.catch_warnings():
        # Polars gives this warning just before it loads the code that would kill the interpreter.
        warnings.filterwarnings("error", "Missing required CPU features", RuntimeWarning)
        try:
            import polars  # noqa: F401
        except RuntimeWarning:
            return _OLD_PROCESSOR
    return _FORKED if _was_imported_first and not _threads_answer() else None


def _threads_answer() -> bool:
    """Whether Polars finishes a tiny query. It does not in a process forked after Polars had started."""
    import polars as pl

    def use_each_thread_pool() -> None:
        file = io.BytesIO()
        pl.DataFrame({"n": [2, 1, 2]}).write_parquet(file)
        for engine in ("in-memory", "streaming"):
            pl.scan_parquet(file.getvalue()).group_by("n").len().sort("n").collect(engine=engine)

    probe = threading.Thread(target=use_each_thread_pool, daemon=True)
    probe.start()
    probe.join(PROBE_SECONDS)
    return not probe.is_alive()


def _after_fork() -> None:
    global _was_inherited
    _was_inherited = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
