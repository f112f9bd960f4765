"""Abstract interpretation: running code on sets of possible values, along all its paths, until none grows.

After `x = a if test else b`, for example, `x` holds all that `a` may be and all that `b` may be. This module
moves such sets between the stack and the variables. An analysis says what every other instruction gives.
"""

import inspect
from collections.abc import Callable
from heapq import heappop, heappush
from types import CodeType
from typing import Any, NamedTuple

from docstore.plans.python.bytecode.control_flow import successors
from docstore.plans.python.bytecode.versions import Instruction, read

Possible = frozenset[Any]

UNFORESEEN = (AttributeError, LookupError, TypeError, ValueError)
"""What an analysis raises on code that it did not foresee. The job can still run in the plain way."""

NOTHING: Possible = frozenset()
_NULL: Possible = frozenset({"an empty slot"})  # A call has one where it has no `self`.

# How many slots an instruction takes from the stack, and how many it gives.
_EFFECTS: dict[str, Callable[[Any], tuple[int, int]]] = {
    name: effect
    for names, effect in [
        ("jump refuse load_in_class delete_global delete_cell", lambda _: (0, 0)),
        ("constant load_global push_unknown", lambda _: (0, 1)),
        ("jump_if_true jump_if_false return rethrow store_global delete_attribute", lambda _: (1, 0)),
        (
            "unary get_attribute get_method get_iterator list_to_tuple make_function yield_value",
            lambda _: (1, 1),
        ),
        ("for_next", lambda _: (1, 1)),  # The iterator also stays, until the loop ends.
        ("set_attribute delete_item add_to merge_keywords", lambda _: (2, 0)),
        ("binary in_place get_item load_module set_function_attribute", lambda _: (2, 1)),
        ("set_item set_slice map_add", lambda _: (3, 0)),
        ("build_string build_slice build_set build_list build_tuple call", lambda count: (count, 1)),
        ("build_map", lambda count: (2 * count, 1)),
        ("build_const_key_map", lambda count: (count + 1, 1)),
        ("call_unpacking", lambda slots: (slots + 2, 1)),
        ("throw", lambda count: (count, 0)),
        ("unpack", lambda count: (1, count)),
        ("unpack_starred", lambda counts: (1, sum(counts) + 1)),
        ("opaque", lambda it: (it.taken, it.given)),
    ]
    for name in names.split()
}


class Frame(NamedTuple):
    """What the stack and the local variables may hold before an instruction."""

    stack: tuple[Possible, ...]
    variables: dict[str, Possible]

    def joined(self, other: "Frame") -> "Frame":
        stack = tuple(mine | theirs for mine, theirs in zip(self.stack, other.stack, strict=True))
        both = {name: it | self.variables.get(name, NOTHING) for name, it in other.variables.items()}
        return Frame(stack, self.variables | both)


class Step(NamedTuple):
    """An instruction, with what it takes. `given` is the number of results that it leaves on the stack.

    The first operand of `add_to`, `map_add` and `merge_keywords` is the container that they add to."""

    code: CodeType
    position: int
    instruction: Instruction
    operands: list[Possible]
    given: int
    variables: dict[str, Possible]  # An analysis may change them.

    def constant_before(self, distance: int) -> Any:
        return read(self.code)[self.position - distance].argument

    @property
    def keywords(self) -> tuple[str, ...]:
        """The names of a call's last operands."""
        is_named = read(self.code)[self.position - 1].name == "name_keywords"
        return self.constant_before(2) if is_named else ()


class Dataflow:
    """For one function and the code inside it. `cells` are the variables that those share, by name."""

    def __init__(self, analyse: Callable[[Step], list[Possible]], unknown: Possible) -> None:
        self.cells: dict[str, Possible] = {}
        self.has_grown = False  # Whether a cell has, so that code which reads it must be run again.
        self._analyse, self._unknown = analyse, unknown

    def run(self, code: CodeType, parameters: dict[str, Possible]) -> dict[int, Frame]:
        """The frame at each position that the code can reach."""
        instructions, frames, pending = read(code), {0: Frame((), parameters)}, [0]

        def flow_to(position: int, frame: Frame) -> None:
            known = frames.get(position)
            frames[position] = frame if known is None else known.joined(frame)
            if frames[position] != known and position not in pending:
                heappush(pending, position)

        while pending:
            position = heappop(pending)
            instruction, before = instructions[position], frames[position]
            if (handler := instruction.handler) and handler.is_try:
                stack = (*before.stack[: handler.depth], *[self._unknown] * handler.slots)
                flow_to(handler.target, Frame(stack, before.variables))
            after = self._step(code, position, instruction, before)
            for following in successors(instructions, position):
                has_ended = instruction.name == "for_next" and following == instruction.argument
                flow_to(following, Frame(before.stack[:-1], before.variables) if has_ended else after)
        return frames

    def share(self, name: str, value: Possible) -> None:
        if not value <= (known := self.cells.get(name, NOTHING)):
            self.cells[name], self.has_grown = known | value, True

    def _step(self, code: CodeType, position: int, instruction: Instruction, before: Frame) -> Frame:
        stack, variables, argument = list(before.stack), dict(before.variables), instruction.argument
        match instruction.name:
            case "push_null":
                stack.append(_NULL)
            case "pop" | "name_keywords":
                stack.pop()
            case "copy":
                stack.append(stack[-argument])
            case "swap":
                stack[-1], stack[-argument] = stack[-argument], stack[-1]
            case "load" | "set_aside":
                stack.append(variables.get(argument, NOTHING))
            case "store":
                variables[argument] = stack.pop()
            case "delete" | "make_cell":
                self.share(
                    argument, variables.pop(argument, NOTHING) if argument in code.co_cellvars else NOTHING
                )
            case "load_cell":
                stack.append(self.cells.get(argument, NOTHING))
            case "store_cell":
                self.share(argument, stack.pop())
            case name:
                taken, given = _EFFECTS[name](argument)
                if name in ("add_to", "map_add", "merge_keywords"):
                    depth = argument[1] if name == "add_to" else argument
                    stack.insert(1 - taken, stack[1 - taken - depth])
                elif name == "for_next":
                    stack.append(stack[-1])
                operands = [slot for slot in stack[len(stack) - taken :] if slot != _NULL]
                results = self._analyse(Step(code, position, instruction, operands, given, variables))
                stack[len(stack) - taken :] = results
        return Frame(tuple(stack), variables)


def parameters_of(code: CodeType) -> tuple[str, ...]:
    """The positional ones, the keyword-only ones, and then any `*` and `**`."""
    starred = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]
