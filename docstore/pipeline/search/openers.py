"""The stages that can open a pipeline with a search: `$geoNear`, and a `$match` with `$text`."""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

from docstore.crud.query import Query, prepared
from docstore.crud.settings import Settings, settings_of
from docstore.errors import Code, failure
from docstore.expressions import compile_expression, is_true
from docstore.expressions.arguments import as_string, read_fields, wrong
from docstore.expressions.fields import split_path, with_nested
from docstore.expressions.references import References
from docstore.pipeline.search.findings import Findings
from docstore.pipeline.stage import Context, Documents, Stage, stage, watched
from docstore.query import Filter, Scope, without_where
from docstore.storage import Table
from docstore.values.codec import Document
from docstore.values.numbers import is_number, to_float

_REMOVED = {"start": 50856, "num": 50857, "limit": 50858}


def _on_collection(context: Context, code: int, spec_for: Callable[[Table | None], Document]) -> Filter:
    """Parse the filter that `spec_for` makes, with the collection's current indexes.

    A view that has stages of its own cannot be searched, and raises the error `code`.
    """
    with context.store.read() as transaction:
        table = transaction.table(context.namespace)
        while (settings := settings_of(table)).kind == "view":
            if settings.options["pipeline"]:
                raise failure(code, f"a search must be the first stage, but {context.namespace} has its own")
            table = transaction.table(context.namespace._replace(name=settings.options["viewOn"]))
        query = Query(spec_for(table), variables=context.variables, collation=context.collation)
        return prepared(query, transaction, table).parsed


def text_match(spec: Any, context: Context, findings: Findings) -> Stage:
    without_where(spec, "$match", context.variables)

    def run(documents: Documents) -> Iterator[Document]:
        filter = _on_collection(context, 17313, lambda table: spec)
        for document in documents:
            if filter.text and filter.matches(document):
                yield findings.note(document, {"textScore": filter.text.score(document)})

    return run


def geo_near(spec: Any, context: Context, findings: Findings) -> Stage:
    optional = ["key", "query", "spherical", "includeLocs", "uniqueDocs"]
    optional += ["minDistance", "maxDistance", "distanceMultiplier"]
    for name in _REMOVED.keys() & (spec if type(spec) is dict else ()):
        raise failure(_REMOVED[name], f"$geoNear no longer takes {name}: follow it with $skip or $limit")
    required = {"near": 5860400, "distanceField": 25278}
    fields = read_fields("$geoNear", spec, required, optional, not_document=10065, unknown=Code.BadValue)
    distance_path = split_path(as_string(fields["distanceField"], 16606, "distanceField of $geoNear"))
    location_path = fields.get("includeLocs") and split_path(
        as_string(fields["includeLocs"], 16607, "includeLocs")
    )
    if "key" in fields and not as_string(fields["key"], Code.TypeMismatch, "the key of $geoNear"):
        raise failure(Code.BadValue, "the key of $geoNear cannot be empty")
    if type(query := fields.get("query", {})) is not dict:
        raise wrong(Code.TypeMismatch, "the query of $geoNear", "a document", query)
    refused = dict.fromkeys(["$where", "$near", "$text"], Code.BadValue)
    Filter(query, Scope(context.variables, "the query of $geoNear", refused))
    if References(fields["near"]).fields:
        raise failure(5860402, "near of $geoNear cannot depend on the document")
    multiplier = _distance("distanceMultiplier", fields.get("distanceMultiplier", 1))
    point_of = compile_expression(fields["near"], context.variables)
    limits = {
        it: compile_expression(fields[it], context.variables)
        for it in ("minDistance", "maxDistance")
        if it in fields
    }

    def filter_for(table: Table | None) -> Document:
        if table is None:
            raise failure(
                Code.NamespaceNotFound, f"$geoNear needs a geo index, but {context.namespace} does not exist"
            )
        if type(point := point_of({})) not in (list, dict):
            raise wrong(5860401, "near of $geoNear", "a point", point)
        operators = {"$nearSphere" if is_true(fields.get("spherical")) else "$near": point}
        operators |= {f"${name}": _distance(name, limit({})) for name, limit in limits.items()}
        return {"$and": [{fields.get("key") or _only_geo_field(settings_of(table)): operators}, query]}

    def run(documents: Documents) -> Iterator[Document]:
        filter = _on_collection(context, 40603, filter_for)
        assert filter.near
        found = [
            (*nearest, it) for it in documents if filter.matches(it) and (nearest := filter.near.nearest(it))
        ]
        for distance, location, document in sorted(found, key=itemgetter(0)):
            document = with_nested(document, distance_path, distance * multiplier)
            if location_path:
                document = with_nested(document, location_path, location)
            yield findings.note(document, {"geoNearDistance": distance, "geoNearPoint": location})

    return lambda documents: watched(run(documents))


def _distance(name: str, value: Any) -> float:
    if not is_number(value) or not to_float(value) >= 0:
        code = Code.BadValue if is_number(value) else Code.TypeMismatch
        raise wrong(code, f"{name} of $geoNear", "a number that is not negative", value)
    return to_float(value)


def _only_geo_field(settings: Settings) -> str:
    """The field of the collection's one 2d index, or else of its one 2dsphere index."""
    keys = [index.spec["key"] for index in settings.defined]
    for kind in ("2d", "2dsphere"):
        paths = [next(path for path in key if key[path] == kind) for key in keys if kind in key.values()]
        if len(paths) > 1:
            raise failure(Code.IndexNotFound, f"there is more than one {kind} index, so $geoNear needs a key")
        if paths:
            return str(paths[0])
    raise failure(Code.IndexNotFound, "$geoNear requires a 2d or 2dsphere index")


@stage("$geoNear")
def _misplaced(spec: Any, context: Context) -> Stage:
    raise failure(40600 if context.parents[-1:] == ("$facet",) else 40603, "$geoNear must be the first stage")
