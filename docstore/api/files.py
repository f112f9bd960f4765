"""A collection's `load` and `export`."""

from collections.abc import Mapping, Sequence
from typing import Any

from docstore import transfer
from docstore.api.handle import CollectionHandle
from docstore.crud.read import Query, find
from docstore.formats.source import Paths
from docstore.values import codec


class FileMethods(CollectionHandle):
    def load(
        self,
        path_or_glob: Paths,
        format: str | None = None,
        fields: Sequence[str] | None = None,
        **options: Any,
    ) -> transfer.LoadResult:
        """Insert the records of files, all or none, and give `inserted` and `skipped`.

        Reads access logs, JSON Lines, JSON, CSV, TSV, BSON and raw lines, plain or gzip. Content that the
        collection has loaded before is left out, unless `again=True`.

        Options: `on_error="skip"`, `encoding`, `workers` and `progress`; for CSV and TSV, `fields`,
        `separator`, `header`, `skip_rows`, `skip_footer`, `decimal`, `date_format` and `types`.
        """
        return transfer.load(
            self._store, self._namespace, path_or_glob, format=format, fields=fields, **options
        )

    def export(
        self,
        path: transfer.Target,
        format: str | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> int:
        """Write the documents, or those that match `query`, and give their number.

        The name gives the format: .jsonl, .json, .bson, .csv or .tsv, with or without .gz.
        CSV and TSV take `separator`, `header` and `fields`.
        """
        bodies = find(self._store, self._namespace, Query(self._plain(query or {})))
        return transfer.export(map(codec.decode, bodies), path, format, **options)
