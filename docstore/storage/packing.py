"""When rows are packed."""

from dataclasses import dataclass


@dataclass
class Packing:
    """None of these is part of the format. Tests lower them, to pack tiny collections."""

    fewest_documents: int = 10_000  # A collection stays loose until it has this many.
    block_rows: int = 250  # Longer blocks save little space, and make one row slower to reach.
    shortest_run: int = 8  # Fewer consecutive ObjectIds than this keep a record each.


PACKING = Packing()
