"""Turning each kind of statement and expression into Python's. Any other kind raises `Unsupported`."""

import ast
import itertools
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from docstore.javascript.syntax import FUNCTIONS, Node
from docstore.plans.javascript import calls
from docstore.plans.javascript.code import Binding, JobCode
from docstore.plans.javascript.translation.idioms import as_default, flattened, is_same_read, read_count
from docstore.plans.javascript.translation.limits import (
    changes_objects,
    check_strict_mode,
    is_self_contained,
    only_declares,
)
from docstore.plans.python.symbolic.symbols import Unsupported

_NUMBERS = {
    **dict.fromkeys(["Infinity", "Number.POSITIVE_INFINITY"], math.inf),
    **dict.fromkeys(["NaN", "Number.NaN"], math.nan),
    "Number.NEGATIVE_INFINITY": -math.inf,
    "Number.MAX_VALUE": sys.float_info.max,
    "Number.MIN_VALUE": math.ulp(0.0),
    "Number.EPSILON": sys.float_info.epsilon,
    "Number.MAX_SAFE_INTEGER": 2.0**53 - 1,
    "Number.MIN_SAFE_INTEGER": 1 - 2.0**53,
    "Math.PI": math.pi,
    "Math.E": math.e,
    "Math.LN2": math.log(2),
    "Math.LN10": math.log(10),
}
_UNARY = {"-": "negative", "+": "positive", "~": "~", "typeof": "typeof"}
_LOOPS = ("ForStatement", "ForInStatement", "ForOfStatement", "WhileStatement")
_EXITS = ("BreakStatement", "ContinueStatement", "ReturnStatement", "ThrowStatement")
_TAKE_ONE_ARGUMENT = ("Boolean", "Number", "String", "parseFloat")


def translate(code: JobCode, phase: str, js: object, reads: set[int] | None = None) -> FunctionType:
    """Translate one phase into a Python function. Raises `Unsupported` if it is outside the subset.

    The function gets its `this` from `js.begin(arguments)`, and returns `js.finish(result)`. If `reads` is
    given, each read of a variable gets a number, which is added to that set and passed to `js.read`. The
    caller can then tell which reads the interpreter never reached."""
    module = ast.fix_missing_locations(ast.Module([_Translator(code, phase, reads).entry()], []))
    namespace: dict[str, Any] = {"js": js}
    exec(compile(module, "<JavaScript>", "exec"), namespace)  # It only defines the function.
    entry: FunctionType = namespace[phase]
    return entry


@dataclass
class _Frame:
    """The Python function that is being written. The outermost one has no `node`."""

    node: Node | None
    preamble: list[ast.stmt] = field(default_factory=list)
    variables: set[Binding] = field(default_factory=set)
    outer_names: set[str] = field(default_factory=set)  # Those of outer functions that it assigns to.


class _Translator:
    def __init__(self, code: JobCode, phase: str, reads: set[int] | None) -> None:
        self._code, self._phase, self._reads = code, phase, reads
        self._frames = [_Frame(None)]
        self._names: dict[Binding | Node, str] = {}
        self._numbers = itertools.count()
        self._allowed_jumps: tuple[str, ...] = ()

    def entry(self) -> ast.FunctionDef:
        check_strict_mode(self._code)
        names = ["key", "values"] if self._phase == "reduce" else ["document"]
        function = self._lasting(self._code.phases[self._phase])
        result = _js("finish", _js("invoke", function, _load("arguments")))
        begin = _assign(
            "this", _js("begin", ast.NamedExpr(_store("arguments"), _list(list(map(_load, names)))))
        )
        return _define(self._phase, names, [begin, *self._frames[0].preamble, ast.Return(result)])

    # Variables and functions

    def _new_name(self) -> str:
        return f"v{next(self._numbers)}"

    def _home(self, variable: Binding) -> Node | None:
        """The function that the variable is local to. None stands for the outermost Python function.

        An undeclared variable can be a local too, as the purity proof shows that each call sets it first."""
        if not variable.is_undeclared:
            return variable.owner
        users = {self._code.function_of(it) for it in (*variable.reads, *variable.writes)}
        return users.pop() if len(users) == 1 else None

    def _name(self, identifier: Node) -> str:
        """A variable's Python name. A `var` is set to undefined at the top of its function."""
        variable = self._code.variables[identifier]
        name = self._names.setdefault(variable, self._new_name())
        homes = [frame for frame in self._frames if frame.node is self._home(variable)]
        if not homes:
            raise Unsupported(f"uses {variable.name} outside its function")
        if variable not in homes[-1].variables:
            homes[-1].variables.add(variable)
            if not variable.keyword:  # A `let` stays unbound, as reading it too early is an error.
                homes[-1].preamble.insert(0, _assign(name, _js("undefined")))
        return name

    def _read(self, identifier: Node) -> ast.expr:
        is_lasting = self._code.is_lasting(self._code.variables[identifier])
        value = self._lasting(identifier) if is_lasting else _load(self._name(identifier))
        if self._reads is None:
            return value
        self._reads.add(place := next(self._numbers))
        return _js("read", _constant(place), value)

    def _set(self, target: Node, value: ast.expr, declares: bool = False) -> ast.expr:
        """An expression that assigns to a variable, a member or a pattern, and gives the value."""
        if target.type == "MemberExpression":
            return _js("put", self._value(target.object), self._key(target), value)
        if target.type == "Identifier":
            variable, name = self._code.variables[target], self._name(target)
            if variable.keyword == "const" and not declares:
                raise Unsupported(f"assigns to the constant {variable.name}")
            if variable not in self._frames[-1].variables:
                self._frames[-1].outer_names.add(name)
            return ast.NamedExpr(_store(name), value)
        kept, whole = self._keep(value)
        if target.type == "AssignmentPattern":
            is_absent = _js("truthy", _operator("===", kept, _js("undefined")))
            return self._set(target.left, ast.IfExp(is_absent, self._value(target.right), whole), declares)
        if target.type == "ArrayPattern" and target.elements:
            kept = ast.NamedExpr(kept.target, _js("array", _js("spread", value)))
            parts = [(it, _constant(float(n))) for n, it in enumerate(target.elements) if it]
        elif target.properties and all(it.key for it in target.properties):
            parts = [(it.value, self._key(it)) for it in target.properties]
        else:
            raise _unsupported(target)
        return _last([kept, *(self._set(it, _js("get", whole, key), declares) for it, key in parts), whole])

    def _keep(self, value: ast.expr) -> tuple[ast.NamedExpr, ast.expr]:
        """An expression that works the value out, and one that reads it again."""
        name = self._new_name()
        return ast.NamedExpr(_store(name), value), _load(name)

    def _function(self, node: Node) -> ast.expr:
        """Translate a nested function, and give an expression for it. Its `def` is hoisted."""
        name, outer = self._names.setdefault(node, self._new_name()), (self._frames, self._allowed_jumps)
        self._frames, self._allowed_jumps = [*self._frames, frame := _Frame(node)], ()
        names = [self._new_name() for _ in node.params]
        try:
            body = self._body(node, names)
        except Unsupported:
            if self._phase == "reduce" or not is_self_contained(self._code, node):
                raise
            body, frame = [ast.Expr(_js("unsupported"))], _Frame(node)
        self._frames, self._allowed_jumps = outer
        shared = [ast.Nonlocal(sorted(frame.outer_names))] if frame.outer_names else []
        body = [*shared, *frame.preamble, *body, ast.Return(_js("undefined"))]
        self._frames[-1].preamble.append(_define(name, names, body))
        return self._defined(node)

    def _body(self, node: Node, parameters: list[str]) -> list[ast.stmt]:
        if node.type == "FunctionExpression" and node.id and self._code.variables[node.id].reads:
            raise Unsupported("calls itself")
        taken = [
            ast.Expr(self._set(it, _load(name))) for it, name in zip(node.params, parameters, strict=True)
        ]
        return [
            *taken,
            *([ast.Return(self._value(node.body))] if node.expression else self._statements(node.body.body)),
        ]

    def _defined(self, node: Node) -> ast.expr:
        """An expression for a translated function. A self-contained one carries its text, for V8 to run."""
        function = _load(self._names[node])
        if self._phase == "reduce" or not is_self_contained(self._code, node):
            return function
        return _js("with_text", function, _constant(node.text), _constant(changes_objects(self._code, node)))

    def _lasting(self, node: Node) -> ast.expr:
        """A value from the scope or from set-up code, which no call changes."""
        code, names = self._code, list[Node]()
        value = code.resolve(node, names)
        if value.type in FUNCTIONS:
            if value not in self._names:
                inner, self._frames = self._frames, self._frames[:1]
                self._function(value)
                self._frames = inner
            return self._defined(value)
        variable = code.variables.get(node)
        is_given = variable and variable.is_given and code.is_global(variable) and value.type == "Data"
        if variable and (is_given or self._phase == "reduce"):
            return _js("given", _constant(variable.name))
        if value.type == "Identifier" or not code.is_in_set_up(value) or not only_declares(code, names):
            raise Unsupported(f"uses {node.name or 'a value'} from outside the function")
        return self._value(value)

    # Statements

    def _statements(self, nodes: list[Node]) -> list[ast.stmt]:
        return [statement for node in nodes for statement in self._statement(node)] or [ast.Pass()]

    def _statement(self, node: Node) -> list[ast.stmt]:
        node = as_default(node, self._phase == "reduce")
        match node.type:
            case "EmptyStatement":
                return []
            case "BlockStatement":
                return self._statements(node.body)
            case "ExpressionStatement":
                return [ast.Expr(self._value(node.expression))]
            case "VariableDeclaration":
                due = [it for it in node.declarations if it.init or node.kind != "var"]
                return [ast.Expr(self._set(it.id, self._value(it.init), declares=True)) for it in due]
            case "FunctionDeclaration":
                hoisted = ast.Expr(self._set(node.id, self._function(node)))
                self._frames[-1].preamble.append(hoisted)
                return []
            case "ReturnStatement":
                return [ast.Return(self._value(node.argument))]
            case "ThrowStatement":
                return [ast.Expr(_js("throw"))]
            case "IfStatement":
                otherwise = self._statements([node.alternate]) if node.alternate else []
                return [ast.If(self._test(node.test), self._statements([node.consequent]), otherwise)]
            case "SwitchStatement":
                return self._switch(node)
            case "BreakStatement" | "ContinueStatement" if (
                node.type in self._allowed_jumps and not node.label
            ):
                return [ast.Break() if node.type == "BreakStatement" else ast.Continue()]
            case kind if kind in _LOOPS:
                return self._loop(node)
        raise _unsupported(node)

    def _switch(self, node: Node) -> list[ast.stmt]:
        """A chain of `if`s. Each case gets the statements that it would run, up to the next `break`."""
        kept, subject = self._keep(self._value(node.discriminant))
        bodies = {}
        with self._allowing(*set(self._allowed_jumps) - {"BreakStatement"}):
            for number, case in enumerate(node.cases):
                following = flattened([it for later in node.cases[number:] for it in later.consequent])
                end = next((n for n, it in enumerate(following) if it.type in _EXITS), len(following))
                last = [it for it in following[end : end + 1] if it.type != "BreakStatement" or it.label]
                bodies[case] = self._statements(following[:end] + last)
        chain = next((body for case, body in bodies.items() if not case.test), [])
        for case in reversed([case for case in node.cases if case.test]):
            is_equal = _js("truthy", _operator("===", subject, self._value(case.test)))
            chain = [ast.If(is_equal, bodies[case], chain)]
        return [ast.Expr(kept), *chain]

    @contextmanager
    def _allowing(self, *jumps: str) -> Iterator[None]:
        outer, self._allowed_jumps = self._allowed_jumps, jumps
        yield
        self._allowed_jumps = outer

    def _loop(self, node: Node) -> list[ast.stmt]:
        """`for...in`, `for...of` and counting loops become a `for`. Any other loop becomes a `while`."""
        for inner in node.body.walk():  # Python would share one variable among the passes' functions.
            if inner.type in FUNCTIONS and not (self._code.parents[inner].callee or Node()).key_name:
                raise Unsupported("makes a function inside a loop")
        start: list[ast.stmt] = []
        if init := node.init:
            start = self._statement(init) if init.declarations else [ast.Expr(self._value(init))]
        check: list[ast.stmt] = []
        if node.left:
            target = node.left.declarations[0].id if node.left.declarations else node.left
            source = _js("names" if node.type == "ForInStatement" else "items", self._value(node.right))
        elif count := read_count(self._code, node):
            ends = self._value(count.start), self._value(count.stop)
            target, source = count.counter, _js("count", *ends, _constant(count.is_backwards))
            # JavaScript works out the end anew for each pass, and Python only once.
            kept, end = self._keep(self._value(node.test.right))
            start.append(ast.Expr(kept))
            check = [ast.Expr(_js("same_end", end, self._value(node.test.right)))]
        else:
            with self._allowing("BreakStatement", *([] if node.update else ["ContinueStatement"])):
                body = self._statements([node.body])
            body += [ast.Expr(self._value(node.update))] if node.update else []
            return [*start, ast.While(self._test(node.test) if node.test else _constant(True), body, [])]
        item = self._new_name()
        step = ast.Expr(self._set(target, _load(item), declares=bool((node.left or Node()).declarations)))
        with self._allowing("BreakStatement", "ContinueStatement"):
            body = [step, *check, *self._statements([node.body])]
        return [*start, ast.For(_store(item), source, body, []), *check]

    # Expressions

    def _test(self, node: Node) -> ast.expr:
        if node.operator in ("&&", "||"):
            joiner = ast.And() if node.operator == "&&" else ast.Or()
            return ast.BoolOp(joiner, [self._test(node.left), self._test(node.right)])
        if node.operator == "!":
            return ast.UnaryOp(ast.Not(), self._test(node.argument))
        return _js("truthy", self._value(node))

    def _key(self, node: Node) -> ast.expr:
        """The name of a member, or of a property in a literal."""
        key = node.property or node.key
        return _constant(node.key_name) if node.key_name is not None else self._value(key)

    def _value(self, node: Node | None) -> ast.expr:
        if node is None:
            return _js("undefined")
        if name := self._code.built_in(node):
            return self._built_in(name)
        node = as_default(node, self._phase == "reduce")
        match node.type:
            case "Literal" if node.regex:
                return _js("pattern", _constant(node.regex["pattern"]), _constant(node.regex["flags"]))
            case "Literal" if type(node.value) in (int, float):
                return _js("number", _constant(float(node.value)))
            case "Literal" if node.value is not None or node.raw == "null":  # JSON has no BigInt or Infinity.
                return _constant(node.value)
            case "TemplateLiteral":
                text = _constant(node.quasis[0].value["cooked"])
                for part, after in zip(node.expressions, node.quasis[1:], strict=True):
                    text = _operator(
                        "+", text, _js("function", _constant("String"), _list([self._value(part)]))
                    )
                    text = _operator("+", text, _constant(after.value["cooked"]))
                return text
            case "ThisExpression":
                return _load("this")
            case "Identifier":
                return self._read(node)
            case "FunctionExpression" | "ArrowFunctionExpression":
                return self._function(node)
            case "ArrayExpression" if all(node.elements):
                return _js("array", *map(self._argument, node.elements))
            case "ObjectExpression" if all(it.key for it in node.properties):
                return _js(
                    "object", *(x for it in node.properties for x in (self._key(it), self._value(it.value)))
                )
            case "MemberExpression" if self._code.resolve(node).type in FUNCTIONS:
                return self._lasting(node)
            case "MemberExpression" if not node.optional:
                return _js("get", self._value(node.object), self._key(node))
            case "ChainExpression" if node.expression.type == "MemberExpression":
                return self._optional_chain(node.expression)
            case "CallExpression" | "NewExpression" if not node.optional:
                return self._call(node)
            case "SequenceExpression":
                return _last(list(map(self._value, node.expressions)))
            case "ConditionalExpression":
                return ast.IfExp(
                    self._test(node.test), self._value(node.consequent), self._value(node.alternate)
                )
            case "LogicalExpression":
                return self._logical(node.operator, self._value(node.left), node.right)
            case "AssignmentExpression" | "UpdateExpression":
                return self._assignment(node)
            case "UnaryExpression" if node.operator == "void":
                return _last([self._value(node.argument), _js("undefined")])
            case "UnaryExpression" if node.operator == "!":
                return _js("negate", self._value(node.argument))
            case "UnaryExpression" if node.operator == "-" and type(node.argument.value) in (int, float):
                return _js("number", _constant(-float(node.argument.value)))
            case "UnaryExpression" if node.operator in _UNARY:
                return _operator(_UNARY[node.operator], self._value(node.argument))
            case "BinaryExpression":
                return self._binary(node)
        raise _unsupported(node)

    def _built_in(self, name: str) -> ast.expr:
        if name == "undefined":
            return _js("undefined")
        if name in _TAKE_ONE_ARGUMENT:
            parameters = ast.arguments([], [ast.arg("only")], None, [], [], None, [])
            return ast.Lambda(parameters, _js("function", _constant(name), _list([_load("only")])))
        if name not in _NUMBERS:
            raise Unsupported(f"uses {name}")
        return _constant(_NUMBERS[name])

    def _binary(self, node: Node) -> ast.expr:
        sign, left = node.operator, self._value(node.left)
        if sign == "instanceof":
            if (kind := self._code.built_in(node.right)) is None or "." in kind:
                raise _unsupported(node)
            return _operator(sign, left, _constant(kind))
        if sign in ("!=", "!=="):
            return _js("negate", _operator("=" + sign[1:], left, self._value(node.right)))
        return _operator(sign, left, self._value(node.right))

    def _logical(self, sign: str, left: ast.expr, right: Node) -> ast.expr:
        is_plain = (right.type == "Literal" and not right.regex) or [] in (right.elements, right.properties)
        if sign == "||" and is_plain:
            return _js("or_else", left, self._value(right))
        kept, again = self._keep(left)
        test = _js("truthy", _operator("==", kept, _constant(None)) if sign == "??" else kept)
        sides = (again, self._value(right)) if sign == "||" else (self._value(right), again)
        return ast.IfExp(test, *sides)

    def _optional_chain(self, member: Node) -> ast.expr:
        """`a?.b.c` is undefined as a whole if `a` is."""
        links: list[Node] = []
        while member.type == "MemberExpression":
            links.insert(0, member)
            member = member.object

        def follow(owner: ast.expr, rest: list[Node]) -> ast.expr:
            if not rest:
                return owner
            kept, again = self._keep(owner) if rest[0].optional else (None, owner)
            found = follow(_js("get", again, self._key(rest[0])), rest[1:])
            is_absent = kept and _js("truthy", _operator("==", kept, _constant(None)))
            return ast.IfExp(is_absent, _js("undefined"), found) if is_absent else found

        return follow(self._value(member), links)

    def _assignment(self, node: Node) -> ast.expr:
        target, sign = node.left or node.argument, node.operator[:-1]
        if not sign:
            return self._set(target, self._value(node.right))
        if not is_same_read(target, target):  # It is about to be worked out twice.
            raise _unsupported(node)
        old = self._value(target)
        if sign in ("||", "&&", "??"):
            return self._set(target, self._logical(sign, old, node.right))
        if node.right:
            return self._set(target, _operator(sign, old, self._value(node.right)))
        kept, before = self._keep(_operator("positive", old))
        after = self._set(target, _operator(sign, kept, _constant(1.0)))
        return after if node.prefix else _last([after, before])

    def _argument(self, node: Node) -> ast.expr:
        return (
            _js("spread", self._value(node.argument)) if node.type == "SpreadElement" else self._value(node)
        )

    def _call(self, node: Node) -> ast.expr:
        site = calls.read_call(self._code, node)
        arguments, name, receiver = _list(list(map(self._argument, site.arguments))), site.name, site.receiver
        if name is None and node.type == "CallExpression":
            return _js("invoke", self._value(site.callee), arguments)
        if name is None or (name[0] == "." and node.type == "NewExpression"):
            raise _unsupported(node)
        if name[0] != ".":
            return _js("new" if node.type == "NewExpression" else "function", _constant(name), arguments)
        assert receiver is not None
        if site.callee.object is not receiver and name not in (".push", ".concat", ".hasOwnProperty"):
            raise Unsupported(f"borrows the method {name[1:]}")
        if receiver.regex:  # A literal is made anew each time, so its lastIndex does not matter.
            receiver = Node(
                type="Literal", regex={**receiver.regex, "flags": receiver.regex["flags"].replace("g", "")}
            )
        return _js("method", self._value(receiver), _constant(name[1:]), arguments)


def _unsupported(node: Node) -> Unsupported:
    words = "".join(f" {it.lower()}" if it.isupper() else it for it in node.type)
    return Unsupported(f"has an unusual{words}")


def _js(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(_load("js"), name, ast.Load()), list(arguments), [])


def _operator(sign: str, *operands: ast.expr) -> ast.expr:
    return _js("operator", _constant(sign), *operands)


def _constant(value: Any) -> ast.expr:
    return ast.Constant(value)


def _list(items: list[ast.expr]) -> ast.expr:
    return ast.List(items, ast.Load())


def _last(items: list[ast.expr]) -> ast.expr:
    """`[a, b][-1]`, which is Python for JavaScript's `(a, b)`."""
    return ast.Subscript(_list(items), _constant(-1), ast.Load())


def _load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([_store(name)], value)


def _define(name: str, parameters: list[str], body: list[ast.stmt]) -> ast.FunctionDef:
    """A `def`. It starts from parsed text, as the fields of `ast.FunctionDef` differ between Pythons."""
    definition = ast.parse("def template(): pass").body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.name, definition.args.args, definition.body = name, list(map(ast.arg, parameters)), body
    return definition
