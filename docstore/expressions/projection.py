"""The projection tree behind `$project`, `$addFields`, `$unset` and find's projection."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from docstore.errors import failure
from docstore.expressions.compiler import (
    EXPRESSIONS,
    UNSUPPORTED_EXPRESSIONS,
    Evaluate,
    Variables,
    compile_expression,
    is_operator,
    is_true,
)
from docstore.expressions.fields import split_path
from docstore.values.codec import Document
from docstore.values.numbers import is_number
from docstore.values.types import DBREF_FIELDS, MISSING, as_document

Reshape = Callable[[Document], Document]


@dataclass(frozen=True)
class Claim:
    """How one of find's own operators takes part in the tree. Its field is computed, or else kept as it is,
    for find to change afterwards."""

    path: str
    compute: Evaluate | None = None
    forces_inclusion: bool = False  # The projection then includes, as with `path: 1`.
    prefers_inclusion: bool = False  # The projection then includes, unless another field makes it exclude.


Hook = Callable[[str, Any], Claim | None]
"""Sees each field's full path and value, subdocuments too, and claims those that are its own."""


class _Level:
    """One level of the tree. A field is selected (True), kept (False), computed, or is a further level."""

    def __init__(self) -> None:
        self.fields: dict[str, bool | Evaluate | _Level] = {}
        self.computed: dict[str, Evaluate | _Level] = {}

    def add(self, path: str, leaf: bool | Evaluate, codes: tuple[int, int] = (31249, 31250)) -> None:
        *parents, last = split_path(path)
        node = self
        for name in parents:
            child = node.fields.setdefault(name, _Level())
            if not isinstance(child, _Level):
                raise failure(codes[0], f"the path {path!r} collides with a path that it lies inside")
            if callable(leaf):
                node.computed[name] = child
            node = child
        if last in node.fields:
            raise failure(codes[1], f"the path {path!r} collides with itself or a path inside it")
        node.fields[last] = leaf
        if callable(leaf):
            node.computed[last] = leaf

    def include(self, document: Document) -> Document:
        fields, kept = self.fields, {}
        for name, value in document.items():
            if name in fields:
                field = fields[name]
                if type(field) is bool:
                    kept[name] = value
                elif isinstance(field, _Level) and (inner := field._include_in(value)) is not MISSING:
                    kept[name] = inner
        return kept

    def _include_in(self, value: Any) -> Any:
        if type(value) is list:
            return [inner for item in value if (inner := self._include_in(item)) is not MISSING]
        if (document := as_document(value)) is not None:
            return self.include(document)
        return {} if self.computed else MISSING

    def exclude(self, document: Document) -> Document:
        kept = dict(document)
        for name, field in self.fields.items():
            if field is True:
                kept.pop(name, None)
            elif isinstance(field, _Level) and name in kept:
                kept[name] = field._exclude_in(kept[name])
        return kept

    def _exclude_in(self, value: Any) -> Any:
        if type(value) is list:
            return [self._exclude_in(item) for item in value]
        return value if (document := as_document(value)) is None else self.exclude(document)

    def compute(self, root: Document, target: Document) -> Document:
        """Set the computed fields in `target`, which must be the caller's own copy."""
        for name, field in self.computed.items():
            value = field._compute_in(root, target.get(name)) if isinstance(field, _Level) else field(root)
            if value is MISSING:
                target.pop(name, None)
            else:
                target[name] = value
        return target

    def _compute_in(self, root: Document, value: Any) -> Any:
        if type(value) is list:
            return [self._compute_in(root, item) for item in value]
        return self.compute(root, dict(as_document(value) or {}))

    def order_computed(self) -> None:
        """A subdocument is computed at the place where the specification first names it."""
        self.computed = {name: self.computed[name] for name in self.fields if name in self.computed}
        for field in self.computed.values():
            if isinstance(field, _Level):
                field.order_computed()


class _Parser:
    def __init__(self, variables: Variables | None, hook: Hook | None) -> None:
        self.variables = variables
        self.hook = hook
        self.root = _Level()
        self.includes: bool | None = None  # It is None until a field decides between inclusion and exclusion.
        self.includes_by_default = False
        self.keeps_id: bool | None = None

    def parse(self, spec: Document, prefix: str = "") -> None:
        for name, value in spec.items():
            path = prefix + name
            if self.hook and (claim := self.hook(path, value)):
                self._add_claim(claim)
            elif path.endswith(".$"):
                raise failure(31324, f"only find can project the positional path {path!r}")
            elif isinstance(value, bool) or is_number(value):
                self._add_flag(path, is_true(value))
            elif (fields := as_document(value)) is None:
                self._add_computed(path, value, 31310)
            elif not fields:
                raise failure(51270, f"the projection of {path!r} is an empty document")
            elif is_operator(fields) and next(iter(fields)) not in DBREF_FIELDS:
                self._add_operator(path, fields)
            else:
                self.parse(fields, f"{path}.")

    def _add_claim(self, claim: Claim) -> None:
        self.root.add(claim.path, claim.compute or False)
        self.includes_by_default |= claim.prefers_inclusion
        if claim.forces_inclusion:
            self._decide(True, claim.path, 31253)

    def _add_flag(self, path: str, flag: bool) -> None:
        self.root.add(path, True)
        if path == "_id":
            self.keeps_id = flag
        else:
            self._decide(flag, path, 31253 if flag else 31254)

    def _add_operator(self, path: str, spec: Document) -> None:
        name = next(iter(spec))
        if len(spec) > 1:
            split_path(name)
        if name not in EXPRESSIONS and name not in UNSUPPORTED_EXPRESSIONS:
            raise failure(168 if name == "$elemMatch" else 31325, f"there is no expression operator {name}")
        if name == "$meta":  # It can go with inclusion or exclusion. Alone in find, it keeps every field.
            compute = compile_expression(spec, self.variables)
            self._add_claim(Claim(path, compute, prefers_inclusion=self.hook is None))
        else:
            self._add_computed(path, spec, 31252)

    def _add_computed(self, path: str, spec: Any, conflict: int) -> None:
        self._decide(True, path, conflict)
        self.root.add(path, compile_expression(spec, self.variables))

    def _decide(self, includes: bool, path: str, conflict: int) -> None:
        if self.includes is (not includes):
            verb, others = ("include or compute", "excludes") if includes else ("exclude", "includes")
            raise failure(conflict, f"a projection that {others} fields cannot also {verb} {path!r}")
        self.includes = includes

    def finish(self) -> Reshape:
        root, includes = self.root, self.includes
        if includes is None:
            includes = self.includes_by_default or self.keeps_id is True
        if self.keeps_id is (not includes):
            del root.fields["_id"]
        elif includes:
            root.fields.setdefault("_id", True)
        root.order_computed()
        select = root.include if includes else root.exclude
        return (lambda document: root.compute(document, select(document))) if root.computed else select


def compile_projection(
    spec: Document, variables: Variables | None = None, hook: Hook | None = None
) -> Reshape:
    """The function gives a new document, which may share parts with its input. `{}` keeps everything."""
    parser = _Parser(variables, hook)
    parser.parse(spec)
    return parser.finish()


def compile_additions(spec: Document, variables: Variables | None = None) -> Reshape:
    """`$addFields`: every value is an expression, and the other fields stay."""
    root = _Level()
    for path, value in _leaves(spec):
        root.add(path, compile_expression(value, variables), codes=(40176, 40176))
    return lambda document: root.compute(document, dict(document))


def _leaves(spec: Document, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in spec.items():
        path = prefix + name
        if prefix and "." in name:
            raise failure(40183, f"the dotted name {name!r} cannot be used inside {prefix[:-1]!r}")
        if not isinstance(value, dict) or not value:
            yield path, value
        elif not any(field.startswith("$") for field in value):
            yield from _leaves(value, f"{path}.")
        elif len(value) > 1:
            raise failure(40181, f"the expression for {path!r} must have one operator and no other field")
        else:
            yield path, value
