"""The stages that turn one document into one document. They change a plan's `document`, and read little."""

from collections.abc import Mapping
from typing import Any

from docstore.expressions import is_true
from docstore.expressions.compiler import is_operator
from docstore.expressions.projection import compile_projection
from docstore.pipeline.columnar.documents import (
    Merge,
    edited,
    is_document,
    only,
    reach,
    reads_whole,
    value_at,
)
from docstore.pipeline.columnar.lowering.builder import Builder
from docstore.pipeline.columnar.lowering.expressions import apply
from docstore.plans.aggregation import ABSENT_VALUE, NULL, as_root
from docstore.plans.plan import Constant, Declined, Expression, call
from docstore.values.codec import Document
from docstore.values.numbers import is_number
from docstore.values.types import MISSING, as_document

_Tree = dict[str, "bool | Expression | _Tree"]
"""A projection by the names on its paths. A leaf is a flag, or the value of a computed field."""


def project(plan: Builder, spec: Document) -> None:
    tree = _tree(_leaves(plan, spec, has_flags=True))
    flags = [leaf for name, leaf in tree.items() if name != "_id" or not isinstance(leaf, bool)]
    includes = any(map(_includes, flags or tree.values()))
    if includes:
        tree.setdefault("_id", True)
    if tree.get("_id") is (not includes):
        del tree["_id"]
    plan.document = (_included if includes else _excluded)(plan, plan.document, tree)


def unset(plan: Builder, spec: str | list[str]) -> None:
    project(plan, dict.fromkeys([spec] if isinstance(spec, str) else spec, False))


def add_fields(plan: Builder, spec: Document) -> None:
    set_fields(plan, _leaves(plan, spec, has_flags=False))


def set_fields(plan: Builder, values: Mapping[str, bool | Expression], creates: bool = True) -> None:
    """Set fields by dotted path. If it `creates`, a parent that is not a document is replaced by one."""
    plan.document = _computed(plan, plan.document, _tree(values), creates)


def replace_with(plan: Builder, spec: Any) -> None:
    match spec:
        case {"$mergeObjects": [_, _, *_] as specs}:
            parts = list(map(plan.scope.lower, specs))
            if any(map(reads_whole, parts)):  # Later stages can then read a field without the whole document.
                parts = [it if is_document(it) else apply("$mergeObjects", it, NULL) for it in parts]
                plan.document = plan.bound(call(Merge(), *parts))
                return
    root = plan.scope.lower(spec)
    plan.document = plan.bound(root if is_document(root) else call(as_root, root))


def _leaves(plan: Builder, spec: Document, has_flags: bool, prefix: str = "") -> dict[str, bool | Expression]:
    leaves: dict[str, bool | Expression] = {}
    for name, value in spec.items():
        if has_flags and (isinstance(value, bool) or is_number(value)):
            leaves[prefix + name] = is_true(value)
        elif isinstance(value, dict) and value and not is_operator(value):
            leaves |= _leaves(plan, value, has_flags, f"{prefix}{name}.")
        elif not isinstance(value, dict) and as_document(value) is not None:
            raise Declined("it holds a DBRef")
        else:
            leaves[prefix + name] = plan.bound(plan.scope.lower(value))
    return leaves


def _tree(leaves: Mapping[str, bool | Expression]) -> _Tree:
    root: _Tree = {}
    for path, leaf in leaves.items():
        *parents, last = path.split(".")
        level: Any = root
        for name in parents:
            level = level.setdefault(name, {})
        level[last] = leaf
    return root


def _includes(node: "bool | Expression | _Tree") -> bool:
    return any(map(_includes, node.values())) if isinstance(node, dict) else node is not False


def _computes(node: "bool | Expression | _Tree") -> bool:
    return any(map(_computes, node.values())) if isinstance(node, dict) else not isinstance(node, bool)


def _inner(plan: Builder, base: Expression, name: str, level: _Tree) -> tuple[Expression, bool]:
    """The field `a` of a projection such as `{"a.b": 1}`, and whether it may be an array.

    If it is taken not to be one, the plan reads a field inside it, which raises `ThroughArray` if it is.
    """
    arrays = plan.surroundings.arrays
    value = value_at(base, (name,), arrays)
    probe, rest = reach(value, (next(iter(level)),), arrays)
    if not rest and not is_document(value) and not isinstance(probe, Constant):
        plan.compute(probe)
    return value, bool(rest)


def _included(plan: Builder, base: Expression, tree: _Tree) -> Expression:
    kept = [name for name, node in tree.items() if isinstance(node, bool | dict)]
    selected: dict[str, Expression] = {}
    computed: dict[str, Expression] = {}
    for name, node in tree.items():
        if isinstance(node, dict):
            value, is_array = _inner(plan, base, name, node)
            inner = _in_arrays(plan, value, node) if is_array else _included(plan, value, node)
            (computed if _computes(node) else selected)[name] = inner
        elif not isinstance(node, bool):
            computed[name] = node
    document = only(base, kept, plan.surroundings.arrays)
    return edited(edited(document, selected, creates=False), computed)


def _excluded(plan: Builder, base: Expression, tree: _Tree) -> Expression:
    fields: dict[str, Expression] = dict.fromkeys(tree, ABSENT_VALUE)
    for name, node in tree.items():
        if isinstance(node, dict):
            value, is_array = _inner(plan, base, name, node)
            fields[name] = _in_arrays(plan, value, node) if is_array else _excluded(plan, value, node)
    return edited(base, fields, creates=False)


def _computed(plan: Builder, base: Expression, tree: _Tree, creates: bool) -> Expression:
    fields: dict[str, Any] = dict(tree)
    for name, node in tree.items():
        if isinstance(node, dict):
            value, is_array = _inner(plan, base, name, node)
            if is_array:
                raise Declined(f"it sets a field inside the array {name!r}")
            fields[name] = _computed(plan, value, node, creates)
    return edited(base, fields, creates)


def _in_arrays(plan: Builder, value: Expression, level: _Tree) -> Expression:
    """The row engine's projection, for a value that may be an array."""
    if _computes(level):
        raise Declined("it computes a field inside an array")
    reshape = compile_projection({"field": level})

    def projected(held: Any) -> Any:
        return reshape({} if held is MISSING else {"field": held}).get("field", MISSING)

    return plan.bound(call(projected, value))
