"""A function's text as a syntax tree. The parser is acorn, and the nodes follow the ESTree standard."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from bson import Code

from docstore.javascript.context import ScriptError, ask_parser

FUNCTIONS = ("FunctionExpression", "FunctionDeclaration", "ArrowFunctionExpression")


class Node:
    """An ESTree node, with its fields as attributes. Nodes are equal only to themselves."""

    type: str

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def __getattr__(self, name: str) -> Any:
        """A field that this kind of node lacks is None."""
        return None

    def children(self) -> Iterator["Node"]:
        for value in self.__dict__.values():
            for item in value if isinstance(value, list) else (value,):
                if isinstance(item, Node):
                    yield item

    def walk(self) -> Iterator["Node"]:
        """The node and all below it, parents first."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed([*node.children()])

    def spelling(self) -> list[object]:
        """It is equal for two variables or members that are written alike."""
        return [(it.type, it.name, it.raw, it.computed) for it in self.walk()]

    @property
    def key_name(self) -> str | None:
        """The name in `a.name`, `a["name"]` or `{name: ...}`. It is None if only running the code tells."""
        key = self.property if self.type == "MemberExpression" else self.key
        if key is None or (self.computed and not isinstance(key.value, str)):
            return None
        name = key.name or key.value
        return name if isinstance(name, str) else None


class Parsed(NamedTuple):
    expression: str  # Gives the function that the text stands for.
    json: str

    def tree(self) -> Node:
        """A new tree each time, since one text can stand in two places, with different variables."""
        tree: Node = json.loads(self.json, object_hook=lambda it: Node(**it) if "type" in it else it)
        return tree


def parse(text: str) -> Parsed | None:
    """None means that the text is not a function. V8 says why when the function is first needed."""
    return _parse(str(text))


@lru_cache(maxsize=1024)
def _parse(text: str) -> Parsed | None:
    try:
        reply = ask_parser(text)
    except ScriptError:
        return None
    return Parsed(reply["expression"], reply["tree"])


def code_in(value: Any) -> Iterator[Code]:
    """Each `Code` in a value, at any depth."""
    if isinstance(value, Code):
        yield value
        value = value.scope
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from code_in(item)


def known_expressions(texts: list[str]) -> list[tuple[str, str]]:
    """What a context needs to compile these texts without loading the parser."""
    return [(str(text), parsed.expression) for text in texts if (parsed := parse(text))]
