"""Fingerprints and anchors, by which a load recognises records that it has seen.

A fingerprint is a 64-bit hash of one record. An anchor is one of the few fingerprints that are indexed, so
that a file with the same records can be found again.
"""

import sys
from array import array
from collections.abc import Iterator
from itertools import accumulate
from typing import TypeAlias

import xxhash

from docstore.formats.input_file import Reading

Fingerprints: TypeAlias = "array[int]"

fingerprint = xxhash.xxh3_64_intdigest  # XXH3's specification fixes its values, so they are safe to store.

BLANK = fingerprint(b"")

LONG_RUN = 50
"""Files that share this many records in a row have an anchor in common."""


def fingerprints(records: list[bytes]) -> Fingerprints:
    """The `fingerprint` of each record, without making a Python integer for each."""
    prints = array("Q", b"".join(map(xxhash.xxh3_64_digest, records)))
    if sys.byteorder == "little":
        prints.byteswap()
    return prints


def raw_records(reading: Reading) -> Iterator[list[bytes]]:
    """The bytes of the file's records, some at a time. Blank and malformed lines count as records."""
    if reading.file.format.raw_records:
        return reading.file.format.raw_records(reading)
    return reading.raw_lines()


def anchors_of(prints: Fingerprints) -> set[int]:
    """Choose the fingerprints to index, or to look up: about one in 25.

    They are the least of every `LONG_RUN` in a row, a method called winnowing. Two files that share so long
    a run both choose its least fingerprint. The least of each shorter run at either end is chosen too, so
    files also share an anchor where the end of one is the start of the other.
    """
    # An overlap may start at the second line or end before the last, if those are only parts of lines.
    ends = prints[1 : LONG_RUN + 1], prints[: -LONG_RUN - 1 : -1], prints[-2 : -LONG_RUN - 2 : -1]
    anchors = {least for end in ends for least in accumulate(end, min)}
    least, expiry = 2**64, -1
    for position, value in enumerate(prints):
        if value <= least:
            least, expiry = value, position + LONG_RUN
            anchors.add(value)
        elif position == expiry:  # The least has just left the window.
            window = prints[position - LONG_RUN + 1 : position + 1].tolist()
            least = min(window)
            expiry = position + 1 + window.index(least)
            anchors.add(least)
    return anchors


def positions(prints: Fingerprints, run: Fingerprints) -> Iterator[int]:
    """Each index at which the run occurs. Searching bytes is much quicker than `array.index`."""
    data, wanted, at = prints.tobytes(), run.tobytes(), -1
    while (at := data.find(wanted, at + 1)) >= 0:
        if at % prints.itemsize == 0:
            yield at // prints.itemsize


def common_length(one: memoryview, other: memoryview) -> int:
    """How many fingerprints two sequences share at their start."""
    most, agreed, step = min(len(one), len(other)), 0, 1
    while step and agreed < most:
        end = min(agreed + step, most)
        if one[agreed:end].tobytes() == other[agreed:end].tobytes():
            agreed, step = end, 2 * step
        else:
            step //= 2
    return agreed
