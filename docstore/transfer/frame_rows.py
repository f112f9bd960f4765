"""Turning Polars frames of records into rows to store. Polars releases the GIL, so this runs on threads."""

import struct
from functools import cache

import polars as pl

from docstore.columns.stored.from_frames import shred_frame
from docstore.formats.frames.record_frames import RecordFrame, parse_frames
from docstore.formats.frames.to_bson import encode_frame
from docstore.formats.input_file import InputFile, LineBlock
from docstore.transfer.rows import EncodedRows, encode_rows
from docstore.values import order


def parse_frame_rows(file: InputFile, task: tuple[LineBlock, int]) -> list[EncodedRows]:
    block, start = task
    found = []
    for records in parse_frames(file, block):
        found.append(frame_rows(file, records, start))
        start += len(records.lines)
    return found


def frame_rows(file: InputFile, records: RecordFrame, start: int) -> EncodedRows:
    frame, optional, lines = records.frame, records.optional, records.lines
    others = encode_rows(file, records.others_batch(), (start + position for position in records.others))
    if others.skipped:
        is_kept = ~lines.is_in(list(map(int, others.skipped)))
        frame, lines = frame.filter(is_kept), lines.filter(is_kept)
    if "_id" not in frame:
        frame = pl.DataFrame([_new_ids(start, len(lines)), *frame])
    keys = frame.select(pl.lit(order.OBJECT_ID) + pl.col("_id")).to_series().to_list()
    bodies = encode_frame(frame, optional)
    positions = lines.search_sorted(pl.Series(others.lines, dtype=pl.Int64)).to_list()
    for position, key, body in zip(positions, others.keys, others.bodies, strict=True):
        keys[position], bodies[position] = key, body
    columns = shred_frame(frame, optional, dict(zip(positions, others.bodies, strict=True))) if keys else None
    return EncodedRows(keys, bodies, lines, records.skipped + others.skipped, columns)  # type: ignore[arg-type]


def _new_ids(start: int, count: int) -> pl.Series:
    """A series of `count` consecutive ObjectIds.

    It is built in runs of up to 65,536, within which only the last two bytes differ.
    """
    runs, end = [pl.Series(dtype=pl.Binary)], start + count
    while start < end:
        high, low = divmod(start, 2**16)
        runs.append(pl.Series([high.to_bytes(10, "big")]) + _endings().slice(low, end - start))
        start += len(runs[-1])
    return pl.concat(runs).alias("_id")


@cache
def _endings() -> pl.Series:
    return pl.Series(list(map(struct.Struct(">H").pack, range(2**16))))
