"""The `explain` command: which index a command would use, and how many documents it would read.

Of a pipeline, it also gives the `engine` and the `reason`.
"""

import time
from collections.abc import Callable

from docstore.commands import reads
from docstore.commands.arguments import collation, document, documents, namespace_of, one_of, parse
from docstore.commands.pipelines import compiled, read_options, source_of
from docstore.crud.access_path import IndexScan, choose_access_path
from docstore.crud.query import Query, prepared
from docstore.crud.settings import refuse_view, settings_of
from docstore.errors import Code, failure
from docstore.runtime import deadline
from docstore.storage import Store, Table
from docstore.values import codec
from docstore.values.codec import Document


def _chosen_by(options: Document, filter: str, limit: int = 0) -> Query:
    spec = document(filter, options.get(filter) or {})
    rules = collation("collation", options.get("collation") or {})
    get = options.get
    return Query(spec, sort=get("sort"), limit=limit, hint=get("hint"), collation=rules, let=get("let"))


def _statement(command: Document, field: str) -> Query:
    statements = documents(field, command.get(field))
    if len(statements) != 1:
        raise failure(Code.InvalidLength, f"explain takes exactly one entry in {field}")
    (statement,) = statements
    is_single = statement.get("limit") if field == "deletes" else not statement.get("multi")
    return _chosen_by(command | statement, "q", int(bool(is_single)))


def _leading_match(command: Document) -> Query:
    stages = documents("pipeline", command.get("pipeline"))
    return _chosen_by(command | (stages[0] if stages else {}), "$match")


_QUERIES: dict[str, Callable[[Document], Query]] = {
    "find": reads.find_query,
    "count": reads.count_query,
    "distinct": reads.distinct_query,
    "update": lambda command: _statement(command, "updates"),
    "delete": lambda command: _statement(command, "deletes"),
    "findAndModify": lambda command: _chosen_by(command, "query", 1),
    "mapReduce": lambda command: _chosen_by(command, "query"),
    "aggregate": _leading_match,
}


def explain(store: Store, db: str, command: Document) -> Document:
    options = parse(command, {"verbosity": one_of("queryPlanner", "executionStats", "allPlansExecution")})
    explained = document("explain", command["explain"])
    name = next(iter(explained), "")
    if name not in _QUERIES:
        raise failure(Code.CommandNotFound, f"explain takes one of {', '.join(_QUERIES)}, not {name!r}")
    namespace = source_of(db, explained) if name == "aggregate" else namespace_of(db, explained)
    engine: Document = {}
    if name == "aggregate":
        own = read_options(explained)
        engine = compiled(store, db, explained, own).explain(own.get("hint"))
    query = _QUERIES[name](explained)
    with store.read() as transaction:
        table = transaction.table(namespace)
        if engine and settings_of(table).kind == "view":  # The filter is not one of a collection.
            return {"explainVersion": "1", **engine, "command": explained}
        refuse_view(table)
        query = prepared(query, transaction, table)
        planner = {
            "namespace": str(namespace),
            "parsedQuery": query.filter,
            "winningPlan": _stages(table, query),
        }
        if not query.parsed.collation.is_simple:
            planner["collation"] = query.parsed.collation.spec
        reply = {"explainVersion": "1", "queryPlanner": {**planner, "rejectedPlans": []}}
        if options.get("verbosity") != "queryPlanner":
            reply["executionStats"] = _execute(table, query)
    return {**reply, **engine, "command": explained}


def _stages(table: Table | None, query: Query) -> Document:
    if table is None:
        return {"stage": "EOF"}
    scans = [_index_scan(scan) for scan in choose_access_path(table, query.parsed, query.hint).scans]
    stage: Document = {"stage": "COLLSCAN", "filter": query.filter}
    if scans:
        source = scans[0] if len(scans) == 1 else {"stage": "OR", "inputStages": scans}
        stage = {"stage": "FETCH", "filter": query.filter, "inputStage": source}
    return {"stage": "SORT", "sortPattern": query.sort, "inputStage": stage} if query.sort else stage


def _index_scan(scan: IndexScan) -> Document:
    index = scan.index
    return {
        "stage": "IXSCAN",
        "keyPattern": index.spec["key"],
        "indexName": index.name,
        "isMultiKey": bool(index.multikey),
        "isUnique": index.is_unique,
        "isSparse": bool(index.spec.get("sparse")),
        "isPartial": "partialFilterExpression" in index.spec,
    }


def _execute(table: Table | None, query: Query) -> Document:
    """Look for the matches, and change nothing."""
    start = time.perf_counter()
    rows = choose_access_path(table, query.parsed, query.hint).rows() if table else None
    examined = found = 0
    for _, body in table.rows(rows) if table else ():
        deadline.check()
        examined += 1
        found += bool(query.parsed.matches(codec.decode(body)))
        if found == query.end and not query.sort:
            break
    return {
        "executionSuccess": True,
        "nReturned": len(range(found)[query.skip : query.end]),
        "executionTimeMillis": round((time.perf_counter() - start) * 1000),
        "totalKeysExamined": 0 if rows is None else examined,
        "totalDocsExamined": examined,
    }
