"""A fresh JavaScript world, and requests to it."""

import itertools
import re
import sys
import weakref
from dataclasses import dataclass
from typing import Any

import bson

from docstore.javascript import host
from docstore.javascript.process import Lease, lease_process
from docstore.values import codec
from docstore.values.codec import Document

QUOTED_CHARACTERS = 200

_numbers = itertools.count()


@dataclass
class ScriptError(Exception):
    """A function did not compile, or threw."""

    code: int
    function: str
    position: int  # Of the document or key, as the operation counts; -1 if none had been reached.
    cause: str
    lines: str  # The line of the function's text, with its number, where it is known.

    def __str__(self) -> str:
        return f"{self.cause}\n{self.lines}".rstrip()


class Context:
    """The first request sets it up. That runs again if the process is lost, or stays behind in a fork."""

    def __init__(self, operation: str, payload: bytes = b"", **arguments: Any) -> None:
        self._setup = bson.encode({"operation": operation, **arguments}) + payload
        self._lease: Lease | None = None

    def open(self) -> None:
        if self._lease is not None and self._lease.process.usable:
            return
        self._lease = lease_process()
        self._number = next(_numbers)
        self._release = weakref.finalize(self, self._lease.process.close_context, self._number)
        self._release.atexit = False
        try:
            self._request(self._setup)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._lease is not None:
            self._release()
            self._lease = None

    def call(self, operation: str, payload: bytes = b"", **arguments: Any) -> tuple[Document, bytes]:
        """What the operation returns, and what it writes."""
        self.open()
        return self._request(bson.encode({"operation": operation, **arguments}), payload)

    def _exchange(self, action: int, *parts: bytes) -> bytes:
        assert self._lease is not None
        return self._lease.process.exchange(action, self._number, *parts)

    def _request(self, *parts: bytes) -> tuple[Document, bytes]:
        reply = self._exchange(host.SERVE, *parts)
        head = next(codec.split(reply))
        status = codec.decode(head)
        for line in status.pop("printed", ()):
            print(line, file=sys.stderr)
        if failure := status.get("failure"):
            code, position = int(failure["code"]), int(failure["position"])
            raise ScriptError(code, failure["name"], position, failure["message"], self._quote(failure))
        return status, reply[len(head) :]

    def _quote(self, failure: Document) -> str:
        source = failure["text"].rstrip().split("\n")
        lines = [int(line) for line in failure["lines"]]
        if program := failure.get("program"):
            report = self._exchange(host.PARSE, program.encode()).decode()
            lines = [min(int(line), len(source)) for line in re.findall(r"^[^\n:]*:(\d+):", report)]
        quotes = (f"line {line}: {source[line - 1].strip():.{QUOTED_CHARACTERS}}" for line in lines)
        return "\nor ".join(quotes)
