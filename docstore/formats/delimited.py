"""CSV and TSV."""

from collections.abc import Iterator

from docstore.errors import unsupported
from docstore.formats.records import Batch
from docstore.formats.source import Reading


def read(reading: Reading) -> Iterator[Batch]:
    raise unsupported("CSV and TSV files")
