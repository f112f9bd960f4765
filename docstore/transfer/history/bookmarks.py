"""How far each file has been loaded, so that a load of a grown log reads only its new end.

A file is taken to be the one that was bookmarked if it has the same device and inode, is no shorter, and the
first and last 64 KiB of its loaded part are unchanged. If it has not grown, its time of change must be the
same too.
"""

from dataclasses import asdict, dataclass

from docstore.formats.input_file import InputFile
from docstore.storage import Table
from docstore.transfer.history.fingerprints import fingerprint

_BLOCK = 2**16


@dataclass(frozen=True)
class Bookmark:
    lineage: int  # The lineage that holds the file's records.
    size: int
    modified: int
    digest: str
    # The byte after the last line end. It is 0 if reading cannot start there, as in a compressed file.
    offset: int
    lines: int  # The number of lines before `offset`.
    position: int  # The next line's position in the lineage.
    header: bytes  # The line, such as W3C's `#Fields:`, that describes the next ones.


class Bookmarks:
    def __init__(self, table: Table, origin: str | None) -> None:
        self._notes = table.notes(f"bookmarks of {origin}" if origin else "bookmarks")

    def get(self, file: InputFile) -> Bookmark | None:
        """The file's bookmark, if it has one that still holds."""
        if not (note := self._notes.get(file.identity)):
            return None
        bookmark = Bookmark(**note)
        if file.size == bookmark.size:
            is_usable = file.modified == bookmark.modified
        else:
            is_usable = file.size > bookmark.size and bookmark.offset > 0 and file.is_divisible
        return (
            bookmark if is_usable and _digest(*_end_blocks(file, bookmark.size)) == bookmark.digest else None
        )

    def put(self, file: InputFile, lineage: int, lines: int, position: int, header: bytes) -> None:
        """Bookmark the file after its first `lines` lines, which are those that have a line end."""
        first, last = _end_blocks(file, file.size)
        _, line_end, rest = last.rpartition(b"\n")
        offset = file.size - len(rest) if file.is_divisible and line_end and b"\r" not in rest else 0
        bookmark = Bookmark(
            lineage, file.size, file.modified, _digest(first, last), offset, lines, position, header
        )
        self._notes.put(file.identity, asdict(bookmark))


def _end_blocks(file: InputFile, size: int) -> tuple[bytes, bytes]:
    with file.open() as reading:
        return reading.stored_bytes(0, min(size, _BLOCK)), reading.stored_bytes(max(0, size - _BLOCK), size)


def _digest(first: bytes, last: bytes) -> str:
    return f"{fingerprint(first + last):x}"
