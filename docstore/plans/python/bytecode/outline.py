"""A function's opcodes, without what its layout or its variables' names change.

Stores keep digests of these. So they are made from Python's own opcodes, and not from the instruction set in
`versions`, which may change.
"""

import dis
from collections.abc import Iterator
from types import CodeType
from typing import Any

# These instructions come and go with a function's layout, or with where its free names are defined.
_IGNORED = {"NOP", "RESUME", "EXTENDED_ARG", "NOT_TAKEN", "PUSH_NULL", "COPY_FREE_VARS"}
_SYNONYMS = {"LOAD_METHOD": "LOAD_ATTR", "LOAD_DEREF": "LOAD_GLOBAL"}
_COMMON_NONE = 7  # From Python 3.15, `None` has this place among the common constants.


def outline(code: CodeType) -> list[tuple[str, Any]]:
    """Local variables are numbered in order of use, and a jump names the position of its target."""
    steps: list[tuple[str, Any]] = []
    position_of: dict[int, int] = {}
    variables = {name: number for number, name in enumerate(code.co_varnames[: code.co_argcount])}
    jumps = []
    for instruction in dis.get_instructions(code):
        position_of[instruction.offset] = len(steps)
        if instruction.opcode in dis.hasjrel or instruction.opcode in dis.hasjabs:
            jumps.append(len(steps))
        for name, value in _parts(instruction, code):
            steps.append((name, variables.setdefault(value, len(variables)) if "_FAST" in name else value))
    for at in jumps:
        steps[at] = steps[at][0], position_of[steps[at][1]]
    # A lambda returns what its `emit` does, which is None, and so equals a function with that one statement.
    ending = [name for name, _ in steps[-3:]] == ["POP_TOP", "LOAD_CONST", "RETURN_VALUE"]
    return steps[:-3] + steps[-1:] if ending and steps[-2][1] is None else steps


def _parts(instruction: dis.Instruction, code: CodeType) -> Iterator[tuple[str, Any]]:
    """What the instruction does. Python joins some, as in STORE_FAST_LOAD_FAST, only within one line."""
    name, value = instruction.opname.replace("_BORROW", ""), instruction.argval
    if name.count("_FAST") == 2:
        first, _, second = name.partition("_FAST_")
        yield from zip((f"{first}_FAST", second), value, strict=True)
    elif name == "RETURN_CONST":
        yield from [("LOAD_CONST", _constant(value)), ("RETURN_VALUE", None)]
    elif (name, instruction.arg) == ("LOAD_COMMON_CONSTANT", _COMMON_NONE):
        yield "LOAD_CONST", None
    elif instruction.opcode in dis.hasconst:
        yield name, _constant(code.co_consts[instruction.arg or 0])
    elif name not in _IGNORED:
        yield _SYNONYMS.get(name, name), value if isinstance(value, str | int) else instruction.arg


def _constant(value: Any) -> Any:
    if isinstance(value, CodeType):
        return outline(value)
    if isinstance(value, frozenset):  # Its order differs from one process to the next.
        return sorted(map(repr, value))
    # Python 3.10 gives an inner function a constant that holds the outer one's name.
    return value.rpartition(".<locals>.")[2] if isinstance(value, str) else value
