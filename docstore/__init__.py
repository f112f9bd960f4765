"""An embedded document database, built around MongoDB's mapReduce."""

from docstore.runtime import real_dates  # noqa: F401 (it must come before every other module)

# isort: split
from docstore.api.batches import CommandCursor
from docstore.api.client import MongoClient, connect
from docstore.api.collection import Collection
from docstore.api.cursor import Cursor
from docstore.api.database import Database
from docstore.api.file_input import files
from docstore.api.map_reduce import Job, MapReduceResult
from docstore.errors import FileError, LoadWarning, MapReduceError, StoreError, TotalsWarning
from docstore.mapreduce.languages.python.emitting import batch_map, emit, increment_counter
from docstore.plans.python.promises import pure
from docstore.testing import check_reduce, patch, wrap

__all__ = [
    "Collection",
    "CommandCursor",
    "Cursor",
    "Database",
    "FileError",
    "Job",
    "LoadWarning",
    "MapReduceError",
    "MapReduceResult",
    "MongoClient",
    "StoreError",
    "TotalsWarning",
    "batch_map",
    "check_reduce",
    "connect",
    "emit",
    "files",
    "increment_counter",
    "patch",
    "pure",
    "wrap",
]
