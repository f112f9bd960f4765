"""A pipeline that opens with a search. It runs as one stage with the rest, which may read its `$meta`."""

from dataclasses import replace
from functools import reduce
from itertools import takewhile
from typing import Any

from docstore.expressions.operators.metadata import with_metadata
from docstore.pipeline.search.findings import Findings, compile_keeping_findings, findings_of
from docstore.pipeline.search.openers import geo_near, text_match
from docstore.pipeline.stage import Context, Documents, Stage

Specs = list[tuple[str, Any]]

SEARCH = "search"  # The name of the joined stage, which no pipeline can spell.

_OPENERS = {
    "$match": (text_match, ["textScore"]),
    "$geoNear": (geo_near, ["geoNearDistance", "geoNearPoint"]),
}


def with_search_joined(specs: Specs, context: Context) -> Specs:
    """Join all the stages into one `SEARCH` stage, if they open with a search."""
    name, spec = specs[0] if specs else ("", None)
    opening: tuple[str, Any] | None
    if context.parents[-1:] == ("$facet",):  # It cannot search, but may continue a search.
        if not findings_of(context):
            return specs
        opening, rest = None, specs
    elif name == "$geoNear":
        opening, rest = specs[0], specs[1:]
    elif name == "$match" and _has_text(spec):  # A compound index may need the conditions that follow.
        filters = [filter for _, filter in takewhile(lambda it: it[0] == "$match", specs)]
        opening, rest = (name, {"$and": filters}), specs[len(filters) :]
    else:
        return specs
    return [(SEARCH, (opening, rest))]


def _has_text(filter: Any) -> bool:
    if type(filter) is not dict:
        return False
    branches = (filter[name] for name in ("$and", "$or", "$nor") if type(filter.get(name)) is list)
    return "$text" in filter or any(_has_text(branch) for some in branches for branch in some)


def compile_search(joined: tuple[tuple[str, Any] | None, Specs], context: Context) -> Stage:
    """Compile a `SEARCH`. It has no opening search in a `$facet`, which continues that of its pipeline."""
    opening, following = joined
    stages, own = [], None
    if opening:
        name, spec = opening
        build, names = _OPENERS[name]
        findings, outer = Findings(names), findings_of(context)
        if outer and context.parents[-1:] == ("$unionWith",):  # These documents join the outer pipeline's.
            findings.known = outer.known
        else:
            own = findings
        stages.append(build(spec, context, findings))
        context = replace(context, variables=with_metadata(context.variables, findings))
    stages += [compile_keeping_findings(name, spec, context) for name, spec in following]

    def run(documents: Documents) -> Documents:
        if own:
            own.known.clear()  # A `$lookup` runs its pipeline once for each document.
        return reduce(lambda given, stage: stage(given), stages, documents)

    return run
