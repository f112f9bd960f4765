"""Loading files into a collection, in one transaction."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pymongo.errors import OperationFailure

from docstore.crud.documents import prepare
from docstore.crud.write import Writer
from docstore.errors import LoadWarning, warn
from docstore.formats.detect import input_files
from docstore.formats.input_file import InputFile, Reading
from docstore.formats.paths import Paths, SavedStream, save_streams
from docstore.formats.records import Skipped, describe_skipped, no_records
from docstore.runtime import deadline
from docstore.runtime.progress import progress_bar
from docstore.storage import Namespace, Store
from docstore.transfer.encoder import Encoder
from docstore.transfer.history import LoadHistory, RepeatOptions, ScannedFile
from docstore.transfer.history.options import ORIGIN_ADVICE
from docstore.transfer.new_records import completed_document
from docstore.transfer.rows import EncodedRows
from docstore.transfer.table_types import keep_column_types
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
    origin: str | None = None,
    resume: str | None = None,
    progress: bool | None = None,
    workers: int | None = None,
    **options: Any,
) -> LoadResult:
    """Insert every record of the files, except those that are known to be loaded already."""
    if workers is not None and (type(workers) is not int or workers < 1):
        raise ValueError(f"workers must be a whole number, 1 or more, not {workers!r}")
    repeats = RepeatOptions(again, origin, resume)
    paths = save_streams(paths, options.get("encoding"))
    streams = {Path(path) for path in paths if isinstance(path, SavedStream)}
    files = input_files(paths, options)
    total = sum(file.size for file in files)
    with (
        progress_bar(progress, f"loading {namespace.name}", total, "B") as advance,
        store.write() as transaction,
    ):
        writer = Writer(transaction, namespace)
        loader = _Loader(writer, LoadHistory(writer.ensure(), files, streams, repeats), workers, advance)
        loader.load()
    for message in loader.messages():
        warn(message, LoadWarning)
    return loader.result


class _Loader:
    def __init__(
        self, writer: Writer, history: LoadHistory, workers: int | None, advance: Callable[[int], None]
    ) -> None:
        self._writer = writer
        self._history = history
        self._encoder = Encoder(workers)
        self._advance = advance  # Moves the progress bar on by so many bytes.
        self._columns: ColumnWriter | None = None
        self._repeated: list[ScannedFile] = []  # The files that had nothing new.
        self._empty: list[ScannedFile] = []
        self._warnings: list[str] = []
        self.result = LoadResult()

    def load(self) -> None:
        later_bytes = sum(scanned.file.size for scanned in self._history.files)
        for scanned in self._history.files:
            later_bytes -= scanned.file.size
            with closing(scanned):
                self._history.mark_loaded(scanned)
                self._history.remember(scanned, self._load_file(scanned, later_bytes))
            self._warnings += scanned.warnings
        self._store_columns()

    def _load_file(self, scanned: ScannedFile, later_bytes: int) -> list[int]:
        """Write what is new in the file. Gives the numbers of its malformed lines."""
        if 0 not in scanned.is_loaded and not scanned.completed:
            self._note_nothing_new(scanned)
            self._advance(scanned.file.size)
            return []
        if scanned.file.format.name in ("csv", "tsv"):
            keep_column_types(scanned, self._writer.ensure())
        with scanned.file.open(scanned.offset) as reading:
            for index, key in scanned.completed.items():
                self._complete_half_line(reading, scanned, index, key)
            malformed = self._insert_new(reading, scanned, later_bytes)
        self._warnings += reading.warnings
        return malformed

    def _complete_half_line(self, reading: Reading, scanned: ScannedFile, index: int, key: bytes) -> None:
        """Replace the document that was made from half a line with the one made from the whole line."""
        self._history.half_lines.note_whole(key)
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
            self._note_last_document(scanned, key)

    def _insert_new(self, reading: Reading, scanned: ScannedFile, later_bytes: int) -> list[int]:
        """Insert the records that are not marked as loaded. Gives the numbers of the malformed lines."""
        file, skipped, malformed = scanned.file, list[Skipped](), list[int]()
        last_line, last_key, shown = 0, None, 0
        if 0 in scanned.is_loaded:
            with closing(self._encoder.rows(reading, scanned, later_bytes)) as all_rows:
                for rows in all_rows:
                    deadline.check()
                    malformed += rows.skipped
                    skipped += sorted(rows.skipped + self._insert(file, rows))
                    if rows.keys:
                        last_line, last_key = rows.lines[-1], rows.keys[-1]
                    self._advance(reading.position - shown)
                    shown = reading.position
        self._advance(file.size - shown)
        self.result.skipped += skipped
        if not scanned.is_loaded[-1]:
            is_inserted = not (skipped and skipped[-1] >= last_line)
            is_last = not file.format.parse_block or last_line == scanned.omitted + len(scanned.is_loaded)
            self._note_last_document(scanned, last_key if is_inserted and is_last else None)
        # A log that has only just been started may hold nothing but half a line.
        may_be_young = file.format.is_log or file.is_named_log
        is_half_a_line = may_be_young and len(scanned.is_loaded) == 1 and scanned.unfinished_length
        if not (last_key or skipped or scanned.completed):
            self._note_nothing_new(scanned)
        elif not (last_key or scanned.was_seen or is_half_a_line):
            raise no_records(file, skipped[0])
        return malformed

    def _note_last_document(self, scanned: ScannedFile, key: bytes | None) -> None:
        """Note which document the file's last record made. If its line had no end, it may yet change."""
        scanned.unfinished_key = key
        if key and scanned.unfinished_length and scanned.file.format.is_log:
            self._history.half_lines.add(key)

    def _note_nothing_new(self, scanned: ScannedFile) -> None:
        (self._repeated if scanned.was_seen else self._empty).append(scanned)

    def _insert(self, file: InputFile, rows: EncodedRows) -> list[Skipped]:
        """Insert the rows. Gives the records that the collection refused, such as those whose _id it has."""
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
            advice = f"{ORIGIN_ADVICE}. " if any(scanned.borrowed for scanned in self._repeated) else ""
            yield (
                f"{self._writer.namespace} has already loaded the content of {_listed(self._repeated)}, "
                f"so none of it was inserted. {advice}To load it again, pass again=True"
            )
        if self._empty:
            yield f"there are no records in {_listed(self._empty)}"
        yield from self._warnings


def _refused(error: OperationFailure, file: InputFile, line: int) -> Skipped:
    """Raise the collection's refusal of a record, with its place, unless such records are to be skipped."""
    if file.options.on_error == "skip":
        return Skipped.at(file.name, line, str(error))
    error.args = file.error(line, f"{error}. To leave out such records, pass on_error='skip'").args
    raise error


def _listed(files: list[ScannedFile]) -> str:
    names = [scanned.file.name for scanned in files]
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more files" if len(names) > 3 else "")
