"""Recognises the usual spellings of a counting loop and of a default, so that each has one translation."""

from typing import NamedTuple

from docstore.javascript.syntax import Node
from docstore.plans.javascript.code import JobCode


class Count(NamedTuple):
    """The `counter` takes each whole number from `start` to just below `stop`, or those backwards."""

    counter: Node
    start: Node
    stop: Node
    is_backwards: bool


def read_count(code: JobCode, loop: Node) -> Count | None:
    """Read a loop such as `for (var i = 0; i < n; i++)` as a range.

    Gives None for any other loop, and for one whose body could change `i` or `n`."""
    test, step = loop.test, loop.update and _step(loop.update)
    if not (step and test and test.type == "BinaryExpression" and test.left.type == "Identifier"):
        return None
    counter, variable = test.left, code.variables[test.left]
    first = _first_value(loop, counter.name)
    if first is None or step[0].name != counter.name:
        return None
    for write in variable.writes:
        if code.function_of(write) is not code.function_of(loop) or loop.body in code.ancestors(write):
            return None
    if not all(any(_first_value(it, counter.name) for it in code.ancestors(read)) for read in variable.reads):
        return None  # It is read after its loop, where Python would have left it one short.
    if not _is_steady(code, test.right, loop):
        return None
    match step[1], test.operator:
        case 1, "<":
            return Count(counter, first, test.right, False)
        case 1, "<=":
            return Count(counter, first, _plus_one(test.right), False)
        # The first pass sees `first` unconverted, so it has to be a number, as `n - 1` is.
        case -1, ">=" if type(first.value) is int or (first.operator == "-" and _is_one(first.right)):
            return Count(counter, test.right, _plus_one(first), True)
    return None


def _step(update: Node) -> tuple[Node, int] | None:
    """The target of `i++`, `i -= 1` or `i = i + 1`, and how far it moves."""
    if update.type == "UpdateExpression":
        return update.argument, 1 if update.operator == "++" else -1
    if update.operator in ("+=", "-=") and _is_one(update.right):
        return update.left, 1 if update.operator == "+=" else -1
    total = update.right if update.operator == "=" else None
    if total and total.operator == "+" and total.left and total.left.name == update.left.name:
        return (update.left, 1) if _is_one(total.right) else None
    return None


def _first_value(loop: Node, name: str) -> Node | None:
    """What the header of a `for` first sets the variable to, if that is a plain value."""
    if loop.type != "ForStatement" or not loop.init:
        return None
    parts = loop.init.declarations or loop.init.expressions or [loop.init]
    assignments = [it for it in parts if it.type == "VariableDeclarator" or it.operator == "="]
    own = [it.init or it.right for it in assignments if (it.id or it.left).name == name]
    return own[0] if len(own) == 1 and own[0] and _only_reads(own[0]) else None


def _only_reads(expression: Node) -> bool:
    kinds = ("Identifier", "Literal", "MemberExpression", "ThisExpression", "BinaryExpression")
    return all(node.type in kinds for node in expression.walk())


def _is_steady(code: JobCode, end: Node, loop: Node) -> bool:
    """Whether no pass assigns to a variable in the loop's end, even through a call."""
    variables = [code.variables[node] for node in end.walk() if node in code.variables]
    writes = [write for variable in variables for write in variable.writes]
    places = [[write, *code.ancestors(write)] for write in writes]
    return _only_reads(end) and all(
        code.function_of(place[0]) in [*code.ancestors(loop)] and {loop.body, loop.update}.isdisjoint(place)
        for place in places
    )


def _is_one(node: Node) -> bool:
    return node.type == "Literal" and type(node.value) is int and node.value == 1


def _plus_one(end: Node) -> Node:
    """The tree of `end - -1`, which unlike `end + 1` never joins texts. `a.length - 1` gives `a.length`."""
    if end.operator == "-" and end.left and end.left.key_name == "length" and _is_one(end.right):
        return end.left  # type: ignore[no-any-return]
    return Node(type="BinaryExpression", operator="-", left=end, right=Node(type="Literal", value=-1))


def as_default(node: Node, is_in_fold: bool) -> Node:
    """Rewrite `x ? x : 0` as `x || 0`, which needs no branch. Any other node is returned as it is.

    In a reduce, it also rewrites `x ?? 0`, `x == null ? 0 : x` and `if (x) total += x`. They differ from
    `x || 0` only on values that a fold's checks refuse."""
    if node.type == "ConditionalExpression" and is_same_read(node.test, node.consequent):
        return _either(node.test, node.alternate)
    if not is_in_fold:
        return node
    if node.operator == "??" and node.right.raw == "0":
        return _either(node.left, node.right)
    if node.type == "ConditionalExpression" and node.test.operator in ("==", "==="):
        is_absence = node.test.right.raw == "null" or node.test.right.name == "undefined"
        if is_absence and node.consequent.raw == "0" and is_same_read(node.test.left, node.alternate):
            return _either(node.alternate, node.consequent)
    statements = flattened([node.consequent]) if node.type == "IfStatement" and not node.alternate else []
    if len(statements) == 1 and (step := statements[0].expression) and step.type == "AssignmentExpression":
        total = step.right if step.operator == "=" else None
        is_spelt_out = total and total.operator == "+" and total.left and is_same_read(total.left, step.left)
        addend = step.right if step.operator == "+=" else total.right if total and is_spelt_out else None
        if addend and is_same_read(addend, node.test):
            added = _either(addend, Node(type="Literal", value=0))
            step = Node(type="AssignmentExpression", operator="+=", left=step.left, right=added)
            return Node(type="ExpressionStatement", expression=step)
    return node


def _either(value: Node, default: Node) -> Node:
    return Node(type="LogicalExpression", operator="||", left=value, right=default)


def flattened(statements: list[Node]) -> list[Node]:
    return [x for it in statements for x in (flattened(it.body) if it.type == "BlockStatement" else [it])]


def is_same_read(first: Node, second: Node) -> bool:
    """Whether both are the same variable or member, written alike."""
    kinds = ("Identifier", "Literal", "MemberExpression", "ThisExpression")
    return first.spelling() == second.spelling() and all(node.type in kinds for node in first.walk())
