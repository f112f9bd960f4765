"""The columns that Spark, pandas and DuckDB keep in the names of folders, as in sales/year=2024/day=mon/."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from docstore.formats.input_file import InputFile
from docstore.formats.json.plain import stored_integer
from docstore.values.extended_json import iso_date

_PARTITION = re.compile(r"[^=]+=[^=]*")
_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
# A month or an hour may be padded, but a longer number with a leading zero is a code.
_INTEGER = re.compile(r"-?[1-9][0-9]{0,17}|0[0-9]?")


def with_partitions(files: list[InputFile]) -> list[InputFile]:
    """Each file's `layout` becomes its partition's fields. A field has one type in all the files."""
    found = [partition_texts(file.path) for file in files]
    names = {name for texts in found for name in texts}
    readers = {name: _reader({texts[name] for texts in found if name in texts}) for name in names}
    return [
        replace(
            file, layout={name: None if it in _NULLS else readers[name](it) for name, it in texts.items()}
        )
        for file, texts in zip(files, found, strict=True)
    ]


def partition_texts(path: Path) -> dict[str, str]:
    """Read the folders directly above the file: sales/year=2024/a.parquet gives {"year": "2024"}."""
    folders = list(takewhile(_PARTITION.fullmatch, reversed(path.parent.parts)))
    return {unquote(name): unquote(text) for name, text in (it.split("=") for it in reversed(folders))}


def _reader(texts: set[str]) -> Callable[[str], Any]:
    texts = texts.difference(_NULLS)
    if all(map(_INTEGER.fullmatch, texts)):
        return lambda text: stored_integer(int(text))
    with suppress(ValueError):
        return {text: iso_date(text) for text in texts}.__getitem__
    return str
