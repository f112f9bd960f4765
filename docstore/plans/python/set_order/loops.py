"""Which loops over a set do the same in any order.

No pass may read what another has done. A loop may search, count, raise a flag or fill a container, which is
then unordered itself. It may emit if each key's values cannot differ in order: either each pass has keys of
its own, as in `emit(word, len(word))`, or all emit the same value, as in `emit(word.lower(), 1)`.
"""

from docstore.plans.python.bytecode.control_flow import following, is_live, leading_to
from docstore.plans.python.bytecode.dataflow import Frame
from docstore.plans.python.bytecode.versions import JUMPS, read
from docstore.plans.python.set_order.nodes import EMPTY, Node, Site, Value, identifies, of_kind, within
from docstore.plans.python.set_order.uses import Effect, Uses

_LOADS, _STORES = ("load", "load_cell"), ("store", "store_cell")


class Loop:
    """`frames` are those of the loop's function, and `head` is the position of its `for_next`."""

    def __init__(self, uses: Uses, function: Node, frames: dict[int, Frame], head: int) -> None:
        self._uses, self._function, self._frames, self._head = uses, function, frames, head
        self._instructions = instructions = read(function.value.code)
        self._targets = {it.argument for it in instructions if it.name in JUMPS}
        inside, pending = {head}, [head + 1]
        depth = len(frames[head].stack)
        while pending:  # The loop's iterator stays on the stack until it is left.
            if (position := pending.pop()) not in inside and len(frames[position].stack) >= depth:
                inside.add(position)
                pending += following(instructions, position)
        self._body = leading_to(instructions, {head}, inside)
        self._assigned = {instructions[it].argument for it in self._body if instructions[it].name in _STORES}
        self._item = of_kind(frames[head + 1].stack[-1], "opaque")

    def check(self) -> bool:
        """Refuse it if it sees the order. Otherwise say whether what it yields could be emitted."""
        uses, sites = self._uses, {Site(self._function, position) for position in self._body}
        effects = [
            (
                site.position,
                effect._replace(targets=frozenset(it for it in effect.targets if it.site not in sites)),
            )
            for site in sites
            for effect in uses.effects.get(site, ())
            if effect.deed != "calls"
        ]
        effects = [(position, it) for position, it in effects if it.targets or it.deed == "emits"]
        carried = [name for name in self._assigned if is_live(self._instructions, self._head, name, _LOADS)]
        exits = self._exits()
        uses.refuse_if(
            self._head + 1 not in self._body
            or bool(uses.effects_of_callees(sites))
            or not self._assigned.isdisjoint(self._function.value.code.co_freevars)
            or not all(map(self._is_count_or_flag, carried))
            or len(exits) > (not effects and not carried)
            or any(is_live(self._instructions, it, name, _LOADS) for it in exits for name in self._assigned)
            or not self._emits_alike([it for it in effects if it[1].deed == "emits"])
        )
        self._check_changes([it for it in effects if it[1].deed not in ("emits", "yields")])
        yields = [it for it in effects if it[1].deed == "yields"]
        for _, effect in yields:
            uses.disorder(*effect.targets)
        return self._emits_alike([it for it in yields if it[1].key])

    def _exits(self) -> set[int]:
        """Where `break`, `return` or a caught exception leads. An uncaught one fails the job in any order."""
        instructions = self._instructions
        returns = {position for position in self._frames if instructions[position].name == "return"}
        edges = (it for position in self._body - {self._head} for it in following(instructions, position))
        return set(edges) & leading_to(instructions, returns, set(self._frames)) - self._body

    def _is_count_or_flag(self, name: str) -> bool:
        """Whether the passes only add to a number, or only set it to one constant."""
        instructions = self._instructions
        mentions = [it for it in self._body if instructions[it].argument == name]
        stores = [it for it in mentions if instructions[it].name in _STORES]
        loads = [it for it in mentions if instructions[it].name in _LOADS]
        sources = {(instructions[it - 1].name, repr(instructions[it - 1].argument)) for it in stores}
        if len(sources) > 1 or not self._targets.isdisjoint(stores):
            return False
        if instructions[stores[0] - 1].name == "constant":
            return not loads
        values = EMPTY.union(*(self._frames[it].stack[-1] for it in stores))
        is_number = values == of_kind(values, "number")
        return sources == {("in_place", "'+'")} and is_number and len(loads) == len(stores)

    def _check_changes(self, changes: list[tuple[int, Effect]]) -> None:
        """The loop may fill a container that it mentions for nothing else."""
        uses, instructions = self._uses, self._instructions
        for _, effect in changes:
            is_own_entry = effect.key <= self._item and effect.targets == of_kind(effect.targets, "dict")
            uses.refuse_if(effect.deed == "changes" or (effect.deed == "sets" and not is_own_entry))
            for node in of_kind(effect.targets, "list", "dict"):
                uses.disorder(node)
        by_name = {
            position for position, _ in changes if instructions[position].name not in ("add_to", "map_add")
        }
        targets = EMPTY.union(*(effect.targets for _, effect in changes))
        loaded = [self._frames[it + 1].stack[-1] for it in self._body if instructions[it].name in _LOADS]
        uses.refuse_if(sum(not targets.isdisjoint(within(it)) for it in loaded) > len(by_name))

    def _emits_alike(self, emits: list[tuple[int, Effect]]) -> bool:
        if not emits or set.intersection(*(identifies(effect.key, self._item) for _, effect in emits)):
            return True
        first, *others = (self._fixed_value(position) for position, _ in emits)
        return first is not None and all(other == first for other in others)

    def _fixed_value(self, position: int) -> str | None:
        """The instructions that give the value which is emitted here, if it is the same in every pass."""
        instructions, frames = self._instructions, self._frames
        if instructions[position].name == "yield_value":
            position -= 1
            if instructions[position][:2] != ("build_tuple", 2) or position + 1 in self._targets:
                return None
        elif instructions[position].name != "call" or instructions[position - 1].name == "name_keywords":
            return None
        start, depth = position - 1, len(frames[position].stack)
        while start in frames and len(frames[start].stack) >= depth:
            start -= 1
        steps = [instruction[:2] for instruction in instructions[start:position]]
        varies = any(name in _LOADS and argument in self._assigned for name, argument in steps)
        return None if varies or not self._targets.isdisjoint(range(start + 1, position + 1)) else repr(steps)


def item_of(uses: Uses, iterable: Value) -> Value:
    """The loop's item has a node of its own, by which a key is known to hold it."""
    items = uses.items(iterable)
    plain = of_kind(items, "opaque", "literal", "number")
    return items - plain | (frozenset({uses.new("opaque")}) if plain else EMPTY)
