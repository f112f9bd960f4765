"""Reading gzip, bzip2, xz and zstd, which are known by their first bytes."""

import bz2
import io
import lzma
import re
from collections.abc import Callable
from typing import IO, Any

_STARTS = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9]",
    "xz": rb"\xfd7zXZ\x00",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # The second is a skippable frame, as pzstd writes.
}
_READ_BYTES = 2**16


def compression_of(first_bytes: bytes) -> str | None:
    return next((name for name, start in _STARTS.items() if re.match(start, first_bytes)), None)


def decompressed(stream: IO[bytes], compression: str) -> Any:
    """A stream with `readinto`. It gives every compressed stream of the file in turn, or raises."""
    if compression == "bz2":
        return _Streams(stream, bz2.BZ2Decompressor)
    if compression == "xz":
        return _Streams(stream, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ))
    from xopen import xopen

    return xopen(stream, "rb", threads=0, format=compression)


class _Streams(io.RawIOBase):
    """`bz2.open` and `lzma.open` would stop quietly at a damaged later stream, or at padding."""

    def __init__(self, stream: IO[bytes], new_decompressor: Callable[[], Any]) -> None:
        self._stream, self._new_decompressor = stream, new_decompressor
        self._decompressor = new_decompressor()

    def readinto(self, buffer: Any) -> int:
        content = b""
        while not content:
            data = b""
            if self._decompressor.eof:
                if not (data := self._after_padding()):
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (data := self._stream.read(_READ_BYTES)):
                raise EOFError("it ends within a stream")
            content = self._decompressor.decompress(data, len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def _after_padding(self) -> bytes:
        data: bytes = self._decompressor.unused_data.lstrip(b"\0")
        while not data and (more := self._stream.read(_READ_BYTES)):
            data = more.lstrip(b"\0")
        return data
