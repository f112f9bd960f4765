"""The accumulators of `$group`, `$bucket` and `$bucketAuto`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from docstore.errors import Code, failure
from docstore.expressions import Evaluate, Variables, collation_of, compile_expression
from docstore.expressions.accumulators import (
    COUNTED_SUMMARIES,
    NUMERIC_SUMMARIES,
    AddToSet,
    Average,
    ExtremeAccumulator,
    First,
    Last,
    MergeObjects,
    Push,
    Ranking,
    SumAccumulator,
    Summary,
    as_count,
    read_counted,
    read_percentiles,
)
from docstore.expressions.arguments import as_array, read_fields, wrong
from docstore.expressions.compiler import constant, is_operator
from docstore.expressions.define import apply
from docstore.expressions.operators.scripts import read_script
from docstore.javascript import compile_function
from docstore.query import compile_sort
from docstore.values.codec import Document
from docstore.values.numbers import is_number
from docstore.values.types import as_document


class Accumulator(NamedTuple):
    start: Callable[[Document], Summary]  # Given the fields of the group's key.
    value: Evaluate  # What each document adds.


Script = Callable[..., Any]
AccumulatorBuilder = Callable[[Any, Variables], Accumulator]


def _plain(start: Callable[[], Summary]) -> AccumulatorBuilder:
    def build(spec: Any, variables: Variables) -> Accumulator:
        begin = collation_of(variables).bind(start)
        return Accumulator(lambda key: begin(), compile_expression(spec, variables))

    return build


def _count(spec: Any, variables: Variables) -> Accumulator:
    if spec != {}:
        raise wrong(Code.TypeMismatch, "the argument of $count", "{}", spec)
    return Accumulator(lambda key: SumAccumulator(), constant(1))


def _counted(name: str, start: Callable[[int], Summary], spec: Any, variables: Variables) -> Accumulator:
    fields, start = read_counted(name, spec), collation_of(variables).bind(start)
    count = _compile_count(name, fields["n"], variables)
    return Accumulator(lambda key: start(count(key)), compile_expression(fields["input"], variables))


def _compile_count(name: str, spec: Any, variables: Variables) -> Callable[[Document], int]:
    count = compile_expression(spec, variables)
    return apply(partial(as_count, name=name), [count])


class _Winner(Ranking):
    def result(self) -> Any:
        return next(iter(super().result()), None)


def _ranked(name: str, spec: Any, variables: Variables) -> Accumulator:
    has_count = name.endswith("N")
    required = {**({"n": 5788003} if has_count else {}), "output": 5788004, "sortBy": 5788005}
    fields = read_fields(name, spec, required, not_document=5788001, unknown=5788002)
    if not isinstance(fields["sortBy"], dict) or not fields["sortBy"]:
        raise wrong(10065, f"sortBy of {name}", "a document of at least one field", fields["sortBy"])
    order, output = compile_sort(fields["sortBy"], variables), compile_expression(fields["output"], variables)
    count = _compile_count(name, fields.get("n", 1), variables)
    ranking = partial(Ranking if has_count else _Winner, keeps_lowest=name.startswith("$top"))
    return Accumulator(lambda key: ranking(count(key)), lambda document: (order(document), output(document)))


def _percentiles(name: str, spec: Any, variables: Variables) -> Accumulator:
    source, start = read_percentiles(name, spec, variables)
    return _plain(start)(source, variables)


class _Scripted:
    """The state of `$accumulator`. Documents cross into JavaScript in batches, as a call costs far more."""

    BATCH = 1000

    def __init__(self, state: Any, fold: Script, finalize: Script | None) -> None:
        self.state, self.fold, self.finalize = state, fold, finalize
        self.pending: list[Any] = []

    def add(self, value: Any) -> None:
        self.pending.append(as_array(value, 4544712, "accumulateArgs of $accumulator"))
        if len(self.pending) == self.BATCH:
            self.state, self.pending = self.fold(self.state, self.pending), []

    def result(self) -> Any:
        state = self.fold(self.state, self.pending)
        return self.finalize(state) if self.finalize else state


_FOLD = """function (state, calls) {
    const accumulate = (%s
    );
    return calls.reduce((state, values) => accumulate(state, ...values), state);
}"""


def _scripted(spec: Any, variables: Variables) -> Accumulator:
    required = {"init": 4544707, "accumulate": 4544708, "accumulateArgs": 4544710, "merge": 4544709}
    optional = ["initArgs", "finalize", "lang"]
    fields = read_fields("$accumulator", spec, required, optional, not_document=4544703, unknown=4544706)
    if fields.get("lang", "js") != "js":
        raise wrong(4544705, "lang of $accumulator", "'js'", fields["lang"])
    # Groups are never split, so `merge` is checked but has nothing to do.
    sources = {
        name: read_script(fields[name], variables, f"{name} of $accumulator", (4544701, 4544702))
        for name in ("init", "accumulate", "merge", "finalize")
        if name in fields
    }
    init, fold = (
        compile_function(sources["init"]),
        compile_function(_FOLD % sources["accumulate"].strip().rstrip(";")),
    )
    finalize = compile_function(sources["finalize"]) if "finalize" in sources else None
    init_arguments = compile_expression(fields.get("initArgs", []), variables)

    def start(key: Document) -> Summary:
        return _Scripted(
            init(*as_array(init_arguments(key), 4544711, "initArgs of $accumulator")), fold, finalize
        )

    return Accumulator(start, compile_expression(fields["accumulateArgs"], variables))


ACCUMULATORS: dict[str, AccumulatorBuilder] = {
    **{name: _plain(start) for name, start in NUMERIC_SUMMARIES.items()},
    **{name: partial(_counted, name, start) for name, start in COUNTED_SUMMARIES.items()},
    **{name: partial(_ranked, name) for name in ("$top", "$topN", "$bottom", "$bottomN")},
    **{name: partial(_percentiles, name) for name in ("$median", "$percentile")},
    "$accumulator": _scripted,
    "$addToSet": _plain(AddToSet),
    "$avg": _plain(partial(Average, exact=True)),
    "$count": _count,
    "$first": _plain(First),
    "$last": _plain(Last),
    "$max": _plain(partial(ExtremeAccumulator, bytes.__ge__)),  # In a group, the last of equals wins.
    "$min": _plain(partial(ExtremeAccumulator, bytes.__le__)),
    "$mergeObjects": _plain(MergeObjects),
    "$push": _plain(Push),
    "$sum": _plain(partial(SumAccumulator, exact=True)),
}


def group_key(spec: Any) -> Any:
    """The expression for the `_id` of a group.

    A missing field is left out of a key, unless it is the only one.
    """
    if not isinstance(spec, dict) or is_operator(spec):
        return spec
    if any(isinstance(part, bool) or is_number(part) for part in spec.values()):
        raise failure(17390, f"a field of a group's _id takes a $path or $literal, not a bare number: {spec}")
    return {name: {"$ifNull": [part, None]} for name, part in spec.items()} if len(spec) == 1 else spec


class Outputs:
    """The accumulated fields of a group."""

    def __init__(self, spec: Document, variables: Variables) -> None:
        self._names = list(spec)
        self._accumulators = [_compile_field(name, field, variables) for name, field in spec.items()]

    def start(self, key: Any) -> list[tuple[Summary, Evaluate]]:
        fields = as_document(key) or {}
        return [(accumulator.start(fields), accumulator.value) for accumulator in self._accumulators]

    def finish(self, key: Any, group: list[tuple[Summary, Evaluate]]) -> Document:
        results = (summary.result() for summary, _ in group)
        return {"_id": key, **dict(zip(self._names, results, strict=True))}


def _compile_field(field: str, spec: Any, variables: Variables) -> Accumulator:
    if not is_operator(spec):
        raise wrong(40234, f"the field {field!r} of a group", "an accumulator, such as {'$first': ...}", spec)
    if "." in field or field.startswith("$"):
        raise failure(
            40235 if "." in field else 40236, f"the group's field {field!r} has a dot or starts with $"
        )
    if len(spec) > 1:
        raise failure(40238, f"the field {field!r} of a group takes one accumulator, but got {list(spec)}")
    ((name, argument),) = spec.items()
    if name not in ACCUMULATORS:
        raise failure(15952, f"there is no accumulator {name}")
    if isinstance(argument, list):
        raise failure(40237, f"the accumulator {name} takes one expression, not an array of them")
    return ACCUMULATORS[name](argument, variables)
