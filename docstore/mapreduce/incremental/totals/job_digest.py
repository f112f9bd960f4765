"""Digests of map's own code and of the query, which tell one job from another.

They leave out what map merely uses: helpers, constants and `scope` may change from night to night. They also
leave out how it is spelt: its name, its comments and its layout.
"""

import ast
import dis
import hashlib
import inspect
import linecache
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType
from typing import Any

from docstore.mapreduce.spec import Function, Spec
from docstore.values.order import sort_key

_JAVASCRIPT = "javascript"
_PYTHON_SOURCE = "python source"
_SYNTAX = ("type", "name", "operator", "computed", "prefix", "kind", "regex", "bigint")

# These instructions come and go with a function's layout, or with where its free names are defined.
_IGNORED = {"NOP", "RESUME", "EXTENDED_ARG", "NOT_TAKEN", "PUSH_NULL", "COPY_FREE_VARS"}
_SYNONYMS = {"LOAD_METHOD": "LOAD_ATTR", "LOAD_DEREF": "LOAD_GLOBAL"}


def query_digest(spec: Spec) -> bytes:
    """The collation is part of it, since that too chooses the documents."""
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
        forms = {sys.implementation.cache_tag: _instructions(code), _PYTHON_SOURCE: _source_tree(code)}
    return {name: _digest(ascii(form).encode()) for name, form in forms.items() if form}


def is_same_map(earlier: Mapping[str, bytes], now: Mapping[str, bytes]) -> bool:
    """Compare the best digest that both have. With none, two maps in one language are taken for the same."""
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


def _instructions(code: CodeType) -> list[tuple[str, Any]]:
    """Local variables are numbered in order of use, and a jump names the position of its target."""
    steps: list[tuple[str, Any]] = []
    position_of: dict[int, int] = {}
    variables = {name: number for number, name in enumerate(code.co_varnames[: code.co_argcount])}
    jumps = []
    for instruction in dis.get_instructions(code):
        position_of[instruction.offset] = len(steps)
        if instruction.opcode in dis.hasjrel or instruction.opcode in dis.hasjabs:
            jumps.append(len(steps))
        for name, value in _parts(instruction, code):
            steps.append((name, variables.setdefault(value, len(variables)) if "_FAST" in name else value))
    for at in jumps:
        steps[at] = steps[at][0], position_of[steps[at][1]]
    # A lambda returns what its `emit` does, which is None, and so equals a function with that one statement.
    ending = [name for name, _ in steps[-3:]] == ["POP_TOP", "LOAD_CONST", "RETURN_VALUE"]
    return steps[:-3] + steps[-1:] if ending and steps[-2][1] is None else steps


def _parts(instruction: dis.Instruction, code: CodeType) -> Iterator[tuple[str, Any]]:
    """What the instruction does. Python joins some, as in STORE_FAST_LOAD_FAST, only within one line."""
    name, value = instruction.opname.replace("_BORROW", ""), instruction.argval
    if name.count("_FAST") == 2:
        first, _, second = name.partition("_FAST_")
        yield from zip((f"{first}_FAST", second), value, strict=True)
    elif name == "RETURN_CONST":
        yield from [("LOAD_CONST", _constant(value)), ("RETURN_VALUE", None)]
    elif instruction.opcode in dis.hasconst:
        yield name, _constant(code.co_consts[instruction.arg or 0])
    elif name not in _IGNORED:
        yield _SYNONYMS.get(name, name), value if isinstance(value, str | int) else instruction.arg


def _constant(value: Any) -> Any:
    if isinstance(value, CodeType):
        return _instructions(value)
    if isinstance(value, frozenset):  # Its order differs from one process to the next.
        return sorted(map(repr, value))
    # Python 3.10 gives an inner function a constant that holds the outer one's name.
    return value.rpartition(".<locals>.")[2] if isinstance(value, str) else value
