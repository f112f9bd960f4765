"""Documents in SQLite. Storage knows bytes, rows, transactions and snapshots, and no operators."""

from docstore.storage.catalog import Namespace
from docstore.storage.derived import FIELD_NAMES, WHOLE_DOCUMENT, FieldPath, field_blob
from docstore.storage.keys import OWN_KEYS, KeyRange
from docstore.storage.rows import Chunk
from docstore.storage.segments import SEGMENT_ROWS, Segment, SomeSegments
from docstore.storage.snapshot import Snapshot
from docstore.storage.store import Store
from docstore.storage.table import KeyConflict, Table
from docstore.storage.transaction import Transaction
from docstore.storage.workspace import LoggedWrite, Workspace

__all__ = [
    "FIELD_NAMES",
    "OWN_KEYS",
    "SEGMENT_ROWS",
    "WHOLE_DOCUMENT",
    "Chunk",
    "FieldPath",
    "KeyConflict",
    "KeyRange",
    "LoggedWrite",
    "Namespace",
    "Segment",
    "Snapshot",
    "SomeSegments",
    "Store",
    "Table",
    "Transaction",
    "Workspace",
    "field_blob",
]
