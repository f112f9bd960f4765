"""Any text, as one document a line, for a map that does its own parsing."""

from docstore.formats.records import RECORD_ERRORS, Batch, as_stored, reject
from docstore.formats.source import Block, Source


def parse_block(source: Source, block: Block) -> Batch:
    batch = Batch()
    for number, text in enumerate(block.lines(), block.first_line):
        document = {"file": source.name, "line": number, "text": text}
        try:
            batch.add(number, document if text.isascii() and len(text) < 2**16 else as_stored(document))
        except RECORD_ERRORS as error:
            batch.skipped.append(reject(source, number, error))
    return batch
