"""Options that several commands take."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from docstore.api.client import connect
from docstore.api.collection import Collection
from docstore.api.database import Database
from docstore.formats.json import shell_json
from docstore.formats.options import COLUMN_TYPES
from docstore.formats.registry import FORMATS, OUTPUT_FORMATS
from docstore.values.codec import Document

Command = TypeVar("Command", bound=Callable[..., Any])

OUTPUT_FORMAT = click.Choice(list(OUTPUT_FORMATS), case_sensitive=False)
_COLUMN_TYPES = {kind.__name__: kind for kind in COLUMN_TYPES}


def store_option(help: str, required: bool = True) -> Callable[[Command], Command]:
    return click.option("--store", metavar="FILE", required=required, help=help)


db_option = click.option("--db", metavar="NAME", default="test", show_default=True, help="The database.")
query_option = click.option("--query", metavar="JSON", help="Use only the documents that match this filter.")
workers_option = click.option(
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="Processes to use. Unset: every core for large input.",
)


def _column_types(ctx: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> Any:
    types = {}
    for pair in pairs:
        column, _, kind = pair.rpartition("=")
        if not column or kind not in _COLUMN_TYPES:
            raise click.BadParameter(f"{pair!r} is not a column, = and one of {', '.join(_COLUMN_TYPES)}")
        types[column] = _COLUMN_TYPES[kind]
    return types or None


_READING = (
    click.option(
        "--format",
        type=click.Choice(list(FORMATS), case_sensitive=False),
        help="The input's format. Unset: by its name, or else its first lines.",
    ),
    click.option("--encoding", metavar="NAME", help="The input's encoding, if not UTF-8."),
    click.option("--on-error", type=click.Choice(["raise", "skip"]), help="What a bad record does."),
    click.option("--file-field", metavar="NAME", help="A field for the name of each document's file."),
    click.option("--log-format", metavar="LINE", help="A log's layout, as nginx or Apache is configured."),
    click.option("--fields", metavar="A,B,...", help="Names for the columns of a table with no header."),
    click.option("--separator", metavar="CHAR", help="What divides the input's columns."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--skip-rows", type=click.IntRange(0), metavar="N", help="Lines above the table."),
    click.option("--skip-footer", type=click.IntRange(0), metavar="N", help="Rows below the table."),
    click.option("--decimal", metavar="MARK", help="The decimal mark: a point or a comma."),
    click.option("--date-format", metavar="PATTERN", help="How dates are written, such as %d/%m/%Y."),
    click.option(
        "--type",
        "types",
        metavar="COLUMN=TYPE",
        multiple=True,
        callback=_column_types,
        help="Read a column or a JSON field as str, int, float, bool or datetime. Repeatable.",
    ),
    click.option(
        "--nested", is_flag=True, default=None, help="Read columns such as geo.city as subdocuments."
    ),
)


def reading_options(command: Command) -> Command:
    """The keywords of `Collection.load`."""
    for option in reversed(_READING):
        command = option(command)
    return command


def json_document(flag: str, text: str | None) -> Document:
    try:
        document = {} if text is None else shell_json.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"{text!r:.80} is not JSON ({error}). Text needs quotes"
        raise click.BadParameter(message, param_hint=flag) from None
    if not isinstance(document, dict):
        raise click.BadParameter(f'{text!r:.80} is not a JSON object, such as {{"a": 1}}', param_hint=flag)
    return document


def open_existing(store: str, db: str = "test") -> Database:
    """Open a store that must exist, so that a mistyped name creates nothing."""
    if not Path(store).expanduser().exists():
        raise click.ClickException(f"there is no store at {store}")
    return connect(store, db)


def existing_collection(db: Database, name: str) -> Collection:
    if name not in (names := db.list_collection_names()):
        others = f"It has {', '.join(sorted(names)):.300}" if names else "It has none: is --db right?"
        raise click.ClickException(f"the database {db.name} has no collection {name!r}. {others}")
    return db[name]


def refuse_overwriting(target: str | None, inputs: Iterable[str]) -> None:
    path = Path(target or "").expanduser()
    for name in inputs if path.is_file() else ():
        if (input := Path(name).expanduser()).exists() and path.samefile(input):
            raise click.UsageError(f"writing to {target} would destroy {name}, which this command reads")
