"""Documents held as shredded columns, in which each value still has its own type."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl

from docstore.columns.stored.shredding import descend, fields_of, shred
from docstore.columns.tables.typed import as_type, fields_type
from docstore.errors import FileError
from docstore.formats.flat import flatten, is_job_row
from docstore.formats.typed_table import TypedTable, ValueType, common_type
from docstore.values.codec import Document

PAGE_DOCUMENTS = 10_000
MEMORY_BYTES = 2**27  # Once a table's pages take this much, the later ones wait in temporary files.


class Table:
    """Pages of documents, each a series "document" as `shredding` describes it.

    All are read at once, since any document may change the type of a column."""

    def __init__(self, pages: Iterable[pl.Series]) -> None:
        self.height = 0
        self._pages: list[pl.Series | Path] = []
        size = 0.0
        for page in pages:
            self.height += len(page)
            self._pages.append(page if size < MEMORY_BYTES else self._spilled(page))
            size += page.estimated_size()

    def pages(self) -> Iterator[pl.Series]:
        for page in self._pages:
            yield pl.read_parquet(page, glob=False).to_series() if isinstance(page, Path) else page

    def typed(self, fields: Sequence[str] | None = None) -> TypedTable:
        """Give each field one type. `fields` chooses the columns, and may name paths such as "a.b"."""
        types: ValueType = {}
        for page in self.pages():
            types = common_type(types, fields_type(page))
        paths = {name: (name,) if name in types else tuple(name.split(".")) for name in fields or types}
        chosen = {name: _type_at(types, path) if self.height else None for name, path in paths.items()}

        def frame(page: pl.Series) -> pl.DataFrame:
            tops = dict(fields_of(page, {path[0] for path in paths.values()}))
            columns = {
                name: as_type(descend(tops[it[0]], it[1:]), chosen[name]) for name, it in paths.items()
            }
            return pl.DataFrame(columns, height=len(page))

        empty = pl.DataFrame(schema=dict.fromkeys(paths, pl.String))
        return TypedTable(chosen, self.height, map(frame, self.pages()) if self.height else iter([empty]))

    def to_polars(self) -> pl.DataFrame:
        return pl.concat(self.typed().frames)

    def _spilled(self, page: pl.Series) -> Path:
        path = self._folder / str(len(self._pages))
        page.to_frame().write_parquet(path, compression="lz4", statistics=False)
        return path

    @cached_property
    def _folder(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="docstore-")
        weakref.finalize(self, folder.cleanup)
        return Path(folder.name)


def pages_of(documents: Iterable[Document]) -> Iterator[pl.Series]:
    """Shred decoded documents, a page at a time. A job's row gets the fields of its key and value."""
    rows = (flatten(it) if is_job_row(it) else it for it in documents)
    while page := list(islice(rows, PAGE_DOCUMENTS)):
        yield shred(page, levels=None)["document"]


def _type_at(types: ValueType, path: Sequence[str]) -> ValueType:
    found = types
    for name in path:
        if not isinstance(found, dict) or name not in found:
            raise FileError(
                f"no document has the column {'.'.join(path)!r}. They have {', '.join(types):.200}"
            )
        found = found[name]
    return found
