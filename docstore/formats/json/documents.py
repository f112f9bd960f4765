"""JSON Lines, and JSON in any layout: an array of documents, or documents one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import IO

from docstore.errors import FileError
from docstore.formats.file_format import FileFormat
from docstore.formats.input_file import BLOCK_LENGTH, LONGEST_RECORD, InputFile, LineBlock, Reading
from docstore.formats.json import shell_json
from docstore.formats.json.field_types import with_types
from docstore.formats.json.plain import is_mostly_plain, plain_documents
from docstore.formats.json.scanner import JsonScanner, check_size, end_of_value, space_end, syntax_problem
from docstore.formats.options import WriteOptions
from docstore.formats.output import converted
from docstore.formats.prefixes import without_json_prefix, without_json_prefixes
from docstore.formats.records import RECORD_ERRORS, RecordBatch, Skipped, as_stored, reject
from docstore.formats.wanted import Wanted
from docstore.values import extended_json
from docstore.values.codec import Document


def parse_block(file: InputFile, block: LineBlock, wanted: Wanted = None) -> RecordBatch:
    options, batch = file.options, RecordBatch()
    if wanted is not None:  # A value that is not of the type asked for makes its line a bad one.
        wanted = wanted | {it: None for name in options.types or () for it in (name, name.partition(".")[0])}
    documents = plain_documents(block, wanted)
    if None in documents and len(bare := without_json_prefixes(block.data)) < len(block.data):
        block = block._replace(data=bare)
        documents = plain_documents(block, wanted)
    if not options.types and None not in documents:
        return RecordBatch(documents, list(range(block.first_line, block.first_line + len(documents))))  # type: ignore[arg-type]
    lines = block.lines()
    for number, (line, document) in enumerate(zip(lines, documents, strict=False), block.first_line):
        try:
            if document is not None:
                batch.add(number, with_types(document, options))
            elif line := line.rstrip():
                check_size(line)
                batch.add(number, as_stored(with_types(shell_json.loads(line), options)))
        except json.JSONDecodeError as error:
            is_unfinished = number == block.first_line + len(lines) - 1 and not block.data.endswith(b"\n")
            if is_unfinished and file.is_named_log and not options.on_error:
                batch.skipped.append(Skipped.at(file.name, number, "the line is only half written"))
            else:
                batch.skipped.append(reject(file, number, syntax_problem(error)))
        except RECORD_ERRORS as error:
            batch.skipped.append(reject(file, number, error))
    return batch


def picks_quickly(block: LineBlock) -> bool:
    return is_mostly_plain(block._replace(data=without_json_prefixes(block.data)))


def recognises(lines: list[str]) -> bool:
    if re.match(r"[\[\s]*[{\]]", _after_comments("\n".join(lines))):
        return True
    bare = map(without_json_prefix, lines)
    return 2 * sum(line.startswith("{") and line.endswith("}") for line in bare) > len(lines)


def inspect(file: InputFile, head: str) -> InputFile:
    """Tell JSON Lines from other JSON by the content, since people name both .json and .jsonl."""
    if file.options.date_format and datetime not in (file.options.types or {}).values():
        raise file.error(None, "in JSON, date_format= is for fields named as in types={'time': datetime}")
    if head.startswith("{") and "\n" not in head:
        with file.open() as reading:
            stream = reading.text()
            head = stream.readline(LONGEST_RECORD) + stream.read(len(head))
    return replace(file, format=JSON_LINES if _has_one_document_a_line(head) else JSON)


def _has_one_document_a_line(head: str) -> bool:
    """Whether JSON that starts like this is JSON Lines, even with a bad first line."""
    if head.lstrip().startswith("/*"):
        return False
    head = _after_comments(head)
    if not head.startswith("{"):
        return not without_json_prefix(head).startswith("[")
    first, *others = head.split("\n")
    try:
        check_size(first)
        return end_of_value(head) == len(first.rstrip())
    except (ValueError, RecursionError):
        return not others or any(line.startswith("{") and line.rstrip().endswith("}") for line in others)


def _after_comments(text: str) -> str:
    return text[space_end(text, 0) :]


def check_types(files: list[InputFile]) -> list[InputFile]:
    """Refuse a name in `types=` that no record has. Such a slip would otherwise pass unseen."""
    for name in files[0].options.types or ():
        spellings = {part.encode() for part in (name.split(".")[-1], json.dumps(name.split(".")[-1])[1:-1])}
        if any(file.size for file in files) and not any(_mentions(file, spellings) for file in files):
            raise files[0].error(None, f"types= names {name!r}, and no record has such a field")
    return files


def _mentions(file: InputFile, spellings: set[bytes]) -> bool:
    pattern = re.compile(b"(?<!\\w)(%s)[\"']?\\s*:" % b"|".join(map(re.escape, spellings)))
    with file.open() as reading:
        stream, before = reading.text(), ""
        while text := stream.read(BLOCK_LENGTH):
            if pattern.search((before + text).encode(errors="surrogateescape")):
                return True
            before = text[-1000:]
    return False


def read(reading: Reading, skip: int) -> Iterator[RecordBatch]:
    scanner, file = JsonScanner(reading), reading.file
    batch, batch_end = RecordBatch(), BLOCK_LENGTH
    for number, line in enumerate(scanner.records()):
        if number < skip:
            scanner.raw_value()
            continue
        try:
            batch.add(line, as_stored(with_types(scanner.value(), file.options)))
        except FileError:
            raise
        except RECORD_ERRORS as error:
            batch.skipped.append(reject(file, line, error))
        if scanner.consumed > batch_end:
            yield batch
            batch, batch_end = RecordBatch(), scanner.consumed + BLOCK_LENGTH
    yield batch


def raw_records(reading: Reading) -> Iterator[list[bytes]]:
    scanner = JsonScanner(reading)
    texts, page_end = [], BLOCK_LENGTH
    for _ in scanner.records():
        texts.append(scanner.raw_value().encode(errors="surrogateescape"))
        if scanner.consumed > page_end:
            yield texts
            texts, page_end = [], scanner.consumed + BLOCK_LENGTH
    yield texts


def write_lines(documents: Iterable[Document], stream: IO[str], options: WriteOptions) -> int:
    count = 0
    for text in converted(extended_json.dumps, documents):
        stream.write(f"{text}\n")
        count += 1
    return count


def write_array(documents: Iterable[Document], stream: IO[str], options: WriteOptions) -> int:
    count = 0
    for count, text in enumerate(converted(extended_json.dumps, documents), 1):
        stream.write(f"{'[' if count == 1 else ','}\n{text}")
    stream.write("\n]\n" if count else "[]\n")
    return count


JSON_LINES = FileFormat(
    "jsonl",
    endings=("jsonl", "ndjson"),
    options=("types", "date_format"),
    recognises=recognises,
    reconcile=check_types,
    inspect=inspect,
    parse_block=parse_block,
    pick_fields=parse_block,
    picks_quickly=picks_quickly,
    frame_reader="docstore.formats.json.frames",
    write=write_lines,
)
JSON = replace(
    JSON_LINES,
    name="json",
    endings=("json",),
    recognises=None,
    parse_block=None,
    pick_fields=None,
    picks_quickly=None,
    read=read,
    raw_records=raw_records,
    frame_reader=None,
    write=write_array,
)
