"""Which expressions can give an object that outlasts a call: a flow-insensitive taint analysis.

Variables are followed one by one. Once a shared object is put inside another, passed or returned, it has
escaped, and every member, parameter and result might be it.
"""

import math
from collections import defaultdict

from docstore.javascript.syntax import FUNCTIONS, Node
from docstore.plans.javascript import calls
from docstore.plans.javascript.calls import CallSite
from docstore.plans.javascript.code import Binding, JobCode

# How much of a value may be shared. Each level past SHARED is one more level of shared objects inside it.
OWN, INHERITED, SHARED, ALL_SHARED = 0, 1, 2, math.inf
"""INHERITED is a built-in method or prototype, which `counts[word]` gives for the word "constructor"."""

_PRIMITIVE = ("BinaryExpression", "UnaryExpression", "UpdateExpression", "TemplateLiteral", "ForInStatement")
_NEW = ("Literal", "ObjectExpression", "ArrayExpression", "ThisExpression", *FUNCTIONS)
_HOLDERS = ("ObjectExpression", "Property", "ArrayExpression", "SpreadElement")
_CHOOSING = ("=", "||=", "&&=", "??=")


class Sharing:
    """Gives the `level` of sharing of any expression in a job.

    Every variable starts as OWN, and takes the highest level assigned to it, until nothing changes."""

    def __init__(self, code: JobCode, calls_made: dict[Node, CallSite]) -> None:
        self._program, self._calls = code, calls_made
        self._variables: dict[Binding, float] = defaultdict(int)
        self._escaped: dict[bool, float] = {True: OWN, False: OWN}  # In set-up, and in calls.
        escaping = [value for node in code.nodes for value in self._let_out_by(node) if value]
        variables = set(code.variables.values())
        while True:
            before = dict(self._variables), dict(self._escaped)
            for value in escaping:
                stage = code.is_in_set_up(value)
                self._escaped[stage] = max(self._escaped[stage], self.level(value))
            for variable in variables:
                self._variables[variable] = max(map(self.level, variable.values), default=OWN)
            if before == (self._variables, self._escaped):
                break

    def _let_out_by(self, node: Node) -> list[Node]:
        """The values that escape at this node: those that it passes, returns or puts inside an object."""
        if call := self._calls.get(node):
            callback = calls.CALLBACKS.get(call.name or "", -1)
            if call.name in calls.INSPECTS and not 0 <= callback < len(call.arguments):
                return []
            given = [it for position, it in enumerate(call.arguments) if position != callback]
            return [it.argument if it.type == "SpreadElement" else it for it in given] + (
                [call.receiver] if call.receiver else []
            )
        match node.type:
            case "ArrayExpression" | "Property" | "SpreadElement" if not self._is_only_inspected(node):
                return node.elements or [node.value or node.argument]
            case "ReturnStatement" | "ThrowStatement":
                return [node.argument]
            case "ArrowFunctionExpression" if node.expression:
                return [node.body]
            case "AssignmentPattern" | "ForOfStatement":
                return [node.right]
            case "AssignmentExpression" | "VariableDeclarator" if (node.left or node.id).type != "Identifier":
                return [] if _is_primitive(node) else [node.right or node.init]
        return []

    def _is_only_inspected(self, literal: Node) -> bool:
        """Whether an object or array literal goes straight to `emit`, which copies it."""
        user = next(it for it in self._program.ancestors(literal) if it.type not in _HOLDERS)
        return user in self._calls and self._calls[user].name == "emit"

    def level(self, node: Node) -> float:
        """How much of the expression's value may outlast the call. With `scope={"a": {"b": {}}}`, `a.b` is
        SHARED, `a` is one level more, and `{}` is OWN."""
        code = self._program
        escaped = self._escaped[code.is_in_set_up(node)]
        if _is_primitive(node) or node.type in _NEW or code.built_in(node):
            return OWN
        if variable := code.variables.get(node):
            is_own = variable.owner in code.set_ups or variable.is_undeclared
            if code.is_lasting(variable) and not (is_own and code.is_in_set_up(node)):
                return max(map(self._lasting_level, variable.values), default=OWN)
            return self._variables[variable]
        match node.type:
            case "MemberExpression":
                outer = self.level(node.object)
                inherited = INHERITED if self._may_be_inherited(node) else OWN
                return max(outer - 1 if outer > SHARED else OWN, escaped, inherited)
            case "CallExpression" | "NewExpression":
                name = self._calls[node].name if node in self._calls else None
                return OWN if name in calls.INSPECTS or name in calls.BUILDS else escaped
            case "ConditionalExpression":
                return max(self.level(node.consequent), self.level(node.alternate))
            case "LogicalExpression" | "AssignmentExpression" if not node.left.type.endswith("Pattern"):
                return max(self.level(node.left), self.level(node.right))
            case "SequenceExpression":
                return self.level(node.expressions[-1])
            case "ChainExpression":
                return self.level(node.expression)
            case "AssignmentExpression" | "VariableDeclarator":  # With a pattern.
                return max(escaped, INHERITED, self.level(node.right or node.init))
        return escaped

    def _lasting_level(self, value: Node) -> float:
        value = self._program.resolve(value)
        if value.type == "Data":
            holds_code = any(it.type != "Data" or it.members for it in value.members.values())
            return ALL_SHARED if holds_code else value.outline.depth and INHERITED + value.outline.depth
        return OWN if _is_primitive(value) else ALL_SHARED

    def _may_be_inherited(self, member: Node) -> bool:
        """Whether reading the member could give a built-in, as `counts["toString"]` does."""
        if name := member.key_name:
            return f".{name}" in calls.KNOWN or name in calls.OBJECT_METHODS
        if not (key := self._program.variables.get(member.property)):
            return not _is_number(member.property)
        if all(loop.type == "ForInStatement" for loop in key.values):  # It gives an object's own names.
            loops = [it for it in self._program.ancestors(member) if it in key.values]
            return not (loops and loops[0].right.spelling() == member.object.spelling())
        return not all(map(_is_number, key.values))


def _is_primitive(node: Node) -> bool:
    if node.type == "AssignmentExpression":
        return node.operator not in _CHOOSING
    return node.type in _PRIMITIVE or (node.type == "Literal" and not node.regex)


def _is_number(node: Node) -> bool:
    if node.operator in ("+", "+="):
        return _is_number(node.right or node.argument)  # Or text that ends in a number.
    is_arithmetic = node.operator in ("-", "-=", "*", "/", "%", "++", "--")
    return is_arithmetic or type(node.value) in (int, float) or node.key_name == "length"
