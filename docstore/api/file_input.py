"""mapReduce straight on files."""

from collections.abc import Mapping
from typing import Any

from docstore.api.client import MongoClient
from docstore.api.collection import Collection
from docstore.api.database import Database
from docstore.api.explain import JobExplainer
from docstore.api.map_reduce import JobInput
from docstore.errors import Code, failure
from docstore.formats.paths import Paths, save_streams
from docstore.mapreduce.files import FileSource
from docstore.mapreduce.sources import Source
from docstore.mapreduce.spec import Function, Spec


class Files(JobInput):
    """What `docstore.files` gives. Each job reads the files afresh."""

    def __init__(self, source: FileSource, db: Database | None) -> None:
        self._files = source
        self._has_database = db is not None
        self._database = MongoClient().test if db is None else db

    def __repr__(self) -> str:
        paths = self._files.paths
        return f"docstore.files({paths[0] if len(paths) == 1 else paths!r})"

    def explain(self) -> JobExplainer:
        """`explain().mapReduce(...)` says how the job would run, and runs nothing."""
        return JobExplainer(self)

    def _home(self) -> Collection:
        return self._database["files"]

    def _source(self) -> Source:
        return self._files

    def _spec(self, map: Function, reduce: Function, options: Mapping[str, Any]) -> Spec:
        spec = super()._spec(map, reduce, options)
        if spec.out.mode != "inline" and not self._has_database:
            message = (
                "files belong to no database: for output to a collection, use docstore.files(path, db=db)"
            )
            raise failure(Code.InvalidOptions, message)
        return spec


def files(
    path_or_glob: Paths,
    format: str | None = None,
    fields: Any = None,
    *,
    db: Database | None = None,
    **options: Any,
) -> Files:
    """Files to run `mapReduce` on with no import, read as `Collection.load` reads them.

    `db` takes output collections and the records of background jobs."""
    from docstore.formats.detect import read_options

    if not isinstance(db, Database | None):
        raise TypeError(f"db takes a database of docstore.connect or docstore.MongoClient, not {db!r:.200}")
    options |= {"format": format, "fields": fields}
    paths = save_streams(path_or_glob, read_options(options).encoding)
    return Files(FileSource(paths, options), db)
