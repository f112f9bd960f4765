"""The reader of each format."""

from collections.abc import Callable, Iterator

from docstore.formats import access_log, delimited, json_documents, mongodump, raw_lines
from docstore.formats.records import Batch
from docstore.formats.source import Block, Reading, Source

# With one record a line, any process can parse any block.
BLOCK_PARSERS: dict[str, Callable[[Source, Block], Batch]] = {
    "log": access_log.parse_block,
    "jsonl": json_documents.parse_block,
    "lines": raw_lines.parse_block,
}
_FILE_READERS: dict[str, Callable[[Reading], Iterator[Batch]]] = {
    "json": json_documents.read,
    "csv": delimited.read,
    "tsv": delimited.read,
    "bson": mongodump.read,
}


def batches(reading: Reading, first_line: int = 1) -> Iterator[Batch]:
    source = reading.source
    if parse := BLOCK_PARSERS.get(source.format):
        return (parse(source, block) for block in reading.blocks(first_line))
    return _FILE_READERS[source.format](reading)
