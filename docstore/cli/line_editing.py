"""History and completion at the shell's prompt."""

import inspect
import os
import re
import rlcompleter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from docstore.api.cursor import Cursor
from docstore.api.database import Database
from docstore.api.map_reduce import MapReduceResult
from docstore.cli.console import SHOWABLE, Console

HISTORY_LINES = 2000


@contextmanager
def line_editing(console: Console) -> Iterator[None]:
    try:
        import readline
    except ImportError:  # Windows has none, and its console edits lines itself.
        yield
        return
    matches: list[str] = []

    def complete(word: str, number: int) -> str | None:
        if number == 0:
            matches[:] = completions(console, readline.get_line_buffer()[: readline.get_begidx()], word)
        return matches[number] if number < len(matches) else None

    readline.set_completer(complete)
    readline.parse_and_bind(
        "bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete"
    )
    history = Path(os.environ.get("DOCSTORE_HISTORY") or "~/.docstore_history").expanduser()
    readline.set_history_length(HISTORY_LINES)
    with suppress(OSError):
        readline.read_history_file(history)
    try:
        yield
    finally:
        with suppress(OSError):
            history.touch(0o600)
            readline.write_history_file(history)


def completions(console: Console, before: str, word: str) -> list[str]:
    if not (before + word).strip():
        return ["    "]
    if before.strip() == "use":
        return _starting(word, console.db.client.list_database_names())
    if before.strip() == "show":
        return _starting(word, SHOWABLE)
    if before.endswith(")") and word.startswith("."):  # Making the call to see its result could change data.
        kind = MapReduceResult if re.search(r"mapReduce\((?!.*\.find\()", before) else Cursor
        members = {*dir(kind), *inspect.get_annotations(kind)}
        return _starting(word, (f".{name}" for name in members if not name.startswith("_")))
    python = rlcompleter.Completer(console.names)
    if "." not in word:
        return python.global_matches(word)
    owner = word.partition(".")[0]
    db = console.names.get(owner)
    names = db.list_collection_names() if isinstance(db, Database) else []
    collections = _starting(word, (f"{owner}.{name}" for name in names))
    # A collection is callable, so Python would complete its name with a bracket.
    return collections + [it for it in python.attr_matches(word) if it.rstrip("()") not in collections]


def _starting(word: str, names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if name.startswith(word))
