"""A job's JavaScript functions. A value is the BSON of `{"v": value}`, which only V8 needs to read."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import bson
from bson import Code as Script
from bson.errors import InvalidDocument

from docstore.errors import Code, MapReduceError, failure
from docstore.javascript import ProcessLost, ScriptContext, ScriptError, fields_read
from docstore.javascript.syntax import code_in, known_expressions, parse
from docstore.javascript.values import encode_value, holds_undefined
from docstore.mapreduce import storable
from docstore.mapreduce.failures import describe_document, describe_key, phase_failure
from docstore.mapreduce.groups import Batch, Group, Groups, Tally, decode_keys
from docstore.mapreduce.languages.protocol import MOST_EMITTED, Combiner
from docstore.mapreduce.spec import Spec
from docstore.plans.plan import Declined, Step
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.types import MISSING, as_document

if TYPE_CHECKING:
    from docstore.columns.forms.column import Lists
    from docstore.plans.folds import Fold
    from docstore.plans.javascript import Analysis

REQUEST_BYTES = 1024 * 1024
REMEMBERED_KEYS = 500_000


class JavaScript:
    sees_time_zone, reduces_columns = False, True

    def __init__(self, spec: Spec) -> None:
        texts = {phase: text for phase, text in spec.functions.items() if isinstance(text, str)}
        given = spec.scope if spec.is_all_javascript else _scope_for_javascript(spec, texts)
        saved = spec.query.saved_functions or {}
        self._scope = {**saved, **given, **saved}  # As in MongoDB, system.js wins. It is also defined first.
        self._functions = {phase: _sharing_scope(text, self._scope) for phase, text in texts.items()}
        self._options = spec.codec_options
        self._is_promised, self._may_combine = spec.combine is True, spec.combine is not False
        self._sort_key = spec.collation.key
        self._sort_keys: dict[bytes, bytes] = {}
        self._texts = [str(code) for code in code_in([self._scope, self._functions])]
        self._has_zone = spec.timezone is not None
        self._encoded_scope = storable.encode(self._scope, "the scope", self._options)
        self._context = ScriptContext(
            "job",
            self._encoded_scope,
            functions={phase: {"text": str(it), "scope": it.scope} for phase, it in self._functions.items()},
            known=known_expressions(self._texts),
        )

    @cached_property
    def _analysis(self) -> "Analysis":
        from docstore.plans.javascript import analyse  # A small job needs no proof.

        return analyse(self._functions, self._scope)

    def lower_map(self) -> tuple[Step, ...]:
        from docstore.plans.javascript.lowering import lower
        from docstore.plans.javascript.maps import Setting

        reader = (
            "JavaScript"
            if "reduce" in self._functions
            else "Python in a time zone"
            if self._has_zone
            else "Python"
        )
        setting = Setting("map", codec.decode(self._encoded_scope), self._context, reader)  # type: ignore[arg-type]
        return lower(self._analysis, self._fields_read(), setting)

    def _fields_read(self) -> list[str] | None:
        return fields_read(str(self._functions["map"]), tuple(self._texts))

    def prove_fold(self) -> "Fold":
        if isinstance(proof := self._analysis.fold, str):
            raise Declined(proof)
        # V8 gives a date back to the millisecond, and in the client's time zone.
        return proof.aggregate if "map" in self._functions and not self._has_zone else proof.without_dates()

    def finalizes_to_length(self) -> bool:
        return False

    def why_impure(self, phases: Collection[str]) -> str | None:
        """Why the job is impure, whichever `phases` are asked about: its functions share their globals."""
        return self._analysis.why_impure

    def fingerprint(self) -> bytes:
        return storable.encode({"functions": self._functions, "scope": self._scope}, "the scope")

    def needs_one_context(self) -> bool:
        return self._analysis.keeps_state

    def _checks(self, combiner: Combiner) -> tuple[Any, ...] | None:
        proof = self._analysis.fold if combiner.is_on and not self._is_promised else ""
        return None if isinstance(proof, str) else proof.checks

    def combine(self, groups: Groups, tally: Tally, combiner: Combiner) -> None:
        fewest = 1 if combiner.checks_values else combiner.fewest_values
        due = [group for group in groups.values() if len(group[1]) >= fewest]
        results, reduced = [], 0
        for payload in _joined(key + b"".join(values) for key, values in due):
            status, lists = self._call("combine", payload, _key_at, checks=self._checks(combiner))
            if not status["combined"]:
                combiner.is_on = False
                return
            results += lists
            reduced += int(status["reduced"])
        tally.reduce += reduced
        for (_, values), result in zip(due, results, strict=True):
            values[:] = result

    def map(self, batch: Batch, tally: Tally, combiner: Combiner) -> Iterator[Groups]:
        fields, is_new = self._fields_read(), True
        for documents in _joined(batch.chunks()):
            while documents:
                request = {"fields": fields, "isNew": is_new, "mostEmitted": MOST_EMITTED}
                status, _ = self._call("map", documents, _document_at, **request)
                tally.input += int(status["count"])
                documents = documents[int(status["end"]) :]
                if is_new := status["isFull"]:
                    yield self._collect(tally, combiner)
        if not is_new:
            yield self._collect(tally, combiner)

    def _collect(self, tally: Tally, combiner: Combiner) -> Groups:
        """Fetch what map has emitted, grouped by key.

        V8 tells keys apart by their bytes, so it is first told which are equal, like 1 and NumberLong(1)."""
        status, keys = self._call("keys")
        tally.emit += int(status["emitted"])
        sort_keys = self._sort_keys_of(keys, status["undefinedInKeys"])
        distinct, aliases = _first_of_equals(sort_keys, keys)
        status, lists = self._call(
            "groups",
            describe=lambda _, number: describe_key(keys[number]),
            aliases=aliases,
            combine=combiner.is_on,
            checks=self._checks(combiner),
        )
        combiner.is_on = status["combined"]
        tally.reduce += int(status["reduced"])
        return dict(zip(distinct, zip(distinct.values(), lists, strict=True), strict=True))

    def _sort_keys_of(self, keys: list[bytes], undefined: list[tuple[float, Any]]) -> list[bytes]:
        if len(self._sort_keys) > REMEMBERED_KEYS:
            self._sort_keys.clear()
        known = self._sort_keys
        for number, mask in undefined:
            if (key := keys[int(number)]) not in known:
                known[key] = self._sort_key(_with_undefined(decode_keys([key])[0], mask))
        new = [key for key in keys if key not in known]
        known.update(zip(new, map(self._sort_key, decode_keys(new)), strict=True))
        return [known[key] for key in keys]

    def reduce(self, groups: Sequence[Group], tally: Tally) -> list[Any]:
        return self._call_for_each("reduce", (key + b"".join(values) for key, values in groups))

    def finalize(self, keys: Sequence[bytes], values: Sequence[Any], tally: Tally) -> list[Any]:
        return self._call_for_each("finalize", (key + value for key, value in zip(keys, values, strict=True)))

    def call(
        self, phase: str, keys: Sequence[Any], arguments: "Sequence[Any] | Lists", tally: Tally
    ) -> list[Any]:
        encoded = [storable.encode({"_id": key}, "this key", self._options) for key in keys]
        if isinstance(arguments, Sequence):
            if phase == "finalize":
                return self.finalize(encoded, arguments, tally)
            return self.reduce(list(zip(encoded, arguments, strict=True)), tally)
        from docstore.mapreduce.languages.javascript_columns import pack_lists

        lists, proof = pack_lists(arguments, self.from_python), self._analysis.fold
        checks = proof.checks if self._may_combine and not isinstance(proof, str) else None
        return self._call("reduceColumn", b"".join(encoded), _key_at, lists=lists, checks=checks)[1]

    def forget_keys(self) -> None:
        """Do nothing: V8 keeps no keys from one batch to the next."""

    def state(self) -> object:
        """Always None, because Python sees none of V8's variables."""
        return None

    def _call_for_each(self, phase: str, groups: Iterable[bytes]) -> list[bytes]:
        return [value for payload in _joined(groups) for value in self._call(phase, payload, _key_at)[1]]

    def to_python(self, values: list[Any]) -> list[Any]:
        return [holder["v"] for holder in bson.decode_all(b"".join(values), self._options)]

    def from_python(self, values: list[Any]) -> list[Any]:
        return list(map(self._encoded, values))

    def _encoded(self, value: Any) -> bytes:
        try:
            return storable.encode({"v": value}, "a value for JavaScript", self._options)
        except InvalidDocument:
            if not holds_undefined(value):  # Columns hold it as `MISSING`.
                raise
            return encode_value("v", value)

    def close(self) -> None:
        self._context.close()

    def _call(
        self,
        operation: str,
        payload: bytes = b"",
        describe: Callable[[bytes, int], str] | None = None,
        **arguments: Any,
    ) -> tuple[Document, list[Any]]:
        try:
            status, written = self._context.call(operation, payload, **arguments)
        except ScriptError as error:
            if describe and error.position >= 0:
                place = describe(payload, error.position)
                raise phase_failure(error.function, place, error.cause, error.lines, error.code) from None
            message = f"{error.function} cannot be compiled: {error}"
            raise failure(error.code, message, MapReduceError, phase=error.function) from None
        except ProcessLost as error:
            phase = {"keys": "map", "map": "map", "finalize": "finalize"}.get(operation, "reduce")
            message = f"{phase} failed: {error}"
            raise failure(Code.JSInterpreterFailure, message, MapReduceError, phase=phase) from None
        return status, codec.decode(written)[""] if written else []


def _sharing_scope(text: str, scope: Document) -> Script:
    """A `bson.Code`'s scope joins the globals, except that a name already taken stays its function's own."""
    given = getattr(text, "scope", None) or {}
    own = {name: it for name, it in given.items() if repr(scope.setdefault(name, it)) != repr(it)}
    return Script(str(text), own or None)


def _scope_for_javascript(spec: Spec, texts: dict[str, str]) -> Document:
    """Python objects meant for the job's Python functions stay behind, unless JavaScript names them."""
    names = {node.name for text in texts.values() if (parsed := parse(text)) for node in parsed.tree().walk()}
    return {name: value for name, value in spec.scope.items() if name in names or _is_bson(value)}


def _is_bson(value: Any) -> bool:
    try:
        storable.encode({"v": value}, "it")
    except InvalidDocument:
        return False
    return True


def _joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Join the pieces into payloads of about `REQUEST_BYTES`, so that round trips to V8 are few."""
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= REQUEST_BYTES:
            yield b"".join(held)
            held, size = [], 0
    if size:
        yield b"".join(held)


def _first_of_equals(sort_keys: list[bytes], keys: list[bytes]) -> tuple[dict[bytes, bytes], list[Any]]:
    """The first key for each sort key, and the number of every other key paired with its first's."""
    distinct = dict(zip(sort_keys, keys, strict=True))
    if len(distinct) == len(keys):
        return distinct, []
    firsts: dict[bytes, int] = {}
    pairs = [(number, firsts.setdefault(key, number)) for number, key in enumerate(sort_keys)]
    return {key: keys[number] for key, number in firsts.items()}, [(a, b) for a, b in pairs if a != b]


def _with_undefined(value: Any, mask: Any) -> Any:
    """Put `MISSING` back into a decoded key, wherever `mask` is true.

    To MongoDB, `{a: undefined}` and `{a: null}` are different keys, but PyMongo decodes them alike."""
    if mask is True:
        return MISSING
    if isinstance(value, list):
        return list(map(_with_undefined, value, mask))
    if mask and (fields := as_document(value)):
        return dict(zip(fields, map(_with_undefined, fields.values(), mask), strict=True))
    return value


def _document_at(payload: bytes, position: int) -> str:
    return describe_document(codec.decode(next(codec.split(payload[position:]))))


def _key_at(payload: bytes, position: int) -> str:
    return describe_key(next(codec.split(payload[position:])))
