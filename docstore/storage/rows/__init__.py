"""A collection's BSON bodies by row number: loose, one to a record, or packed in compressed blocks."""

from docstore.storage.rows.collection import Rows
from docstore.storage.rows.numbers import Chunk, Numbers, Revised, is_span, within

__all__ = ["Chunk", "Numbers", "Revised", "Rows", "is_span", "within"]
