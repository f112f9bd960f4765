"""Digests of map's own code and of the query, which tell one job from another.

They leave out what map merely uses: helpers, constants and `scope` may change from night to night. They also
leave out how it is spelt: its name, its comments and its layout.
"""

import dis
import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType
from typing import Any

from docstore.mapreduce.spec import Function, Spec
from docstore.values.order import sort_key

_JAVASCRIPT = "javascript"
_SYNTAX = ("type", "name", "operator", "computed", "prefix", "kind", "regex", "bigint")

# These instructions come and go with a function's layout, or with where its free names are defined.
_IGNORED = {"NOP", "RESUME", "EXTENDED_ARG", "NOT_TAKEN", "PUSH_NULL", "COPY_FREE_VARS"}
_SYNONYMS = {"LOAD_METHOD": "LOAD_ATTR", "LOAD_DEREF": "LOAD_GLOBAL"}


def query_digest(spec: Spec) -> bytes:
    """The collation is part of it, since that too chooses the documents."""
    rules = None if spec.collation.is_simple else sorted(spec.collation.spec.items())
    return _digest(sort_key(dict(sorted(spec.query.filter.items()))) + repr(rules).encode())


def map_digest(map: Function) -> dict[str, bytes]:
    """The digest, under the name of what runs it. Each version of Python has its own bytecode."""
    if isinstance(map, str):
        return {_JAVASCRIPT: _digest(repr(_syntax(map)).encode())}
    return {sys.implementation.cache_tag: _digest(ascii(_python_code(map)).encode())}


def is_same_map(earlier: Mapping[str, bytes], now: Mapping[str, bytes]) -> bool:
    """Code that only another version of Python has seen cannot be compared, and is taken to be the same."""
    is_same_language = not earlier or (_JAVASCRIPT in earlier) == (_JAVASCRIPT in now)
    return is_same_language and all(earlier.get(runner, digest) == digest for runner, digest in now.items())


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


def _python_code(map: Any) -> Any:
    """The instructions of the function inside any partial, decorator, bound method or callable object."""
    map = inspect.unwrap(map)
    if isinstance(map, partial):
        return _python_code(map.func)
    if isinstance(code := getattr(map, "__code__", None), CodeType):
        return _instructions(code)
    if inspect.isfunction(call := type(map).__call__):
        return _python_code(call)
    return getattr(map, "__qualname__", type(map).__qualname__)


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
