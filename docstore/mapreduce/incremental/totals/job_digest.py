"""Digests of map's own code and of the query, which tell one job from another.

They leave out what map merely uses: helpers, constants and `scope` may change from night to night. They also
leave out how it is spelt: its name, its comments and its layout.
"""

import ast
import hashlib
import inspect
import linecache
import sys
from collections.abc import Mapping
from functools import partial
from types import CodeType
from typing import Any

from docstore.mapreduce.spec import Function, Spec
from docstore.plans.python.bytecode.outline import outline
from docstore.values.order import sort_key

_JAVASCRIPT = "javascript"
_PYTHON_SOURCE = "python source"
_SYNTAX = ("type", "name", "operator", "computed", "prefix", "kind", "regex", "bigint")


def query_digest(spec: Spec) -> bytes:
    """A digest of the job's query, with its collation, which also decides what matches."""
    rules = None if spec.collation.is_simple else sorted(spec.collation.spec.items())
    return _digest(sort_key(dict(sorted(spec.query.filter.items()))) + repr(rules).encode())


def map_digest(map: Function) -> dict[str, bytes]:
    """Digests of the map, each under the name of what it was made from, the most reliable first.

    Each version of Python has its own bytecode. So the source is digested too, if it can be found, to tell
    an edit from an upgrade.
    """
    if isinstance(map, str):
        return {_JAVASCRIPT: _digest(repr(_syntax(map)).encode())}
    code = _own_code(map)
    forms: dict[str, Any] = {sys.implementation.cache_tag: code}
    if isinstance(code, CodeType):
        forms = {sys.implementation.cache_tag: outline(code), _PYTHON_SOURCE: _source_tree(code)}
    return {name: _digest(ascii(form).encode()) for name, form in forms.items() if form}


def is_same_map(earlier: Mapping[str, bytes], now: Mapping[str, bytes]) -> bool:
    """Whether two maps are the same, by the most reliable digest that both have.

    If they have none in common, two maps in one language count as the same.
    """
    if shared := next((name for name in now if name in earlier), None):
        return earlier[shared] == now[shared]
    return not earlier or (_JAVASCRIPT in earlier) == (_JAVASCRIPT in now)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _syntax(text: str) -> list[Any]:
    """The nodes of a JavaScript function, each with how many children it has."""
    from docstore.javascript.syntax import FUNCTIONS, Node, parse

    if not (parsed := parse(text)):
        return [str(text)]
    tree = parsed.tree()
    if tree.type in FUNCTIONS:
        vars(tree).update(type="function", id=None)
    return [
        [
            *(getattr(node, name) for name in _SYNTAX),
            isinstance(node.value, Node) or node.value,
            len([*node.children()]),
        ]
        for node in tree.walk()
    ]


def _own_code(map: Any) -> CodeType | str:
    """The code inside any partial, decorator, bound method or callable object. A built-in has just a name."""
    map = inspect.unwrap(map)
    if isinstance(map, partial):
        return _own_code(map.func)
    if isinstance(code := getattr(map, "__code__", None), CodeType):
        return code
    if inspect.isfunction(call := type(map).__call__):
        return _own_code(call)
    return getattr(map, "__qualname__", type(map).__qualname__)


def _source_tree(code: CodeType) -> Any:
    """The syntax of the function's body, or None unless its file has just one such function on that line."""
    try:
        found = [
            node
            for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename))))
            if isinstance(node, ast.FunctionDef | ast.Lambda)
            and min(it.lineno for it in [node, *getattr(node, "decorator_list", ())]) == code.co_firstlineno
            and tuple(it.arg for it in node.args.args) == code.co_varnames[: code.co_argcount]
        ]
        return _as_lists(found[0].body) if len(found) == 1 else None
    except (SyntaxError, ValueError, RecursionError):
        return None


def _as_lists(node: Any) -> Any:
    """A syntax tree without docstrings, or the empty parts that differ between versions of Python."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Constant(""):
            return None
        case ast.AST():
            fields = [(name, _as_lists(value)) for name, value in ast.iter_fields(node) if name != "kind"]
            return [type(node).__name__, *(it for it in fields if it[1] not in (None, []))]
        case list():
            return [it for it in map(_as_lists, node) if it is not None]
    return node
