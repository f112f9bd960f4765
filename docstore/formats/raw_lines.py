"""Any text, as one document a line, for a map that does its own parsing."""

from docstore.formats.file_format import FileFormat
from docstore.formats.input_file import InputFile, LineBlock
from docstore.formats.records import RECORD_ERRORS, RecordBatch, as_stored, reject


def parse_block(file: InputFile, block: LineBlock) -> RecordBatch:
    batch = RecordBatch()
    for number, text in enumerate(block.lines(), block.first_line):
        document = {"file": file.name, "line": number, "text": text}
        try:
            batch.add(number, document if text.isascii() and len(text) < 2**16 else as_stored(document))
        except RECORD_ERRORS as error:
            batch.skipped.append(reject(file, number, error))
    return batch


FORMAT = FileFormat("lines", endings=("lines",), parse_block=parse_block)
