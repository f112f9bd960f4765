"""Questions about a job's syntax that settle how much of it can be translated, or run apart from the rest."""

from docstore.javascript.syntax import Node
from docstore.plans.javascript import calls
from docstore.plans.javascript.code import JobCode, assigned_by, targets
from docstore.plans.python.symbolic.symbols import Unsupported

_MATCH_PROPERTIES = ("index", "input", "groups", "indices")  # Columns hold a match as a plain array.


def check_strict_mode(code: JobCode) -> None:
    """Refuse strict code that sets an undeclared variable. It would throw, and its translation would not."""
    is_strict = any(node.directive == "use strict" for node in code.nodes)
    if is_strict and any(it.is_undeclared and it.writes for it in code.variables.values()):
        raise Unsupported("may set an undeclared variable in strict code")


def changes_objects(code: JobCode, part: Node) -> bool:
    return any(_changes_an_object(code, node) for node in part.walk())


def _changes_an_object(code: JobCode, node: Node) -> bool:
    if node.callee and node.callee not in code.set_ups:
        return calls.read_call(code, node).name in calls.CHANGES
    return any(target.object for target in targets(assigned_by(node)))


def only_declares(code: JobCode, reads: list[Node]) -> bool:
    """Whether set-up code only gives variables their values, and does so before these `reads` of them."""
    nodes = [node for node in code.nodes if code.is_in_set_up(node)]
    if any(node.test or (node.left and node.type.startswith(("For", "Logical"))) for node in nodes):
        return False
    for read in filter(nodes.__contains__, reads):
        if (value := code.variables[read].values[0]) in nodes[nodes.index(read) :] and not value.params:
            return False
    return not any(_changes_an_object(code, node) for node in nodes)


def is_self_contained(code: JobCode, function: Node) -> bool:
    """Whether a helper can run from its text alone: it uses only its variables, built-ins and scope data."""
    nodes = set(function.walk())
    if function in code.phases.values() or code.parents[function].method:
        return False
    if any(
        node.type in ("ThisExpression", "RestElement") or node.key_name in _MATCH_PROPERTIES for node in nodes
    ):
        return False
    for variable in {code.variables[node] for node in nodes if node in code.variables}:
        is_data = variable.is_given and all(it.type == "Data" and not it.members for it in variable.values)
        if is_data or (variable.is_undeclared and not variable.writes):
            is_known = code.is_global(variable) and variable.name not in ("emit", "obj")
        elif variable.is_undeclared:
            is_known = nodes.issuperset([*variable.reads, *variable.writes])
        else:
            is_known = variable.owner in nodes or variable.values == [function]
        if not is_known:
            return False
    return True
