"""Results that come in batches, and the commands that continue or end them."""

import secrets
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from weakref import WeakValueDictionary

from bson import Int64

from docstore.commands.arguments import array, namespace_of, natural, parse, text, wrong_type
from docstore.commands.roles import Permit
from docstore.errors import Code, failure
from docstore.runtime import deadline
from docstore.storage import Namespace, Store
from docstore.values import clock, codec
from docstore.values.codec import Document, encode_in_order

FIRST_BATCH = 101
IDLE_SECONDS = 600
MOST_LEFT_BEHIND = 64

_ELEMENT_BYTES = 9  # What a body's type and position add to it in a reply's array.


class ResultStream:
    """The documents that a command has still to give, such as a find's. A cursor reads them in batches."""

    def __init__(self, namespace: Namespace, bodies: Iterable[bytes], single_batch: bool = False) -> None:
        self.namespace = namespace
        self.is_done = False
        self.expires = True
        self.permit = Permit()
        self.time_left: float | None = None  # What is left of maxTimeMS. Only work on batches uses it up.
        self._bodies = iter(bodies)
        self._held: list[bytes] = []
        self._single_batch = single_batch

    @classmethod
    def of(cls, namespace: Namespace, documents: Iterable[Document]) -> "ResultStream":
        return cls(namespace, map(_result_body, documents))

    def batch(self, size: int | None) -> bytes:
        """The next documents as concatenated BSON: at most `size` of them, and at most 16 MiB."""
        try:
            return self._take(size) if self.time_left is None else self._take_within(size, self.time_left)
        except BaseException as error:
            self.close()
            if isinstance(error, RecursionError):
                raise codec.too_deep() from None
            raise

    def _take_within(self, size: int | None, milliseconds: float) -> bytes:
        start = time.monotonic()
        with deadline.time_limit(milliseconds):
            bodies = self._take(size)
        self.time_left = max(milliseconds - (time.monotonic() - start) * 1000, 1e-6)
        return bodies

    def _take(self, size: int | None) -> bytes:
        # One body more than asked for tells whether this batch is the last.
        bodies, self._held = chain(self._held, self._bodies), []
        taken: list[bytes] = []
        length = 0
        for body in bodies:
            length += len(body) + _ELEMENT_BYTES
            if len(taken) == size or (taken and length > codec.MAX_BYTES):
                self._held = [body]
                break
            taken.append(body)
        if self._single_batch or not self._held:
            self.close()
        return b"".join(taken)

    def close(self) -> None:
        """Let go of the snapshot."""
        self._bodies, self._held, self.is_done = iter(()), [], True


def _result_body(document: Document) -> bytes:
    body = encode_in_order(document)
    if len(body) > codec.MAX_BYTES:
        codec.check_limits(document, body)
    return body


@dataclass(eq=False)
class _Waiting:
    store: Store
    stream: ResultStream
    since: float
    thread: int | None  # The thread that last read the cursor, or None once its connection has closed.


_waiting: WeakValueDictionary[int, _Waiting] = WeakValueDictionary()  # Each store holds its own cursors.
_lock = threading.Lock()


def first_reply(store: Store, stream: ResultStream, size: int | None) -> Document:
    return _reply(store, stream, secrets.randbits(62) + 1, "firstBatch", size)


def _reply(store: Store, stream: ResultStream, cursor_id: int, field: str, size: int | None) -> Document:
    batch = codec.decode_all(stream.batch(size))
    expire_idle()
    if not stream.is_done:
        with _lock:
            waiting = _waiting[cursor_id] = _Waiting(
                store, stream, clock.real_monotonic(), threading.get_ident()
            )
            store.cursors.add(waiting)
    return {
        "cursor": {field: batch, "id": Int64(0 if stream.is_done else cursor_id), "ns": str(stream.namespace)}
    }


def expire_idle(seconds: float = IDLE_SECONDS) -> None:
    """Forget the cursors that have waited this long."""
    with _lock:
        for cursor_id, waiting in list(_waiting.items()):
            if waiting.stream.expires and clock.real_monotonic() - waiting.since > seconds:
                _forget(cursor_id, waiting)


def leave_behind() -> None:
    """Note that this thread's connection has closed.

    A driver may continue a cursor on another connection, so the newest are kept. But each holds a snapshot
    and its file descriptors, so clients that vanish must not pile them up.
    """
    with _lock:
        for waiting in _waiting.values():
            if waiting.thread == threading.get_ident():
                waiting.thread = None
        left = [(cursor_id, waiting) for cursor_id, waiting in _waiting.items() if waiting.thread is None]
        for cursor_id, waiting in left[:-MOST_LEFT_BEHIND]:
            _forget(cursor_id, waiting)


def _forget(cursor_id: int, waiting: _Waiting) -> None:
    del _waiting[cursor_id]
    waiting.store.cursors.discard(waiting)


def find(store: Store, cursor_id: object) -> ResultStream | None:
    """The cursor that waits under this id, if there is one."""
    with _lock:
        waiting = _waiting.get(cursor_id) if type(cursor_id) is Int64 else None
        return waiting.stream if waiting and waiting.store == store else None


def _claim(store: Store, namespace: Namespace, cursor_id: object) -> ResultStream | None:
    """Take a cursor off the list, so that only one thread has it."""
    if type(cursor_id) is not Int64:
        raise wrong_type("a cursor's id", cursor_id, "a 64-bit integer")
    with _lock:
        waiting = _waiting.get(cursor_id)
        if waiting is None or waiting.store != store:
            return None
        if waiting.stream.namespace != namespace:
            raise failure(Code.Unauthorized, f"cursor {cursor_id} does not belong to {namespace}")
        _forget(cursor_id, waiting)
        return waiting.stream


def get_more(store: Store, db: str, command: Document) -> Document:
    options = parse(command, {"collection": text, "batchSize": natural}, ["collection"])
    cursor_id = command["getMore"]
    stream = _claim(store, Namespace(db, options["collection"]), cursor_id)
    if stream is None:
        raise failure(Code.CursorNotFound, f"cursor {cursor_id} is finished, killed or expired")
    return _reply(store, stream, cursor_id, "nextBatch", options.get("batchSize") or None)


def kill_cursors(store: Store, db: str, command: Document) -> Document:
    namespace = namespace_of(db, command)
    reply: Document = {"cursorsKilled": [], "cursorsNotFound": [], "cursorsAlive": [], "cursorsUnknown": []}
    for cursor_id in parse(command, {"cursors": array}, ["cursors"])["cursors"]:
        reply["cursorsKilled" if _claim(store, namespace, cursor_id) else "cursorsNotFound"].append(cursor_id)
    return reply
