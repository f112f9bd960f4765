"""The program that V8 runs in: a child process that answers requests on its standard input.

It is run by path, and imports nothing of docstore, so that it starts quickly.
"""

import os
import struct
import sys
import threading
import time
from typing import Any, BinaryIO

REQUEST = struct.Struct("<BQQ")  # The action, the context's number, and the size of what follows.
REPLY = struct.Struct("<Q")
SERVE, CLOSE, PARSE = range(3)

V8_FLAGS = ("--single-threaded",)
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

        self.racer: Any = MiniRacer()
        self.racer.eval(world)
        self.inbox = memoryview(b"")

    def serve(self, requests: Any, size: int) -> Any:
        if size > len(self.inbox):
            self.inbox = self.racer.eval(f"__docstore.inbox({2 * size})")
        requests.readinto(self.inbox[:size])
        return self.racer.eval(f"__docstore.serve({size})")

    def syntax_error(self, body: str) -> str:
        """V8's report on a function body that does not parse. It starts with the line."""
        from py_mini_racer import JSEvalException

        try:
            self.racer.eval(f"throw 0; (function () {{ {body}\n}})")
        except JSEvalException as error:
            return str(error)
        return ""


async def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """A coroutine only because mini-racer answers soonest on the thread of its event loop."""
    world = read_world()
    isolates: dict[int, Isolate] = {}
    spare: Isolate | None = Isolate(world)
    while header := requests.read(REQUEST.size):
        action, number, size = REQUEST.unpack(header)
        if action == CLOSE:
            isolates.pop(number).racer.close()
            spare = spare or Isolate(world)
            continue
        if number not in isolates:
            isolates[number], spare = spare or Isolate(world), None
        if action == SERVE:
            reply = isolates[number].serve(requests, size)
        else:
            reply = isolates[number].syntax_error(requests.read(size).decode()).encode()
        replies.write(REPLY.pack(len(reply)))
        replies.write(reply)
        replies.flush()
    os._exit(0)


def exit_with_parent(parent: int) -> None:
    """A killed parent cannot stop an endless loop here, and its forks may keep the pipe open."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def main(parent: str, packages: str) -> None:
    threading.Thread(target=exit_with_parent, args=(int(parent),), daemon=True).start()
    sys.path.append(packages)
    import asyncio

    from py_mini_racer import init_mini_racer

    init_mini_racer(flags=V8_FLAGS)
    asyncio.run(serve(sys.stdin.buffer, sys.stdout.buffer))


if __name__ == "__main__":
    main(*sys.argv[1:])
