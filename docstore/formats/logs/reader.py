"""Reading the lines of a log in Python."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from docstore.formats.input_file import InputFile, LineBlock
from docstore.formats.logs.choice import W3C, LayoutChoice, cleaned
from docstore.formats.logs.field_types import TEXT, VERBATIM
from docstore.formats.logs.layout import Layout
from docstore.formats.logs.w3c import HEADER
from docstore.formats.records import RecordBatch, reject
from docstore.values.codec import Document

_LONGEST_LINE = 2**20
_HEADER_LINE = re.compile(rb"(?:\xef\xbb\xbf)?(%b.*)" % HEADER.encode())


def parse_block(file: InputFile, block: LineBlock) -> RecordBatch:
    batch = RecordBatch()
    for section in sections(file, block):
        lines = enumerate(section.lines(file.format.decoding_errors), section.first_line)
        read_lines(file, layouts_of(file, section), lines, batch)
    return batch


def sections(file: InputFile, block: LineBlock) -> Iterator[LineBlock]:
    """The block, cut wherever a `#Fields:` line changes its layout."""
    start, line, header = 0, block.first_line, block.header
    for found in (
        _HEADER_LINE.finditer(block.data) if file.layout.family == W3C and b"#" in block.data else ()
    ):
        if found[1] != header and block.data[found.start() - 1 : found.start()] in (b"", b"\n"):
            if data := block.data[start : found.start()]:
                yield LineBlock(data, line, header)
            start, line, header = found.start(), line + data.count(b"\n"), found[1]
    yield LineBlock(block.data[start:], line, header)


def layouts_of(file: InputFile, section: LineBlock) -> tuple[Layout, ...]:
    choice: LayoutChoice = file.layout
    return choice.layouts(section.header.decode(errors="replace"))


def read_lines(
    file: InputFile, layouts: tuple[Layout, ...], lines: Iterable[tuple[int, str]], batch: RecordBatch
) -> None:
    """Adds numbered lines to the batch."""
    choice: LayoutChoice = file.layout
    read_ordinary = ordinary_reader(layouts[choice.usual], choice.prefix) if layouts else lambda line: None
    for number, line in lines:
        try:
            hit = read_ordinary(line) or _read_unusual(choice, layouts, cleaned(line))
        except ValueError as error:
            batch.skipped.append(reject(file, number, f"{error}: {line[:80]!r}"))
        else:
            if hit:
                batch.documents.append(hit)
                batch.lines.append(number)


def _read_unusual(choice: LayoutChoice, layouts: tuple[Layout, ...], line: str) -> Document | None:
    if not line.strip() or (choice.family == W3C and line.startswith("#")):
        return None
    if len(line) > _LONGEST_LINE:
        raise ValueError("the line is over the limit of 1 MiB")
    for layout in layouts:
        if hit := layout.read(line):
            return hit
    raise ValueError(choice.describe())


@lru_cache(64)
def ordinary_reader(layout: Layout, prefix: str) -> Callable[[str], Document | None]:
    pattern, groups = layout.ordinary(prefix)
    # Code written for the layout, as `namedtuple` writes it, is much quicker than a loop over its fields.
    scope: dict[str, Any] = {}
    entries = []
    for name, kind in layout.fields.items():
        value = text = f"text{groups.index(name)}"
        if kind not in (TEXT, VERBATIM):
            scope[f"parse_{text}"] = (
                int if kind.result is int else kind.parse
            )  # An ordinary integer is small.
            value = f"{kind.default!r} if {text} is None else parse_{text}({text})"
        entries.append(f"{name!r}: {value}")
    texts = ", ".join(f"text{place}" for place in range(len(groups)))
    hit_of, fullmatch = (
        eval(f"lambda {texts}: {{{', '.join(entries)}}}", scope),
        re.compile(pattern).fullmatch,
    )
    takes_extra = "extra" in layout.fields

    def read(line: str) -> Document | None:
        if len(line) > _LONGEST_LINE or not (match := fullmatch(line)):
            return None
        hit: Document = hit_of(*match.groups())
        if takes_extra and hit["extra"] is None:
            del hit["extra"]
        return hit

    return read
