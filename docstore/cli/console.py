"""The shell's language: Python, with `show`, `use` and `it`."""

import ast
import codeop
import linecache
import re
import sys
from itertools import count
from pathlib import Path
from typing import Any

from docstore import display
from docstore.api.batches import BatchReader, Pretty
from docstore.api.database import Database
from docstore.api.map_reduce import MapReduceResult
from docstore.cli.hints import hint
from docstore.cli.reporting import tell, users_traceback
from docstore.cli.scripts import read_script, script_module
from docstore.cli.shell_names import NAMES

SHOWABLE = ("collections", "dbs", "databases", "tables", "jobs")
HELP = """\
This is Python, with the database in db. Ctrl-D or exit leaves.

  show dbs, show collections, show jobs, use NAME
  db.hits.load("access.log")
  db.hits.find({"status": 404}).sort({"date": -1}).limit(5).pretty()
  db.hits.mapReduce(lambda this: emit(this.resource, 1), lambda key, values: sum(values))
  load("report.py")         run a script here
  it                        the next rows
  help(db.hits.mapReduce)   about any method"""

_MORE = 'Type "it" for more'
_COMMAND = re.compile(r"(\s*)(show|use)\s+([^\s;#]+)\s*;?\s*(?:#.*)?")
_CONTINUES_BLOCK = re.compile(r"\s|#|$|(?:else|elif|except|finally)\b")


class Console:
    def __init__(self, db: Database, script: Path | None = None) -> None:
        self.has_failed = False
        self._client = db.client
        self._held = ""
        self._numbers = count(1)
        self._shown: tuple[Any, int] | None = None  # The last rows, and how many of them were printed.
        names = {**NAMES, "db": db, "client": db.client, "load": self.load, "__shell__": self}
        self.names = vars(script_module("__main__", script, names))

    @property
    def db(self) -> Database:
        db = self.names.get("db")
        return db if isinstance(db, Database) else self._client.test

    @property
    def is_mid_statement(self) -> bool:
        return bool(self._held)

    def push(self, line: str, is_typed: bool) -> None:
        """Run what this line completes. A blank line ends a block only if typed: files have them inside."""
        continues = _CONTINUES_BLOCK.match(line)
        if self._held and not continues and _is_complete(self._held + "\n"):
            self.finish()
        self._held += line + "\n"
        if (is_typed or not continues) and _is_complete(self._held[:-1]):
            self.finish()

    def abandon(self) -> None:
        self._held = ""

    def finish(self) -> None:
        source, self._held = self._held, ""
        word = source.strip().rstrip(";")
        if word in self.names or word not in ("it", "help", "exit", "quit"):
            self.evaluate(source)
        elif word == "help":
            print(HELP)
        elif word == "it":
            self.run("__shell__.show_more()", __file__)
        else:
            sys.exit(self.has_failed and not sys.stdin.isatty())

    def evaluate(self, source: str) -> None:
        """Run text that has no file, and show the value of its last expression."""
        file = f"<input {next(self._numbers)}>"
        linecache.cache[file] = (len(source), None, [f"{line}\n" for line in source.splitlines()], file)
        self.run(source, file, echo=True)

    def run(self, source: str, file: str, echo: bool = False) -> None:
        try:
            self._execute(source, file, echo)
            sys.stdout.flush()
        except BrokenPipeError:
            raise
        except Exception as error:
            self.has_failed = True
            sys.stdout.flush()
            tell("\n".join(filter(None, [users_traceback(error), hint(error, source)])))

    def load(self, script: str | Path) -> None:
        """Run a Python file here, so that what it defines stays."""
        path = Path(script).expanduser()
        self._execute(read_script(path), str(path), echo=False)

    def _execute(self, source: str, file: str, echo: bool) -> None:
        module = _parse(source, file)
        last = module.body[-1] if echo and module.body else None
        if isinstance(last, ast.Expr):
            module.body.pop()
        _print_pretty_calls(module)
        exec(compile(module, file, "exec"), self.names)
        if isinstance(last, ast.Expr):
            self._echo(eval(compile(ast.Expression(last.value), file, "eval"), self.names))

    def _echo(self, value: Any) -> None:
        if isinstance(value, BatchReader | MapReduceResult | Pretty):
            self._shown = value, 0
            self.show_more()
            vars(sys.modules["builtins"])["_"] = value
        else:
            sys.displayhook(value)

    def show_more(self) -> None:
        if self._shown is None:
            print("There are no more rows")
            return
        (rows, start), self._shown = self._shown, None
        end = start + display.PAGE
        if isinstance(rows, Pretty):
            page = rows[start : end + 1]
            print(Pretty(page[: display.PAGE]), *[_MORE] * (len(rows) > end), sep="\n")
        else:
            page = list(rows._peek(end + 1))[start:]
            print(display.text_rows(page, rows._caption(), _MORE))
        if len(page) > display.PAGE:
            self._shown = rows, end

    def use(self, name: str) -> None:
        self.names["db"] = self._client[name.strip("'\"")]
        print(f"switched to db {self.db.name}")

    def show(self, what: str) -> None:
        if what not in SHOWABLE:
            raise ValueError(f"show takes one of {', '.join(SHOWABLE)}, not {what!r}")
        if what == "jobs":
            lines = list(map(repr, self.db.list_jobs()))
        elif what in ("dbs", "databases"):
            lines = sorted(self._client.list_database_names())
        else:
            lines = sorted(self.db.list_collection_names())
        for line in lines:
            print(line)


def _print_pretty_calls(module: ast.Module) -> None:
    """Make each statement that ends in `.pretty()` print its value, in a script or a loop too."""
    for node in ast.walk(module):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(attr="pretty")) as call):
                node.value = ast.Call(ast.Name("print", ast.Load()), [call], [])
    ast.fix_missing_locations(module)


def _is_complete(source: str) -> bool:
    """Text with a syntax error counts as complete, so that running it reports the error."""
    try:
        return codeop.compile_command(_as_python(source), symbol="single") is not None
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        return True


def _as_python(source: str) -> str:
    return "\n".join(map(_translated, source.split("\n")))


def _translated(line: str) -> str:
    command = _COMMAND.fullmatch(line)
    return f"{command[1]}__shell__.{command[2]}({command[3]!r})" if command else line


def _parse(source: str, file: str) -> ast.Module:
    """Parse the text as Python, in which a line such as `show dbs` is taken for the shell's command."""
    lines = source.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines), file)
        except SyntaxError as error:
            number = min(error.lineno or 1, len(lines)) - 1
            if not _COMMAND.fullmatch(lines[number]):
                raise
            lines[number] = _translated(lines[number])
