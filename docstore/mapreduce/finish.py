"""The last calls for each key: reduce on all its values, then finalize."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from docstore.mapreduce.groups import DecodedRows, Entry, Row, Tally
from docstore.mapreduce.languages.program import Program
from docstore.mapreduce.languages.python.copying import copy_value
from docstore.mapreduce.laws import Laws
from docstore.mapreduce.rows.retrying import retrying
from docstore.mapreduce.spec import Spec
from docstore.mapreduce.storable import as_stored, encode_key

if TYPE_CHECKING:
    from docstore.columns.run import KeyedValues


class Finisher:
    """Turns each key's values into its output row, by calling reduce and then finalize.

    If `spec.reduces_onto_stored`, finalize needs the target's value too, and waits for `reduce_onto`."""

    def __init__(self, spec: Spec, program: Program) -> None:
        self._spec, self._program = spec, program
        self._laws = Laws(spec, program)
        self._finalizes = spec.finalize is not None and not spec.reduces_onto_stored

    def finish(self, pages: Iterable[list[Entry]], tally: Tally) -> Iterator[list[Row]]:
        """A row for each group. Reduce may change the groups' values."""
        for entries in pages:
            self._laws.enforce([group for _, group in entries] if self._laws.apply else ())
            yield retrying(partial(self._finish_page, entries), self._spec.retries, tally)

    def _finish_page(self, entries: list[Entry], tally: Tally) -> list[Row]:
        program, groups = self._program, [group for _, group in entries]
        if self._spec.retries:
            groups = [(key, copy_value(values)) for key, values in groups]
        values = program.reduce(groups, tally)
        if self._finalizes:
            values = program.finalize([key for key, _ in groups], values, tally)
        else:
            values = program.reducer.to_python(values)
        return [(order, key, value) for (order, (key, _)), value in zip(entries, values, strict=True)]

    def finish_decoded(self, keyed: "KeyedValues", tally: Tally) -> Iterator[DecodedRows]:
        """As `finish`, for the keys and values that columns have grouped."""
        is_reduced = keyed.is_reduced
        stay_columns = keyed.as_column and self._program.reducer.reduces_columns and not self._laws.apply
        for keys, values in keyed.column_pages() if stay_columns else keyed.pages():
            if self._spec.timezone:
                keys = as_stored(keys, self._spec.codec_options)
            finish = partial(self._finish_decoded_page, keys, values, is_reduced)
            yield DecodedRows(keys, retrying(finish, self._spec.retries, tally))

    def _finish_decoded_page(self, keys: list[Any], values: Any, is_reduced: bool, tally: Tally) -> list[Any]:
        reducer, finalizer = self._program.reducer, self._program.finalizer if self._finalizes else None
        tally.reduce += len(keys)
        if self._spec.retries and isinstance(values, list):
            values = copy_value(values)
        language = None  # The one in whose form the values are.
        if not is_reduced:
            lists = list(map(reducer.from_python, values)) if isinstance(values, list) else values
            if self._laws.apply:
                self._laws.enforce([(encode_key(key)[1], it) for key, it in zip(keys, lists, strict=True)])
            language, values = reducer, reducer.call("reduce", copy_value(keys), lists, tally)
        if finalizer:
            if language is not finalizer:
                values = finalizer.from_python(language.to_python(values) if language else values)
            language, values = finalizer, finalizer.call("finalize", copy_value(keys), values, tally)
        return language.to_python(values) if language else values

    def reduce_onto(self, stored: Mapping[bytes, Any], rows: list[Row], tally: Tally) -> list[Row]:
        """Reduce each of the job's `rows` with the target's value for its key, and finalize the result.

        `stored` has the target's values by sort key, and `rows` are not changed. An all-JavaScript job's rows
        have been finalized once already, and finalize runs again, as in MongoDB 8.0."""
        program, convert = self._program, self._program.reducer.from_python
        due = [row for row in rows if self._spec.reduces_onto_stored or row[0] in stored]
        keys = {order: key for order, key, _ in due}
        values = dict(zip(keys, convert([copy_value(value) for _, _, value in due]), strict=True))
        olds = convert([*stored.values()])
        groups = [(keys[order], [old, values[order]]) for order, old in zip(stored, olds, strict=True)]
        self._laws.enforce(groups)
        values.update(zip(stored, program.reduce(groups, tally), strict=True))
        final = dict(zip(keys, program.finalize([*keys.values()], [*values.values()], tally), strict=True))
        return [(order, key, final.get(order, value)) for order, key, value in rows]
