"""Running a plan on a snapshot."""

import math
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from docstore.columns.cache import CACHE, check_fits
from docstore.columns.extract import check_sample, extract
from docstore.columns.packing import Packed
from docstore.columns.plan import Declined, Path, Plan
from docstore.runtime.pool import core_count
from docstore.storage import Snapshot, Store
from docstore.values import codec

if TYPE_CHECKING:
    from docstore.columns.column import Column

# In documents: where columns start to win with Polars yet to be imported, and with it ready.
WORTH_AN_IMPORT = 100_000
WORTH_LOWERING = 20_000
_WORTH_WORKERS = 150_000
# The row engine's work on one document costs about as much as this many calls on distinct values.
_CALLS_PER_DOCUMENT = 10
_WORKING_BYTES_PER_DOCUMENT = 16

_forked_with_polars = False


class Outcome(NamedTuple):
    """The keys in BSON order, and the value of each. `workers` were at hand to extract columns."""

    keys: list[Any]
    values: list[Any]
    input: int
    emit: int
    workers: int
    was_cached: bool


def is_worthwhile(store: Store, snapshot: Snapshot) -> bool:
    """Whether there are enough documents for columns to be faster. Ask before lowering anything."""
    return snapshot.count >= (WORTH_LOWERING if "polars" in sys.modules else WORTH_AN_IMPORT)


def _through_bson(value: Any) -> Any:
    return codec.decode(codec.encode({"value": value}))["value"]


def run_plan(
    plan: Plan,
    store: Store,
    snapshot: Snapshot,
    workers: int | None = None,
    only_if_faster: bool = True,
    as_stored: Callable[[Any], Any] = _through_bson,
    progress: bool | None = False,
) -> Outcome:
    """Raises `Declined`. `as_stored` gives a list of keys as they would be after storing."""
    if _forked_with_polars:
        raise Declined("Polars can hang in a forked process: start this one with the 'spawn' method")
    if not snapshot.count:
        return Outcome([], [], 0, 0, 1, False)
    check_fits(snapshot.count * _WORKING_BYTES_PER_DOCUMENT, f"work on {snapshot.count:,} documents")
    cores = workers or _automatic_workers(snapshot)
    paths = {path for field in plan.fields() for path in field.paths()}
    columns = CACHE.find(store, snapshot, paths)
    missing = sorted(paths - columns.keys())
    if missing:
        if only_if_faster:
            check_sample(snapshot, missing)
        extracted = _assemble(extract(snapshot, missing, cores, progress))
        CACHE.keep(store, snapshot, extracted)
        columns |= extracted

    from docstore.columns.frame import Frame, Source
    from docstore.columns.grouping import reduce_groups
    from docstore.columns.steps import choose_input, follow

    allowance = max(2, _CALLS_PER_DOCUMENT / cores) if only_if_faster else math.inf
    frame = choose_input(plan, Frame(Source(columns, snapshot.count, allowance)))
    emitted = list(follow(plan.steps, frame))
    keys, values = reduce_groups(emitted, plan.result, as_stored) if emitted else ([], [])
    emits = sum(one.frame.size for one in emitted)
    return Outcome(keys, values, frame.size, emits, cores, not missing)


def _automatic_workers(snapshot: Snapshot) -> int:
    is_daemon = "multiprocessing" in sys.modules and sys.modules["multiprocessing"].current_process().daemon
    return 1 if snapshot.count < _WORTH_WORKERS or is_daemon else core_count()


def _assemble(pieces: dict[Path, list[Packed]]) -> "dict[Path, Column]":
    from docstore.columns.column import concatenate, unpack

    return {path: concatenate(list(map(unpack, pieces.pop(path)))) for path in list(pieces)}


def _after_fork() -> None:
    global _forked_with_polars
    _forked_with_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
