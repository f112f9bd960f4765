"""A job's syntax trees, with every name resolved to its variable.

A *phase* is map, reduce or finalize. *Set-up* is code that runs once to make a function, such as the
outer function in `function () { var n = 2; return function () { ... } }()`. Its variables outlast the calls.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bson import Code

from docstore.javascript.syntax import FUNCTIONS, Node, parse

LOOPS_OVER = ("ForInStatement", "ForOfStatement")
_BLOCKS = ("BlockStatement", "ForStatement", *LOOPS_OVER, "SwitchStatement")
_PRIMITIVES = (str, float, int, bool, type(None))


class Unproven(Exception):
    """The code does something that the proof does not cover. The message says what."""


class Outline(NamedTuple):
    """The shape of a scope value, without its data. `{"a": [1, 2]}` has a `depth` of 2.

    The proofs use nothing else of it, so a job that is run again with other data is not proven again."""

    depth: int = 0  # How many objects deep it goes. A number or a string has none.
    is_truthy: bool = True
    text: str | None = None  # The text of a `Code`, whose scope is then in `members`.
    members: tuple[tuple[str, "Outline"], ...] = ()


def outline(scope: Mapping[str, Any]) -> Outline:
    return Outline(members=tuple((name, _outline_of(value)) for name, value in scope.items()))


def _outline_of(value: Any) -> Outline:
    """A value's outline. Of a document or an array, it lists only the members that hold code."""
    if isinstance(value, Code):
        return outline(value.scope or {})._replace(text=str(value))
    if isinstance(value, Mapping | list | tuple):
        items = value.items() if isinstance(value, Mapping) else enumerate(value)
        members = [(str(name), _outline_of(it)) for name, it in items if type(it) not in _PRIMITIVES]
        depth = 1 + max((member.depth for _, member in members), default=0)
        return Outline(depth, members=tuple(it for it in members if it[1].text is not None or it[1].members))
    return Outline(0, bool(value) and value == value) if type(value) in _PRIMITIVES else Outline(1)


@dataclass(eq=False)
class Binding:
    """A variable, with every place that sets it or reads it."""

    name: str
    owner: Node | None = None  # The function that declares it.
    is_given: bool = False  # It comes from a scope, or is the name of an outermost function.
    keyword: str | None = None  # "let" or "const", if it is declared so.
    values: list[Node] = field(default_factory=list)  # Each expression or construct that sets it.
    reads: list[Node] = field(default_factory=list)
    writes: list[Node] = field(default_factory=list)

    @property
    def is_undeclared(self) -> bool:
        return self.owner is None and not self.is_given


def targets(pattern: Node | None) -> Iterator[Node]:
    """The names and members that a pattern, such as `a` or `[b, {c: d.e}]`, assigns to."""
    match pattern:
        case Node(type="Identifier" | "MemberExpression"):
            yield pattern
        case Node(type="ArrayPattern" | "ObjectPattern" | "VariableDeclaration"):
            for part in pattern.elements or pattern.properties or pattern.declarations or ():
                yield from targets(part)
        case Node():
            yield from targets(
                pattern.id or pattern.value or pattern.left or pattern.argument or pattern.expression
            )


def assigned_by(node: Node) -> Node | None:
    """The pattern that a node assigns to or deletes."""
    if node.type in ("AssignmentExpression", *LOOPS_OVER):
        return node.left  # type: ignore[no-any-return]
    if node.type == "UpdateExpression" or node.operator == "delete":
        return node.argument  # type: ignore[no-any-return]
    return node.id if node.type == "VariableDeclarator" and node.init else None


class JobCode:
    """The trees of a job's functions, and of the scope's functions that they name."""

    def __init__(self, functions: Outline, scope: Outline) -> None:
        # Every node of the phases, of set-up, and of the scope values that they name.
        self.nodes: list[Node] = []
        self.parents: dict[Node, Node] = {}
        self.variables: dict[Node, Binding] = {}  # By identifier.
        self.set_ups: set[Node] = set()
        self._declared: dict[Node, dict[str, Binding]] = {}
        self._titles: dict[Node, str] = {}  # What a message calls each tree: its phase, or its name in scope.
        self._unread: dict[Binding, Node] = {}  # The scope values that no code has named so far.
        self._with_this: set[str] = set()  # The methods that are handed `this` for their callbacks.
        self._defined: set[str | None] = set()  # The names of the members that the job makes.
        self._globals = Node(type="Scope")
        # No scope can replace these three.
        given = tuple(it for it in scope.members if it[0] not in ("undefined", "NaN", "Infinity"))
        self._give(self._globals, Outline(members=given))
        self.phases = {name: self._tree(name, it, self._globals) for name, it in functions.members}
        for tree in self.phases.values():
            self._read(tree)
        for variable, value in list(self._unread.items()):
            if any(node.type not in ("Data", "FunctionExpression") for node in _whole_values(value)):
                self._reach(variable)
        self._defined |= {node.key_name for node in self.nodes if node.type == "Property"}
        self._defined |= {it.key_name for node in self.nodes for it in targets(assigned_by(node))}
        if own := self._with_this & self._defined:
            raise Unproven(f"the job has its own {min(map(str, own))}, and hands it this")

    def _give(self, holder: Node, scope: Outline) -> None:
        """Declare a scope's values as variables. The code of each is read only once something names it."""
        self._declared[holder] = {}
        for name, member in scope.members:
            value = self._tree(name, member, self._globals)
            variable = self._declared[holder][name] = Binding(name, is_given=True, values=[value])
            self._unread[variable] = value

    def _tree(self, title: str, value: Outline, outside: Node) -> Node:
        """The syntax tree of a function's text. Any other value becomes a node of the type Data."""
        if value.text is None:
            members = {name: self._tree(title, member, outside) for name, member in value.members}
            self._defined |= members.keys()
            return Node(type="Data", outline=value, members=members)
        if not (parsed := parse(value.text)):
            raise Unproven(f"{title} cannot be compiled")
        tree, own_scope = parsed.tree(), Node(type="Scope")
        self._with_this |= _bound_functions_as_arrows(tree)
        self.parents.update({tree: own_scope, own_scope: outside})
        self._titles[tree] = title
        self._give(own_scope, value)
        return tree

    def _reach(self, variable: Binding) -> None:
        """Add the functions in a scope value to the job, the first time that code names it."""
        if value := self._unread.pop(variable, None):
            for tree in _whole_values(value):
                if tree.type != "Data":
                    self._read(tree)

    def _read(self, tree: Node) -> None:
        """Add a function to the job: declare its variables, and resolve the names that it uses."""
        nodes = list(tree.walk())
        self.nodes += nodes
        self.parents.update((child, node) for node in nodes for child in node.children())
        if (
            tree.type == "CallExpression"
            and tree.callee.type in FUNCTIONS
            and not (tree.arguments or tree.callee.id)
        ):
            self.set_ups.add(tree.callee)
        elif tree.type != "FunctionExpression":
            raise self.unproven(tree, "is made by an expression")
        for node in nodes:
            self._declare_names(node)
        for node in nodes:
            if node.type == "Identifier" and node not in self.variables and self._is_variable(node):
                variable = self.variables[node] = self._look_up(node)
                variable.reads.append(node)
        for node in nodes:
            self._note_writes(node)

    def _declare_names(self, node: Node) -> None:
        if node.type == "FunctionDeclaration":
            self._declare(node.id, self.parents[node], self.function_of(node)).values.append(node)
        elif node.type == "FunctionExpression" and node.id:
            variable = self._declare(node.id, node, self.function_of(node))
            variable.values, variable.is_given = [node], variable.owner is None
        if node.type in FUNCTIONS or node.type == "CatchClause":
            owner = node if node.type in FUNCTIONS else self.function_of(node)
            for name in (name for pattern in node.params or [node.param] for name in targets(pattern)):
                self._declared.get(node, {}).pop(name.name, None)  # It hides the function's own name.
                self._declare(name, node, owner).values.append(Node(type="Parameter"))
        elif node.type == "VariableDeclaration":
            owner = self.function_of(node)
            assert owner is not None
            block = next(it for it in self.ancestors(node) if it.type in _BLOCKS)
            for name in targets(node):
                if node.kind != "var":
                    self._declare(name, block, owner).keyword = node.kind
                else:
                    is_parameter = any(it.name == name.name for p in owner.params for it in targets(p))
                    self._declare(name, owner if is_parameter else owner.body, owner)

    def _declare(self, name: Node, holder: Node, owner: Node | None) -> Binding:
        variable = self._declared.setdefault(holder, {}).setdefault(name.name, Binding(name.name, owner))
        self.variables[name] = variable
        return variable

    def _is_variable(self, name: Node) -> bool:
        parent = self.parents[name]
        return name is not parent.label and (parent.computed or name not in (parent.property, parent.key))

    def _look_up(self, name: Node) -> Binding:
        for holder in self.ancestors(name):
            if variable := self._declared.get(holder, {}).get(name.name):
                self._reach(variable)
                return variable
        return self._declared[self._globals].setdefault(name.name, Binding(name.name))

    def _note_writes(self, node: Node) -> None:
        pattern = assigned_by(node)
        for name in targets(pattern):
            if variable := self.variables.get(name):
                is_plain = name is pattern and (node.operator == "=" or node.init)
                variable.values.append((node.init or node.right) if is_plain else node)
                variable.writes.append(name)
                if name in variable.reads and node.operator in ("=", None):
                    variable.reads.remove(name)

    def ancestors(self, node: Node) -> Iterator[Node]:
        while node in self.parents:
            yield (node := self.parents[node])

    def function_of(self, node: Node, kinds: tuple[str, ...] = FUNCTIONS) -> Node | None:
        return next((it for it in self.ancestors(node) if it.type in kinds), None)

    def is_in_set_up(self, node: Node) -> bool:
        return bool(self.set_ups) and self.function_of(node) in self.set_ups

    def is_in_phase(self, node: Node) -> bool:
        return any(it in self.phases.values() for it in self.ancestors(node))

    def is_lasting(self, variable: Binding) -> bool:
        """Whether it has its value before any call, and keeps it from one call to the next."""
        return (
            variable.is_given
            or variable.owner in self.set_ups
            or any(map(self.is_in_set_up, variable.writes))
        )

    def is_global(self, variable: Binding) -> bool:
        return self._declared[self._globals].get(variable.name) is variable

    def built_in(self, node: Node) -> str | None:
        """The dotted name, such as "Math.max", if the node starts at a global that the job leaves alone."""
        if node.type == "MemberExpression":
            start = self.built_in(node.object)
            return start and f"{start}.{node.key_name or '[...]'}"
        variable = self.variables.get(node)
        return variable.name if variable and variable.is_undeclared and not variable.writes else None

    def resolve(self, node: Node, names: list[Node] | None = None) -> Node:
        """The expression that a node stands for, or else the node itself.

        After `var f = g`, with no other assignment to `f`, it stands for whatever `g` does. Each name that is
        followed on the way is added to `names`."""
        if (variable := self.variables.get(node)) and len(variable.values) == 1:
            if names is not None:
                names.append(node)
            return self.resolve(variable.values[0], names)
        if node.type == "CallExpression" and node.callee in self.set_ups:
            function = node.callee
            returns = [it for it in function.walk() if it.type == "ReturnStatement"]
            own = [it.argument for it in returns if self.function_of(it) is function]
            return self.resolve(own[0], names) if len(own) == 1 and own[0] else node
        if node.type == "MemberExpression" and self._is_never_changed(node.object):
            holder = self.resolve(node.object, names)
            members = holder.members or {it.key_name: it.value for it in holder.properties or ()}
            if None not in members and node.key_name in members:
                return self.resolve(members[node.key_name], names)
        return node

    def _is_never_changed(self, node: Node) -> bool:
        """Whether the object's members stay as they were made, as those of a scope value do.

        Set-up code may change an object that it holds in a variable."""
        if node.type == "MemberExpression":
            return self._is_never_changed(node.object) and self.resolve(node.object).type == "Data"
        variable = self.variables.get(node)
        if not variable or not variable.is_given:
            return False
        value = self.resolve(node)
        return value.type == "Data" or self.parents.get(value, value).type == "ReturnStatement"

    def unproven(self, node: Node, what: str) -> Unproven:
        """An error that names the function around `node` and says `what` it does, as in "map calls eval"."""
        path = [node, *self.ancestors(node)]
        title = next(self._titles[it] for it in path if it in self._titles)
        if any(it in self.set_ups for it in path):
            named = [it.id or self.parents[it].id for it in path if it.type in FUNCTIONS]
            title = next((it.name for it in reversed(named) if it and it.name), "the set-up code")
        return Unproven(f"{title} {what}")


def _bound_functions_as_arrows(tree: Node) -> set[str]:
    """Rewrite `function () {...}.bind(this)` and `forEach(function () {...}, this)` with arrow functions.

    Returns the names of the methods that it assumed to be built in, such as "bind"."""
    names = set()
    for node in list(tree.walk()):
        if node.type != "CallExpression" or [it.type for it in node.arguments[-1:]] != ["ThisExpression"]:
            continue
        name, count = node.callee.key_name, len(node.arguments)
        takes_this = name in ("forEach", "map", "filter", "some", "every", "find") and count == 2
        function = (
            node.arguments[0] if takes_this else node.callee.object if (name, count) == ("bind", 1) else None
        )
        if function and function.type == "FunctionExpression" and not function.id:
            function.type = "ArrowFunctionExpression"
            vars(node).update(
                {"arguments": [function]}
                if takes_this
                else {"callee": None, "arguments": None, **vars(function)}
            )
            names.add(name)
    return names


def _whole_values(value: Node) -> Iterator[Node]:
    """A scope value and its members, at every depth."""
    yield value
    for member in (value.members or {}).values():
        yield from _whole_values(member)
