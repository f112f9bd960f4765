"""What a job's functions call: `emit`, `increment_counter` and `batch_map`."""

import builtins
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import update_wrapper
from operator import is_
from typing import Any

from bson import CodecOptions

from docstore.mapreduce.languages.python.copying import copy_value
from docstore.mapreduce.languages.python.keys import Bucket, Grouper
from docstore.plans.python.holdings import IMMUTABLE
from docstore.values.collation import SIMPLE, Collation
from docstore.values.equivalents import WITH_EQUIVALENTS


class Collector(Grouper):
    """Receives the calls that one phase's function makes."""

    def __init__(
        self, phase: str | None, options: CodecOptions[Any] = WITH_EQUIVALENTS, collation: Collation = SIMPLE
    ) -> None:
        super().__init__(options, collation)
        self.phase = phase
        self.counters: Counter[str] = Counter()
        # A run of flat dicts with the very same names and values, such as `{"count": 1}`, shares this one
        # copy until reduce is called. Equal ones would not do: 1, 1.0 and True are equal.
        self.last_value: dict[Any, Any] = {}
        self.last_name: Any = None  # Its first name.

    def bucket_of(self, key: Any, quick_token: Hashable) -> Bucket:
        if self.phase != "map":
            raise RuntimeError(_misplaced_emit(self.phase))
        return super().bucket_of(key, quick_token)


def _misplaced_emit(phase: str | None) -> str:
    if phase is None:
        return "emit works only inside the map function of a running job, on its thread"
    return f"{phase} cannot emit. Return one value, and chain another job: result.mapReduce(map, reduce)"


_NO_JOB = Collector(None)
_collector: ContextVar[Collector] = ContextVar("collector", default=_NO_JOB)
_current = _collector.get


def emit(key: Any, value: Any) -> None:
    """Add a copy of `value` to the values of `key`. Only a map function may call it."""
    # This runs once for every value, so the common cases are spelt out.
    collector = _current()
    if type(value) is dict:
        last = collector.last_value
        for name in value:
            if value[name] is not last.get(name, last):
                break
        else:
            if len(value) == 1 == len(last):
                if name is collector.last_name:
                    value = last
            elif len(value) == len(last) and all(map(is_, value, last)):
                value = last
        if value is not last:
            for name in value:
                if type(value[name]) not in IMMUTABLE:
                    value = copy_value(value)
                    break
            else:
                value = collector.last_value = value.copy()
                collector.last_name = next(iter(value), None)
    elif type(value) not in IMMUTABLE:
        value = copy_value(value)
    kind = type(key)
    token = key if kind is str else (*key, *key.values()) if kind is dict else (kind, key)
    try:
        known = collector.quick.get(token)
    except TypeError:  # The key holds a list or a document.
        known = token = None
    if known is None:
        bucket = collector.bucket_of(key, token)
    else:
        bucket, type_checks = known
        if type_checks:
            for place, kind in type_checks:
                if type(key[place]) is not kind:
                    bucket = collector.bucket_of(key, None)
    values = bucket[0]
    if not values:
        collector.in_use.append(bucket)
    values.append(value)
    collector.emitted += 1


def increment_counter(name: str, amount: float = 1) -> None:
    """Add to one of the running job's `counters`, from any phase."""
    collector = _current()
    if collector.phase is None:
        raise RuntimeError("increment_counter works only inside the functions of a running job")
    if not isinstance(name, str):
        raise TypeError(f"a counter's name must be text, not {name!r}")
    collector.counters[name] += amount if type(amount) in (int, float) else _plain_number(amount)  # type: ignore[assignment]


def _plain_number(amount: Any) -> float:
    return int(amount) if amount == int(amount) else float(amount)


class batch_map:
    """Marks a map that takes a list of documents. It emits, or returns a mapping of keys to values."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function, updated=())
        self.func = function

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.func(*arguments, **keywords)

    def __get__(self, instance: Any, owner: type | None = None) -> "batch_map":
        return batch_map(self.func.__get__(instance, owner))


_running_phases = 0
_builtins_lock = threading.RLock()  # A thread that was interrupted while it held this can take it again.


@contextmanager
def collecting(collector: Collector, counters: Counter[str]) -> Iterator[None]:
    """Inside, this thread's calls go to `collector`, and `emit` is a builtin.

    As a builtin, the bare name works in any helper or method, and the user's module stays untouched."""
    global _running_phases
    collector.counters = counters
    token = _collector.set(collector)
    with _builtins_lock:
        _running_phases += 1
        vars(builtins).setdefault("emit", emit)
    try:
        yield
    finally:
        _collector.reset(token)
        with _builtins_lock:
            _running_phases -= 1
            if not _running_phases and vars(builtins).get("emit") is emit:
                del vars(builtins)["emit"]
