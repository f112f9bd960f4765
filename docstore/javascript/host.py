"""The program that V8 runs in: a child process that answers requests on its standard input.

It is run by path, and imports nothing of docstore, so that it starts quickly.
"""

import os
import signal
import struct
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, BinaryIO

REQUEST = struct.Struct("<BQQ")  # The action, the context's number, and the size of what follows.
REPLY = struct.Struct("<Q")  # The size of what follows. Zero is a heartbeat.
SERVE, CLOSE = range(2)
HEARTBEAT_SECONDS = 0.02

MAX_HEAP_BYTES = 2**30  # Near its own limit, V8 collects garbage for a long while before it gives up.
# Each job starts cold, and V8's top-tier optimiser costs a job more time than it wins back.
V8_FLAGS = ("--single-threaded", "--no-turbofan")
SPARES = 2
FIRST_INBOX_BYTES = 64 * 1024
WORLD_FILES = (
    "prelude",
    "types",
    "decimal",
    "reader",
    "writer",
    "compile",
    "helpers",
    "tojson",
    "md5",
    "compare",
    "utc",
    "spidermonkey",
    "functions",
    "emissions",
    "combining",
    "map_reduce",
    "calls",
    "columns",
    "serve",
)


def read_file(*path: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), *path), encoding="utf-8") as file:
        return file.read()


def read_world() -> str:
    parts = [read_file("world", f"{name}.js") for name in WORLD_FILES]
    return '(() => {"use strict";\n' + "\n".join(parts) + "})()"


class Isolate:
    """A V8 heap of its own, holding MongoDB's JavaScript world."""

    def __init__(self, world: str, acorn: bytes) -> None:
        import asyncio

        from py_mini_racer import MiniRacer

        self._loop = asyncio.new_event_loop()
        self._racer = self._in_loop(MiniRacer)
        self._racer.set_hard_memory_limit(MAX_HEAP_BYTES)
        self._eval(world)
        self._eval(f"__docstore.acornSource({len(acorn)})")[:] = acorn
        self._inbox = self._eval(f"__docstore.inbox({FIRST_INBOX_BYTES})")

    def _in_loop(self, work: Callable[[], Any]) -> Any:
        """Outside an event loop, mini-racer hands each call to a thread, which doubles a round trip."""

        async def run() -> Any:
            return work()

        return self._loop.run_until_complete(run())

    def _eval(self, code: str) -> Any:
        return self._in_loop(lambda: self._racer.eval(code))

    def serve(self, requests: Any, size: int) -> Any:
        if size > len(self._inbox):
            self._inbox = self._eval(f"__docstore.inbox({2 * size})")
        requests.readinto(self._inbox[:size])
        return self._eval(f"__docstore.serve({size})")

    def close(self) -> None:
        self._racer.close()
        self._loop.close()


class Replies:
    """While a request runs, heartbeats go out, so the parent can block on a read and still watch the time.

    If nobody can read a heartbeat, the parent was killed, and nothing else would end an endless loop.
    """

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._lock = threading.Lock()
        self.is_due = threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    def send(self, reply: Any) -> None:
        self.is_due.clear()
        self._write(reply)

    def _write(self, reply: Any) -> None:
        with self._lock:
            self._pipe.write(REPLY.pack(len(reply)))
            self._pipe.write(reply)
            self._pipe.flush()

    def _beat(self) -> None:
        try:
            while self.is_due.wait():
                time.sleep(HEARTBEAT_SECONDS)
                if self.is_due.is_set():
                    self._write(b"")
        except OSError:
            os._exit(1)


def serve(requests: BinaryIO, replies: Replies) -> None:
    """Making an isolate takes longer than a small job, so another thread keeps the next ones ready."""
    new_isolate = partial(Isolate, read_world(), read_file("acorn", "acorn.js").encode("utf-16-le"))
    background = ThreadPoolExecutor(1)
    spares = deque(background.submit(new_isolate) for _ in range(SPARES))
    isolates: dict[int, Isolate] = {}
    while header := requests.read(REQUEST.size):
        action, number, size = REQUEST.unpack(header)
        if action == CLOSE:
            if number in isolates:
                isolates.pop(number).close()
            spares.extend(background.submit(new_isolate) for _ in range(SPARES - len(spares)))
            continue
        replies.is_due.set()
        if number not in isolates:
            isolates[number] = spares.popleft().result() if spares else new_isolate()
        replies.send(isolates[number].serve(requests, size))


def main(packages: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which decides what follows.
    sys.modules["ssl"] = None  # type: ignore[assignment]  # asyncio loads it if it can, which is slow.
    sys.path.append(packages)
    from py_mini_racer import init_mini_racer

    init_mini_racer(flags=V8_FLAGS)
    serve(sys.stdin.buffer, Replies(sys.stdout.buffer))
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
