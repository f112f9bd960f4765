"""A compressed file loads whole, or not at all."""

import bz2
import gzip
import io
import lzma
import struct

import pytest
from xopen import xopen

from docstore import FileError

PARTS = [b"".join(b'{"n": %d}\n' % n for n in range(start, start + 50)) for start in (0, 50, 100)]
ALL = [{"n": n} for n in range(150)]


def zstd(data):
    with xopen(stream := io.BytesIO(), "wb", format="zst", threads=0) as file:
        file.write(data)
    return stream.getvalue()


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_every_stream_is_read(loaded, compress):
    first, second, third = map(compress, PARTS)
    assert loaded("a.jsonl", first + second + third) == ALL
    for damaged in first + b"?" + second[1:] + third, first + second + third[:-9], first + second[:1]:
        with pytest.raises(FileError, match="truncated or damaged"):
            loaded("a.jsonl", damaged)


def test_padding_between_xz_streams(loaded):
    assert loaded("a.jsonl", b"".join(lzma.compress(part) + bytes(2**17) for part in PARTS)) == ALL


def test_skippable_frames_as_pzstd_writes_them(loaded):
    frames = (struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame for frame in map(zstd, PARTS))
    assert loaded("a.jsonl", b"".join(frames)) == ALL
