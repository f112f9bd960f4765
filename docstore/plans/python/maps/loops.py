"""Loops over part of the document, and branches that meet again."""

from functools import partial, reduce
from typing import Any, NamedTuple

from docstore.plans.operations import OPERATIONS
from docstore.plans.plan import (
    NOTHING,
    Call,
    Compute,
    Constant,
    Each,
    Expression,
    Variable,
    all_steps,
    call,
    collect,
    operands,
    substitute,
    walk,
)
from docstore.plans.python.bytecode import control_flow
from docstore.plans.python.maps.containers import thaw
from docstore.plans.python.maps.plan_calls import joined
from docstore.plans.python.maps.semantics import Fails, MapSemantics
from docstore.plans.python.maps.steps import steps_of
from docstore.plans.python.symbolic.interpreter import LeavesLoop
from docstore.plans.python.symbolic.paths import TooManyPaths, TooMuchEffort, Tree, choice
from docstore.plans.python.symbolic.state import State
from docstore.plans.python.symbolic.symbols import Activation, Rest, Symbol, Thrown, Unsupported


class _MapPass(NamedTuple):
    leaves: list[Expression]
    additions: dict[int, Expression]  # A list of the items that each list has gained, by the list's id.
    leaves_loop: bool = False


def run_loop(interpreter: MapSemantics, rest: Rest) -> Symbol | None:
    """No pass may read what another has done. A search gives the item that it stops at, if it finds one."""
    assert rest.item and rest.source
    item, source = Variable(f"item{len(interpreter.open_loops) + 1}"), rest.source
    element = substitute(rest.element, {rest.item: item})
    before = interpreter.state()
    carried: dict[int, Expression] = {}
    interpreter.open_loops[item] = source
    try:
        while True:  # Repeat until every variable that a pass can change stands for any value.
            tree = interpreter.explore(partial(_run_pass, interpreter, element, before, carried))
            if (changed := tree.changed_leaves(before.leaves)) <= carried.keys():
                break
            carried |= {position: Variable(f"{item}, carried {position}") for position in changed}
    finally:
        del interpreter.open_loops[item]
    before.restore()
    if any(result.leaves_loop for result in tree.results()):
        return _search(interpreter, tree, item, source, element, bool(carried))
    steps = _without_carried(tree, carried)
    interpreter.record(Each(item, source, steps_of(steps)))
    loop = Rest(element, item, source)
    ends = {
        position: _accumulated(tree, position, carried, before.leaves[position], loop) for position in carried
    }
    before.restore({position: interpreter.compute(end) for position, end in ends.items()})
    for key in {key for result in tree.results() for key in result.additions}:
        before.objects[key].append(_added(tree, key, item, source))
    return None


def _run_pass(
    interpreter: MapSemantics, element: Expression, before: State, carried: dict[int, Expression]
) -> _MapPass:
    before.restore(carried)
    unchanged = [carried.get(position, leaf) for position, leaf in enumerate(before.leaves)]
    with interpreter.noting_lists_read() as read:
        try:
            if (chosen := _choose(interpreter, element)) != NOTHING:
                interpreter.run_pass(symbol := thaw(chosen))
                if interpreter.freeze(symbol) != chosen:
                    raise Unsupported("changes the items that it loops over")
        except LeavesLoop:
            return _MapPass(unchanged, {}, leaves_loop=True)
        except Fails:
            return _MapPass(unchanged, {})
    after = interpreter.state(before)
    if after.skeleton != before.skeleton:
        raise _carries()
    if not read.isdisjoint(after.additions):
        raise Unsupported("reads a container in the loop that adds to it")
    if any(map(before.shares_objects_with, after.additions.values())):
        raise Unsupported("adds one container to a list again and again")
    return _MapPass(after.leaves, {key: interpreter.freeze(added) for key, added in after.additions.items()})


def _carries() -> Unsupported:
    return Unsupported("carries a value from one pass of a loop to the next")


def _added(tree: Tree, key: int, item: Variable, source: Expression) -> Rest:
    lists = [result.additions[key] for result in tree.results() if key in result.additions]
    if all(isinstance(it, Call) and it.function == "[]" and len(it.arguments) == 1 for it in lists):
        element = tree.merged(lambda it: it.additions[key].arguments[0] if key in it.additions else NOTHING)
        return Rest(element, item, source)
    nested = collect(source, item, tree.merged(lambda result: result.additions.get(key, NOTHING)))
    return Rest(item, item, call(joined, nested))


def _without_carried(tree: Tree, carried: dict[int, Expression]) -> Tree:
    """A pass may set a variable, or add to it, but nothing else may depend on the variable."""
    variables = set(carried.values())
    additions = {
        it for result in tree.results() for n in carried if _addend(it := result.leaves[n], carried[n])
    }
    updates = {Compute(it) for it in (*additions, *(call("immutable", it) for it in variables))}
    steps = [step for step in tree.steps if step not in updates]
    read = [operand for step in all_steps(tuple(steps)) for operand in operands(step)]
    read += [tree.fork[0]] if tree.fork else tree.result.additions.values()
    if variables and not all(variables.isdisjoint(walk(expression)) for expression in read):
        raise _carries()
    fork = tree.fork and (tree.fork[0], *(_without_carried(side, carried) for side in tree.fork[1:]))
    return Tree(steps, fork=fork)  # type: ignore[arg-type]


def _addend(value: Expression, total: Expression) -> Expression | None:
    is_sum = isinstance(value, Call) and value.function == "+" and value.arguments[0] == total
    return value.arguments[1] if isinstance(value, Call) and is_sum else None


def _accumulated(
    tree: Tree, position: int, variables: dict[int, Expression], initial: Expression, loop: Rest
) -> Call:
    """A variable after a loop whose passes either add to it or set it."""
    assert loop.item and loop.source
    carried = variables[position]
    adds = any(_addend(result.leaves[position], carried) for result in tree.results())

    def given(result: _MapPass) -> Expression:
        value = result.leaves[position]
        part = NOTHING if value == carried else _addend(value, carried) if adds else value
        if part is None or not set(variables.values()).isdisjoint(walk(part)):
            raise _carries()
        return part

    parts = collect(loop.source, loop.item, tree.merged(given))
    if not adds:
        return call("choice", parts, call("item", parts, Constant(-1)), initial)
    return call(reduce, Constant(_add_to_immutable), parts, initial)


def _add_to_immutable(total: Any, addend: Any) -> Any:
    OPERATIONS["immutable"](total)  # The pass may have used `+=`.
    return total + addend


def _choose(interpreter: MapSemantics, element: Expression) -> Expression:
    while isinstance(element, Call) and element.function == "choice":
        element = element.arguments[1 if interpreter.decide(element.arguments[0]) else 2]
    return element


def _search(
    interpreter: MapSemantics,
    tree: Tree,
    item: Variable,
    source: Expression,
    element: Expression,
    carries: bool,
) -> Symbol | None:
    """Every item is tested, and not only those before the first match. That can only add failures."""
    tests = _without_exits(tree)
    has_effects = any(not isinstance(step, Compute) for node in tests.nodes() for step in node.steps)
    if has_effects or carries or any(result.additions for result in tree.results()):
        raise Unsupported("leaves a loop early after other passes have had an effect")
    interpreter.record(Each(item, source, steps_of(tests)))
    matches = collect(source, item, tree.merged(lambda result: item if result.leaves_loop else NOTHING))
    if not interpreter.decide(matches):
        return None
    chosen = _choose(interpreter, substitute(element, {item: call("item", matches, Constant(0))}))
    return None if chosen == NOTHING else thaw(chosen)


def _without_exits(tree: Tree) -> Tree:
    if all(result.leaves_loop for result in tree.results()):
        return Tree([])
    fork = tree.fork and (tree.fork[0], _without_exits(tree.fork[1]), _without_exits(tree.fork[2]))
    return Tree(tree.steps, fork=fork)


def merge_branches(interpreter: MapSemantics, activation: Activation) -> bool:
    """Run both sides of the jump at hand up to where they meet, and go on once. False if that cannot be."""
    end = control_flow.meeting_point(activation.function.code, activation.position)
    if end is None:
        return False
    before = interpreter.state()

    def one_side() -> State:
        before.restore()
        interpreter.jump(activation)
        if not interpreter.run_to(activation, end):
            raise Unsupported("returns from a branch")
        return interpreter.state()

    try:
        tree = interpreter.explore(one_side)
    except (Unsupported, Thrown, Fails) as reason:
        if isinstance(reason, TooManyPaths | TooMuchEffort):
            raise
        tree = Tree([])
    *others, last = tree.results()
    if last is None or any(other.skeleton != last.skeleton for other in others):
        before.restore()
        return False
    for step in steps_of(tree):
        interpreter.record(step)
    merged = (tree.merged_leaf(position, _flat_choice) for position in range(len(last.leaves)))
    last.restore({n: it if it is last.leaves[n] else interpreter.bounded(it) for n, it in enumerate(merged)})
    return True


def _flat_choice(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    """A choice that names each value once. After `if a and b: x = 1`, the old `x` would be there twice, so a
    list of such rules would double the expression with each one."""
    for inner, other in ((then, otherwise), (otherwise, then)):
        match inner:
            case Call("choice", (test, *sides)) if isinstance(other, Call) and other in sides:
                to_other = Constant(other == sides[0])  # The outcome of `test` that also leads to `other`.
                either = choice(condition, *((test, to_other) if inner is then else (to_other, test)))
                return choice(either, *sides)
    return choice(condition, then, otherwise)
