"""Keeping an index's entries in step with the rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from docstore.crud.bounds import starting_with
from docstore.crud.index import Index, IndexKeys
from docstore.crud.settings import Settings, settings_of
from docstore.runtime import deadline
from docstore.storage import Table
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.collation import icu_version

Claims = set[tuple[int, bytes]]
"""The index number and key of unique entries that are about to be added."""


def free_keys(table: Table, index: Index, document: Document, claimed: Claims) -> IndexKeys:
    keys = index.keys(document)
    check_unique(table, index, keys, claimed)
    return keys


def check_unique(table: Table, index: Index, keys: IndexKeys, claimed: Claims) -> None:
    if not index.is_unique:
        return
    for key, values in keys.values.items():
        if (index.number, key) in claimed or table.has_entry(index.number, key):
            raise index.duplicate(table.namespace, values)
        claimed.add((index.number, key))


def add_entries(table: Table, index: Index, rows: Sequence[tuple[int, IndexKeys]]) -> None:
    if entries := [(key, row) for row, keys in rows for key in keys.values]:
        table.add_entries(index.number, entries)
    if arrays := {path for _, keys in rows for path in keys.arrays} - index.multikey:
        settings = settings_of(table)
        current = next(other for other in settings.indexes if other.number == index.number)
        settings.with_index(replace(current, multikey=current.multikey | arrays)).save(table)


def remove_entries(table: Table, index: Index, row: int, keys: Iterable[bytes]) -> None:
    if entries := [(key, row) for key in keys]:
        table.remove_entries(index.number, entries)


def build(table: Table, index: Index) -> None:
    """Add the index to the table. On an error, the transaction must be undone."""
    settings = settings_of(table)
    if not (index.is_declared_only or index.collation.is_simple):
        settings = replace(current_settings(table), icu_version=icu_version())
    settings.with_index(index).save(table)
    for _, body in table.rows() if index.checks else ():
        deadline.check()
        if refusal := index.refusal(codec.decode(body)):
            raise refusal
    for page in () if index.is_declared_only else table.pages():
        deadline.check()
        claimed: Claims = set()
        add_entries(
            table, index, [(row, free_keys(table, index, codec.decode(body), claimed)) for row, body in page]
        )


def current_settings(table: Table) -> Settings:
    """The settings for a write. Collated entries that another version of ICU made are first made again.

    Documents that only the new version holds equal all stay.
    """
    settings = settings_of(table)
    if not settings.stale_indexes:
        return settings
    for index in settings.stale_indexes:
        table.remove_entries(index.number)
        for page in table.pages():
            add_entries(table, index, [(row, index.keys(codec.decode(body))) for row, body in page])
    replace(settings_of(table), icu_version=icu_version()).save(table)
    return settings_of(table)


class Audit(NamedTuple):
    keys: int
    is_sound: bool


def audit(table: Table, index: Index) -> Audit:
    """Whether the index holds each document's keys, and nothing else."""
    expected = found = 0
    is_stale = index in settings_of(table).stale_indexes  # The next write replaces its entries.
    for row, body in table.rows():
        for key in index.keys(codec.decode(body)).values:
            expected += 1
            found += table.has_entry(index.number, key, row)
    stored = table.count_keys(index.number, [starting_with(b"")], 2**63 - 1)
    return Audit(stored, is_stale or expected == found == stored)
