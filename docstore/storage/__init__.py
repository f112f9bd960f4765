"""Documents in SQLite. Storage knows bytes, rows, transactions and snapshots, and no operators."""

from docstore.storage.snapshot import Chunk, Snapshot
from docstore.storage.store import Store
from docstore.storage.table import OWN_KEYS, KeyConflict, KeyRange, Namespace, Table
from docstore.storage.transaction import Transaction

__all__ = [
    "OWN_KEYS",
    "Chunk",
    "KeyConflict",
    "KeyRange",
    "Namespace",
    "Snapshot",
    "Store",
    "Table",
    "Transaction",
]
