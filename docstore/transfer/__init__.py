"""Loading files into collections, and exporting documents to files."""

from docstore.transfer.exporting import Target, export
from docstore.transfer.loading import LoadResult, load

__all__ = ["LoadResult", "Target", "export", "load"]
