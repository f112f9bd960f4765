"""The seams at which tests change docstore's sizes, so that tiny input takes the ways of large input.

Each takes pytest's `monkeypatch`, which undoes it. A size that only one test needs is a public constant,
which that test sets by itself. No test patches a private name.
"""

from importlib import import_module


def columns_from(monkeypatch, documents):
    """Jobs, pipelines and scans of at least this many documents are offered to columns."""
    _set(monkeypatch, "WORTH_AN_IMPORT", documents, "columns.threshold")
    _set(monkeypatch, "WORTH_LOWERING", documents, "columns.threshold")


def frames_from(monkeypatch, size):
    """Polars reads files of at least this many bytes."""
    _set(monkeypatch, "WORTH_A_FRAME", size, "formats.readers")


def segments_of(monkeypatch, rows):
    """A collection's segments have this many rows. Call it before the collection is made."""
    users = "storage.table", "columns.stored.writer", "mapreduce.incremental.slices"
    _set(monkeypatch, "SEGMENT_ROWS", rows, "storage.segments", *users)


def row_groups_of(monkeypatch, documents):
    """Columns are read this many documents at a time, from a collection or from files."""
    _set(
        monkeypatch, "ROW_GROUP_DOCUMENTS", documents, "columns.stored.reader", "mapreduce.columnar.on_files"
    )


def splits_of(monkeypatch, size):
    """Files are cut into splits of this many bytes."""
    _set(monkeypatch, "SPLIT_BYTES", size, "formats.split")


def cores(monkeypatch, count):
    """The machine seems to have this many cores."""
    _set(monkeypatch, "core_count", lambda: count, "runtime.pool")


def columns_in_pieces(monkeypatch):
    """Even a few dozen documents make many segments, row groups, tasks and pages."""
    segments_of(monkeypatch, 8)
    row_groups_of(monkeypatch, 16)
    _set(monkeypatch, "DOCUMENTS_PER_CHUNK", 5, "columns.stored.reader")
    _set(monkeypatch, "BYTES_PER_TASK", 1, "columns.stored.reader")
    _set(monkeypatch, "CALLS_AT_ONCE", 3, "columns.calls.python")
    _set(monkeypatch, "VALUES_AT_ONCE", 3, "columns.reducing.grouping")
    _set(monkeypatch, "GROUPS_AT_ONCE", 2, "columns.reducing.aggregates")
    _set(monkeypatch, "VALUES_PER_PAGE", 5, "columns.run")
    _set(monkeypatch, "KEYS_PER_PAGE", 3, "columns.run")


def _set(monkeypatch, name, value, *modules):
    # All are imported first. One that was imported later would copy the new value, and keep it.
    for module in [import_module(f"docstore.{it}") for it in modules]:
        monkeypatch.setattr(module, name, value)
