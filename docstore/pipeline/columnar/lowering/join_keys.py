"""Finding the keys on which a `$lookup` with `let` and a pipeline joins."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from docstore.expressions.references import References
from docstore.pipeline.stage import Spec


class JoinKeys(NamedTuple):
    """Each foreign expression must equal the local one beside it. `stages` are the rest of the pipeline."""

    foreign: list[str]
    local: list[str]
    stages: list[Spec]


def split_join_keys(stages: list[Spec], variables: Collection[str]) -> JoinKeys:
    """Take the equalities of a field with a variable out of the pipeline's first `$match`.

    `{"open": True, "$expr": {"$eq": ["$user", "$$id"]}}` joins `$user` to `$$id`, and still tests `open`.
    """
    if not stages or stages[0][0] != "$match" or "$expr" not in stages[0][1]:
        return JoinKeys([], [], stages)
    filter, foreign, local, others = dict(stages[0][1]), [], [], []
    for test in _conjuncts(filter.pop("$expr")):
        if pair := _equality(test, variables):
            foreign.append(pair[0])
            local.append(pair[1])
        else:
            others.append(test)
    if others:
        filter["$expr"] = {"$and": others}
    return JoinKeys(foreign, local, [("$match", filter), *stages[1:]] if filter else stages[1:])


def _conjuncts(test: Any) -> Iterator[Any]:
    match test:
        case {"$and": list(parts)}:
            for part in parts:
                yield from _conjuncts(part)
        case _:
            yield test


def _equality(test: Any, variables: Collection[str]) -> tuple[str, str] | None:
    """The field and the variable of `{"$eq": ["$path", "$$variable"]}`, in either order."""
    match test:
        case {"$eq": [str(left), str(right)]}:
            for path, variable in ((left, right), (right, left)):
                if References(path).fields and not References(variable).variables.isdisjoint(variables):
                    return path, variable
    return None
