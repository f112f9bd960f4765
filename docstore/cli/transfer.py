"""`docstore import` and `docstore export`."""

import io
import os
import sys
from typing import IO, Any

import click

from docstore.api.client import connect
from docstore.cli import options
from docstore.cli.reporting import stopping_on_sigterm, tell
from docstore.display import counted
from docstore.formats.paths import STANDARD_INPUT, file_names


@click.command("import", short_help="Load files into a collection.")
@options.store_option("The store, which is created if need be.")
@options.db_option
@click.argument("collection")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--again", is_flag=True, help="Load content that the collection has loaded before.")
@click.option("--origin", metavar="NAME", help="The server that wrote the files. Two origins never overlap.")
@click.option(
    "--resume",
    type=click.Choice(["last_run"]),
    help="In a log that was edited, go on after the last record that was loaded.",
)
@options.workers_option
@options.reading_options
@stopping_on_sigterm()
def import_(store: str, db: str, collection: str, paths: tuple[str, ...], **reading: Any) -> None:
    """Load access logs, JSON, CSV, TSV, BSON, Parquet or raw lines into COLLECTION, all or none.

    A folder means its files, and - is standard input.
    Content that the collection has loaded before is left out, so a grown log adds only its new lines.

    \b
    Examples:
      docstore import --store hits.db hits access.log 'old/*.gz'
      docstore import --store hits.db hits 'web2/access.log*' --origin web2
      docstore import --store shop.db books books.tsv --fields title,author,pages
    """
    for name in file_names(paths):
        if name != STANDARD_INPUT:
            os.stat(name)  # A missing file must not leave a new, empty store behind.
    with connect(store, db) as database:
        loaded = database[collection].load(paths, **reading)
    skipped = f", and skipped {counted(len(loaded.skipped), 'record')}" if loaded.skipped else ""
    tell(f"Inserted {counted(loaded.inserted, 'document')} into {db}.{collection}{skipped}")


@click.command(short_help="Write a collection to a file.")
@options.store_option("The store.")
@options.db_option
@click.argument("collection")
@click.argument("path")
@options.query_option
@click.option("--format", type=options.OUTPUT_FORMAT, help="Unset: by the name's ending.")
@click.option("--fields", metavar="A,B,...", help="The columns of a CSV or TSV file.")
@click.option("--separator", metavar="CHAR", help="What divides the columns.")
@click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
@stopping_on_sigterm()
def export(store: str, db: str, collection: str, path: str, query: str | None, **writing: Any) -> None:
    """Write COLLECTION to PATH: a .jsonl, .json, .bson, .parquet, .csv or .tsv file.

    A further .gz, .bz2, .xz or .zst compresses it. A folder gets part files, and - is standard output.

    \b
    Examples:
      docstore export --store hits.db hits hits.jsonl.gz
      docstore export --store hits.db hits errors.csv --query '{"status": 500}'
    """
    filter = options.json_document("--query", query)
    options.refuse_overwriting(path, [store])
    with options.open_existing(store, db) as database:
        count = options.existing_collection(database, collection).export(
            standard_output() if path == "-" else path, query=filter, **writing
        )
    if path != "-":
        tell(f"Wrote {counted(count, 'document')} to {path}")


def standard_output() -> IO[str]:
    """In UTF-8 and with its line ends unchanged, whatever the system, as a file would be."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    return sys.stdout
