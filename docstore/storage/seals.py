"""The number that ends each record with a body, and shows whether the body is whole.

A page's checksum passes a page of zeros, and a sound page in the wrong place. SQLite notices neither where
that page holds the end of a long record. So a seal is never 0, and a long body's seal has a checksum of it
in the high 32 bits. The low ones are 2 more than the row's revision.
"""

from zlib import crc32

LONGEST_UNSEALED = 8_000
"""SQLite keeps a body of this size on one page, with its row number, so it needs no check of its own."""

CHECKED_BODY = (
    "CASE WHEN seal >> 32 THEN iif(seal >> 32 = checksum(body), body, damaged())"
    " WHEN seal THEN body ELSE damaged() END"
)
"""SQL for the `body` of a record, which fails if the seal does not fit it."""

REVISION = "(seal & 0xffffffff) - 2"
NEXT_REVISION = f"({REVISION} + 1) % 0x80000000"


def seal(body: bytes, revision: int = 0) -> int:
    return (checksum(body) << 32 if len(body) > LONGEST_UNSEALED else 0) + revision + 2


def checksum(body: bytes) -> int:
    return crc32(body) >> 1
