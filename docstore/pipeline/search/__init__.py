"""A pipeline that opens with a search. It runs as one stage with those that may read its `$meta`."""

from dataclasses import replace
from functools import partial, reduce
from itertools import takewhile
from typing import Any, cast

from docstore.expressions.operators.metadata import metadata_of, with_metadata
from docstore.expressions.reshaping import RESHAPING_STAGES
from docstore.pipeline.search.findings import Findings
from docstore.pipeline.search.openers import geo_near, text_match
from docstore.pipeline.stage import STAGES, Context, Documents, Stage

Specs = list[tuple[str, Any]]

SEARCH = "search"  # The name of the joined stage, which no pipeline can spell.

_OPENERS = {
    "$match": (text_match, ["textScore"]),
    "$geoNear": (geo_near, ["geoNearDistance", "geoNearPoint"]),
}
# These make new documents, which inherit metadata. Others pass documents on, or summarise them and lose it.
_ONE_AT_A_TIME = {*RESHAPING_STAGES, "$unwind", "$redact", "$lookup", "$graphLookup"}
_UNTRACEABLE = {"$setWindowFields", "$fill"}  # What these make cannot be traced, so no `$meta` may follow.


def with_search_joined(specs: Specs, context: Context) -> Specs:
    """The stages, with a `SEARCH` in place of a first search and those that follow it with its metadata."""
    name, spec = specs[0] if specs else ("", None)
    opening: tuple[str, Any] | None
    if context.parents[-1:] == ("$facet",):  # It cannot search, but may continue a search.
        if not isinstance(metadata_of(context.variables), Findings):
            return specs
        opening, rest = None, specs
    elif name == "$geoNear":
        opening, rest = specs[0], specs[1:]
    elif name == "$match" and _has_text(spec):  # A compound index may need the conditions that follow.
        filters = [filter for _, filter in takewhile(lambda it: it[0] == "$match", specs)]
        opening, rest = (name, {"$and": filters}), specs[len(filters) :]
    else:
        return specs
    end = next((count for count, (name, _) in enumerate(rest, 1) if name in _UNTRACEABLE), len(rest))
    return [(SEARCH, (opening, rest[:end])), *rest[end:]]


def _has_text(filter: Any) -> bool:
    if type(filter) is not dict:
        return False
    branches = (filter[name] for name in ("$and", "$or", "$nor") if type(filter.get(name)) is list)
    return "$text" in filter or any(_has_text(branch) for some in branches for branch in some)


def compile_search(joined: tuple[tuple[str, Any] | None, Specs], context: Context) -> Stage:
    opening, following = joined
    search: Stage = iter
    if opening:
        name, spec = opening
        build, names = _OPENERS[name]
        findings = Findings(names)
        search = build(spec, context, findings)
        context = replace(context, variables=with_metadata(context.variables, findings))
    else:
        findings = cast(Findings, metadata_of(context.variables))
    stages = [search]
    for name, spec in following:
        stage = STAGES[name](spec, context)
        stages.append(partial(findings.through, stage) if name in _ONE_AT_A_TIME else stage)

    def run(documents: Documents) -> Documents:
        if opening:
            findings.known.clear()
        return reduce(lambda given, stage: stage(given), stages, documents)

    return run
