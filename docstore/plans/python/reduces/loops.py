"""Sums up a loop as a term, although the number of its passes is unknown.

It works by induction. The body is run once, with a placeholder in each variable that the loop changes, and
what it leaves in those variables is the step that every pass takes.

A `State` lists all the terms that variables and containers hold, as its numbered `leaves`. So "what a pass
changed" is the leaves that differ between the states before and after it.
"""

from collections.abc import Callable
from typing import NamedTuple

from docstore.plans.plan import Call, Constant, Expression, Variable, call
from docstore.plans.python.reduces.semantics import ReduceSemantics
from docstore.plans.python.reduces.terms import Container, HasFixedEntries, NotAFold, thaw
from docstore.plans.python.symbolic.paths import Tree
from docstore.plans.python.symbolic.state import State
from docstore.plans.python.symbolic.symbols import Rest, Symbol, Unsupported

_PICKS_VALUES = "picks some of its values", "move that choice to map"
_ALL_AT_ONCE = {"add": "union", "append": "extend"}


class _ReducePass(NamedTuple):
    """What one path through a loop's body leaves behind."""

    leaves: list[Expression]
    additions: dict[int, Expression]  # The item that each list has gained, by the list's id.


def run_known_pass(interpreter: ReduceSemantics, item: Symbol) -> None:
    """Run the body for one known item, such as the first value, and merge its branches.

    After `if value > best: best = value`, `best` holds one `choice`. Without the merge, the rest of the
    function would be explored once for each branch.
    """
    before = State([list(interpreter.activations), item])

    def one_pass() -> State:
        before.restore()
        interpreter.run_pass(item)
        return State([list(interpreter.activations), item])

    tree = interpreter.explore_pass(one_pass)
    interpreter.adopt_steps(tree)
    *others, last = tree.results()
    if any(other.skeleton != last.skeleton for other in others):
        raise Unsupported(*_PICKS_VALUES)
    if others:
        last.restore({n: tree.merged_leaf(n) for n in range(len(last.leaves))})


def over_later_values(interpreter: ReduceSemantics, rest: Rest) -> None:
    """Run the body for all the values after the first. Each variable that it changes gets a `loop` term.

    For `total += value`, a first try shows that `total` changes. A second, with a placeholder in `total`,
    gives the step `total + NEXT`.
    """
    before = interpreter.state()
    name = interpreter.new_variable("carried").name
    carried: dict[int, Expression] = {}

    def freeze_replacements() -> None:
        """A variable that held a term may now hold a new container, as after `a = {"n": a["n"] + b["n"]}`."""
        for owner, slot in before.slots:
            held = owner.get(slot) if isinstance(owner, dict) else None
            if isinstance(held, list | Container):
                owner[slot] = _freeze_new(interpreter, held, before)

    while True:  # Repeat until every variable that a pass can change stands for any value.
        tree = _explore(interpreter, rest, before, carried, freeze_replacements)
        if (changed := tree.changed_leaves(before.leaves)) <= carried.keys():
            break
        carried |= {n: Variable(f"{name}.{n}") for n in changed}
    results = {n: call("loop", it, before.leaves[n], tree.merged_leaf(n)) for n, it in carried.items()}
    interpreter.loops |= {carried[n]: result for n, result in results.items()}
    _conclude(interpreter, rest, before, tree, dict(results))


def over_part_of_a_value(interpreter: ReduceSemantics, rest: Rest) -> None:
    """Run the body of an inner loop, such as `for name, n in value.items()`, for all its items.

    A pass may do only two things. Adding its item to a set or list becomes one `union` or `extend` of all the
    items. Setting a dict's entry for its item, as in `total[name] += n`, becomes an `each key` term.
    """
    before, item, source = interpreter.state(), rest.item, rest.source
    assert item and source

    def freeze_entries() -> None:
        """Record `total[item] = entry` as the term `put(total, entry)`, which `entry_in` reads."""
        for owner in before.objects.values():
            if isinstance(owner, Container) and item in owner.entries:
                entry = _freeze_new(interpreter, owner.entries.pop(item), before)
                owner.contents = call("put", owner.contents, entry)

    def entry_in(new: Expression, old: Expression) -> Expression:
        """The item's entry after a pass that turns the dict `old` into `new`."""
        match new:
            case Call("choice", (condition, then, otherwise)) if new != old:
                return call("choice", condition, entry_in(then, old), entry_in(otherwise, old))
            case Call("put", (contents, entry)) if contents == old:
                return entry
        if new != old:
            raise NotAFold
        return call("item", old, item)

    def after_all(new: Expression, old: Expression) -> Expression:
        """The container after all the passes, if one pass turns `old` into `new`."""
        if isinstance(new, Call) and new.function in _ALL_AT_ONCE and new.arguments == (old, item):
            return call(_ALL_AT_ONCE[str(new.function)], old, source)
        return call("each key", source, item, old, entry_in(new, old))

    try:
        tree = _explore(interpreter, rest, before, {}, freeze_entries)
    except HasFixedEntries as found:
        before.restore()
        owner, entries = found.owner, found.owner.entries.values()
        if (
            id(owner) not in before.objects
            or not entries
            or not all(isinstance(it, Constant) for it in entries)
        ):
            raise
        owner.contents, owner.entries = interpreter.freeze(owner), {}
        return over_part_of_a_value(interpreter, rest)
    results = {
        n: after_all(tree.merged_leaf(n), before.leaves[n]) for n in tree.changed_leaves(before.leaves)
    }
    return _conclude(interpreter, rest, before, tree, results)


def _explore(
    interpreter: ReduceSemantics,
    rest: Rest,
    before: State,
    start: dict[int, Expression],
    settle: Callable[[], None],
) -> Tree:
    """Follow every path through one pass, from the state `before` with the leaves in `start` replaced.

    A pass may change terms and append one item to each list, but must leave the same containers in the same
    places. `settle` runs at its end, to turn the containers that it made into terms.
    """

    def one_pass() -> _ReducePass:
        before.restore(start)
        with interpreter.noting_lists_read() as read:
            item = thaw(rest.element)
            (interpreter.loop if isinstance(item, Rest) else interpreter.run_pass)(item)
        if interpreter.freeze(item) != rest.element:
            raise Unsupported("changes a value other than the first")
        settle()
        after = interpreter.state(before)
        if after.skeleton != before.skeleton or any(len(added) > 1 for added in after.additions.values()):
            raise NotAFold
        if not read.isdisjoint(after.additions):
            raise Unsupported("reads a list in the loop that adds to it")
        added = {key: _freeze_new(interpreter, items[0], before) for key, items in after.additions.items()}
        return _ReducePass(after.leaves, added)

    return interpreter.explore_pass(one_pass)


def _conclude(
    interpreter: ReduceSemantics, rest: Rest, before: State, tree: Tree, leaves: dict[int, Expression]
) -> None:
    """Set the state after the loop: the new `leaves`, and a `Rest` in each list that the passes append to."""
    added, *others = (result.additions for result in tree.results())
    if any(other.keys() != added.keys() for other in others):
        raise Unsupported(*_PICKS_VALUES)
    interpreter.adopt_steps(tree)
    before.restore(leaves)
    for key in added:
        element = tree.merged(lambda result, key=key: result.additions[key])  # type: ignore[misc]
        before.objects[key].append(Rest(element, rest.item, rest.source))


def _freeze_new(interpreter: ReduceSemantics, symbol: Symbol, before: State) -> Expression:
    """The term for a container that this pass made. An older one could still change under another name."""
    if before.shares_objects_with(symbol):
        raise NotAFold
    return interpreter.freeze(symbol)
