"""Calling Python map, reduce and finalize functions."""

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from types import FunctionType, GeneratorType
from typing import TYPE_CHECKING, Any

import bson

from docstore.mapreduce.failures import cut_short, describe_decoded_key, describe_document
from docstore.mapreduce.footprint import KEY_BYTES, weigh
from docstore.mapreduce.groups import CHUNK_DOCUMENTS, Batch, Group, Groups, Tally, decode_keys
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.languages.python.copying import all_as_this, copy_value
from docstore.mapreduce.languages.python.emitting import (
    Collector,
    batch_map,
    collecting,
    emit,
    increment_counter,
)
from docstore.mapreduce.languages.python.field_access import FieldAccess, with_field_access
from docstore.mapreduce.languages.python.scope import Scoped
from docstore.mapreduce.languages.python.this import This
from docstore.mapreduce.languages.python.tracebacks import as_cause, function_failure
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Declined, Emit, Field, Step, call
from docstore.plans.python.purity import fingerprint, why_impure
from docstore.plans.python.reachable import Reachable
from docstore.runtime import deadline
from docstore.values import codec

if TYPE_CHECKING:
    from docstore.plans.folds import Fold

BUFFER_BYTES = 32 * 2**20
_FIRST_WEIGHING = 64  # The buffer's size in bytes is first estimated at this many values.
_USER_ERRORS = (Exception, SystemExit)


class Python:
    sees_time_zone, reduces_columns = True, False

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        given = {phase: it for phase, it in spec.functions.items() if callable(it)}
        self._scoped = Scoped(given, spec.scope) if spec.scope else None
        self.functions: dict[str, Any] = self._scoped.functions() if self._scoped else given
        self.collector = Collector("map", spec.codec_options, spec.collation)
        if callable(spec.map):
            self._map = with_emit(self.functions["map"])

    def lower_map(self) -> tuple[Step, ...]:
        from docstore.plans.python import lower_map

        return lower_map(self._map, emit, increment_counter)

    def prove_fold(self) -> "Fold":
        if isinstance(self._fold, str):
            raise Declined(self._fold)
        return self._fold

    def finalizes_to_length(self) -> bool:
        from docstore.plans.python import lower_map

        finalize, key, value = self.functions["finalize"], Field(("key",)), Field(("value",))
        try:
            steps = lower_map(lambda this: emit(this.key, finalize(this.key, this.value)), emit)
        except Declined:
            return False
        return steps == (Emit(key, call(len, value)),)

    def why_impure(self, phases: Collection[str]) -> str | None:
        return why_impure({phase: self._spec.functions[phase] for phase in phases}, self._spec.scope)

    def fingerprint(self) -> bytes:
        return fingerprint({phase: self._spec.functions[phase] for phase in self.functions}, self._spec.scope)

    @cached_property
    def _fold(self) -> "Fold | str":
        """The fold that reduce is proven to be, or why it is none."""
        from docstore.plans.python import prove_fold

        try:
            fold = prove_fold(self.functions["reduce"])
        except Declined as declined:
            return str(declined)
        if "map" in self.functions:
            map, reduce = (Reachable([self.functions[phase]], {}) for phase in ("map", "reduce"))
            if map.may_change(reduce) and self.why_impure(["map"]):
                return "map may change a variable that reduce reads"
        return fold

    def needs_one_context(self) -> bool:
        return False

    def map(self, batch: Batch, tally: Tally, combiner: Combiner) -> Iterator[Groups]:
        if self._spec.incremental:  # A slice keeps its own spelling of a key, such as 1.0 for an earlier 1.
            self.forget_keys()
        documents = chain.from_iterable(self._decoded(batch, tally))
        fill = self._map_all if is_batch_map(self._spec.map) else self._map_until_full
        has_more = True
        while has_more:
            try:
                with collecting(self.collector, tally.counters):
                    has_more = fill(documents, tally)
                tally.emit += self.collector.emitted
            finally:
                groups = self.collector.take()  # After an error too, so that a retry starts with nothing.
            if combiner.is_on:
                self.combine(groups, tally, combiner)
            yield groups

    def _decoded(self, batch: Batch, tally: Tally) -> Iterator[Iterable[Any]]:
        decoded, zone = batch.decoded(), self._spec.timezone
        chunks: Iterable[list[Any]]
        if decoded is None or zone:
            options = codec.OPTIONS.with_options(document_class=This, tz_aware=bool(zone), tzinfo=zone)
            chunks = (bson.decode_all(chunk, options) for chunk in batch.chunks())
        else:
            starts = range(0, len(decoded), CHUNK_DOCUMENTS)
            chunks = (all_as_this(decoded[start : start + CHUNK_DOCUMENTS]) for start in starts)
        for documents in chunks:
            tally.input += len(documents)
            yield _watched(documents)

    def _map_until_full(self, documents: Iterator[Any], tally: Tally) -> bool:
        """Returns True if it stopped because the buffer is full, and False if the documents ran out."""
        function, collector, next_weighing = self._map, self.collector, _FIRST_WEIGHING
        for this in documents:
            try:
                if (returned := function(this)) is not None:
                    _take_returned(returned, tally)
            except _USER_ERRORS as error:
                raise function_failure("map", describe_document(this), error) from as_cause(error)
            if collector.emitted >= next_weighing:
                count, size = weigh(collector.held())
                held = count * size + 2 * KEY_BYTES * len(collector.in_use)  # A key has a bucket and tokens.
                if 2 * held > BUFFER_BYTES:
                    return True
                next_weighing = count * min(4, BUFFER_BYTES // held)
        return False

    def _map_all(self, source: Iterator[Any], tally: Tally) -> bool:
        if documents := list(source):
            place = f"the batch of {len(documents)} that starts at {describe_document(documents[0])}"
            try:
                returned = self._map(documents)
                if hasattr(returned, "items"):  # A mapping, or a pandas Series.
                    _emit_pairs(dict.items(returned) if isinstance(returned, This) else returned.items())
                else:
                    _take_returned(returned, tally)
            except _USER_ERRORS as error:
                raise function_failure("map", place, error) from as_cause(error)
        return False

    def combine(self, groups: Groups, tally: Tally, combiner: Combiner) -> None:
        if combiner.checks_values:
            every = [*combiner.first_checked, *chain.from_iterable([it for _, it in groups.values()])]
            if isinstance(self._fold, str) or not self._fold.accepts(every):
                combiner.is_on = False
                return
            combiner.first_checked = combiner.first_checked or (*map(copy_value, every[:1]),)
        due = [group for group in groups.values() if len(group[1]) >= combiner.fewest_values]
        tally.reduce += len(due)
        # A proven fold changes no value but its first.
        unshare = _unshared if self._spec.combine else _with_own_first
        keys = decode_keys([key for key, _ in due])
        results = self.call("reduce", keys, [unshare(values) for _, values in due], tally)
        for (_, values), result in zip(due, results, strict=True):
            values[:] = (result,)

    def reduce(self, groups: Sequence[Group], tally: Tally) -> list[Any]:
        keys = decode_keys([key for key, _ in groups], self._spec.codec_options)
        return self.call("reduce", keys, [_unshared(values) for _, values in groups], tally)

    def finalize(self, keys: Sequence[bytes], values: Sequence[Any], tally: Tally) -> list[Any]:
        return self.call("finalize", decode_keys(keys, self._spec.codec_options), values, tally)

    def call(self, phase: str, keys: Sequence[Any], arguments: Sequence[Any], tally: Tally) -> list[Any]:
        """Call reduce or finalize on each decoded key and its argument. The function may change both."""
        function = self.functions[phase]
        if self._field_access[phase].is_used_on(keys, arguments):
            function = with_field_access(function)
        results: list[Any] = []
        with collecting(Collector(phase), tally.counters):
            try:
                for key, argument in zip(keys, _watched(arguments), strict=True):
                    results.append(function(key, argument))
            except _USER_ERRORS as error:
                place = describe_decoded_key(keys[len(results)])
                raise function_failure(phase, place, error) from as_cause(error)
        return results

    @cached_property
    def _field_access(self) -> dict[str, FieldAccess]:
        return {phase: FieldAccess(it) for phase, it in self.functions.items() if phase != "map"}

    def forget_keys(self) -> None:
        self.collector.forget()

    def state(self) -> object:
        from docstore.mapreduce.languages.python.pickling import PickledCode

        try:
            return hash(PickledCode(self.functions, self.functions.values()).data)
        except Exception:
            return None  # This differs from an earlier state that could be pickled.

    def to_python(self, values: list[Any]) -> list[Any]:
        return values

    from_python = to_python

    def close(self) -> None:
        if self._scoped:
            self._scoped.keep_effects()


def with_emit(function: Callable[..., Any]) -> Callable[[Any], Any]:
    """Pass `emit` to a map that has a second parameter with no default."""
    code = function.__code__ if type(function) is FunctionType and not vars(function) else None
    if code and code.co_argcount + code.co_kwonlyargcount < 2:
        return function  # Asking for its signature would slow a small job down.
    try:
        parameters = list(inspect.signature(function).parameters.values())[1:2]
    except ValueError:  # Some built-in callables have no signature.
        return function
    for second in parameters:
        if second.default is second.empty and second.kind is second.KEYWORD_ONLY:
            return partial(function, **{second.name: emit})
        if second.default is second.empty and second.kind <= second.POSITIONAL_OR_KEYWORD:
            return lambda this: function(this, emit)
    return function


def is_batch_map(function: Any) -> bool:
    """Whether the function is a `batch_map`, perhaps inside partials and other decorators."""
    inner = function.func if isinstance(function, partial) else getattr(function, "__wrapped__", None)
    return isinstance(function, batch_map) or (inner is not None and is_batch_map(inner))


def _take_returned(returned: Any, tally: Tally) -> None:
    """Emit what a generator yields. Note a returned pair, which is a mistake if the job emits nothing."""
    if type(returned) is GeneratorType:
        _emit_pairs(returned)
    elif isinstance(returned, tuple | list) and returned and not tally.returned_pair:
        for pair in (returned[0], returned):
            # `(a and emit(...), b and emit(...))` returns two false values, and is no mistake.
            if isinstance(pair, tuple | list) and len(pair) == 2 and not all(map(_is_false, pair)):
                tally.returned_pair = cut_short(repr(returned), 80)


def _is_false(value: Any) -> bool:
    return isinstance(value, int | float | str | list | dict | None) and not value


def _emit_pairs(pairs: Iterable[Any]) -> None:
    for pair in pairs:
        if isinstance(pair, tuple | list) and len(pair) == 2:
            emit(*pair)
        elif pair is not None:  # None is what `(emit(word, 1) for word in words)` yields.
            raise TypeError(f"map must yield a key and a value, not {pair!r:.80}")


def _unshared(values: list[Any]) -> list[Any]:
    """Copy each dict, since `emit` stores a run of equal ones as one object and reduce may change them."""
    return [it.copy() if type(it) is dict else it for it in values] if dict in map(type, values) else values


def _with_own_first(values: list[Any]) -> list[Any]:
    if type(values[0]) is dict:
        values[0] = values[0].copy()
    return values


def _watched(items: Sequence[Any]) -> Iterable[Any]:
    """The items, with a check of the time limit before each if the job has one or can be cancelled."""
    return _checking(items) if deadline.is_watched() else items


def _checking(items: Sequence[Any]) -> Iterator[Any]:
    for item in items:
        deadline.check()
        yield item
