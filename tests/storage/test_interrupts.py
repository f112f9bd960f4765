"""Ctrl-C at each step in turn must leave no transaction open and no lock held.

A step is an instruction in the code that opens and closes blocks, and elsewhere a line.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from docstore import storage
from docstore.storage import Namespace, Store, access, admission

C = Namespace("test", "c")
WATCHED = (str(Path(storage.__file__).parent), __file__)
KEYS = map(b"%d".__mod__, count())


def insert(transaction):
    transaction.table(C).insert([next(KEYS)], [b"body"])


def write(store):
    with store.write() as transaction:
        insert(transaction)


def failed_write(store):
    with suppress(KeyError), store.write() as transaction:
        insert(transaction)
        raise KeyError


def nested_writes(store):
    with store.write() as transaction:
        insert(transaction)
        failed_write(store)


def read(store):
    with store.read() as transaction:
        transaction.table(C).get(b"taken")


def scan(store):
    with store.snapshot(C) as snapshot:
        next(snapshot.chunks(1))


def interrupted(work, store, step):
    """The exception, which a notebook would keep with all its frames, or None if the work was shorter."""
    steps = count()

    def trace(frame, event, argument):
        if not frame.f_code.co_filename.startswith(WATCHED) or frame.f_code.co_name == "<genexpr>":
            return None
        frame.f_trace_opcodes = frame.f_code.co_filename in (access.__file__, __file__)
        if next(steps) == step:
            raise KeyboardInterrupt
        return trace

    previous = sys.gettrace()
    try:
        # A generator has its own record of the exception being handled, which some of these steps upset.
        next(work(store) for _ in [sys.settrace(trace)])
    except KeyboardInterrupt as error:
        return error
    finally:
        sys.settrace(previous)
    return None


def keys_agree(store):
    with store.read() as transaction:
        table = transaction.table(C)
        in_segments = sum(segment.documents for segment in table.segments())
        assert table.count == in_segments == table.count_keys(0, [(b"", b"\xff")], 10**6)
        return table.count


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("work", [write, failed_write, nested_writes, read, scan])
@pytest.mark.parametrize("on_file", [False, True])
def test_at_every_step(work, on_file, tmp_path):
    store = Store(tmp_path / "s.db" if on_file else None)
    other = Store(store.path) if on_file else store
    with store.write() as transaction:
        transaction.create(C).insert([b"taken"], [b"body"])
    with ThreadPoolExecutor(1) as another_thread:
        for step in count():
            if (kept := interrupted(work, store, step)) is None:
                break
            assert lock_and_open_blocks(store) == (False, 0), kept
            before = keys_agree(store)
            write(store)
            assert another_thread.submit(keys_agree, other).result(30) == before + 1
    assert step > 50


def lock_and_open_blocks(store):
    mine = [
        block for block in admission.IN_PROGRESS if getattr(block, "connections", None) is store._connections
    ]
    return store._connections.lock._is_owned(), len(mine)
