"""`docstore shell`."""

import sys
from importlib.util import decode_source
from pathlib import Path

import click

from docstore.api.client import connect
from docstore.cli import options
from docstore.cli.console import Console
from docstore.cli.reporting import tell


@click.command(short_help="A Python prompt or script, with db.")
@options.store_option("The store, which is created if need be. Unset: one in memory.", required=False)
@options.db_option
@click.argument("script", metavar="[SCRIPT.py]", type=Path, required=False)
@click.argument("arguments", nargs=-1)
def shell(store: str | None, db: str, script: Path | None, arguments: tuple[str, ...]) -> None:
    """Run Python with db, emit, ObjectId, ISODate, printjson and the like already there.

    It reads SCRIPT.py, or else standard input, and understands show dbs, show collections and use NAME.

    \b
    Examples:
      docstore shell --store hits.db
      docstore shell --store hits.db report.py 2024-03
      echo 'db.hits.countDocuments({"status": 404})' | docstore shell --store hits.db
    """
    source = None if script is None else _read(script)
    sys.argv = [str(script or ""), *arguments]
    with connect(store, db) as database:
        console = Console(database, script)
        if source is not None:
            console.run(source, str(script))
        elif sys.stdin.isatty():
            tell(
                f"docstore, {f'on {store}' if store else 'in memory: nothing is saved'}. Type help for help."
            )
            _converse(console)
            return
        else:
            for line in sys.stdin:
                console.push(line.lstrip("\ufeff").rstrip("\r\n"), is_typed=False)
            console.finish()
    if console.has_failed:
        sys.exit(1)


def _read(script: Path) -> str:
    if script.suffix == ".js":
        raise click.UsageError("the shell runs Python. For a JavaScript job file, use docstore map-reduce")
    try:
        return decode_source(script.read_bytes())
    except (SyntaxError, UnicodeError):
        raise click.ClickException(f"{script} is not Python text. To open a store, use --store") from None


def _converse(console: Console) -> None:
    from docstore.cli.line_editing import line_editing

    with line_editing(console):
        while True:
            try:
                console.push(
                    input("... " if console.is_mid_statement else f"{console.db.name}> "), is_typed=True
                )
            except KeyboardInterrupt:
                console.abandon()
                tell("\nInterrupted")
            except EOFError:
                print()
                console.finish()
                return
