"""Files into a collection, in one transaction."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pymongo.errors import OperationFailure

from docstore.crud.documents import prepare
from docstore.crud.write import Writer
from docstore.errors import LoadWarning, warn
from docstore.formats.detect import input_files
from docstore.formats.input_file import InputFile, Reading
from docstore.formats.paths import Paths, save_streams
from docstore.formats.records import Skipped, describe_skipped, no_records
from docstore.runtime import deadline
from docstore.runtime.progress import progress_bar
from docstore.storage import Namespace, Store
from docstore.transfer.encoder import Encoder
from docstore.transfer.history import LoadHistory, ScannedFile
from docstore.transfer.new_records import completed_document
from docstore.transfer.rows import EncodedRows
from docstore.values import codec

if TYPE_CHECKING:
    from docstore.columns.stored.writer import ColumnWriter


@dataclass
class LoadResult:
    inserted: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


def load(
    store: Store,
    namespace: Namespace,
    paths: Paths,
    *,
    again: bool = False,
    progress: bool | None = None,
    workers: int | None = None,
    **options: Any,
) -> LoadResult:
    if workers is not None and (type(workers) is not int or workers < 1):
        raise ValueError(f"workers must be a whole number, 1 or more, not {workers!r}")
    paths = save_streams(paths, options.get("encoding"))
    files = input_files(paths, options)
    total = sum(file.size for file in files)
    with (
        progress_bar(progress, f"loading {namespace.name}", total, "B") as advance,
        store.write() as transaction,
    ):
        loader = _Loader(Writer(transaction, namespace), workers, advance)
        loader.load(files, again)
    for message in loader.messages():
        warn(message, LoadWarning)
    return loader.result


class _Loader:
    def __init__(self, writer: Writer, workers: int | None, advance: Callable[[int], None]) -> None:
        self._writer = writer
        self._encoder = Encoder(workers)
        self._advance = advance
        self._columns: ColumnWriter | None = None
        self._repeated: list[str] = []
        self._empty: list[str] = []
        self._warnings: list[str] = []
        self.result = LoadResult()

    def load(self, files: list[InputFile], again: bool) -> None:
        memory = LoadHistory(self._writer.ensure(), files, again)
        later_bytes = sum(scanned.file.size for scanned in memory.files)
        for scanned in memory.files:
            later_bytes -= scanned.file.size
            memory.recall(scanned)
            file, shown, skipped_before = scanned.file, 0, len(self.result.skipped)
            if 0 in scanned.is_loaded or scanned.completed:
                with file.open(scanned.offset) as reading:
                    self._complete_half_lines(reading, scanned)
                    shown = self._load_new(reading, scanned, later_bytes) if 0 in scanned.is_loaded else 0
                self._warnings += reading.warnings
            else:
                (self._repeated if scanned.was_seen else self._empty).append(file.name)
            self._warnings += scanned.warnings
            self._advance(file.size - shown)
            memory.remember(scanned, self.result.skipped[skipped_before:])
        self._store_columns()

    def _complete_half_lines(self, reading: Reading, scanned: ScannedFile) -> None:
        """The whole line's document takes the row of the half's, so that it is not a second insert."""
        for index, key in scanned.completed.items():
            half = self._writer.ensure().get(key)
            if half and (found := completed_document(reading, scanned, index)):
                line, document = found
                self._store_columns()  # The half line's columns must be stored before its row changes.
                try:
                    whole_key, body = prepare({"_id": codec.decode(half[1])["_id"], **document})
                    if whole_key == key:
                        self._writer.replace(*half, body)
                    else:
                        self._writer.insert_encoded([key := whole_key], [body])
                        self._writer.delete(*half)
                    self.result.inserted += 1
                except OperationFailure as error:
                    self.result.skipped.append(_refused(error, scanned.file, line))
            if index == len(scanned.is_loaded) - 1:
                scanned.unfinished_key = key

    def _load_new(self, reading: Reading, scanned: ScannedFile, later_bytes: int) -> int:
        """Gives the bytes of progress that it has shown."""
        file, skipped = scanned.file, []
        last_line, last_key, shown = 0, None, 0
        with closing(self._encoder.rows(reading, scanned, later_bytes)) as all_rows:
            for rows in all_rows:
                deadline.check()
                skipped += sorted(rows.skipped + self._insert(file, rows))
                if rows.keys:
                    last_line, last_key = rows.lines[-1], rows.keys[-1]
                self._advance(reading.position - shown)
                shown = reading.position
        self.result.skipped += skipped
        if not scanned.is_loaded[-1]:
            scanned.unfinished_key = None if skipped and skipped[-1] >= last_line else last_key
        is_half_a_line = (
            len(scanned.is_loaded) == 1
            and scanned.unfinished_length
            and (file.format.is_log or file.is_named_log)
        )
        if not (last_key or skipped or scanned.completed):
            (self._repeated if scanned.was_seen else self._empty).append(file.name)
        elif not (last_key or scanned.was_seen or is_half_a_line):
            raise no_records(file, skipped[0])
        return shown

    def _insert(self, file: InputFile, rows: EncodedRows) -> list[Skipped]:
        """Gives the records that the collection refused, such as those whose _id it has."""
        table = self._writer.ensure()
        first_row = table.next_row()
        refusals = self._writer.insert_each(rows.keys, rows.bodies)
        refused = [_refused(error, file, rows.lines[position]) for position, error in refusals]
        self.result.inserted += len(rows.keys) - len(refused)
        if rows.columns and not refused:
            from docstore.columns.stored.writer import ColumnWriter

            self._columns = self._columns or ColumnWriter(table)
            self._columns.add(first_row, rows.columns, sum(map(len, rows.bodies)))
        return refused

    def _store_columns(self) -> None:
        if self._columns:
            self._columns.flush()

    def messages(self) -> Iterator[str]:
        if self.result.skipped:
            yield describe_skipped(self.result.skipped)
        if self._repeated:
            yield (
                f"{self._writer.namespace} has already loaded the content of {_listed(self._repeated)}, "
                "so none of it was inserted. To load it again, pass again=True"
            )
        if self._empty:
            yield f"there are no records in {_listed(self._empty)}"
        yield from self._warnings


def _refused(error: OperationFailure, file: InputFile, line: int) -> Skipped:
    if file.options.on_error == "skip":
        return Skipped.at(file.name, line, str(error))
    error.args = file.error(line, f"{error}. To leave out such records, pass on_error='skip'").args
    raise error


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more files" if len(names) > 3 else "")
