"""How errors and warnings reach someone at a command line: briefly, and on standard error."""

import os
import re
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from bson.errors import BSONError
from pymongo.errors import PyMongoError

from docstore.errors import LoadWarning, TotalsWarning
from docstore.plans.library import library_folders

INTERRUPTED = 130
PIPE_CLOSED = 141

# Any other exception is a fault in docstore, and keeps its traceback.
_MISTAKES = (PyMongoError, BSONError, OSError, ValueError, ImportError)
_PACKAGE = str(Path(__file__).parent.parent) + os.sep

_FLAGS = {
    r"\b(again|header|combine|incremental)=True": r"--\1",
    r"\b(header|combine)=False": r"--no-\1",
    r"\btypes=\{(.+?): (\w+)\}": r"--type \1=\2",
    r"\bresume=\['(\w+)', '(\w+)'\]": r"--resume \1 --resume \2",
    r"\bout=\{'reduce': '([\w.-]+)'\}": r"""--out '{"reduce": "\1"}'""",
    r"\btypes=(?!\S)": "--type",
    r"log_format= \(or (--log-format)\)": r"\1",
    r"(?<!\S)(skip|date|on|log|file)_(rows|footer|format|error|field)=": r"--\1-\2 ",
    r"(?<!\S)(format|fields|separator|decimal|encoding|workers|origin|resume)=": r"--\1 ",
    r"(--[a-z-]+) (?=[ ,.]|$)": r"\1",
}


class ReportingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                _show_warnings_briefly(ctx)
                super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(PIPE_CLOSED)
        except KeyboardInterrupt:
            tell("Interrupted")
            ctx.exit(INTERRUPTED)
        except _MISTAKES as error:
            raise click.ClickException(describe(error)) from error


def _show_warnings_briefly(ctx: click.Context) -> None:
    original = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if category not in (LoadWarning, TotalsWarning):
            original(message, category, *place)
        else:
            tell(f"Warning: {message if ctx.invoked_subcommand == 'shell' else with_flags(str(message))}")

    warnings.showwarning = show  # type: ignore[assignment]
    for category in LoadWarning, TotalsWarning:
        warnings.filterwarnings("always", category=category, append=True)


def tell(message: str) -> None:
    click.echo(message, err=True)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    quotes_user_code = "phase" in (getattr(error, "details", None) or {})
    return str(error) if quotes_user_code else with_flags(str(error))


def with_flags(message: str) -> str:
    """Reword advice for the command line: "pass skip_rows=2" becomes "pass --skip-rows 2"."""
    for pattern, flag in _FLAGS.items():
        message = re.sub(pattern, flag, message)
    return message


def users_traceback(error: BaseException) -> str:
    """The traceback without libraries' frames. A PyMongoError's cause is left out: its message has it."""
    libraries = (_PACKAGE, *library_folders())
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(libraries)]
        link = link.__cause__ or link.__context__
    if isinstance(error, SyntaxError) and not any(frame.name == "<module>" for frame in report.stack):
        report.stack.clear()
    return "".join(report.format(chain=not isinstance(error, PyMongoError))).rstrip()


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, so that temporary files are removed."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
