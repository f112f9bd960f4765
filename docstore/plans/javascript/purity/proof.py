"""The proof that JavaScript is pure: each call depends only on its arguments, the texts and the scope.

All the code that can run must call only itself and known built-ins, and change only what that call made.
Code can fall short in three ways:

| it has | such as | and so |
| --- | --- | --- |
| an effect | `print(x)`, `Date.now()` | it runs in the caller's process by default |
| a gap in the proof | `eval(text)` | nothing is known of it, not even that reduce is a fold |
| state | `total += 1` on a scope value | it always runs in one context |
"""

from docstore.javascript.syntax import FUNCTIONS, Node
from docstore.plans.javascript import calls
from docstore.plans.javascript.calls import CallSite, own_methods, read_call
from docstore.plans.javascript.code import LOOPS_OVER, Binding, JobCode, Unproven, assigned_by, targets
from docstore.plans.javascript.purity.sharing import INHERITED, OWN, SHARED, Sharing

_NOT_FOLLOWED = {
    "WithStatement": "with",
    "ClassDeclaration": "a class",
    "ClassExpression": "a class",
    "TaggedTemplateExpression": "a tagged template",
    "ImportExpression": "import",
    "MetaProperty": "new.target",
}


def first_gap_and_effect(code: JobCode) -> tuple[str | None, str | None]:
    """The first gap and the first effect, each as a phrase or None. State raises `Unproven`."""
    proof = _Proof(code)
    proof.run()
    return next(map(str, proof.gaps), None), next(map(str, proof.effects), None)


class _Proof:
    def __init__(self, code: JobCode) -> None:
        self.code = code
        self.calls = {
            node: read_call(code, node)
            for node in code.nodes
            if node.callee and node.callee not in code.set_ups
        }
        self.spellings = {node for call in self.calls.values() for node in call.spelling}
        self.changed = self._changed_objects()
        self.gaps: list[Unproven] = []
        self.effects: list[Unproven] = []

    def run(self) -> None:
        for node in self.code.nodes:
            self._check_syntax(node)
        for node, call in self.calls.items():
            self._check_call(node, call)
        for name, variable in self.code.variables.items():
            self._check_name(name, variable)
        self._check_changes(Sharing(self.code, self.calls))

    def _demand(self, condition: object, node: Node, otherwise: str) -> None:
        if not condition:
            raise self.code.unproven(node, otherwise)

    def _note_gap(self, node: Node, what: str) -> None:
        """Record a gap. In set-up code it counts as state, since what it makes there outlasts the calls."""
        self._demand(not self.code.is_in_set_up(node), node, what)
        self.gaps.append(self.code.unproven(node, what))

    def _check_syntax(self, node: Node) -> None:
        code = self.code
        if node.type in _NOT_FOLLOWED:
            self._note_gap(node, f"uses {_NOT_FOLLOWED[node.type]}")
        if node.generator or getattr(node, "async") or node.kind in ("get", "set", "using"):
            self._note_gap(node, "has a getter, a setter, a generator or an async function")
        if node.type == "FunctionDeclaration" and code.parents[code.parents[node]].type not in FUNCTIONS:
            self._note_gap(node, f"declares the function {node.id.name} inside a block")
        if node.key_name in calls.REFLECTION and node not in self.spellings:
            self._note_gap(node, f"uses {node.key_name}, which all calls share")
        if node.type == "ThisExpression" and not self._is_own_this(node):
            self._note_gap(node, "uses this where it may be the global object")
        if node.regex and code.is_in_set_up(node):
            self._check_lasting_pattern(node, node.regex["flags"])

    def _is_own_this(self, node: Node) -> bool:
        """Whether `this` is in a phase that only docstore calls. Elsewhere it may be the global object."""
        code = self.code
        function = code.function_of(node, ("FunctionExpression", "FunctionDeclaration"))
        routes: dict[Node, list[Node]] = {tree: [] for tree in code.phases.values()}
        own = [names for tree, names in routes.items() if code.resolve(tree, names) is function]
        if not (function and own):
            return False
        ways = [name for names in own for name in names] + ([function.id] if function.id else [])
        reads = {read for name in ways for read in code.variables[name].reads}
        return reads <= {name for names in routes.values() for name in names}

    def _check_lasting_pattern(self, node: Node, flags: str) -> None:
        """Refuse a regular expression from set-up whose `lastIndex` could carry over to the next call."""
        steps = any(
            call.name in (".test", ".exec") and not call.callee.object.regex for call in self.calls.values()
        )
        keeps_place = "y" in flags or ("g" in flags and steps)
        self._demand(not keeps_place, node, "makes a regular expression that keeps its lastIndex")

    def _check_call(self, node: Node, call: CallSite) -> None:
        code, name = self.code, call.name
        is_set_up = code.is_in_set_up(node)
        if name not in calls.KNOWN:
            shown = (name or call.callee.name or "an unknown function").lstrip(".")
            if not self._is_own_function(call.callee):
                self._note_gap(node, f"calls {shown}")
            self._demand(not is_set_up, node, f"calls {shown}, whose variables may outlast it")
            return
        self._demand(not (is_set_up and name in calls.ITERATES), node, "makes an iterator")
        self._demand(not (is_set_up and name == "emit"), node, "calls emit")
        if name in calls.NEED_ARGUMENT:
            first = call.arguments[0] if call.arguments else Node(type="SpreadElement")
            is_new_date = node.type == "NewExpression" and first.type != "SpreadElement"
            is_given = is_new_date if name == "Date" else self._is_truthy(first)
            if not is_given:
                self._note_effect(node, f"calls {name}, which may read the clock or make a random value")
        if name in calls.HAS_EFFECTS:
            self._note_effect(node, f"calls {name}")
        if name == "RegExp" and is_set_up and call.arguments[1:]:
            flags = call.arguments[1].value
            self._check_lasting_pattern(node, flags if isinstance(flags, str) else "y")
        if name in calls.CALLBACKS:
            position = calls.CALLBACKS[name]
            if any(it.type == "SpreadElement" for it in call.arguments[: position + 1]):
                self._note_gap(node, f"hands {name.lstrip('.')} an unknown function")
            for callback in call.arguments[position : position + 1]:
                self._check_callback(callback, name, is_set_up)

    def _note_effect(self, node: Node, what: str) -> None:
        """Record an effect. In set-up code it counts as state, since each worker would get other values."""
        self._demand(not self.code.is_in_set_up(node), node, what)
        self.effects.append(self.code.unproven(node, what))

    def _check_callback(self, callback: Node, name: str, is_set_up: bool) -> None:
        if self.code.built_in(callback) in calls.INSPECTS - calls.NEED_ARGUMENT - set(calls.CALLBACKS):
            self.spellings.update(callback.walk())
        elif self._is_own_function(callback):
            self._demand(not is_set_up, callback, "calls a function whose variables may outlast it")
        elif self.code.resolve(callback).type not in (
            "Literal",
            "TemplateLiteral",
            "BinaryExpression",
            "Data",
        ):
            self._note_gap(callback, f"hands {name.lstrip('.')} something that may be a function")

    def _is_own_function(self, node: Node) -> bool:
        """Whether it is a function in the job's own text, and not one that a document could hold."""
        values = own_methods(self.code, node) if node.object else [self.code.resolve(node)]
        return bool(values) and all(value.type in FUNCTIONS for value in values)

    def _is_truthy(self, node: Node) -> bool:
        """Whether the expression is surely truthy, as the argument of `ISODate(day + "T00:00Z")` is."""
        code = self.code
        for value in map(code.resolve, code.variables[node].values if node.name else [node]):
            texts = [value.left.value, value.right.value] if value.operator == "+" and value.left else []
            texts += [part.value["cooked"] for part in value.quasis or ()]
            is_text = any(isinstance(text, str) and text for text in texts)
            if not (is_text or value.value or (value.outline and value.outline.is_truthy)):
                return False
        return not code.built_in(node) and node.type != "SpreadElement"

    def _check_name(self, name: Node, variable: Binding) -> None:
        """Check one use of a name: a built-in must be known, and no variable may keep state."""
        code = self.code
        if code.built_in(name):
            whole = name
            while (parent := code.parents[whole]).object is whole and (
                code.built_in(whole) not in calls.CONSTANTS
            ):
                whole = parent
            dotted = code.built_in(whole)
            is_type = parent.operator == "instanceof" and parent.right is whole and dotted in calls.KNOWN
            if not (name in self.spellings or dotted in calls.CONSTANTS or is_type):
                is_changed = any(_root(node) is name for node, _ in self.changed)
                self._demand(not is_changed, name, f"changes {dotted}")
                self._note_gap(name, f"uses {dotted}")
        elif code.is_lasting(variable):
            is_own = variable.owner in code.set_ups or (
                variable.is_undeclared and not code.is_in_phase(name)  # A phase is set up only when needed.
            )
            is_set = name in variable.writes and not (is_own and code.is_in_set_up(name))
            self._demand(not is_set, name, f"changes {variable.name}, which outlasts the call")
        if variable.is_undeclared and variable.writes:
            reserved = (*calls.CONSTANTS, *calls.REFLECTION, *calls.OBJECT_METHODS, "arguments")
            self._demand(variable.name not in reserved, name, f"changes {variable.name}")
            if name in variable.reads and (code.is_in_set_up(name) or not code.is_lasting(variable)):
                advice = (
                    f"may read the global {variable.name} as an earlier call left it (declare it with var)"
                )
                self._demand(self._is_set_before(name, variable), name, advice)

    def _is_set_before(self, node: Node, variable: Binding) -> bool:
        """Whether the same call has surely set the variable, as in `for (i = 0; ...)` with no `var`."""
        for parent in self.code.ancestors(node):
            if node.type == "FunctionDeclaration" or node in self.code.set_ups:
                return False  # A declaration is hoisted, so it can run before what precedes it.
            if parent.type in LOOPS_OVER and node is parent.body and self._names(parent.left, variable):
                return True
            steps = _steps(parent)
            earlier = steps[: steps.index(node)] if node in steps else steps
            if any(self._sets(step, variable) for step in earlier):
                return True
            node = parent
        return False

    def _sets(self, node: Node, variable: Binding) -> bool:
        """Whether running the node surely assigns to the variable."""
        if node.operator == "=" and self._names(node.left, variable):
            return True
        branches = [node.consequent, node.alternate] if node.type == "IfStatement" else [None]
        if all(branch and self._sets(branch, variable) for branch in branches):
            return True
        return any(self._sets(step, variable) for step in _steps(node))

    def _names(self, pattern: Node, variable: Binding) -> bool:
        return any(self.code.variables.get(it) is variable for it in targets(pattern))

    def _changed_objects(self) -> list[tuple[Node, int]]:
        """The expressions whose objects the code changes, each with the most sharing that is harmless.

        `counts[word].push(x)` may meet an inherited method, and then only fails. `counts[word].n = 1` would
        change that method for every later call."""
        changed = [
            (member.object, OWN)
            for node in self.code.nodes
            for member in targets(assigned_by(node))
            if member.object
        ]
        for call in self.calls.values():
            if call.name in calls.CHANGES_RECEIVER:
                changed.append((call.receiver, INHERITED))
            elif call.name in calls.CHANGES_ARGUMENT:
                changed += [(it, OWN) for it in call.arguments[:1]]
        return changed

    def _check_changes(self, sharing: Sharing) -> None:
        for node, most in self.changed:
            if (level := sharing.level(node)) > most:
                name = next((it.name for it in node.walk() if it.name), "an object")
                what = f"changes {name}, or something in it, which may outlast the call"
                self._demand(level < SHARED, node, what)
                self._note_gap(
                    node, f'changes a member of {name}, which is a built-in if named "constructor"'
                )


def _root(node: Node) -> Node:
    """The `a` of `a.b[c]`."""
    return _root(node.object) if node.type == "MemberExpression" else node


def _steps(node: Node) -> list[Node]:
    """The parts that surely run, in order, before any other part of the node does."""
    match node.type:
        case "BlockStatement" | "SequenceExpression" | "VariableDeclaration":
            steps = node.body or node.expressions or node.declarations or []
        case "BinaryExpression":
            steps = [node.left, node.right]
        case "ForStatement" | "WhileStatement" | "IfStatement" | "ConditionalExpression":
            steps = [node.init, node.test]
        case "AssignmentExpression" if node.operator == "=" and node.left.name:
            steps = [node.right]
        case "ExpressionStatement" | "VariableDeclarator" | "LogicalExpression":
            steps = [node.expression or node.left or (node.init if node.id and node.id.name else None)]
        case _:
            steps = []
    return [step for step in steps if step]
