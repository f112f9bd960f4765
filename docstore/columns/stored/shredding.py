"""A field's values, shredded by type: the form in which a column is sent between processes and stored.

Shreds are a Polars frame with a row for each document and a series for each type that the field holds. A
row has a value in at most one series, and in none if the field is null. The values 1, "a" and None are:

    int   string
    1     null
    null  "a"
    null  null

Shreds nest. The series "array" holds lists of its items' shreds. The series "document" holds structs, with
the names of each subdocument's fields under "names", and the shreds of its field x under ".x". Any value
that has no series of its own is kept as BSON."""

import io
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, compress, count, repeat
from math import isfinite
from operator import is_
from types import NoneType
from typing import Any, NamedTuple

import polars as pl
from bson import DBRef, Int64, ObjectId

from docstore.columns.forms.building import encode_text, interleave
from docstore.columns.forms.codes import rank, row_numbers, rows_where, zeros
from docstore.columns.forms.column import Column, Containers, Dictionary, Lists, Vector, constant, vector_of
from docstore.columns.forms.objects import Unreached
from docstore.plans.plan import Path
from docstore.runtime.garbage import patient_collector
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.types import MISSING, Missing

NAMES: Path = ()
"""The path of a column that lists each document's field names, with `SEPARATOR` between them."""
SEPARATOR = "\0"

# The names of the series, and the order of the markers, are part of the store's format.
_SERIES_OF = {
    int: "int",
    Int64: "long",
    float: "double",
    bool: "bool",
    datetime: "date",
    ObjectId: "objectId",
}
_KIND_OF = {name: kind for kind, name in _SERIES_OF.items()}
_PLAIN_ITEMS = ("string", "int", "double")  # An array of only one of these goes in a series such as "int[]".
_MARKERS = (MISSING, Unreached.DEAD_END, Unreached.BLOCKED)
_MISSING, _DEAD_END, _BLOCKED = range(3)
# A value that is deeper, or a subdocument whose fields have more names, stays BSON.
_MOST_LEVELS = 8
_MOST_NAMES = 200
_MOST_SHAPES = 32  # Subdocuments with more lists of names than this are read back one by one.


class Shredded(NamedTuple):
    """Some documents' fields, by path."""

    documents: int
    fields: dict[Path, pl.DataFrame]

    def slice(self, start: int, length: int) -> "Shredded":
        fields = {path: shreds.slice(start, length) for path, shreds in self.fields.items()}
        return Shredded(min(length, self.documents - start), fields)

    def field(self, path: Path) -> pl.DataFrame:
        """Any path, if these are all the top-level fields that the documents have."""
        if path in self.fields:
            return self.fields[path]
        top = self.fields.get(path[:1])
        return _absent(path, self.documents) if top is None else descend(top, path[1:])


@patient_collector()
def shred_chunks(paths: Sequence[Path], chunks: Sequence[bytes]) -> Shredded:
    """The given fields of BSON documents. A small chunk stays in the processor's cache once decoded."""
    columns: list[list[Any]] = [[] for _ in paths]
    total = 0
    for chunk in chunks:
        documents = codec.decode_all(chunk)
        total += len(documents)
        for path, column in zip(paths, columns, strict=True):
            column += _values_at(documents, path)
    return Shredded(total, dict(zip(paths, map(shred, columns), strict=True)))


def shred_documents(documents: list[Document], paths: Collection[Path] | None = None) -> Shredded:
    """The given fields of documents as `codec` decodes them, or else the names and the top-level fields."""
    if paths is not None:
        return Shredded(len(documents), {path: shred(_values_at(documents, path)) for path in paths})
    listed, names = _listed_names(documents)
    fields = _shred_fields(documents, names[:_MOST_NAMES], listed, _MOST_LEVELS)
    by_path: dict[Path, pl.DataFrame] = {(name,): shreds for name, shreds in fields.items()}
    return Shredded(len(documents), {NAMES: listed.fill_null("").to_frame("string"), **by_path})


@patient_collector()
def shred_bodies(bodies: Sequence[bytes]) -> Shredded:
    return shred_documents(codec.decode_all(b"".join(bodies)))


def with_ids(shredded: Shredded, ids: list[bytes]) -> Shredded:
    """The same documents, each with an ObjectId put before its other fields."""
    listed = shredded.fields[NAMES].select(string="_id" + SEPARATOR + pl.col("string"))
    column = pl.Series("objectId", ids, dtype=pl.Binary).to_frame()
    return Shredded(shredded.documents, {**shredded.fields, NAMES: listed, ("_id",): column})


def _values_at(parents: list[Any], path: Path) -> list[Any]:
    """Each document's value at the path, or the marker that says why it has none."""
    if path == NAMES:
        return list(map(SEPARATOR.join, parents))
    for name in path:
        try:
            parents = list(map(dict.get, parents, repeat(name), repeat(MISSING)))
        except TypeError:  # Not all are documents.
            parents = [_child(parent, name) for parent in parents]
    return parents


def _child(parent: Any, name: str) -> Any:
    if type(parent) is dict:
        return parent.get(name, MISSING)
    is_blocked = parent is Unreached.BLOCKED or type(parent) in (list, DBRef)
    return Unreached.BLOCKED if is_blocked else Unreached.DEAD_END


def shred(values: list[Any], levels: int | None = _MOST_LEVELS) -> pl.DataFrame:
    """The shreds of values as `codec` decodes them. With no `levels`, no array or subdocument stays BSON."""
    kinds = set(map(type, values))
    if kinds <= {str, NoneType}:
        return pl.Series("string", values, dtype=pl.String).to_frame()
    if len(kinds) == 1 and (float not in kinds or all(map(isfinite, values))):
        return _typed_series(values, levels).to_frame()
    labels = list(map(type, values))
    if float in kinds:  # NaN and the infinities are kept apart, as BSON.
        labels = [object if type(value) is float and not isfinite(value) else type(value) for value in values]
    series: dict[str, pl.Series] = {}
    for label in dict.fromkeys(labels):
        if label is not NoneType:
            is_own = list(map(is_, labels, repeat(label)))
            flags = pl.Series(is_own, dtype=pl.Boolean)
            own = spread(_typed_series(list(compress(values, is_own)), levels), flags)
            series[own.name] = own.zip_with(flags, series[own.name]) if own.name in series else own
    return pl.DataFrame(series)


def spread(values: pl.Series, flags: pl.Series) -> pl.Series:
    """The values in turn at each flag that is true, and nulls at the others."""
    return values if len(values) == len(flags) else values.gather((flags.cum_sum() - 1).set(~flags, None))


def _typed_series(values: list[Any], levels: int | None) -> pl.Series:
    """The values are of one type."""
    kind, inner = type(values[0]), levels and levels - 1
    if kind is str:
        return pl.Series("string", values, dtype=pl.String)
    if kind is Missing:
        return pl.Series("marker", [_MISSING], dtype=pl.UInt8).new_from_index(0, len(values))
    if kind is Unreached:
        return pl.Series("marker", list(map(_MARKERS.index, values)), dtype=pl.UInt8)
    if kind in _SERIES_OF and (vector := vector_of(values, frozenset({kind}))):
        return vector.data.alias(_SERIES_OF[kind])
    if kind is list and levels != 0:
        items = shred(list(chain.from_iterable(values)), inner)
        lengths = pl.Series(list(map(len, values)), dtype=pl.Int64)
        if items.width == 1 and (only := items.to_series()).name in _PLAIN_ITEMS and not only.has_nulls():
            return cut_into_lists(only, lengths).alias(f"{only.name}[]")
        return cut_into_lists(items.to_struct(), lengths).alias("array")
    if kind is dict and levels != 0:
        listed, names = _listed_names(values)
        if len(names) <= _MOST_NAMES or levels is None:
            return as_documents(listed, _shred_fields(values, names, listed, inner))
    return pl.Series("bson", [codec.encode({"": value}) for value in values], dtype=pl.Binary)


def _listed_names(documents: list[Document]) -> tuple[pl.Series, list[str]]:
    """Each document's joined names, and all the names. An empty document has null, since "" is a name."""
    # Checking that all have the first one's names is three times as quick as numbering their lists of names.
    first = list(documents[0]) if len(set(map(len, documents))) == 1 else []
    if first and list(chain.from_iterable(documents)) == first * len(documents):
        return pl.Series([SEPARATOR.join(first)]).new_from_index(0, len(documents)), first
    code_of: defaultdict[tuple[str, ...], int] = defaultdict(count().__next__)
    codes = pl.Series(list(map(code_of.__getitem__, map(tuple, documents))), dtype=pl.UInt32)
    distinct = pl.Series([SEPARATOR.join(names) if names else None for names in code_of], dtype=pl.String)
    return distinct.gather(codes), list(dict.fromkeys(chain.from_iterable(code_of)))


def _shred_fields(
    documents: list[Document], names: list[str], listed: pl.Series, levels: int | None
) -> dict[str, pl.DataFrame]:
    if not listed.eq_missing(SEPARATOR.join(names)).all():
        return {name: shred(_values_at(documents, (name,)), levels) for name in names}
    # All have these names in this order, and one pass over them is much quicker than one for each name.
    values = list(chain.from_iterable(map(dict.values, documents)))
    return {name: shred(values[place :: len(names)], levels) for place, name in enumerate(names)}


def cut_into_lists(items: pl.Series, lengths: pl.Series) -> pl.Series:
    """Lists of the given lengths. Polars is very slow to take a list of lists from Python."""
    ends = pl.col("length").cum_sum()
    lists = pl.lit(items.implode()).list.gather(pl.int_ranges(ends - pl.col("length"), ends))
    return lengths.cast(pl.Int64).to_frame("length").select(lists).to_series()


def as_documents(listed: pl.Series, fields: Mapping[str, pl.DataFrame]) -> pl.Series:
    """The series "document", from each row's joined names and the shreds of each field."""
    children = {f".{name}": shreds.to_struct() for name, shreds in fields.items()}
    return pl.DataFrame({"names": listed, **children}).to_struct("document")


def field_names(listed: pl.Series) -> list[str]:
    """The names among rows of joined names, in order of first appearance."""
    distinct = listed.drop_nulls().unique(maintain_order=True).to_list()
    return list(dict.fromkeys(name for joined in distinct for name in joined.split(SEPARATOR)))


def field_of(documents: pl.Series, name: str) -> pl.DataFrame:
    """The shreds of a field, from the series "document". It is missing where a row has no document."""
    if f".{name}" not in documents.struct.fields:
        return _absent((name,), len(documents))
    return _field_shreds(documents.struct.field(f".{name}"))


def fields_of(documents: pl.Series, names: Iterable[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each name with its `field_of`. Taken one by one, n fields would take time in n squared."""
    fields = {field.name: field for field in documents.struct.unnest()}
    for name in names:
        field = fields.get(f".{name}")
        yield name, _absent((name,), len(documents)) if field is None else _field_shreds(field)


def _field_shreds(field: pl.Series) -> pl.DataFrame:
    shreds = field.struct.unnest()
    return _marked(shreds, field.is_null(), _MISSING) if field.has_nulls() else shreds


def descend(shreds: pl.DataFrame, path: Path) -> pl.DataFrame:
    """From the shreds of a field, those of a path within it."""
    for name in path:
        parents = without_empty_series(shreds)
        shreds = (
            field_of(parents["document"], name) if "document" in parents else _absent((name,), len(parents))
        )
        if parents.columns == ["document"] and not parents["document"].has_nulls():
            continue
        is_other = parents["document"].is_null() if "document" in parents else shreds["marker"].is_not_null()
        shreds = _marked(shreds, is_other, _DEAD_END)
        for series in parents:
            if series.name == "marker":
                shreds = _marked(shreds, series.eq_missing(_BLOCKED), _BLOCKED)
            elif series.dtype == pl.List:
                shreds = _marked(shreds, series.is_not_null(), _BLOCKED)
        if "bson" in parents:
            places = rows_where(parents["bson"].is_not_null())
            found = shred(_values_at(codec.decode_all(b"".join(parents["bson"].drop_nulls())), ("", name)))
            rows = row_numbers(len(shreds)).scatter(places, row_numbers(len(places)) + len(shreds))
            shreds = join_shreds([shreds, found])[rows]
    return shreds


def _marked(shreds: pl.DataFrame, flags: pl.Series, marker: int) -> pl.DataFrame:
    others = pl.col("marker") if "marker" in shreds else None
    return shreds.with_columns(marker=pl.when(flags).then(pl.lit(marker, pl.UInt8)).otherwise(others))


def without_empty_series(shreds: pl.DataFrame) -> pl.DataFrame:
    """One stays in any case, to give the number of rows."""
    return shreds[[it.name for it in shreds if it.null_count() < len(it)] or shreds.columns[:1]]


def join_shreds(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts, how="diagonal_relaxed")


def absent_field(listed: pl.DataFrame, path: Path) -> pl.DataFrame | None:
    """The shreds of a path, if the shreds of `NAMES` show that no document has its first field."""
    return None if path[0] in field_names(listed["string"]) else _absent(path, listed.height)


def leads_through_array(shreds: pl.DataFrame) -> bool:
    return "marker" in shreds and _BLOCKED in shreds["marker"]


def _absent(path: Path, documents: int) -> pl.DataFrame:
    marker = _MISSING if len(path) == 1 else _DEAD_END
    return pl.select(marker=pl.repeat(marker, documents, dtype=pl.UInt8))


def to_parquet(shreds: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    without_empty_series(shreds).rechunk().write_parquet(file, compression="zstd", statistics=False)
    return file.getvalue()


def from_parquet(blob: bytes) -> pl.DataFrame:
    return pl.read_parquet(blob)


def unshred(shreds: pl.DataFrame) -> Column:
    if not shreds.height:
        return Dictionary(zeros(0), [])
    shreds = without_empty_series(shreds)
    if shreds.columns == ["string"]:
        return encode_text(shreds.to_series())
    if shreds.width == 1 and not shreds.to_series().has_nulls():
        return _column(shreds.to_series())
    parts = [(rows_where(it.is_not_null()), _column(it.drop_nulls())) for it in shreds if it.count()]
    nulls = rows_where(shreds.select(pl.all_horizontal(pl.all().is_null())).to_series())
    merged = interleave([*parts, (nulls, constant(None, len(nulls)))] if len(nulls) else parts)
    return merged.dictionary() if isinstance(merged, Dictionary) else merged


def _column(series: pl.Series) -> Column:
    name = series.name
    if name == "string":
        return encode_text(series)
    if name in _KIND_OF:
        return Vector(_KIND_OF[name], series.rechunk())
    if name.endswith("[]"):
        items = series.explode().drop_nulls().alias(name[:-2])
        return Lists.of(series.list.len(), _column(items))
    if name == "array":
        return Lists.of(series.list.len(), unshred(series.explode(empty_as_null=False).struct.unnest()))
    if name == "document":
        return _documents(series)
    codes, distinct = rank(series)
    if name == "marker":
        return Dictionary(codes, [_MARKERS[marker] for marker in distinct])
    return Dictionary(codes, [document[""] for document in codec.decode_all(b"".join(distinct.to_list()))])


def _documents(documents: pl.Series) -> Column:
    """Subdocuments that have the same names in the same order are one part, whose dicts are not yet made."""
    shapes = encode_text(documents.struct.field("names"))
    names = [() if joined is None else tuple(joined.split(SEPARATOR)) for joined in shapes.values]
    if len(names) > _MOST_SHAPES:
        return Dictionary(row_numbers(len(documents)), _made_one_by_one(documents, names, shapes.codes))
    fields = {name: field_of(documents, name) for name in set(chain.from_iterable(names))}
    parts: list[tuple[pl.Series, Column]] = []
    for code, own in enumerate(names):
        flags = shapes.codes == code
        rows, columns = rows_where(flags), tuple(unshred(fields[name].filter(flags)) for name in own)
        parts.append((rows, Containers("{}", own, columns) if own else constant({}, len(rows))))
    return interleave(parts)


def _made_one_by_one(documents: pl.Series, shapes: list[tuple[str, ...]], codes: pl.Series) -> list[Document]:
    """Row `i` has the names `shapes[codes[i]]`. No value is made for a field that a row lacks."""
    codes_with: defaultdict[str, list[int]] = defaultdict(list)
    for code, names in enumerate(shapes):
        for name in names:
            codes_with[name].append(code)
    values = {
        name: iter(unshred(field_of(documents, name).filter(codes.is_in(own))).to_list())
        for name, own in codes_with.items()
    }
    return [{name: next(values[name]) for name in shapes[code]} for code in codes.to_list()]
