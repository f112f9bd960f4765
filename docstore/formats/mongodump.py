"""BSON documents end to end, as mongodump writes them. A document's place in the file serves as its line."""

from collections.abc import Iterator
from itertools import count

from docstore.formats.records import RECORD_ERRORS, Batch, reject
from docstore.formats.source import BLOCK_LENGTH, Reading
from docstore.values import codec

_ARCHIVE = b"\x6d\xe2\x99\x81"


def read(reading: Reading) -> Iterator[Batch]:
    source, stream = reading.source, reading.binary()
    batch, held = Batch(), 0
    for number in count(1):
        if not (prefix := stream.read(4)):
            break
        if prefix == _ARCHIVE:
            raise source.error(None, "this is a mongodump archive: dump to a folder, and load a .bson file")
        length = int.from_bytes(prefix, "little")
        # With a wrong length there is no telling where the next document starts, so none can be skipped.
        if not 5 <= length <= 2 * codec.MAX_BYTES:
            raise source.error(number, f"not BSON, or over the 16 MiB limit: it claims {length:,} bytes")
        body = prefix + stream.read(length - 4)
        try:
            if len(body) < length:
                raise ValueError("the file ends in the middle of the document")
            document = codec.decode(body)
            if length > codec.ALWAYS_WITHIN_LIMITS:
                codec.check_limits(document, body)
            batch.add(number, document)
        except RECORD_ERRORS as error:
            batch.skipped.append(reject(source, number, error))
        held += length
        if held > BLOCK_LENGTH:
            yield batch
            batch, held = Batch(), 0
    yield batch


def starts_dump(head: bytes) -> bool:
    """Text has no NUL where a document's length ends, and UTF-16 none where the document does."""
    length = int.from_bytes(head[:4], "little")
    whole = 5 < length <= len(head) and head[length - 1] == 0
    return head.startswith(_ARCHIVE) or (whole and head[3] == 0 and 0 < head[4] < 20)
