"""The program that V8 runs in: a child process that answers requests on its standard input.

It is run by path, and imports nothing of docstore, so that it starts quickly.
"""

import asyncio
import os
import struct
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

REQUEST = struct.Struct("<BQQ")  # The action, the context's number, and the size of what follows.
REPLY = struct.Struct("<Q")
SERVE, CLOSE, PARSE = range(3)

MAX_HEAP_BYTES = 2**30  # Near its own limit, V8 collects garbage for a long while before it gives up.
# Each job starts cold, and V8's last compiler costs a job more time than it wins back.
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
    "spidermonkey",
    "functions",
    "emissions",
    "effects",
    "map_reduce",
    "serve",
)


def read_world() -> str:
    parts = []
    for name in WORLD_FILES:
        with open(os.path.join(os.path.dirname(__file__), "world", f"{name}.js"), encoding="utf-8") as file:
            parts.append(file.read())
    return '(() => {"use strict";\n' + "\n".join(parts) + "})()"


class Isolate:
    """A V8 heap of its own, holding MongoDB's JavaScript world."""

    def __init__(self, world: str) -> None:
        from py_mini_racer import MiniRacer

        self._loop = asyncio.new_event_loop()
        self._racer = self._in_loop(MiniRacer)
        self._racer.set_hard_memory_limit(MAX_HEAP_BYTES)
        self._eval(world)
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

    def syntax_error(self, body: str) -> str:
        """V8's report on a function body that does not parse. It starts with the line."""
        from py_mini_racer import JSEvalException

        try:
            self._eval(f"throw 0; (function () {{ {body}\n}})")
        except JSEvalException as error:
            return str(error)
        return ""

    def close(self) -> None:
        self._racer.close()
        self._loop.close()


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Making an isolate takes longer than a small job, so another thread keeps the next ones ready."""
    world = read_world()
    background = ThreadPoolExecutor(1)
    spares = deque(background.submit(Isolate, world) for _ in range(SPARES))
    isolates: dict[int, Isolate] = {}
    while header := requests.read(REQUEST.size):
        action, number, size = REQUEST.unpack(header)
        if action == CLOSE:
            if number in isolates:
                isolates.pop(number).close()
            if len(spares) < SPARES:
                spares.append(background.submit(Isolate, world))
            continue
        if number not in isolates:
            isolates[number] = spares.popleft().result() if spares else Isolate(world)
        if action == SERVE:
            reply = isolates[number].serve(requests, size)
        else:
            reply = isolates[number].syntax_error(requests.read(size).decode()).encode()
        replies.write(REPLY.pack(len(reply)))
        replies.write(reply)
        replies.flush()


def exit_with_parent(parent: int) -> None:
    """A killed parent cannot stop an endless loop here, and its forks may keep the pipe open."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def main(parent: str, packages: str) -> None:
    threading.Thread(target=exit_with_parent, args=(int(parent),), daemon=True).start()
    sys.path.append(packages)
    from py_mini_racer import init_mini_racer

    init_mini_racer(flags=V8_FLAGS)
    serve(sys.stdin.buffer, sys.stdout.buffer)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
