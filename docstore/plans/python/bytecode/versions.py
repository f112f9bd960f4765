"""The bytecode of each supported CPython, translated to one small instruction set.

For example, `x[a:b]` is one opcode in 3.12 and two in 3.11. Both become `build_slice`, then `get_item`.
`symbolic/instructions.py` has a method for each instruction of the set.
"""

import dis
import sys
import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise
from types import CodeType, FrameType
from typing import Any, NamedTuple

_VERSION = sys.version_info[:2]
NEWEST_VERSION = (3, 15)

Operation = tuple[str, Any]


class ExceptionHandler(NamedTuple):
    """Where an exception goes. The stack is cut to `depth`, and the exception fills `slots` above that."""

    target: int
    depth: int
    slots: int
    is_try: bool  # Otherwise the compiler added it, and it only tidies up.


class Instruction(NamedTuple):
    """A jump's argument is the index of its target."""

    name: str
    argument: Any
    line: int
    handler: ExceptionHandler | None = None


class Opaque(NamedTuple):
    """The argument of an instruction that replaces the top `taken` slots of the stack by `given` others."""

    feature: str
    taken: int
    given: int


JUMPS = ("jump", "jump_if_true", "jump_if_false", "for_next")
_NULL: Operation = ("push_null", None)
_POP: Operation = ("pop", None)
_IS_NONE: list[Operation] = [("constant", None), ("binary", "is")]
_NOT: Operation = ("unary", "not")
_ITERATOR_SLOTS = 2 if _VERSION >= (3, 15) else 1  # The extra slot is an index, which is left empty here.
_COMMON_CONSTANTS = (
    AssertionError,
    NotImplementedError,
    tuple,
    all,
    any,
    list,
    set,
    None,
    "",
    True,
    False,
    -1,
)
_INTRINSICS = {3: "NOP", 5: "UNARY_POSITIVE", 6: "LIST_TO_TUPLE"}
_OPERATORS_OF_310 = {
    "ADD": "+",
    "SUBTRACT": "-",
    "MULTIPLY": "*",
    "TRUE_DIVIDE": "/",
    "FLOOR_DIVIDE": "//",
    "MODULO": "%",
    "POWER": "**",
    "AND": "&",
    "OR": "|",
    "XOR": "^",
    "LSHIFT": "<<",
    "RSHIFT": ">>",
}

_WITHOUT_EFFECT = (
    *("NOP", "RESUME", "EXTENDED_ARG", "PRECALL", "GEN_START", "COPY_FREE_VARS", "NOT_TAKEN"),
    *("SETUP_FINALLY", "POP_BLOCK", "END_SEND"),
)

_FIXED: dict[str, list[Operation]] = {
    **{name: [] for name in _WITHOUT_EFFECT},
    **{f"BINARY_{name}": [("binary", sign)] for name, sign in _OPERATORS_OF_310.items()},
    **{f"INPLACE_{name}": [("in_place", sign)] for name, sign in _OPERATORS_OF_310.items()},
    "PUSH_NULL": [_NULL],
    "RETURN_GENERATOR": [_NULL],
    "END_FOR": [_NULL] if _VERSION >= (3, 13) else [],
    "POP_TOP": [_POP],
    "POP_ITER": [_POP] * _ITERATOR_SLOTS,
    "DUP_TOP": [("copy", 1)],
    "DUP_TOP_TWO": [("copy", 2), ("copy", 2)],
    "ROT_TWO": [("swap", 2)],
    "ROT_THREE": [("swap", 3), ("swap", 2)],
    "ROT_FOUR": [("swap", 4), ("swap", 3), ("swap", 2)],
    "UNARY_NOT": [_NOT],
    "UNARY_NEGATIVE": [("unary", "negative")],
    "UNARY_POSITIVE": [("unary", "positive")],
    "UNARY_INVERT": [("unary", "invert")],
    "TO_BOOL": [("unary", bool)],
    "BINARY_SUBSCR": [("get_item", None)],
    "BINARY_SLICE": [("build_slice", 2), ("get_item", None)],
    "STORE_SUBSCR": [("set_item", None)],
    "STORE_SLICE": [("build_slice", 2), ("set_slice", None)],
    "DELETE_SUBSCR": [("delete_item", None)],
    "LIST_TO_TUPLE": [("list_to_tuple", None)],
    "FORMAT_SIMPLE": [("constant", ""), ("binary", format)],
    "FORMAT_WITH_SPEC": [("binary", format)],
    "GET_YIELD_FROM_ITER": [
        ("push_unknown", "the result of yield from"),
        ("swap", 2),
        ("get_iterator", None),
    ],
    "YIELD_VALUE": [("yield_value", None)],
    "RETURN_VALUE": [("return", None)],
    "PUSH_EXC_INFO": [("copy", 1)],
    "CHECK_EXC_MATCH": [("copy", 2), ("swap", 2), ("binary", "is caught by")],
    "POP_EXCEPT": [_POP] * (3 if _VERSION == (3, 10) else 1),
    "RERAISE": [("rethrow", None)],
    "CLEANUP_THROW": [("throw", 0)],
    "LOAD_ASSERTION_ERROR": [("constant", AssertionError)],
}

# These pass on their argument, as `dis` resolves it.
_RENAMED = {
    **dict.fromkeys(("LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW", "LOAD_CLOSURE"), "load"),
    **dict.fromkeys(("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_ABSOLUTE", "JUMP_BACKWARD_NO_INTERRUPT"), "jump"),
    **{
        name: name.lower()
        for name in ("COPY", "SWAP", "MAKE_CELL", "BUILD_STRING", "BUILD_SLICE", "BUILD_SET", "MAP_ADD")
    },
    **{name: name.lower() for name in ("BUILD_TUPLE", "BUILD_LIST", "BUILD_MAP", "BUILD_CONST_KEY_MAP")},
    "DICT_MERGE": "merge_keywords",
    "IMPORT_NAME": "load_module",
    "LOAD_CONST": "constant",
    "LOAD_SMALL_INT": "constant",
    "STORE_ATTR": "set_attribute",
    "DELETE_ATTR": "delete_attribute",
    "STORE_GLOBAL": "store_global",
    "DELETE_GLOBAL": "delete_global",
    "DELETE_DEREF": "delete_cell",
    "LOAD_NAME": "load_in_class",
    "RAISE_VARARGS": "throw",
    "STORE_FAST": "store",
    "DELETE_FAST": "delete",
    "LOAD_FAST_AND_CLEAR": "set_aside",
    "LOAD_DEREF": "load_cell",
    "STORE_DEREF": "store_cell",
    "COMPARE_OP": "binary",
    "UNPACK_SEQUENCE": "unpack",
    "FOR_ITER": "for_next",
    "POP_JUMP_IF_TRUE": "jump_if_true",
    "POP_JUMP_IF_FALSE": "jump_if_false",
    "CONVERT_VALUE": "unary",
    "SET_FUNCTION_ATTRIBUTE": "set_function_attribute",
}

# These call a method of the container that a display or comprehension is building.
_ADDITIONS = {
    "LIST_APPEND": "append",
    "LIST_EXTEND": "extend",
    "SET_ADD": "add",
    "SET_UPDATE": "update",
    "DICT_UPDATE": "update",
}


def _load_global(it: dis.Instruction) -> list[Operation]:
    load: Operation = ("load_global", it.argval)
    if _VERSION == (3, 10) or not (it.arg or 0) & 1:
        return [load]
    return [load, _NULL] if _VERSION >= (3, 13) else [_NULL, load]


def _load_attribute(it: dis.Instruction) -> list[Operation]:
    if it.opname == "LOAD_METHOD" or (_VERSION >= (3, 12) and (it.arg or 0) & 1):
        return [("get_method", it.argval), *[_NULL] * (_VERSION >= (3, 11))]
    return [("get_attribute", it.argval)]


def _get_iterator(it: dis.Instruction) -> list[Operation]:
    if it.arg in (2, 3):  # Python 3.15 starts `yield from` so.
        return _FIXED["GET_YIELD_FROM_ITER"]
    return [("get_iterator", None), *[_NULL, ("swap", 2)] * (_ITERATOR_SLOTS - 1)]


def _binary_operator(sign: str) -> list[Operation]:
    if sign == "[]":
        return [("get_item", None)]
    return [("in_place", sign[:-1]) if "=" in sign else ("binary", sign)]


def _format_value(flags: int) -> list[Operation]:
    spec: list[Operation] = [] if flags & 4 else [("constant", "")]
    convert = [("swap", 2), ("unary", (None, str, repr, ascii)[flags & 3]), ("swap", 2)] if flags & 3 else []
    return [*spec, *convert, ("binary", format)]


def _make_function(flags: int) -> list[Operation]:
    return [
        *[_POP] * (_VERSION == (3, 10)),  # The function's name.
        ("make_function", None),
        *(("set_function_attribute", flag) for flag in (8, 4, 2, 1) if flags & flag),
    ]


# A call takes so many slots: the function, its arguments and, from 3.11, a null or a first argument.
_EXTRA_SLOTS = 1 if _VERSION == (3, 10) else 2

_COMPUTED: dict[str, Callable[[Any], list[Operation]]] = {
    "LOAD_GLOBAL": _load_global,
    "GET_ITER": _get_iterator,
    "LOAD_COMMON_CONSTANT": lambda it: [
        ("constant", each) for each in _COMMON_CONSTANTS[it.arg : it.arg + 1]
    ],
    "LOAD_SUPER_ATTR": lambda it: [("refuse", "calls super"), ("get_method", it.argval)],
    "ROT_N": lambda it: [("swap", depth) for depth in range(it.arg, 1, -1)],
    "LOAD_ATTR": _load_attribute,
    "LOAD_METHOD": _load_attribute,
    **dict.fromkeys(
        ("LOAD_FAST_LOAD_FAST", "LOAD_FAST_BORROW_LOAD_FAST_BORROW"),
        lambda it: [("load", it.argval[0]), ("load", it.argval[1])],
    ),
    "STORE_FAST_LOAD_FAST": lambda it: [("store", it.argval[0]), ("load", it.argval[1])],
    "STORE_FAST_STORE_FAST": lambda it: [("store", it.argval[0]), ("store", it.argval[1])],
    "RETURN_CONST": lambda it: [("constant", it.argval), ("return", None)],
    "BINARY_OP": lambda it: _binary_operator(it.argrepr),
    "IS_OP": lambda it: [("binary", "is"), *[_NOT] * it.arg],
    "CONTAINS_OP": lambda it: [("binary", "in"), *[_NOT] * it.arg],
    "POP_JUMP_IF_NONE": lambda it: [*_IS_NONE, ("jump_if_true", it.argval)],
    "POP_JUMP_IF_NOT_NONE": lambda it: [*_IS_NONE, ("jump_if_false", it.argval)],
    "JUMP_IF_TRUE_OR_POP": lambda it: [("copy", 1), ("jump_if_true", it.argval), _POP],
    "JUMP_IF_FALSE_OR_POP": lambda it: [("copy", 1), ("jump_if_false", it.argval), _POP],
    "JUMP_IF_NOT_EXC_MATCH": lambda it: [("binary", "is caught by"), ("jump_if_false", it.argval)],
    "IMPORT_FROM": lambda it: [("copy", 1), ("get_attribute", it.argval)],
    "UNPACK_EX": lambda it: [("unpack_starred", (it.arg % 256, it.arg // 256))],
    # `yield from` is a loop that yields. The value sent to each pass is dropped.
    "SEND": lambda it: [_POP, ("for_next", it.argval)],
    "YIELD_FROM": lambda it: [_POP, ("for_next", it.offset + 2), ("yield_value", None), ("jump", it.offset)],
    "FORMAT_VALUE": lambda it: _format_value(it.arg),
    "MAKE_FUNCTION": lambda it: _make_function(it.arg or 0),
    **dict.fromkeys(("CALL", "CALL_FUNCTION", "CALL_METHOD"), lambda it: [("call", it.arg + _EXTRA_SLOTS)]),
    **dict.fromkeys(
        ("CALL_KW", "CALL_FUNCTION_KW"), lambda it: [("name_keywords", None), ("call", it.arg + _EXTRA_SLOTS)]
    ),
    "CALL_FUNCTION_EX": lambda it: [
        *[_NULL] * (_VERSION < (3, 14) and not it.arg & 1),
        ("call_unpacking", _EXTRA_SLOTS),
    ],
}

# What the user wrote to get each of these, and how many slots of the stack it reads.
_OPAQUE = {
    **dict.fromkeys(("SETUP_WITH", "BEFORE_WITH", "LOAD_SPECIAL"), ("has a with statement", 1)),
    "WITH_EXCEPT_START": ("has a with statement", 0),
    **dict.fromkeys(("MATCH_MAPPING", "MATCH_SEQUENCE", "GET_LEN"), ("matches a pattern", 1)),
    **dict.fromkeys(("MATCH_KEYS", "COPY_DICT_WITHOUT_KEYS"), ("matches a pattern", 2)),
    "MATCH_CLASS": ("matches a pattern", 3),
}


def why_unreadable() -> str | None:
    """The reason, on a Python whose bytecode is unknown. The first time, it is also a warning."""
    if sys.implementation.name == "cpython" and _VERSION <= NEWEST_VERSION:
        return None
    _warn_once(reason := "docstore reads the bytecode of CPython 3.10 to {}.{} only".format(*NEWEST_VERSION))
    return reason


@cache
def _warn_once(reason: str) -> None:
    advice = "Upgrade docstore, or give jobs `workers` and `combine=True` where those are safe"
    warnings.warn(f"{reason}, so mapReduce jobs will be slow here. {advice}.", RuntimeWarning, stacklevel=1)


@lru_cache(maxsize=256)
def read(code: CodeType) -> list[Instruction]:
    """The code's instructions. Call it only if `why_unreadable` gives no reason."""
    originals = list(dis.get_instructions(code))
    special = _methods_called_with_keywords(originals) | _inlined_calls(originals)
    handlers = _handlers_of_310(originals) if _VERSION == (3, 10) else _handlers(code, originals)
    lines = dict(dis.findlinestarts(code))
    cells = code.co_cellvars if _VERSION == (3, 10) else ()  # Later versions have instructions for this.
    instructions = [Instruction("make_cell", name, code.co_firstlineno) for name in cells]
    index_of, line = {}, code.co_firstlineno
    for it in originals:
        index_of[it.offset], line = len(instructions), lines.get(it.offset) or line
        operations = special.get(it.offset) or _translate(it, code)
        instructions += [Instruction(*operation, line, handlers.get(it.offset)) for operation in operations]
    return [
        Instruction(
            name,
            index_of[argument] if name in JUMPS else argument,
            line,
            handler and handler._replace(target=index_of[handler.target]),
        )
        for name, argument, line, handler in instructions
    ]


def operations(code: CodeType) -> list[Operation]:
    """The instructions' names and arguments, without jump targets. It also works on an unknown Python."""
    return [operation for it in dis.get_instructions(code) for operation in _translate(it, code)]


def _translate(it: dis.Instruction, code: CodeType) -> list[Operation]:
    name = it.opname.replace("_FORWARD_IF", "_IF").replace("_BACKWARD_IF", "_IF")
    if name == "KW_NAMES":
        return [("constant", code.co_consts[it.arg or 0]), ("name_keywords", None)]
    if name == "CALL_INTRINSIC_1":
        name = _INTRINSICS.get(it.arg or 0, name)
    if name in _RENAMED:
        return [(_RENAMED[name], it.argval)]
    if name in _ADDITIONS:
        return [("add_to", (_ADDITIONS[name], it.arg))]
    if name in _COMPUTED:
        return _COMPUTED[name](it)
    if name in _OPAQUE:
        feature, taken = _OPAQUE[name]
        return [("opaque", Opaque(feature, taken, taken + dis.stack_effect(it.opcode, it.arg, jump=False)))]
    feature = "defines a class" if name == "LOAD_BUILD_CLASS" else "uses unusual syntax"
    return _FIXED.get(name, [("refuse", feature)])


def _handlers(code: CodeType, instructions: list[dis.Instruction]) -> dict[int, ExceptionHandler]:
    """The exception handler for each offset, from the code's exception table."""
    table: list[Any] = vars(dis.Bytecode(code))["exception_entries"]
    entries = {offset: entry for entry in table for offset in range(entry.start, entry.end)}
    clauses = {it.offset for it in instructions if it.opname == "PUSH_EXC_INFO"}

    def leads_to_try(entry: Any) -> bool:
        return entry is not None and (entry.target in clauses or leads_to_try(entries.get(entry.target)))

    return {
        offset: ExceptionHandler(entry.target, entry.depth, 1 + entry.lasti, leads_to_try(entry))
        for offset, entry in entries.items()
    }


def _handlers_of_310(instructions: list[dis.Instruction]) -> dict[int, ExceptionHandler]:
    """The exception handler for each offset, found by following the stack of blocks of Python 3.10."""
    open_at: dict[int, tuple[ExceptionHandler, ...]] = {}
    pending: list[tuple[int, int, tuple[ExceptionHandler, ...]]] = [
        (0, instructions[0].opname == "GEN_START", ())
    ]
    while pending:
        offset, depth, blocks = pending.pop()
        if offset in open_at or offset > instructions[-1].offset:
            continue
        open_at[offset], it = blocks, instructions[offset // 2]
        if it.opcode in dis.hasjabs or it.opcode in dis.hasjrel:
            pending.append((it.argval, depth + dis.stack_effect(it.opcode, it.arg, jump=True), blocks))
        if it.opname in ("SETUP_FINALLY", "SETUP_WITH"):
            blocks += (ExceptionHandler(it.argval, depth, 6, True),)
        elif it.opname == "POP_BLOCK":
            blocks = blocks[:-1]
        if it.opname not in ("JUMP_FORWARD", "JUMP_ABSOLUTE", "RETURN_VALUE", "RAISE_VARARGS", "RERAISE"):
            pending.append((offset + 2, depth + dis.stack_effect(it.opcode, it.arg, jump=False), blocks))
    return {offset: blocks[-1] for offset, blocks in open_at.items() if blocks}


def _methods_called_with_keywords(instructions: list[dis.Instruction]) -> dict[int, list[Operation]]:
    """Python 3.10 loads a method as a plain attribute to call it with keywords. These replace such loads."""
    loads: dict[int, list[Operation]] = {}
    for position, it in enumerate(instructions):
        if it.opname == "CALL_FUNCTION_KW":
            above = (it.arg or 0) + 1
            while above and not instructions[position].is_jump_target:
                position -= 1
                above -= dis.stack_effect(instructions[position].opcode, instructions[position].arg)
            if not instructions[position].is_jump_target and instructions[position - 1].opname == "LOAD_ATTR":
                loads[instructions[position - 1].offset] = [("get_method", instructions[position - 1].argval)]
    return loads


def _inlined_calls(instructions: list[dis.Instruction]) -> dict[int, list[Operation]]:
    """From 3.14, `any(generator)` and the like compile to a loop, and also to a plain call in case the name
    has been rebound. These replace the test between the two by a jump to the plain call."""
    steps = [it for it in instructions if it.opname != "EXTENDED_ARG"]
    return {
        it.offset: [_POP, ("jump", jump.argval)]
        for it, test, jump in zip(steps, steps[1:], steps[2:], strict=False)
        if it.opname == "LOAD_COMMON_CONSTANT" and test.opname == "IS_OP" and it.arg in range(2, 7)
    }


@lru_cache(maxsize=1024)
def value_reads(code: CodeType) -> dict[tuple[int, str], bool]:
    """Each read of an attribute that is not a method call, by its `f_lasti` and name. True if it is then
    assigned to something."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    return {
        (it.offset, it.argval): after.opname.startswith("STORE")
        for it, after in pairwise(steps)
        if it.opname == "LOAD_ATTR" and _load_attribute(it)[0][0] == "get_attribute"
    }


def is_calling(frame: FrameType) -> bool:
    """Whether the instruction that the frame is running is a call."""
    return "CALL" in dis.opname[frame.f_code.co_code[frame.f_lasti]]


def meaning(code: CodeType) -> list[Any]:
    """All that decides what the code does. Its name and its line numbers are left out."""
    layout = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
    handlers = getattr(code, "co_exceptiontable", b"")
    return [code.co_code, code.co_consts, code.co_names, code.co_freevars, layout, handlers]
