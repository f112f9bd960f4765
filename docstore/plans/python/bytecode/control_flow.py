"""Which instructions can follow which, and which variables are still needed at each."""

import inspect
from collections import defaultdict
from collections.abc import Container
from functools import lru_cache
from types import CodeType

from docstore.plans.python.bytecode.versions import JUMPS, Instruction, read

_ENDS = ("jump", "return", "throw", "rethrow", "refuse")
_READS = ("load", "load_cell", "set_aside", "delete")


def is_generator(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_GENERATOR)


def has_try(code: CodeType) -> bool:
    return any(it.handler and it.handler.is_try for it in read(code))


def successors(instructions: list[Instruction], position: int) -> list[int]:
    """The positions that can run next, unless there is an exception. A jump's target comes first."""
    name, argument, *_ = instructions[position]
    return [argument] * (name in JUMPS) + [position + 1] * (name not in _ENDS)


@lru_cache(maxsize=1024)
def is_in_while_loop(code: CodeType, position: int) -> bool:
    instructions = read(code)
    seen: set[int] = set()
    pending = successors(instructions, position)
    while pending and position not in seen:
        if (reached := pending.pop()) not in seen and instructions[reached].name != "for_next":
            seen.add(reached)
            pending += successors(instructions, reached)
    return position in seen


@lru_cache(maxsize=1024)
def meeting_point(code: CodeType, branch: int) -> int | None:
    """The first instruction that all paths from a conditional jump reach. It may be a `for` loop's head."""
    instructions = read(code)
    ahead = set(successors(instructions, branch))
    while len(ahead) > 1 and (position := min((it for it in ahead if it > branch), default=None)):
        ahead.remove(position)
        if not (after := successors(instructions, position)):
            return None
        ahead.update(it for it in after if not branch < it <= position)  # An inner loop ends by itself.
    if len(ahead) != 1:
        return None
    return end if (end := ahead.pop()) > branch or instructions[end].name == "for_next" else None


@lru_cache(maxsize=256)
def dead_variables(code: CodeType, position: int) -> frozenset[str]:
    """The variables that the code will not read again, from `position` on, without first setting them.

    An inner function may read a shared variable at any time, so one counts only at the head of a loop that
    sets it. Should it be read after all, it is unbound, and the function is declined."""
    instructions = read(code)
    name, end, *_ = instructions[position]
    set_in_loop = (
        {it.argument for it in instructions[position:end] if it.name == "store_cell"}
        if name == "for_next"
        else set()
    )
    names = set(code.co_varnames) - set(code.co_cellvars) | set_in_loop & set(code.co_cellvars)
    return frozenset(name for name in names if not is_live(instructions, position, name))


def is_live(
    instructions: list[Instruction], start: int, variable: str, reads: Container[str] = _READS
) -> bool:
    """Whether some path from `start` reads the variable before it sets it."""
    seen, pending = set(), [start]
    while pending:
        if (position := pending.pop()) in seen or position == len(instructions):
            continue
        seen.add(position)
        name, argument, *_ = instructions[position]
        if name in reads and argument == variable:
            return True
        if name not in ("store", "store_cell") or argument != variable:
            pending += following(instructions, position)
    return False


def following(instructions: list[Instruction], position: int) -> list[int]:
    """The positions that can run next, a `try` statement's handler included."""
    handler = instructions[position].handler
    return successors(instructions, position) + ([handler.target] if handler and handler.is_try else [])


def leading_to(instructions: list[Instruction], ends: set[int], among: set[int]) -> set[int]:
    """Those of `among` from which one of the `ends` can be reached, without leaving them."""
    before = defaultdict(list)
    for position in among:
        for after in following(instructions, position):
            before[after].append(position)
    found, pending = set(ends), list(ends)
    while pending:
        new = set(before[pending.pop()]) - found
        found |= new
        pending += new
    return found
