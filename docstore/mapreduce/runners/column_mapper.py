"""Mapping parts on columns, wherever the job runs. What columns decline is mapped on rows, and only that."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from math import ceil
from typing import Any, NamedTuple

from bson import CodecOptions
from bson.errors import InvalidDocument

from docstore.columns.cache import OverMemoryLimit
from docstore.columns.calls.budget import Budget
from docstore.columns.forms.codes import row_numbers
from docstore.columns.mapping.steps import Emitted
from docstore.columns.reducing.aggregates import SizedUnion, first_of
from docstore.columns.reducing.javascript import has_undefined
from docstore.columns.run import KeyedValues, group, run_plan
from docstore.columns.threshold import Slower
from docstore.javascript.values import encode_value, holds_undefined
from docstore.mapreduce.columnar.parts import ColumnPart, sampled_part
from docstore.mapreduce.groups import Groups, Tally
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.protocol import Combiner
from docstore.mapreduce.laws import Laws
from docstore.mapreduce.planner import check_rows_allowed
from docstore.mapreduce.sources import LARGE_INPUT, Parts, encoded_parts
from docstore.mapreduce.spec import Spec
from docstore.mapreduce.storable import as_stored, encode_key
from docstore.plans.folds import Fold, Union
from docstore.plans.plan import Declined, Plan
from docstore.values.order import sort_key

PIECES = 16
"""A part that columns decline is tried again in this many pieces, to find the documents that need rows."""

FEWEST_DOCUMENTS = 1000
"""No piece is cut smaller than this."""

_REMEMBERED_KEYS = 50_000
_MOST_DECLINES = 3  # After this many pieces in a row, columns are not tried again.
_TRIAL_SIZE = 1000

RowEngine = Callable[[Parts, str], Iterator[Groups]]
"""Maps some documents on rows. It is also told why columns declined them."""


class _Mapped(NamedTuple):
    """What columns gave for a piece of a part."""

    tally: Tally
    keyed: KeyedValues | None  # None if nothing was emitted.
    first_value: list[object]  # Later values must suit the same fold as this one.
    is_whole_input: bool


class ColumnMapper:
    """Serves one run of one job, or one split of it on a cluster. It counts in `tally`.

    With `may_restart`, it raises `Declined` if columns give up before they have mapped anything."""

    def __init__(
        self,
        spec: Spec,
        program: Program,
        plan: Plan,
        fold: Fold | None,
        tally: Tally,
        combiner: Combiner,
        on_rows: RowEngine,
        may_restart: bool = False,
    ) -> None:
        self._spec, self._program, self._tally, self._combiner = spec, program, tally, combiner
        self._plan, self._fold, self._on_rows = plan, fold, on_rows
        # A new sample, drawn because of what the first one held, would not be fair.
        self._may_restart = may_restart and spec.sample_rate is None
        self._zone = spec.timezone if program.mapper.sees_time_zone else None
        # Most keys come again in each part.
        self._encode_text = lru_cache(_REMEMBERED_KEYS)(_encode_key)
        self._as_stored = partial(_as_stored, options=spec.codec_options)
        self._laws: Laws | None = Laws(spec, program)
        self._declines = 0  # How many pieces in a row columns have declined.
        self._why = ""  # The reason for the latest.
        self._declined_documents = 0

    def map(self, part: ColumnPart) -> Iterator[Groups | KeyedValues]:
        """What the next part emits, in input order.

        If it `is_whole_input`, and columns map it all at once, it gives only its `KeyedValues`."""
        if self._spec.sample_rate is not None:
            part = sampled_part(part, self._spec.sample_rate)
        waiting = [range(part.documents)] if part.documents else []
        if waiting and self._declines < _MOST_DECLINES:
            try:
                part = part.loaded()
            except Declined as why:
                self._note(why, _MOST_DECLINES)
        done = 0  # The documents from here to the next piece have been declined.
        while waiting and self._declines < _MOST_DECLINES:
            span = waiting.pop()
            try:
                mapped = self._attempt(part.cut(span))
            except Declined as why:
                pieces = _smaller_pieces(span, part.documents, why)
                waiting += reversed(pieces)
                self._note(why, _MOST_DECLINES if isinstance(why, Slower) else 0 if pieces else 1)
                continue
            self._declines, self._may_restart = 0, False
            if done < span.start:
                yield from self._map_rows(part.cut(range(done, span.start)))
                waiting.append(span)  # Those rows may have stopped the combiner, so it is mapped again.
                done = span.start
            else:
                yield from self._results(mapped)
                done = span.stop
            del mapped  # No name may hold a piece's values while the next are made.
        if done < part.documents:
            if self._may_restart:
                raise Declined(self._why)
            yield from self._map_rows(part.cut(range(done, part.documents)))

    def _note(self, why: Declined, declines: int) -> None:
        if declines or not isinstance(why, OverMemoryLimit):
            check_rows_allowed(self._spec, str(why))
        self._why = str(why)
        self._declines += declines

    def _map_rows(self, piece: ColumnPart) -> Iterator[Groups]:
        spec = self._spec
        self._tally.declined = self._tally.declined or self._why
        self._declined_documents += piece.documents
        parts = encoded_parts(spec, piece.documents, piece.chunks, spec.selection)
        # Workers stay between pieces, so many small ones are worth starting them for too.
        return self._on_rows(replace(parts, are_large=self._declined_documents >= LARGE_INPUT), self._why)

    def _attempt(self, piece: ColumnPart) -> _Mapped:
        """Map and group a piece, and leave no trace. Raises `Declined`."""
        spec, plan, tally, combiner = self._spec, self._plan, Tally(), self._combiner
        if plan.limit:
            if self._tally.input >= plan.limit:
                return _Mapped(tally, None, [], piece.is_whole_input)
            plan = replace(plan, limit=plan.limit - self._tally.input)
        budget = Budget(piece.documents, spec.workers) if spec.engine == "auto" else Budget()
        tally.input, emitted = run_plan(
            plan, piece.documents, piece.columns(), budget, tally.counters, self._zone
        )
        tally.input_on_columns = tally.input
        if emitted is None:
            return _Mapped(tally, None, [], piece.is_whole_input)
        tally.emit = len(emitted.keys)
        self._try_laws(emitted)
        fold, first = self._fold if combiner.is_on else None, first_of(emitted.values)
        if not (fold and fold.accepts([*combiner.first_checked, *first])):
            fold = None
        elif piece.is_whole_input and type(fold) is Union and self._keeps_only_sizes():
            fold = SizedUnion(**vars(fold))
        # `{a: undefined}` and `{a: null}` are two keys, which only their BSON tells apart.
        is_final = piece.is_whole_input and not has_undefined(emitted.keys)
        return _Mapped(tally, group(emitted, fold, self._as_stored), first, is_final)

    def _keeps_only_sizes(self) -> bool:
        """A count of distinct values needs no sets."""
        return not self._spec.reduces_onto_stored and self._program.finalizes_to_length()

    def _results(self, mapped: _Mapped) -> Iterator[Groups | KeyedValues]:
        """Values that no aggregate has reduced are combined by reduce itself, while the combiner is on."""
        tally, combiner = self._tally, self._combiner
        tally.add(mapped.tally)
        if (keyed := mapped.keyed) is None:
            return
        if mapped.is_whole_input:
            yield keyed
            return
        if keyed.is_reduced:
            combiner.first_checked = combiner.first_checked or tuple(mapped.first_value)
        from_python = self._program.reducer.from_python
        for keys, values in keyed.pages():
            lists = ([it] for it in from_python(values)) if keyed.is_reduced else map(from_python, values)
            encoded = (self._encode_text(key) if type(key) is str else _encode_key(key) for key in keys)
            groups = {order: (key, own) for (order, key), own in zip(encoded, lists, strict=True)}
            if not keyed.is_reduced:
                self._program.combine(groups, tally, combiner)
            yield groups

    def _try_laws(self, emitted: Emitted) -> None:
        """Some breaches show only on map's own values, which an aggregate hides from later trials."""
        if self._laws and self._laws.apply:
            keys, values, _ = emitted.in_order()
            rows = row_numbers(min(len(keys), _TRIAL_SIZE))
            sample = group(Emitted(keys.take(rows), values.take(rows), None), None, self._as_stored)
            pairs = zip(sample.keys.to_list(), sample.values, strict=True)
            from_python = self._program.reducer.from_python
            self._laws.enforce([(_encode_key(key)[1], from_python(own)) for key, own in pairs])
        self._laws = None


def _as_stored(keys: list[Any], options: CodecOptions[Any]) -> Any:
    """A JavaScript map's keys are as BSON holds them already, and only those can hold `undefined`."""
    try:
        return as_stored(keys, options)
    except InvalidDocument:
        if holds_undefined(keys):
            return keys
        raise


def _encode_key(key: Any) -> tuple[bytes, bytes]:
    try:
        return encode_key(key)
    except InvalidDocument:
        return sort_key(key), encode_value("_id", key)


def _smaller_pieces(span: range, documents: int, why: Declined) -> list[range]:
    """What to try in place of a declined span of a part's `documents`. Nothing, if it is to run on rows."""
    if isinstance(why, OverMemoryLimit) and len(span) >= 2 * FEWEST_DOCUMENTS:
        size = ceil(len(span) / 2)
    else:
        size = max(FEWEST_DOCUMENTS, ceil(documents / PIECES))
    return [span[start : start + size] for start in range(0, len(span), size)] if size < len(span) else []
