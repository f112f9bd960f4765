"""The number that ends each record with a body, and shows whether the body is whole.

A page of zeros passes its checksum, and so does a sound page in the wrong place. If such a page holds the end
of a long record, SQLite does not notice either. The seal catches both:

- Its low 32 bits are the row's revision plus 2, so it is never 0. Every read checks that.
- For a long body, its high 32 bits are a checksum of the body. `validate` checks that.
"""

from xxhash import xxh3_64_intdigest

LONGEST_UNSEALED = 8_000
"""SQLite keeps a body of this size on one page, with its row number, so it needs no check of its own."""

CHECKED_BODY = "iif(seal, body, damaged())"
"""SQL for the `body` of a record, which fails if the record has lost its end."""

IS_BROKEN = "(NOT ifnull(seal, 0) OR (seal >> 32 AND seal >> 32 != checksum(body)))"
"""SQL for whether a record's seal does not fit its body."""

REVISION = "(seal & 0xffffffff) - 2"
NEXT_REVISION = f"({REVISION} + 1) % 0x80000000"


def seal(body: bytes, revision: int = 0) -> int:
    return (checksum(body) << 32 if len(body) > LONGEST_UNSEALED else 0) + revision + 2


def checksum(body: bytes) -> int:
    return xxh3_64_intdigest(body) >> 33
