"""A 64-bit number for each record, and the few of them that are indexed."""

import os
import re
import sys
from array import array
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import xxhash

from docstore.formats.input_file import InputFile, Reading
from docstore.formats.paths import without_compression

fingerprint = xxhash.xxh3_64_intdigest  # Its specification fixes its values, so they can be stored.

# Files that share this many records in a row have an anchor in common, and do not share them by chance.
LONG_RUN = 50

# Hadoop's part-00001 and a server's web-1 are not rotated, so a dash counts only before a date.
_DATE = r"[._-]\d{4}-?\d\d-?\d\d[\dT_:-]*"
_ROTATION = re.compile(rf"(?:\.\d{{1,10}}|{_DATE}|\.bak|\.old|\.orig|~)+$|{_DATE}(?:\.\d+)?(?=\.log$)")
_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}(?!\d)")  # It names a server, and is no rotation.


def fingerprints(records: list[bytes]) -> "array[int]":
    """The `fingerprint` of each, with no Python integer made on the way."""
    prints = array("Q", b"".join(map(xxhash.xxh3_64_digest, records)))
    if sys.byteorder == "little":
        prints.byteswap()
    return prints


def raw_records(reading: Reading) -> Iterator[list[bytes]]:
    """The file's records, some at a time. Where each is a line, blank and bad lines count too."""
    if reading.file.format.raw_records:
        return reading.file.format.raw_records(reading)
    return reading.raw_lines()


def family_of(file: InputFile) -> int:
    """A number shared by files in one folder whose names differ only by rotation, backup or compression."""
    name = _ROTATION.sub("", _ADDRESS.sub(r"(\g<0>)", without_compression(file.path.name)[-255:]))
    return fingerprint(os.fsencode(Path(file.path.parent.resolve(), name)))


def anchors_of(prints: "array[int]") -> dict[int, int]:
    """The least fingerprint of every LONG_RUN in a row, with a position of each. This is winnowing.

    The least of each shorter run at either end is one too, so that any overlap of two ends shows.
    """
    anchors: dict[int, int] = {}
    least, expiry = 2**64, -1
    for position, value in enumerate(prints):
        if value <= least:
            least, expiry = value, position + LONG_RUN
            anchors[value] = position
        elif position == expiry:
            window = prints[position - LONG_RUN + 1 : position + 1].tolist()
            least = min(window)
            expiry = position + 1 + window.index(least)
            anchors[least] = expiry - LONG_RUN
    for value in accumulate(prints[: -LONG_RUN - 1 : -1], min):
        anchors.setdefault(value, len(prints) - 1)
    return anchors
