"""A collection's name, and its record in the catalog."""

from typing import NamedTuple

from apsw import Connection


class Namespace(NamedTuple):
    db: str
    name: str

    def __str__(self) -> str:
        return f"{self.db}.{self.name}"


class CatalogRecord(NamedTuple):
    """A record of the table `collections`. The fields with defaults are new in format 3."""

    id: int
    db: str
    name: str
    shelf: int
    settings: bytes
    version: int
    documents: int
    largest: int
    segments: bytes
    next_row: int
    steady_since: bytes = b""
    departures: bytes = b""
    packed_start: int = 0
    packed_stop: int = 0
    seal: int = 2

    def insert(self, connection: Connection) -> None:
        connection.execute(f"INSERT INTO collections VALUES ({'?, ' * (len(self) - 1)}?)", self)
